/* The freeze on an overflow of cycles: what each counter holds, to the cycle. */
#include "harness/model/sim/util.h"
#include "harness/model/tests/rig.h"

#define RING_0	     0x420000
#define RING_3	     0x410000
#define INSTRUCTIONS (RING_0 | 0x00c0)
#define CYCLES	     (RING_0 | 0x003c)
#define L2_MISSES    (RING_0 | 0x412e) /* of the last level too */
#define UOPS_ISSUED  (RING_0 | 0x010e)
#define PENDING	     (RING_0 | 0x0148)
#define STALLS	     (UOPS_ISSUED | 0x1800000) /* cycles with none */

#define WRAP	     BIT(48)
#define FROZEN	     BIT(59)
#define FIXED_CYCLES BIT(33)
#define ALL_COUNTERS (0xf | 3ULL << 32)
#define DELAY	     5
#define LATE_BY	     3
#define CODE	     0x1000
#define CHAIN	     10
#define IMUL_LATENCY 3

static uint64_t started;

/* Starts the fixed counters and four general ones. The cycles overflow after so many. */
static void start(const uint64_t selects[4], uint64_t cycles)
{
	wrmsr(0x38f, 0);
	wrmsr(0x390, rdmsr(0x38e));
	wrmsr(0x1d9, BIT(12));
	wrmsr(0x38d, 0x91);
	for (unsigned i = 0; i < 4; i++) {
		wrmsr(0x186 + i, selects[i]);
		wrmsr(0xc1 + i, 0);
	}
	wrmsr(0x309, 0);
	wrmsr(0x30a, WRAP - cycles);
	wrmsr(0x38f, ALL_COUNTERS);
	started = sim_cycles(cpu.pmu.sim);
}

/* A chain of multiplies, a load of a new line that waits for them, and NOPs. Returns the load. */
static struct sim_retired run_miss(void)
{
	static uint64_t address = 0x100000;
	const struct sim_insn *imul = sim_decode((const uint8_t[]){ 0x0f, 0xaf, 0xc0 }, 3);

	for (unsigned i = 0; i < CHAIN; i++)
		sim_retire(cpu.pmu.sim, imul, CODE, CODE + 3, 0, NULL, 0);
	run_load(CODE, address += 4096); /* beyond the prefetcher's reach */

	const struct sim_retired load = *sim_last(cpu.pmu.sim);

	run_nops(40);
	return load;
}

/* Without paging, a load's start is not put off by a walk. */
static void power_on_warm(const char *profile, const char *changes)
{
	power_on(profile, changes);
	sim_set_paging(cpu.pmu.sim, NULL, NULL);
	start((uint64_t[4]){ 0 }, WRAP);
	run_miss();
}

static void each_count_is_what_had_happened_by_then(G_GNUC_UNUSED void **state)
{
	const uint64_t selects[4] = { L2_MISSES, 0, PENDING, STALLS };

	power_on_warm("skylake", "");
	start(selects, WRAP);

	const struct sim_retired load = run_miss();
	const uint64_t retires = load.retired - started, arrives = load.completed - started;
	const uint64_t misses = arrives - load.operand.latency;
	const uint64_t issuing = (CHAIN + 1 + 40 + 3) / 4;

	assert_int_equal(misses, 1 + CHAIN * IMUL_LATENCY);
	assert_true(arrives > misses + 100);
	for (uint64_t counted = 1 + DELAY; counted <= retires + 1; counted++) {
		start(selects, counted - DELAY);
		run_miss();
		assert_int_equal(rdmsr(0x38e), FROZEN | FIXED_CYCLES);
		assert_int_equal(rdmsr(0x30a), DELAY);
		assert_int_equal(rdmsr(0xc1), counted > misses);
		assert_int_equal(rdmsr(0xc3), CLAMP(counted, misses, arrives) - misses);
		assert_int_equal(rdmsr(0xc4), later(counted, issuing) - issuing);
		if (counted <= retires)
			assert_int_equal(rdmsr(0x309), MIN(CHAIN, (counted - 2) / IMUL_LATENCY));
		else
			assert_true(rdmsr(0x309) > CHAIN);
	}
}

