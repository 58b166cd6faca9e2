/*
 * Works out which registers a processor has, and their writable bits. The model faults on the rest
 * as silicon does, so that a careless write fails in the tests and not on a user's machine.
 *
 * Sources: Linux arch/x86/{events,kvm/pmu.c,kvm/vmx/pmu_intel.c}; EDK2 ArchitecturalMsr.h.
 */
#include "harness/model/regs.h"

#include "harness/model/ibs.h"
#include "harness/model/lbr.h"
#include "harness/model/metrics.h"
#include "harness/model/pebs.h"

/* Dumps carry no microcode revision, so every part reports this one. */
#define MICROCODE_REVISION 0x100ULL

#define CAP_SMM_FREEZE BIT(12)
#define CAP_FULL_WIDTH BIT(13)

#define MISC_FAST_STRINGS BIT(0)
#define MISC_PERFMON	  BIT(7)
#define MISC_NO_BTS_PEBS  BITS(12, 11)
#define MISC_NO_TURBO	  BIT(38)
/* Thermal control, SpeedStep, MONITOR, xTPR and XD. */
#define MISC_CONTROLS (BIT(3) | BIT(16) | BIT(18) | BIT(23) | BIT(34))

/* Core 2's. On the Atoms and from Sandy Bridge on they fault. */
#define MISC_NO_STREAMER      BIT(9)
#define MISC_NO_ADJACENT_LINE BIT(19)
#define MISC_PREFETCHERS      (MISC_NO_STREAMER | MISC_NO_ADJACENT_LINE | BIT(37) | BIT(39))

/* MSR 0x1A4. */
#define NO_L2_STREAMER BIT(0)
#define NO_L2_AMP      BIT(5)

/* Firmware leaves other bits of the prefetch controls set, and software must keep them. */
#define INTEL_PREFETCH_PRESET BIT(11)
#define L2_PREFETCH_0_PRESET  0x100007e041000004
#define L2_PREFETCH_1_PRESET  0x250122000001
#define AMD_PREFETCH_PRESET   BITS(9, 6)
#define AMD_PREFETCHERS	      (BITS(3, 0) | BIT(5))
#define AMD_NO_L2_STREAM      BIT(3)

#define HWCR_TSC_AT_P0 BIT(24)

/* Bitmaps, which can have holes, and widths. */
struct counters {
	uint64_t general, fixed;
	unsigned general_width, fixed_width;
};

static void define(struct reg_set *set, unsigned reg, uint64_t bits, uint64_t reset)
{
	set->spec[reg] = (struct reg_spec){ true, bits, bits, reset };
}

static void define_if_any(struct reg_set *set, unsigned reg, uint64_t bits)
{
	if (bits)
		define(set, reg, bits, 0);
}

static void define_each(struct reg_set *set, unsigned first, uint64_t which, uint64_t bits)
{
	for (; which; which &= which - 1)
		define(set, first + __builtin_ctzll(which), bits, 0);
}

static void share(struct reg_set *set, unsigned reg, enum scope scope, uint64_t bits)
{
	set->spec[reg].scope = scope;
	set->spec[reg].shared = bits;
}

static void define_prefetch(struct reg_set *set, uint64_t controls, uint64_t preset,
			    uint64_t streamers)
{
	define(set, REG_PREFETCH, controls | preset, preset);
	share(set, REG_PREFETCH, SCOPE_CORE, ~0ULL);
	set->streamer_off.reg = REG_PREFETCH;
	set->streamer_off.bits = streamers;
}

/* From Intel's paper 357930, "Hardware Prefetch Controls": a module has one of each register. */
static void describe_module_prefetch(struct reg_set *set, uint64_t controls)
{
	define_prefetch(set, controls, 0, NO_L2_STREAMER | NO_L2_AMP);
	define(set, REG_L2_PREFETCH_0, BITS(62, 0), L2_PREFETCH_0_PRESET);
	define(set, REG_L2_PREFETCH_1, BITS(46, 0), L2_PREFETCH_1_PRESET);
	for (unsigned reg = REG_PREFETCH; reg <= REG_L2_PREFETCH_1; reg++)
		share(set, reg, SCOPE_MODULE, ~0ULL);
}

