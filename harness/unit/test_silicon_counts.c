/*
 * Replays counts from a real Intel core through the built-in rules that bear on them. They are
 * three L2_RQSTS events over pointer chases of 40 sizes, from PAPI's Counter Analysis Toolkit. Each
 * size stands in for the kernel that chases a buffer in the same cache.
 */
#include "harness/unit/unit.h"

#include <stdio.h>

#include "harness/unit/corpus.h"
#include "microbench/validate/validator.h"
#include "scripts/linux/libc.h"

#define ROWS 240

enum { REFERENCES, HIT, MISS, EVENTS };

static const char *const names[EVENTS] = {
	"L2_RQSTS.ALL_DEMAND_REFERENCES",
	"L2_RQSTS.DEMAND_DATA_RD_HIT",
	"L2_RQSTS.DEMAND_DATA_RD_MISS",
};

/* The core has 48 KiB of L1D, 1.25 MiB of L2 and 36 MiB of L3. Sizes near an edge are left out. */
static const struct {
	const char *kernel;
	bool in_order;
	size_t least, most;
} places[] = {
	{ "chase-l1", false, 0, 24 * KIB },
	{ "chase-l2", false, 96 * KIB, 640 * KIB },
	{ "chase-l3", false, 2560 * KIB, 18 * MIB },
	{ "chase-memory", false, 54 * MIB, GIB },
	{ "prefetch-hardware", true, 2560 * KIB, GIB },
};

static struct row {
	size_t bytes;
	bool in_order;
	struct slope counts[EVENTS]; /* for a load: the least, mean and most of four threads */
} rows[ROWS];

static void read_counts(size_t event, const char *name)
{
	char file_name[64], line[256];
	unsigned pattern = 0;
	size_t count = 0;

	format(file_name, sizeof(file_name), "%s.txt", name);

	FILE *file = fopen(corpus_path("silicon/papi-cat", file_name), "r");

	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		struct slope slope = { STATUS_OK };
		size_t bytes;

		if (sscanf(line, "# PTRN=%u", &pattern) == 1 ||
		    sscanf(line, "%zu %lf %lf %lf", &bytes, &slope.low, &slope.typical,
			   &slope.high) != 4)
			continue;
		assert_true(count < ROWS);
		rows[count].bytes = bytes;
		rows[count].in_order = pattern == 4;
		rows[count++].counts[event] = slope;
	}
	fclose(file);
	assert_int_equal(count, ROWS);
}

static const struct kernel *kernel_for(const struct row *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (row->in_order == places[i].in_order && row->bytes >= places[i].least &&
		    row->bytes <= places[i].most)
			return kernel_find(text_of(places[i].kernel));
	return NULL;
}

static bool term_matches(const struct rule_term *term, size_t event)
{
	for (struct text globs = term->names, glob; globs.length;) {
		text_cut(&globs, '|', &glob);
		if (text_glob(glob, text_of(names[event])))
			return true;
	}
	return false;
}

/* False unless the rule is about @first, and needs no event beyond the three. */
static bool bind(struct check *check, struct tested_event **events, size_t first)
{
	const struct rule *rule = check->rule;

	check->events[0] = events[first];
	for (unsigned i = 1; i < rule->term_count; i++) {
		for (size_t event = 0; rule->terms[i].kind == TERM_EVENT && event < EVENTS; event++)
			if (term_matches(&rule->terms[i], event))
				check->events[i] = events[event];
		if (rule->terms[i].kind == TERM_EVENT && !check->events[i])
			return false;
	}
	return term_matches(&rule->terms[0], first);
}

struct tally {
	unsigned evaluated, broken;
	bool quiet;
};

static void replay_check(const struct check *check, struct tested_event **events, size_t first,
			 struct tally *tally)
{
	static struct suite suite = { .count = 1 };

	for (const struct row *row = rows; row < rows + ROWS; row++) {
		const struct kernel *kernel = kernel_for(row);

		if (!kernel || !rule_covers(check->rule, kernel->name))
			continue;
		suite.kernels[0].kernel = kernel;
		suite.kernels[0].iterations = 1000000; /* so that no jitter is allowed for */
		for (size_t event = 0; event < EVENTS; event++)
			events[event]->slopes[0] = row->counts[event];
		tally->evaluated++;
		if (check_outcome(&suite, check, 0) == OUTCOME_HELD)
			continue;
		tally->broken++;
		if (!tally->quiet)
			print_error("%s:%u: %s counts %g over %zu bytes\n", check->rule->file,
				    check->rule->line, names[first], row->counts[first].typical,
				    row->bytes);
	}
}

static struct tally replay(enum uarch uarch, bool quiet)
{
	struct rules rules = { .memory = &host_memory, .uarch = uarch };
	struct tested_event *events[EVENTS];
	struct tally tally = { .quiet = quiet };
	struct error error;

	assert_true(rules_add_built_in(&rules, &error));
	for (size_t event = 0; event < EVENTS; event++)
		events[event] =
			host_memory.alloc(sizeof(struct tested_event) + sizeof(struct slope));
	for (const struct rule *rule = rules.first; rule; rule = rule->next) {
		for (size_t first = 0; first < EVENTS; first++) {
			struct check check = { .rule = rule };

			if (bind(&check, events, first))
				replay_check(&check, events, first, &tally);
		}
	}
	for (size_t event = 0; event < EVENTS; event++)
		host_memory.free(events[event]);
	rules_free(&rules);
	return tally;
}

/* The core is taken to be an Ice Lake Xeon. Its neighbours describe the events alike. */
static void real_counts_break_no_rule(void **state)
{
	for (size_t event = 0; event < EVENTS; event++)
		read_counts(event, names[event]);
	for (enum uarch uarch = UARCH_SKYLAKE; uarch <= UARCH_LION_COVE; uarch++) {
		const struct tally tally = replay(uarch, false);

		print_message("%u evaluations\n", tally.evaluated);
		assert_true(tally.evaluated > ROWS);
		assert_int_equal(tally.broken, 0);
	}
}

static void the_rules_tell_real_hits_from_real_misses(void **state)
{
	read_counts(REFERENCES, names[REFERENCES]);
	read_counts(HIT, names[MISS]);
	read_counts(MISS, names[HIT]);
	assert_true(replay(UARCH_SUNNY_COVE, true).broken > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(real_counts_break_no_rule),
		cmocka_unit_test(the_rules_tell_real_hits_from_real_misses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
