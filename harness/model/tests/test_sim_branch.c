/* Instruction and branch counts, and the predictor. */
#include "harness/model/tests/sim_rig.h"

#define N	10000
#define JMP_RAX "\xff\xe0"

static void loop_back(void)
{
	RUN("\x48\xff\xc9"); /* dec %rcx */
	BRANCH(JNZ_BACK, PC + 32, PC + 18);
}

TEST(every_vendor_counts_a_loop_exactly)
{
	const struct {
		struct sim_config cpu;
		uint16_t branches, umask;
	} parts[] = {
		{ WESTMERE, 0xc4, 0 },
		{ SKYLAKE, 0xc4, 0 },
		{ INTEL(0x0f), 0xc4, 0 },
		{ INTEL(0x1c), 0xc4, 0 },
		{ INTEL(0xfe), 0xc4, 0 },
		{ CPU(SIM_INTEL, 0x12, 1, 0x20), 0xc4, 0 },
		{ AMD(0x0f, 5), 0xc2, 0 },
		{ MAGNY_COURS, 0xc2, 0 },
		{ AMD(0x15, 1), 0xc2, 0 },
		{ AMD(0x16, 0), 0xc2, 0 },
		{ AMD(0x18, 0), 0xc2, 0 },
		{ TURIN, 0xc2, 0 },
		{ AMD(0x20, 0), 0xc2, 0 },
		{ CPU(SIM_ZHAOXIN, 7, 0x1b, 0), 0x00, 0x07 },
		{ CPU(SIM_ZHAOXIN, 7, 0x3b, 0), 0x28, 0 },
	};

	for (size_t p = 0; p < ARRAY_SIZE(parts); p++) {
		power_on(parts[p].cpu);
		WATCH(0, 0xc0);
		WATCH(1, parts[p].branches, parts[p].umask);
		WATCH(2, 0xfe, 0xff);
		for (int i = 0; i < N; i++)
			loop_back();
		assert_int_equal(sim_take(sim, 0), 2 * N);
		assert_int_equal(sim_take(sim, 1), N);
		assert_int_equal(count(2), 0);
	}
}

TEST(rings_are_counted_apart)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc0);
	sim_watch(sim, 1, &(struct sim_event){ .fixed = true, .index = 0, .usr = true });
	sim_watch(sim, 2, &(struct sim_event){ .code = 0xc0, .cmask = 1, .usr = true });
	for (unsigned i = 0; i < 400; i++)
		sim_retire(sim, INSN(IMUL_RAX), PC, PC + 4, i % 4, NULL, 0);
	assert_int_equal(count(0), 100);
	assert_int_equal(count(1), 300);
	assert_int_equal(count(2), 300);
}

TEST(a_stopped_slot_keeps_its_count)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc0);
	RUN(NOP);
	sim_watch(sim, 0, NULL);
	RUN(NOP);
	assert_int_equal(count(0), 1);
	assert_int_equal(count(0), 0);
}

TEST(odd_instructions_retire_once)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc0);
	for (int left = 5; left >= 0; left--)
		BRANCH("\xf3\xaa", PC, left ? PC : PC + 2); /* rep stosb */
	assert_int_equal(count(0), 1);
	RUN("\x06"); /* invalid in 64-bit mode */
	RUN("");
	assert_int_equal(count(0), 2);
	assert_ptr_equal(INSN(ADD_RAX), INSN(ADD_RAX));
}

TEST(unit_masks_select_kinds_of_branch)
{
	const struct {
		struct sim_config cpu;
		uint16_t code, umask, expected;
	} cases[] = {
		{ SKYLAKE, 0xc4, 0x00, 7 },
		{ SKYLAKE, 0xc4, 0x01, 3 },
		{ SKYLAKE, 0xc4, 0x11, 3 },
		{ SKYLAKE, 0xc4, 0x0a, 2 },
		{ SKYLAKE, 0xc4, 0x20, 5 },
		{ SKYLAKE, 0xc4, 0x40, 1 },
		{ SAPPHIRE_RAPIDS, 0xc4, 0x01, 2 },
		{ SAPPHIRE_RAPIDS, 0xc4, 0x80, 1 },
		{ INTEL(0xbd), 0xc4, 0x01, 1 },
		{ INTEL(0xbd), 0xc4, 0x101, 2 },
		{ CPU(SIM_INTEL, 6, 0xbd, 0x20), 0xc4, 0x7e, 3 },
		{ MAGNY_COURS, 0xc4, 0, 6 },
		{ TURIN, 0xd1, 0, 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		power_on(cases[i].cpu);
		WATCH(0, cases[i].code, cases[i].umask);
		BRANCH(JZ_FORWARD, PC, PC + 2);
		BRANCH(JZ_FORWARD, PC, PC + 18);
		loop_back();
		BRANCH(CALL, PC, PC + 40);
		BRANCH(RET, PC + 40, PC + 5);
		BRANCH(JMP_RAX, PC, PC + 8);
		BRANCH("\x48\xcf", PC, PC + 8); /* iretq */
		assert_int_equal(count(0), cases[i].expected);
	}
}

/* Period 0 draws every direction at random. */
static uint64_t mispredicts(uint32_t pattern, unsigned period)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc5);
	for (unsigned i = 0; i < N; i++) {
		bool taken = period ? pattern >> i % period & 1 : draw() >> 31;

		BRANCH(JZ_FORWARD, PC, taken ? PC + 18 : PC + 2);
		loop_back();
	}
	return count(0);
}

TEST(patterns_are_learnt_and_noise_is_not)
{
	assert_in_range(mispredicts(0, 1), 0, 4);
	assert_in_range(mispredicts(1, 1), 0, 4);
	assert_in_range(mispredicts(1, 2), 0, 20);
	assert_in_range(mispredicts(0x8c2d, 16), 0, 60);
	assert_in_range(mispredicts(0, 0), N * 48 / 100, N * 52 / 100);
}

TEST(indirect_targets_follow_history)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc5);
	for (unsigned i = 0; i < N; i++)
		BRANCH(JMP_RAX, PC, PC + 8 + i % 4 * 8);
	assert_in_range(count(0), 4, 30);
	for (unsigned i = 0; i < N; i++)
		BRANCH(JMP_RAX, PC, PC + 8 + (draw() >> 30) * 8);
	assert_in_range(count(0), N * 72 / 100, N * 78 / 100);
}

TEST(deep_calls_overflow_the_return_stack)
{
	for (unsigned depth = 16; depth <= 20; depth += 4) {
		power_on(SKYLAKE);
		WATCH(0, 0xc5);
		for (unsigned i = 0; i < depth; i++)
			BRANCH(CALL, PC + 8 * i, PC + 8 * (i + 1));
		for (unsigned i = depth; i-- > 0;)
			BRANCH(RET, PC + 8 * (i + 1) + 5, PC + 8 * i + 5);
		assert_int_equal(count(0), depth - 16);
	}
}

RUN_TESTS(cmocka_unit_test(every_vendor_counts_a_loop_exactly),
	  cmocka_unit_test(rings_are_counted_apart),
	  cmocka_unit_test(a_stopped_slot_keeps_its_count),
	  cmocka_unit_test(odd_instructions_retire_once),
	  cmocka_unit_test(unit_masks_select_kinds_of_branch),
	  cmocka_unit_test(patterns_are_learnt_and_noise_is_not),
	  cmocka_unit_test(indirect_targets_follow_history),
	  cmocka_unit_test(deep_calls_overflow_the_return_stack))
