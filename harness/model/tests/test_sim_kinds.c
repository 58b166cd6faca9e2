/* Kinds of instruction, the wrong path, and the front end. */
#include "harness/model/tests/sim_rig.h"

#define ADDSD	   "\xf2\x0f\x58\xc1"
#define MULPS	   "\x0f\x59\xc1"
#define FMA_256_PD "\xc4\xe2\xf5\xb8\xc2"
#define FADD	   "\xd8\xc1"

static void run_floats(struct sim_config config, unsigned code, unsigned umask, uint64_t expected)
{
	power_on(config);
	WATCH(0, code, umask);
	RUN(ADDSD);
	RUN(MULPS);
	RUN(FMA_256_PD);
	RUN(FADD);
	RUN("\x0f\x28\xc1"); /* movaps is no arithmetic */
	assert_int_equal(count(0), expected);
}

TEST(intel_counts_floating_point_by_width)
{
	run_floats(SKYLAKE, 0xc7, 0x01, 1);
	run_floats(SKYLAKE, 0xc7, 0x08, 1);
	run_floats(SKYLAKE, 0xc7, 0x10, 2);
	run_floats(SKYLAKE, 0xc7, 0xfc, 3);
	run_floats(SKYLAKE, 0xc7, 0x26, 0);
	run_floats(WESTMERE, 0x10, 0x01, 1);
	run_floats(WESTMERE, 0x10, 0x04, 2);
	run_floats(WESTMERE, 0xc7, 0x01, 2);
}

TEST(amd_counts_flops_by_operation)
{
	run_floats(AMD(0x19, 1), 0x003, 0x02, 4);
	run_floats(AMD(0x19, 1), 0x003, 0x08, 8);
	run_floats(AMD(0x19, 1), 0x003, 0xff, 13);
	run_floats(AMD(0x17, 1), 0x003, 0xf0, 9);
	run_floats(TURIN, 0x003, 0x6f, 4);
	run_floats(TURIN, 0x002, 0x01, 1);
}

TEST(locks_nops_and_prefetches_are_told_apart)
{
	power_on(SKYLAKE);
	WATCH(0, 0xd0, 0x21);
	WATCH(1, 0xc0, 0x02);
	WATCH(2, 0x32, 0x02);
	WATCH(3, 0xd0, 0x81);
	WRITE("\xf0\x48\x01\x06", DATA); /* lock add */
	WRITE("\x48\x87\x06", DATA);	 /* xchg */
	RUN("\x0f\x1f\x00");
	RUN("\x0f\x18\x0e"); /* prefetcht0 */
	RUN("\x0f\x18\x06"); /* prefetchnta */
	assert_int_equal(count(0), 2);
	assert_int_equal(count(1), 1);
	assert_int_equal(count(2), 1);
	assert_int_equal(count(3), 2);
}

TEST(microcode_has_uops_and_switches)
{
	power_on(SKYLAKE);
	WATCH(0, 0x79, 0x30);
	WATCH(1, 0x79, 0x30, .cmask = 1, .edge = true);
	for (int i = 0; i < 10; i++)
		RUN("\x0f\x31");
	assert_int_equal(count(0), 80);
	assert_int_equal(count(1), 10);
}

TEST(a_wrong_path_issues_but_never_retires)
{
	power_on(INTEL(0x3c));
	WATCH(0, 0xc5);
	WATCH(1, 0xc2, 0x02);
	WATCH(2, 0x0e, 0x01);
	WATCH(3, 0xb1, 0x01);
	WATCH(4, 0x88, 0xff);
	for (int i = 0; i < 1000; i++)
		BRANCH(JZ_FORWARD, PC, draw() & 1 ? PC + 2 : PC + 0x12);

	const uint64_t missed = count(0);

	assert_in_range(missed, 400, 600);
	assert_int_equal(count(1), 1000);
	assert_in_range(count(2) - 1000, 10 * missed, 40 * missed);
	assert_in_range(count(3) - 1000, 5 * missed, 20 * missed);
	assert_in_range(count(4) - 1000, missed, 5 * missed);
}

/* IDQ_UOPS_NOT_DELIVERED in the second pass over @bytes of code. Unit mask 0 counts nothing. */
static uint64_t starved_slots(uint64_t bytes)
{
	power_on(SKYLAKE);
	for (int pass = 0; pass < 2; pass++) {
		WATCH(0, 0x9c, pass);
		for (uint64_t pc = PC; pc < PC + bytes; pc += 8)
			BRANCH("\x0f\x1f\x84\0\0\0\0\0", pc, pc + 8);
	}
	return count(0);
}

TEST(long_code_starves_the_front_end)
{
	assert_in_range(starved_slots(4 * KIB), 0, 16);
	assert_in_range(starved_slots(16 * KIB), 2000, 2100);
}

RUN_TESTS(cmocka_unit_test(intel_counts_floating_point_by_width),
	  cmocka_unit_test(amd_counts_flops_by_operation),
	  cmocka_unit_test(locks_nops_and_prefetches_are_told_apart),
	  cmocka_unit_test(microcode_has_uops_and_switches),
	  cmocka_unit_test(a_wrong_path_issues_but_never_retires),
	  cmocka_unit_test(long_code_starves_the_front_end))
