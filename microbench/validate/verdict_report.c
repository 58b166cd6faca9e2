/*
 * Writes a verdict as a "verdict" record, and prints it. Both carry the evidence and a `run` line
 * that reproduces it, so that a user can check a finding before reporting it to the vendor.
 */
#include "microbench/validate/verdict_report.h"

#include "events/library.h"
#include "microbench/validate/suggestion.h"

#define INDENT "    "

static const char *const cause_names[] = {
	[CAUSE_DESCRIPTION] = "description",
	[CAUSE_SOFT_RANGE] = "soft-range",
	[CAUSE_IDENTITY] = "identity",
	[CAUSE_INSTABILITY] = "instability",
};

/* Why a kernel is left out: in a record, and on the screen. */
static const struct {
	const char *name, *words;
} excuses[] = {
	[EFFECT_ABSENT] = { "no-effect", "its cycles do not show its effect here" },
	[EFFECT_UNKNOWN] = { "untimed", "it could not be timed against its twin" },
	[EFFECT_CONTRADICTED] = { "branch-records", "the branch records show other mispredicts" },
};

static bool is_as_declared(const struct branch_opinion *opinion)
{
	return !opinion->other_branches && !opinion->fewer_mispredicts &&
	       !opinion->more_mispredicts;
}

static void record_definition(struct record *record, const struct verdict *verdict)
{
	const struct definition *definition = verdict->definition;
	const struct event *event = verdict->event;

	if (event->encoding_count)
		record_hex(record, "select", event->encodings[0].select);
	if (event->encoding_count && event->encodings[0].extra_msr)
		record_hex(record, "extra", event->extra);
	record_string(record, "unit", event->uncore.name);
	if (event->uncore.filter)
		record_hex(record, "filter", event->uncore.filter);
	event_source_record(record, definition->source);
	record_string(record, "errata", definition->errata);
	if (definition->deprecated)
		record_bool(record, "deprecated", true);
}

static void record_metric(struct record *record, const struct verdict *verdict)
{
	const struct metric_evidence *evidence = verdict->metric;

	record_bool(record, "metric", true);
	event_source_record(record, evidence->metric->source);
	if (*evidence->rule) {
		record_string(record, "rule", evidence->rule);
		record_string(record, "basis", basis_name(evidence->basis));
	}
	if (!verdict->kernel)
		return;
	record_begin_object(record, "events");
	for (size_t i = 0; i < evidence->event_count; i++)
		record_real(record, evidence->events[i]->name, evidence->counts[i]);
	record_end_object(record);
	record_begin_object(record, "values");
	for (size_t i = 0; i < evidence->value_count; i++)
		record_real(record, evidence->values[i].name, evidence->values[i].number);
	record_end_object(record);
}

static void record_opinion(struct record *record, const struct branch_opinion *opinion)
{
	record_begin_object(record, "branch_records");
	record_string(record, "bench", opinion->kernel);
	record_real(record, "taken", opinion->taken);
	if (opinion->has_mispredicts)
		record_real(record, "mispredicted", opinion->mispredicted);
	record_bool(record, "as_declared", is_as_declared(opinion));
	record_end_object(record);
}

static void record_evidence(struct record *record, const struct verdict *verdict)
{
	const struct rule *rule = verdict->rule;
	char text[400];

	record_string(record, "bench", verdict->kernel);
	if (rule) {
		format(text, sizeof(text), "%.*s", TEXT_ARG(rule->statement));
		record_string(record, "rule", text);
		format(text, sizeof(text), "%s:%u", rule->file, rule->line);
		record_string(record, "rule_at", text);
		record_string(record, "basis", basis_name(rule->basis));
		if (rule->borrowed)
			record_bool(record, "borrowed", true);
		if (rule->never_held)
			record_bool(record, "never_held", true);
	}
	if (amount_known(verdict->expected)) {
		record_begin_array(record, "expected");
		record_real(record, NULL, verdict->expected.low);
		record_real(record, NULL, verdict->expected.high);
		record_end_array(record);
	}
	record_real(record, "measured", verdict->measured);
	record_string(record, "reproduce", verdict->reproduce);
	if (verdict->opinion.kernel)
		record_opinion(record, &verdict->opinion);
}

