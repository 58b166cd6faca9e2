/*
 * Holds every built-in name against the vendor's file in $CORPUS/events: libpfm4's, those of the
 * fixed counters, and the vendor's names that the portable events claim to stand for.
 */
#include "harness/unit/event_target.h"

#include "events/extra_msr.h"
#include "events/generic.h"
#include "events/names.h"
#include "harness/unit/corpus.h"
#include "lib/format.h"
#include "scripts/linux/libc.h"

/* clang-format off */
static const struct machine {
	const char *dump;
	unsigned cpu;
} machines[] = {
	{ "intel-nehalem-ep-x5550", 0 },	{ "intel-westmere-ep-x5650", 0 },
	{ "intel-sandybridge-client", 0 },	{ "intel-haswell-i7-4770", 0 },
	{ "intel-skylake-i7-6700k", 0 },	{ "intel-coffeelake-i5-9600k", 0 },
	{ "intel-skylake-sp-6130", 0 },		{ "intel-icelake-i7-1065g7", 0 },
	{ "intel-sapphirerapids-w7-2475x", 0 },	{ "intel-graniterapids-658x", 0 },
	{ "intel-alderlake-i9-12900k", 0 },	{ "intel-alderlake-i9-12900k", 1 },
	{ "intel-lunarlake-288v", 0 },		{ "intel-lunarlake-288v", 1 },
	{ "intel-arrowlake-h-285h", 0 },	{ "intel-arrowlake-h-285h", 1 },
	{ "intel-arrowlake-h-285h", 2 },	{ "intel-atom-bonnell-d525", 0 },
	{ "intel-atom-goldmont-n4200", 0 },	{ "amd-zen1-1800x", 0 },
	{ "amd-zen2-epyc-7402p", 0 },		{ "amd-zen3-epyc-7713", 0 },
	{ "amd-zen5-epyc-9655", 0 },
};

/* Built-in selects that are not the file's, and yet count the same. */
static const struct {
	uint64_t uarchs;
	const char *name;
	uint64_t select;
} variants[] = {
	/* The architectural event, where the file has the core's own. */
	{ UARCHS(NEHALEM, WESTMERE), "BR_INST_RETIRED.ALL_BRANCHES", 0x00c4 },
	{ UARCH(WESTMERE), "BR_MISP_RETIRED.ALL_BRANCHES", 0x00c5 },
	{ UARCHS(NEHALEM, WESTMERE), "INST_RETIRED.ANY_P", 0x00c0 },
	/* Mispredicted, taken or not, where the file has the architectural one. */
	{ UARCH(BONNELL), "BR_INST_RETIRED.MISPRED", 0x0ac4 },
	/* Fewer than 10 in a cycle, where the file has 16. The core retires 4. */
	{ UARCH(HASWELL), "UOPS_RETIRED.TOTAL_CYCLES", 0xa8001c2 },
};

/* libpfm4's spellings of the parts of Intel's offcore names. */
static const struct {
	const char *intel, *libpfm4;
} spellings[] = {
	{ "OFFCORE_RESPONSE.", "OFFCORE_RESPONSE_0." },
	{ "DEMAND_", "DMND_" },
	{ "L2_MISS.ANY", "L2_MISS_SNP_ANY" },
	{ "L2_MISS.HIT", "L2_MISS_HIT" },
	{ "L2_MISS.SNOOP_MISS", "L2_MISS_SNP_MISS_OR_NO_SNOOP_NEEDED" },
	{ ".ANY_SNOOP", ".SNP_ANY" },
	{ ".SNOOP_", ".SNP_" },
	{ ".HITM_OTHER_CORE", ".SNP_HITM" },
	{ "OCR.", "OFFCORE_RESPONSE_0." },
};
/* clang-format on */

static struct event_target built_in, with_file;
static unsigned compared, fixed, wrong;

static bool is_variant(const char *name, const struct event *ours)
{
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++)
		if (cpu_is(built_in.cpu, variants[i].uarchs) && !strcmp(name, variants[i].name))
			return ours->encodings[0].select == variants[i].select;
	return false;
}

static bool counts_the_same(const struct event *ours, const struct event *theirs)
{
	bool shared = !ours->encoding_count && !theirs->encoding_count;

	for (unsigned i = 0; i < ours->encoding_count; i++)
		for (unsigned k = 0; k < theirs->encoding_count; k++)
			shared |= ours->encodings[i].select == theirs->encodings[k].select;

	/* Skylake's file adds the supplier SPL_HIT to "any snoop"; its server's file does not. */
	const bool any_snoop = (ours->extra & OFFCORE_SNOOPS) == OFFCORE_SNOOPS;
	const uint64_t open = any_snoop && cpu_is(built_in.cpu, UARCH(SKYLAKE)) ? BIT(30) : 0;

	return shared && !((ours->extra ^ theirs->extra) & ~open) &&
	       !(ours->counters & ~theirs->counters) &&
	       ours->any_thread_fixed == theirs->any_thread_fixed && ours->alone >= theirs->alone &&
	       ours->merged == theirs->merged && ours->precise_only == theirs->precise_only;
}

static void compare(const struct event *ours, const char *name)
{
	const struct event theirs = parsed(&with_file, name);

	compared++;
	if (counts_the_same(ours, &theirs) || is_variant(name, ours))
		return;
	wrong++;
	print_error("%s, %s: 0x%lx 0x%lx on 0x%lx, but the file's %s is 0x%lx 0x%lx on 0x%lx\n",
		    built_in.cpu->core_name, ours->name, ours->encodings[0].select, ours->extra,
		    ours->counters, name, theirs.encodings[0].select, theirs.extra,
		    theirs.counters);
}

