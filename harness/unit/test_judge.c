/* Verdicts, blame and formulas, on a made-up machine that stands in for suite.c. */
#include "harness/unit/unit.h"

#include <string.h>

#include "microbench/validate/validator.h"
#include "scripts/linux/libc.h"

#define KERNELS	     12
#define EVENTS	     3 /* A, B and C */
#define INSTRUCTIONS EVENTS

/* What each event counts on each kernel, and what it adds on counter 0. */
static double truth[EVENTS + 1][KERNELS], on_counter_0[EVENTS + 1];

static struct branch_tally recorded[KERNELS];
static struct kernel kernels[KERNELS];
static struct runner runner = { .memory = &host_memory, .pmu.caps.counters = 15 };
static struct validator validator;
static struct tested_event *tested_events[EVENTS + 1];
static struct verdict verdict;
static bool rules_are_built_in, rules_never_held, rechecks_are_disturbed;

static struct slope slope_of(size_t event, size_t kernel, unsigned counter)
{
	const double value = truth[event][kernel] + (counter ? 0 : on_counter_0[event]);

	return (struct slope){ STATUS_OK, counter, value, value, value };
}

void suite_probe(struct suite *suite, size_t kernel, const struct event *events, size_t count,
		 enum effort effort, struct slope *slopes)
{
	for (size_t i = 0; i < count; i++)
		slopes[i] = slope_of((size_t)(events[i].name[0] - 'A'), kernel,
				     next_bit(events[i].counters, 0));
	if (rechecks_are_disturbed && events[0].name[0] != 'A' + INSTRUCTIONS)
		slopes[0] = (struct slope){ .status = STATUS_DISTURBED };
}

struct branch_tally suite_tally_branches(struct suite *suite, size_t kernel)
{
	return recorded[kernel];
}

uint64_t suite_iterations(const struct suite *suite, size_t kernel, enum effort effort)
{
	return suite->kernels[kernel].iterations;
}

bool is_consistent(struct validator *of, const struct tested_event *tested, size_t kernel,
		   struct verdict *evidence)
{
	return true;
}

static void count_as(size_t event, double loads, double stores)
{
	for (size_t k = 0; k < KERNELS; k++) {
		truth[event][k] = loads * kernels[k].does[Q_LOADS].low +
				  stores * kernels[k].does[Q_STORES].low;
		tested_events[event]->slopes[k] = slope_of(event, k, 0);
	}
}

/* A counts the loads, B the stores, and C both. */
static int set_up(void **state)
{
	validator = (struct validator){ .runner = &runner,
					.suite = { .runner = &runner, .count = KERNELS } };
	for (size_t k = 0; k < KERNELS; k++) {
		const double loads = (double)(k % 4), stores = (double)(k % 3);

		kernels[k] = (struct kernel){ .name = "loop",
					      .does = { [Q_INSTRUCTIONS] = EXACTLY(8),
							[Q_LOADS] = EXACTLY(loads),
							[Q_STORES] = EXACTLY(stores) } };
		validator.suite.kernels[k].kernel = &kernels[k];
		validator.suite.kernels[k].iterations = 10000;
		truth[INSTRUCTIONS][k] = 8;
		recorded[k] = (struct branch_tally){ 0 };
	}
	for (size_t i = 0; i <= EVENTS; i++) {
		tested_events[i] = host_memory.alloc(sizeof(struct tested_event) +
						     KERNELS * sizeof(struct slope));
		tested_events[i]->event =
			(struct event){ .name = { (char)('A' + i) }, .counters = 15 };
		tested_events[i]->definition.name = tested_events[i]->event.name;
		tested_events[i]->surveyed = true;
		on_counter_0[i] = 0;
	}
	validator.instructions = tested_events[INSTRUCTIONS];
	rules_are_built_in = rules_never_held = rechecks_are_disturbed = false;
	count_as(0, 1, 0);
	count_as(1, 0, 1);
	count_as(2, 1, 1);
	return 0;
}

static int tear_down(void **state)
{
	for (size_t i = 0; i <= EVENTS; i++)
		host_memory.free(tested_events[i]);
	return 0;
}

