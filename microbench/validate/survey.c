/*
 * Writes the "suite" and "survey" records. A boot on real silicon is scarce, so every count that a
 * verdict rests on is kept, and the host can judge again by better rules.
 *
 * Each record costs a flush of the stick. So an event's counts on all kernels make one record, and
 * the probes for one verdict another.
 */
#include "microbench/validate/survey.h"

#include <string.h>

#include "events/library.h"
#include "events/names.h"
#include "lib/x86/cpu_decode.h"
#include "microbench/validate/metric_rules.h"
#include "pmu/uncore/uncore.h"

#define PENDING_PROBES 64

/* clang-format off */
#define FIELD(type, name, member) { name, offsetof(type, member), sizeof(((type *)0)->member) }
#define CORE(name, member)	  FIELD(struct runner, name, member)
#define DEFINITION(member)	  FIELD(struct definition, #member, member)
/* clang-format on */

/* What events/ and the judging code ask of a core, beside its names and features. */
const struct stored_field stored_core_fields[] = {
	CORE("vendor", cpu.vendor),
	CORE("family", cpu.family),
	CORE("model", cpu.model),
	CORE("stepping", cpu.stepping),
	CORE("microcode", cpu.microcode),
	CORE("core_type", cpu.core_type),
	CORE("native_model", cpu.native_model),
	CORE("modelled", cpu.modelled),
	CORE("tsc_hz", cpu.tsc_hz),
	CORE("l1i", cpu.l1i.bytes),
	CORE("l1d", cpu.l1d.bytes),
	CORE("l2", cpu.l2.bytes),
	CORE("l3", cpu.l3.bytes),
	CORE("threads_per_core", cpu.topology.threads_per_core),
	CORE("perfmon_v2_counters", cpu.pmu_leaves.amd.ebx),
	CORE("pmu", pmu.caps.kind),
	CORE("counters", pmu.caps.counters),
	CORE("unreliable", pmu.caps.unreliable),
	CORE("busy", pmu.busy),
	CORE("unwritable", pmu.unwritable),
	CORE("stuck", pmu.stuck),
	CORE("wrong", pmu.wrong),
	CORE("event_counters", pmu.target.counters),
	CORE("select_bits", pmu.target.select_bits),
	CORE("architectural", pmu.target.architectural),
	CORE("instructions_wrong", pmu.target.instructions_wrong),
	{ 0 },
};

const struct stored_field stored_definition_fields[] = {
	DEFINITION(extra),
	DEFINITION(filter),
	DEFINITION(filter_bits),
	DEFINITION(counters),
	DEFINITION(pinned),
	DEFINITION(alone),
	DEFINITION(any_thread_fixed),
	DEFINITION(deprecated),
	DEFINITION(precise_only),
	{ 0 },
};

struct probe {
	struct event event;
	bool refused; /* then only the counter of @counts is valid */
	size_t kernel;
	enum effort effort;
	struct slope_counts counts;
};

struct survey_log {
	const struct suite *suite;
	const struct validation *validation;
	bool has_suite_record;

	struct event judged; /* a copy, since a repair changes it; with no name if there is none */
	struct probe probes[PENDING_PROBES];
	size_t probe_count;

	struct {
		enum status status;
		uint64_t raw[2 * SURVEY_REPEATS], ticks[2 * SURVEY_REPEATS];
	} signatures[SET_EVENTS][SUITE_KERNELS];
};

static void record_fields(struct record *record, const struct stored_field *fields,
			  const void *from)
{
	for (const struct stored_field *field = fields; field->name; field++) {
		uint64_t value = 0;

		memcpy(&value, (const char *)from + field->offset, field->bytes);
		if (value)
			record_hex(record, field->name, value);
	}
}

/* Designs and features go by name, since a later version numbers them differently. */
static void record_core(struct record *record, const struct runner *runner)
{
	const struct cpu_info *cpu = &runner->cpu;

	record_begin_object(record, "core");
	record_string(record, "vendor_id", cpu->vendor_id);
	record_string(record, "design", design_identities[cpu->uarch].name);
	record_string(record, "core_name", cpu->core_name);
	record_string(record, "code_name", cpu->code_name);
	record_string(record, "absent", runner->pmu.caps.absent);
	record_fields(record, stored_core_fields, runner);
	record_begin_array(record, "features");
	for_each_bit(feature, cpu->features)
		record_string(record, NULL, cpu_feature_name(feature));
	record_end_array(record);
	record_end_object(record);
}

static void record_kernel(struct record *record, const struct suite_kernel *member)
{
	const struct kernel *kernel = member->kernel;

	record_begin_object(record, NULL);
	record_string(record, "name", kernel->name);
	record_uint(record, "iterations", member->iterations);
	record_uint(record, "size", member->size);
	record_string(record, "twin", kernel->predictable_twin);
	record_begin_object(record, "does");
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
		const struct amount amount = kernel->does[quantity];

		if (amount.low == 0 && amount.high == 0)
			continue;
		record_begin_array(record, quantity_name(quantity));
		record_exact_real(record, NULL, amount.low);
		record_exact_real(record, NULL, amount.high);
		record_end_array(record);
	}
	record_end_object(record);
	record_end_object(record);
}

