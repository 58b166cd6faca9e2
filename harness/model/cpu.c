/*
 * Executes the instructions that the model takes over from QEMU, such as RDMSR, WRMSR, RDPMC and
 * CPUID. It also switches the simulator on only while a counter or a timer needs it, because
 * simulation is slow.
 */
#include "harness/model/cpu.h"

#include <string.h>

#include "harness/model/msr.h"
#include "harness/model/paging.h"
#include "harness/model/x2apic.h"

#define CR4_TSD BIT(2)
#define CR4_PCE BIT(8)

#define OPCODE_IRET 0xcf

/* So many stores have rewritten a large buffer; going from one run to the next takes fewer. */
#define MANY_STORES 65536

/* The highest basic leaf while the firmware limits CPUID. */
#define LIMITED_MAX_LEAF 2

static const struct {
	uint8_t bytes[3], size;
} encodings[OP_COUNT] = {
	[OP_CPUID] = { { 0x0f, 0xa2 }, 2 }, [OP_RDMSR] = { { 0x0f, 0x32 }, 2 },
	[OP_WRMSR] = { { 0x0f, 0x30 }, 2 }, [OP_RDPMC] = { { 0x0f, 0x33 }, 2 },
	[OP_RDTSC] = { { 0x0f, 0x31 }, 2 }, [OP_RDTSCP] = { { 0x0f, 0x01, 0xf9 }, 3 },
};

/* REX, segment and size prefixes change nothing about these instructions. */
static bool is_idle_prefix(uint8_t byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64;
}

enum op op_of(const uint8_t *code, size_t size)
{
	for (; size && is_idle_prefix(*code); size--)
		code++;
	if (!size || *code != 0x0f)
		return OP_NONE;
	for (enum op op = OP_CPUID; op < OP_COUNT; op++)
		if (size == encodings[op].size && !memcmp(code, encodings[op].bytes, size))
			return op;
	return OP_NONE;
}

uint64_t cpu_emulator_clock(const struct cpu *cpu)
{
	return part_ticks(&cpu->part, cpu->emulator->clock_ns());
}

static uint64_t clock_source(const struct cpu *cpu)
{
	return cpu->simulated ? sim_cycles(cpu->pmu.sim) : cpu_emulator_clock(cpu);
}

uint64_t cpu_clock(const struct cpu *cpu)
{
	return cpu->clock_base + (clock_source(cpu) - cpu->clock_mark);
}

void cpu_set_clock(struct cpu *cpu, uint64_t ticks)
{
	cpu->clock_base = MAX(ticks, cpu->clock_seen);
	cpu->clock_mark = clock_source(cpu);
}

/* Drops simulated state that has gone stale while the CPU was not simulated. */
static void catch_up(struct cpu *cpu)
{
	if (cpu->unseen.stores >= MANY_STORES)
		sim_forget_lines(cpu->pmu.sim);
	if (cpu->unseen.stores >= MANY_STORES || cpu->unseen.tlb_flush)
		sim_forget_pages(cpu->pmu.sim);
	memset(&cpu->unseen, 0, sizeof(cpu->unseen));
}

/* Starts or stops simulating. The clock carries on from where it was, on the other source. */
static void update_simulated(struct cpu *cpu)
{
	/* The host's clock would race towards a timer that was set in modelled time. */
	const bool timed = cpu->simulated && cpu->timeline.hpet.due;

	if (cpu->simulated == (timed || pmu_configured(&cpu->pmu) || uncore_configured(cpu)))
		return;
	cpu->clock_base = cpu_clock(cpu);
	cpu->simulated = !cpu->simulated;
	cpu->clock_mark = clock_source(cpu);
	if (cpu->simulated)
		catch_up(cpu);
}

/* What must be added to the stored value of @reg. */
static uint64_t bias(struct cpu *cpu, unsigned reg)
{
	if (reg < REG_TSC)
		return 0;
	cpu->clock_seen = cpu_clock(cpu);
	return cpu->clock_seen;
}

