/*
 * Last branch records on fake cores of every kind and format. The fakes are written from Linux's
 * arch/x86/events/intel/lbr.c and amd/lbr.c, and share no constant with the code that they test.
 */
#include "harness/unit/unit.h"

#include <string.h>

#include "harness/unit/corpus.h"
#include "harness/unit/fake_cpu.h"
#include "pmu/sampling/lbr.h"

#define DEBUGCTL   0x1d9
#define TOS	   0x1c9
#define ARCH_CTL   0x14ce
#define ARCH_DEPTH 0x14cf
#define FREEZE	   BIT(11)
#define FROZEN	   BIT(58)

/* The measured code is in the upper half, where addresses need their sign. */
#define CODE	0xffffc00000001000
#define HANDLER 0x7000

/* Beside Intel's legacy formats, which go by their numbers. */
enum { ARCH = 0x3f, AMD };

/* What is special about a branch. */
enum { MISSED = 1, FAR = 2, ABORT = 4, WRONG_PATH = 8, ERRATUM_1452 = 16, UNTIMED = 32 };

struct part {
	unsigned model, version, format, depth;
	uint32_t from, to, info;
	bool mispredicts, cycles, tsx, no_freeze;
};

/* clang-format off */
static const struct part
	westmere	    = { 0x2c, 3, 3,    16, 0x680,  0x6c0,  .mispredicts = true },
	silvermont	    = { 0x37, 3, 1,    8,  0x40,   0x60,   .mispredicts = false },
	knights		    = { 0x57, 3, 1,    8,  0x680,  0x6c0,  .mispredicts = true },
	haswell		    = { 0x3c, 3, 4,    16, 0x680,  0x6c0,  0,      true, .tsx = true },
	haswell_without_tsx = { 0x3c, 3, 4,    16, 0x680,  0x6c0,  .mispredicts = true },
	broadwell	    = { 0x3d, 3, 4,    16, 0x680,  0x6c0,  0,      true, .tsx = true },
	skylake		    = { 0x5e, 4, 5,    32, 0x680,  0x6c0,  0xdc0,  true, true, .tsx = true },
	goldmont	    = { 0x5c, 4, 6,    32, 0x680,  0x6c0,  0,      true, .cycles = true },
	tremont		    = { 0x96, 5, 7,    32, 0x680,  0x6c0,  0xdc0,  true, .cycles = true },
	golden_cove	    = { 0x8f, 5, ARCH, 32, 0x1500, 0x1600, 0x1200, true, true, .tsx = true },
	zen5		    = { 0x02, 2, AMD,  16, 0xc0010300, 0xc0010301, .mispredicts = true },
	zen_without_freeze  = { 0x02, 2, AMD,  16, 0xc0010300, 0xc0010301, 0, true, .no_freeze = true };
/* clang-format on */

static const struct part *const parts[] = {
	&westmere, &silvermont, &knights, &haswell,	&broadwell, &haswell_without_tsx,
	&skylake,  &goldmont,	&tremont, &golden_cove, &zen5,
};

static const struct part *part;
static struct cpu_info cpu;
static struct pmu pmu;
static struct pmu_pass pass;
static struct lbr lbr;
static struct branch got[LBR_MAX_DEPTH];

static struct {
	uint32_t control, select, status;
	uint64_t enable;
	bool in_ring3, records_nothing, cannot_wipe;
	struct msr_log found; /* every register, as the firmware left it */
} rig;

static uint64_t *word(uint32_t first, unsigned index)
{
	return fake_msr(first + index * (part->format == AMD ? 2 : 1));
}

static bool is_recorded(unsigned flags)
{
	const uint64_t filter = *fake_msr(rig.select), ring = rig.in_ring3;

	if (rig.records_nothing || !(*fake_msr(rig.control) & rig.enable) ||
	    *fake_msr(rig.status) & FROZEN)
		return false;
	if (part->format == ARCH)
		return filter & BIT(1 + ring) && filter & BIT(flags & FAR ? 22 : 16);
	return !(filter & BIT(ring)) && !(filter & BIT(flags & FAR ? 8 : 2));
}

