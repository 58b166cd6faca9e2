/* The tables of events/ against the vendors' own files, which $CORPUS supplies. */
#include "harness/unit/event_target.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JSMN_STATIC
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "events/generic.h"
#include "harness/unit/corpus.h"

#define INTEL(file)  "events/intel/*/events/" file "_core.json"
#define LINUX(name)  "events/linux/" name "/*.json"
#define LIBPFM4(pmu) "encodings/libpfm4.tsv", .libpfm4_pmu = pmu

static const struct source {
	enum uarch uarch;
	const char *files, *libpfm4_pmu;
	unsigned model;
	const char *unlisted; /* a pattern for names that the files lack */
} sources[] = {
	{ UARCH_CORE2, LIBPFM4("core") },
	{ UARCH_NEHALEM, .files = INTEL("NehalemEP") },
	{ UARCH_WESTMERE, .files = INTEL("WestmereEP-DP") },
	{ UARCH_SANDY_BRIDGE, INTEL("sandybridge"), .model = 0x2a },
	{ UARCH_HASWELL, .files = INTEL("haswell") },
	{ UARCH_SKYLAKE, .files = INTEL("skylake") },
	{ UARCH_SKYLAKE, .files = INTEL("skylakex") },
	{ UARCH_SUNNY_COVE, .files = INTEL("icelake") },
	{ UARCH_GOLDEN_COVE, .files = INTEL("*goldencove") },
	{ UARCH_GOLDEN_COVE, .files = INTEL("sapphirerapids") },
	{ UARCH_REDWOOD_COVE, .files = INTEL("graniterapids") },
	{ UARCH_LION_COVE, .files = INTEL("*lioncove") },
	{ UARCH_COYOTE_COVE, .files = INTEL("*coyotecove") },
	{ UARCH_BONNELL, .files = INTEL("bonnell") },
	{ UARCH_GOLDMONT, .files = INTEL("goldmont") },
	{ UARCH_GRACEMONT, .files = INTEL("*gracemont") },
	{ UARCH_CRESTMONT, .files = INTEL("*crestmont") },
	{ UARCH_SKYMONT, .files = INTEL("*skymont") },
	{ UARCH_ARCTIC_WOLF, .files = INTEL("*arcticwolf") },
	{ UARCH_K8, LIBPFM4("amd64_k8_reve") },
	{ UARCH_K10, LIBPFM4("amd64_fam10h_istanbul") },
	{ UARCH_BULLDOZER, LIBPFM4("amd64_fam15h_interlagos") },
	{ UARCH_JAGUAR, LIBPFM4("amd64_fam16h"), .unlisted = "*L2*" },
	{ UARCH_ZEN1, LINUX("amdzen1"), .unlisted = "ls_refills_from_sys*" },
	{ UARCH_ZEN2, .files = LINUX("amdzen2") },
	{ UARCH_ZEN3, .files = LINUX("amdzen3") },
	{ UARCH_ZEN5, .files = LINUX("amdzen5") },
};

static struct listed {
	char name[100];
	uint64_t select, counters, msr, extra;
	bool alone;
} listed[4000];
static size_t listed_count;

/* "0,1,2,3"; a fixed counter gives none. */
static uint64_t counter_list(const char *text)
{
	uint64_t counters = 0;

	for (char *end; *text >= '0' && *text <= '9'; text = end + (*end == ','))
		counters |= BIT(strtoul(text, &end, 10));
	return counters;
}

static void read_member(struct listed *event, const char *key, const char *value)
{
	static const struct {
		const char *key;
		unsigned shift;
	} fields[] = { { "UMask", 8 },	 { "EdgeDetect", 18 },	{ "AnyThread", 21 },
		       { "Invert", 23 }, { "CounterMask", 24 }, { "UMaskExt", 40 } };
	const uint64_t number = strtoul(value, NULL, 0);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(key, fields[i].key))
			event->select |= number << fields[i].shift;
	if (!strcmp(key, "EventCode"))
		event->select |= (number & 0xff) | number >> 8 << 32;
	else if (!strcmp(key, "EventName"))
		snprintf(event->name, sizeof(event->name), "%s", value);
	else if (!strcmp(key, "Counter") || !strcmp(key, "CounterHTOff"))
		event->counters |= counter_list(value);
	else if (!strcmp(key, "MSRIndex"))
		event->msr = number;
	else if (!strcmp(key, "MSRValue"))
		event->extra = number;
	else if (!strcmp(key, "TakenAlone"))
		event->alone = number;
}

static void read_json(FILE *file)
{
	static char text[MIB];
	static jsmntok_t tokens[100000];
	const size_t length = fread(text, 1, sizeof(text), file);
	jsmn_parser parser;
	int count;

	jsmn_init(&parser);
	count = jsmn_parse(&parser, text, length, tokens, ARRAY_SIZE(tokens));
	assert_true(count > 0);
	for (const jsmntok_t *token = tokens; token < tokens + count; token++) {
		if (token->type == JSMN_OBJECT) {
			assert_true(listed_count < ARRAY_SIZE(listed));
			listed[listed_count++] = (struct listed){ 0 };
		} else if (token->type == JSMN_STRING && token->size &&
			   token[1].type == JSMN_STRING) {
			text[token[0].end] = text[token[1].end] = 0;
			read_member(&listed[listed_count - 1], text + token[0].start,
				    text + token[1].start);
		}
	}
}

