/*
 * Connects the counters' registers to the simulated core. The core counts occurrences, and the
 * registers catch up with it only when something looks at them or an overflow may be near.
 */
#include "harness/model/pmu.h"

#include "harness/model/constraints.h"
#include "harness/model/pebs.h"
#include "harness/model/sim/cores.h"

#define RDPMC_METRICS BIT(29)
#define RDPMC_FIXED   BIT(30)
#define IN_USE_PMI    BIT(63)

#define STATUS_COUNTERS_FROZEN BIT(59)

/* No source says what a miscounting counter reads. This is plausible, and plainly not right. */
#define WRONG_GAIN 3

/*
 * From Zen on, a counter adds at most 15 a cycle unless the next one extends it by 16 bits. FLOPs
 * are then cut off. The misses in flight are divided by 4 and rounded down, by Linux's
 * amdzen3/memory.json and libpfm4's table for Zen 4; no source says so of Zen 5.
 */
#define EVENT_FLOPS	 0x003
#define EVENT_MAB_COUNT	 0x05f
#define EVENT_MERGE	 0xfff
#define UNMERGED_CEILING 15
#define UNMERGED_SHIFT	 2
#define MERGED_SHIFT	 48
#define MERGED_HIGH	 BITS(15, 0)

_Static_assert(MAX_COUNTERS <= SIM_SLOTS, "each counter needs a slot");

/* Events that take a parameter, as umask << 8 | code. The simulator knows which a core has. */
static const struct {
	uint16_t event;
	enum reg reg;
} extras[] = {
	{ 0x01b7, REG_OFFCORE_0 },    { 0x012a, REG_OFFCORE_0 },    { 0x01bb, REG_OFFCORE_1 },
	{ 0x02b7, REG_OFFCORE_1 },    { 0x012b, REG_OFFCORE_1 },    { 0x100b, REG_LOAD_LATENCY },
	{ 0x01cd, REG_LOAD_LATENCY }, { 0x05d0, REG_LOAD_LATENCY }, { 0x01c6, REG_FRONTEND },
	{ 0x02c6, REG_FRONTEND },     { 0x03c6, REG_FRONTEND },	    { 0x40ad, REG_FRONTEND },
	{ 0x04c2, REG_FRONTEND },
};

static bool is_fixed(unsigned counter)
{
	return counter >= MAX_GENERAL;
}

uint64_t pmu_global_bit(unsigned counter)
{
	return BIT(is_fixed(counter) ? GLOBAL_FIXED_SHIFT + counter - MAX_GENERAL : counter);
}

/* A general counter's event select, or a fixed counter's four control bits. */
static uint64_t control_of(const struct pmu *pmu, unsigned counter)
{
	if (is_fixed(counter))
		return pmu->reg[REG_FIXED_CTRL] >> 4 * (counter - MAX_GENERAL) & 0xf;
	return pmu->reg[REG_SELECT + counter];
}

static uint64_t extra_of(const struct pmu *pmu, uint64_t select)
{
	for (size_t i = 0; i < G_N_ELEMENTS(extras); i++)
		if (extras[i].event == field(select, 15, 0))
			return pmu->reg[extras[i].reg];
	return 0;
}

static bool is_enabled(const struct pmu *pmu, unsigned counter, uint64_t control)
{
	if (pmu->set.spec[REG_GLOBAL_CTRL].present &&
	    !(pmu->reg[REG_GLOBAL_CTRL] & pmu_global_bit(counter)))
		return false;
	if (pmu->reg[REG_STATUS] & STATUS_COUNTERS_FROZEN || pmu->frozen_in_smm)
		return false;
	if (is_fixed(counter))
		return control & (FIXED_OS | FIXED_USR);
	/* With SVM off there is no host and no guest, so either filter alone passes nothing. */
	if (pmu->set.maps & MAP_AMD &&
	    !(control & SELECT_AMD_GUEST) != !(control & SELECT_AMD_HOST))
		return false;
	return control & SELECT_ENABLE;
}

static unsigned code_of(const struct pmu *pmu, uint64_t select)
{
	return field(select, 7, 0) | (pmu->set.maps & MAP_AMD ? field(select, 35, 32) << 8 : 0);
}

static bool is_zen(const struct pmu *pmu)
{
	return pmu->config->vendor == SIM_AMD && pmu->config->family >= FIRST_ZEN_FAMILY;
}