static void respell(char name[EVENT_NAME_BYTES])
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		char before[EVENT_NAME_BYTES];
		const char *at = strstr(memcpy(before, name, sizeof(before)), spellings[i].intel);

		if (at)
			format(name, EVENT_NAME_BYTES, "%.*s%s%s", (int)(at - before), before,
			       spellings[i].libpfm4, at + strlen(spellings[i].intel));
	}
}

/* An unknown or refused name gives no count, so no wrong one. A fixed counter's must work. */
static void compare_namesake(const struct definition *definition)
{
	char name[EVENT_NAME_BYTES];
	struct event ours;
	struct error error;

	format(name, sizeof(name), "%s", definition->name);
	if (!definition->encoding_count) {
		ours = parsed(&built_in, name);
		assert_int_equal(ours.counters, definition->counters);
		fixed++;
	} else if (!event_parse(&built_in, text_of(name), &ours, &error)) {
		respell(name);
		if (!event_parse(&built_in, text_of(name), &ours, &error))
			return;
	}
	if (ours.counters || ours.encoding_count)
		compare(&ours, definition->name);
}

/* A portable name may also go to a general counter where the vendor's names the fixed one. */
static void compare_portable(const char *name)
{
	const struct event ours = parsed(&built_in, name);
	const struct definition *theirs =
		ours.vendor_name ? library_find(with_file.library, text_of(ours.vendor_name))
				 : NULL;

	if (theirs && theirs->encoding_count)
		compare(&ours, theirs->name);
	else if (theirs)
		assert_int_equal(ours.counters & FIXED_COUNTERS, theirs->counters);
}

static void every_built_in_name_counts_what_the_vendors_does(void **state)
{
	for (const struct machine *row = machines; row < machines + ARRAY_SIZE(machines); row++) {
		const struct definition *definition;
		char dump[64];

		format(dump, sizeof(dump), "%s.txt", row->dump);
		with_file = built_in = corpus_target(dump, row->cpu);

		struct library *library = library_create(&host_memory);
		const char *tree = cpu_like_amd(built_in.cpu) ? "linux" : "intel";

		load_path(&built_in, corpus_path("events", tree), false, library);
		with_file.library = library;
		for (size_t i = 0; (definition = library_at(library, i)); i++)
			if (!definition->unit)
				compare_namesake(definition);
		for (size_t i = 0; generic_event(i); i++)
			compare_portable(generic_event(i)->name);
		library_destroy(library);
	}
	print_message("%u compared, %u of them on fixed counters\n", compared, fixed);
	assert_int_equal(wrong, 0);
	assert_true(compared > 3000 && fixed > 80);
}

static void fixed_counters_have_their_names_on_every_intel_core(void **state)
{
	for (enum uarch uarch = UARCH_UNKNOWN; uarch <= UARCH_ARCTIC_WOLF; uarch++) {
		const struct event_target target = target_of(uarch);
		const struct event ref = parsed(&target, "cpu_clk_unhalted.ref");

		assert_int_equal(parsed(&target, "inst_retired.any").counters, FIXED(0));
		assert_int_equal(parsed(&target, "INST_RETIRED:ANY:u").counters, FIXED(0));
		assert_int_equal(parsed(&target, "cpu_clk_unhalted.thread").counters, FIXED(1));
		assert_int_equal(parsed(&target, "cpu_clk_unhalted.core").counters, FIXED(1));
		assert_int_equal(parsed(&target, "cpu_clk_unhalted.ref_tsc").counters, FIXED(2));
		if (cpu_is(target.cpu, UARCHS(SILVERMONT, GRACEMONT)))
			assert_int_equal(ref.encodings[0].select, 0x13c);
		else
			assert_int_equal(ref.counters, FIXED(2));
	}
}

static void a_fixed_name_moves_to_a_general_counter_when_it_must(void **state)
{
	const struct event_target target = target_of(UARCH_SKYLAKE);
	struct event event = parsed(&target, "inst_retired.any:c=1:i");
	struct error error;

	assert_int_equal(event.encodings[0].select, 0x18000c0);
	assert_false(event.counters & FIXED_COUNTERS);
	event = parsed(&target, "cpu_clk_unhalted.thread_any:counter=gp1");
	assert_int_equal(event.encodings[0].select, 0x20003c);
	assert_int_equal(event.counters, BIT(1));
	assert_false(event_parse(&target, text_of("cpu_clk_unhalted.ref_tsc:c=1"), &event, &error));
	assert_says(error.message, "only a fixed counter");
}

static void no_name_is_listed_twice(void **state)
{
	const struct event_target target = target_of(UARCH_SUNNY_COVE);
	struct name_cursor cursor = { 0 };
	struct definition definition;
	unsigned found = 0;

	while (names_next(&target, &cursor, &definition))
		found += !strcmp(definition.name, "INST_RETIRED.ANY");
	assert_int_equal(found, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_built_in_name_counts_what_the_vendors_does),
		cmocka_unit_test(fixed_counters_have_their_names_on_every_intel_core),
		cmocka_unit_test(a_fixed_name_moves_to_a_general_counter_when_it_must),
		cmocka_unit_test(no_name_is_listed_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
