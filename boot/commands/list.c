/*
 * `list` and `describe`: show the benchmarks, events, presets and metrics that a core has, in a
 * line each or in full. Both write the same "event" and "formula" records.
 */
#include "boot/command.h"
#include "boot/commands/field.h"
#include "boot/commands/loaded_metrics.h"
#include "events/generic.h"
#include "events/library.h"
#include "events/names.h"
#include "events/syntax.h"
#include "lib/format.h"
#include "lib/record.h"
#include "microbench/kernels/kernel_list.h"
#include "microbench/measure/selection.h"
#include "pmu/uncore/uncore.h"

/* A name is in every category of which it contains a word. */
static const struct {
	const char *name, *words;
} categories[] = {
	{ "program",
	  "inst uops ops_ fp_ flops sse simd x87 arith div unhalted cpu-cycles ref-cycles" },
	{ "memory", "cache l1 l2 l3 llc tlb mem load store offcore ocr. page prefetch dram ls_" },
	{ "stalls", "stall bound cycle_activity idq_ bubble recovery machine_clears" },
	{ "branches", "branch br_ brn baclear btb bpu bp_ mispred" },
	{ "resources", "resource port dispatch slots full token rs_ rat_ div" },
};

static bool selects(struct text pattern, const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(categories); i++) {
		struct text words = text_of(categories[i].words), word;

		if (!text_is(pattern, categories[i].name))
			continue;
		while (words.length) {
			text_cut(&words, ' ', &word);
			if (text_matches(word, text_of(name)))
				return true;
		}
	}
	return name && text_matches(pattern, text_of(name));
}

/* Those of its uncore unit, if it has one. */
static uint64_t counters_of(const struct event *event)
{
	return event->counters | event->precise_counters | event->uncore.counters;
}

static bool has_extra(const struct event *event)
{
	return event->encoding_count && (event->extra || event->encodings[0].extra_msr);
}

static void record_event(const struct runner *runner, const struct event *event, const char *alias)
{
	struct record record;

	record_begin(&record, runner->output, "event");
	record_string(&record, "name", event->name);
	record_uint(&record, "cpu", runner->number);
	if (event->encoding_count)
		record_hex(&record, "select", event->encodings[0].select);
	if (has_extra(event))
		record_hex(&record, "extra", event->extra);
	record_hex(&record, "counters", counters_of(event));
	record_string(&record, "unit", event->uncore.unit ? event->uncore.unit->name : NULL);
	if (event->uncore.unit && event->uncore.filter_bits)
		record_hex(&record, "filter", event->uncore.filter);
	if (event->uncore.unit && event->uncore.one_box)
		record_uint(&record, "box", event->uncore.box);
	if (event->uncore.unit && event->scale)
		record_uint(&record, "scale", event->scale);
	record_string(&record, "absent", counters_of(event) ? NULL : event->absent);
	if (event->precise_only)
		record_bool(&record, "precise_only", true);
	record_string(&record, "note", event->caveat);
	record_string(&record, "alias", alias);
	record_string(&record, "vendor_name", event->vendor_name);
	record_string(&record, "description", event->description);
	if (event->source) {
		event_source_record(&record, event->source);
		record_string(&record, "errata", event->errata);
		record_bool(&record, "deprecated", event->deprecated);
	}
	record_end(&record);
}

/* One that this core cannot count gets no record. */
static void list_event(struct app *app, const struct generic_event *entry)
{
	const char *description;
	const char *sum = uncore_sum(&app->runner->cpu, text_of(entry->name), &description);
	struct event event;
	struct error error;
	char lead[EVENT_NAME_BYTES], text[800];

	format(text, sizeof(text), "%.300s", entry->description);
	if (entry->alias)
		format_append(text, sizeof(text), "; also '%s'", entry->alias);

	if (!event_parse(&app->runner->pmu.target, text_of(entry->name), &event, &error)) {
		format_append(text, sizeof(text), " [not here: %s]", error.message);
	} else if (!counters_of(&event) && sum) {
		format_append(text, sizeof(text), " [%s]", sum);
	} else if (!counters_of(&event)) {
		format_append(text, sizeof(text), " [not here: %s]", event.absent);
	} else {
		if (event.vendor_name)
			format_append(text, sizeof(text), " [%s]", event.vendor_name);
		if (event.precise_only)
			format_append(text, sizeof(text), " [only for 'profile --precise']");
		event.description = entry->description;
		record_event(app->runner, &event, entry->alias);
	}

	const bool own_line = text_of(entry->name).length > 22;

	if (own_line)
		print(app->output, "  %s\n", entry->name);
	format(lead, sizeof(lead), "  %-22s ", own_line ? "" : entry->name);
	print_wrapped(app->output, lead, text);
}

static bool list_if_selected(struct app *app, struct text pattern,
			     const struct generic_event *entry)
{
	if (!selects(pattern, entry->name) && !selects(pattern, entry->alias))
		return false;
	list_event(app, entry);
	return true;
}