/* The AMP prefetcher follows a stream too, so the model's one prefetcher stands for both. */
static void describe_intel_prefetch(struct reg_set *set, unsigned flags)
{
	const uint64_t later = flags & CORE_PAGE_PREFETCH ? BITS(8, 0) : 0;

	if (flags & CORE_MISC_PREFETCH) {
		set->streamer_off.reg = REG_MISC_ENABLE;
		set->streamer_off.bits = MISC_NO_STREAMER;
		share(set, REG_MISC_ENABLE, SCOPE_MODULE, MISC_NO_STREAMER | MISC_NO_ADJACENT_LINE);
	} else if (flags & CORE_PHI_PREFETCH) {
		define_prefetch(set, BITS(1, 0), 0, BIT(1));
	} else if (flags & CORE_ATOM_PREFETCH) {
		define_prefetch(set, BIT(0) | BIT(2), 0, NO_L2_STREAMER);
	} else if (flags & CORE_MODULE_PREFETCH) {
		describe_module_prefetch(set, BIT(0) | BITS(5, 2) | later);
	} else if (flags & CORE_AMP_PREFETCH) {
		define_prefetch(set, BITS(3, 0) | NO_L2_AMP | later, INTEL_PREFETCH_PRESET,
				NO_L2_STREAMER | NO_L2_AMP);
	} else if (!(flags & CORE_NO_PREFETCH)) {
		define_prefetch(set, BITS(3, 0), INTEL_PREFETCH_PRESET, NO_L2_STREAMER);
	}
}

static bool has_leaf_23(const struct dump *dump)
{
	return dump_leaf(dump, 7, 1).eax & BIT(8);
}

static unsigned flags_of(const struct part *part)
{
	return part->core ? part->core->flags : 0;
}

static struct counters intel_counters(const struct part *part, unsigned version)
{
	const struct leaf leaf = dump_leaf(part->dump, 0xa, 0);
	struct counters counters = {
		.general = low_bits(field(leaf.eax, 15, 8)),
		.fixed = low_bits(field(leaf.edx, 4, 0)) | (version >= 5 ? leaf.ecx : 0),
		.general_width = field(leaf.eax, 23, 16),
		.fixed_width = field(leaf.edx, 12, 5),
	};

	if (has_leaf_23(part->dump) && dump_leaf(part->dump, 0x23, 0).eax & BIT(1)) {
		counters.general = dump_leaf(part->dump, 0x23, 1).eax;
		counters.fixed = dump_leaf(part->dump, 0x23, 1).ebx;
	} else if (part->core && !part->virtual) {
		counters.general |= low_bits(part->core->general);
		counters.fixed |= low_bits(part->core->fixed);
	}
	counters.general &= low_bits(MAX_GENERAL);
	counters.fixed &= version >= 2 ? low_bits(MAX_FIXED) : 0;
	if (!counters.fixed_width)
		counters.fixed_width = counters.general_width;
	return counters;
}

static uint64_t intel_select_bits(const struct part *part, unsigned version)
{
	const struct dump *dump = part->dump;
	const bool any_thread = version >= 3 && !(dump_leaf(dump, 0xa, 0).edx & BIT(15));
	const uint32_t extensions = has_leaf_23(dump) ? dump_leaf(dump, 0x23, 0).ebx : 0;

	return (BITS(31, 0) & ~SELECT_ANY_THREAD & ~SELECT_PIN) |
	       (any_thread ? SELECT_ANY_THREAD : 0) |
	       (flags_of(part) & CORE_NO_PIN ? 0 : SELECT_PIN) |
	       (extensions & BIT(0) ? SELECT_UMASK2 : 0) | (extensions & BIT(1) ? SELECT_EQ : 0);
}

