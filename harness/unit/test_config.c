/* nanoBench's config files: every field, each way to get one wrong, and the files that it ships. */
#include "harness/unit/event_target.h"

#include <string.h>

#include "events/config.h"
#include "events/library.h"
#include "harness/unit/corpus.h"
#include "lib/format.h"
#include "lib/textfile.h"
#include "scripts/linux/libc.h"

static const struct event_source source = { "my.txt", NULL };
static struct error error;

static struct {
	unsigned count, refused;
	struct definition last;
	char names[256];
	struct error refusal;
} seen;

static bool note(void *context, const struct definition *definition, struct error *why)
{
	seen.count++;
	seen.last = *definition;
	format_append(seen.names, sizeof(seen.names), "%s|", definition->name);
	if (definition->refusal) {
		seen.refused++;
		error_set(&seen.refusal, "%s", definition->refusal);
	}
	return strcmp(definition->name, "STOP") != 0 || fail(why, "stopped");
}

static bool parse_text(enum uarch uarch, struct text text)
{
	const struct event_target target = target_of(uarch);

	memset(&seen, 0, sizeof(seen));
	return config_parse(&target, &source, text, note, NULL, &error);
}

static struct definition accepted(enum uarch uarch, const char *line)
{
	if (!parse_text(uarch, text_of(line)) || seen.refused)
		fail_msg("%s: %s", line, seen.refused ? seen.refusal.message : error.message);
	return seen.last;
}

static void fields_reach_their_bits(void **state)
{
	struct definition found = accepted(UARCH_SKYLAKE, "0E.01.INV.EDG.CMSK=16.AnyT.CTR=2 X");

	assert_int_equal(found.encodings[0].select, 0x10a4010e);
	assert_int_equal(found.counters, 4);
	assert_false(found.alone);
	found = accepted(UARCH_SKYLAKE, "0x0e.1.cmsk=0x10.inv.takenalone");
	assert_int_equal(found.encodings[0].select, 0x1080010e);
	assert_int_equal(found.counters, GENERAL_COUNTERS);
	assert_true(found.alone);
	assert_int_equal(accepted(UARCH_ZEN2, "1C7.03.CMSK=07").encodings[0].select, 0x1070003c7);
}

static bool keep(void *library, const struct definition *definition, struct error *why)
{
	return library_add(library, definition);
}

/* Fixed counter 0 counts the same, and the scheduler would prefer it. */
static void ctr_leaves_no_other_counter(void **state)
{
	struct library *library = library_create(&host_memory);
	struct event_target target = target_of(UARCH_SKYLAKE);

	target.library = library;
	assert_true(config_parse(&target, &source, text_of("C0.00.CTR=1 PINNED\nC0.00 FREE"), keep,
				 library, &error));
	assert_int_equal(parsed(&target, "PINNED").counters, BIT(1));
	assert_int_equal(parsed(&target, "PINNED:counter=gp1").counters, BIT(1));
	assert_int_equal(parsed(&target, "PINNED:counter=fx0").counters, 0);
	assert_true(parsed(&target, "FREE").counters & FIXED(0));
	library_destroy(library);
}

