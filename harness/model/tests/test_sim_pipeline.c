/* Timing, and the threshold, invert, edge and EQ logic that rests on it. */
#include "harness/model/tests/sim_rig.h"

#define N     3000
#define SLACK 8 /* cycles to fill and empty the pipeline */

/* @expected has no parentheses, so that it can be a fraction such as 1 / 3. */
#define assert_cycles_each(cpu, expected, body)                                                  \
	do {                                                                                     \
		power_on(cpu);                                                                   \
		sim_watch(sim, 0, &(struct sim_event){ .fixed = true, .index = 1, .os = true }); \
		for (int i = 0; i < N; i++) {                                                    \
			body;                                                                    \
		}                                                                                \
		assert_in_range(count(0), N *expected, N *expected + SLACK);                     \
	} while (0)

TEST(width_bounds_independent_work)
{
	assert_cycles_each(MAGNY_COURS, 1 / 3, RUN(NOP));
	assert_cycles_each(WESTMERE, 1 / 4, RUN(NOP));
	assert_cycles_each(SAPPHIRE_RAPIDS, 1 / 6, RUN(NOP));
	assert_cycles_each(TURIN, 1 / 8, RUN(NOP));
	assert_cycles_each(SKYLAKE, 1, RUN(ADD_RAX); RUN(ADD_RBX); RUN(ADD_RCX); RUN(ADD_RDX));
}

TEST(dependencies_bound_chains)
{
	assert_cycles_each(SKYLAKE, 3, RUN(IMUL_RAX));
	/* xor %eax, %eax cuts the chain, leaving the one multiplier; mov %sil, %al does not. */
	assert_cycles_each(SKYLAKE, 1, RUN(IMUL_RAX); RUN("\x31\xc0"));
	assert_cycles_each(SKYLAKE, 4, RUN(IMUL_RAX); RUN("\x40\x88\xf0"));
	/* Two ADCs, joined only by the carry, which the INC between them leaves alone. */
	assert_cycles_each(SKYLAKE, 2, RUN("\x48\x11\xf0"); RUN("\x48\xff\xc1");
			   RUN("\x48\x11\xf3"));
	/* vdivsd %xmm1, %xmm2, %xmm0 depends on nothing, but there is one divider. */
	assert_cycles_each(SKYLAKE, 14, RUN("\xc5\xeb\x5e\xc1"));
}

TEST(a_fence_stops_overlap)
{
	power_on(SKYLAKE);
	WATCH(0, 0x3c);
	READ(LOAD, DATA);
	READ(LOAD, DATA + 64);
	assert_in_range(count(0), 220, 220 + SLACK);
	READ(LOAD, DATA + 128);
	RUN("\x0f\xae\xe8");
	READ(LOAD, DATA + 192);
	assert_in_range(count(0), 440, 440 + 2 * SLACK);
}

TEST(the_divider_is_busy_through_a_chain)
{
	power_on(WESTMERE);
	WATCH(0, 0x14, 0x01);
	WATCH(1, 0x14, 0x01, .cmask = 1, .edge = true);
	for (int i = 0; i < N; i++)
		RUN(DIV_RSI);
	assert_int_equal(count(0), 39 * N);
	assert_int_equal(count(1), N);
}

TEST(a_chase_stalls_on_memory)
{
	uint64_t cycles;

	power_on(SKYLAKE);
	WATCH(0, 0x3c);
	WATCH(1, 0xa3, 0x06, .cmask = 6);
	WATCH(2, 0xa3, 0x14, .cmask = 20);
	WATCH(3, 0xa2, 0x01);
	for (unsigned i = 0; i < N; i++)
		READ(CHASE, DATA + 64 * i);
	cycles = count(0);
	for (unsigned slot = 1; slot <= 3; slot++)
		assert_in_range(count(slot), cycles * 95 / 100, cycles);
	for (unsigned i = 0; i < N; i++)
		RUN(IMUL_RAX);
	assert_int_equal(count(1), 0);
}

