/* A profile's histogram, against a plain array, at sizes from too small to ample. */
#include "harness/unit/unit.h"

#include "lib/random.h"
#include "microbench/sampling/histogram.h"
#include "scripts/linux/libc.h"

#define KEYS 300

static void ranks_what_fitted_and_counts_the_rest(void **state)
{
	for (size_t room = 1; room <= KEYS; room += 13) {
		uint64_t expected[KEYS] = { 0 }, refused = 0;
		struct random random = { room };
		struct histogram histogram;
		size_t distinct = 0;

		assert_true(histogram_create(&histogram, &host_memory, room));
		for (unsigned i = 0; i < 1000; i++) {
			const uint64_t key = random_below(&random, KEYS);

			histogram_add(&histogram, key, 2);
			if (!expected[key] && distinct == room) {
				refused += 2;
				continue;
			}
			distinct += !expected[key];
			expected[key] += 2;
		}
		histogram_rank(&histogram);
		assert_int_equal(histogram.count, distinct);
		assert_int_equal(histogram.unbinned, refused);
		for (const struct bin *bin = histogram.bins; bin < histogram.bins + distinct;
		     bin++) {
			assert_int_equal(bin->samples, expected[bin->key]);
			assert_true(bin == histogram.bins || bin[-1].samples > bin->samples ||
				    (bin[-1].samples == bin->samples && bin[-1].key < bin->key));
		}
		histogram_free(&histogram, &host_memory);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranks_what_fitted_and_counts_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
