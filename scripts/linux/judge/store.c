/*
 * Reads what microbench/validate/survey.c wrote: first the "suite" record, with the core, kernels
 * and definitions, then the counts. A damaged count is passed over, and the others are kept.
 */
#include "scripts/linux/judge/store.h"

#include <stdlib.h>
#include <string.h>

#include "events/catalogue.h"
#include "events/fixed.h"
#include "events/library.h"
#include "lib/array.h"
#include "lib/x86/cpu_decode.h"
#include "microbench/validate/survey.h"
#include "scripts/linux/libc.h"

#define NO_KERNEL SUITE_KERNELS

struct reader {
	struct store *store;
	bool borrowed;
	size_t kernels[SUITE_KERNELS]; /* the store's index for each of the latest suite's */
	size_t kernel_count;
};

static struct text text_at(const struct json *json, int value)
{
	return value && json_kind(json, value) == JSON_STRING ? json_text(json, value)
							      : (struct text){ "", 0 };
}

static struct text text_in(const struct json *json, int object, const char *key)
{
	return text_at(json, json_member(json, object, key));
}

/* NULL if it is absent. A path keeps its UTF-8, which json_string() would not. */
static const char *string_in(const struct json *json, int object, const char *key)
{
	const int value = json_member(json, object, key);

	if (!value || json_kind(json, value) != JSON_STRING)
		return NULL;

	const struct text text = json_text(json, value);

	if (memchr(text.at, '\\', text.length))
		return json_string(json, value);
	json->file.bytes[text.at + text.length - json->file.bytes] = '\0';
	return text.at;
}

/* Leaves @number alone if it is absent. False if it is anything but a number. */
static bool number_in(const struct json *json, int object, const char *key, uint64_t *number)
{
	const int value = json_member(json, object, key);

	return !value || text_number(json_text(json, value), number);
}

static bool flag_in(const struct json *json, int object, const char *key)
{
	const int value = json_member(json, object, key);

	return value && text_is(json_text(json, value), "true");
}

/* The element of @array that follows @element, or its first if that is 0; else 0. */
static int next_in(const struct json *json, int array, int element)
{
	return array && json_kind(json, array) == JSON_ARRAY ? json_next(json, array, element) : 0;
}

#define for_each_element(element, json, array)               \
	for (int element = next_in(json, array, 0); element; \
	     (element) = next_in(json, array, element))

static bool lists(const struct json *json, int array, const char *word)
{
	for_each_element(element, json, array)
		if (text_is(text_at(json, element), word))
			return true;
	return false;
}

static bool read_fields(const struct json *json, int object, const struct stored_field *fields,
			void *to)
{
	for (const struct stored_field *field = fields; field->name; field++) {
		uint64_t value = 0;

		if (!number_in(json, object, field->name, &value) ||
		    (field->bytes == sizeof(bool) && value > 1))
			return false;
		memcpy((char *)to + field->offset, &value, field->bytes);
	}
	return true;
}

static bool read_core(struct runner *runner, const struct json *json, struct error *error)
{
	const int core = json_member(json, 0, "core");
	const struct text design = text_in(json, core, "design");
	struct cpu_info *cpu = &runner->cpu;
	struct pmu *pmu = &runner->pmu;

	pmu->caps.absent = string_in(json, core, "absent");
	if (!core || !read_fields(json, core, stored_core_fields, runner) ||
	    cpu->vendor > VENDOR_ZHAOXIN || cpu->core_type > CORE_LOW_POWER ||
	    (pmu->caps.kind == PMU_NONE && !pmu->caps.absent) ||
	    (pmu->caps.counters | pmu->target.counters) >> PMU_COUNTERS)
		return fail(error, "its description of the core is damaged");
	while (!text_is(design, design_identities[cpu->uarch].name))
		if (++cpu->uarch == UARCH_COUNT)
			return fail(error, "this pmuboot does not know the core design '%.*s'",
				    TEXT_ARG(design));
	format(cpu->vendor_id, sizeof(cpu->vendor_id), "%.*s",
	       TEXT_ARG(text_in(json, core, "vendor_id")));
	cpu->core_name = string_in(json, core, "core_name") ?: design_identities[cpu->uarch].name;
	cpu->code_name = string_in(json, core, "code_name");
	for (enum cpu_feature feature = 0; feature < FEATURE_COUNT; feature++)
		if (lists(json, json_member(json, core, "features"), cpu_feature_name(feature)))
			cpu->features |= BIT(feature);
	pmu->target.cpu = cpu;
	return true;
}