static void record_left_out(struct record *record, const struct verdict *verdict)
{
	record_begin_object(record, "left_out");
	for (size_t i = 0; i < verdict->left_out_count; i++)
		record_string(record, verdict->left_out[i].kernel,
			      excuses[verdict->left_out[i].effect].name);
	record_end_object(record);
}

static void record_held(struct record *record, const struct verdict *verdict)
{
	record_begin_object(record, "held");
	for (size_t i = 0; i < verdict->held_count; i++) {
		const struct rule *rule = verdict->held[i];
		char place[64];

		format(place, sizeof(place), "%s:%u", rule->file, rule->line);
		record_hex(record, place, rule->digest);
	}
	record_end_object(record);
}

void verdict_record(const struct runner *runner, const struct verdict *verdict)
{
	struct record record;

	record_begin(&record, runner->output, "verdict");
	record_string(&record, "event", verdict_subject(verdict));
	record_string(&record, "verdict", verdict_name(verdict->kind));
	record_uint(&record, "cpu", runner->number);
	record_string(&record, "reason", *verdict->reason ? verdict->reason : NULL);
	if (verdict->kind == VERDICT_SUSPECT)
		record_string(&record, "cause", cause_names[verdict->cause]);
	if (verdict->metric)
		record_metric(&record, verdict);
	else
		record_definition(&record, verdict);
	record_uint(&record, "checks", verdict->checks);
	if (verdict->held_count)
		record_held(&record, verdict);
	if (verdict->left_out_count)
		record_left_out(&record, verdict);
	if (verdict->kernel)
		record_evidence(&record, verdict);
	suggestion_record(&record, verdict);
	if (*verdict->formula) {
		record_string(&record, "formula", verdict->formula);
		record_real(&record, "residual", verdict->residual);
	}
	if (verdict->idle_rate > 0)
		record_exact_real(&record, "idle_rate", verdict->idle_rate);
	if (verdict->repeats != REPEATS_UNKNOWN)
		record_bool(&record, "repeatable", verdict->repeats == REPEATS_EXACTLY);
	record_string(&record, "nature", verdict->nature);
	record_end(&record);
}

static void describe_expected(char *text, size_t size, struct amount expected)
{
	if (!__builtin_isfinite(expected.low))
		format_append(text, size, "at most %.3f", expected.high);
	else if (!__builtin_isfinite(expected.high))
		format_append(text, size, "at least %.3f", expected.low);
	else if (expected.low == expected.high)
		format_append(text, size, "%.3f", expected.low);
	else
		format_append(text, size, "%.3f to %.3f", expected.low, expected.high);
}

static void encoding_describe(char *text, size_t size, const struct event *event)
{
	static const struct {
		uint64_t bit;
		const char *name;
	} flags[] = { { SELECT_EDGE, "edge" },
		      { SELECT_INVERT, "inv" },
		      { SELECT_EQUAL, "eq" },
		      { SELECT_ANY_THREAD, "any" } };
	const uint64_t select = event->encodings[0].select;

	if (!event->encoding_count) {
		format_append(text, size, "a fixed counter");
		return;
	}
	if (event->uncore.unit) {
		format_append(text, size, "%s/config=0x%lx", event->uncore.name, select);
		if (event->uncore.filter)
			format_append(text, size, ",config1=0x%lx", event->uncore.filter);
		format_append(text, size, "/");
		return;
	}
	format_append(text, size, "event=0x%02lx umask=0x%02lx",
		      (select & 0xff) | (select >> 24 & 0xf00),
		      (select >> 8 & 0xff) | (select >> 32 & 0xff00));
	if (select & SELECT_THRESHOLD)
		format_append(text, size, " cmask=%lu", select >> 24 & 0xff);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (select & flags[i].bit)
			format_append(text, size, " %s", flags[i].name);
	if (event->encodings[0].extra_msr)
		format_append(text, size, ", MSR 0x%x=0x%lx", event->encodings[0].extra_msr,
			      event->extra);
}

