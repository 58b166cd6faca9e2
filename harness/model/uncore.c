/*
 * Models the uncore's counters and RAPL. A count is worked out when it is read, from the totals of
 * the package's simulated cores. The servers' and the memory controllers' MSRs go on to boxes.c.
 */
#include "harness/model/uncore.h"

#include "harness/model/cpu.h"
#include "harness/model/uncore_events.h"

/* RDPMC's indices: four fabric counters, the L3's six, then the fabric's others. */
enum { RDPMC_FABRIC = 6, RDPMC_L3 = 10, RDPMC_MORE_FABRIC = 16, RDPMC_END = 28 };

#define for_each_reg(each, regs) \
	for (struct uncore_reg *each = (regs)->reg; each < (regs)->reg + (regs)->count; each++)

static struct uncore *uncore_of(const struct cpu *cpu)
{
	return &cpu->uncore.first->uncore.shared;
}

/* Level 0 describes a core, and level 1 the package. */
static struct leaf topology(const struct cpu *cpu, unsigned level)
{
	return cpu->emulator->cpuid(cpu->index, LEAF_TOPOLOGY, level);
}

static unsigned package_id(const struct cpu *cpu)
{
	const struct leaf package = topology(cpu, 1);

	return package.edx >> package.eax;
}

static struct uncore_source source_of(const struct cpu *cpu)
{
	const struct leaf core = topology(cpu, 0);

	return (struct uncore_source){ (core.edx & low_bits(topology(cpu, 1).eax)) >> core.eax,
				       core.edx & low_bits(core.eax) };
}

static unsigned cbo_count(const struct cpu *cpu)
{
	return MIN(topology(cpu, 1).ebx / topology(cpu, 0).ebx, UNCORE_MAX_CBOS);
}

static struct uncore_reg *find(const struct cpu *cpu, uint32_t address)
{
	for_each_reg(reg, &uncore_of(cpu)->regs) {
		if (reg->address == address && reg->box <= cbo_count(cpu))
			return reg;
	}
	return NULL;
}

/* All that @reg would have counted since power-on, had it always been programmed as it is now. */
static uint64_t occurrences(const struct cpu *cpu, const struct uncore_reg *reg)
{
	const struct uncore *uncore = uncore_of(cpu);
	const uint64_t select = uncore->regs.reg[reg->select].value;
	const struct uncore_reg *global = uncore->regs.global;
	uint64_t sum = 0;

	if (reg->unit == UNIT_ENERGY)
		return uncore->cycles / reg->period;
	if (!(select & reg->enable) || (global && !(global->value & reg->global)))
		return 0;
	if (reg->unit == UNIT_CLOCK)
		return uncore->cycles;
	for (const struct cpu *each = cpu->uncore.first; each; each = each->uncore.next)
		sum += uncore_occurrences(reg, select, cbo_count(cpu), source_of(each),
					  each->uncore.traffic);
	return sum;
}

/* The cores' clocks drift apart, so from one core's access to another's the emulator's is used. */
static void advance_clock(struct uncore *uncore, const struct cpu *cpu, uint64_t ticks)
{
	const uint64_t ns = cpu->emulator->clock_ns();

	if (uncore->timer == cpu)
		uncore->cycles += ticks - uncore->ticks;
	else if (uncore->timer)
		uncore->cycles += part_ticks(&cpu->part, ns - uncore->ns);
	uncore->timer = cpu;
	uncore->ticks = ticks;
	uncore->ns = ns;
}

static void collect(struct cpu *cpu, uint64_t ticks)
{
	struct uncore *uncore = uncore_of(cpu);

	advance_clock(uncore, cpu, ticks);
	for (struct cpu *each = cpu->uncore.first; each; each = each->uncore.next)
		each->uncore.traffic = sim_traffic(each->pmu.sim);
	for_each_reg(reg, &uncore->regs) {
		if (reg->unit < UNIT_ENERGY)
			continue;

		const uint64_t now = occurrences(cpu, reg), sum = reg->value + now - reg->taken;

		reg->taken = now;
		reg->value = sum & (reg->unit == UNIT_ENERGY ? UINT32_MAX : reg->valid);
		if (reg->value != sum && uncore->regs.status)
			uncore->regs.status->value |= reg->global;
	}
}

/* After a write: counts on from here under the new settings. */
static void reprogram(struct cpu *cpu)
{
	struct uncore *uncore = uncore_of(cpu);
	bool configured = false;

	for_each_reg(reg, &uncore->regs) {
		reg->taken = occurrences(cpu, reg);
		configured |= reg->unit == UNIT_SELECT && reg->value;
	}
	if (configured == uncore->configured)
		return;
	uncore->configured = configured;
	for (struct cpu *each = cpu->uncore.first; each; each = each->uncore.next)
		each->uncore.changed = true;
}

struct boxes *uncore_boxes(struct cpu *member, const struct cpu *cpu)
{
	struct uncore *uncore = uncore_of(member);

	advance_clock(uncore, cpu, cpu_clock(cpu));
	uncore->boxes->sim = member->pmu.sim;
	uncore->boxes->cycles = uncore->cycles;
	return uncore->boxes;
}

