/* What retires when a block is left at its end, by a fault or by an interrupt. */
#include "harness/model/machine.h"
#include "harness/model/tests/rig.h"

#define START 0xffff800000001000
#define DATA  0x5000

enum { INSTRUCTIONS, BRANCHES, TAKEN, LOADS, STORES, EVENT_COUNT };

/* Translated at another address than it runs at, as happens with an aliased page. */
static const struct code loop[] = {
	{ (const uint8_t *)"\x90", 1, 0 },     /* nop */
	{ (const uint8_t *)"\x8b\x06", 2, 1 }, /* mov (%rsi), %eax */
	{ (const uint8_t *)"\xff\x07", 2, 3 }, /* incl (%rdi) */
	{ (const uint8_t *)"\x75\xf9", 2, 5 }, /* jnz to the start */
};

static const struct code breakpoint[] = { { (const uint8_t *)"\xcc", 1, 0 } };

static struct machine machine;
static struct feed *feed;

static int set_up(G_GNUC_UNUSED void **state)
{
	static const struct sim_event skylake_events[EVENT_COUNT] = {
		[INSTRUCTIONS] = { 0xc0, 0x00, .os = true },
		[BRANCHES] = { 0xc4, 0x00, .os = true },
		[TAKEN] = { 0xc4, 0x20, .os = true },
		[LOADS] = { 0xd0, 0x81, .os = true },
		[STORES] = { 0xd0, 0x82, .os = true },
	};
	const char *args[] = { "cpu=harness/profiles/skylake.cpuid" };

	assert_null(machine_init(&machine, &fake_emulator, 1, 1, args));
	feed = &machine.cpus[0].feed;
	for (unsigned i = 0; i < EVENT_COUNT; i++)
		sim_watch(feed->sim, i, &skylake_events[i]);
	return 0;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
	machine_destroy(&machine);
	return 0;
}

static void assert_retired(const uint64_t expected[EVENT_COUNT])
{
	sim_drain(feed->sim);
	for (unsigned i = 0; i < EVENT_COUNT; i++)
		assert_int_equal(sim_take(feed->sim, i), expected[i]);
}

/* Runs the loop up to its store. */
static void enter_loop(unsigned in_ring)
{
	feed_enter(feed, machine_add_block(&machine, loop, G_N_ELEMENTS(loop), in_ring), START);
	feed_access(feed, 1, (struct sim_access){ DATA, DATA, 4, false });
	feed_access(feed, 2, (struct sim_access){ DATA, DATA, 4, false });
}

static void run_loop(unsigned in_ring)
{
	enter_loop(in_ring);
	feed_access(feed, 2, (struct sim_access){ DATA, DATA, 4, true });
}

static void the_next_block_tells_where_a_branch_went(G_GNUC_UNUSED void **state)
{
	run_loop(0);
	run_loop(0);
	feed_complete(feed, START + 7);
	assert_retired((uint64_t[]){ 8, 2, 1, 4, 2 });
}

static void a_fault_drops_the_instruction_and_its_accesses(G_GNUC_UNUSED void **state)
{
	enter_loop(0);
	feed_abandon(feed, START + 3);
	feed_exception(feed, START + 3);
	feed_access(feed, 2, (struct sim_access){ DATA, DATA, 8, true }); /* the exception frame */
	feed_complete(feed, 0x9000);
	assert_retired((uint64_t[]){ 2, 0, 0, 1, 0 });
}

static void a_failed_fetch_completes_the_block_before(G_GNUC_UNUSED void **state)
{
	run_loop(0);
	feed_exception(feed, START + 7);
	assert_retired((uint64_t[]){ 4, 1, 0, 2, 1 });
}

static void a_software_interrupt_retires(G_GNUC_UNUSED void **state)
{
	feed_enter(feed, machine_add_block(&machine, breakpoint, 1, 0), START);
	feed_exception(feed, START);
	feed_complete(feed, 0x9000);
	assert_int_equal(sim_take(feed->sim, INSTRUCTIONS), 1);
}

static void a_block_keeps_its_ring(G_GNUC_UNUSED void **state)
{
	run_loop(3);
	run_loop(0);
	feed_complete(feed, START);
	assert_retired((uint64_t[]){ 4, 1, 1, 2, 1 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_next_block_tells_where_a_branch_went, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_fault_drops_the_instruction_and_its_accesses,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_failed_fetch_completes_the_block_before, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_software_interrupt_retires, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_block_keeps_its_ring, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
