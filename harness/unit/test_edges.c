/* Adding up branch records, for code that is a snippet in two copies. */
#include "harness/unit/unit.h"

#include "microbench/measure/instance.h"
#include "microbench/sampling/edges.h"
#include "scripts/linux/libc.h"

#define CODE 0x10000

static size_t copy_bytes;

static struct code_site locate(const struct instance *instance, uint64_t address)
{
	if (address - CODE >= 2 * copy_bytes)
		return (struct code_site){ 0 };
	return (struct code_site){ "code", (address - CODE) % copy_bytes };
}

static const struct code_source source = { .locate = locate };
static const struct instance instance = { .source = &source };

static struct edges *add_up(const struct branch *branches, size_t count)
{
	struct edges *edges = edges_create(&host_memory);

	copy_bytes = 16;
	edges_add(edges, &instance, branches, count);
	histogram_rank(&edges->taken);
	return edges;
}

static void copies_fold_and_the_loop_is_outside(void **state)
{
	const struct branch branches[] = {
		{ .from = CODE + 8, .to = CODE },	/* to its start */
		{ .from = CODE + 4, .to = CODE + 16 },	/* to its end, which is the next copy */
		{ .from = CODE + 20, .to = CODE + 32 }, /* the same, to the loop's instructions */
		{ .from = CODE + 35, .to = CODE },	/* the loop's own */
		{ .from = CODE + 4, .to = CODE + 40 },
	};
	struct edges *edges = add_up(branches, ARRAY_SIZE(branches));
	const struct edge *first = edges_at(edges, 0), *second = edges_at(edges, 1);

	assert_true(first->from == 4 && first->to == 16 && first->taken == 2);
	assert_true(second->from == 8 && second->to == 0 && second->taken == 1);
	assert_null(edges_at(edges, 2));
	assert_int_equal(edges->outside, 2);
	assert_int_equal(edges->records, 5);
	edges_free(edges, &host_memory);
}

static void what_a_record_lacks_is_not_taken_for_zero(void **state)
{
	const struct branch branches[] = {
		{ CODE + 8, CODE, .has_mispredicted = true, .mispredicted = true },
		{ CODE + 8, CODE, .has_mispredicted = true, .has_cycles = true, .cycles = 30 },
		{ CODE + 9, CODE, .has_cycles = true, .saturated = true, .cycles = UINT16_MAX },
	};
	struct edges *edges = add_up(branches, ARRAY_SIZE(branches));
	const struct edge *first = edges_at(edges, 0), *second = edges_at(edges, 1);

	assert_true(edge_is_rated(first) && first->mispredicted == 1);
	assert_true(first->timed == 1 && first->cycles == 30 && !first->saturated);
	assert_true(!edge_is_rated(second) && second->saturated == 1);
	edges_free(edges, &host_memory);
}

static void a_full_table_counts_what_it_leaves_out(void **state)
{
	struct edges *edges = edges_create(&host_memory);

	copy_bytes = MIB;
	for (unsigned round = 0; round < 2; round++)
		for (unsigned i = 0; i < PROFILE_EDGES + 5; i++)
			edges_add(edges, &instance,
				  &(struct branch){ .from = CODE + i, .to = CODE }, 1);
	histogram_rank(&edges->taken);
	assert_int_equal(edges->taken.unbinned, 10);
	for (size_t rank = 0; rank < PROFILE_EDGES; rank++)
		assert_true(edges_at(edges, rank)->from == rank &&
			    edges_at(edges, rank)->taken == 2);
	assert_null(edges_at(edges, PROFILE_EDGES));
	edges_free(edges, &host_memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_fold_and_the_loop_is_outside),
		cmocka_unit_test(what_a_record_lacks_is_not_taken_for_zero),
		cmocka_unit_test(a_full_table_counts_what_it_leaves_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
