/*
 * Models the last branch records. While they are on, the simulated core reports each taken branch,
 * and those that pass the filter are encoded straight into the registers. Interrupts, exceptions
 * and their returns are far branches like any other, so a guest that leaves the records running
 * finds its own handler in them.
 *
 * Sources: Linux arch/x86/events/{intel,amd}/lbr.c and include/asm/msr-index.h; the probes of real
 * machines that tests/test_probes.c reads. "The SDM" is Intel's manual; its chapter on the
 * architectural records was read only where others quote it.
 */
#include "harness/model/lbr.h"

#include <string.h>

#include "harness/model/cpu.h"

#define LEAF_ARCH_LBR	 0x1c
#define LEAF_AMD_PERFMON 0x80000022

/* Leaf 7's EDX. Then leaf 0x1C: its depths, and in EBX and ECX what every real part offers. */
#define CPUID_ARCH_LBR BIT(19)
#define ARCH_DEPTHS    BITS(MAX_LBRS / ARCH_DEPTH_STEP - 1, 0)
#define ARCH_TRAITS    BITS(31, 30)
#define ARCH_FEATURES  BITS(2, 0)

#define ARCH_DEPTH_STEP 8

/* The EAX of AMD's leaf. */
#define AMD_PERFMON_V2 BIT(0)
#define AMD_LBR_V2     BIT(1)
#define AMD_FREEZE     BIT(2)

#define STATUS_LBR_FROZEN BIT(58)
#define AMD_ENABLE	  BIT(6)

/* The legacy filter, and AMD's. But for the last, a bit that is set suppresses. */
#define FILTER_OS	  BIT(0)
#define FILTER_USR	  BIT(1)
#define FILTER_BITS	  BITS(8, 0)
#define FILTER_CALL_STACK BIT(9)

/* The architectural control, in which a bit that is set selects. */
#define ARCH_ENABLE	BIT(0)
#define ARCH_OS		BIT(1)
#define ARCH_USR	BIT(2)
#define ARCH_CALL_STACK BIT(3)
#define ARCH_KINDS	BITS(22, 16)

#define MISPREDICTED	  BIT(63)
#define INFO_TSX	  BITS(62, 61)
#define INFO_CYCLES_VALID BIT(60)
#define INFO_TYPE_SHIFT	  56
#define INFO_CYCLES	  BITS(15, 0)
#define TO_CYCLES_SHIFT	  48
#define AMD_ADDRESS	  BITS(60, 0)
#define AMD_VALID	  BIT(63)

/* The highest bit of a virtual address, which the bits above it repeat. */
#define SIGN_BIT 47

/* Of a call to the next instruction, which code makes to learn its own address. */
#define CALL_LENGTH 5

/* The numbers that MSR 0x345 gives. AMD has no such register. */
enum format {
	FORMAT_LINEAR = 1,
	FORMAT_EFFECTIVE,
	FORMAT_FLAGS,	  /* FROM's highest bit says that the branch was mispredicted */
	FORMAT_FLAGS_TSX, /* and the next two are TSX's */
	FORMAT_INFO_TSX,  /* the flags and the cycles are in a third register */
	FORMAT_CYCLES,	  /* as FORMAT_FLAGS, with the cycles at the top of TO */
	FORMAT_INFO,
	FORMAT_ARCH = 0x3f,
	FORMAT_AMD
};

enum trait {
	LOW_MSRS = 1 << 0,	/* the records are at 0x40, not 0x680 */
	FILTER = 1 << 1,	/* MSR 0x1C8 */
	SHARED_FILTER = 1 << 2, /* a core's threads share it: EDK2's NehalemMsr.h */
	CALL_STACK = 1 << 3,	/* its bit 9 works */
	IGNORES_BIT_9 = 1 << 4,
	FIXED_TOS = 1 << 5,	 /* writes to MSR 0x1C9 are ignored */
	UNLISTED_FLAGS = 1 << 6, /* MSR 0x345 gives FORMAT_LINEAR */
};