/* Whether @counter, which may be any number, is merged with the one below it. */
static bool is_upper_half(const struct pmu *pmu, unsigned counter)
{
	if (!is_zen(pmu) || counter >= MAX_GENERAL || counter % 2 == 0)
		return false;

	const uint64_t select = control_of(pmu, counter);

	return select & SELECT_ENABLE && code_of(pmu, select) == EVENT_MERGE;
}

static struct sim_event event_of(const struct pmu *pmu, unsigned counter, struct program program)
{
	const uint64_t control = program.control;
	const bool amd = pmu->set.maps & MAP_AMD, unmerged = is_zen(pmu) && !program.merged;
	const unsigned code = code_of(pmu, control);

	if (is_fixed(counter))
		return (struct sim_event){ .fixed = true,
					   .index = counter - MAX_GENERAL,
					   .usr = control & FIXED_USR,
					   .os = control & FIXED_OS };
	return (struct sim_event){
		.code = code,
		.umask = field(control, 15, 8) | (amd ? 0 : field(control, 47, 40) << 8),
		.cmask = field(control, 31, 24),
		.inv = control & SELECT_INVERT,
		.edge = control & SELECT_EDGE,
		.eq = control & SELECT_EQ,
		.usr = control & SELECT_USR,
		.os = control & SELECT_OS,
		.index = counter,
		.extra = program.extra,
		.ceiling = unmerged && code == EVENT_FLOPS ? UNMERGED_CEILING : 0,
		.shift = unmerged && code == EVENT_MAB_COUNT &&
					 core_find(pmu->config)->generation & (ZEN3 | ZEN4)
				 ? UNMERGED_SHIFT
				 : 0,
	};
}

static unsigned gain_of(const struct pmu *pmu, unsigned counter, struct program program)
{
	const struct sim_event event = event_of(pmu, counter, program);

	if (pmu->stuck & BIT(counter) || pebs_lacks_enables(pmu, counter))
		return 0;
	if (pmu->miscount & BIT(counter))
		return WRONG_GAIN;
	if (is_fixed(counter))
		return 1;
	if (pmu->overcount.counters & BIT(counter) && event.code == pmu->overcount.code)
		return WRONG_GAIN;
	return constraints_allow(pmu->config, &event) &&
			       !errata_corrupt(&pmu->errata, pmu->reg, counter)
		       ? 1
		       : WRONG_GAIN;
}

static struct program program_of(const struct pmu *pmu, unsigned counter)
{
	struct program program = { .control = control_of(pmu, counter) };

	if (!is_enabled(pmu, counter, program.control))
		return (struct program){ 0 };
	program.extra = is_fixed(counter) ? 0 : extra_of(pmu, program.control);
	program.merged = is_upper_half(pmu, counter + 1);
	program.gain = gain_of(pmu, counter, program);
	return program;
}

static bool interrupts(unsigned counter, uint64_t control)
{
	return control & (is_fixed(counter) ? FIXED_INT : SELECT_INT);
}

static uint64_t in_use(const struct pmu *pmu)
{
	uint64_t bits = 0;

	for (unsigned counter = 0; counter < MAX_COUNTERS; counter++) {
		const uint64_t control = control_of(pmu, counter);

		if (control & (is_fixed(counter) ? FIXED_OS | FIXED_USR : BITS(7, 0)))
			bits |= pmu_global_bit(counter);
		if (interrupts(counter, control))
			bits |= IN_USE_PMI;
	}
	return bits;
}

static bool is_prefetching(const struct pmu *pmu)
{
	const uint64_t off = pmu->set.streamer_off.bits;

	return !off || (pmu->reg[pmu->set.streamer_off.reg] & off) != off;
}

void pmu_reprogram(struct pmu *pmu)
{
	errata_observe(&pmu->errata, pmu->reg);
	sim_set_prefetching(pmu->sim, is_prefetching(pmu));
	sim_set_slow_load(pmu->sim, pmu->reg[REG_LOAD_LATENCY]);
	ibs_reprogram(pmu);
	lbr_reprogram(pmu);
	for (unsigned counter = 0; counter < MAX_COUNTERS; counter++) {
		const struct program wanted = program_of(pmu, counter);
		struct program *running = &pmu->running[counter];

		running->gain = wanted.gain;
		pmu->precise = with_field(pmu->precise, counter, counter,
					  wanted.control && pebs_is_armed(pmu, counter));
		/* Leave the others alone: a restart would disturb their edge detectors. */
		if (wanted.control == running->control && wanted.extra == running->extra &&
		    wanted.merged == running->merged)
			continue;

		const struct sim_event event = event_of(pmu, counter, wanted);

		sim_watch(pmu->sim, counter, wanted.control ? &event : NULL);
		*running = wanted;
		pmu->started = with_field(pmu->started, counter, counter, wanted.control != 0);
		pmu->interrupting = with_field(pmu->interrupting, counter, counter,
					       interrupts(counter, wanted.control));
	}
	metrics_reprogram(pmu);
	freeze_reprogram(pmu);
	pmu->reg[REG_IN_USE] = in_use(pmu);
}