/* A source is stated only where it is not that of the entry before. */
static void record_definition(struct record *record, const struct definition *definition,
			      const struct event_source *last_source)
{
	record_begin_object(record, NULL);
	record_string(record, "name", definition->name);
	if (definition->source != last_source)
		event_source_record(record, definition->source);
	record_string(record, "unit", definition->unit);
	record_string(record, "errata", definition->errata);
	record_string(record, "refusal", definition->refusal);
	record_begin_array(record, "encodings");
	for (unsigned i = 0; i < definition->encoding_count; i++) {
		record_begin_array(record, NULL);
		record_hex(record, NULL, definition->encodings[i].select);
		if (definition->encodings[i].extra_msr)
			record_hex(record, NULL, definition->encodings[i].extra_msr);
		record_end_array(record);
	}
	record_end_array(record);
	record_fields(record, stored_definition_fields, definition);
	record_end_object(record);
}

/* The loaded ones, else the built-in. Selected or not: a rule or a repair may turn to any. */
static void record_definitions(struct record *record, const struct event_target *target,
			       bool uncore)
{
	const struct event_source *source = NULL;
	const bool loaded = library_at(target->library, 0);
	struct name_cursor cursor = { 0 };
	struct definition definition;

	record_begin_array(record, "definitions");
	while ((!loaded || library_at(target->library, cursor.loaded)) &&
	       names_next(target, &cursor, &definition)) {
		if (definition.unit && !uncore)
			continue;
		record_definition(record, &definition, source);
		source = definition.source;
	}
	record_end_array(record);
}

/* All of them, since one formula may name another. */
static void record_metrics(struct record *record, const struct library *library)
{
	const struct event_source *source = NULL;
	const struct metric *metric;

	record_begin_array(record, "metrics");
	for (size_t i = 0; (metric = library_metric_at(library, i)); i++) {
		record_begin_object(record, NULL);
		record_string(record, "name", metric->name);
		record_string(record, "vendor_name", metric->vendor_name);
		if (metric->source != source)
			event_source_record(record, metric->source);
		record_string(record, "formula", metric->formula);
		record_string(record, "refusal", metric->refusal);
		if (metric->level)
			record_uint(record, "level", metric->level);
		if (metric_is_share(metric))
			record_bool(record, "share", true);
		record_end_object(record);
		source = metric->source;
	}
	record_end_array(record);
}

static void write_suite(const struct survey_log *log)
{
	const struct validation *validation = log->validation;
	const struct suite *suite = log->suite;
	struct record record;

	record_begin(&record, suite->runner->output, "suite");
	record_uint(&record, "cpu", suite->runner->number);
	record_uint(&record, "length", validation->length);
	record_text(&record, "pattern", validation->pattern);
	if (validation->only.length)
		record_text(&record, "only", validation->only);
	if (suite->uncore)
		record_bool(&record, "uncore", true);
	validation->describe(validation->context, &record);
	record_core(&record, suite->runner);

	/* So that a later version can tell a quantity that is zero from one that we lacked. */
	record_begin_array(&record, "quantities");
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
		record_string(&record, NULL, quantity_name(quantity));
	record_end_array(&record);
	record_uint(&record, "kernels_left_out", suite->left_out);
	record_string(&record, "lacks", suite->lacks);
	record_begin_array(&record, "kernels");
	for (size_t k = 0; k < suite->count; k++)
		record_kernel(&record, &suite->kernels[k]);
	record_end_array(&record);
	record_definitions(&record, &suite->runner->pmu.target, suite->uncore);
	if (validation->metrics)
		record_metrics(&record, suite->runner->pmu.target.library);
	record_end(&record);
}

static void record_encoding(struct record *record, const struct event *event, bool in_full)
{
	if (event->encoding_count)
		record_hex(record, "select", event->encodings[0].select);
	if (event->extra || in_full)
		record_hex(record, "extra", event->extra);
	if (event->rings == SELECT_USR || event->rings == SELECT_OS)
		record_uint(record, "ring", event->rings == SELECT_USR ? 3 : 0);
	if (event->any_thread_fixed)
		record_bool(record, "any_thread", true);
	if (event->uncore.unit)
		record_hex(record, "filter", event->uncore.filter);
	if (event->uncore.one_box)
		record_uint(record, "box", event->uncore.box);
}

static void begin_survey(struct record *record, const struct runner *runner,
			 const struct event *event)
{
	record_begin(record, runner->output, "survey");
	record_uint(record, "cpu", runner->number);
	if (!event)
		return;
	record_string(record, "event", event->name);
	record_encoding(record, event, true);
}

