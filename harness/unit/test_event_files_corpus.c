/* The vendors' trees in $CORPUS/events, loaded for the real machines of $CORPUS/cpuid. */
#include "harness/unit/event_target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/unit/corpus.h"
#include "lib/format.h"
#include "scripts/linux/libc.h"

#define AGREEMENTS 2522

/* clang-format off */
static const struct machine {
	const char *dump;
	unsigned cpu;
	const char *file; /* the first that the tree gives it */
	size_t events;
} machines[] = {
	{ "intel-westmere-ep-x5650",	0, "intel/WSM-EP-DP/events/WestmereEP-DP_core.json", 542 },
	{ "intel-nehalem-ep-x5550",	0, "intel/NHM-EP/events/NehalemEP_core.json", 558 },
	{ "intel-atom-bonnell-d525",	0, "intel/BNL/events/bonnell_core.json", 270 },
	{ "intel-sandybridge-client",	0, "intel/SNB/events/sandybridge_core.json", 407 },
	{ "intel-haswell-i7-4770",	0, "intel/HSW/events/haswell_core.json", 376 },
	{ "intel-skylake-i7-6700k",	0, "intel/SKL/events/skylake_core.json", 564 },
	{ "intel-skylake-sp-6130",	0, "intel/SKX/events/skylakex_core.json", 470 },
	{ "intel-atom-goldmont-n4200",	0, "intel/GLM/events/goldmont_core.json", 169 },
	{ "intel-icelake-i7-1065g7",	0, "intel/ICL/events/icelake_core.json", 343 },
	{ "intel-sapphirerapids-w7-2475x", 0, "intel/SPR/events/sapphirerapids_core.json", 411 },
	{ "intel-graniterapids-658x",	0, "intel/GNR/events/graniterapids_core.json", 398 },
	{ "intel-alderlake-i9-12900k",	0, "intel/ADL/events/alderlake_goldencove_core.json", 319 },
	{ "intel-alderlake-i9-12900k",	1, "intel/ADL/events/alderlake_gracemont_core.json", 211 },
	{ "intel-alderlake-i5-12400-p-only", 0, "intel/ADL/events/alderlake_goldencove_core.json", 319 },
	{ "intel-alderlake-n-i3-n305",	0, "intel/ADL/events/alderlake_gracemont_core.json", 211 },
	{ "intel-lunarlake-288v",	0, "intel/LNL/events/lunarlake_lioncove_core.json", 331 },
	{ "intel-lunarlake-288v",	1, "intel/LNL/events/lunarlake_skymont_core.json", 309 },
	{ "intel-arrowlake-h-285h",	0, "intel/ARL/events/arrowlake_lioncove_core.json", 329 },
	{ "intel-arrowlake-h-285h",	1, "intel/ARL/events/arrowlake_skymont_core.json", 295 },
	{ "intel-arrowlake-h-285h",	2, "intel/ARL/events/arrowlake_crestmont_core.json", 202 },
	{ "intel-westmere-ep-x5650",	0, "linux/westmereep-dp", 542 },
	{ "intel-skylake-i7-6700k",	0, "linux/skylake", 564 },
	{ "intel-alderlake-i9-12900k",	0, "linux/alderlake", 309 },
	{ "intel-alderlake-i9-12900k",	1, "linux/alderlake", 138 },
	{ "amd-zen1-1800x",		0, "linux/amdzen1", 163 },
	{ "amd-zen2-epyc-7402p",	0, "linux/amdzen2", 199 },
	{ "amd-zen3-epyc-7713",		0, "linux/amdzen3", 223 },
	{ "amd-zen5-epyc-9655",		0, "linux/amdzen5", 357 },
};
/* clang-format on */

static struct event_target target;
static struct library *library;
static const struct load_report *report;

static void become(const struct machine *machine)
{
	char name[64];

	format(name, sizeof(name), "%s.txt", machine->dump);
	target = corpus_target(name, machine->cpu);
}

/* Every key must be known, and every event of the core or of AMD's L3 must have an encoding. */
static void load(const char *name)
{
	const char *path = corpus_path("events", name);
	const struct definition *definition;

	library_destroy(library);
	target.library = library = library_create(&host_memory);
	report = load_path(&target, path, false, library);
	assert_int_equal(report->ignored.count, 0);
	for (size_t i = 0; (definition = library_at(library, i)); i++)
		if (definition->refusal &&
		    (!definition->unit || strstr(definition->refusal, "unknown key") ||
		     text_glob(text_of("l3_*"), text_of(definition->name))))
			fail_msg("%s: %s: %s", path, definition->name, definition->refusal);
}

static void each_core_gets_its_files_and_all_their_events(void **state)
{
	for (const struct machine *row = machines; row < machines + ARRAY_SIZE(machines); row++) {
		become(row);
		load(strstr(row->file, "linux/") ? "linux" : "intel");
		assert_non_null(strstr(report->sources[0]->name, row->file));
		assert_int_equal(report->events, row->events);
		load(row->file);
		assert_int_equal(report->events, row->events);
	}
}

/* The corpus has no dump of one. */
static void nova_lake_loads(void **state)
{
	for (unsigned atom = 0; atom < 2; atom++) {
		target = target_of(atom ? UARCH_ARCTIC_WOLF : UARCH_COYOTE_COVE);
		cpu_of(&target)->family = 18;
		cpu_of(&target)->model = 1;
		load("intel");
		assert_int_equal(report->events, atom ? 123 : 331);
	}
}

static bool agrees(const char *name, uint64_t select, uint64_t extra)
{
	struct event event;
	struct error error;

	if (!event_parse(&target, text_of(name), &event, &error)) {
		print_error("%s\n", error.message);
		return false;
	}
	for (unsigned i = 0; i < event.encoding_count; i++)
		if (event.encodings[i].select == select && event.extra == extra)
			return true;
	print_error("%s is 0x%lx with 0x%lx\n", name, event.encodings[0].select, event.extra);
	return false;
}

static void every_agreement_with_libpfm4_matches(void **state)
{
	FILE *table = fopen(corpus_path("encodings", "agreements.tsv"), "r");
	char file[128], name[128], select[32], extra[32];
	const struct machine *machine = NULL;
	unsigned matches = 0;

	assert_non_null(table);
	assert_int_equal(fscanf(table, "%*[^\n]"), 0);
	while (fscanf(table, "%127s %127s %*s %*s %31s %31s", file, name, select, extra) == 4) {
		if (!machine || !strstr(machine->file, file)) {
			for (machine = machines; !strstr(machine->file, file); machine++)
				assert_true(machine + 1 < machines + ARRAY_SIZE(machines));
			become(machine);
			load("intel");
		}
		assert_non_null(library_find(library, text_of(name)));
		matches += agrees(name, strtoull(select, NULL, 16), strtoull(extra, NULL, 16));
	}
	assert_int_equal(fclose(table), 0);
	assert_int_equal(matches, AGREEMENTS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_core_gets_its_files_and_all_their_events),
		cmocka_unit_test(nova_lake_loads),
		cmocka_unit_test(every_agreement_with_libpfm4_matches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
