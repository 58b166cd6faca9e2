/* The model refuses events that it lacks or has only in part, and takes those that are zero. */
#include "harness/model/tests/rig.h"

#define ALL_RINGS   (SELECT_ENABLE | SELECT_OS | SELECT_USR)
#define INTEL	    0x186
#define AMD	    0xc0010200
#define OFFCORE	    0x1a6
#define FRONT_END   0x3f7
#define CBO	    0x700
#define L3	    0xc0010230
#define EVERY_SLICE 0x0300c00000000000

struct choice {
	const char *profile;
	uint32_t msr;
	uint64_t select;
	uint32_t extra_msr;
	uint64_t extra;
};

/* clang-format off */
static const struct choice lacking[] = {
	{ "skylake",    INTEL, ALL_RINGS | 0x104f },	/* EPT.WALK_PENDING */
	{ "skylake",    INTEL, SELECT_OS | 0x104f },	/* before its enable */
	{ "skylake",    INTEL, ALL_RINGS },
	{ "skylake",    INTEL, ALL_RINGS | 0x0aa2 },	/* store-buffer stalls and a bit more */
	{ "goldencove", INTEL, ALL_RINGS | 0x2824 },	/* software prefetches that miss */
	{ "goldencove", INTEL, ALL_RINGS | 0x012a, OFFCORE, 0x10800 },
	{ "skylake",    INTEL, ALL_RINGS | 0x01b7, OFFCORE, 0x18001 },	    /* other requests too */
	{ "skylake",    INTEL, ALL_RINGS | 0x01b7, OFFCORE, 0x3f80040001 }, /* Modified in the L3 */
	{ "skylake",    INTEL, ALL_RINGS | 0x01c6, FRONT_END, 0x11 },
	{ "skylake",    INTEL, ALL_RINGS | 0x01c6, FRONT_END, 0x400112 },
	{ "zen3",       AMD,   ALL_RINGS | 0x008a },
	{ "zen3",       AMD,   ALL_RINGS | 0x2060 },	/* one kind of L2 read */
	{ "zen3",       AMD,   ALL_RINGS | 0x06ae },	/* the load queue beside the store queue */
	{ "zen5",       AMD,   ALL_RINGS | 0x0841 },	/* the L1D's prefetcher */
	{ "skylake",    CBO,   SELECT_ENABLE | 0x4122 },
	{ "skylake",    CBO,   SELECT_ENABLE | 0x8134 },	/* Modified in the L3 */
	{ "skylake",    CBO,   SELECT_ENABLE | 0x1008834 },	/* a threshold */
	{ "zen3",       L3,    SELECT_ENABLE | EVERY_SLICE | 0x0204 },
};

static const struct choice implemented[] = {
	{ "skylake",    INTEL, 0x104f },		/* in no ring */
	{ "skylake",    INTEL, ALL_RINGS | 0x01d2 },	/* XSNP_MISS, which is zero */
	{ "goldencove", INTEL, ALL_RINGS | 0x10ad },	/* UOP_DROPPING, likewise */
	{ "goldencove", INTEL, ALL_RINGS | 0x3f24 },	/* all L2 misses */
	{ "skylake",    INTEL, ALL_RINGS | 0x01b7, OFFCORE, 0x3fc01c0001 },
	{ "skylake",    INTEL, ALL_RINGS | 0x01b7, OFFCORE, 0x3fc0400001 }, /* there is no L4 */
	{ "skylake",    INTEL, ALL_RINGS | 0x01c6, FRONT_END, 0x15 },
	{ "westmere",   INTEL, ALL_RINGS | 0x00b5 },	/* of the enable sequence */
	{ "zen3",       AMD,   ALL_RINGS | 0x002b },	/* SMIs */
	{ "zen3",       AMD,   ALL_RINGS | 0x4043 },	/* fills from another node */
	{ "zen3",       AMD,   ALL_RINGS | 0x6064 },	/* L2 hits in both states */
	{ "skylake",    CBO,   SELECT_ENABLE | 0x8f34 },
};
/* clang-format on */

static enum outcome choose(const struct choice *choice, bool zeros)
{
	power_on(choice->profile, "");
	cpu_inject(&cpu, &(struct faults){ .unknown_events_zero = zeros });
	if (choice->extra_msr)
		wrmsr(choice->extra_msr, choice->extra);
	return try_wrmsr(choice->msr, choice->select);
}

static void what_it_lacks_is_refused(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++) {
		if (choose(&lacking[i], false) != FAULT_GP)
			fail_msg("%s took %#lx", lacking[i].profile, lacking[i].select);
		assert_int_equal(rdmsr(lacking[i].msr), 0);
	}
}

static void sums_and_true_zeros_are_taken(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(implemented); i++)
		if (choose(&implemented[i], false) != COMPLETED)
			fail_msg("%s refused %#lx", implemented[i].profile, implemented[i].select);
}

static void an_argument_gives_zeros(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
		assert_int_equal(choose(&lacking[i], true), COMPLETED);
	choose(&lacking[0], true);
	run_nops(100);
	assert_int_equal(read_with(OP_RDPMC, 0), 0);
}

static void an_extra_msr_cannot_slip_in_afterwards(G_GNUC_UNUSED void **state)
{
	struct trap trap = { OP_WRMSR, 2, .regs = { 0x11, 0, FRONT_END, 0 } };

	power_on("skylake", "");
	wrmsr(FRONT_END, 0x12);
	wrmsr(INTEL, ALL_RINGS | 0x01c6);
	assert_gp(cpu_execute(&cpu, &trap));
	assert_string_equal(trap.refused, "r1c6 with 0x11");
}

static void a_fixed_counter_without_a_meaning_is_refused(G_GNUC_UNUSED void **state)
{
	power_on("goldencove", "a 0 8300805 0 8f 8604");
	wrmsr(0x38d, 0x3333);
	assert_gp(try_wrmsr(0x38d, 0x30003333));
	wrmsr(0x38d, 0x80003333); /* the counter is there */
}

static void zens_sse_instructions_include_the_integer_ones(G_GNUC_UNUSED void **state)
{
	static const uint8_t paddd[] = { 0x66, 0x0f, 0xfe, 0xc1 };

	power_on("zen3", "");
	wrmsr(AMD, ALL_RINGS | 0x04cb);
	sim_retire(cpu.pmu.sim, sim_decode(paddd, sizeof(paddd)), 0x1000, 0x1004, 0, NULL, 0);
	run_nops(5);
	assert_int_equal(read_with(OP_RDPMC, 0), 1);
}

static void any_thread_is_refused_beside_a_sibling(G_GNUC_UNUSED void **state)
{
	power_on("skylake", "");
	wrmsr(INTEL, ALL_RINGS | SELECT_ANY_THREAD | 0x3c);
	cpu.pmu.has_sibling = true;
	assert_gp(try_wrmsr(INTEL + 1, ALL_RINGS | SELECT_ANY_THREAD | 0x3c));
	assert_gp(try_wrmsr(0x38d, 0x70));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cpu_test(what_it_lacks_is_refused),
		cpu_test(sums_and_true_zeros_are_taken),
		cpu_test(an_argument_gives_zeros),
		cpu_test(an_extra_msr_cannot_slip_in_afterwards),
		cpu_test(zens_sse_instructions_include_the_integer_ones),
		cpu_test(any_thread_is_refused_beside_a_sibling),
		cpu_test(a_fixed_counter_without_a_meaning_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