void uncore_review_boxes(struct cpu *cpu)
{
	struct cpu *first = cpu->uncore.machine, *end = first + cpu->uncore.machine_size;
	bool in_use = false;

	for (const struct cpu *each = first; each < end; each++)
		in_use |= each == each->uncore.first && boxes_in_use(uncore_of(each)->boxes);
	for (struct cpu *each = first; each < end; each++) {
		each->uncore.changed |= each->uncore.boxes_in_use != in_use;
		each->uncore.boxes_in_use = in_use;
	}
}

static struct box_reg *find_in_boxes(const struct cpu *cpu, uint32_t address)
{
	return boxes_find(uncore_of(cpu)->boxes, SPACE_MSR, address);
}

static bool read_box(struct cpu *cpu, uint32_t address, uint64_t *value)
{
	struct box_reg *reg = find_in_boxes(cpu, address);

	if (reg)
		*value = boxes_read(uncore_boxes(cpu, cpu), reg);
	return reg;
}

static bool write_box(struct cpu *cpu, uint32_t address, uint64_t value)
{
	struct boxes *boxes = uncore_boxes(cpu, cpu);
	struct box_reg *reg = find_in_boxes(cpu, address);

	if (!reg && in_range(boxes->msrs, address))
		boxes_note_stray(boxes, SPACE_MSR, address, value, "is absent");
	if (!reg || msr_listed(&cpu->faults.vanish, address))
		return reg;

	const enum box_write outcome = boxes_write(boxes, reg, value, UINT64_MAX);

	uncore_review_boxes(cpu);
	return outcome != WRITE_FAULT;
}

bool uncore_read(struct cpu *cpu, uint32_t address, uint64_t ticks, uint64_t *value)
{
	const struct uncore_reg *reg = find(cpu, address);

	if (!reg)
		return read_box(cpu, address, value);
	collect(cpu, ticks);
	/* The count of CBos includes the graphics unit's. */
	*value = reg->unit == UNIT_CBO_COUNT ? cbo_count(cpu) + 1 : reg->value;
	return true;
}

bool uncore_write(struct cpu *cpu, uint32_t address, uint64_t ticks, uint64_t value)
{
	struct uncore_reg *reg = find(cpu, address);

	if (!reg)
		return write_box(cpu, address, value);
	if (!reg->valid || value & ~reg->valid)
		return false;
	if (msr_listed(&cpu->faults.vanish, address))
		return true;
	collect(cpu, ticks);
	if (reg->unit == UNIT_CLEAR)
		uncore_of(cpu)->regs.status->value &= ~value;
	else
		reg->value = value;
	reprogram(cpu);
	return true;
}

char *uncore_unimplemented(const struct cpu *cpu, uint32_t address, uint64_t value)
{
	const struct uncore_reg *select = find(cpu, address);
	const struct box_reg *boxed = find_in_boxes(cpu, address);

	if (boxed)
		return boxes_unimplemented(uncore_of(cpu)->boxes, boxed, value, UINT64_MAX);
	if (!select || select->unit != UNIT_SELECT || value & ~select->valid)
		return NULL;

	const struct uncore_reg *counter = select + 1;

	if (!(value & counter->enable) || uncore_implements(counter->unit, value))
		return NULL;
	return g_strdup_printf("uncore 0x%lx", value & ~counter->enable);
}

uint32_t uncore_rdpmc_address(uint32_t index)
{
	uint32_t address = MSR_AMD_FABRIC + 1 + 2 * (index - RDPMC_FABRIC);

	if (index < RDPMC_FABRIC || index >= RDPMC_END)
		return 0;
	if (index >= RDPMC_MORE_FABRIC)
		address -= 2 * (RDPMC_MORE_FABRIC - RDPMC_L3);
	else if (index >= RDPMC_L3)
		address = MSR_AMD_L3 + 1 + 2 * (index - RDPMC_L3);
	return address;
}

bool uncore_configured(const struct cpu *cpu)
{
	return uncore_of(cpu)->configured || cpu->uncore.boxes_in_use;
}

void uncore_power_off(struct cpu *cpu)
{
	g_clear_pointer(&cpu->uncore.shared.boxes, boxes_destroy);
}

void uncore_power_on(struct cpu *cpu)
{
	uncore_power_off(cpu);
	cpu->uncore = (struct uncore_link){ .first = cpu, .machine = cpu, .machine_size = 1 };
	uncore_describe(&cpu->uncore.shared.regs, &cpu->part);
	cpu->uncore.shared.boxes = boxes_create(&cpu->part, &cpu->faults.boxes, 0, 1);
}

void uncore_join(struct cpu *cpu, struct cpu *others, unsigned count)
{
	for (struct cpu *other = others; other < others + count; other++) {
		if (package_id(other) != package_id(cpu))
			continue;
		cpu->uncore.first = other->uncore.first;
		cpu->uncore.next = other->uncore.next;
		other->uncore.next = cpu;
		return;
	}
}

void uncore_connect(struct cpu *cpus, unsigned count)
{
	unsigned package = 0, packages = 0;

	for (unsigned i = 0; i < count; i++) {
		uncore_join(&cpus[i], cpus, i);
		packages += cpus[i].uncore.first == &cpus[i];
	}
	for (struct cpu *cpu = cpus; cpu < cpus + count; cpu++) {
		cpu->uncore.machine = cpus;
		cpu->uncore.machine_size = count;
		uncore_power_off(cpu);
		if (cpu->uncore.first == cpu)
			cpu->uncore.shared.boxes =
				boxes_create(&cpu->part, &cpu->faults.boxes, package++, packages);
	}
}
