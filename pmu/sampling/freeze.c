/*
 * Intel's Freeze_PerfMon_On_PMI. Despite its name it acts when a counter overflows, and not when
 * the interrupt arrives (Linux commit 3daa96d67274). So the interrupt is masked in the local APIC,
 * as in nanoBench, and no handler runs. Versions 2 and 3 freeze by clearing the global control.
 * Later ones set a status bit. The window's next start and pmu_reset() undo both.
 *
 * No CPUID bit promises that the freeze works: KVM does not implement it, and Goldmont has errata
 * in it. No manual says how soon it acts, and not all counters stop together. So its timing is
 * measured on a known loop before use, and the trigger's own count is checked after every run.
 */
#include "pmu/sampling/freeze.h"

#include "lib/x86/insn.h"
#include "lib/x86/msr.h"
#include "pmu/driver.h"

#define TRIGGER (FIRST_FIXED + 1)

/* How many cycles a freeze may stray from its usual moment. */
#define JITTER 2

/* nanoBench sees "a few cycles". This long after the overflow, it is no freeze. */
#define MOST_DELAY 200

/* Even at two trips a cycle, the loop outlasts the longest period by far more than that. */
#define LOOP_TRIPS 4000

/* The calibration's periods have no common step, so a freeze that is coarse shows as unsteady. */
#define TRIALS	     15
#define FIRST_PERIOD 101
#define PERIOD_STEP  37

/* A cold start or an SMI may spoil this many of the trials. */
#define MOST_OUTLIERS 3

#define NO_FREEZE "the counters do not freeze on overflow"

static const struct event cycles = {
	.encodings = { { .select = SELECT_CODE(0x3c) } },
	.rings = SELECT_RINGS,
};

enum status freeze_obstacle(const struct pmu *pmu, const char **reason)
{
	static const struct event trigger = {
		.counters = BIT(TRIGGER),
		.absent = "freezing needs the fixed counter of cycles, which this core lacks",
	};

	if (pmu->caps.kind != PMU_NONE &&
	    (pmu->target.cpu->vendor != VENDOR_INTEL || pmu->caps.version < 2)) {
		*reason = "freezing on overflow needs Intel's PMU, of version 2 or later";
		return STATUS_UNSUPPORTED;
	}
	return pmu_usable(pmu) & BIT(TRIGGER) ? STATUS_OK : pmu_obstacle(pmu, &trigger, reason);
}

/* As a background counter, it has its status cleared with the pass's, and is not read with it. */
static bool add_trigger(const struct pmu *pmu, struct pmu_pass *pass)
{
	const struct pmu_caps *caps = &pmu->caps;

	pass->background |= BIT(TRIGGER);
	pass->found_status |= global_status(caps, BIT(TRIGGER));
	pass->others_enabled &= ~BIT(TRIGGER);
	pass->start.writes[0].value |= BIT(TRIGGER);
	pass->stop.writes[0].value &= ~BIT(TRIGGER);
	pass->slots[TRIGGER] = (struct pmu_slot){ .event = &cycles, .interrupts = true };
	pmu_switch(&pass->stop);
	return write_checked(pass, counter_msr(caps, TRIGGER), 0) &&
	       pmu->driver->configure(caps, pass, TRIGGER);
}

/* A hypervisor may fault on the bit, or drop it. */
static bool enable_freeze(struct pmu_pass *pass)
{
	uint64_t control;

	return msr_read(MSR_DEBUGCTL, &control) &&
	       write_checked(pass, MSR_DEBUGCTL, control | DEBUGCTL_FREEZE_COUNTERS);
}

const char *freeze_open(const struct pmu *pmu, struct pmu_pass *pass, struct apic_route *route)
{
	if (!pass->ours || pmu->busy & BIT(TRIGGER))
		return "the firmware has taken the counters that freezing needs";
	if (!enable_freeze(pass))
		return NO_FREEZE ": IA32_DEBUGCTL refuses the bit";
	if (!add_trigger(pmu, pass))
		return "the fixed counter of cycles cannot be set to overflow";
	if (!apic_mask(route, APIC_LVT_COUNTER))
		return "the local APIC is off, so the counters' interrupt cannot be masked";
	return NULL;
}

/* The overflow is cleared first, since the firmware may have left the interrupt unmasked. */
void freeze_close(const struct pmu *pmu, const struct pmu_pass *pass,
		  const struct apic_route *route)
{
	freeze_arm(pmu, pass, 0);
	pmu->driver->clear_status(&pmu->caps, pass);
	apic_restore(route);
}

/*
 * An SMI since the last run may have started the counters, as pmu_reset() explains. The trigger
 * would then use up some of its period before the run, and freeze early with no sign of that.
 */
void freeze_arm(const struct pmu *pmu, const struct pmu_pass *pass, uint64_t period)
{
	pmu_switch(&pass->stop);
	pmu_preload(pmu, TRIGGER, period);
}

/* After `takeover`, those of its counters that the pass leaves alone still run. */
void freeze_watch_firmware(const struct pmu *pmu, const struct pmu_pass *pass,
			   struct firmware_counts *before)
{
	before->counters = 0;
	for_each_bit(counter, (pmu->busy | pmu->taken_over) & ~(pass->ours | pass->background))
		if (pmc_read(counter_pmc(counter), &before->values[counter]))
			before->counters |= BIT(counter);
}

