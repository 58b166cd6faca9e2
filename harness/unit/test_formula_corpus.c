/* The scheduler and the events behind presets, against the vendors' files in $CORPUS. */
#include "harness/unit/event_target.h"

#include <string.h>

#include "events/constraints.h"
#include "events/presets.h"
#include "harness/unit/corpus.h"
#include "harness/unit/schedule_check.h"
#include "scripts/linux/libc.h"

#define INTEL(folder, file) "intel/" folder "/events/" file "_core.json"

/* clang-format off */
static const struct file {
	const char *path;
	enum uarch uarch;
	unsigned general, fixed;
} files[] = {
	{ INTEL("NHM-EP", "NehalemEP"),		UARCH_NEHALEM,		4, 0x07 },
	{ INTEL("WSM-EP-DP", "WestmereEP-DP"),	UARCH_WESTMERE,		4, 0x07 },
	{ INTEL("SNB", "sandybridge"),		UARCH_SANDY_BRIDGE,	4, 0x07 },
	{ INTEL("SNB", "sandybridge"),		UARCH_SANDY_BRIDGE,	8, 0x07 },
	{ INTEL("HSW", "haswell"),		UARCH_HASWELL,		4, 0x07 },
	{ INTEL("HSW", "haswell"),		UARCH_HASWELL,		8, 0x07 },
	{ INTEL("SKL", "skylake"),		UARCH_SKYLAKE,		4, 0x07 },
	{ INTEL("SKL", "skylake"),		UARCH_SKYLAKE,		8, 0x07 },
	{ INTEL("SKX", "skylakex"),		UARCH_SKYLAKE,		4, 0x07 },
	{ INTEL("ICL", "icelake"),		UARCH_SUNNY_COVE,	8, 0x0f },
	{ INTEL("SPR", "sapphirerapids"),	UARCH_GOLDEN_COVE,	8, 0x0f },
	{ INTEL("ADL", "alderlake_goldencove"),	UARCH_GOLDEN_COVE,	8, 0x0f },
	{ INTEL("GNR", "graniterapids"),	UARCH_REDWOOD_COVE,	8, 0x0f },
	{ INTEL("LNL", "lunarlake_lioncove"),	UARCH_LION_COVE,	10, 0x0f },
	{ INTEL("ARL", "arrowlake_lioncove"),	UARCH_LION_COVE,	10, 0x0f },
	{ INTEL("NVL", "novalake_coyotecove"),	UARCH_COYOTE_COVE,	8, 0x0f },
	{ INTEL("BNL", "bonnell"),		UARCH_BONNELL,		2, 0x07 },
	{ INTEL("GLM", "goldmont"),		UARCH_GOLDMONT,		4, 0x07 },
	{ INTEL("ADL", "alderlake_gracemont"),	UARCH_GRACEMONT,	6, 0x07 },
	{ INTEL("ARL", "arrowlake_crestmont"),	UARCH_CRESTMONT,	8, 0x07 },
	{ INTEL("ARL", "arrowlake_skymont"),	UARCH_SKYMONT,		8, 0x77 },
	{ INTEL("LNL", "lunarlake_skymont"),	UARCH_SKYMONT,		8, 0x77 },
	{ INTEL("NVL", "novalake_arcticwolf"),	UARCH_ARCTIC_WOLF,	8, 0x77 },
	{ "linux/westmereep-dp",		UARCH_WESTMERE,		4, 0x07 },
	{ "linux/skylake",			UARCH_SKYLAKE,		4, 0x07 },
	{ "linux/amdzen1",			UARCH_ZEN1,		6, 0 },
	{ "linux/amdzen2",			UARCH_ZEN2,		6, 0 },
	{ "linux/amdzen3",			UARCH_ZEN3,		6, 0 },
	{ "linux/amdzen5",			UARCH_ZEN5,		6, 0 },
};
/* clang-format on */

/* Skips the test without a corpus. The caller destroys the library. */
static struct library *load(const struct file *file, struct event_target *target)
{
	const char *path = corpus_path("events", file->path);
	struct library *library = library_create(&host_memory);

	*target = target_of(file->uarch);
	target->counters = MASK(file->general - 1, 0) | (uint64_t)file->fixed << FIRST_FIXED;
	load_path(target, path, true, library);
	return library;
}

static size_t take_events(const struct library *library, const struct event_target *target)
{
	const struct definition *definition;
	size_t count = 0;

	for (size_t i = 0; (definition = library_at(library, i)); i++) {
		if (definition->unit || definition->refusal)
			continue;
		assert_true(count < MOST_EVENTS);
		events[count] = (struct event){
			.encoding_count = definition->encoding_count,
			.extra = definition->extra,
			.counters = definition->counters,
			.alone = definition->alone,
		};
		memcpy(events[count].encodings, definition->encodings, sizeof(events->encodings));
		event_constrain(target, &events[count++]);
	}
	return count;
}

static void whole_files_take_the_fewest_passes(void **state)
{
	struct event_target target;
	unsigned excess = 0;

	for (const struct file *file = files; file < files + ARRAY_SIZE(files); file++) {
		struct library *library = load(file, &target);
		const size_t count = take_events(library, &target);
		const unsigned passes = valid_schedule(count, target.counters);
		const unsigned bound = passes_lower_bound(events, count, target.counters);

		print_message("%s on %u counters: %zu events, %u passes, bound %u\n", file->path,
			      file->general, count, passes, bound);
		assert_true(count > 50);
		excess += passes - bound;
		library_destroy(library);
	}
	assert_int_equal(excess, 0);
}

/* A name with a colon has a threshold added, or is libpfm4's. */
static bool agrees(const struct event_target *target, const struct named_event *row,
		   const struct definition *definition)
{
	if (strchr(row->name, ':'))
		return parsed(target, row->name).encodings[0].select == row->select;
	return definition && definition->encodings[0].select == row->select;
}

static void native_events_have_the_vendors_bits(void **state)
{
	struct event_target target;
	unsigned checked = 0, wrong = 0;

	for (const struct file *file = files; file < files + ARRAY_SIZE(files); file++) {
		struct library *library = load(file, &target);

		target.library = library;
		for_each_row(row, design_of(target.cpu)->terms) {
			const struct text name = text_of(row->name);
			const struct definition *found = library_find(library, name);

			cpu_of(&target)->model = found && row->models ? row->models->first : 0;

			/* Client parts without AVX-512 do not list its events, which count zero. */
			if (row != named_event_find(design_of(target.cpu)->terms, target.cpu,
						    name) ||
			    (!found && strstr(row->name, "512B")))
				continue;
			checked++;
			if (!agrees(&target, row, found)) {
				print_message("%s: %s %s\n", file->path, row->name,
					      found ? "differs" : "is missing");
				wrong++;
			}
		}
		library_destroy(library);
	}
	print_message("%u encodings checked\n", checked);
	assert_true(checked > 300);
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_files_take_the_fewest_passes),
		cmocka_unit_test(native_events_have_the_vendors_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