/* An end that is null is open. */
static bool read_amount(const struct json *json, int array, struct amount *amount)
{
	double ends[2];
	size_t count = 0;

	for_each_element(element, json, array) {
		const struct text text = json_text(json, element);

		if (count == ARRAY_SIZE(ends) || json_kind(json, element) != JSON_WORD)
			return false;
		ends[count++] = text_is(text, "null") ? __builtin_inf() : strtod(text.at, NULL);
	}
	if (count < ARRAY_SIZE(ends))
		return false;
	*amount = (struct amount){ ends[0], ends[1] };
	return __builtin_isfinite(ends[0]) && ends[0] <= ends[1];
}

/* A quantity that is newer than the survey is unknown: its kernels may have been different. */
static bool read_declarations(const struct json *json, int object, int quantities,
			      struct kernel *kernel)
{
	const int does = json_member(json, object, "does");

	for (enum quantity quantity = 0; does && quantity < QUANTITY_COUNT; quantity++) {
		const int amount = json_member(json, does, quantity_name(quantity));

		if (amount && !read_amount(json, amount, &kernel->does[quantity]))
			return false;
		if (!amount && !lists(json, quantities, quantity_name(quantity)))
			kernel->does[quantity] = (struct amount)UNKNOWN;
	}
	return kernel->does[Q_INSTRUCTIONS].low >= 1;
}

static bool read_kernel(struct store *store, const struct json *json, int object, int quantities)
{
	struct kernel *kernel = &store->declarations[store->kernel_count];
	struct suite_kernel *member = &store->kernels[store->kernel_count++];

	member->kernel = kernel;
	kernel->name = string_in(json, object, "name");
	kernel->flags = store->uncore ? KERNEL_UNCORE : 0;
	kernel->predictable_twin = string_in(json, object, "twin");
	return kernel->name && number_in(json, object, "iterations", &member->iterations) &&
	       member->iterations && number_in(json, object, "size", &member->size) &&
	       read_declarations(json, object, quantities, kernel);
}

static bool read_kernels(struct store *store, const struct json *json)
{
	const int kernels = json_member(json, 0, "kernels");
	const int quantities = json_member(json, 0, "quantities");

	for_each_element(object, json, kernels)
		if (store->kernel_count == SUITE_KERNELS ||
		    !read_kernel(store, json, object, quantities))
			return false;
	if (store->uncore && store->kernel_count &&
	    strcmp(store->declarations[SUITE_IDLE].name, IDLE_KERNEL) != 0)
		return false;
	store->lacks = string_in(json, 0, "lacks");
	return kernels && number_in(json, 0, "kernels_left_out", &store->left_out);
}

/* The event code knows its own two sources by their addresses, and treats their events apart. */
static const struct event_source *read_source(struct library *library, const struct json *json,
					      int object, const char *name)
{
	if (!strcmp(name, catalogue_source.name))
		return &catalogue_source;
	if (!strcmp(name, fixed_source.name))
		return &fixed_source;
	return library_add_source(library, name, string_in(json, object, "source_version"));
}

static bool read_encodings(const struct json *json, int array, struct definition *definition)
{
	for_each_element(pair, json, array) {
		const int first = next_in(json, pair, 0), second = next_in(json, pair, first);
		uint64_t select, msr = 0;

		if (definition->encoding_count == EVENT_ENCODINGS ||
		    !text_number(text_at(json, first), &select) ||
		    (second && !text_number(text_at(json, second), &msr)))
			return false;
		definition->encodings[definition->encoding_count++] =
			(struct event_encoding){ select, (uint32_t)msr };
	}
	return true;
}