/* The legacy records are a ring. In the others, each moves down by one. */
static unsigned make_room(void)
{
	if (part->format < ARCH)
		return *fake_msr(TOS) = (*fake_msr(TOS) + 1) % part->depth;
	for (unsigned i = part->depth - 1; i; i--) {
		*word(part->from, i) = *word(part->from, i - 1);
		*word(part->to, i) = *word(part->to, i - 1);
		if (part->info)
			*word(part->info, i) = *word(part->info, i - 1);
	}
	return 0;
}

static void take(uint64_t from, uint64_t to, unsigned flags, uint64_t cycles)
{
	const uint64_t missed = flags & MISSED ? BIT(63) : 0, abort = flags & ABORT ? BIT(61) : 0;

	if (!is_recorded(flags))
		return;

	const unsigned index = make_room();

	if (part->info) {
		*word(part->info, index) =
			missed | abort | cycles |
			(part->format == ARCH && !(flags & UNTIMED) ? BIT(60) : 0);
	} else if (part->format == AMD) {
		from = (from & low_bits(48)) | missed;
		to = (to & low_bits(48)) | (flags & WRONG_PATH ? BIT(62) : BIT(63)) |
		     (flags & ERRATUM_1452 ? BIT(61) : 0);
	} else if (part->mispredicts) {
		from = (from & low_bits(part->format == 4 ? 61 : 63)) | missed | abort;
	}
	*word(part->from, index) = from;
	*word(part->to, index) = part->format == 6 ? (to & low_bits(48)) | cycles << 48 : to;
}

/* The code's branch number @n. */
static void take_nth(uint64_t n, unsigned flags)
{
	take(CODE + 16 * n, CODE + 16 * n + 8, flags, 100 + n);
}

static void run_known_loop(uint64_t trips)
{
	while (--trips)
		take((uintptr_t)known_loop + 3, (uintptr_t)known_loop, 0, 1);
}

static void run_handler(unsigned branches)
{
	while (branches--)
		take(HANDLER, HANDLER + 8, 0, 1);
}

static bool write_msr(uint32_t address, uint64_t value)
{
	const bool is_from = address - part->from < part->depth;

	if (address == rig.status + 2) {
		*fake_msr(rig.status) &= ~value;
		return true;
	}
	if (address == rig.status + 3) {
		*fake_msr(rig.status) |= value;
		return true;
	}
	if (!fake_msr(address))
		return false;
	if (part == &haswell_without_tsx && is_from) {
		assert_true(bits(value, 62, 60) == 0 || bits(value, 62, 60) == 7);
		value &= ~MASK(62, 61);
	}
	for (unsigned i = 0; address == ARCH_DEPTH && i < part->depth; i++)
		*word(part->from, i) = *word(part->to, i) = *word(part->info, i) = 0;
	if (!is_from || !rig.cannot_wipe)
		fake_msr_set(address, value);
	return true;
}

/* An overflow interrupt, whose way in and way out each take some branches. */
static size_t sample(void)
{
	const bool ring3 = rig.in_ring3;

	if (*fake_msr(DEBUGCTL) & FREEZE && (part->version >= 4 || part->format == AMD))
		*fake_msr(rig.status) |= FROZEN;
	else if (*fake_msr(DEBUGCTL) & FREEZE)
		*fake_msr(DEBUGCTL) &= ~BIT(0);
	rig.in_ring3 = false;
	take(CODE, HANDLER, FAR, 1);
	run_handler(40);

	const size_t count = lbr_read(&lbr, got);

	run_handler(2);
	rig.in_ring3 = ring3;
	take(HANDLER, CODE, FAR, 1);
	return count;
}

static void add_msr(uint32_t address, uint64_t value)
{
	fake_msr_set(address, value);
	assert_true(msr_save(&rig.found, address));
}

static void describe_cpu(void)
{
	const bool amd = part->format == AMD;

	fake_cpu_blank(amd ? "AuthenticAMD" : "GenuineIntel", amd ? 0x1a : 6, part->model, 0);
	fake_leaf(0, 0)->eax = 0x1c;
	fake_leaf(0x80000000, 0)->eax = 0x80000022;
	if (amd) {
		fake_leaf(0x80000001, 0)->ecx = BIT(23);
		fake_leaf(0x80000008, 0)->eax = 48 << 8;
		*fake_leaf(0x80000022, 0) =
			(struct cpuid_regs){ part->no_freeze ? 3 : 7, 6 | part->depth << 4, 0, 0 };
		return;
	}
	fake_leaf(1, 0)->ecx = BIT(15);
	fake_leaf(7, 0)->ebx = part->tsx ? BIT(11) : 0;
	fake_leaf(7, 0)->edx = part->format == ARCH ? BIT(19) : 0;
	fake_leaf(0xa, 0)->eax = 0x07300400 | part->version;
	*fake_leaf(0x1c, 0) = (struct cpuid_regs){ 0x4000000b, 7, 7, 0 };
	fake_msr_set(0x345, part->format);
}

