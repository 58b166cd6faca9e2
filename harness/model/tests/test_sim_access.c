/* What befalls loads and stores besides plain misses. */
#include "harness/model/tests/sim_rig.h"

#define LARGE_FROM (1024 * MIB)
#define HUGE_FROM  (4 * LARGE_FROM)

#define ACCESS(bytes, address, size, store) \
	FEED(bytes, (&(struct sim_access){ address, address, size, store }), 1)

static struct sim_mapping walk(void *context, uint64_t vaddr)
{
	(void)context;
	return (struct sim_mapping){ vaddr, vaddr < LARGE_FROM ? 12 : vaddr < HUGE_FROM ? 21 : 30 };
}

static void sweep(uint64_t first, unsigned n, uint64_t stride)
{
	for (unsigned i = 0; i < n; i++)
		READ(CHASE, first + i * stride);
}

TEST(tlbs_have_two_levels_and_know_page_sizes)
{
	power_on(SKYLAKE);
	sim_set_paging(sim, walk, NULL);
	WATCH(0, 0x08, 0x02);
	WATCH(1, 0x08, 0x04);
	WATCH(2, 0x08, 0x20);
	WATCH(3, 0x85, 0x0e);
	sweep(DATA, 512, 4 * KIB);
	sweep(DATA, 512, 4 * KIB);
	sweep(LARGE_FROM, 1024, 4 * KIB);
	assert_int_equal(count(0), 512);
	assert_int_equal(count(1), 2);
	assert_int_equal(count(2), 512);
	assert_int_equal(count(3), 1);
	RUN("\x0f\x22\xd8"); /* mov %rax, %cr3 */
	sweep(DATA, 512, 4 * KIB);
	assert_int_equal(count(0), 512);
	assert_int_equal(count(3), 1);
}

TEST(pages_of_one_number_and_three_sizes_differ)
{
	power_on(SKYLAKE);
	sim_set_paging(sim, walk, NULL);
	WATCH(0, 0x08, 0x0e);
	for (unsigned shift = 12; shift <= 30; shift += 9)
		READ(CHASE, 600ULL << shift);
	assert_int_equal(count(0), 3);
}

TEST(only_dirty_lines_are_written_back)
{
	power_on(WESTMERE);
	WATCH(0, 0x51, 0x04);
	for (unsigned i = 0; i < 100; i++)
		WRITE(STORE, DATA + 64 * i);
	sweep(DATA, 2048, 64);
	assert_int_equal(count(0), 100);
}

TEST(the_prefetcher_follows_only_a_stream)
{
	power_on(SKYLAKE);
	sim_set_prefetching(sim, true);
	WATCH(0, 0xd1, 0x20);
	WATCH(1, 0x24, 0xf8);
	sweep(DATA, 640, 64);
	assert_int_equal(count(0), 30);
	assert_int_equal(count(1), 610);
	for (unsigned i = 0; i < 1000; i++)
		sweep(DATA + 64 * (draw() % 4096), 1, 0);
	assert_int_equal(count(1), 0);
}

TEST(a_split_may_fall_between_pieces)
{
	const struct sim_access halves[] = { { DATA + 56, DATA + 56, 8 },
					     { DATA + 64, DATA + 64, 8 } };

	power_on(SKYLAKE);
	WATCH(0, 0xd0, 0x41);
	WATCH(1, 0xd0, 0x42);
	FEED("\x0f\x10\x06", halves, 2);
	READ(LOAD, DATA + 56);
	WRITE(STORE, DATA + 60);
	assert_int_equal(count(0), 1);
	assert_int_equal(count(1), 1);
}

TEST(stores_in_flight_block_and_alias)
{
	power_on(SKYLAKE);
	WATCH(0, 0x03, 0x02);
	WATCH(1, 0x07, 0x01);
	WRITE(STORE, DATA);
	ACCESS(LOAD, DATA + 4, 4, false);
	assert_int_equal(count(0) + count(1), 0);
	ACCESS(STORE, DATA + 1, 1, true);
	READ(LOAD, DATA);
	assert_int_equal(count(0), 1);
	WRITE(STORE, DATA);
	READ(LOAD, DATA + 4 * KIB);
	READ(LOAD, DATA + 4 * KIB + 64);
	assert_int_equal(count(1), 1);
}

TEST(a_store_to_code_clears_the_pipeline)
{
	power_on(SKYLAKE);
	WATCH(0, 0xc3, 0x04);
	for (int i = 0; i < 10; i++) {
		WRITE(STORE, PC + 16);
		WRITE(STORE, DATA);
	}
	assert_int_equal(count(0), 10);
}

TEST(the_extra_msrs_select)
{
	power_on(SKYLAKE);
	sweep(DATA, 8192, 64);
	WATCH(0, 0xb7, 0x01, .extra = 0x3fc01c0001); /* data, L3 hit */
	WATCH(1, 0xbb, 0x01, .extra = 0x3ffc400002); /* RFO, L3 miss */
	WATCH(2, 0xb7, 0x01, .extra = 0x10007);
	WATCH(3, 0xb7, 0x01);
	WATCH(4, 0xc6, 0x01, .extra = 0x12);
	sweep(DATA, 10, 64);
	WRITE(STORE, 2 * DATA);
	BRANCH(NOP, 2 * PC, 2 * PC + 1);
	assert_int_equal(count(0), 10);
	assert_int_equal(count(1), 1);
	assert_int_equal(count(2), 12);
	assert_int_equal(count(3), 0);
	assert_int_equal(count(4), 1);
}

RUN_TESTS(cmocka_unit_test(tlbs_have_two_levels_and_know_page_sizes),
	  cmocka_unit_test(pages_of_one_number_and_three_sizes_differ),
	  cmocka_unit_test(only_dirty_lines_are_written_back),
	  cmocka_unit_test(the_prefetcher_follows_only_a_stream),
	  cmocka_unit_test(a_split_may_fall_between_pieces),
	  cmocka_unit_test(stores_in_flight_block_and_alias),
	  cmocka_unit_test(a_store_to_code_clears_the_pipeline),
	  cmocka_unit_test(the_extra_msrs_select))