static void bind(struct check *check, struct event_check *links)
{
	const struct rule *rule = check->rule;

	for (size_t k = 0; k < KERNELS; k++)
		check->covers[k] = rule_covers(rule, kernels[k].name);
	for (unsigned i = 0; i < rule->term_count; i++) {
		if (rule->terms[i].kind != TERM_EVENT)
			continue;

		struct tested_event *tested = tested_events[rule->terms[i].names.at[0] - 'A'];

		check->events[i] = tested;
		links[i] = (struct event_check){ tested->checks, check };
		if (!i || rule->basis == BASIS_IDENTITY)
			tested->checks = &links[i];
	}
}

static enum verdict_kind verdict_on(char event, const char *text)
{
	static struct check checks[4];
	static struct event_check links[4][RULE_TERMS];
	struct rules rules = { .memory = &host_memory };
	struct error error;
	size_t count = 0;

	assert_true(rules_add(&rules, "my", text_of(text), &error));
	for (struct rule *rule = rules.first; rule; rule = rule->next, count++) {
		rule->built_in = rules_are_built_in;
		rule->never_held = rules_never_held;
		checks[count] = (struct check){ .rule = rule };
		bind(&checks[count], links[count]);
	}
	validator.validation = &(struct validation){ .rules = &rules };
	validator.fitter = fitter_create(&validator);
	judge(&validator, tested_events[event - 'A'], &verdict);
	host_memory.free(validator.fitter);
	rules_free(&rules);
	for (size_t i = 0; i < EVENTS; i++) {
		tested_events[i]->checks = NULL;
		tested_events[i]->known_answers = ANSWERS_PENDING;
	}
	return verdict.kind;
}

#define assert_verdict(event, text, kind) assert_int_equal(verdict_on(event, text), VERDICT_##kind)
#define assert_reason(part)		  assert_non_null(strstr(verdict.reason, part))

static void the_basis_sets_the_verdict(void **state)
{
	assert_verdict('A', "architectural A = $loads", CONFIRMED);
	assert_verdict('A', "architectural A >= $loads", CHARACTERISED);
	assert_verdict('A', "architectural A = 1.01*$loads", REFUTED);
	assert_true(verdict.measured == 3 && verdict.expected.low > 3.02);
	assert_verdict('A', "described A = 2*$loads", SUSPECT);
	assert_verdict('A', "described A = 4*$loads", REFUTED);
	assert_verdict('A', "soft A = 4*$loads", SUSPECT);
}

static void a_built_in_pattern_refutes_nothing(void **state)
{
	assert_verdict('A', "architectural A* = $stores", REFUTED);
	rules_are_built_in = true;
	assert_verdict('A', "architectural A* = $stores", SUSPECT);
	assert_reason("pattern");
	assert_verdict('A', "architectural A*|a = $stores", REFUTED);
	assert_verdict('A', "architectural A* = $loads", CONFIRMED);
}

static void a_rule_that_never_held_refutes_nothing(void **state)
{
	rules_are_built_in = rules_never_held = true;
	assert_verdict('A', "architectural A = $stores", SUSPECT);
	assert_reason("never held");
	assert_verdict('A', "architectural A = $loads", CONFIRMED);
}

static void a_rule_holds_only_with_the_count_that_it_needs(void **state)
{
	rules_are_built_in = true;
	verdict_on('A', "architectural A = $loads\nsoft A <= 9\nidentity A <= C");
	assert_int_equal(verdict.held_count, 3);
	verdict_on('A', "architectural A = $stores\nsoft A <= 9 on denormal");
	assert_int_equal(verdict.held_count, 0);

	/* No kernel of this suite has AVX-512, but others do. */
	count_as(0, 0, 0);
	count_as(1, 0, 0);
	verdict_on('A', "described A = $double_512\nidentity A = B");
	assert_int_equal(verdict.held_count, 0);
	verdict_on('A', "described A = 0");
	assert_int_equal(verdict.held_count, 1);
}

static void assert_cause(const char *text, enum cause cause)
{
	assert_verdict('A', text, SUSPECT);
	assert_int_equal(verdict.cause, cause);
}

static void a_suspect_has_a_cause(void **state)
{
	assert_cause("described A = 2*$loads", CAUSE_DESCRIPTION);
	assert_cause("soft A = 2*$loads", CAUSE_SOFT_RANGE);
	assert_cause("identity A = B", CAUSE_IDENTITY);
	assert_cause("described A = 2*$loads\nsoft A = 9*$loads", CAUSE_DESCRIPTION);
	assert_cause("soft A = 9*$loads\ndescribed A = 2*$loads", CAUSE_DESCRIPTION);
	tested_events[0]->slopes[5] = (struct slope){ STATUS_OK, 0, 9, 1, 9 };
	tested_events[0]->rechecked[5] = true;
	assert_cause("described A = $loads", CAUSE_INSTABILITY);
}