static void detect(void)
{
	cpu_detect(&cpu);
	pmu_detect(&pmu.caps, &cpu);
}

/* The firmware has left the records running with a filter of its own, and full. */
static void power_on(const struct part *which)
{
	const bool amd = which->format == AMD, arch = which->format == ARCH;

	part = which;
	describe_cpu();
	detect();
	memset(&rig, 0, sizeof(rig));
	memset(&pass, 0, sizeof(pass));
	rig.control = amd ? 0xc000010f : arch ? ARCH_CTL : DEBUGCTL;
	rig.select = amd ? 0xc000010e : arch ? ARCH_CTL : 0x1c8;
	rig.status = amd ? 0xc0000300 : 0x38e;
	rig.enable = amd ? BIT(6) : BIT(0);
	add_msr(rig.control, rig.enable | (arch ? 0x30006 : BIT(14)));
	if (!arch)
		add_msr(rig.select, BIT(2));
	if (amd || arch)
		add_msr(DEBUGCTL, 0);
	if (!amd)
		add_msr(arch ? ARCH_DEPTH : TOS, arch ? 16 : 5);
	add_msr(rig.status, part->version >= 4 || amd ? FROZEN : 0);
	for (unsigned i = 0; i < part->depth; i++) {
		const uint64_t stale = arch && i >= 16 ? 0 : CODE + i;
		const unsigned at = amd ? 2 * i : i;

		add_msr(part->from + at, part->format == 4 ? stale & low_bits(61) : stale);
		add_msr(part->to + at, stale);
		if (part->info)
			add_msr(part->info + at, stale & 0xff);
	}
	fake_hooks = (struct fake_hooks){ .msr_write = write_msr, .known_loop = run_known_loop };
}

static bool is_code(void *context, uint64_t address)
{
	return address - CODE < 4096;
}

static const char *try_open(enum lbr_mode mode, bool ring3)
{
	lbr = (struct lbr){ .mode = mode, .ring3 = ring3, .is_measured = is_code };
	return lbr_open(&lbr, &pmu, &pass);
}

static void start(const struct part *which, enum lbr_mode mode, bool ring3)
{
	power_on(which);
	assert_null(try_open(mode, ring3));
	lbr_rewind(&lbr);
	rig.in_ring3 = ring3;
}

static void assert_restored(void)
{
	for (unsigned i = 0; i < rig.found.count; i++)
		assert_int_equal(*fake_msr(rig.found.saved[i].address), rig.found.saved[i].value);
	assert_int_equal(pass.start.count + pass.stop.count, 0);
}

static void assert_nth(const struct branch *branch, uint64_t n, bool consecutive)
{
	assert_int_equal(branch->from, CODE + 16 * n);
	assert_int_equal(branch->to, CODE + 16 * n + 8);
	assert_int_equal(branch->consecutive, consecutive);
	assert_int_equal(branch->has_cycles, consecutive && part->cycles);
	assert_int_equal(branch->cycles, branch->has_cycles ? 100 + n : 0);
}

/* Takes @count branches of which every third is mispredicted, and checks the sample after them. */
static void check_sample(unsigned count)
{
	const unsigned held = MIN(count, part->depth);

	for (unsigned n = 0; n < count; n++)
		take_nth(n, n % 3 ? 0 : MISSED);
	assert_int_equal(sample(), held);
	for (unsigned age = 0; age < held; age++) {
		const unsigned n = count - 1 - age;

		assert_nth(&got[age], n, age + 1 < held);
		assert_int_equal(got[age].has_mispredicted, part->mispredicts);
		assert_int_equal(got[age].mispredicted, part->mispredicts && n % 3 == 0);
	}
}

