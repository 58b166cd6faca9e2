/*
 * What happens to a CPU as time passes, rather than because of an instruction: interrupts that have
 * skidded far enough, the HPET's message, and the faults that the arguments inject in mid-run.
 */
#include "harness/model/timeline.h"

#include <signal.h>

#include "harness/model/apic.h"
#include "harness/model/pebs.h"

#define AMD_EVENT_SMIS 0x02b

/* The SMI handler is a loop of two instructions, at the default entry point. */
#define HANDLER_ADDRESS 0x38000
#define HANDLER_TRIPS	1000

static bool is_due(uint64_t *deadline, uint64_t now)
{
	if (!*deadline || now < *deadline)
		return false;
	*deadline = 0;
	return true;
}

static void run_smi_handler(struct sim *sim)
{
	const struct sim_insn *dec = sim_decode((const uint8_t[]){ 0xff, 0xc9 }, 2);
	const struct sim_insn *jnz = sim_decode((const uint8_t[]){ 0x75, 0xfc }, 2);

	for (unsigned left = HANDLER_TRIPS; left--;) {
		sim_retire(sim, dec, HANDLER_ADDRESS, HANDLER_ADDRESS + 2, 0, NULL, 0);
		sim_retire(sim, jnz, HANDLER_ADDRESS + 2, HANDLER_ADDRESS + (left ? 0 : 4), 0, NULL,
			   0);
	}
}

static void set_frozen(struct pmu *pmu, bool frozen)
{
	pmu_collect(pmu);
	pmu->frozen_in_smm = frozen;
	pmu_reprogram(pmu);
}

static void take_smis(struct cpu *cpu, uint64_t count)
{
	struct pmu *pmu = &cpu->pmu;

	pmu->reg[REG_SMI_COUNT] = (uint32_t)(pmu->reg[REG_SMI_COUNT] + count);
	if (!cpu->simulated)
		return;
	if (pmu->config->vendor == SIM_AMD)
		pmu_count_event(pmu, AMD_EVENT_SMIS, count);
	pmu->lbr.in_smm = true;
	set_frozen(pmu, pmu->reg[REG_DEBUGCTL] & DEBUGCTL_FREEZE_IN_SMM);
	run_smi_handler(pmu->sim);
	pmu->lbr.in_smm = false;
	set_frozen(pmu, false);
}

/* A core that is not simulated is seldom polled, so several may have passed. */
static void advance_smis(struct cpu *cpu, uint64_t now)
{
	const uint64_t period = cpu->faults.smi;
	uint64_t *due = &cpu->timeline.smi;

	if (!*due)
		*due = now + period;
	if (now < *due)
		return;

	const uint64_t count = 1 + (now - *due) / period;

	*due += count * period;
	take_smis(cpu, count);
}

/* The guest itself picks the moment, so a test of recovery does not depend on the host's speed. */
static void cut_power_on_event(const struct cpu *cpu)
{
	for (unsigned counter = 0; counter < MAX_GENERAL; counter++)
		if ((cpu->pmu.running[counter].control & BITS(15, 0)) == cpu->faults.power_cut)
			(void)raise(SIGKILL);
}

/* These strike only while the guest counts: OVMF would hang on an NMI. */
static void advance_strays(struct cpu *cpu, uint64_t now)
{
	struct timeline *timeline = &cpu->timeline;
	const struct faults *faults = &cpu->faults;
	const uint32_t counters = cpu->pmu.started & ~faults->held;

	if (counters & ~timeline->counting && faults->wrap)
		timeline->wrap = now + faults->wrap;
	timeline->counting = counters;
	if (!counters)
		return;
	if (faults->power_cut)
		cut_power_on_event(cpu);
	if (is_due(&timeline->wrap, now))
		pmu_jump_to_wrap(&cpu->pmu, counters);
	if (is_due(&timeline->nmi, now))
		apic_raise_nmi(cpu);
	if (!timeline->nmi && faults->nmi)
		timeline->nmi = now + faults->nmi;
}

/* Takes up a request, and returns whether the interrupt has now skidded far enough. */
static bool has_skidded(const struct cpu *cpu, struct skid *skid, bool *requested)
{
	const uint64_t retired = sim_instructions(cpu->pmu.sim);

	if (*requested && !skid->pending)
		*skid = (struct skid){ true, retired + cpu->faults.skid };
	*requested = false;
	/* Once the core is no longer simulated, nothing counts the instructions. */
	if (!skid->pending || (cpu->simulated && retired < skid->due))
		return false;
	skid->pending = false;
	return true;
}

static bool advance_hpet(struct cpu *cpu, uint64_t now)
{
	struct message *message = &cpu->timeline.hpet;

	if (!is_due(&message->due, now))
		return false;
	apic_deliver_message(cpu, message->address, message->data);
	return true;
}

void timeline_halt(struct cpu *cpu)
{
	const uint64_t due = cpu->timeline.hpet.due;

	if (due > cpu_clock(cpu))
		cpu_set_clock(cpu, due);
	advance_hpet(cpu, due);
}

bool timeline_advance(struct cpu *cpu, uint64_t now)
{
	struct timeline *timeline = &cpu->timeline;
	bool raised = false;

	/* First, while the guest's instruction is still the last to have retired. */
	pmu_poll(&cpu->pmu);
	pebs_assist(cpu, now + cpu->pmu.reg[REG_TSC]);
	if (cpu->faults.smi)
		advance_smis(cpu, now);
	advance_strays(cpu, now);

	if (has_skidded(cpu, &timeline->ibs, &cpu->pmu.ibs.requested)) {
		apic_raise_ibs(cpu);
		raised = true;
	}
	if (has_skidded(cpu, &timeline->overflow, &cpu->pmu.pmi_requested) && !timeline->pmi)
		timeline->pmi = now + cpu->faults.late_pmi;
	if (is_due(&timeline->pmi, now)) {
		apic_raise_pmi(cpu);
		raised = true;
	}
	return advance_hpet(cpu, now) || raised;
}

static bool ends_within(const struct cpu *cpu, const struct skid *skid, unsigned instructions)
{
	return skid->pending && skid->due < sim_instructions(cpu->pmu.sim) + instructions;
}

bool timeline_is_near(const struct cpu *cpu, unsigned instructions)
{
	return ends_within(cpu, &cpu->timeline.overflow, instructions) ||
	       ends_within(cpu, &cpu->timeline.ibs, instructions) ||
	       pmu_overflow_near(&cpu->pmu, instructions);
}
