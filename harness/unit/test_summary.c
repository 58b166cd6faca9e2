/* The range of a set of repeats, and whether they fall into two groups. */
#include "harness/unit/unit.h"

#include "lib/stats.h"

#define SUMMARY(...)                                            \
	({                                                      \
		const uint64_t values[] = { __VA_ARGS__ };      \
		uint64_t scratch[ARRAY_SIZE(values)];           \
		summarise(values, ARRAY_SIZE(values), scratch); \
	})

static void assert_range(struct summary summary, int64_t least, int64_t middle, int64_t most)
{
	assert_int_equal(summary.least, least);
	assert_int_equal(summary.median, middle);
	assert_int_equal(summary.most, most);
}

static void assert_groups(struct summary summary, int64_t lower, int64_t upper, size_t upper_count)
{
	assert_int_equal(summary.upper_count, upper_count);
	assert_int_equal(summary.lower, lower);
	assert_int_equal(summary.upper, upper);
}

static void range_is_of_values_that_were_read(void **state)
{
	assert_range(SUMMARY(7), 7, 7, 7);
	assert_range(SUMMARY(9, 1), 1, 1, 9);
	assert_range(SUMMARY(30, 10, 50, 20, 40), 10, 30, 50);
	assert_range(SUMMARY(UINT64_MAX, 0, 5), 0, 5, (int64_t)UINT64_MAX);
}

static void two_tight_groups_are_found(void **state)
{
	assert_groups(SUMMARY(100, 200, 101, 202, 99, 201, 100), 100, 201, 3);
	assert_groups(SUMMARY(0, 0, 900, 905, 910, 901), 0, 901, 4);
}

static void exactly_two_values_are_found_however_close(void **state)
{
	assert_groups(SUMMARY(1000000, 1000001, 1000000, 1000001, 1000000), 1000000, 1000001, 2);
}

static void other_shapes_are_not_two_valued(void **state)
{
	assert_int_equal(SUMMARY(5, 5, 5, 5, 5).upper_count, 0);
	assert_int_equal(SUMMARY(100, 100, 100, 100, 900).upper_count, 0); /* an outlier */
	assert_int_equal(SUMMARY(100, 110, 120, 130, 140, 150).upper_count, 0);
	assert_int_equal(SUMMARY(100, 100, 200, 200, 300, 300).upper_count, 0);
	assert_int_equal(SUMMARY(100000, 100001, 100020, 100021).upper_count, 0); /* noise */
}

static void differences_may_be_negative(void **state)
{
	int64_t values[] = { 40, -50, -51, 41, -49 };
	uint64_t scratch[ARRAY_SIZE(values)];
	const struct summary summary = summarise_signed(values, ARRAY_SIZE(values), scratch);

	assert_range(summary, -51, -49, 41);
	assert_groups(summary, -50, 40, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(range_is_of_values_that_were_read),
		cmocka_unit_test(two_tight_groups_are_found),
		cmocka_unit_test(exactly_two_values_are_found_however_close),
		cmocka_unit_test(other_shapes_are_not_two_valued),
		cmocka_unit_test(differences_may_be_negative),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