static void describe_intel_pmu(struct reg_set *set, const struct part *part, unsigned version)
{
	const struct counters counters = intel_counters(part, version);
	const uint64_t select = intel_select_bits(part, version);
	const uint64_t nibble = select & SELECT_ANY_THREAD ? 0xf : 0xf & ~FIXED_ANY_THREAD;
	const uint64_t all = counters.general | counters.fixed << GLOBAL_FIXED_SHIFT;
	/* Condition changed and PEBS buffer; uncore, but on Atoms; SGX and the two freeze bits. */
	const bool uncore = version == 3 && flags_of(part) & CORE_LOAD_LATENCY;
	const uint64_t conditions = BITS(63, version >= 4 ? 58 : uncore ? 61 : 62);
	uint64_t fixed_ctrl = 0;

	define_each(set, REG_GENERAL, counters.general, low_bits(counters.general_width));
	define_each(set, REG_SELECT, counters.general, select);
	if (version < 2)
		return;

	define_each(set, REG_FIXED, counters.fixed, low_bits(counters.fixed_width));
	for (unsigned i = 0; i < MAX_FIXED; i++)
		if (counters.fixed & BIT(i))
			fixed_ctrl |= nibble << 4 * i;
	define(set, REG_FIXED_CTRL, fixed_ctrl, 0);
	define(set, REG_GLOBAL_CTRL, all, counters.general);
	define(set, REG_STATUS, all | conditions, 0);
	define(set, REG_IN_USE, 0, 0);
	set->maps |= (version >= 4 ? MAP_V4 : 0) | (version >= 6 ? MAP_V6 : 0);
}

/* What hypervisors do not pass on. */
static void describe_intel_extras(struct reg_set *set, const struct intel_core *core)
{
	define(set, REG_PEBS_ENABLE, 0, 0);
	define_if_any(set, REG_OFFCORE_0, core->offcore[0]);
	define_if_any(set, REG_OFFCORE_1, core->offcore[1]);
	for (unsigned reg = REG_OFFCORE_0; reg <= REG_OFFCORE_1; reg++)
		share(set, reg, core->flags & CORE_MODULE_OFFCORE ? SCOPE_MODULE : SCOPE_CORE,
		      core->flags & (CORE_MODULE_OFFCORE | CORE_SHARED_OFFCORE) ? ~0ULL : 0);
	define_if_any(set, REG_LOAD_LATENCY, core->flags & CORE_LOAD_LATENCY ? BITS(15, 0) : 0);
	define_if_any(set, REG_FRONTEND, core->frontend);
}

static void describe_intel_capabilities(struct reg_set *set, const struct part *part)
{
	const unsigned flags = flags_of(part);
	const bool freeze = flags & CORE_SMM_FREEZE && !part->virtual;
	const bool full_width = flags & CORE_FULL_WIDTH;
	/* The Pentium 4 agrees with the others on the first two bits only. */
	const uint64_t debug = BITS(1, 0) | (part->config.family == 0xf ? 0 : BITS(12, 6));

	define(set, REG_DEBUGCTL, debug, 0);
	if (!(dump_leaf(part->dump, 1, 0).ecx & CPUID_PDCM))
		return;
	define(set, REG_CAPABILITIES, 0,
	       (freeze ? CAP_SMM_FREEZE : 0) | (full_width ? CAP_FULL_WIDTH : 0));
	if (freeze)
		define(set, REG_DEBUGCTL, debug | DEBUGCTL_FREEZE_IN_SMM, 0);
	if (full_width)
		set->maps |= MAP_FULL_WIDTH;
}

static uint64_t misc_controls(unsigned flags)
{
	const uint64_t common = MISC_FAST_STRINGS | MISC_LIMIT_CPUID | MISC_CONTROLS;

	if (flags & CORE_MISC_PREFETCH)
		return common | MISC_PREFETCHERS | MISC_NO_TURBO;
	return common | (flags & CORE_NO_RATIO ? 0 : MISC_NO_TURBO);
}