/* The moment of overflow. Returns whether it asks for an interrupt now, and not after a freeze. */
static bool advance(struct pmu *pmu, unsigned counter, uint64_t occurrences)
{
	const uint64_t limit = pmu->set.spec[REG_GENERAL + counter].writable;
	uint64_t *value = &pmu->reg[REG_GENERAL + counter];
	bool wraps = occurrences > limit - *value;

	*value = (*value + occurrences) & limit;
	if (wraps && pmu->running[counter].merged) {
		value[1] = (value[1] + 1) & MERGED_HIGH;
		wraps = !value[1];
	}
	if (wraps) {
		pmu->reg[REG_STATUS] |= pmu_global_bit(counter);
		pmu->assists |= pmu->precise & BIT(counter);
	}
	return wraps && pmu->interrupting & ~pmu->freeze.timed & BIT(counter);
}

/* Returns whether any of @counters asks for an interrupt. */
static bool take(struct pmu *pmu, uint32_t counters)
{
	bool asked = false;

	for (; counters; counters &= counters - 1) {
		const unsigned counter = __builtin_ctz(counters);

		asked |= advance(pmu, counter,
				 sim_take(pmu->sim, counter) * pmu->running[counter].gain);
	}
	return asked;
}

/* Version 4 freezes through status bits; before it, the enable bits themselves are cleared. */
void pmu_request_pmi(struct pmu *pmu)
{
	const bool v4 = pmu->set.maps & MAP_V4;
	uint64_t *reg = pmu->reg;

	pmu->pmi_requested = true;
	lbr_freeze(pmu);
	if (!freeze_is_enabled(pmu) && !sim_is_frozen(pmu->sim))
		return;
	sim_drain(pmu->sim);
	take(pmu, pmu->started);
	metrics_collect(pmu);
	if (v4)
		reg[REG_STATUS] |= STATUS_COUNTERS_FROZEN;
	else
		reg[REG_GLOBAL_CTRL] = 0;
	pmu_reprogram(pmu);
}

void pmu_poll(struct pmu *pmu)
{
	ibs_collect(pmu);
	if (take(pmu, pmu->interrupting | pmu->precise) || sim_is_frozen(pmu->sim))
		pmu_request_pmi(pmu);
}

bool pmu_overflow_near(const struct pmu *pmu, unsigned instructions)
{
	const uint32_t sampling = (pmu->interrupting | pmu->precise) & ~pmu->freeze.timed;

	for (uint32_t left = sampling; left; left &= left - 1) {
		const unsigned counter = __builtin_ctz(left), reg = REG_GENERAL + counter;
		const uint64_t stride = sim_stride(pmu->sim, counter);

		if (stride * pmu->running[counter].gain * instructions >
		    pmu->set.spec[reg].writable - pmu->reg[reg])
			return true;
	}
	return ibs_sample_near(pmu, instructions);
}

void pmu_collect(struct pmu *pmu)
{
	sim_drain(pmu->sim);
	ibs_collect(pmu);
	if (take(pmu, pmu->started) || sim_is_frozen(pmu->sim))
		pmu_request_pmi(pmu);
	metrics_collect(pmu);
}

uint64_t pmu_read(const struct pmu *pmu, unsigned reg)
{
	if (reg >= REG_GENERAL && is_upper_half(pmu, reg - REG_GENERAL + 1))
		return pmu->reg[reg] | pmu->reg[reg + 1] << MERGED_SHIFT;
	return pmu->reg[reg];
}

void pmu_write(struct pmu *pmu, unsigned reg, uint64_t value)
{
	if (is_upper_half(pmu, reg - REG_GENERAL))
		value &= MERGED_HIGH;
	if (reg == REG_STATUS && pmu->errata.clears_only_enabled)
		value |= pmu->reg[REG_STATUS] & ~pmu->reg[REG_GLOBAL_CTRL];
	pmu->reg[reg] = value;
	if (reg == REG_METRICS)
		metrics_load(pmu);
	if (reg == REG_LBR_DEPTH)
		lbr_clear(pmu);
	pmu_reprogram(pmu);
}

