/* The three kinds of branch records. Linux reads them in harness/tests/witness/. */
#include "harness/model/tests/rig.h"

#define DEBUGCTL   0x1d9
#define FREEZE_LBR BIT(11)
#define FROZEN	   BIT(58)
#define MISSED	   BIT(63)
#define KERNEL	   0xffffffff81000000

/* Leaf 1 of other cores, with PDCM. */
#define SIGNATURE(eax) "1 0 " #eax " 0 8000 0"

/* As much of each kind as the tests that run on all of them need. */
static const struct kind {
	const char *profile;
	uint32_t control, from, to, stride, tos, status_clear, select, counter;
	uint64_t on;
} kinds[] = {
	{ "westmere", DEBUGCTL, 0x680, 0x6c0, 1, 0x1c9, 0x390, 0x186, 0xc1, 1 },
	{ "skylake", DEBUGCTL, 0x680, 0x6c0, 1, 0x1c9, 0x390, 0x186, 0xc1, 1 },
	{ "goldencove", 0x14ce, 0x1500, 0x1600, 1, 0, 0x390, 0x186, 0xc1, 0x7f0007 },
	{ "zen5", 0xc000010f, 0xc0010300, 0xc0010301, 2, 0, 0xc0000302, 0xc0010200, 0xc0010201,
	  0x40 },
};

enum { WESTMERE, SKYLAKE, GOLDEN_COVE, ZEN_5, KINDS };

static const struct kind *kind;

#define JNZ	      "\x75\x10"
#define JMP	      "\xeb\x10"
#define JMP_INDIRECT  "\xff\xe0"
#define CALL	      "\xe8\x10\x10\x10\x10"
#define CALL_INDIRECT "\xff\xd0"
#define RET	      "\xc3"
#define IRET	      "\x48\xcf"
#define CMP	      "\x39\xc3"

static void run_in(unsigned start_ring, const char *code, uint64_t from, uint64_t to)
{
	sim_retire(cpu.pmu.sim, sim_decode((const uint8_t *)code, strlen(code)), from, to,
		   start_ring, NULL, 0);
}

static void run(const char *code, uint64_t from, uint64_t to)
{
	run_in(ring, code, from, to);
	cpu_poll(&cpu);
}

static void start(const struct kind *which, const char *changes)
{
	kind = which;
	power_on(kind->profile, changes);
	wrmsr(kind->control, kind->on);
}

/* Of the record that is @age branches old, in the bank of MSRs that starts at @first. */
static uint64_t raw(uint32_t first, unsigned age)
{
	const unsigned index = kind->tos ? (rdmsr(kind->tos) - age) % cpu.pmu.set.lbr.depth : age;

	return rdmsr(first + index * kind->stride);
}

#define assert_record(age, source, target)                                \
	do {                                                              \
		assert_int_equal(raw(kind->from, age) & ~MISSED, source); \
		assert_int_equal(raw(kind->to, age) & ~MISSED, target);   \
	} while (0)

static void the_newest_taken_branches_are_kept(G_GNUC_UNUSED void **state)
{
	static const unsigned depths[] = { 16, 32, 32, 16 };

	for (kind = kinds; kind < kinds + KINDS; kind++) {
		const unsigned depth = depths[kind - kinds];

		start(kind, "");
		assert_true(cpu.simulated);
		for (uint64_t i = 1; i <= 40; i++) {
			run(JMP, i << 12, i << 16);
			run(JNZ, 0x100, 0x102);
		}
		wrmsr(kind->control, 0);
		assert_false(cpu.simulated);
		run(JMP, 0x100, 0x200);
		for (uint64_t age = 0; age < depth; age++)
			assert_record(age, (40 - age) << 12, (40 - age) << 16);
		if (depth < MAX_LBRS)
			assert_absent(kind->from + depth * kind->stride);
	}
}