/* @pattern may also be a category, such as "memory". */
static void list_events(struct app *app, struct text pattern)
{
	struct name_cursor cursor = { 0 };
	struct definition found;
	bool any = false;

	for (size_t i = 0; generic_event(i); i++)
		any |= list_if_selected(app, pattern, generic_event(i));
	for (size_t i = 0; cache_event(i); i++)
		any |= list_if_selected(app, pattern, cache_event(i));
	for (size_t i = 0; uncore_event(i); i++)
		any |= list_if_selected(app, pattern, uncore_event(i));
	while (names_next(&app->runner->pmu.target, &cursor, &found))
		any |= list_if_selected(
			app, pattern,
			&(struct generic_event){ found.name, NULL, found.description });
	if (!any)
		print(app->output, "No events match '%.*s'.\n", TEXT_ARG(pattern));
}

static void print_encoding(const struct output *output, const struct event *event, unsigned index)
{
	const uint64_t select = event->encodings[index].select;

	if (event->uncore.name) { /* whose fields need not be where the core has them */
		print(output, "  select    0x%lx\n", select);
		return;
	}
	print(output, "  select    0x%lx: event=0x%lx umask=0x%lx cmask=%lu%s%s%s%s\n", select,
	      bits(select, 35, 32) << 8 | bits(select, 7, 0),
	      bits(select, 47, 40) << 8 | bits(select, 15, 8), bits(select, 31, 24),
	      select & SELECT_INVERT ? " inv" : "", select & SELECT_EDGE ? " edge" : "",
	      select & SELECT_ANY_THREAD ? " any" : "", select & SELECT_EQUAL ? " eq" : "");
	if (event->encodings[index].extra_msr)
		print(output, "            with MSR 0x%x = 0x%lx\n",
		      event->encodings[index].extra_msr, event->extra);
}

static void print_uncore(const struct output *output, const struct event *event)
{
	const struct uncore_use *use = &event->uncore;

	if (use->filter_bits)
		print(output, "  filter    0x%lx, as perf's config1\n", use->filter);
	if (use->one_box)
		print(output, "  box       %u alone\n", use->box);
	if (event->scale)
		print(output, "  scale     each count is %u bytes\n", event->scale);
}

static void describe_event(struct app *app, const struct event *event)
{
	const struct output *output = app->output;
	char counters[256] = "";

	print(output, "%s\n", event->name);
	print_field(output, "  ", event->description);
	print_field(output, "  is        ", event->vendor_name);
	for (unsigned i = 0; i < event->encoding_count; i++)
		print_encoding(output, event, i);
	if (event->uncore.unit)
		print_uncore(output, event);
	for_each_bit(bit, counters_of(event))
		format_append(counters, sizeof(counters), "%s ",
			      event_counter_name(event, bit).text);
	print_field(output, "  counters  ", counters);
	print_field(output, "  not here  ", counters_of(event) ? NULL : event->absent);
	if (event->source)
		print(output, "  source    %s %s\n", event->source->name,
		      event->source->version ? event->source->version : "");
	print_field(output, "  errata    ", event->errata);
	print_field(output, "  note      ", event->caveat);
	if (event->alone)
		print(output, "  No other general counter may run beside it.\n");
	if (event->precise_only)
		print(output, "  It counts under precise sampling only.\n");
	if (event->deprecated)
		print(output, "  Its source calls it deprecated.\n");
	record_event(app->runner, event, NULL);
}

static void record_formula(const struct output *output, const struct formula *formula,
			   const char *text)
{
	struct record record;

	record_begin(&record, output, "formula");
	record_string(&record, "name", formula->name);
	record_string(&record, "kind", formula->kind == FORMULA_SUM ? "preset" : "metric");
	record_string(&record, "description", formula->description);
	record_string(&record, "formula", formula->sum ? text : NULL);
	record_string(&record, "reason", formula->sum ? NULL : formula->events[0].absent);
	record_end(&record);
}

static void show_formula(const struct output *output, const struct formula *formula)
{
	char lead[EVENT_NAME_BYTES], text[FORMULA_TEXT_BYTES], line[2 * FORMULA_TEXT_BYTES];

	formula_format(formula, text);
	record_formula(output, formula, text);
	format(lead, sizeof(lead), "  %-20s ", formula->name);
	if (formula->sum)
		format(line, sizeof(line), "%s [%s]", formula->description, text);
	else
		format(line, sizeof(line), "%s [not here: %s]", formula->description,
		       formula->events[0].absent);
	print_wrapped(output, lead, line);
}

/* Returns how many it showed. */
static size_t list_formulas(struct app *app, enum formula_kind kind, struct text pattern)
{
	struct formula formula;
	struct error error;
	const char *name;
	size_t shown = 0;

	for (size_t i = 0; (name = formula_name(kind, i)); i++) {
		if (library_find_metric(app->runner->pmu.target.library, text_of(name)))
			continue; /* the loaded one takes its place */
		if (!formula_parse(&app->runner->pmu.target, text_of(name), &formula, &error)) {
			app_report(app, app->line, &error);
		} else if (text_matches(pattern, text_of(name)) ||
			   text_matches(pattern, text_of(formula.description))) {
			show_formula(app->output, &formula);
			shown++;
		}
	}
	return shown;
}

