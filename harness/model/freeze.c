/*
 * The freeze on an overflow of cycles. Software uses it to look at the counters in the middle of an
 * instruction, so it cannot wait for one to retire, as other overflows do. The simulated core is
 * told beforehand in which cycle the overflow will come, and stops each count on time.
 *
 * Source: nanoBench's kernel/nb_km.c. It says that the counters stop "a few cycles" after the
 * overflow, and which of them stop at another moment than the rest. The two figures are ours.
 */
#include "harness/model/pmu.h"

#define USUAL_DELAY 5
#define LATE_BY	    3

#define IVY_BRIDGE 0x3a
#define ALDER_LAKE 0x97

static uint32_t late_counters(const struct part *part)
{
	const unsigned version = field(dump_leaf(part->dump, 0xa, 0).eax, 7, 0);

	if (!part->core || part->config.family != 6)
		return 0;
	if (part->config.model == ALDER_LAKE)
		return BIT(0);
	return part->config.model >= IVY_BRIDGE && (version == 3 || version == 4) ? BIT(1) : 0;
}

struct freeze freeze_of(const struct part *part)
{
	return (struct freeze){ .delay = USUAL_DELAY, .late = late_counters(part) };
}

void freeze_inject(struct freeze *freeze, const struct faults *faults)
{
	freeze->broken = faults->no_freeze;
	freeze->delay = faults->freeze_delay ?: USUAL_DELAY;
}

/* Version 1 has no global control through which to stop the counters. */
bool freeze_is_enabled(const struct pmu *pmu)
{
	return pmu->reg[REG_DEBUGCTL] & DEBUGCTL_FREEZE_COUNTERS &&
	       pmu->set.spec[REG_GLOBAL_CTRL].present && !pmu->freeze.broken;
}

/* How many more cycles take @counter past its highest value. 0 if it does not count them. */
static uint64_t cycles_to_overflow(const struct pmu *pmu, unsigned counter)
{
	const unsigned reg = REG_GENERAL + counter, gain = pmu->running[counter].gain;

	if (!gain || !sim_counts_cycles(pmu->sim, counter))
		return 0;
	return (pmu->set.spec[reg].writable - pmu->reg[reg]) / gain + 1;
}

void freeze_reprogram(struct pmu *pmu)
{
	struct freeze *freeze = &pmu->freeze;
	/* A counter that is armed for PEBS interrupts only when its buffer fills. */
	const uint32_t candidates = freeze_is_enabled(pmu) ? pmu->interrupting & ~pmu->precise : 0;
	struct sim_freeze plan[SIM_SLOTS];

	freeze->timed = 0;
	if (!candidates && !sim_freeze_is_armed(pmu->sim))
		return;
	for (unsigned slot = 0; slot < SIM_SLOTS; slot++) {
		plan[slot] = (struct sim_freeze){
			.left = candidates & BIT(slot) ? cycles_to_overflow(pmu, slot) : 0,
			.delay = freeze->delay + (freeze->late & BIT(slot) ? LATE_BY : 0),
		};
		if (plan[slot].left)
			freeze->timed |= BIT(slot);
	}
	sim_arm_freeze(pmu->sim, plan);
}
