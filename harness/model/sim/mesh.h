/* Beyond the cores: the L3's slices, the links between packages and the memory channels. */
#pragma once

#include "harness/model/sim/insn.h"

/* What a slice is asked to do, and by whom. */
enum request {
	/* By a core of its package. */
	REQUEST_READ,
	REQUEST_READ_PREFETCH,
	REQUEST_RFO,
	REQUEST_RFO_PREFETCH,
	REQUEST_CODE,
	REQUEST_STREAM_FULL,
	REQUEST_STREAM_PARTIAL,
	REQUEST_CLFLUSH,
	REQUEST_CLFLUSHOPT,
	REQUEST_CLWB,
	REQUEST_DIRTY_VICTIM,
	REQUEST_CLEAN_VICTIM,
	REQUEST_DROPPED_VICTIM, /* a clean one that the L3 does not keep */
	/* By the slice itself, to make room. */
	REQUEST_EVICT,
	/* By a device. */
	REQUEST_IO_READ,
	REQUEST_IO_WRITE,
	/* By another package. */
	REQUEST_REMOTE_READ,
	REQUEST_REMOTE_RFO,
	REQUEST_REMOTE_INVALIDATE,
	REQUEST_REMOTE_WRITE,
	REQUEST_SNOOP,
	REQUESTS
};

/* Where a package had a line: in the L3, or in a core, which its snoop filter knows. */
enum found {
	FOUND_NOWHERE,
	FOUND_CORE_SHARED,
	FOUND_CORE_OWNED,
	FOUND_SHARED,
	FOUND_EXCLUSIVE,
	FOUND_MODIFIED,
	FINDINGS
};

/* A slice is also the home agent of its share of the package's memory. */
enum home_action {
	HOME_LOCAL_READ, /* each of these three is followed by the same from another package */
	HOME_REMOTE_READ,
	HOME_LOCAL_WRITE,
	HOME_REMOTE_WRITE,
	HOME_LOCAL_INVALIDATE,
	HOME_REMOTE_INVALIDATE,
	HOME_MEMORY_READ,
	HOME_FULL_WRITE,
	HOME_PARTIAL_WRITE,
	HOME_DIRECTORY_SNOOP,
	HOME_DIRECTORY_NO_SNOOP,
	HOME_DIRECTORY_UPDATE,
	HOME_FORWARDED_UPDATE, /* the same, when a cache of the home's package had the line */
	HOME_ACTIONS
};

struct slice_counts {
	uint64_t requests[REQUESTS][2][FINDINGS]; /* [1]: the line's memory is another package's */
	uint64_t home[HOME_ACTIONS];
};

/* A precharge closes a row because another is wanted; the controller's timer closes an idle one. */
enum dram_command { DRAM_CAS, DRAM_ACTIVATE, DRAM_PRECHARGE, DRAM_CLOSE, DRAM_COMMANDS };

/* An underfill is the read that completes a partial write. */
enum dram_cause { FOR_READ, FOR_UNDERFILL, FOR_WRITE, FOR_DIRECTORY, DRAM_CAUSES };

/* Two sub-channels, each of two pseudo-channels. A CAS moves a whole line on any of them. */
#define CHANNEL_PARTS 4

struct channel_counts {
	uint64_t commands[DRAM_COMMANDS][DRAM_CAUSES][CHANNEL_PARTS];
};

/* Every message has a header, and some have a line too. */
struct messages {
	uint64_t headers, lines;
};

struct link_counts {
	struct messages sent, received;
};

/* The totals of one box in the package of @sim, with the idle traffic of @cycles. */
struct slice_counts mesh_slice(const struct sim *sim, unsigned slice, uint64_t cycles);
struct channel_counts mesh_channel(const struct sim *sim, unsigned channel, uint64_t cycles);
struct link_counts mesh_link(const struct sim *sim, unsigned link);

/* One core's place on the mesh. The rest is for a core that has one: see sim_follow_lines(). */
struct agent;

/* The @n accesses of @insn. The prefetches that they set off must follow them. */
void mesh_access(struct agent *agent, const struct sim_insn *insn,
		 const struct sim_access *accesses, unsigned n);
void mesh_prefetch(struct agent *agent, uint64_t address);
void mesh_fetch(struct agent *agent, uint64_t address);
void mesh_control(struct agent *agent, enum line_control control, uint64_t address);

/* Empties the core's cache and its package's, and writes nothing back. */
void mesh_forget(struct agent *agent);

/* The mesh is freed when the last CPU has left. */
void mesh_leave(struct agent *agent);