/* Models of family 6. */
/* clang-format off */
static const struct legacy_core {
	uint8_t models[16];
	unsigned depth, format, traits;
} legacy_cores[] = {
	/* Core 2 */
	{ { 0x0f, 0x16, 0x17, 0x1d },                   4,  FORMAT_EFFECTIVE, LOW_MSRS | FIXED_TOS },
	/* Nehalem, Westmere */
	{ { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f }, 16, FORMAT_FLAGS,     FILTER | SHARED_FILTER },
	/* Sandy Bridge, Ivy Bridge */
	{ { 0x2a, 0x2d, 0x3a, 0x3e },                   16, FORMAT_FLAGS,     FILTER },
	/* Haswell, Broadwell */
	{ { 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56 },
	                                                16, FORMAT_FLAGS_TSX, FILTER | CALL_STACK },
	/* Skylake to Rocket Lake */
	{ { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 },
	                                                32, FORMAT_INFO_TSX,  FILTER | CALL_STACK },
	/* Bonnell, Saltwell */
	{ { 0x1c, 0x26, 0x27, 0x35, 0x36 },             8,  FORMAT_LINEAR,    LOW_MSRS },
	/* Silvermont, Airmont */
	{ { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 },       8,  FORMAT_LINEAR,
	  LOW_MSRS | FILTER | IGNORES_BIT_9 },
	/* Knights Landing and Mill */
	{ { 0x57, 0x85 },                               8,  FORMAT_FLAGS,     FILTER | UNLISTED_FLAGS },
	/* Goldmont */
	{ { 0x5c, 0x5f },                               32, FORMAT_CYCLES,    FILTER | CALL_STACK },
	/* Goldmont Plus, Tremont */
	{ { 0x7a, 0x86, 0x8a, 0x96, 0x9c },             32, FORMAT_INFO,      FILTER | CALL_STACK },
};

/* Each kind of branch: its bit in the two filters, and its type in an architectural record. */
static const struct {
	uint8_t suppress_bit, select_bit, type;
} kinds[] = {
	[BRANCH_CONDITIONAL]   = { 2, 16, 0 },
	[BRANCH_JUMP]          = { 7, 17, 2 },
	[BRANCH_INDIRECT_JUMP] = { 6, 18, 1 },
	[BRANCH_CALL]          = { 3, 19, 4 },
	[BRANCH_INDIRECT_CALL] = { 4, 20, 3 },
	[BRANCH_RETURN]        = { 5, 21, 5 },
	[BRANCH_FAR]           = { 8, 22, 8 },
};
/* clang-format on */

struct record {
	uint64_t from, to, info;
};

/* Hypervisors seldom pass the records on, so a dump from a VM has none of any kind. */
static bool is_intel_silicon(const struct part *part)
{
	return part->core && !part->virtual && dump_leaf(part->dump, 1, 0).ecx & CPUID_PDCM;
}

static const struct legacy_core *find_legacy_core(const struct part *part)
{
	const struct sim_config *config = &part->config;

	if (!is_intel_silicon(part) || config->family != 6 || !config->model)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(legacy_cores); i++)
		if (memchr(legacy_cores[i].models, (int)config->model,
			   sizeof(legacy_cores[i].models)))
			return &legacy_cores[i];
	return NULL;
}

/* Bit k allows a depth of 8 (k + 1). 0 without architectural records. */
static unsigned arch_depths(const struct part *part)
{
	const struct leaf leaf = dump_leaf(part->dump, LEAF_ARCH_LBR, 0);

	if (!is_intel_silicon(part) || !(dump_leaf(part->dump, 7, 0).edx & CPUID_ARCH_LBR) ||
	    (leaf.ebx & leaf.ecx & ARCH_FEATURES) != ARCH_FEATURES)
		return 0;
	return leaf.eax & ARCH_DEPTHS;
}

/* 0 without AMD's records. */
static unsigned amd_depth(const struct part *part)
{
	const struct leaf leaf = dump_leaf(part->dump, LEAF_AMD_PERFMON, 0);

	if (part->config.vendor != SIM_AMD || part->virtual || !(leaf.eax & AMD_PERFMON_V2) ||
	    !(leaf.eax & AMD_LBR_V2))
		return 0;
	return MIN(field(leaf.ebx, 9, 4), MAX_LBRS);
}