static bool read_definitions(struct library *library, const struct json *json)
{
	const int definitions = json_member(json, 0, "definitions");
	const struct event_source *source = NULL;

	for_each_element(object, json, definitions) {
		const char *source_name = string_in(json, object, "source");

		if (source_name)
			source = read_source(library, json, object, source_name);

		struct definition definition = { .name = string_in(json, object, "name"),
						 .description = "",
						 .unit = string_in(json, object, "unit"),
						 .errata = string_in(json, object, "errata"),
						 .refusal = string_in(json, object, "refusal"),
						 .source = source };

		if (!definition.name || !source ||
		    !read_encodings(json, json_member(json, object, "encodings"), &definition) ||
		    !read_fields(json, object, stored_definition_fields, &definition) ||
		    !library_add(library, &definition))
			return false;
	}
	return definitions;
}

static bool read_metrics(struct library *library, const struct json *json)
{
	const int metrics = json_member(json, 0, "metrics");
	const struct event_source *source = NULL;

	for_each_element(object, json, metrics) {
		const char *source_name = string_in(json, object, "source");
		const bool share = flag_in(json, object, "share");
		uint64_t level = 0;

		if (source_name)
			source = read_source(library, json, object, source_name);
		if (!number_in(json, object, "level", &level) || level > METRIC_MAX_LEVEL)
			return false;

		const struct metric metric = { .name = string_in(json, object, "name"),
					       .vendor_name =
						       string_in(json, object, "vendor_name"),
					       .description = "",
					       .formula = string_in(json, object, "formula"),
					       .scale = share ? 100 : 1,
					       .unit = share ? "%" : "",
					       .groups = "",
					       .level = (unsigned)level,
					       .refusal = string_in(json, object, "refusal"),
					       .source = source };

		if (!metric.name || !metric.formula || !source ||
		    !library_add_metric(library, &metric))
			return false;
	}
	return true;
}

static struct text whole_string(const char *string)
{
	return text_of(string ?: "");
}

static bool read_suite(struct store *store, struct error *error)
{
	const struct json *json = &store->suite;
	uint64_t number = 0;

	number_in(json, 0, "cpu", &number);
	store->runner.number = (unsigned)number;
	store->runner.memory = &host_memory;
	store->pattern = whole_string(string_in(json, 0, "pattern"));
	store->only = whole_string(string_in(json, 0, "only"));
	store->boot_cpu = flag_in(json, 0, "boot_cpu");
	store->uncore = flag_in(json, 0, "uncore");
	store->metrics = json_member(json, 0, "metrics");
	for (enum history kind = HISTORY_JUDGED; kind <= HISTORY_CULPRIT; kind++)
		store->histories[kind] = json_member(json, 0, history_name(kind));
	store->runner.pmu.target.library = store->definitions = library_create(&host_memory);
	if (!store->definitions)
		return fail(error, "out of memory");
	if (!read_core(&store->runner, json, error))
		return false;
	if (!read_kernels(store, json))
		return fail(error, "its kernels are damaged");
	return (read_definitions(store->definitions, json) &&
		read_metrics(store->definitions, json)) ||
	       fail(error, "its definitions are damaged");
}

static size_t find_kernel(const struct store *store, struct text name)
{
	for (size_t k = 0; k < store->kernel_count; k++)
		if (text_is(name, store->declarations[k].name))
			return k;
	return NO_KERNEL;
}

/* Another suite's counts serve only on a kernel that had the same length and size. */
static void match_kernels(struct reader *reader, const struct json *json)
{
	const int kernels = json_member(json, 0, "kernels");
	const struct store *store = reader->store;

	reader->kernel_count = 0;
	for_each_element(object, json, kernels) {
		const size_t k = find_kernel(store, text_in(json, object, "name"));
		uint64_t iterations = 0, size = 0;

		number_in(json, object, "iterations", &iterations);
		number_in(json, object, "size", &size);
		if (reader->kernel_count == SUITE_KERNELS)
			return;
		reader->kernels[reader->kernel_count++] =
			k != NO_KERNEL && store->kernels[k].iterations == iterations &&
					store->kernels[k].size == size
				? k
				: NO_KERNEL;
	}
}