static void run_mixture(unsigned n)
{
	while (n--) {
		uint32_t dice = draw() >> 24;
		uint64_t address = DATA + draw() % (4 * MIB);

		if (dice < 1)
			RUN(DIV_RSI);
		else if (dice < 4)
			READ(CHASE, address);
		else if (dice < 8)
			WRITE(STORE, address);
		else if (dice < 16)
			BRANCH(JZ_FORWARD, PC, dice & 1 ? PC + 18 : PC + 2);
		else if (dice < 100)
			RUN(ADD_RAX);
		else
			RUN(NOP);
	}
}

static void check_thresholds(struct sim_config cpu, uint16_t code, uint16_t umask, uint8_t width)
{
	enum { PLAIN, TOO_HIGH, EXACTLY_TWO, RISES, FALLS, AT_LEAST, BELOW = AT_LEAST + 12 };
	uint64_t start, cycles, at_least[12], sum = 0;

	power_on(cpu);
	WATCH(PLAIN, code, umask, .inv = true);
	WATCH(TOO_HIGH, code, umask, .cmask = width + 1);
	WATCH(EXACTLY_TWO, code, umask, .cmask = 2, .eq = true);
	WATCH(RISES, code, umask, .cmask = 1, .edge = true);
	WATCH(FALLS, code, umask, .cmask = 1, .inv = true, .edge = true);
	for (uint8_t i = 0; i < width; i++) {
		WATCH(AT_LEAST + i, code, umask, .cmask = i + 1);
		WATCH(BELOW + i, code, umask, .cmask = i + 1, .inv = true);
	}
	start = sim_cycles(sim);
	run_mixture(50000);
	cycles = sim_cycles(sim) - start;
	for (unsigned i = 0; i < width; i++) {
		at_least[i] = count(AT_LEAST + i);
		assert_int_equal(at_least[i] + count(BELOW + i), cycles);
		sum += at_least[i];
	}
	assert_true(sum > 10000);
	assert_int_equal(count(PLAIN), sum);
	assert_int_equal(count(TOO_HIGH), 0);
	assert_int_equal(count(EXACTLY_TWO), at_least[1] - at_least[2]);
	assert_in_range(count(RISES) + 1 - count(FALLS), 0, 2);
}

TEST(thresholds_sum_to_the_count_and_inverses_to_cycles)
{
	check_thresholds(WESTMERE, 0x0e, 0x01, 4);
	check_thresholds(SKYLAKE, 0xc0, 0x00, 4);
	check_thresholds(SKYLAKE, 0xb1, 0x01, 8);
	check_thresholds(SAPPHIRE_RAPIDS, 0xae, 0x01, 6);
	check_thresholds(MAGNY_COURS, 0xc1, 0x00, 3);
	check_thresholds(TURIN, 0xc1, 0x00, 8);
}

TEST(the_longest_waits_stay_within_the_horizon)
{
	struct sim_access image[320];
	uint64_t start;

	power_on(CPU(SIM_INTEL, 6, 0xbd, 0x40));
	WATCH(0, 0xc0, .cmask = 1);
	WATCH(1, 0xc0, .cmask = 1, .inv = true);
	WATCH(2, 0x2e, 0x41, .cmask = 1);
	start = sim_cycles(sim);
	for (uint64_t i = 0; i < 300; i++) {
		for (uint64_t piece = 0; piece < ARRAY_SIZE(image); piece++)
			image[piece] = (struct sim_access){ 0, 4 * KIB * i + 8 * piece, 8, true };
		FEED("\x0f\xae\x26", image, ARRAY_SIZE(image)); /* xsave */
	}
	for (unsigned i = 0; i < N; i++)
		READ(CHASE, DATA + 64 * i);
	assert_int_equal(count(0) + count(1), sim_cycles(sim) - start);
	assert_true(count(2) > N);
}

TEST(any_bytes_are_one_instruction)
{
	power_on(TURIN);
	WATCH(0, 0xc0);
	for (int i = 0; i < 20000; i++) {
		uint32_t code[4] = { draw(), draw(), draw(), draw() };
		struct sim_access piece = { 0, draw(), draw() % 9, draw() >> 31 };

		sim_retire(sim, sim_decode((uint8_t *)code, sizeof(code)), PC, PC + 1, 0, &piece,
			   i % 2);
	}
	assert_int_equal(count(0), 20000);
}