static void read_libpfm4(FILE *file, const char *wanted)
{
	char pmu[100], name[100], select[100];

	while (fscanf(file, "%99s %99s %99s %*s", pmu, name, select) == 3) {
		if (strcmp(pmu, wanted) || strchr(name, '='))
			continue;
		for (char *colon; (colon = strchr(name, ':'));)
			*colon = '.';
		assert_true(listed_count < ARRAY_SIZE(listed));
		listed[listed_count] = (struct listed){ .select = strtoul(select, NULL, 0) };
		memcpy(listed[listed_count++].name, name, sizeof(name));
	}
}

static struct event_target load(const struct source *source)
{
	const struct event_target target = target_of(source->uarch);
	glob_t paths;

	assert_int_equal(glob(corpus_path(".", source->files), 0, NULL, &paths), 0);
	listed_count = 0;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FILE *file = fopen(paths.gl_pathv[i], "r");

		assert_non_null(file);
		if (source->libpfm4_pmu)
			read_libpfm4(file, source->libpfm4_pmu);
		else
			read_json(file);
		fclose(file);
	}
	globfree(&paths);
	cpu_of(&target)->model = source->model;
	return target;
}

/* The bits of all the events that a name such as "A.B+C" or "A.*" covers; 0 if one is missing. */
static uint64_t listed_select(const char *vendor_name)
{
	struct text rest = text_of(vendor_name), part;
	const char *dot = strchr(vendor_name, '.');
	uint64_t all = 0;

	for (int stem = 0; rest.length; stem = dot ? (int)(dot + 1 - vendor_name) : 0) {
		char pattern[200];
		uint64_t select = 0;

		text_cut(&rest, '+', &part);
		snprintf(pattern, sizeof(pattern), "%.*s%.*s", stem, vendor_name, TEXT_ARG(part));
		for (size_t i = 0; i < listed_count; i++)
			if (text_glob(text_of(pattern), text_of(listed[i].name)))
				select |= listed[i].select;
		if (!select)
			return 0;
		all |= select;
	}
	return all;
}

static void portable_names_have_the_vendors_bits(void **state)
{
	unsigned checked = 0;

	for (const struct source *source = sources; source < sources + ARRAY_SIZE(sources);
	     source++) {
		const struct event_target target = load(source);
		struct event_target bare = target;

		bare.architectural = 0;
		for (size_t i = 0; generic_event(i); i++) {
			const struct event event = parsed(&target, generic_event(i)->name);
			const uint64_t ours = event.encodings[0].select;
			const uint64_t theirs = ours ? listed_select(event.vendor_name) : 0;

			/* Files differ on the names of architectural events, the oldest most. */
			if ((!theirs || cpu_is(target.cpu, UARCHS(NEHALEM, WESTMERE))) &&
			    parsed(&bare, event.name).vendor_name != event.vendor_name)
				continue;
			if (!theirs && ours && source->unlisted &&
			    text_glob(text_of(source->unlisted), text_of(event.vendor_name)))
				continue;
			if (ours != theirs)
				fail_msg("design %d: %s is %#lx, not %#lx", source->uarch,
					 event.vendor_name, theirs, ours);
			checked += ours != 0;
		}
	}
	print_message("%u selects compared\n", checked);
	assert_true(checked > 350);
}

/* False for the few entries that we refuse or place otherwise on purpose. */
static bool is_regular(const struct listed *entry)
{
	const bool is_template = !entry->msr && strstr(entry->name, "OFFCORE_RESPONSE");
	const bool bare_invert =
		(entry->select & (SELECT_INVERT | SELECT_THRESHOLD)) == SELECT_INVERT;

	/* Intel keeps this one off the only counter that Linux allows its code and unit mask. */
	return !is_template && !bare_invert && strcmp(entry->name, "INST_RETIRED.TOTAL_CYCLES_PS");
}

static void constraints_keep_within_intels(void **state)
{
	unsigned checked = 0;

	for (const struct source *source = sources; source->uarch < UARCH_K8; source++) {
		struct event_target target = load(source);

		target.counters = 0;
		for (size_t i = 0; i < listed_count; i++)
			target.counters |= listed[i].counters;
		for (const struct listed *entry = listed; entry < listed + listed_count; entry++) {
			char text[100];
			struct event event;

			if (!entry->counters || !is_regular(entry))
				continue;
			snprintf(text, sizeof(text), "cpu/config=%#lx,config1=%#lx/", entry->select,
				 entry->extra);
			event = parsed(&target, text);
			event.counters |= event.precise_counters;
			if (strstr(entry->name, "LBR_INSERTS") ||
			    strstr(entry->name, "EVENTS.PAUSE_INST"))
				continue; /* test_conditions.c has where these cannot be counted */
			if (!event.counters || event.counters & ~entry->counters ||
			    event.encodings[0].extra_msr != entry->msr ||
			    event.alone != entry->alone)
				fail_msg("design %d: %s: counters %#lx, MSR %#x, alone %d",
					 source->uarch, entry->name, event.counters,
					 event.encodings[0].extra_msr, event.alone);
			checked++;
		}
	}
	print_message("%u events compared\n", checked);
	assert_true(checked > 6000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(portable_names_have_the_vendors_bits),
		cmocka_unit_test(constraints_keep_within_intels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
