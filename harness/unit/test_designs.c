/*
 * The descriptions in events/cores/ as a whole. A missing one fails at the link; these catch one
 * that is empty, or that has a row which nothing can reach.
 */
#include "harness/unit/event_target.h"

#include "events/formula.h"
#include "events/generic.h"
#include "events/presets.h"
#include "events/uncore/uncore.h"
#include "lib/x86/cpu_decode.h"

#define for_each_design(uarch) for (enum uarch uarch = 1; (uarch) < UARCH_COUNT; (uarch)++)

static const char *name_of(enum uarch uarch)
{
	return design_identities[uarch].name;
}

static void every_design_counts_cycles(void **state)
{
	for_each_design(uarch) {
		const struct event_target target = target_of(uarch);

		if (!parsed(&target, "cycles").counters)
			fail_msg("%s has an empty description", name_of(uarch));
	}
}

/* An earlier row of designs.h could hide a design's models. */
static void every_design_can_be_recognised(void **state)
{
	for_each_design(uarch) {
		const struct design_identity *identity = &design_identities[uarch];

		assert_true(identity->models || identity->native_model);
		for (const struct cpu_model *row = identity->models; row && row->family; row++) {
			const struct cpu_info cpu = { .vendor = row->vendor,
						      .family = row->family,
						      .model = row->last_model,
						      .stepping = row->first_stepping };
			enum uarch found;

			assert_ptr_equal(cpu_model_find(&cpu, &found), row);
			assert_int_equal(found, uarch);
		}
	}
}

static void check_names(enum uarch uarch, const struct named_event *table,
			const struct generic_event *(*known)(size_t))
{
	for_each_row(row, table) {
		size_t index = 0;

		while (known(index) && strcmp(known(index)->name, row->name) != 0)
			index++;
		if (!known(index))
			fail_msg("%s defines '%s', which is no name", name_of(uarch), row->name);
	}
}

static void every_event_row_has_a_known_name(void **state)
{
	for_each_design(uarch) {
		check_names(uarch, core_designs[uarch]->events, generic_event);
		check_names(uarch, core_designs[uarch]->cache_events, cache_event);
		check_names(uarch, core_designs[uarch]->uncore_events, uncore_event);
	}
}

/* Whether some design that has @wanted can count the preset or metric that it defines. */
static bool is_used(const struct design_formula *wanted, bool metric)
{
	static struct formula formula;
	struct error error;

	for_each_design(uarch) {
		struct event_target target = target_of(uarch);
		const struct core_design *design = core_designs[uarch];

		/* Without the architectural top-down events, no general formula stands in. */
		target.architectural &= MASK(7, 0);
		for_each_row(row, metric ? design->metrics : design->presets) {
			if (strcmp(row->name, wanted->name) != 0)
				continue;
			if (row == wanted &&
			    formula_parse(&target, text_of(row->name), &formula, &error) &&
			    formula.events[0].counters)
				return true;
			break;
		}
	}
	return false;
}

/* A misspelt name or term would only make a formula look unsupported. */
static void every_formula_serves_some_design(void **state)
{
	for_each_design(uarch) {
		for_each_row(row, core_designs[uarch]->presets) {
			if (!is_used(row, false))
				fail_msg("%s: %s is never used", name_of(uarch), row->name);
		}
		for_each_row(row, core_designs[uarch]->metrics) {
			if (!is_used(row, true))
				fail_msg("%s: %s is never used", name_of(uarch), row->name);
		}
	}
}

/* A misspelt term would only make a sum look unsupported, so each must be used somewhere. */
static void every_sum_serves_some_core(void **state)
{
	static const struct formula_row *const tables[] = { preset_rows, metric_rows };
	struct formula formula;
	struct error error;

	for (size_t t = 0; t < ARRAY_SIZE(tables); t++) {
		for (const struct formula_row *row = tables[t]; row->name; row++) {
			char seen[UARCH_COUNT][FORMULA_TEXT_BYTES];
			unsigned forms = 0, sums = 0;

			for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
				const struct event_target target = target_of(uarch);
				unsigned first = 0;

				if (uarch == UARCH_REDWOOD_COVE)
					cpu_of(&target)->model = 0xad; /* it has half precision */
				assert_true(formula_parse(&target, text_of(row->name), &formula,
							  &error));
				formula_format(&formula, seen[forms]);
				while (strcmp(seen[first], seen[forms]) != 0)
					first++;
				forms += formula.events[0].counters && first == forms;
			}
			while (sums < FORMULA_SUMS && row->sums[sums])
				sums++;
			if (forms < sums)
				fail_msg("%s: %u of %u sums are used", row->name, forms, sums);
		}
	}
}

/* Nova Lake is family 18 and Diamond Rapids family 19, and both are model 1. */
static void a_model_is_matched_with_its_family(void **state)
{
	static const struct model_range nova_lake[] = { { 18, 1, 1, 0, 0xf }, { 0 } };

	assert_true(cpu_among(&(struct cpu_info){ .family = 18, .model = 1 }, nova_lake));
	assert_false(cpu_among(&(struct cpu_info){ .family = 19, .model = 1 }, nova_lake));
	assert_false(cpu_among(&(struct cpu_info){ .family = 6, .model = 1 }, nova_lake));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_design_counts_cycles),
		cmocka_unit_test(every_design_can_be_recognised),
		cmocka_unit_test(every_event_row_has_a_known_name),
		cmocka_unit_test(every_formula_serves_some_design),
		cmocka_unit_test(every_sum_serves_some_core),
		cmocka_unit_test(a_model_is_matched_with_its_family),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