static void retire(struct cpu *cpu, const struct trap *trap)
{
	if (!cpu->simulated)
		return;
	sim_jitter(cpu->pmu.sim);
	sim_retire(cpu->pmu.sim, cpu->decoded[trap->op], trap->pc, trap->pc + trap->length,
		   trap->ring, NULL, 0);
}

/* Ends a reading instruction, whose result does not include the instruction itself. */
static enum outcome deliver(struct cpu *cpu, struct trap *trap, unsigned reg)
{
	if (reg < REG_TSC)
		pmu_collect(&cpu->pmu);

	const uint64_t value = pmu_read(&cpu->pmu, reg) + bias(cpu, reg);

	trap->regs.eax = value;
	trap->regs.edx = value >> 32;
	retire(cpu, trap);
	return COMPLETED;
}

static enum outcome do_cpuid(struct cpu *cpu, struct trap *trap)
{
	const bool limited = cpu->pmu.reg[REG_MISC_ENABLE] & MISC_LIMIT_CPUID;
	uint32_t leaf = trap->regs.eax;

	if (limited && leaf < LEAF_HYPERVISOR)
		leaf = MIN(leaf, LIMITED_MAX_LEAF);
	trap->regs =
		cpuid_answer(&cpu->part, cpu->emulator->cpuid, cpu->index, leaf, trap->regs.ecx);
	if (limited && leaf == 0)
		trap->regs.eax = MIN(trap->regs.eax, LIMITED_MAX_LEAF);
	if (leaf == 1 && cpu->faults.x2apic)
		trap->regs.ecx |= CPUID_X2APIC;
	/* Intel's protocol: write zero to the MSR, run leaf 1, read the revision. */
	if (leaf == 1)
		cpu->pmu.reg[REG_MICROCODE] = cpu->pmu.set.spec[REG_MICROCODE].reset;
	retire(cpu, trap);
	return COMPLETED;
}

static void touch(struct cpu *cpu, unsigned reg)
{
	if (!is_counting_reg(reg))
		return;
	firmware_hand_over(cpu);
	update_simulated(cpu);
}

static struct msr find_msr(const struct cpu *cpu, const struct trap *trap)
{
	if (msr_listed(&cpu->faults.refuse, trap->regs.ecx))
		return (struct msr){ MSR_ABSENT, REG_NONE };
	return msr_find(&cpu->pmu.set, trap->regs.ecx);
}

/* An address that the core lacks may be its package's. */
static enum outcome read_uncore(struct cpu *cpu, struct trap *trap, uint32_t address)
{
	uint64_t value;

	if (!uncore_read(cpu, address, cpu_clock(cpu), &value))
		return FAULT_GP;
	trap->regs.eax = value;
	trap->regs.edx = value >> 32;
	retire(cpu, trap);
	return COMPLETED;
}

/*
 * Silicon takes any event, but a count of zero would pass for a measurement. A fault is what the
 * guest can understand without knowing of the model. @event is NULL or a name, which is freed.
 */
static bool refuses(const struct cpu *cpu, struct trap *trap, char *event)
{
	const bool refused = event && !cpu->faults.unknown_events_zero;

	if (refused)
		g_strlcpy(trap->refused, event, sizeof(trap->refused));
	g_free(event);
	return refused;
}

static enum outcome write_uncore(struct cpu *cpu, struct trap *trap, uint64_t value)
{
	if (refuses(cpu, trap, uncore_unimplemented(cpu, trap->regs.ecx, value)) ||
	    !uncore_write(cpu, trap->regs.ecx, cpu_clock(cpu), value))
		return FAULT_GP;
	retire(cpu, trap);
	update_simulated(cpu);
	return COMPLETED;
}

static enum outcome do_rdmsr(struct cpu *cpu, struct trap *trap)
{
	const struct msr msr = find_msr(cpu, trap);

