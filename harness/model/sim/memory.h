/* The cache hierarchy and its timing: what serves an access, and in which cycle. */
#pragma once

#include "harness/model/sim/coherence.h"
#include "harness/model/sim/forward.h"
#include "harness/model/sim/mesh.h"
#include "harness/model/sim/noise.h"
#include "harness/model/sim/tlb.h"

#define RECENT_FILLS 256
#define STREAMS	     32

/* When a line that missed the L1D arrives there. */
struct arrival {
	uint64_t line, cycle;
};

/* A page's last L1D miss, and the step by which it followed the one before. */
struct stream {
	uint64_t line;
	int64_t step;
	uint64_t ahead; /* how many lines beyond it have been prefetched */
};

/* The last line that a load missed in the L1D, and the step by which it followed the one before. */
struct stride {
	uint64_t line;
	int64_t step;
};

struct memory {
	const struct core *core;
	struct counters *counters;
	struct caches caches;
	uint64_t fill_buffer_free[FILL_BUFFERS_MAX];
	unsigned next_fill_buffer;
	uint64_t quiet;			    /* no fill is outstanding from this cycle on */
	struct arrival fills[RECENT_FILLS]; /* hashed by line */
	bool prefetching;
	struct stream streams[STREAMS]; /* hashed by page */
	struct stride stride;
	struct tlb tlb;
	struct forwarding forwarding;
	struct noise *noise; /* NULL while it is off */
	struct agent *agent; /* NULL until lines are followed beyond the core */
};

/* An operand's progress. Each piece of it can only make it later and worse. */
struct service {
	uint64_t done;
	enum source source : 8; /* narrow, so that clearing three of these is quick */
	enum supplier supplier : 8;
	unsigned mishaps; /* a bit for each */
};

/* @memory must be zeroed. Returns false when out of memory; memory_free() is safe either way. */
bool memory_init(struct memory *memory, const struct sim_config *config, const struct core *core,
		 struct counters *counters);
void memory_free(struct memory *memory);

/* Empties the caches. */
void memory_forget(struct memory *memory);

/* Fetches the code at @pc in cycle @now and returns the cycle in which it can issue. */
uint64_t memory_fetch(struct memory *memory, uint64_t pc, uint64_t now);

/*
 * Performs one piece of an operand from cycle @start on. A store's data is ready by then, and it
 * returns whether it overwrote code that had been fetched. A @locked load takes its line to write
 * it.
 */
void memory_load(struct memory *memory, const struct sim_access *piece, bool locked, uint64_t start,
		 struct service *service);
bool memory_store(struct memory *memory, const struct sim_access *piece, uint64_t start,
		  struct service *service);