struct leaf lbr_announce(const struct part *part, uint32_t leaf, uint32_t subleaf,
			 struct leaf value)
{
	if (leaf == 7 && !subleaf) {
		value.edx =
			(value.edx & ~CPUID_ARCH_LBR) | (arch_depths(part) ? CPUID_ARCH_LBR : 0);
	} else if (leaf == LEAF_ARCH_LBR && arch_depths(part)) {
		value.eax = arch_depths(part) | (dump_leaf(part->dump, leaf, 0).eax & ARCH_TRAITS);
		value.ebx = value.ecx = ARCH_FEATURES;
	} else if (leaf == LEAF_AMD_PERFMON && amd_depth(part)) {
		value.eax |= dump_leaf(part->dump, leaf, 0).eax & (AMD_LBR_V2 | AMD_FREEZE);
		value.ebx = with_field(value.ebx, 9, 4, amd_depth(part));
	}
	return value;
}

/* Gives each of @count registers from @first the same bits. */
static void define(struct reg_set *set, unsigned first, unsigned count, uint64_t bits)
{
	for (unsigned reg = first; reg < first + count; reg++)
		set->spec[reg] = (struct reg_spec){ true, bits, bits };
}

static void describe_legacy_filter(struct reg_set *set, unsigned traits)
{
	struct reg_spec *filter = &set->spec[REG_LBR_FILTER];

	define(set, REG_LBR_FILTER, 1, FILTER_BITS | (traits & CALL_STACK ? FILTER_CALL_STACK : 0));
	if (traits & IGNORES_BIT_9)
		filter->valid |= FILTER_CALL_STACK;
	if (traits & SHARED_FILTER) {
		filter->scope = SCOPE_CORE;
		filter->shared = ~0ULL;
	}
}

static void describe_legacy(struct reg_set *set, const struct legacy_core *core)
{
	set->lbr.format = core->format;
	set->lbr.depth = core->depth;
	set->maps |= core->traits & LOW_MSRS ? MAP_LBR_LOW : MAP_LBR_HIGH;
	set->spec[REG_CAPABILITIES].reset |=
		core->traits & UNLISTED_FLAGS ? FORMAT_LINEAR : core->format;
	define(set, REG_LBR_FROM, core->depth, ~0ULL);
	define(set, REG_LBR_TO, core->depth, ~0ULL);
	if (core->format == FORMAT_INFO_TSX || core->format == FORMAT_INFO)
		define(set, REG_LBR_INFO, core->depth,
		       MISPREDICTED | INFO_CYCLES | (core->format == FORMAT_INFO ? 0 : INFO_TSX));
	define(set, REG_LBR_TOS, 1, core->depth - 1);
	if (core->traits & FIXED_TOS)
		set->spec[REG_LBR_TOS] = (struct reg_spec){ true, .valid = ~0ULL };
	if (core->traits & FILTER)
		describe_legacy_filter(set, core->traits);
}

static void describe_arch(struct reg_set *set, unsigned depths)
{
	const unsigned deepest = ARCH_DEPTH_STEP * g_bit_storage(depths);

	set->lbr.format = FORMAT_ARCH;
	set->lbr.depths = depths;
	set->maps |= MAP_LBR_ARCH;
	set->spec[REG_CAPABILITIES].reset |= FORMAT_ARCH;
	/*
	 * The legacy enable bit can be written, but reads as zero. Source: Xen's commit
	 * e904d8ae01a0, "x86/vmx: Support for CPUs without model-specific LBR".
	 */
	set->spec[REG_DEBUGCTL].writable &= ~DEBUGCTL_LBR;
	define(set, REG_LBR_CONTROL, 1,
	       ARCH_ENABLE | ARCH_OS | ARCH_USR | ARCH_CALL_STACK | ARCH_KINDS);
	define(set, REG_LBR_DEPTH, 1, BITS(7, 0));
	set->spec[REG_LBR_DEPTH].reset = deepest;
	define(set, REG_LBR_FROM, deepest, ~0ULL);
	define(set, REG_LBR_TO, deepest, ~0ULL);
	define(set, REG_LBR_INFO, deepest, BITS(63, INFO_TYPE_SHIFT) | INFO_CYCLES);
}

