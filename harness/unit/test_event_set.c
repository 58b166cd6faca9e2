/* Both levels of the API, on a fake PMU with two general counters of 40 bits. */
#include "harness/unit/unit.h"

#include <string.h>

#include "docs/api_example.c" /* NOLINT(bugprone-suspicious-include) */
#include "harness/unit/fake_intel.h"

#define LAP BIT(40)

static struct cpu_info cpu;
static struct pmu pmu;
static struct event_set set, other;
static int64_t values[4];
static uint64_t clock;

static void advance(unsigned counter, uint64_t events)
{
	uint64_t *count = fake_msr(0xc1 + counter);

	if (*count + events >= LAP)
		*fake_msr(0x38e) |= BIT(counter);
	*count = (*count + events) % LAP;
}

/* Two instructions and a branch for each trip, and no time. */
static void loop(uint64_t trips)
{
	for (unsigned counter = 0; counter < 2; counter++) {
		const uint64_t select = *fake_msr(0x186 + counter);

		if (select & SELECT_ENABLE && *fake_msr(0x38f) & BIT(counter))
			advance(counter, (select & 0xff) == 0xc0 ? 2 * trips : trips);
	}
}

static uint64_t read_clock(void)
{
	return clock;
}

static int set_up(void **state)
{
	static const uint32_t msrs[] = { 0xc1, 0xc2, 0x186, 0x187, 0x38e, 0x38f };

	fake_reset();
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
		fake_msr_set(msrs[i], 0);
	fake_hooks = (struct fake_hooks){ .msr_write = intel_write_msr,
					  .pmc_read = intel_read_pmc,
					  .tsc_read = read_clock,
					  .known_loop = loop };
	cpu = (struct cpu_info){ .vendor = VENDOR_INTEL, .pmu_leaves.intel.eax = 0x07280202 };
	pmu_init(&pmu, &cpu);
	event_set_init(&set, &pmu);
	event_set_init(&other, &pmu);
	memset(values, 0, sizeof(values));
	return 0;
}

static void start_two(void)
{
	assert_int_equal(event_set_add(&set, "instructions"), SET_OK);
	assert_int_equal(event_set_add(&set, "branches"), SET_OK);
	assert_int_equal(event_set_start(&set), SET_OK);
}

static void assert_values(int64_t first, int64_t second)
{
	assert_int_equal(values[0], first);
	assert_int_equal(values[1], second);
}

static void work(void)
{
	loop(500);
}

static void the_example_counts_and_restores(void **state)
{
	assert_true(count_work(&set, &pmu, work, values));
	assert_values(1000, 500);
	assert_int_equal(*fake_msr(0x186) | *fake_msr(0x38f) | *fake_msr(0xc1), 0);
}

static void the_simple_level_reads_since_the_last_read(void **state)
{
	static const char *const names[] = { "branches", "instructions" };

	assert_int_equal(counters_start(&set, &pmu, names, 2), SET_OK);
	loop(3);
	assert_int_equal(counters_start(&set, &pmu, names, 2), SET_RUNNING);
	assert_int_equal(counters_read(&set, values), SET_OK);
	assert_values(3, 6);
	loop(4);
	assert_int_equal(counters_stop(&set, values), SET_OK);
	assert_values(4, 8);
}

static void totals_are_read_accumulated_written_and_reset(void **state)
{
	start_two();
	loop(10);
	assert_int_equal(event_set_read(&set, values), SET_OK);
	loop(1);
	assert_int_equal(event_set_accumulate(&set, values), SET_OK);
	assert_values(20 + 22, 10 + 11);
	loop(1);
	assert_int_equal(event_set_read(&set, values), SET_OK);
	assert_values(2, 1);
	assert_int_equal(event_set_write(&set, (int64_t[]){ 100, 200 }), SET_OK);
	loop(1);
	assert_int_equal(event_set_read(&set, values), SET_OK);
	assert_values(102, 201);
	loop(50);
	assert_int_equal(event_set_reset(&set), SET_OK);
	loop(2);
	assert_int_equal(event_set_stop(&set, values), SET_OK);
	assert_values(4, 2);
}

static void totals_carry_on_across_wraps(void **state)
{
	start_two();
	for (unsigned i = 0; i < 100; i++) {
		loop(LAP / 4 + 1);
		assert_int_equal(event_set_read(&set, values), SET_OK);
	}
	assert_values(50 * LAP + 200, 25 * LAP + 100);
}

static void a_count_that_may_have_lapped_is_not_given(void **state)
{
	start_two();
	clock += LAP;
	loop(5);
	assert_int_equal(event_set_read(&set, values), SET_OK);
	clock += LAP;
	loop(LAP);
	assert_int_equal(event_set_read(&set, values), SET_LOST);
	assert_int_equal(event_set_stop(&set, values), SET_LOST);
	assert_values(10, 5);
	assert_int_equal(*fake_msr(0x186), 0);
}

static void each_refusal_has_its_code_and_changes_nothing(void **state)
{
	assert_int_equal(event_set_add(&set, "no-such-event"), SET_INVALID);
	assert_int_equal(event_set_add(&set, "slots"), SET_ABSENT);
	assert_non_null(strstr(event_set_cause(&set), "slots"));
	assert_int_equal(event_set_read(&set, values), SET_NOT_RUNNING);
	assert_int_equal(event_set_stop(&set, values), SET_NOT_RUNNING);
	start_two();
	assert_int_equal(event_set_add(&set, "cycles"), SET_RUNNING);
	assert_int_equal(event_set_start(&other), SET_RUNNING);
	assert_int_equal(event_set_stop(&set, NULL), SET_OK);
	assert_int_equal(event_set_add(&set, "cycles"), SET_CONFLICT);
	assert_int_equal(event_set_remove(&set, "cycles"), SET_NOT_MEMBER);

	assert_int_equal(event_set_remove(&set, "INSTRUCTIONS"), SET_OK);
	assert_int_equal(event_set_add(&set, "instructions"), SET_OK);
	assert_int_equal(event_set_start(&set), SET_OK);
	loop(7);
	assert_int_equal(event_set_stop(&set, values), SET_OK);
	assert_values(7, 14);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(the_example_counts_and_restores, set_up),
		cmocka_unit_test_setup(the_simple_level_reads_since_the_last_read, set_up),
		cmocka_unit_test_setup(totals_are_read_accumulated_written_and_reset, set_up),
		cmocka_unit_test_setup(totals_carry_on_across_wraps, set_up),
		cmocka_unit_test_setup(a_count_that_may_have_lapped_is_not_given, set_up),
		cmocka_unit_test_setup(each_refusal_has_its_code_and_changes_nothing, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