static bool append(struct count_list *list, const struct stored_count *count)
{
	struct stored_count *entries =
		array_grow(&host_memory, list->entries, list->count, &list->room, sizeof(*entries));

	if (!entries)
		return false;
	list->entries = entries;
	list->entries[list->count++] = *count;
	return true;
}

static bool find_counter(struct text name, unsigned *counter)
{
	for (*counter = 0; *counter < PMU_COUNTERS; ++*counter)
		if (text_is(name, counter_name(*counter).text))
			return true;
	return false;
}

static bool read_uncore_encoding(const struct json *json, int object, struct stored_count *count)
{
	count->uncore_counter = text_in(json, object, "counter");
	count->box = ALL_BOXES;
	return count->uncore_counter.length && number_in(json, object, "select", &count->select) &&
	       number_in(json, object, "filter", &count->filter) &&
	       number_in(json, object, "box", &count->box);
}

static bool read_encoding(const struct json *json, int object, struct stored_count *count)
{
	uint64_t ring = 1;

	if (json_member(json, object, "filter"))
		return read_uncore_encoding(json, object, count);
	if (!find_counter(text_in(json, object, "counter"), &count->counts.counter) ||
	    (count->counts.counter < FIRST_FIXED && !json_member(json, object, "select")) ||
	    !number_in(json, object, "ring", &ring))
		return false;
	count->rings = ring == 0 ? SELECT_OS : ring == 3 ? SELECT_USR : SELECT_RINGS;
	count->any_thread = flag_in(json, object, "any_thread");
	return number_in(json, object, "select", &count->select) &&
	       number_in(json, object, "extra", &count->extra);
}

/* @value is an array of raw counts, or the status that stands in their place. */
static bool read_counts(const struct json *json, int value, struct slope_counts *counts)
{
	unsigned runs = 0;

	for (counts->status = STATUS_OK + 1; counts->status < STATUS_UNMEASURED; counts->status++)
		if (text_is(text_at(json, value), status_name(counts->status)))
			return true;
	for_each_element(element, json, value)
		if (runs == ARRAY_SIZE(counts->raw) ||
		    !text_digits(json_text(json, element), 10, &counts->raw[runs++]))
			return false;
	counts->status = STATUS_OK;
	counts->repeats = runs / 2;
	return runs % 2 == 0 && counts->repeats >= SURVEY_REPEATS;
}

/* Without the time of each run, the idle rate cannot be taken out of an uncore event's counts. */
static bool read_ticks(const struct json *json, int array, struct stored_count *count)
{
	struct slope_counts timing = { 0 };

	if (!count->uncore_counter.length || count->counts.status != STATUS_OK)
		return true;
	if (!read_counts(json, array, &timing))
		return false;
	memcpy(count->counts.ticks, timing.raw, sizeof(timing.raw));
	return timing.status == STATUS_OK && timing.repeats == count->counts.repeats;
}

static bool read_signature(struct reader *reader, const struct json *json, int array)
{
	struct store *store = reader->store;
	struct stored_count count = { .signature_of = text_in(json, 0, "event"),
				      .borrowed = reader->borrowed };
	const int all_ticks = json_member(json, 0, "ticks");
	size_t listed = 0;
	int ticks = 0;

	/* The kernels go by position, so with one too few none can be trusted. */
	for_each_element(element, json, array)
		listed++;
	if (listed != reader->kernel_count || !read_encoding(json, 0, &count))
		return false;
	count.counts.reason = string_in(json, 0, "reason");
	listed = 0;
	for_each_element(element, json, array) {
		const size_t k = reader->kernels[listed++];

		if (ticks || listed == 1)
			ticks = next_in(json, all_ticks, ticks);
		if (k == NO_KERNEL)
			continue;
		count.counts.iterations = store->kernels[k].iterations;
		store->damaged += !read_counts(json, element, &count.counts) ||
				  !read_ticks(json, ticks, &count) ||
				  !append(&store->counts[k], &count);
	}
	return true;
}

