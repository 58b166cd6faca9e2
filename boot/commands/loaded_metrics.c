/*
 * Shows loaded metrics, and writes their "formula" records. Each is resolved as a run would resolve
 * it, so that one that this core cannot compute is listed with the reason.
 */
#include "boot/commands/loaded_metrics.h"

#include "boot/commands/field.h"
#include "events/library.h"
#include "events/resolve.h"
#include "lib/format.h"
#include "lib/record.h"
#include "microbench/measure/selection.h"

#define NAME_WIDTH 20

/* Intel's full formulas run to many screens. */
static const char *shown_formula(const struct metric *metric)
{
	return metric->short_formula ?: metric->formula;
}

static void record_metric(const struct runner *runner, const struct metric *metric,
			  const char *reason)
{
	struct record record;

	record_begin(&record, runner->output, "formula");
	record_string(&record, "name", metric->name);
	record_string(&record, "kind", "metric");
	record_uint(&record, "cpu", runner->number);
	record_string(&record, "vendor_name", metric->vendor_name);
	record_string(&record, "description", metric->description);
	record_string(&record, "formula", reason ? NULL : shown_formula(metric));
	record_string(&record, "reason", reason);
	record_string(&record, "threshold", metric->threshold);
	record_real(&record, "scale", metric->scale);
	record_string(&record, "unit", metric->unit);
	record_string(&record, "groups", metric->groups);
	if (metric->level)
		record_uint(&record, "level", metric->level);
	record_string(&record, "parent", metric->parent);
	event_source_record(&record, metric->source);
	record_end(&record);
}

/* NULL if the metric can be computed. */
static const char *reason_against(const struct runner *runner, const struct metric *metric,
				  struct error *why)
{
	const struct metric_scope scope = runner_metric_scope(runner);

	return metric_is_computable(&scope, metric, why) ? NULL : why->message;
}

static struct text first_sentence(const char *description)
{
	size_t length = 0;

	while (description[length] &&
	       !(description[length] == '.' && description[length + 1] == ' ' &&
		 description[length + 2] != to_lower(description[length + 2])))
		length++;
	return (struct text){ description, MIN(length, 300) };
}

static void list_metric(const struct runner *runner, const struct metric *metric)
{
	const bool own_line = text_of(metric->name).length > NAME_WIDTH;
	struct error why;
	const char *reason = reason_against(runner, metric, &why);
	char lead[NAME_WIDTH + 4], text[800];

	format(text, sizeof(text), "%.*s", TEXT_ARG(first_sentence(metric->description)));
	if (reason)
		format_append(text, sizeof(text), " [not here: %s]", reason);
	if (own_line)
		print(runner->output, "  %s\n", metric->name);
	format(lead, sizeof(lead), "  %-*s ", NAME_WIDTH, own_line ? "" : metric->name);
	print_wrapped(runner->output, lead, text);
	record_metric(runner, metric, reason);
}

/* Without those that only mark a node's place in the tree, or one of TMA's issues. */
static void list_groups(const struct runner *runner)
{
	const struct metric *metric;
	char names[4 * KIB] = "";
	const struct metric listed = { .groups = names };

	for (size_t i = 0; (metric = library_metric_at(runner->pmu.target.library, i)); i++) {
		struct text rest = text_of(metric->groups), group;

		while (rest.length) {
			text_cut(&rest, ';', &group);
			group = text_trim(group);
			if (group.length && !text_glob(text_of("*_group"), group) &&
			    !text_glob(text_of("tma_issue*"), group) &&
			    !metric_in_group(&listed, group))
				format_append(names, sizeof(names), "%s%.*s", names[0] ? "; " : "",
					      TEXT_ARG(group));
		}
	}
	if (names[0])
		print_wrapped(runner->output, "Groups: ", names);
}

size_t loaded_metrics_list_group(const struct runner *runner, struct text group)
{
	const struct metric *metric;
	size_t shown = 0;

	for (size_t i = 0; (metric = library_metric_at(runner->pmu.target.library, i)); i++) {
		if (metric_in_group(metric, group)) {
			list_metric(runner, metric);
			shown++;
		}
	}
	return shown;
}

size_t loaded_metrics_list(const struct runner *runner, struct text pattern)
{
	const struct metric *metric;
	size_t shown = 0;

	for (size_t i = 0; (metric = library_metric_at(runner->pmu.target.library, i)); i++) {
		if (text_matches(pattern, text_of(metric->name)) ||
		    text_matches(pattern, text_of(metric->vendor_name ?: "")) ||
		    text_matches(pattern, text_of(metric->description)) ||
		    metric_in_group(metric, pattern)) {
			list_metric(runner, metric);
			shown++;
		}
	}
	if (!pattern.length)
		list_groups(runner);
	return shown;
}

static void print_events(const struct runner *runner, const struct metric *metric)
{
	const struct metric_scope scope = runner_metric_scope(runner);
	struct resolved_metric resolved;
	struct error ignored;

	if (!metric_resolve(&scope, metric, metric->formula, text_of(""), &resolved, &ignored))
		return;
	for (unsigned i = 0; i < resolved.event_count; i++)
		print(runner->output, "  %-9s %s\n", i ? "" : "events", resolved.events[i].name);
	resolved_metric_free(&resolved);
}

void loaded_metric_describe(const struct runner *runner, const struct metric *metric)
{
	const struct output *output = runner->output;
	struct error why;
	const char *reason = reason_against(runner, metric, &why);

	print(output, "%s\n", metric->name);
	print_field(output, "  ", metric->description);
	print_field(output, "  also      ", metric->vendor_name);
	print_field(output, "  formula   ", shown_formula(metric));
	if (metric->scale != 1 || metric->unit[0])
		print(output, "  scale     %g %s\n", metric->scale, metric->unit);
	print_field(output, "  threshold ", metric->threshold);
	if (metric->level)
		print(output, "  level     %u%s%s\n", metric->level,
		      metric->parent ? ", under " : "", metric->parent ?: "");
	print_field(output, "  groups    ", metric->groups);
	print_events(runner, metric);
	print_field(output, "  not here  ", reason);
	print(output, "  source    %s %s\n", metric->source->name, metric->source->version ?: "");
	record_metric(runner, metric, reason);
}
