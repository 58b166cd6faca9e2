/* The pass hook of a timeline: it has each run freeze the counters when its request says. */
#include "microbench/measure/bare_metal.h"

static struct freezing *freezing_of(const struct instance *instance)
{
	return instance->measurement->request.freezing;
}

static const char *open_freeze(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);

	return freeze_open(&instance->runner->pmu, &own->set.pass, &own->masked_interrupt);
}

static void close_freeze(struct instance *instance)
{
	const struct bare_metal *own = bare_metal(instance);

	freeze_close(&instance->runner->pmu, &own->set.pass, &own->masked_interrupt);
}

static void arm_freeze(struct instance *instance)
{
	const struct pmu *pmu = &instance->runner->pmu;
	struct bare_metal *own = bare_metal(instance);

	freeze_arm(pmu, &own->set.pass, freezing_of(instance)->period);
	freeze_watch_firmware(pmu, &own->set.pass, &own->firmware_counts);
}

static void check_freeze(struct instance *instance, struct reading *reading)
{
	struct freezing *freezing = freezing_of(instance);

	/* Its interrupt is masked, but the run is spoilt as by an NMI, and is taken again. */
	if (freeze_firmware_overflowed(&bare_metal(instance)->firmware_counts))
		reading->interrupts |= INTERRUPT_NMI;
	if (freezing->period)
		freezing->outcome =
			freeze_check(&instance->runner->pmu, &freezing->timing, freezing->period);
}

const struct pass_hook freeze_hook = {
	.is_needed = instance_freezes,
	.open = open_freeze,
	.close = close_freeze,
	HOOK_FAULTS("the freeze on overflow"),
	.before_run = arm_freeze,
	.after_run = check_freeze,
};