static bool suite_has(const struct reader *reader, size_t kernel)
{
	for (size_t i = 0; kernel != NO_KERNEL && i < reader->kernel_count; i++)
		if (reader->kernels[i] == kernel)
			return true;
	return false;
}

/* A probe that names no kernel has that of the one before, which is in @kernel. */
static bool read_probe(struct reader *reader, const struct json *json, int object, size_t *kernel)
{
	struct store *store = reader->store;
	struct stored_count count = { .borrowed = reader->borrowed };
	const int bench = json_member(json, object, "bench");
	const size_t k = *kernel = bench ? find_kernel(store, text_at(json, bench)) : *kernel;
	const int value = json_member(json, object, "raw") ?: json_member(json, object, "status");

	if (!read_encoding(json, object, &count))
		return false;
	if (flag_in(json, object, "refused"))
		return append(&store->refusals, &count);
	if (!suite_has(reader, k))
		return reader->borrowed;
	count.counts.iterations = store->kernels[k].iterations;
	return number_in(json, object, "iterations", &count.counts.iterations) &&
	       read_counts(json, value, &count.counts) &&
	       read_ticks(json, json_member(json, object, "ticks"), &count) &&
	       append(&store->counts[k], &count);
}

/* The first for a kernel stands, since the suite that is judged comes before the others. */
static bool read_branches(struct reader *reader, const struct json *json, int object)
{
	struct store *store = reader->store;
	const size_t k = find_kernel(store, text_in(json, 0, "bench"));
	struct branch_tally tally = { .has_mispredicts =
					      json_member(json, object, "mispredicted") };

	if (!suite_has(reader, k))
		return reader->borrowed;
	if (!number_in(json, object, "iterations", &tally.iterations) ||
	    !number_in(json, object, "taken", &tally.taken) ||
	    !number_in(json, object, "mispredicted", &tally.mispredicted) || !tally.iterations ||
	    tally.taken < MAX(tally.iterations, tally.mispredicted))
		return false;
	if (!store->branches[k].iterations)
		store->branches[k] = tally;
	return true;
}

static bool read_record(struct reader *reader, const struct json *json)
{
	const int counts = json_member(json, 0, "counts"), probes = json_member(json, 0, "probes");
	const int branches = json_member(json, 0, "branch_records");
	size_t kernel = NO_KERNEL;

	if (text_is(text_in(json, 0, "type"), "suite")) {
		reader->borrowed = true;
		match_kernels(reader, json);
		return true;
	}
	if (branches)
		return read_branches(reader, json, branches);
	if (counts)
		return read_signature(reader, json, counts);
	for_each_element(object, json, probes)
		reader->store->damaged += !read_probe(reader, json, object, &kernel);
	return probes;
}

static bool parse_line(struct json *json, struct textfile text, struct text *rest,
		       struct error *error)
{
	struct text line;

	text_cut(rest, '\n', &line);
	return json_parse(json,
			  (struct textfile){ text.bytes + (line.at - text.bytes), line.length },
			  &host_memory, error);
}

bool store_read(struct store *store, struct textfile text, struct error *error)
{
	struct text rest = { text.bytes, text.length };
	struct reader reader = { .store = store };

	*store = (struct store){ 0 };
	if (!parse_line(&store->suite, text, &rest, error) || !read_suite(store, error))
		return false;
	for (; reader.kernel_count < store->kernel_count; reader.kernel_count++)
		reader.kernels[reader.kernel_count] = reader.kernel_count;
	while (rest.length) {
		struct error unused;
		struct json json;

		if (!parse_line(&json, text, &rest, &unused) || !read_record(&reader, &json))
			store->damaged++;
		json_free(&json);
	}
	return true;
}

void store_free(struct store *store)
{
	for (size_t k = 0; k < SUITE_KERNELS; k++)
		host_memory.free(store->counts[k].entries);
	host_memory.free(store->refusals.entries);
	library_destroy(store->definitions);
	if (store->suite.memory)
		json_free(&store->suite);
}

bool store_has_history(const struct store *store, enum history history, const char *event)
{
	return lists(&store->suite, store->histories[history], event);
}