/*
 * Only the counts can tell. Before version 4 no status bit shows a freeze, and the window's stop
 * overwrites the global control that it cleared. The counter's own overflow bit may have been set
 * long ago, and is not ours to clear.
 */
bool freeze_firmware_overflowed(const struct firmware_counts *before)
{
	uint64_t value;

	for_each_bit(counter, before->counters)
		if (pmc_read(counter_pmc(counter), &value) && value < before->values[counter])
			return true;
	return false;
}

/* The cycles that the trigger has counted beyond @period: negative if it has not overflowed. */
static int64_t overshoot(const struct pmu *pmu, uint64_t period)
{
	uint64_t value;

	if (!pmc_read(counter_pmc(TRIGGER), &value))
		return INT64_MAX;
	return (int64_t)(((value + period) & counter_mask(&pmu->caps, TRIGGER)) - period);
}

enum freeze_outcome freeze_check(const struct pmu *pmu, const struct freeze_timing *timing,
				 uint64_t period)
{
	const int64_t beyond = overshoot(pmu, period);

	if (beyond >= 0)
		return beyond <= timing->overshoot + JITTER ? FREEZE_ON_TIME : FREEZE_FAILED;

	/* From version 4, a status bit shows that something else has frozen the counters. */
	return global_status(&pmu->caps, STATUS_COUNTERS_FROZEN) ? FREEZE_FAILED
								 : FREEZE_NOT_REACHED;
}

/* For each trial, the cycles that a counter has counted beyond the period. */
struct trials {
	int64_t general[FIRST_FIXED][TRIALS];
	int64_t trigger[TRIALS];
};

static void run_trials(const struct pmu *pmu, const struct pmu_pass *pass, struct trials *trials)
{
	for (unsigned trial = 0; trial < TRIALS; trial++) {
		const uint64_t period = FIRST_PERIOD + trial * PERIOD_STEP;

		pmu_reset(pmu, pass);
		freeze_arm(pmu, pass, period);
		pmu_switch(&pass->start);
		known_loop(LOOP_TRIPS);
		pmu_switch(&pass->stop);
		trials->trigger[trial] = overshoot(pmu, period);
		for_each_bit(counter, pass->counting) {
			uint64_t count = 0;

			pmu_peek(pmu, pass, counter, &count);
			trials->general[counter][trial] = (int64_t)(count - period);
		}
	}
}

/* Whether a counter stopped soon after the overflow, and after the same @delay each time. */
static bool find_delay(const int64_t trials[TRIALS], int64_t *delay)
{
	for (unsigned i = 0, most_alike = 0; i < TRIALS; i++) {
		unsigned alike = 0;

		for (unsigned j = 0; j < TRIALS; j++)
			alike += trials[j] == trials[i];
		if (alike > most_alike)
			*delay = trials[i];
		most_alike = MAX(most_alike, alike);
	}
	if (*delay < -MOST_DELAY || *delay > MOST_DELAY)
		return false;

	unsigned outliers = 0;

	for (unsigned i = 0; i < TRIALS; i++)
		outliers += trials[i] < *delay - JITTER || trials[i] > *delay + JITTER;
	return outliers <= MOST_OUTLIERS;
}

/* The largest group of @counters that stop together, and its @delay. */
static uint64_t find_on_time(const struct trials *trials, uint64_t counters, int64_t *delay)
{
	int64_t delays[FIRST_FIXED];
	uint64_t steady = 0, largest = 0;

	for_each_bit(counter, counters)
		if (find_delay(trials->general[counter], &delays[counter]))
			steady |= BIT(counter);
	for_each_bit(counter, steady) {
		uint64_t group = 0;

		for_each_bit(other, steady)
			group |= delays[other] == delays[counter] ? BIT(other) : 0;
		if (count_bits(group) > count_bits(largest)) {
			largest = group;
			*delay = delays[counter];
		}
	}
	return largest;
}

/* Every general counter counts cycles, so each shows for itself when it stopped. */
static const char *measure_timing(const struct pmu *pmu, struct pmu_pass *pass,
				  struct freeze_timing *timing)
{
	const uint64_t known_late = design_of(pmu->target.cpu)->late_counters;
	struct apic_route route;
	struct trials trials;
	const char *refusal = freeze_open(pmu, pass, &route);

	if (refusal)
		return refusal;
	run_trials(pmu, pass, &trials);
	freeze_close(pmu, pass, &route);

	const uint64_t on_time =
		find_on_time(&trials, pass->counting & ~known_late, &timing->delay);

	timing->late = pass->counters & ~on_time;
	if (!on_time || !find_delay(trials.trigger, &timing->overshoot))
		return NO_FREEZE ": on a known loop they ran on, or stopped at no steady moment";
	return NULL;
}

void freeze_calibrate(struct pmu *pmu, struct freeze_timing *timing)
{
	struct pmu_pass pass = { 0 };

	for_each_bit(counter, pmu_usable(pmu) & GENERAL_COUNTERS)
		pmu_pass_add(&pass, &cycles, &(struct placement){ .counter = counter });
	pmu_program(pmu, &pass);
	timing->reason = measure_timing(pmu, &pass, timing);
	timing->status = timing->reason ? STATUS_UNSUPPORTED : STATUS_OK;
	pmu_release(pmu, &pass);
}