	if (trap->ring || msr.kind == MSR_ABSENT)
		return FAULT_GP;
	if (msr.kind == MSR_UNCORE)
		return read_uncore(cpu, trap, trap->regs.ecx);
	touch(cpu, msr.reg);
	return deliver(cpu, trap,
		       msr.kind == MSR_CLEAR || msr.kind == MSR_SET ? REG_NONE : msr.reg);
}

/* @other is of the same package. A module holds cores of one type. */
static bool in_scope(const struct cpu *cpu, const struct cpu *other, enum scope scope)
{
	const unsigned cores = scope == SCOPE_MODULE ? cpu->pmu.set.module_cores : 1;

	return other->place.core / cores == cpu->place.core / cores &&
	       other->part.config.core_type == cpu->part.config.core_type;
}

/* Each CPU has a copy of a shared register, and a write goes to them all. */
static void write_through(const struct cpu *cpu, unsigned reg)
{
	const struct reg_spec *spec = &cpu->pmu.set.spec[reg];

	for (struct cpu *other = cpu->uncore.first; other; other = other->uncore.next) {
		const uint64_t changed = (other->pmu.reg[reg] ^ cpu->pmu.reg[reg]) & spec->shared;

		if (!changed || !in_scope(cpu, other, spec->scope))
			continue;
		pmu_collect(&other->pmu);
		pmu_write(&other->pmu, reg, other->pmu.reg[reg] ^ changed);
	}
}

static enum outcome do_wrmsr(struct cpu *cpu, struct trap *trap)
{
	struct pmu *pmu = &cpu->pmu;
	const struct msr msr = find_msr(cpu, trap);
	const uint64_t value = (uint64_t)trap->regs.edx << 32 | trap->regs.eax;

	if (!trap->ring && msr.kind == MSR_UNCORE)
		return write_uncore(cpu, trap, value);
	if (trap->ring || !msr_accepts(&pmu->set, msr, value) ||
	    refuses(cpu, trap, pmu_unimplemented(pmu, msr.reg, value)))
		return FAULT_GP;
	touch(cpu, msr.reg);
	/* It retires under the old settings, so only a counter that it stops counts it. */
	retire(cpu, trap);
	pmu_collect(pmu);
	if (!msr_listed(&cpu->faults.vanish, trap->regs.ecx))
		pmu_write(pmu, msr.reg,
			  msr_written(&pmu->set, msr, pmu->reg[msr.reg], value) -
				  bias(cpu, msr.reg));
	write_through(cpu, msr.reg);
	update_simulated(cpu);
	return COMPLETED;
}

static enum outcome do_rdpmc(struct cpu *cpu, struct trap *trap)
{
	const unsigned reg = pmu_rdpmc_reg(&cpu->pmu, trap->regs.ecx);

	if (trap->ring && !(cpu->emulator->control(cpu->index, 4) & CR4_PCE))
		return FAULT_GP;
	if (reg == REG_NONE)
		return read_uncore(cpu, trap, uncore_rdpmc_address(trap->regs.ecx));
	return deliver(cpu, trap, reg);
}

static enum outcome do_rdtsc(struct cpu *cpu, struct trap *trap)
{
	if (trap->ring && cpu->emulator->control(cpu->index, 4) & CR4_TSD)
		return FAULT_GP;
	return deliver(cpu, trap, REG_TSC);
}

static enum outcome do_rdtscp(struct cpu *cpu, struct trap *trap)
{
	if (!cpu->pmu.set.spec[REG_TSC_AUX].present)
		return FAULT_UD;
	trap->regs.ecx = cpu->pmu.reg[REG_TSC_AUX];
	return do_rdtsc(cpu, trap);
}

static enum outcome do_x2apic(struct cpu *cpu, struct trap *trap)
{
	if (!x2apic_execute(cpu, trap))
		return FAULT_GP;
	retire(cpu, trap);
	return COMPLETED;
}

bool cpu_claims(const struct cpu *cpu, const struct trap *trap)
{
	return (trap->op != OP_RDMSR && trap->op != OP_WRMSR) ||
	       find_msr(cpu, trap).kind != MSR_FOREIGN || x2apic_claims(cpu, trap);
}