TEST(polling_changes_no_count)
{
	uint64_t polled = 0;

	power_on(SKYLAKE);
	WATCH(0, 0xc0);
	WATCH(1, 0xc0, .cmask = 1);
	WATCH(2, 0xc0, .cmask = 2);
	WATCH(3, 0xc0, .cmask = 3);
	WATCH(4, 0xc0, .cmask = 4);
	for (int i = 0; i < N; i++) {
		run_mixture(5);
		polled += sim_take(sim, 1 + i % 4);
	}
	assert_int_equal(polled + count(1) + count(2) + count(3) + count(4), count(0));
}

TEST(a_long_stall_is_one_edge)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc2, 0x02, .cmask = 1, .inv = true);
	WATCH(1, 0xc2, 0x02, .cmask = 1, .inv = true, .edge = true);
	for (unsigned episode = 0; episode < 100; episode++) {
		READ(CHASE, DATA + 64 * episode);
		for (int i = 0; i < 40; i++)
			RUN(NOP);
	}
	assert_in_range(count(0), 100 * 205, 100 * 220);
	assert_int_equal(count(1), 100);
}

TEST(top_down_classes_fill_the_slots)
{
	uint64_t classes = 0;

	power_on(CPU(SIM_INTEL, 6, 0xbd, 0x20));
	for (unsigned i = 3; i <= 6; i++)
		sim_watch(sim, i, &(struct sim_event){ .fixed = true, .index = i, .os = true });
	WATCH(7, 0xa4, 0x02);
	BRANCH(NOP, PC + 64, PC + 65);
	run_mixture(20000);
	for (unsigned slot = 4; slot <= 7; slot++) {
		uint64_t slots = count(slot);

		assert_true(slots > 0);
		classes += slots;
	}
	assert_int_equal(classes, count(3));
}

/* TOPDOWN.BAD_SPEC_SLOTS and TOPDOWN.BR_MISPREDICT_SLOTS. */
TEST(a_machine_clear_is_bad_speculation_but_no_mispredict)
{
	power_on(SAPPHIRE_RAPIDS);
	WATCH(0, 0xa4, 0x04);
	WATCH(1, 0xa4, 0x08);
	WRITE(STORE, PC + 16);
	assert_true(count(0) > 0);
	assert_int_equal(count(1), 0);

	BRANCH(JZ_FORWARD, PC, PC + 18);

	const uint64_t wasted = count(0);

	assert_true(wasted > 0);
	assert_int_equal(count(1), wasted);
}

TEST(slots_are_counted_from_ice_lake_on)
{
	static const uint8_t models[] = { 0x2c, 0x5e, 0x5c, 0x7e, 0x8f };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		power_on(INTEL(models[i]));
		WATCH(0, 0xa4, 0x01);
		RUN(NOP);
		assert_int_equal(count(0) != 0, models[i] >= 0x7e);
	}
}

TEST(zen_explains_every_cycle_without_retirement)
{
	power_on(TURIN);
	WATCH(0, 0xd6, 0x1b);
	WATCH(1, 0xc1, .cmask = 1, .inv = true);
	run_mixture(20000);
	assert_int_equal(count(0), count(1));
}

RUN_TESTS(cmocka_unit_test(width_bounds_independent_work),
	  cmocka_unit_test(dependencies_bound_chains), cmocka_unit_test(a_fence_stops_overlap),
	  cmocka_unit_test(the_divider_is_busy_through_a_chain),
	  cmocka_unit_test(a_chase_stalls_on_memory),
	  cmocka_unit_test(thresholds_sum_to_the_count_and_inverses_to_cycles),
	  cmocka_unit_test(the_longest_waits_stay_within_the_horizon),
	  cmocka_unit_test(any_bytes_are_one_instruction),
	  cmocka_unit_test(polling_changes_no_count), cmocka_unit_test(a_long_stall_is_one_edge),
	  cmocka_unit_test(top_down_classes_fill_the_slots),
	  cmocka_unit_test(a_machine_clear_is_bad_speculation_but_no_mispredict),
	  cmocka_unit_test(slots_are_counted_from_ice_lake_on),
	  cmocka_unit_test(zen_explains_every_cycle_without_retirement))