/* A quantity's name is its words with underscores between. */
static void describe_quantity(char *text, size_t size, enum quantity quantity)
{
	format_append(text, size, "the");
	for (struct text rest = text_of(quantity_name(quantity)), word; rest.length;) {
		text_cut(&rest, '_', &word);
		format_append(text, size, " %.*s", TEXT_ARG(word));
	}
}

static void describe_side(char *text, size_t size, const struct verdict *verdict, bool on_right)
{
	bool first = true;

	for (unsigned i = 0; i < verdict->rule->term_count; i++) {
		const struct rule_term *term = &verdict->rule->terms[i];
		const double weight = __builtin_fabs(term->weight);

		if (term->on_right != on_right)
			continue;
		format_append(text, size, term->weight < 0 ? " minus " : first ? " " : " plus ");
		first = false;
		if (term->kind == TERM_CONSTANT)
			format_append(text, size, "%g an iteration", weight);
		else if (weight != 1)
			format_append(text, size, "%g times ", weight);
		if (term->kind == TERM_QUANTITY)
			describe_quantity(text, size, term->quantity);
		else if (term->kind == TERM_EVENT)
			format_append(text, size, "%s",
				      verdict->names[i] == verdict->event->name
					      ? "it"
					      : verdict->names[i]);
	}
}

static const char *const grounds[] = {
	[BASIS_ARCHITECTURAL] = "by the architecture",
	[BASIS_DESCRIBED] = "by the vendor's description",
	[BASIS_SOFT] = "as cores usually behave",
	[BASIS_IDENTITY] = "by what the events mean",
};

/* Such as: "by the vendor's description, it should equal the returns, within 1%". */
static void print_rule(const struct output *output, const struct verdict *verdict)
{
	static const char *const relations[] = {
		[RELATION_EQUAL] = "equal",
		[RELATION_AT_MOST] = "be at most",
		[RELATION_AT_LEAST] = "be at least",
	};
	const struct rule *rule = verdict->rule;
	char text[(RULE_TERMS + 2) * EVENT_NAME_BYTES];

	format(text, sizeof(text), "%s,",
	       rule->borrowed ? "by a rule for an earlier core" : grounds[rule->basis]);
	describe_side(text, sizeof(text), verdict, false);
	format_append(text, sizeof(text), " should %s", relations[rule->relation]);
	describe_side(text, sizeof(text), verdict, true);
	format_append(text, sizeof(text), ", within %g%% (%s:%u%s)", 100 * rule->relative,
		      rule->file, rule->line,
		      rule->never_held ? ", which has never held on the model" : "");
	print_wrapped(output, INDENT, text);
}

static void print_left_out(const struct output *output, const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->left_out_count; i++)
		print(output, INDENT "left out %s: %s\n", verdict->left_out[i].kernel,
		      excuses[verdict->left_out[i].effect].words);
}

static void print_opinion(const struct output *output, const struct branch_opinion *opinion)
{
	char text[200];

	format(text, sizeof(text), "the branch records of %s: %.2f taken", opinion->kernel,
	       opinion->taken);
	if (opinion->has_mispredicts)
		format_append(text, sizeof(text), ", %.2f of them mispredicted",
			      opinion->mispredicted);
	format_append(text, sizeof(text), ", %sas it declares",
		      is_as_declared(opinion) ? "" : "not ");
	print_wrapped(output, INDENT, text);
}