/* A is dead, and C is the cycles: 10 on every kernel, and @cost more on the one with the effect. */
static void time_twins(const char *kernel, const char *twin, double cost)
{
	kernels[1].name = kernel;
	kernels[2].name = twin;
	count_as(0, 0, 0);
	validator.cycles = tested_events[2];
	for (size_t k = 0; k < KERNELS; k++) {
		truth[2][k] = k == 1 ? 10 + cost : 10;
		validator.cycles->slopes[k] = slope_of(2, k, 0);
	}
}

static void a_kernel_without_its_effect_accuses_nobody(void **state)
{
	static const char alias[] = "soft A >= 0.25 on alias-4k";

	time_twins("alias-4k", "alias-none", 5);
	assert_verdict('A', alias, SUSPECT);
	assert_int_equal(verdict.left_out_count, 0);
	time_twins("alias-4k", "alias-none", 0.2);
	assert_verdict('A', alias, SILENT);
	assert_int_equal(verdict.left_out_count, 1);
	assert_string_equal(verdict.left_out[0].kernel, "alias-4k");
	assert_int_equal(verdict.left_out[0].effect, EFFECT_ABSENT);

	kernels[1].does[Q_ASSISTS] = (struct amount)EXACTLY(1);
	time_twins("denormal", "denormal-none", 150);
	assert_verdict('A', "described A = $assists", REFUTED);
	time_twins("denormal", "denormal-none", 3);
	assert_verdict('A', "described A = $assists", SILENT);
}

static void a_kernel_that_was_not_timed_accuses_nobody(void **state)
{
	time_twins("alias-4k", "alias-none", 5);
	validator.cycles->slopes[2].status = STATUS_DISTURBED;
	assert_verdict('A', "soft A >= 0.25 on alias-4k", SILENT);
	assert_int_equal(verdict.left_out[0].effect, EFFECT_UNKNOWN);
}

static void what_retires_needs_no_effect(void **state)
{
	time_twins("alias-4k", "alias-none", 0);
	assert_verdict('A', "described A = $loads on alias-4k", REFUTED);
	assert_verdict('A', "architectural A = 1 on alias-4k", REFUTED);
	assert_verdict('B', "soft B = 0 on alias-4k", SUSPECT);
	assert_verdict('A', "identity A = B on alias-4k", SUSPECT);
}

/* Kernel 1 is @name, and is slow. A counts @counted there, and nothing on the others. */
static void record_branches(const char *name, double taken, double mispredicted, double counted)
{
	const bool is_random = strstr(name, "random");

	time_twins(name, "branch-alternating", 10);
	kernels[1].does[Q_TAKEN] = (struct amount)EXACTLY(1.5);
	kernels[1].does[Q_MISPREDICTS] = (struct amount)FROM_TO(0.35 * is_random, 0.65 * is_random);
	recorded[1] = (struct branch_tally){ 1000, (uint64_t)(1000 * taken),
					     (uint64_t)(1000 * mispredicted), true };
	validator.opinion_asked[1] = false;
	validator.opinions[1] = (struct branch_opinion){ 0 };
	truth[0][1] = counted;
	tested_events[0]->slopes[1] = slope_of(0, 1, 0);
	tested_events[0]->rechecked[1] = false;
}

#define COUNTS_MISPREDICTS "described A = $mispredicts"

static void a_pattern_that_was_learnt_accuses_nobody(void **state)
{
	record_branches("branch-random", 1.5, 0, 0);
	assert_verdict('A', COUNTS_MISPREDICTS, SILENT);
	assert_int_equal(verdict.left_out[0].effect, EFFECT_CONTRADICTED);
	assert_verdict('A', "soft A >= 1 on branch-random", SILENT);

	/* It has learnt some of it, and the event counts what is left. */
	record_branches("branch-random", 1.5, 0.1, 0.2);
	assert_verdict('A', COUNTS_MISPREDICTS, CONFIRMED);
	assert_true(verdict.opinion.fewer_mispredicts && verdict.opinion.mispredicted == 0.1);

	/* Fewer mispredicts are no reason to count more. */
	record_branches("branch-random", 1.5, 0, 5);
	assert_verdict('A', COUNTS_MISPREDICTS, REFUTED);
}

