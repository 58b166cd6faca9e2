/*
 * Pins the events that each pattern of the built-in rules matches, in libpfm4's tables and in the
 * corpus. A pattern that takes in one event too many accuses it on every machine, and the model
 * cannot show that for an event that it lacks. So when a list changes, read the vendor's
 * description of each new name against the rule, and only then copy the new list over the old.
 */
#include "harness/unit/event_target.h"

#include <stdio.h>
#include <stdlib.h>

#include "events/catalogue.h"
#include "events/catalogue_data.h"
#include "events/library.h"
#include "events/names.h"
#include "harness/unit/corpus.h"
#include "lib/format.h"
#include "microbench/validate/rules.h"
#include "scripts/linux/libc.h"

#define PINNED_LIBPFM4 "4.13.0-*" /* other versions have other tables */
#define CAMPAIGN       "harness/stress/true_events.txt"
#define COLUMNS	       100

static struct match {
	char pattern[100]; /* after the name of its rules file */
	char event[EVENT_NAME_BYTES];
} matches[50000];
static size_t match_count;

static const char *program; /* the new lists are written beside it */

static void match_event(const struct rule *rule, const char *event)
{
	for (struct text names = rule->terms[0].names, name; names.length;) {
		text_cut(&names, '|', &name);
		if (text_is(name, event) || !text_glob(name, text_of(event)))
			continue;
		assert_true(match_count < ARRAY_SIZE(matches));

		struct match *match = &matches[match_count++];

		format(match->pattern, sizeof(match->pattern), "%s %.*s", rule->file,
		       TEXT_ARG(name));
		format(match->event, sizeof(match->event), "%s", event);
	}
}

/* Like `validate`, this takes the loaded events if there are any, else the built-in ones. */
static void match_all(const struct event_target *target)
{
	struct rules rules = { .memory = &host_memory, .uarch = target->cpu->uarch };
	struct definition definition;
	struct error error;

	assert_true(rules_add_built_in(&rules, &error));
	for (struct name_cursor cursor = { 0 }; names_next(target, &cursor, &definition);) {
		if (definition.unit ||
		    (target->library && !library_find(target->library, text_of(definition.name))))
			continue;
		for (const struct rule *rule = rules.first; rule; rule = rule->next)
			match_event(rule, definition.name);
	}
	rules_free(&rules);
}

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return strcmp(a->pattern, b->pattern) ?: strcmp(a->event, b->event);
}

/* The length of a name up to and with its last dot; 0 without one. */
static int stem_of(const char *event)
{
	return strrchr(event, '.') ? (int)(strrchr(event, '.') + 1 - event) : 0;
}

/* Each pattern, then its events. ".B" after "A.A" stands for "A.B". */
static void write_matches(FILE *file)
{
	const struct match *last = &(struct match){ 0 };
	int column = 0;

	qsort(matches, match_count, sizeof(*matches), compare_matches);
	fputs("# What each pattern matches, from test_rule_patterns.c. In \"A.B .C\", .C is A.C.",
	      file);
	for (const struct match *match = matches; match < matches + match_count; last = match++) {
		const bool new_pattern = strcmp(match->pattern, last->pattern);
		const int stem = stem_of(match->event);
		const bool same_stem = !new_pattern && stem && stem == stem_of(last->event) &&
				       !strncmp(match->event, last->event, (size_t)stem);
		const char *word = match->event + (same_stem ? stem - 1 : 0);

		if (!compare_matches(match, last))
			continue;
		if (new_pattern)
			fprintf(file, "\n%s", match->pattern);
		if (new_pattern || column + strlen(word) >= COLUMNS)
			column = fprintf(file, "\n   ") - 1;
		column += fprintf(file, " %s", word);
	}
	fputc('\n', file);
	match_count = 0;
}

static void assert_pinned(const char *name)
{
	char pinned[100], found[256], command[512];

	format(pinned, sizeof(pinned), "harness/unit/patterns/%s.txt", name);
	format(found, sizeof(found), "%s-%s.txt", program, name);

	FILE *file = fopen(found, "w");

	assert_non_null(file);
	write_matches(file);
	assert_int_equal(fclose(file), 0);
	format(command, sizeof(command), "diff -u -F '^[a-z]' %s %s >&2", pinned, found);
	if (system(command))
		fail_msg("%s differs from %s", found, pinned);
}

static void patterns_in_the_built_in_tables(void **state)
{
	if (!text_glob(text_of(PINNED_LIBPFM4), text_of(catalogue_version)))
		skip();
	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		for_each_row(table, core_designs[uarch]->libpfm4) {
			const struct event_target target = target_with_table(uarch, table);

			if (!table->unit)
				match_all(&target);
		}
	}
	assert_pinned("built-in");
}

/* A row of the campaign's table, whose CPU is then the fake one. False past the last. */
static bool next_case(FILE *table, char source[100], struct cpu_info *cpu)
{
	char line[256], dump[100];
	unsigned index, leaf, eax;
	int end;

	while (fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%99[^# \n] %*u %90s %u%n", source, dump, &index, &end) != 3)
			continue;
		format_append(dump, sizeof(dump), ".txt");
		fake_cpu_from_corpus(dump, index);
		for (const char *at = line + end; sscanf(at, "%x=%x%n", &leaf, &eax, &end) == 2;
		     at += end)
			fake_leaf(leaf, 0)->eax = eax;
		cpu_detect(cpu);
		return true;
	}
	return false;
}

/* Loading also shows that the campaign has the right CPU for the file. */
static void match_file(const struct cpu_info *cpu, const char *source)
{
	struct event_target target = target_of(cpu->uarch);
	struct library *library = library_create(&host_memory);

	target.cpu = cpu;
	target.library = library;
	load_path(&target, corpus_path("events", source), false, library);
	match_all(&target);
	library_destroy(library);
}

static void patterns_in_the_corpus(void **state)
{
	need_corpus();

	FILE *table = fopen(CAMPAIGN, "r");
	struct cpu_info cpu;
	char source[100];

	assert_non_null(table);
	while (next_case(table, source, &cpu)) {
		if (strchr(source, '/'))
			match_file(&cpu, source);
		else
			assert_string_equal(catalogue_table_name(&cpu, false), source);
	}
	fclose(table);
	assert_pinned("corpus");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_in_the_built_in_tables),
		cmocka_unit_test(patterns_in_the_corpus),
	};

	program = argv[0];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
