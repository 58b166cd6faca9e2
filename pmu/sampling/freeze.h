/*
 * Freezes the counters in a chosen cycle. The fixed counter of cycles, called the trigger, is
 * preloaded below zero, and its overflow stops all the others. No interrupt is taken.
 */
#pragma once

#include "lib/x86/apic.h"
#include "pmu/pmu.h"

/* A period of 1 is unreliable (Linux, x86_perf_event_set_period). */
#define FREEZE_MIN_PERIOD 2

/* How one core freezes, as freeze_calibrate() has measured it. */
struct freeze_timing {
	enum status status; /* the rest only with STATUS_OK */
	const char *reason;
	int64_t delay;	   /* a general counter counts for so many cycles more than the period */
	int64_t overshoot; /* the same for the trigger */
	uint64_t late;	   /* general counters that stop at another moment, and must not be used */
};

/* Why this core is known not to freeze, without trying: returns a status, and sets @reason. */
enum status freeze_obstacle(const struct pmu *pmu, const char **reason);

/* Tries the freeze on a known loop. The core must be taken, and have no obstacle. */
void freeze_calibrate(struct pmu *pmu, struct freeze_timing *timing);

/*
 * Adds the trigger to a programmed pass of general counters, whose start and stop then switch it
 * too. Returns NULL, or why it cannot. pmu_release() restores the MSRs in either case.
 */
const char *freeze_open(const struct pmu *pmu, struct pmu_pass *pass, struct apic_route *route);

/* Before pmu_release(), if freeze_open() has succeeded. */
void freeze_close(const struct pmu *pmu, const struct pmu_pass *pass,
		  const struct apic_route *route);

/* Stops the counters. The next run freezes after @period cycles or, if that is 0, never. */
void freeze_arm(const struct pmu *pmu, const struct pmu_pass *pass, uint64_t period);

/* What the firmware's counters held before a run. */
struct firmware_counts {
	uint64_t counters;
	uint64_t values[PMU_COUNTERS];
};

/*
 * An overflow of one of the firmware's counters can freeze ours too, in any run of the pass. Call
 * the first before a run, and the second after it to learn whether that may have happened.
 */
void freeze_watch_firmware(const struct pmu *pmu, const struct pmu_pass *pass,
			   struct firmware_counts *before);
bool freeze_firmware_overflowed(const struct firmware_counts *before);

enum freeze_outcome {
	FREEZE_ON_TIME,
	FREEZE_NOT_REACHED, /* the run was shorter than the period, so its counts are whole */
	FREEZE_FAILED,	    /* the counters stopped at some other moment */
};

/* After a run with that @period, and before pmu_reset(). */
enum freeze_outcome freeze_check(const struct pmu *pmu, const struct freeze_timing *timing,
				 uint64_t period);