static void each_branch_comes_once_and_none_is_the_handlers(void **state)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(parts); i++) {
		start(parts[i / 2], LBR_AT_SAMPLES, i % 2);
		for (unsigned count = 0; count < 2 * part->depth; count++)
			check_sample(count);
		check_sample(1);
		assert_int_equal(lbr.unfrozen, 0);
		lbr_close(&lbr);
		assert_restored();
	}
}

static void a_window_starts_and_stops_them(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		start(parts[i], LBR_AT_END, false);
		take_nth(9, 0);
		pmu_switch(&pass.start);
		take_nth(0, 0);
		take_nth(1, 0);
		pmu_switch(&pass.stop);
		run_handler(40);
		assert_int_equal(lbr_read(&lbr, got), 2);
		assert_nth(&got[0], 1, true);
		assert_nth(&got[1], 0, false);

		/* As if the code had faulted. */
		pmu_switch(&pass.start);
		lbr_close(&lbr);
		assert_restored();
	}
}

static void a_branch_out_of_the_code_leaves_a_gap(void **state)
{
	start(&skylake, LBR_AT_SAMPLES, false);
	take_nth(0, 0);
	take(CODE, HANDLER, 0, 1);
	take(HANDLER, CODE, 0, 1);
	take_nth(1, 0);
	assert_int_equal(sample(), 2);
	assert_nth(&got[0], 1, false);
}

static void cycles_may_be_saturated_or_invalid(void **state)
{
	start(&golden_cove, LBR_AT_SAMPLES, true);
	take_nth(0, 0);
	take_nth(1, UNTIMED);
	take(CODE, CODE, 0, 0xffff);
	take(CODE, CODE, 0, 0xfffe);
	assert_int_equal(sample(), 4);
	assert_true(got[0].has_cycles && !got[0].saturated);
	assert_true(got[1].has_cycles && got[1].saturated);
	assert_true(got[2].consecutive && !got[2].has_cycles);
}

static void an_abort_is_no_branch_and_haswell_records_it_twice(void **state)
{
	const struct part *const with_tsx[] = { &haswell, &broadwell, &skylake, &golden_cove };

	for (size_t i = 0; i < ARRAY_SIZE(with_tsx); i++) {
		start(with_tsx[i], LBR_AT_SAMPLES, false);
		take_nth(0, 0);
		take_nth(7, ABORT);
		if (part == &haswell)
			take_nth(7, 0);
		take_nth(1, 0);
		assert_int_equal(sample(), 2);
		assert_nth(&got[0], 1, false);
		assert_nth(&got[1], 0, false);
	}
}

static void amds_wrong_paths_and_wrong_records_are_left_out(void **state)
{
	start(&zen5, LBR_AT_SAMPLES, false);
	take_nth(0, 0);
	take_nth(7, ERRATUM_1452);
	take_nth(1, 0);
	take_nth(8, WRONG_PATH);
	take_nth(2, 0);
	*word(part->to, 0) |= BIT(62); /* speculative, and on the right path */
	assert_int_equal(sample(), 3);
	assert_nth(&got[0], 2, true);
	assert_nth(&got[1], 1, false);
	assert_nth(&got[2], 0, false);
}

static void without_the_freeze_only_ring_3_is_sampled(void **state)
{
	power_on(&zen_without_freeze);
	assert_non_null(strstr(try_open(LBR_AT_SAMPLES, false), "ring 3"));
	assert_null(try_open(LBR_AT_END, false));
	start(&zen_without_freeze, LBR_AT_SAMPLES, true);
	assert_int_equal(*fake_msr(DEBUGCTL), 0);
	check_sample(20);
}

static void a_freeze_that_does_not_happen_is_counted(void **state)
{
	start(&skylake, LBR_AT_SAMPLES, false);
	*fake_msr(DEBUGCTL) &= ~FREEZE;
	take_nth(0, 0);
	assert_int_equal(sample(), 0);
	assert_int_equal(lbr.unfrozen, 1);
}

static void records_that_do_not_work_are_refused(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		power_on(parts[i]);
		rig.records_nothing = true;
		assert_non_null(strstr(try_open(LBR_AT_END, false), "known loop"));
		assert_restored();
	}
	power_on(&westmere);
	rig.cannot_wipe = true;
	assert_non_null(strstr(try_open(LBR_AT_SAMPLES, false), "known loop"));

	/* A guest that is told of a deeper stack than its host has. */
	power_on(&skylake);
	fake_msr_remove(0x690);
	assert_non_null(strstr(try_open(LBR_AT_SAMPLES, false), "refuses"));
	fake_msr_set(0x690, CODE + 16);
	assert_restored();
}