static void describe_amd(struct reg_set *set, const struct part *part)
{
	struct reg_spec *debugctl = &set->spec[REG_DEBUGCTL];

	set->lbr.format = FORMAT_AMD;
	set->lbr.depth = amd_depth(part);
	set->maps |= MAP_LBR_AMD;
	define(set, REG_LBR_CONTROL, 1, AMD_ENABLE);
	define(set, REG_LBR_FILTER, 1, FILTER_BITS);
	define(set, REG_LBR_FROM, set->lbr.depth, ~0ULL);
	define(set, REG_LBR_TO, set->lbr.depth, ~0ULL);
	if (dump_leaf(part->dump, LEAF_AMD_PERFMON, 0).eax & AMD_FREEZE)
		define(set, REG_DEBUGCTL, 1, debugctl->valid | DEBUGCTL_FREEZE_LBR);
}

void lbr_describe(struct reg_set *set, const struct part *part)
{
	const struct legacy_core *core = find_legacy_core(part);

	if (arch_depths(part))
		describe_arch(set, arch_depths(part));
	else if (core)
		describe_legacy(set, core);
	else if (amd_depth(part))
		describe_amd(set, part);
}

static bool has_flag_in_from(unsigned format)
{
	return format == FORMAT_FLAGS || format == FORMAT_FLAGS_TSX || format == FORMAT_CYCLES;
}

static bool is_sign_extended(uint64_t value, unsigned top_bit)
{
	const uint64_t sign = BITS(top_bit, SIGN_BIT);

	return !(value & sign) || (value & sign) == sign;
}

/*
 * The model never has TSX. A write then takes that feature's two bits of FROM for part of the sign,
 * although a record has them clear, so a kernel's address cannot be written back as it was read.
 */
bool lbr_accepts(const struct reg_set *set, unsigned reg, uint64_t value)
{
	const unsigned format = set->lbr.format;

	if (reg == REG_LBR_DEPTH)
		return value && value % ARCH_DEPTH_STEP == 0 &&
		       set->lbr.depths & BIT(value / ARCH_DEPTH_STEP - 1);
	if (reg < REG_LBR_FROM || reg >= REG_LBR_INFO || format >= FORMAT_ARCH)
		return true;
	if (reg < REG_LBR_TO)
		return is_sign_extended(value, has_flag_in_from(format) ? 62 : 63);
	return format == FORMAT_CYCLES || is_sign_extended(value, 63);
}

/* An access to an architectural record beyond the depth raises #GP, by the SDM's table of MSRs. */
void lbr_clear(struct pmu *pmu)
{
	struct reg_set *set = &pmu->set;

	if (set->lbr.format == FORMAT_ARCH)
		set->lbr.depth = pmu->reg[REG_LBR_DEPTH];
	for (unsigned reg = REG_LBR_FROM; is_lbr_record(reg); reg++) {
		pmu->reg[reg] = 0;
		if (set->lbr.format == FORMAT_ARCH)
			set->spec[reg].present = (reg - REG_LBR_FROM) % MAX_LBRS < set->lbr.depth;
	}
	pmu->lbr.timed = false;
}

bool lbr_enabled(const struct pmu *pmu)
{
	const unsigned format = pmu->set.lbr.format;

	if (format == FORMAT_ARCH)
		return pmu->reg[REG_LBR_CONTROL] & ARCH_ENABLE;
	if (format == FORMAT_AMD)
		return pmu->reg[REG_LBR_CONTROL] & AMD_ENABLE;
	return format && pmu->reg[REG_DEBUGCTL] & DEBUGCTL_LBR;
}

/*
 * By the SDM, an SMI stops the legacy records only with FREEZE_WHILE_SMM ("Filtering of SMM Handler
 * Overhead"), and the architectural ones always (quoted in KVM's patches for Arch LBR). That AMD's
 * stop too is assumed.
 */