/* Zhaoxin too, which uses Intel's architectural registers. */
static void describe_intel(struct reg_set *set, const struct part *part)
{
	const unsigned version = field(dump_leaf(part->dump, 0xa, 0).eax, 7, 0);
	const struct intel_core *core = part->core;

	set->maps |= MAP_INTEL;
	define(set, REG_MICROCODE, BITS(63, 32), MICROCODE_REVISION << 32);
	define(set, REG_MISC_ENABLE, misc_controls(flags_of(part)),
	       MISC_FAST_STRINGS | MISC_NO_BTS_PEBS | (version ? MISC_PERFMON : 0));
	set->spec[REG_MISC_ENABLE].valid |= MISC_PERFMON | MISC_NO_BTS_PEBS;
	describe_intel_capabilities(set, part);
	if (version)
		describe_intel_pmu(set, part, version);
	if (!core)
		return;

	set->module_cores = core->flags & CORE_MODULE_PREFETCH ? 4 : 2;
	if (version && !part->virtual)
		describe_intel_extras(set, core);
	if (!part->virtual)
		describe_intel_prefetch(set, core->flags);
	if (core->flags & CORE_SMI_COUNT)
		define(set, REG_SMI_COUNT, 0, 0);
	if (!(core->flags & CORE_NO_RATIO))
		define(set, REG_PLATFORM_INFO, 0, (part->bus_ratio & 0xff) << 8);
	if (dump_leaf(part->dump, 7, 0).edx & BIT(13))
		define(set, REG_TSX_FORCE_ABORT, BITS(2, 0), 0);
}

/* The enabled P-state whose multiplier and divisor give @mhz. */
static uint64_t amd_pstate(unsigned family, uint64_t mhz)
{
	if (family >= 0x1a)
		return BIT(63) | mhz / 5;
	if (family >= FIRST_ZEN_FAMILY)
		return BIT(63) | 8 << 8 | mhz / 25;
	return BIT(63) | field(mhz / 100 - 16, 5, 0);
}

static void describe_amd(struct reg_set *set, const struct part *part)
{
	const struct leaf perfmon = dump_leaf(part->dump, 0x80000022, 0);
	const bool extended = dump_leaf(part->dump, 0x80000001, 0).ecx & BIT(23);
	const bool v2 = perfmon.eax & BIT(0), k8 = part->config.family < 0x10;
	const unsigned count = v2 ? MIN(field(perfmon.ebx, 3, 0), MAX_GENERAL) : extended ? 6 : 4;
	const uint64_t counters = low_bits(count);
	const uint64_t high = SELECT_AMD_EVENT | SELECT_AMD_GUEST | SELECT_AMD_HOST;

	set->maps |= MAP_AMD | (extended || v2 ? MAP_AMD_EXT : 0);
	define_each(set, REG_SELECT, counters,
		    (BITS(31, 0) & ~SELECT_ANY_THREAD & ~SELECT_PIN) | (k8 ? SELECT_PIN : high));
	define_each(set, REG_GENERAL, counters, BITS(47, 0));
	for (unsigned i = 0; i < count; i++)
		set->spec[REG_GENERAL + i].valid = ~0ULL;
	if (v2) {
		define(set, REG_GLOBAL_CTRL, counters, counters);
		define(set, REG_STATUS, counters | BIT(58), 0);
		/* Linux's amd_pmu_v2_handle_irq() clears it with every reserved bit set. */
		set->spec[REG_STATUS].valid = ~0ULL;
	}
	if (dump_leaf(part->dump, 0x80000021, 0).eax & BIT(13))
		define_prefetch(set, AMD_PREFETCHERS, AMD_PREFETCH_PRESET, AMD_NO_L2_STREAM);
	define(set, REG_DEBUGCTL, BITS(5, 0), 0);
	define(set, REG_MICROCODE, 0, MICROCODE_REVISION);
	define(set, REG_HWCR, BITS(35, 0), k8 ? 0 : HWCR_TSC_AT_P0);
	if (!k8)
		define(set, REG_PSTATE_0, 0,
		       amd_pstate(part->config.family, part->tsc_hz / 1000000));
}

void regs_describe(struct reg_set *set, const struct part *part)
{
	*set = (struct reg_set){ .maps = MAP_COMMON };
	define(set, REG_TSC, ~0ULL, 0);
	if (dump_leaf(part->dump, 0x80000001, 0).edx & BIT(27))
		define(set, REG_TSC_AUX, BITS(31, 0), 0);
	if (dump_leaf(part->dump, 6, 0).ecx & BIT(0)) {
		define(set, REG_MPERF, ~0ULL, 0);
		define(set, REG_APERF, ~0ULL, 0);
	}
	if (part->config.vendor == SIM_AMD)
		describe_amd(set, part);
	else
		describe_intel(set, part);
	pebs_describe(set, part);
	ibs_describe(set, part);
	lbr_describe(set, part);
	metrics_describe(set, part);
}