bool cpu_poll(struct cpu *cpu)
{
	if (cpu->uncore.changed) {
		cpu->uncore.changed = false;
		update_simulated(cpu);
	}
	return timeline_advance(cpu, cpu_clock(cpu));
}

/* At a handler's first instruction, the top of the stack has the old RIP and then the old CS. */
static unsigned interrupted_ring(const struct cpu *cpu)
{
	const uint64_t stack = cpu->emulator->general(cpu->index, GUEST_RSP);
	uint64_t cs;

	return paging_read(cpu, stack + sizeof(uint64_t), &cs) ? field(cs, 1, 0) : 0;
}

/*
 * Silicon adds an instruction and a far branch to the counts of the code that was interrupted, even
 * if they are of ring 3 alone: Weaver et al., ISPASS 2013.
 */
void cpu_interrupted(struct cpu *cpu, uint64_t handler)
{
	if (cpu->simulated)
		sim_retire(cpu->pmu.sim, cpu->far_branch, handler, handler, interrupted_ring(cpu),
			   NULL, 0);
	lbr_after_interrupt(cpu, handler);
}

enum outcome cpu_execute(struct cpu *cpu, struct trap *trap)
{
	static enum outcome (*const handlers[OP_COUNT])(struct cpu *, struct trap *) = {
		[OP_CPUID] = do_cpuid, [OP_RDMSR] = do_rdmsr, [OP_WRMSR] = do_wrmsr,
		[OP_RDPMC] = do_rdpmc, [OP_RDTSC] = do_rdtsc, [OP_RDTSCP] = do_rdtscp,
	};

	return x2apic_claims(cpu, trap) ? do_x2apic(cpu, trap) : handlers[trap->op](cpu, trap);
}

void cpu_power_on(struct cpu *cpu)
{
	cpu->feed.block = NULL;
	cpu->timeline = (struct timeline){ 0 };
	pmu_reset(&cpu->pmu);
	uncore_power_on(cpu);
	firmware_power_on(cpu);
	update_simulated(cpu);
}

void cpu_inject(struct cpu *cpu, const struct faults *faults)
{
	cpu->faults = *faults;
	cpu->restless = faults->smi || faults->nmi || faults->wrap || faults->power_cut;
	cpu->pmu.stuck = faults->stuck;
	cpu->pmu.miscount = faults->miscount;
	cpu->pmu.overcount = faults->overcount;
	freeze_inject(&cpu->pmu.freeze, faults);
	sim_set_noise(cpu->pmu.sim, faults->noise, cpu->index);
	if (faults->no_enable_erratum)
		cpu->pmu.errata.needs_enable_sequence = false;
	cpu_power_on(cpu);
}

bool cpu_init(struct cpu *cpu, const struct dump *dump, const struct sim_overrides *overrides,
	      const struct emulator *emulator, unsigned index)
{
	*cpu = (struct cpu){ .part = part_identify(dump), .emulator = emulator, .index = index };
	if (overrides)
		cpu->part.config.overrides = *overrides;
	cpu->feed.sim = sim_create(&cpu->part.config);
	if (!cpu->feed.sim)
		return false;
	sim_set_paging(cpu->feed.sim, paging_walk, cpu);
	pmu_init(&cpu->pmu, &cpu->part, cpu->feed.sim);
	lbr_connect(cpu);
	uncore_power_on(cpu);
	firmware_power_on(cpu);
	for (enum op op = OP_CPUID; op < OP_COUNT; op++)
		cpu->decoded[op] = sim_decode(encodings[op].bytes, encodings[op].size);
	cpu->far_branch = sim_decode((const uint8_t[]){ OPCODE_IRET }, 1);
	return true;
}

void cpu_destroy(struct cpu *cpu)
{
	uncore_power_off(cpu);
	sim_destroy(cpu->feed.sim);
}