/* A repair makes hundreds on one kernel, so that is stated only where it is not @last_kernel. */
static void record_probe(struct record *record, const struct suite *suite,
			 const struct probe *probe, size_t *last_kernel)
{
	const struct slope_counts *counts = &probe->counts;

	record_encoding(record, &probe->event, false);
	record_string(record, "counter", event_counter_name(&probe->event, counts->counter).text);
	if (probe->refused) {
		record_bool(record, "refused", true);
		return;
	}
	if (probe->kernel != *last_kernel)
		record_string(record, "bench", suite->kernels[probe->kernel].kernel->name);
	*last_kernel = probe->kernel;
	if (probe->effort == EFFORT_RECHECK)
		record_uint(record, "iterations", counts->iterations);
	if (counts->status == STATUS_OK && probe->event.uncore.unit)
		record_uints(record, "ticks", counts->ticks, 2 * (size_t)counts->repeats);
	if (counts->status == STATUS_OK)
		record_uints(record, "raw", counts->raw, 2 * (size_t)counts->repeats);
	else
		record_string(record, "status", status_name(counts->status));
}

static void write_probes(struct survey_log *log)
{
	size_t last_kernel = SUITE_KERNELS;
	struct record record;

	if (!log->has_suite_record)
		write_suite(log);
	log->has_suite_record = true;
	if (log->probe_count) {
		begin_survey(&record, log->suite->runner, *log->judged.name ? &log->judged : NULL);
		record_begin_array(&record, "probes");
		for (size_t i = 0; i < log->probe_count; i++) {
			record_begin_object(&record, NULL);
			record_probe(&record, log->suite, &log->probes[i], &last_kernel);
			record_end_object(&record);
		}
		record_end_array(&record);
		record_end(&record);
	}
	log->probe_count = 0;
}

void survey_flush(struct survey_log *log, const struct event *judged)
{
	write_probes(log);
	log->judged = judged ? *judged : (struct event){ 0 };
}

static struct probe *next_probe(struct survey_log *log)
{
	if (log->probe_count == PENDING_PROBES)
		write_probes(log);
	return &log->probes[log->probe_count++];
}

void survey_add_probe(struct survey_log *log, const struct event *event, size_t kernel,
		      enum effort effort, const struct slope_counts *counts)
{
	*next_probe(log) = (struct probe){ *event, false, kernel, effort, *counts };
}

void survey_add_refusal(struct survey_log *log, const struct event *event, unsigned counter)
{
	*next_probe(log) = (struct probe){ *event, true, .counts.counter = counter };
}

void survey_add_kernel(struct survey_log *log, const struct suite_pass *pass, size_t kernel)
{
	for (size_t i = 0; i < pass->count; i++) {
		log->signatures[i][kernel].status = log->suite->counts[i].status;
		memcpy(log->signatures[i][kernel].raw, log->suite->counts[i].raw,
		       sizeof(log->signatures[i][kernel].raw));
		memcpy(log->signatures[i][kernel].ticks, log->suite->counts[i].ticks,
		       sizeof(log->signatures[i][kernel].ticks));
	}
}

/* The rate is for other readers: `judge` works it out again, from the counts and their times. */
static void record_idle(struct record *record, const struct survey_log *log, size_t member)
{
	const struct suite *suite = log->suite;

	record_string(record, "reason", suite->counts[member].reason);
	if (suite->count && suite->idle_rates[member].status == STATUS_OK)
		record_exact_real(record, "idle_rate", suite->idle_rates[member].typical);
	record_begin_array(record, "ticks");
	for (size_t k = 0; k < suite->count; k++)
		record_uints(record, NULL, log->signatures[member][k].ticks,
			     ARRAY_SIZE(log->signatures[member][k].ticks));
	record_end_array(record);
}

void survey_write_pass(struct survey_log *log, const struct suite_pass *pass)
{
	struct record record;

	for (size_t i = 0; i < pass->count; i++) {
		begin_survey(&record, log->suite->runner, pass->events[i]);
		record_string(
			&record, "counter",
			event_counter_name(pass->events[i], pass->placements[i].counter).text);
		if (pass->events[i]->uncore.unit)
			record_idle(&record, log, i);
		record_begin_array(&record, "counts");
		for (size_t k = 0; k < log->suite->count; k++) {
			const enum status status = log->signatures[i][k].status;

			if (status == STATUS_OK)
				record_uints(&record, NULL, log->signatures[i][k].raw,
					     ARRAY_SIZE(log->signatures[i][k].raw));
			else
				record_string(&record, NULL, status_name(status));
		}
		record_end_array(&record);
		record_end(&record);
	}
}

void survey_write_branches(struct survey_log *log, size_t kernel, const struct branch_tally *tally)
{
	struct record record;

	begin_survey(&record, log->suite->runner, NULL);
	record_string(&record, "bench", log->suite->kernels[kernel].kernel->name);
	record_begin_object(&record, "branch_records");
	record_uint(&record, "iterations", tally->iterations);
	record_uint(&record, "taken", tally->taken);
	if (tally->has_mispredicts)
		record_uint(&record, "mispredicted", tally->mispredicted);
	record_end_object(&record);
	record_end(&record);
}

struct survey_log *survey_open(const struct suite *suite, const struct validation *validation)
{
	struct survey_log *log = suite->runner->memory->alloc(sizeof(*log));

	if (log) {
		log->suite = suite;
		log->validation = validation;
	}
	return log;
}

void survey_close(struct survey_log *log)
{
	if (log)
		log->suite->runner->memory->free(log);
}
