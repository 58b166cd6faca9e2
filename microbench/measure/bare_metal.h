/* The bare-metal back end's state for one instance, and its hooks that lie in other files. */
#pragma once

#include "lib/x86/nmi.h"
#include "lib/x86/vector.h"
#include "microbench/measure/instance.h"
#include "pmu/controls.h"
#include "pmu/sampling/lbr.h"
#include "pmu/watchdog.h"

#define WATCHED_WRITES 32

/* For code that may write MSRs. Its dry run is single-stepped, to see which it writes. */
struct msr_watch {
	struct pmu_controls controls;
	struct nmi_listener stepper;
	volatile unsigned steps_left;
	uint32_t written[WATCHED_WRITES];
	size_t written_count;
};

struct bare_metal {
	struct address_space *space;
	void *pages; /* the buffer, at the firmware's address */
	void *stack; /* likewise; only for a kernel in ring 3 */

	/* Likewise, the pages of each call of map_segments(). */
	struct mapping {
		uint8_t *pages;
		size_t bytes;
	} mappings[MOST_MAPPINGS];
	size_t mapping_count;

	/* What the hooks have open. */
	struct msr_log prefetchers;
	struct event_set set;
	struct uncore_set *uncore; /* it is large, so only a pass that counts the uncore gets one */
	struct vector_state vectors;
	struct precise *precise;	    /* while it is sampling */
	struct apic_route masked_interrupt; /* the counters', while they freeze */
	struct lbr lbr;			    /* for a tally of branches */
	struct watchdog watchdog;
	struct msr_watch msr_watch;

	/* For uncore_step.c: the step has begun, and the uncore has been opened within it. */
	bool in_uncore_step, uncore_opened;

	/* As they stood before the run. */
	uint32_t smis;
	uint64_t nmis;
	struct firmware_counts firmware_counts; /* while the counters freeze */
};

static inline struct bare_metal *bare_metal(const struct instance *instance)
{
	return instance->state;
}

/* The branch records that this pass's samples read, or NULL. */
struct lbr *sampled_lbr(const struct instance *instance);

/* In watchdog.c. The first takes a spare counter, and the second does everything else. */
extern const struct pass_hook watchdog_counter_hook, watchdog_hook;

/* In uncore_hook.c. Its memory is allocated on the boot CPU, before the core is taken. */
extern const struct pass_hook uncore_hook;
void uncore_hook_allocate(struct instance *instance);
void uncore_hook_free(struct instance *instance);

/* With the hooks open: whether the pass has changed this MSR for the uncore. */
bool uncore_hook_uses_msr(const struct instance *instance, uint32_t address);

/* In freeze_hook.c. */
extern const struct pass_hook freeze_hook;

static inline bool instance_freezes(const struct instance *instance)
{
	return instance->measurement->request.freezing && !instance->in_dry_run;
}

/* In branch_tally_hook.c. */
extern const struct pass_hook branch_tally_hook;

/* In team.c. */
extern const struct pass_hook team_hook;