static void a_freeze_that_never_comes_changes_no_count(G_GNUC_UNUSED void **state)
{
	uint64_t counts[2][4];

	power_on_warm("skylake", "");
	for (unsigned armed = 0; armed < 2; armed++) {
		start((uint64_t[4]){ L2_MISSES, UOPS_ISSUED, PENDING, CYCLES }, WRAP);
		wrmsr(0x1d9, armed << 12);
		run_miss();
		wrmsr(0x38f, 0);
		for (unsigned i = 0; i < 4; i++)
			counts[armed][i] = rdmsr(0xc1 + i);
	}
	assert_memory_equal(counts[0], counts[1], sizeof(counts[0]));
	assert_int_equal(counts[1][0], 1);
}

static void assert_late(const char *profile, const char *changes, uint32_t late)
{
	power_on_warm(profile, changes);
	start((uint64_t[4]){ CYCLES, CYCLES, CYCLES, CYCLES }, 50);
	run_miss();
	for (unsigned i = 0; i < 4; i++)
		assert_int_equal(rdmsr(0xc1 + i), 50 + DELAY + (late & BIT(i) ? LATE_BY : 0));
}

static void some_counters_stop_late(G_GNUC_UNUSED void **state)
{
	assert_late("skylake", "", BIT(1));
	assert_late("goldencove", "", 0);
	assert_late("goldencove", "1 0 90672 0 ffffffff ffffffff", BIT(0));
}

static void before_version_4_the_enables_are_cleared(G_GNUC_UNUSED void **state)
{
	power_on_warm("westmere", "");
	start((uint64_t[4]){ 0 }, 50);
	run_miss();
	assert_int_equal(rdmsr(0x30a), DELAY);
	assert_int_equal(rdmsr(0x38f), 0);
	assert_int_equal(rdmsr(0x38e), FIXED_CYCLES);
}

/* The stop comes before, during and after the delay. */
static void a_stop_can_come_before_the_freeze(G_GNUC_UNUSED void **state)
{
	const uint64_t selects[4] = { CYCLES };

	power_on_warm("skylake", "");
	start(selects, WRAP);
	wrmsr(0x38f, 0);

	const uint64_t whole = rdmsr(0xc1);

	for (uint64_t cycles = whole - 2 * DELAY; cycles < whole + DELAY; cycles++) {
		start(selects, cycles);
		wrmsr(0x38f, 0);
		assert_int_equal(rdmsr(0xc1), MIN(whole, cycles + DELAY));
		assert_int_equal(rdmsr(0x38e), cycles <= whole ? FROZEN | FIXED_CYCLES : 0);
	}
}

static void only_cycles_of_its_ring_bring_the_overflow_nearer(G_GNUC_UNUSED void **state)
{
	power_on_warm("skylake", "");
	start((uint64_t[4]){ CYCLES, 0, RING_3 | 0xc0 }, 100);
	run_nops(40);
	ring = 3;
	run_nops(4000);
	ring = 0;
	run_nops(4000);
	assert_int_equal(rdmsr(0xc1), 100 + DELAY);
	assert_int_equal(rdmsr(0xc3), 4000);
}

static void the_freeze_can_be_slower_or_fail(G_GNUC_UNUSED void **state)
{
	power_on_warm("skylake", "");
	inject("freeze-delay=17");
	start((uint64_t[4]){ CYCLES }, 50);
	run_miss();
	assert_int_equal(rdmsr(0xc1), 50 + 17);

	inject("freeze=off");
	start((uint64_t[4]){ INSTRUCTIONS }, 1);
	run_miss();
	assert_int_equal(rdmsr(0xc1), CHAIN + 1 + 40);
	assert_int_equal(rdmsr(0x38e), FIXED_CYCLES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cpu_test(each_count_is_what_had_happened_by_then),
		cpu_test(a_freeze_that_never_comes_changes_no_count),
		cpu_test(some_counters_stop_late),
		cpu_test(before_version_4_the_enables_are_cleared),
		cpu_test(a_stop_can_come_before_the_freeze),
		cpu_test(only_cycles_of_its_ring_bring_the_overflow_nearer),
		cpu_test(the_freeze_can_be_slower_or_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