static void a_part_has_only_its_own_kind(G_GNUC_UNUSED void **state)
{
	const struct kind *const others[] = { &kinds[GOLDEN_COVE], &kinds[ZEN_5], &kinds[SKYLAKE],
					      &kinds[SKYLAKE] };

	for (kind = kinds; kind < kinds + KINDS; kind++) {
		power_on(kind->profile, "");
		assert_int_equal(cpuid(7, 0).edx >> 19 & 1, kind == &kinds[GOLDEN_COVE]);
		assert_absent(others[kind - kinds]->from);
		/* In a VM. */
		power_on(kind->profile, "1 0 506e3 0 80008000 0");
		assert_absent(kind->from);
		assert_int_equal(cpuid(7, 0).edx >> 19 & 1, 0);
	}
	power_on("zen3", "");
	assert_absent(0xc000010f);
	assert_gp(try_wrmsr(DEBUGCTL, FREEZE_LBR));
	power_on("zen5", "80000022 0 3 106 0 0");
	assert_int_equal(cpuid(0x80000022, 0).eax, 3);
	assert_int_equal(cpuid(0x80000022, 0).ebx, 0x106);
	assert_gp(try_wrmsr(DEBUGCTL, FREEZE_LBR));
}

/* A mispredicted branch in a kernel, whose addresses show where each format has its sign. */
static void each_legacy_format_has_its_layout(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *signature;
		uint32_t format, first;
		uint64_t predicted, mispredicted; /* the top byte of FROM */
	} cores[] = {
		{ SIGNATURE(30678), 1, 0x40, 0xff, 0xff },
		{ SIGNATURE(10676), 2, 0x40, 0xff, 0xff },
		{ SIGNATURE(306a9), 3, 0x680, 0x7f, 0xff },
		{ SIGNATURE(306c3), 4, 0x680, 0x1f, 0x9f },
		{ SIGNATURE(506e3), 5, 0x680, 0xff, 0xff },
		{ SIGNATURE(506c9), 6, 0x680, 0x7f, 0xff },
		{ SIGNATURE(706a1), 7, 0x680, 0xff, 0xff },
		{ SIGNATURE(50671), 1, 0x680, 0x7f, 0xff },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cores); i++) {
		const unsigned format = cores[i].format;

		start(&kinds[SKYLAKE], cores[i].signature);
		assert_int_equal(field(rdmsr(0x345), 5, 0), format);
		run(JMP, KERNEL, KERNEL + 8);

		const uint64_t before = sim_last(cpu.pmu.sim)->retired;

		run_load(KERNEL + 8, 0x8000);
		run(JMP_INDIRECT, KERNEL + 10, KERNEL + 32);

		const uint64_t cycles = sim_last(cpu.pmu.sim)->retired - before;

		assert_true(cycles > 100);
		assert_int_equal(raw(cores[i].first, 1),
				 with_field(KERNEL, 63, 56, cores[i].predicted));
		assert_int_equal(raw(cores[i].first, 0),
				 with_field(KERNEL + 10, 63, 56, cores[i].mispredicted));
		assert_int_equal(raw(cores[i].first == 0x40 ? 0x60 : 0x6c0, 0),
				 with_field(KERNEL + 32, 63, 48, format == 6 ? cycles : 0xffff));
		if (format == 5 || format == 7)
			assert_int_equal(raw(0xdc0, 0), MISSED | cycles);
		else
			assert_absent(0xdc0);
	}
}

static void haswell_refuses_a_kernel_address_that_it_recorded(G_GNUC_UNUSED void **state)
{
	start(&kinds[SKYLAKE], SIGNATURE(306c3));
	run(JMP, KERNEL, KERNEL + 8);
	assert_gp(try_wrmsr(0x680, raw(0x680, 0)));
	wrmsr(0x680, raw(0x680, 0) | BITS(62, 61));
}

