/*
 * Where uops come from: the decoders, the uop cache or the loop stream detector. The pipeline
 * reports each new line of code and each branch, and reads @source as it issues.
 */
#pragma once

#include "harness/model/sim/cache.h"
#include "harness/model/sim/counters.h"
#include "harness/model/sim/insn.h"

struct frontend {
	enum signal source; /* of the uops that come next, unless they are microcode */
	enum fusion fusion;
	unsigned line_uops; /* the most that a cached line can have; 0 for no limit */
	unsigned loop_uops; /* the most that a streamed loop can have */
	bool has_uop_cache, line_was_cached;
	struct cache decoded;
	struct counters *counters;
	uint64_t line, decoders_free;
	uint64_t run_start; /* uops so far, when the line was entered or a branch last taken */
	uint64_t loop_branch, loop_start; /* the last backward branch, and uops so far at it */
};

/* @frontend must be zeroed. Returns false when out of memory. */
bool frontend_init(struct frontend *frontend, const struct core *core, struct counters *counters);

/*
 * Turns to the line at @address, whose bytes are there in cycle @ready, after @uops in all. Returns
 * when its first uop can issue.
 */
uint64_t frontend_enter_line(struct frontend *frontend, uint64_t address, uint64_t uops,
			     uint64_t ready);

/* Follows the branch at @pc, which went as @outcome, after @uops in all. */
void frontend_branch(struct frontend *frontend, uint64_t pc, enum signal outcome, bool predicted,
		     uint64_t uops);