static void list_presets(struct app *app, struct text pattern)
{
	if (!list_formulas(app, FORMULA_SUM, pattern))
		print(app->output, "No presets match '%.*s'.\n", TEXT_ARG(pattern));
}

static void list_metrics(struct app *app, struct text pattern)
{
	size_t shown = list_formulas(app, FORMULA_RATIO, pattern);

	if (text_matches(pattern, text_of(TOPDOWN_NAME))) {
		print(app->output, "  %-20s All four tma_ metrics, from one pass\n", TOPDOWN_NAME);
		shown++;
	}
	if (!loaded_metrics_list(app->runner, pattern) && !shown)
		print(app->output, "No metrics match '%.*s'.\n", TEXT_ARG(pattern));
}

static void describe_formula(struct app *app, const struct formula *formula)
{
	show_formula(app->output, formula);
	for (unsigned i = 0; formula->sum && i < formula->count; i++) {
		const struct event *event = &formula->events[i];

		if (event->encoding_count)
			print(app->output, "    %s: select 0x%lx\n", event->name,
			      event->encodings[0].select);
		else
			print(app->output, "    %s: a fixed counter\n", event->name);
	}
}

#define TOPICS "benchmarks|events|presets|metrics"

static void list_benchmarks(struct app *app, struct text pattern)
{
	kernels_list(app->output, pattern);
}

static const struct topic {
	const char *name;
	void (*list)(struct app *app, struct text pattern);
} topics[] = {
	{ "benchmarks", list_benchmarks },
	{ "events", list_events },
	{ "presets", list_presets },
	{ "metrics", list_metrics },
};

struct list_line {
	const struct topic *topic;
	struct text pattern;
};

static bool parse_list(const struct app *app, struct args *args, void *parsed, struct error *error)
{
	struct list_line *line = parsed;

	(void)app;
	if (!args_finish(args, 2, error))
		return false;
	if (!args->count)
		return fail(error, "say what to list: " TOPICS);
	line->pattern = args->count > 1 ? args->words[1] : text_of("");
	for (line->topic = topics; line->topic < topics + ARRAY_SIZE(topics); line->topic++)
		if (text_is(args->words[0], line->topic->name))
			return true;
	return fail(error, "unknown topic '%.*s'; expected " TOPICS, TEXT_ARG(args->words[0]));
}

static bool list(struct app *app, void *parsed, struct error *error)
{
	const struct list_line *line = parsed;

	(void)error;
	line->topic->list(app, line->pattern);
	return true;
}

const struct command list_command = {
	.name = "list",
	.usage = TOPICS " [PATTERN]",
	.summary = "List names that contain PATTERN, or match it if it has * or ?",
	.example = "list events branch*",
	.reach = REACH_ANY_CPU,
	.parsed_bytes = sizeof(struct list_line),
	.parse = parse_list,
	.execute = list,
};

static bool describe_one(struct app *app, struct text name, struct error *error)
{
	static struct formula formula;
	const struct event *event = &formula.events[0];
	const struct metric *metric = library_find_metric(app->runner->pmu.target.library, name);
	const bool parsed = formula_parse(&app->runner->pmu.target, name, &formula, error);

	/* Older files have metrics with the names of events, such as "Instructions". */
	if (metric)
		loaded_metric_describe(app->runner, metric);
	if (metric && (!parsed || formula.kind != FORMULA_EVENT))
		return true;
	if (!parsed)
		return loaded_metrics_list_group(app->runner, name) ||
		       (app->allow_unknown_events && error->code == ERROR_UNKNOWN_EVENT);
	if (formula.kind != FORMULA_EVENT)
		describe_formula(app, &formula);
	else if (event->encoding_count || event->counters || event->uncore.unit || event->is_tsc)
		describe_event(app, event);
	else
		return fail(error, "event '%.*s': %s", TEXT_ARG(name), event->absent);
	return true;
}

static bool parse_describe(const struct app *app, struct args *args, void *parsed,
			   struct error *error)
{
	(void)app;
	if (!args_finish(args, args->count, error))
		return false;
	*(struct args *)parsed = *args;
	return args->count || fail(error, "say which events to describe; see 'list events'");
}

/* The names are looked up only here, so that a bad one does not keep the others from showing. */
static bool describe(struct app *app, void *parsed, struct error *error)
{
	const struct args *names = parsed;
	struct error later;
	bool good = true;

	for (size_t i = 0; i < names->count; i++) {
		if (good)
			good = describe_one(app, names->words[i], error);
		else if (!describe_one(app, names->words[i], &later))
			error_append(error, "; %s", later.message);
	}
	return good;
}

const struct command describe_command = {
	.name = "describe",
	.usage = "EVENT...",
	.summary = "Show each event's encoding, counters, source and errata, or a metric's formula",
	.example = "describe branch-misses cycles:c=1",
	.reach = REACH_ANY_CPU,
	.parsed_bytes = sizeof(struct args),
	.parse = parse_describe,
	.execute = describe,
};