static void a_pattern_that_was_not_learnt_accuses_nobody(void **state)
{
	record_branches("branch-ordered", 1.5, 0.25, 0.5);
	assert_verdict('A', COUNTS_MISPREDICTS, CONFIRMED);
	assert_true(verdict.opinion.more_mispredicts);
	record_branches("branch-ordered", 1.5, 0, 0.5);
	assert_verdict('A', COUNTS_MISPREDICTS, SUSPECT);
}

static void records_that_agree_or_are_missing_excuse_nothing(void **state)
{
	record_branches("branch-random", 1.5, 0.25, 0);
	assert_verdict('A', COUNTS_MISPREDICTS, REFUTED);
	assert_true(verdict.opinion.kernel && !verdict.opinion.fewer_mispredicts);

	record_branches("branch-random", 1.5, 0, 0);
	recorded[1].has_mispredicts = false;
	assert_verdict('A', COUNTS_MISPREDICTS, REFUTED);

	record_branches("branch-random", 1.5, 0, 0);
	recorded[1] = (struct branch_tally){ 10, 15, 0, true };
	assert_verdict('A', COUNTS_MISPREDICTS, REFUTED);
	assert_null(verdict.opinion.kernel);
}

static void wrong_records_neither_accuse_nor_acquit(void **state)
{
	record_branches("branch-random", 3, 2, 0.5);
	assert_verdict('A', COUNTS_MISPREDICTS, CONFIRMED);
	record_branches("branch-random", 3, 0.25, 1.5);
	assert_verdict('A', "architectural A = $taken", CONFIRMED);
	record_branches("branch-random", 3, 0.25, 3);
	assert_verdict('A', "architectural A = $taken", SUSPECT);
	assert_reason("branch records");
	record_branches("branch-random", 1.5, 0.25, 3);
	assert_verdict('A', "architectural A = $taken", REFUTED);
}

/* While no cycles have been counted, only a kernel without a twin has shown its effect. */
static bool has_twin(const struct kernel *kernel)
{
	validator.suite.kernels[0].kernel = kernel;
	return kernel_effect(&validator, 0) != EFFECT_SHOWN;
}

/* Cycles alone are no effect: every kernel takes some. */
static void every_kernel_that_promises_an_effect_has_a_twin(void **state)
{
	const struct kernel *kernel;

	for (size_t i = 0; (kernel = kernel_at(i)); i++)
		for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
			if (quantity_kind(quantity) != QUANTITY_EXACT && quantity != Q_CYCLES &&
			    kernel->does[quantity].low > 0 &&
			    !(kernel->flags & (KERNEL_DEMO | KERNEL_TEAM)) && !has_twin(kernel))
				fail_msg("%s needs a row in effect.c", kernel->name);
}

static void noise_in_the_survey_accuses_nobody(void **state)
{
	tested_events[0]->slopes[5] = (struct slope){ STATUS_OK, 0, 9, 9, 9 };
	assert_verdict('A', "architectural A = $loads", CONFIRMED);
}

static void a_disturbed_recheck_neither_confirms_nor_refutes(void **state)
{
	truth[0][5] = 9;
	tested_events[0]->slopes[5] = slope_of(0, 5, 0);
	rechecks_are_disturbed = true;
	assert_verdict('A', "architectural A = $loads", SUSPECT);
	assert_reason("measured again");
	assert_true(verdict.measured == 9);
	assert_verdict('A', "soft A = $loads", SUSPECT);
}

static void a_wrong_instruction_count_refutes_nothing(void **state)
{
	truth[INSTRUCTIONS][5] = 9;
	truth[0][5] = 9;
	tested_events[0]->slopes[5] = slope_of(0, 5, 0);
	assert_verdict('A', "architectural A = $loads", SUSPECT);
	assert_reason("instruction count");
	assert_verdict('B', "architectural B = $loads", REFUTED);
}

static void a_faulty_counter_refutes_nothing(void **state)
{
	on_counter_0[0] = 0.05;
	count_as(0, 1, 0);
	assert_verdict('A', "architectural A = $loads", SUSPECT);
	assert_reason("another counter");
}

static void a_doubtful_reference_refutes_nothing(void **state)
{
	assert_verdict('A', "architectural A = B", SUSPECT);
	assert_reason("not confirmed itself");
	assert_verdict('A', "architectural A = B\narchitectural B = $stores", REFUTED);
}