static void each_filter_bit_stands_for_one_kind_of_branch(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *code;
		unsigned suppress, select, type;
	} branches[] = {
		{ JNZ, 2, 16, 0 },  { CALL, 3, 19, 4 },		{ CALL_INDIRECT, 4, 20, 3 },
		{ RET, 5, 21, 5 },  { JMP_INDIRECT, 6, 18, 1 }, { JMP, 7, 17, 2 },
		{ IRET, 8, 22, 8 },
	};

	for (kind = kinds; kind < kinds + KINDS; kind++) {
		start(kind, "");
		for (uint64_t only = 0; only < G_N_ELEMENTS(branches); only++) {
			if (kind == &kinds[GOLDEN_COVE])
				wrmsr(0x14ce, 7 | BIT(branches[only].select));
			else
				wrmsr(kind->tos ? 0x1c8 : 0xc000010e,
				      0x1fc & ~BIT(branches[only].suppress));
			for (uint64_t i = 0; i < G_N_ELEMENTS(branches); i++)
				run(branches[i].code, (i + 1) << 12, 0x100);
			assert_record(0, (only + 1) << 12, 0x100);
			assert_record(1, only << 12, only ? 0x100 : 0);
			if (kind == &kinds[GOLDEN_COVE])
				assert_int_equal(field(rdmsr(0x1200), 59, 56), branches[only].type);
		}
	}
}

static void interrupt(uint64_t pc)
{
	lbr_before_interrupt(&cpu, pc);
	ring = 0;
	cpu_interrupted(&cpu, 0x9000);
	run(CALL, 0x9000, 0x9100);
}

static void an_interrupt_its_handler_and_its_return_are_recorded(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		start(kind, "");
		interrupt(0x1000);
		run(IRET, 0x9100, 0x1000);
		assert_record(0, 0x9100, 0x1000);
		assert_record(1, 0x9000, 0x9100);
		assert_record(2, 0x1000, 0x9000);
		assert_record(3, 0, 0);
	}
}

static void the_ring_in_which_a_branch_ends_is_filtered(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		const bool arch = kind == &kinds[GOLDEN_COVE];

		start(kind, "");
		wrmsr(arch ? 0x14ce : kind->tos ? 0x1c8 : 0xc000010e, arch ? 0x7f0005 : 1);
		ring = 3;
		run(JMP, 0x800, 0x1000);
		interrupt(0x1000);
		ring = 3;
		run_in(0, IRET, 0x9100, 0x1000);
		ring = 0;
		assert_record(0, arch ? ~MISSED : 0x9100, 0x1000);
		assert_record(1, 0x800, 0x1000);
	}
}

static void an_overflow_freezes_the_records_until_software_thaws_them(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		start(kind, "");
		wrmsr(DEBUGCTL, rdmsr(DEBUGCTL) | FREEZE_LBR);
		cpu.pmu.errata.needs_enable_sequence = false;
		wrmsr(kind->counter, -2);
		wrmsr(kind->select, SELECT_ENABLE | SELECT_INT | SELECT_OS |
					    (kind == &kinds[ZEN_5] ? 0xc2 : 0xc4));
		for (uint64_t i = 1; i <= 3; i++)
			run(JMP, i << 12, 0x100);
		interrupt(0x100);
		assert_record(0, 0x2000, 0x100);
		if (kind == &kinds[WESTMERE]) {
			assert_int_equal(rdmsr(DEBUGCTL), FREEZE_LBR);
			wrmsr(DEBUGCTL, FREEZE_LBR | 1);
		} else {
			assert_int_equal(rdmsr(kind->control) & kind->on, kind->on);
			wrmsr(kind->status_clear, FROZEN);
		}
		run(RET, 0x9100, 0x9005);
		assert_record(0, 0x9100, 0x9005);
		assert_record(1, 0x2000, 0x100);
	}
}

static void a_return_takes_its_call_off_a_call_stack(G_GNUC_UNUSED void **state)
{
	for (unsigned i = SKYLAKE; i <= GOLDEN_COVE; i++) {
		start(&kinds[i], "");
		wrmsr(i == SKYLAKE ? 0x1c8 : 0x14ce, i == SKYLAKE ? 0x3c4 : 0x38000f);
		run(CALL, 0x1000, 0x2000);
		run(CALL, 0x2000, 0x3000);
		run(CALL, 0x3000, 0x3005);
		run(RET, 0x3005, 0x2005);
		assert_record(0, 0x1000, 0x2000);
		assert_record(1, 0, 0);
		assert_record(31, 0, 0);
	}
}