static bool counts_in_some_ring(unsigned counter, uint64_t control)
{
	return control & (is_fixed(counter) ? FIXED_OS | FIXED_USR : SELECT_OS | SELECT_USR);
}

/* AnyThread adds nothing in the model, which is right only on a core with one thread. */
static bool counts_sibling(const struct pmu *pmu, unsigned counter, uint64_t control)
{
	return pmu->has_sibling &&
	       control & (is_fixed(counter) ? FIXED_ANY_THREAD : SELECT_ANY_THREAD);
}

/* What @counter is set up for, whether or not it is enabled. */
static struct program setup_of(const struct pmu *pmu, unsigned counter)
{
	const uint64_t control = control_of(pmu, counter);

	return (struct program){ control, is_fixed(counter) ? 0 : extra_of(pmu, control) };
}

/* As perf would write it, with the extra MSR's value if there is one. */
static char *name_of(unsigned counter, struct program program)
{
	const uint64_t config =
		program.control & ~(SELECT_USR | SELECT_OS | SELECT_INT | SELECT_ENABLE);

	if (is_fixed(counter))
		return g_strdup_printf("fx%u", counter - MAX_GENERAL);
	if (program.extra)
		return g_strdup_printf("r%lx with 0x%lx", config, program.extra);
	return g_strdup_printf("r%lx", config);
}

char *pmu_unimplemented(const struct pmu *pmu, unsigned reg, uint64_t value)
{
	/* Windows write the global control, and the counters are zeroed before every run. */
	if (reg < REG_SELECT || reg == REG_GLOBAL_CTRL || reg == REG_METRICS || is_lbr_record(reg))
		return NULL;

	struct pmu written = *pmu;

	written.reg[reg] = value;
	for (unsigned counter = 0; counter < MAX_COUNTERS; counter++) {
		const struct program before = setup_of(pmu, counter);
		const struct program after = setup_of(&written, counter);

		if (!counts_in_some_ring(counter, after.control) ||
		    (after.control == before.control && after.extra == before.extra))
			continue;

		const struct sim_event event = event_of(pmu, counter, after);

		if (!sim_implements(pmu->sim, &event) ||
		    counts_sibling(pmu, counter, after.control))
			return name_of(counter, after);
	}
	return NULL;
}

void pmu_count_event(struct pmu *pmu, unsigned code, uint64_t occurrences)
{
	for (unsigned counter = 0; counter < MAX_GENERAL; counter++) {
		const struct program *running = &pmu->running[counter];

		if (running->control & SELECT_OS && code_of(pmu, running->control) == code &&
		    advance(pmu, counter, occurrences * running->gain))
			pmu_request_pmi(pmu);
	}
}

void pmu_jump_to_wrap(struct pmu *pmu, uint32_t counters)
{
	pmu_collect(pmu);
	for (unsigned reg = REG_GENERAL; reg < REG_SELECT; reg++)
		if (counters & BIT(reg - REG_GENERAL))
			pmu->reg[reg] = pmu->set.spec[reg].writable;
	freeze_reprogram(pmu);
}

bool pmu_configured(const struct pmu *pmu)
{
	for (unsigned counter = 0; counter < MAX_COUNTERS; counter++)
		if (control_of(pmu, counter))
			return true;
	return ibs_configured(pmu) || lbr_enabled(pmu);
}

unsigned pmu_rdpmc_reg(const struct pmu *pmu, uint32_t index)
{
	unsigned reg = REG_NONE;

	if (index < MAX_GENERAL)
		reg = REG_GENERAL + index;
	else if (index == RDPMC_METRICS)
		reg = REG_METRICS;
	else if (index - RDPMC_FIXED < MAX_FIXED)
		reg = REG_FIXED + (index - RDPMC_FIXED);
	return pmu->set.spec[reg].present ? reg : REG_NONE;
}

void pmu_reset(struct pmu *pmu)
{
	pmu_collect(pmu);
	pmu->pmi_requested = pmu->ibs.requested = false;
	pmu->assists = 0;
	for (unsigned reg = 0; reg < REG_COUNT; reg++)
		pmu->reg[reg] = pmu->set.spec[reg].reset;
	lbr_clear(pmu);
	metrics_load(pmu);
	pmu_reprogram(pmu);
}

void pmu_init(struct pmu *pmu, const struct part *part, struct sim *sim)
{
	*pmu = (struct pmu){ .config = &part->config, .sim = sim };
	regs_describe(&pmu->set, part);
	pmu->errata = errata_of(part, &pmu->set);
	pmu->freeze = freeze_of(part);
	pmu_reset(pmu);
}