static void blame_falls_on_the_least_confirmed(void **state)
{
	static const char text[] = "identity A + B = C\narchitectural A = $loads\n";

	count_as(1, 0, 2);
	assert_verdict('A', text, CONFIRMED);
	assert_verdict('B', text, SUSPECT);
	assert_verdict('C', text, SUSPECT);
	assert_verdict('C', "identity A + B = C\nsoft B = $stores", CHARACTERISED);
}

static void silence_needs_every_kernel(void **state)
{
	count_as(0, 0, 0);
	assert_verdict('A', "", SILENT);
	assert_int_equal(verdict.repeats, REPEATS_UNKNOWN);
	tested_events[0]->slopes[3].status = STATUS_DISTURBED;
	assert_verdict('A', "", SKIPPED);
	assert_verdict('A', "architectural A = $loads", REFUTED);
}

static void the_formula_is_short(void **state)
{
	verdict_on('C', "");
	assert_string_equal(verdict.formula, "1.00 x loads + 1.00 x stores");
	assert_true(verdict.residual < 1e-6);
	verdict_on('C', "let $accesses = $loads + $stores");
	assert_string_equal(verdict.formula, "1.00 x accesses");
	count_as(2, 1, 0.008);
	verdict_on('C', "");
	assert_string_equal(verdict.formula, "1.00 x loads");
	count_as(2, 0.008, 0);
	verdict_on('C', "");
	assert_string_equal(verdict.formula, "0.0080 x loads");
}

/* A counts time: more with mispredicts than without, and far more on the kernel that stalls. */
static void the_nature_needs_the_slowest_kernel(void **state)
{
	struct slope *slowest = &tested_events[0]->slopes[3];

	kernels[1].name = "twin";
	kernels[2].predictable_twin = "twin";
	kernels[3].does[Q_STALL_CYCLES] = (struct amount)OR_MORE(25);
	verdict_on('A', "");
	assert_string_equal(verdict.nature, "speculative");
	*slowest = (struct slope){ STATUS_OK, 0, 100, 100, 100 };
	verdict_on('A', "");
	assert_null(verdict.nature);
	*slowest = (struct slope){ .status = STATUS_DISTURBED };
	verdict_on('A', "");
	assert_null(verdict.nature);
}

static void unmeasured_cycles_are_not_fitted_as_zero(void **state)
{
	validator.cycles = tested_events[1];
	for (size_t k = 0; k < KERNELS; k++) {
		const double cycles = (double)(k * k);

		tested_events[0]->slopes[k] = validator.cycles->slopes[k] =
			(struct slope){ STATUS_OK, 0, cycles, cycles, cycles };
	}
	verdict_on('A', "");
	assert_string_equal(verdict.formula, "1.00 x cycles");
	validator.cycles->slopes[9] = (struct slope){ .status = STATUS_DISTURBED };
	verdict_on('A', "");
	assert_null(strstr(verdict.formula, "cycles"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_basis_sets_the_verdict),
		TEST(a_built_in_pattern_refutes_nothing),
		TEST(a_rule_that_never_held_refutes_nothing),
		TEST(a_rule_holds_only_with_the_count_that_it_needs),
		TEST(a_suspect_has_a_cause),
		TEST(a_kernel_without_its_effect_accuses_nobody),
		TEST(a_kernel_that_was_not_timed_accuses_nobody),
		TEST(what_retires_needs_no_effect),
		TEST(a_pattern_that_was_learnt_accuses_nobody),
		TEST(a_pattern_that_was_not_learnt_accuses_nobody),
		TEST(records_that_agree_or_are_missing_excuse_nothing),
		TEST(wrong_records_neither_accuse_nor_acquit),
		TEST(every_kernel_that_promises_an_effect_has_a_twin),
		TEST(noise_in_the_survey_accuses_nobody),
		TEST(a_disturbed_recheck_neither_confirms_nor_refutes),
		TEST(a_wrong_instruction_count_refutes_nothing),
		TEST(a_faulty_counter_refutes_nothing),
		TEST(a_doubtful_reference_refutes_nothing),
		TEST(blame_falls_on_the_least_confirmed),
		TEST(silence_needs_every_kernel),
		TEST(the_formula_is_short),
		TEST(the_nature_needs_the_slowest_kernel),
		TEST(unmeasured_cycles_are_not_fitted_as_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