static void assert_absent(const char *words)
{
	detect();
	assert_int_equal(pmu.caps.lbr.kind, LBR_NONE);
	assert_non_null(strstr(try_open(LBR_AT_END, true), words));
}

static void a_core_without_records_says_why(void **state)
{
	power_on(&skylake);
	fake_msr_set(0x345, 8);
	assert_absent("no known format");
	fake_msr_set(0x345, 0);
	fake_leaf(1, 0)->ecx |= BIT(31);
	assert_absent("hypervisor");

	power_on(&golden_cove);
	fake_leaf(0x1c, 0)->eax = 0;
	assert_absent("leaf 0x1C");
	fake_leaf(7, 0)->edx = 0;
	assert_absent("no branch records");

	power_on(&zen5);
	fake_leaf(0x80000022, 0)->eax = 1;
	assert_absent("Zen 4");
}

static void architectural_records_have_what_cpuid_gives_them(void **state)
{
	power_on(&golden_cove);
	*fake_leaf(0x1c, 0) = (struct cpuid_regs){ 0x83, 7, 1, 0 }; /* 8, 16 or 64 deep */
	detect();
	assert_int_equal(pmu.caps.lbr.depth, 16);
	assert_true(lbr_has_mispredicts(&pmu.caps.lbr));
	assert_false(lbr_has_cycles(&pmu.caps.lbr));
}

/* A dump has no MSRs, so each is given a legacy format, which only some may use. */
static void real_machines_have_the_records_that_linux_gives_them(void **state)
{
	static const struct {
		const char *dump;
		enum lbr_kind kind;
		unsigned depth;
	} machines[] = {
		{ "intel-core2-conroe-x6800.txt", LBR_NONE, 0 },
		{ "intel-nehalem-ep-x5550.txt", LBR_LEGACY, 16 },
		{ "intel-sandybridge-ep-e5-2650.txt", LBR_LEGACY, 16 },
		{ "intel-icelake-i7-1065g7.txt", LBR_LEGACY, 32 },
		{ "intel-atom-goldmont-n4200.txt", LBR_LEGACY, 32 },
		{ "intel-alderlake-i9-12900k.txt", LBR_ARCHITECTURAL, 32 },
		{ "intel-alderlake-n-i3-n305.txt", LBR_ARCHITECTURAL, 32 },
		{ "intel-lunarlake-288v.txt", LBR_ARCHITECTURAL, 32 },
		{ "amd-zen3-epyc-7713.txt", LBR_NONE, 0 },
		{ "amd-zen5-epyc-9655.txt", LBR_AMD, 16 },
		{ "amd-zen5-strixpoint-hx370.txt", LBR_AMD, 16 },
		{ "zhaoxin-kx-7000.txt", LBR_NONE, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		fake_cpu_from_corpus(machines[i].dump, 0);
		fake_msr_set(0x345, 3);
		detect();
		assert_int_equal(pmu.caps.lbr.kind, machines[i].kind);
		assert_int_equal(pmu.caps.lbr.depth, machines[i].depth);
		assert_int_equal(pmu.caps.lbr.freezes, machines[i].kind != LBR_NONE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_branch_comes_once_and_none_is_the_handlers),
		cmocka_unit_test(a_window_starts_and_stops_them),
		cmocka_unit_test(a_branch_out_of_the_code_leaves_a_gap),
		cmocka_unit_test(cycles_may_be_saturated_or_invalid),
		cmocka_unit_test(an_abort_is_no_branch_and_haswell_records_it_twice),
		cmocka_unit_test(amds_wrong_paths_and_wrong_records_are_left_out),
		cmocka_unit_test(without_the_freeze_only_ring_3_is_sampled),
		cmocka_unit_test(a_freeze_that_does_not_happen_is_counted),
		cmocka_unit_test(records_that_do_not_work_are_refused),
		cmocka_unit_test(a_core_without_records_says_why),
		cmocka_unit_test(architectural_records_have_what_cpuid_gives_them),
		cmocka_unit_test(real_machines_have_the_records_that_linux_gives_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