void lbr_reprogram(struct pmu *pmu)
{
	struct lbr *lbr = &pmu->lbr;
	const bool hidden = pmu->set.lbr.format >= FORMAT_ARCH ? lbr->in_smm : pmu->frozen_in_smm;

	lbr->recording = lbr_enabled(pmu) && !(pmu->reg[REG_STATUS] & STATUS_LBR_FROZEN) && !hidden;
	lbr->timed &= lbr->recording;
	sim_set_tracing(pmu->sim, lbr->recording);
}

/* Intel before version 4 has no status bit for it, and clears the enable bit instead. */
void lbr_freeze(struct pmu *pmu)
{
	if (!(pmu->reg[REG_DEBUGCTL] & DEBUGCTL_FREEZE_LBR))
		return;
	if (pmu->set.maps & (MAP_V4 | MAP_LBR_AMD))
		pmu->reg[REG_STATUS] |= STATUS_LBR_FROZEN;
	else
		pmu->reg[REG_DEBUGCTL] &= ~DEBUGCTL_LBR;
	lbr_reprogram(pmu);
}

static bool wants_ring(const struct pmu *pmu, bool user)
{
	if (pmu->set.lbr.format == FORMAT_ARCH)
		return pmu->reg[REG_LBR_CONTROL] & (user ? ARCH_USR : ARCH_OS);
	return !(pmu->reg[REG_LBR_FILTER] & (user ? FILTER_USR : FILTER_OS));
}

static bool wants_kind(const struct pmu *pmu, enum sim_branch_kind kind)
{
	if (pmu->set.lbr.format == FORMAT_ARCH)
		return pmu->reg[REG_LBR_CONTROL] & BIT(kinds[kind].select_bit);
	return !(pmu->reg[REG_LBR_FILTER] & BIT(kinds[kind].suppress_bit));
}

static bool keeps_call_stack(const struct pmu *pmu)
{
	if (pmu->set.lbr.format == FORMAT_ARCH)
		return pmu->reg[REG_LBR_CONTROL] & ARCH_CALL_STACK;
	return pmu->reg[REG_LBR_FILTER] & FILTER_CALL_STACK;
}

/*
 * If a branch comes from a ring that is filtered out, an architectural record has all ones for its
 * source, and a legacy one the true address. Source: the SDM and Tiger Lake's records, both quoted
 * on linux-perf-users in the thread of <20260414021440.928068-2-dapeng1.mi@linux.intel.com>.
 * That AMD's are like the legacy ones is assumed.
 */
static struct record encode(const struct pmu *pmu, const struct sim_branch *branch)
{
	const uint64_t from = branch->from, to = branch->to;
	const uint64_t flag = branch->mispredicted ? MISPREDICTED : 0;
	const uint64_t cycles = MIN(branch->retired - pmu->lbr.cycle, INFO_CYCLES);
	const uint64_t type = (uint64_t)kinds[branch->kind].type << INFO_TYPE_SHIFT;

	switch (pmu->set.lbr.format) {
	case FORMAT_FLAGS:
		return (struct record){ (from & ~MISPREDICTED) | flag, to };
	case FORMAT_FLAGS_TSX:
		return (struct record){ (from & ~MISPREDICTED & ~INFO_TSX) | flag, to };
	case FORMAT_CYCLES:
		return (struct record){ (from & ~MISPREDICTED) | flag,
					with_field(to, 63, TO_CYCLES_SHIFT, cycles) };
	case FORMAT_INFO_TSX:
	case FORMAT_INFO:
		return (struct record){ from, to, flag | cycles };
	case FORMAT_ARCH:
		return (struct record){ wants_ring(pmu, branch->user) ? from : UINT64_MAX, to,
					flag | type |
						(pmu->lbr.timed ? INFO_CYCLES_VALID | cycles : 0) };
	case FORMAT_AMD:
		/* A fused branch has the address of the instruction before it. */
		return (struct record){ (branch->uop_start & ~MISPREDICTED) | flag,
					(to & AMD_ADDRESS) | AMD_VALID };
	default:
		return (struct record){ from, to };
	}
}