static void extra_values_reach_their_msrs(void **state)
{
	static const struct {
		const char *line;
		uint32_t msr;
		uint64_t value;
	} cases[] = {
		{ "CD.01.MSR_3F6H=128", 0x3f6, 128 },
		{ "C6.01.MSR_PF=0x11", 0x3f7, 0x11 },
		{ "B7.01.MSR_RSP0=0x3FFC400001", 0x1a6, 0x3ffc400001 },
		{ "BB.01.MSR_RSP1=0x0000010001", 0x1a7, 0x10001 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct definition found = accepted(UARCH_SKYLAKE, cases[i].line);

		assert_int_equal(found.encodings[0].extra_msr, cases[i].msr);
		assert_int_equal(found.extra, cases[i].value);
	}
}

static void names_come_in_file_order(void **state)
{
	accepted(UARCH_SKYLAKE,
		 "# caf\xe9\r\n\r\n C0.00\tA \r\n\t# x\nC4.00  all branches\n3C.00\nC5.00 A");
	assert_string_equal(seen.names, "A|all branches|3C.00|A|");
}

static void a_malformed_line_stops_everything(void **state)
{
	static const char *const cases[][2] = {
		{ "0E.01.CMASK=1 X", "unknown modifier 'CMASK'; the modifiers are AnyT, " },
		{ "0E.01. X", "unknown modifier ''" },
		{ "ZZ.01 X", "event 'ZZ' is not" },
		{ "1000.01 X", "event '1000' is not a hexadecimal number up to FFF" },
		{ "C4.111 X", "unit mask '111' is not a hexadecimal number up to FF" },
		{ "C4. X", "unit mask ''" },
		{ "C0 X", "expected EVENT.UMASK" },
		{ "0E.01.CMSK=256 X", "CMSK=256: expected a number from 0 to 255" },
		{ "0E.01.CMSK= X", "CMSK=: expected" },
		{ "0E.01.CMSK=010 X", "octal" },
		{ "0E.01.CMSK X", "CMSK needs a value" },
		{ "0E.01.INV=0 X", "INV takes no value" },
		{ "0E.01.CMSK=1.CMSK=2 X", "CMSK is given twice" },
		{ "0E.01 CMSK=1 X", "a space parts" },
		{ "0E.01 .EDG X", "a space parts" },
		{ "0E.01.CTR=64 X", "from 0 to 63" },
		{ "B7.01.MSR_RSP0=0x10000000000000000 X", "expected a number" },
		{ "B7.01.MSR_RSP0=1.MSR_RSP1=1 X", "one extra MSR" },
		{ "msr_E01=0x20000000.msr_700=0x408F34 msr_706 LLC", "uncore" },
		{ "C0.00\xc2\xa0X", "non-breaking" },
		{ "C0.00 \x1b", "control character 0x1b" },
	};
	char text[256];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		format(text, sizeof(text), "C0.00 GOOD\n\n%s\n", cases[i][0]);
		assert_false(parse_text(UARCH_SKYLAKE, text_of(text)));
		assert_says(error.message, "my.txt:3: ");
		assert_says(error.message, cases[i][1]);
		assert_int_equal(seen.count, 0);
	}
}

static void a_file_without_events_is_refused(void **state)
{
	assert_false(parse_text(UARCH_SKYLAKE, text_of("# C0.00 X\n\n")));
	assert_string_equal(error.message, "my.txt: it has no events");
}

static void a_name_is_never_cut(void **state)
{
	char text[2 * EVENT_NAME_BYTES];

	format(text, sizeof(text), "C0.00 %0*d", EVENT_NAME_BYTES - 1, 0);
	accepted(UARCH_SKYLAKE, text);
	format_append(text, sizeof(text), "0");
	assert_false(parse_text(UARCH_SKYLAKE, text_of(text)));
}