static void architectural_records_omit_a_call_of_the_next_instruction(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		start(kind, "");
		run(JMP, 0x1000, 0x2000);
		run(CALL, 0x2000, 0x2005);
		assert_int_equal(raw(kind->from, 0) & ~MISSED,
				 kind == &kinds[GOLDEN_COVE] ? 0x1000 : 0x2000);
	}
}

static void the_architectural_depth_is_chosen_by_software(G_GNUC_UNUSED void **state)
{
	start(&kinds[GOLDEN_COVE], "");
	assert_int_equal(cpuid(0x1c, 0).eax, 0x4000000b);
	run(JMP, 0x1000, 0x2000);
	for (unsigned depth = 0; depth < 256; depth++)
		assert_int_equal(try_wrmsr(0x14cf, depth) == COMPLETED,
				 depth == 8 || depth == 16 || depth == 32);
	wrmsr(0x14cf, 8);
	assert_record(0, 0, 0);
	assert_absent(0x1508);

	/* The first record has nothing to count its cycles from. */
	run(JMP, 0x1000, 0x2000);
	run(JMP, 0x2000, 0x3000);
	assert_int_equal(rdmsr(0x1201), 2ULL << 56);
	assert_true(rdmsr(0x1200) & BIT(60));

	wrmsr(DEBUGCTL, 1);
	assert_int_equal(rdmsr(DEBUGCTL), 0);
}

static void amd_gives_a_fused_branch_the_address_before_it(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		start(kind, "");
		run(CMP, 0x1000, 0x1002);
		run(JNZ, 0x1002, 0x1014);
		assert_record(0, kind == &kinds[ZEN_5] ? 0x1000 : 0x1002, 0x1014);
	}
	assert_int_equal(rdmsr(0xc0010300), MISSED | 0x1000);
	assert_int_equal(rdmsr(0xc0010301), BIT(63) | 0x1014);
}

static void only_the_legacy_records_see_an_smi_that_does_not_freeze(G_GNUC_UNUSED void **state)
{
	for (unsigned i = 0; i < 3; i++) {
		power_on(i == 2 ? "goldencove" : "skylake", "");
		cpu_inject(&cpu, &(struct faults){ .smi = 1000 });
		kind = &kinds[i == 2 ? GOLDEN_COVE : SKYLAKE];
		wrmsr(kind->control, kind->on | (i == 1 ? BIT(14) : 0));
		for (uint64_t line = 0; !cpu.pmu.reg[REG_SMI_COUNT]; line++)
			run_load(0x1000, line << 12);
		assert_int_equal(raw(kind->to, 0), i ? 0 : 0x38000);
	}
}

static void the_controls_must_be_restored_but_not_the_records(G_GNUC_UNUSED void **state)
{
	for (kind = kinds; kind < kinds + KINDS; kind++) {
		g_autoptr(GString) report = g_string_new(NULL);
		g_autofree char *name = g_strdup_printf("MSR 0x%x ", kind->control);

		start(kind, "");
		run(JMP, 0x1000, 0x2000);
		firmware_compare(&cpu, report);
		assert_non_null(strstr(report->str, name));
		wrmsr(kind->control, 0);
		firmware_compare(&cpu, g_string_truncate(report, 0));
		assert_string_equal(report->str, "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cpu_test(the_newest_taken_branches_are_kept),
		cpu_test(a_part_has_only_its_own_kind),
		cpu_test(each_legacy_format_has_its_layout),
		cpu_test(haswell_refuses_a_kernel_address_that_it_recorded),
		cpu_test(each_filter_bit_stands_for_one_kind_of_branch),
		cpu_test(an_interrupt_its_handler_and_its_return_are_recorded),
		cpu_test(the_ring_in_which_a_branch_ends_is_filtered),
		cpu_test(an_overflow_freezes_the_records_until_software_thaws_them),
		cpu_test(a_return_takes_its_call_off_a_call_stack),
		cpu_test(architectural_records_omit_a_call_of_the_next_instruction),
		cpu_test(the_architectural_depth_is_chosen_by_software),
		cpu_test(amd_gives_a_fused_branch_the_address_before_it),
		cpu_test(only_the_legacy_records_see_an_smi_that_does_not_freeze),
		cpu_test(the_controls_must_be_restored_but_not_the_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