static void print_evidence(const struct output *output, const struct verdict *verdict)
{
	char text[400] = "counted with ";

	encoding_describe(text, sizeof(text), verdict->event);
	print_wrapped(output, INDENT, text);
	print_wrapped(output, INDENT, verdict->reason);
	if (verdict->rule)
		print_rule(output, verdict);
	format(text, sizeof(text), "on %s: %.3f an iteration, expected ", verdict->kernel,
	       verdict->measured);
	describe_expected(text, sizeof(text), verdict->expected);
	if (verdict->idle_rate > 0 && !text_is(text_of(verdict->kernel), IDLE_KERNEL))
		format_append(text, sizeof(text), " (less its idle rate, %.6f a tick of the TSC)",
			      verdict->idle_rate);
	print_wrapped(output, INDENT, text);
	if (verdict->opinion.kernel)
		print_opinion(output, &verdict->opinion);
	print_wrapped(output, INDENT, verdict->reproduce);
	suggestion_describe(text, sizeof(text), verdict);
	print_wrapped(output, INDENT, text);
}

static void print_metric_evidence(const struct output *output, const struct verdict *verdict)
{
	const struct metric_evidence *evidence = verdict->metric;
	char text[sizeof(evidence->rule) + 64];

	print_wrapped(output, INDENT, verdict->reason);
	format(text, sizeof(text), "%s, %s",
	       evidence->basis == BASIS_IDENTITY ? "by the vendor's method"
						 : grounds[evidence->basis],
	       evidence->rule);
	print_wrapped(output, INDENT, text);
	format(text, sizeof(text), "on %s: %.3f, expected ", verdict->kernel, verdict->measured);
	describe_expected(text, sizeof(text), verdict->expected);
	print_wrapped(output, INDENT, text);
	print(output, INDENT "its formula is wrong, or one of these events (an iteration):\n");
	for (size_t i = 0; i < evidence->event_count; i++) {
		char lead[32] = INDENT "         -  ";

		if (__builtin_isfinite(evidence->counts[i]))
			format(lead, sizeof(lead), INDENT "%10.3f  ", evidence->counts[i]);
		format(text, sizeof(text), "%s: ", evidence->events[i]->name);
		encoding_describe(text, sizeof(text), evidence->events[i]);
		print_wrapped(output, lead, text);
	}
	print_wrapped(output, INDENT, verdict->reproduce);
}

void verdict_print(const struct output *output, const struct verdict *verdict)
{
	char lead[16], text[400];

	format(lead, sizeof(lead), "%-13s ", verdict_name(verdict->kind));
	format(text, sizeof(text), "%s", verdict_subject(verdict));
	if (verdict->kind == VERDICT_SKIPPED)
		format_append(text, sizeof(text), ": %s", verdict->reason);
	else if (verdict->metric && verdict->kind == VERDICT_CONFIRMED)
		format_append(text, sizeof(text), ": %.3f on %s", verdict->measured,
			      verdict->kernel);
	else if (verdict->metric && verdict->kind == VERDICT_CHARACTERISED)
		format_append(text, sizeof(text), ": up to %.3f, on %s", verdict->measured,
			      verdict->kernel);
	else if (verdict->kind != VERDICT_CONFIRMED && *verdict->formula)
		format_append(text, sizeof(text), " = %s (residual %.0f%%)", verdict->formula,
			      100 * verdict->residual);
	else if (verdict->kind == VERDICT_CHARACTERISED && verdict->idle_rate > 0)
		format_append(text, sizeof(text), ": %.6f a tick of the TSC when idle",
			      verdict->idle_rate);
	print_wrapped(output, lead, text);
	if (verdict->kind <= VERDICT_SUSPECT && verdict->metric)
		print_metric_evidence(output, verdict);
	else if (verdict->kind <= VERDICT_SUSPECT)
		print_evidence(output, verdict);
	else if (!is_as_declared(&verdict->opinion))
		print_opinion(output, &verdict->opinion);
	print_left_out(output, verdict);
}

void rules_origin_record(struct record *record, const struct rules *rules)
{
	record_bool(record, "own_rules", !rules->none_of_its_own);
	record_string(record, "borrowed_from", rules_lender(rules));
}

void rules_origin_print(const struct output *output, const struct rules *rules)
{
	if (rules_lender(rules))
		print(output, "This core has no rules of its own. %s's were used, as soft ones.\n",
		      rules_lender(rules));
	else if (rules->none_of_its_own)
		print(output, "This core has no rules of its own, so few events were checked.\n");
}