static void store(struct pmu *pmu, unsigned index, struct record record)
{
	pmu->reg[REG_LBR_FROM + index] = record.from;
	pmu->reg[REG_LBR_TO + index] = record.to;
	pmu->reg[REG_LBR_INFO + index] = record.info;
}

/* Moves all records but the one that falls off by one place: from index @old to index @new. */
static void shift(struct pmu *pmu, unsigned old, unsigned new)
{
	for (unsigned first = REG_LBR_FROM; is_lbr_record(first); first += MAX_LBRS)
		memmove(&pmu->reg[first + new], &pmu->reg[first + old],
			(pmu->set.lbr.depth - 1) * sizeof(uint64_t));
}

/* The legacy records are a ring. In the others, the newest is always the first. */
static void push(struct pmu *pmu, struct record record)
{
	uint64_t *top = &pmu->reg[REG_LBR_TOS];

	if (pmu->set.spec[REG_LBR_TOS].present)
		*top = (*top + 1) % pmu->set.lbr.depth;
	else
		shift(pmu, 0, 1);
	store(pmu, *top, record);
}

static void pop(struct pmu *pmu)
{
	const unsigned depth = pmu->set.lbr.depth;
	uint64_t *top = &pmu->reg[REG_LBR_TOS];

	if (pmu->set.spec[REG_LBR_TOS].present) {
		store(pmu, *top, (struct record){ 0 });
		*top = (*top + depth - 1) % depth;
	} else {
		shift(pmu, 1, 0);
		store(pmu, depth - 1, (struct record){ 0 });
	}
}

static bool in_user_mode(const struct cpu *cpu)
{
	return field(cpu->emulator->general(cpu->index, GUEST_CS), 1, 0);
}

/* The ring in which a branch ends decides whether it is recorded. The guest is there by now. */
static void record_branch(struct cpu *cpu, const struct sim_branch *branch)
{
	struct pmu *pmu = &cpu->pmu;
	const bool user = branch->kind == BRANCH_FAR ? in_user_mode(cpu) : branch->user;
	const bool stacked = keeps_call_stack(pmu);

	if (!wants_kind(pmu, branch->kind) || !wants_ring(pmu, user))
		return;
	/*
	 * No return matches a call of the next instruction, so a call stack leaves it out. The
	 * architectural records always do, by the SDM's table "Branch Type Filtering Details".
	 */
	if ((stacked || pmu->set.lbr.format == FORMAT_ARCH) && branch->kind == BRANCH_CALL &&
	    branch->to == branch->from + CALL_LENGTH)
		return;
	if (stacked && branch->kind == BRANCH_RETURN)
		pop(pmu);
	else
		push(pmu, encode(pmu, branch));
	pmu->lbr.cycle = branch->retired;
	pmu->lbr.timed = true;
}

static void on_branch(void *cpu, const struct sim_branch *branch)
{
	/*
	 * cpu_interrupted() retires a far branch from the handler to itself, only for the counters.
	 * lbr_after_interrupt() records the real one.
	 */
	if (branch->kind != BRANCH_FAR || branch->from != branch->to)
		record_branch(cpu, branch);
}

void lbr_connect(struct cpu *cpu)
{
	sim_set_tracer(cpu->pmu.sim, on_branch, cpu);
}

void lbr_before_interrupt(struct cpu *cpu, uint64_t pc)
{
	struct lbr *lbr = &cpu->pmu.lbr;

	if (!lbr->recording)
		return;
	lbr->interrupted_pc = pc;
	lbr->interrupted_user = in_user_mode(cpu);
}

void lbr_after_interrupt(struct cpu *cpu, uint64_t handler)
{
	const struct lbr *lbr = &cpu->pmu.lbr;

	if (lbr->recording)
		record_branch(cpu, &(struct sim_branch){ .kind = BRANCH_FAR,
							 .from = lbr->interrupted_pc,
							 .to = handler,
							 .uop_start = lbr->interrupted_pc,
							 .retired = sim_last(cpu->pmu.sim)->retired,
							 .user = lbr->interrupted_user });
}