static void what_cannot_be_right_is_kept_with_a_refusal(void **state)
{
	static const struct {
		enum uarch uarch;
		const char *line, *refusal;
	} cases[] = {
		{ UARCH_SKYLAKE, "C6.01.TakenAlone FRONTEND_RETIRED.DSB_MISS",
		  "lacks the MSR_PF=" },
		{ UARCH_SKYLAKE, "B7.01.MSR_RSP1=0x10001", "from MSR_RSP1" },
		{ UARCH_SKYLAKE, "C0.00.MSR_PF=1", "no extra MSR" },
		{ UARCH_SKYLAKE, "1C0.00", "more bits" },
		{ UARCH_SKYLAKE, "0E.01.inv", "needs a threshold" },
		{ UARCH_SKYMONT, "00.05.CTR=36", "only general counters" },
		{ UARCH_ZEN2, "C0.00.AnyT", "no 'any'" },
		{ UARCH_ZEN2, "C0.00.CTR=6", "lacks counter 6" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(parse_text(cases[i].uarch, text_of(cases[i].line)));
		assert_says(seen.refusal.message, cases[i].refusal);
	}
}

static void the_visitor_can_stop(void **state)
{
	assert_false(parse_text(UARCH_SKYLAKE, text_of("C0.00 A\nC0.00 STOP\nC0.00 B")));
	assert_string_equal(error.message, "my.txt:2: stopped");
	assert_int_equal(seen.count, 2);
}

/*
 * Most refusals are lines with no value for their extra MSR or, on Knights Landing, with one that
 * Linux holds reserved. Two invert without a threshold, and two name fixed counters.
 */
static struct {
	const char *pattern;
	enum uarch uarch;
	unsigned refused, files;
} shipped[] = {
#define CONFIGS(name, design, count)                                 \
	{                                                            \
		"cfg_" name "_*", UARCH_##design, .refused = (count) \
	}
	CONFIGS("AlderLakeE", GRACEMONT, 0),	 CONFIGS("AlderLakeP", GOLDEN_COVE, 20),
	CONFIGS("ArrowLakeE", SKYMONT, 2),	 CONFIGS("ArrowLakeP", LION_COVE, 24),
	CONFIGS("Bonnell", BONNELL, 0),		 CONFIGS("Core", CORE2, 0),
	CONFIGS("Goldmont", GOLDMONT, 0),	 CONFIGS("GoldmontPlus", GOLDMONT_PLUS, 0),
	CONFIGS("Haswell", HASWELL, 1),		 CONFIGS("IceLake", SUNNY_COVE, 17),
	CONFIGS("KnightsLanding", KNIGHTS, 71),	 CONFIGS("Nehalem", NEHALEM, 0),
	CONFIGS("SandyBridge", SANDY_BRIDGE, 1), CONFIGS("Skylake", SKYLAKE, 19),
	CONFIGS("SkylakeX", SKYLAKE, 19),	 CONFIGS("TigerLake", SUNNY_COVE, 17),
	CONFIGS("Westmere", WESTMERE, 0),	 CONFIGS("Zen", ZEN1, 0),
};

static bool parse_shipped(void *folder, const char *name, struct error *why)
{
	struct textfile file;
	char path[1024];
	size_t row = 0;

	while (!text_glob(text_of(shipped[row].pattern), text_of(name)))
		assert_true(++row < ARRAY_SIZE(shipped));
	format(path, sizeof(path), "%s/%s", (char *)folder, name);
	assert_true(textfile_read(&host_files, &host_memory, text_of(path), CONFIG_MAX_BYTES, &file,
				  why));
	if (!parse_text(shipped[row].uarch, (struct text){ file.bytes, file.length }))
		fail_msg("%s: %s", name, error.message);
	host_memory.free(file.bytes);
	assert_true(seen.count > seen.refused);
	shipped[row].refused -= seen.refused;
	shipped[row].files++;
	return true;
}

static void shipped_configs_parse(void **state)
{
	char *folder = (char *)corpus_path("events", "nanobench");
	unsigned files = 0;

	assert_true(host_files.list(text_of(folder), parse_shipped, folder, &error));
	for (size_t i = 0; i < ARRAY_SIZE(shipped); i++) {
		if (shipped[i].refused)
			fail_msg("%s: %d more refusals", shipped[i].pattern,
				 -(int)shipped[i].refused);
		files += shipped[i].files;
	}
	assert_int_equal(files, 49);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_reach_their_bits),
		cmocka_unit_test(ctr_leaves_no_other_counter),
		cmocka_unit_test(extra_values_reach_their_msrs),
		cmocka_unit_test(names_come_in_file_order),
		cmocka_unit_test(a_malformed_line_stops_everything),
		cmocka_unit_test(a_file_without_events_is_refused),
		cmocka_unit_test(a_name_is_never_cut),
		cmocka_unit_test(what_cannot_be_right_is_kept_with_a_refusal),
		cmocka_unit_test(the_visitor_can_stop),
		cmocka_unit_test(shipped_configs_parse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
