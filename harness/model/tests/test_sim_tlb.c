/* How many pages each core's TLBs hold, found as on silicon: by timing laps of more and more. */
#include "harness/model/sim/pipeline.h"
#include "harness/model/tests/sim_rig.h"

/* The cycles of the slowest translation in the second lap of @pages. */
static uint64_t slowest(bool code, unsigned pages)
{
	uint64_t most = 0;

	sim_forget_pages(sim);
	for (unsigned i = 0; i < 2 * pages; i++) {
		const uint64_t start = sim_cycles(sim), address = DATA + i % pages * 4 * KIB;
		uint64_t cycle = start;

		if (code)
			tlb_code(&sim->memory.tlb, address, &cycle);
		else
			tlb_data(&sim->memory.tlb, address, false, &cycle);
		if (i >= pages)
			most = later(most, cycle - start);
	}
	return most;
}

/* A @second of 0 is no second level. */
static void assert_levels(bool code, unsigned first, unsigned second)
{
	const uint64_t walk = slowest(code, 8192);

	assert_int_equal(slowest(code, first), 0);
	assert_int_not_equal(slowest(code, first + 1), 0);
	assert_true(!second || slowest(code, second) < walk);
	assert_int_equal(slowest(code, (second ?: first) + 1), walk);
}

TEST(tlbs_are_as_large_as_the_real_ones)
{
	const struct {
		struct sim_config config;
		unsigned code[2], data[2];
	} cores[] = {
		{ INTEL(0x0f), { 128, 0 }, { 16, 256 } },
		{ WESTMERE, { 128, 512 }, { 64, 512 } },
		{ SKYLAKE, { 128, 1536 }, { 64, 1536 } },
		{ INTEL(0x7e), { 128, 2048 }, { 64, 2048 } },
		{ SAPPHIRE_RAPIDS, { 256, 2048 }, { 96, 2048 } },
		{ INTEL(0xbd), { 256, 2048 }, { 128, 2048 } },
		{ INTEL(0x5c), { 48, 0 }, { 32, 512 } },
		{ INTEL(0x9c), { 48, 1024 }, { 48, 1024 } },
		{ INTEL(0xbe), { 64, 2048 }, { 48, 2048 } },
		{ MAGNY_COURS, { 32, 512 }, { 48, 512 } },
		{ AMD(0x15, 1), { 48, 512 }, { 32, 1024 } },
		{ AMD(0x17, 0x31), { 64, 512 }, { 64, 2048 } },
		{ TURIN, { 64, 2048 }, { 96, 4096 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		power_on(cores[i].config);
		sim_set_paging(sim, small_pages, NULL);
		assert_levels(true, cores[i].code[0], cores[i].code[1]);
		assert_levels(false, cores[i].data[0], cores[i].data[1]);
	}
}

RUN_TESTS(cmocka_unit_test(tlbs_are_as_large_as_the_real_ones))
