/* Loading small event files of our own, in each form that the vendors' files take. */
#include "harness/unit/loading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/vendor/pattern.h"
#include "lib/format.h"
#include "lib/random.h"
#include "scripts/linux/libc.h"

static bool load_with(const char *path, bool force)
{
	const bool done = load_afresh(path, force);

	assert_int_equal(done, library_at(library, 0) != NULL);
	return done;
}

static bool load_text(const char *content)
{
	disk[0] = (struct file){ "a.json", content };
	return load_with("a.json", false);
}

static const struct definition *one(const char *name, const char *fields)
{
	static char text[1024];

	format(text, sizeof(text), "[{'EventName': '%s',\t%s}]", name, fields);
	if (!load_text(text))
		fail_msg("%s", error.message);
	return library_at(library, 0);
}

static void numbers_and_lists_in_every_form(void **state)
{
	/* clang-format off */
	static const struct {
		const char *fields;
		uint64_t extra;
		struct event_encoding encodings[EVENT_ENCODINGS];
	} rows[] = {
		{ "'EventCode':'0XC4'", 0, { { 0xc4, 0 } } },
		{ "'EventCode':60,'UMask':'0xF','MSRIndex':'0','MSRValue':'0'", 0, { { 0xf3c, 0 } } },
		{ "'EventCode':'0xa3','CounterMask':'12','Invert':'1','EdgeDetect':'1','AnyThread':'1',"
		  "'Equal':'1','UMaskExt':'0x80','PDISTCounter':'NA'", 0, { { 0x80100ca400a3, 0 } } },
		{ "'EventCode':'0xc4','UMask':'0x111'", 0, { { 0x100000011c4, 0 } } },
		{ "'EventCode':'0xB7, 0xBB','UMask':'0x1','MSRIndex':'0x1a6, 0x1a7',"
		  "'MSRValue':'0x8000000000000044 '", 0x8000000000000044,
		  { { 0x1b7, 0x1a6 }, { 0x1bb, 0x1a7 } } },
		{ "'EventCode':'0xB7','UMask':'0x1','MSRIndex':'0x1a6,0x1a7'", 0, { { 0x1b7, 0x1a6 } } },
		{ "'EventCode':'0xB7','UMask':'1,2','MSRIndex':'0x1a6'", 0, { { 0x1b7, 0x1a6 } } },
		{ "'EventCode':'0xB7','UMask':'1,2','MSRIndex':'0x1a7'", 0, { { 0x2b7, 0x1a7 } } },
		{ "'EventCode':'0xB7','UMask':'1,2','MSRIndex':'0x00'", 0, { { 0x1b7, 0 }, { 0x2b7, 0 } } },
		{ "'EventCode':'0xd6','UMask':'1,2,4,8','MSRIndex':'0x3E0,0x3E1,0x3E2,0x3E3'", 0,
		  { { 0x1d6, 0x3e0 }, { 0x2d6, 0x3e1 }, { 0x4d6, 0x3e2 }, { 0x8d6, 0x3e3 } } },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct definition *found = one("E", rows[i].fields);

		assert_null(found->refusal);
		assert_int_equal(found->extra, rows[i].extra);
		for (unsigned k = 0; k < EVENT_ENCODINGS; k++) {
			const struct event_encoding *expected = &rows[i].encodings[k];

			assert_int_equal(k < found->encoding_count, expected->select != 0);
			assert_int_equal(found->encodings[k].select, expected->select);
			assert_int_equal(found->encodings[k].extra_msr, expected->extra_msr);
		}
	}
	become(UARCH_ZEN3, 1, 0);
	assert_int_equal(one("e", "'EventCode':'0x1cf'")->encodings[0].select, 0x1000000cf);
	become(UARCH_ZEN4, 0x11, 0);
	cpu_of(&target)->pmu_leaves.amd.ebx = 16 << 10;
	one("e", "'Unit':'DFPMC','EventCode':'0x1f','UMask':'0x7fe'");
	target.library = library;
	assert_int_equal(parsed(&target, "e").encodings[0].select, 0x700fe1f);
}

static void counters_in_every_form(void **state)
{
	static const char both[] = "'EventCode':'3','Counter':'0,1','CounterHTOff':'0,1,7'";

	assert_int_equal(one("E", "'EventCode':'3'")->counters, GENERAL_COUNTERS);
	assert_int_equal(one("E", "'UMask':'6','Counter':'37'")->counters, FIXED(5));
	assert_int_equal(one("E", "'UMask':'4'")->counters, FIXED(3));
	assert_int_equal(one("INST_RETIRED.ANY", "'Counter':'Fixed counter 1'")->counters,
			 FIXED(0));
	assert_int_equal(
		one("CPU_CLK_UNHALTED.REF", "'EventCode':'0xA','Counter':'Fixed counter 3'")
			->counters,
		FIXED(2));

	const struct definition *any =
		one("CPU_CLK_UNHALTED.THREAD_ANY",
		    "'UMask':'2','AnyThread':'1','Counter':'Fixed counter 2'");

	assert_true(any->counters == FIXED(1) && any->any_thread_fixed && !any->encoding_count);
	assert_int_equal(one("E", both)->counters, 0x83);
	target.counters = MASK(3, 0);
	assert_int_equal(one("E", both)->counters, 0x3);
	assert_int_equal(one("E", "'EventCode':'0xA'")->counters, GENERAL_COUNTERS);
	become(UARCH_BONNELL, 0x1c, 0);
	assert_int_equal(one("CPU_CLK_UNHALTED.CORE", "'EventCode':'0xA'")->counters, FIXED(1));
}

static void notes_and_the_uncore_are_kept(void **state)
{
	const struct definition *found =
		one("A:b=c", "'EventCode':'1','Errata':'SKL091','Deprecated':'1','TakenAlone':'1',"
			     "'PublicDescription':'\\'x\\\\\\ny\\u0041\\u00e9\xc3\xa9'");

	assert_ptr_equal(library_find(library, text_of("a.B=C")), found);
	assert_string_equal(found->errata, "SKL091");
	assert_string_equal(found->description, "\"x\\ yA??");
	assert_true(found->deprecated && found->alone);
	assert_null(one("E", "'EventCode':'1','Errata':'null'")->errata);
	assert_null(one("E", "'EventCode':'1','Errata':'0'")->errata);

	found = one("U", "'Unit':'NCU','Counter':'FIXED','UMask':'1','MetricName':'U'");
	assert_string_equal(found->unit, "NCU");
	assert_true(found->counters == FIXED(0) && !found->refusal && report.uncore == 1);
}

static void what_cannot_be_encoded_is_refused(void **state)
{
	static const char *const rows[][2] = {
		{ "'EventCode':'0x1cf'", "EventCode \"0x1cf\" does not fit" },
		{ "'EventCode':'1','UMask':'0x10000'", "UMask \"0x10000\" does not fit" },
		{ "'EventCode':'1','UMask':'0x100','UMaskExt':'2'",
		  "UMask \"0x100\" does not fit" },
		{ "'Unit':'CBO','EventCode':'1','UMask':'0x100'", "UMask \"0x100\" does not fit" },
		{ "'EventCode':'1','CounterMask':'256'", "CounterMask" },
		{ "'EventCode':'1','MSRValue':'0x10000000000000000'", "64 bits" },
		{ "'EventCode':'1','MSRIndex':'0x1b'", "MSRIndex" },
		{ "'EventCode':'0xb7,0xbb','MSRIndex':'0x1a6,0'", "leaves an alternative without" },
		{ "'EventCode':'0xb7,0xbb','MSRIndex':'0,0x1a7'", "leaves an alternative without" },
		{ "'EventCode':'1','Counter':'48'", "Counter" },
		{ "'EventCode':'1,2,3,4,5'", "too many" },
		{ "'EventCode':'1,2','UMask':'1,2,3'", "does not pair" },
		{ "'EventCode':'1','Equal':'1'", "selects lack" },
		{ "'EventCode':['1']", "not a number" },
		{ "'Counter':'0'", "names no event" },
		{ "'UMask':'2','Counter':'Fixed counter 4'", "another fixed counter" },
		{ "'UMask':'4','CounterMask':'1'", "takes no threshold" },
		{ "'Unit':'CHA','EventCode':'1','Filter':'occ_sel=1'", "Filter" },
		{ "'Unit':'iMC','CounterType':'FREERUN'", "CounterType" },
	};

	target.select_bits &= ~SELECT_EQUAL;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct definition *found = one("E", rows[i][0]);

		assert_says(found->refusal, rows[i][1]);
		assert_true(!found->counters && !found->encoding_count);
	}
}

#define EVENT(name) "{'EventName':'" name "','EventCode':'1'}"

static void a_malformed_file_gives_its_line_and_loads_nothing(void **state)
{
	static const char *const rows[][2] = {
		{ "", "line 1: the file ends too soon" },
		{ "[" EVENT("A") ",\n", "line 2: the file ends too soon" },
		{ "[" EVENT("A") "\n" EVENT("B") "]", "line 2: expected a comma" },
		{ "[" EVENT("A") ",\n]", "line 2: expected a value" },
		{ "[" EVENT("A") ",\n\n{'a' 'b'}]", "line 3: expected a colon" },
		{ "[" EVENT("A") ",\n{'a:1,\n'b':2}]", "line 2: a string has no closing quote" },
		{ "[" EVENT("A") ",\n{'a':'\\q'}]", "line 2: a string has a bad escape" },
		{ "[" EVENT("A") ",\n" EVENT("") "]", "line 2: EventName must" },
		{ "[{'EventName':'A','EventCode':'1',\n'Unit':['CBO']}]", "line 2: Unit must" },
		{ "[" EVENT("A") ",\n7]", "line 2: expected an event" },
		{ "[" EVENT("A") "]\n[]", "line 2: more follows" },
		{ "[{'UMask':'1',\n'UMask':'2'}]", "line 2: UMask is given twice" },
		{ "{'Events':\n{}}", "line 2: Events must be an array" },
		{ "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "line 1: nested more than 32 deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_false(load_text(rows[i][0]));
		assert_says(error.message, "a.json: line");
		assert_says(error.message, rows[i][1]);
	}
}

static void assert_loads(const char *path, const char *name, size_t events)
{
	if (!load_with(path, false))
		fail_msg("%s", error.message);
	assert_non_null(library_find(library, text_of(name)));
	assert_int_equal(report.events, events);
}

static void intels_mapfile_chooses_by_core(void **state)
{
	disk[0] = (struct file){ "t/mapfile.csv",
				 "Family-model,Version,Filename,EventType\r\n"
				 "GenuineIntel-6-97,V1,/A/e.json,hybridcore,0x20,0x000001,Atom\r\n"
				 "GenuineIntel-6-97,V2,/A/p.json,hybridcore,0x40,0x000001,Core\r\n"
				 "GenuineIntel-6-97,V2,/A/gone.json,uncore,,,\r\n"
				 "GenuineIntel-6-5E,V2,/A/gone.json,core,,," };
	disk[1] = (struct file){ "t/A/e.json", "[" EVENT("E") "]" };
	disk[2] = (struct file){ "t/A/p.json", "{'Events':[{'BitName':'x'}," EVENT("P") "]}" };
	assert_false(load_with("t", false));
	assert_says(error.message, "t/A/gone.json is missing");
	become(UARCH_GRACEMONT, 0x97, 0x20000001);
	assert_loads("t/", "E", 1);
	become(UARCH_GOLDEN_COVE, 0x97, 0);
	assert_loads("t/mapfile.csv", "P", 1);
	assert_string_equal(report.sources[0]->version, "V2");
	become(UARCH_CRESTMONT, 0x97, 0x20000002);
	assert_false(load_with("t", true));
	assert_says(error.message, "no row for this CPU, GenuineIntel-6-97-0");
}

static void linuxs_tree_chooses_by_unit_or_not_at_all(void **state)
{
	disk[0] =
		(struct file){ "l/arch/x86/mapfile.csv",
			       "GenuineIntel-6-(97|9A),v1,adl,core\nGenuineIntel-6-..,v1,no,core" };
	disk[1] = (struct file){ "l/arch/x86/adl/cache.json",
				 "[{'EventName':'E','EventCode':'1','Unit':'cpu_core'},"
				 " {'EventName':'E','EventCode':'2','Unit':'cpu_atom'}]" };
	disk[2] = (struct file){ "l/arch/x86/adl/metricgroups.json", "{'a':'b'}" };
	disk[3] = (struct file){ "l/arch/x86/adl/._cache.json", "\5" };
	for (unsigned atom = 0; atom < 2; atom++) {
		become(UARCH_UNKNOWN, 0x9a, atom ? 0x20000001 : 0x40000001);
		assert_loads("l", "E", 1);
		assert_int_equal(library_at(library, 0)->encodings[0].select, 1 + atom);
		assert_int_equal(report.source_count, 1);
	}
	for (int allowed = 0; allocations_left = allowed, !load_with("l", false); allowed++)
		assert_says(error.message, "memory");
	allocations_left = -1;
	disk[4] = (struct file){ "l/arch/x86/adl/z.json", "[" };
	assert_false(load_with("l", false));
	assert_says(error.message, "z.json");
}

static void a_file_for_another_cpu_needs_force(void **state)
{
	static const struct file strays[] = {
		{ "d/haswell_core.json", "[" EVENT("H") "]" },
		{ "d/skylakex_core.json", "[" EVENT("H") "]" },
		{ "d/x_gracemont_core.json", "[" EVENT("H") "]" },
		{ "amdzen3/core.json", "[" EVENT("H") "]" },
		{ "d/cfg_Haswell_common.txt", "D3.0C H" },
		{ "d/a.json", "{'Header':{'Info':'on Lunar Lake'},'Events':[" EVENT("H") "]}" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(strays); i++) {
		disk[0] = strays[i];
		assert_false(load_with(strays[i].path, false));
		assert_says(error.message, "--force");
		assert_true(load_with(strays[i].path, true));
	}
	disk[1] = (struct file){ "d/skylake_core.json", "[" EVENT("S") "]" };
	assert_loads("d", "S", 1);
	become(UARCH_ZEN3, 1, 0);
	assert_false(load_text("{'Header':{'Info':'Intel(R)'},'Events':[" EVENT("H") "]}"));
	assert_says(error.message, "--force");
}

static void a_renamed_hybrid_file_is_known_by_its_events(void **state)
{
	static const char big[] = "{'Header':{'Info':'x'},'Events':[" EVENT("TOPDOWN.SLOTS") "]}";

	cpu_of(&target)->core_type = CORE_PERFORMANCE;
	assert_true(load_text(big));
	cpu_of(&target)->core_type = CORE_EFFICIENCY;
	assert_false(load_text(big));
	assert_says(error.message, "performance cores");
}

static void patterns_match_the_whole_id(void **state)
{
	static const char *const rows[][8] = {
		[PATTERN_MATCHES] = { "5E", "(4E|5e)", "5[A-F]-[01234]", "[[:xdigit:]]+", "5E?",
				      ".*" },
		[PATTERN_DIFFERS] = { "5", "E", "5E-[^0]", "[[:digit:]]+", "5E-", "5E0" },
		[PATTERN_MALFORMED] = { "(5E", "5E)", "[5", "(5E)+", "5{2}",
					"(((((((((5E)))))))))" },
	};
	char pattern[64];

	for (unsigned result = 0; result < ARRAY_SIZE(rows); result++)
		for (const char *const *tail = rows[result]; *tail; tail++) {
			format(pattern, sizeof(pattern), "GenuineIntel-6-%s", *tail);
			assert_int_equal(pattern_match(text_of(pattern), target.cpu), result);
		}
}

static void any_number_is_exact_or_refused(void **state)
{
	struct random random = { 1 };
	char fields[200];

	target.select_bits &= ~SELECT_UMASK(0xff00);
	for (unsigned round = 0; round < 1000; round++) {
		const uint64_t code = 1 + random_below(&random, 300);
		const uint64_t umask = random_below(&random, 300),
			       cmask = random_below(&random, 300);

		format(fields, sizeof(fields),
		       "'EventCode':'0x%lx','UMask':%lu,'CounterMask':' %lu'", code, umask, cmask);

		const struct definition *found = one("E", fields);

		assert_int_equal(found->refusal != NULL, (code | umask | cmask) > 0xff);
		if (!found->refusal)
			assert_int_equal(found->encodings[0].select,
					 code | umask << 8 | cmask << 24);
	}
}

static void any_damage_loads_or_names_the_file(void **state)
{
	static const char whole[] = "{'Header':{'Version':'1'},\n'Events':[" EVENT(
		"A") ",\n"
		     "{'EventName':'B\\u0041','UMask':'1,2','x':[1,{}]}]}";
	static const char noise[] = "{}[]:,'\\u0 \nx\x80";
	struct random random = { 2 };
	char text[sizeof(whole)];

	for (unsigned round = 0; round < 5000; round++) {
		memcpy(text, whole, sizeof(whole));
		for (unsigned i = 0; i <= round % 3; i++)
			text[random_below(&random, sizeof(whole) - 1)] =
				noise[random_below(&random, sizeof(noise))];
		if (!load_text(text))
			assert_says(error.message, "a.json");
	}
}

static void a_key_that_may_change_the_count_refuses_its_event(void **state)
{
	static const char *const rows[][2] = {
		{ "'CMask':'1'", "write CounterMask" },
		{ "'Counter_Mask':'1'", "write CounterMask" },
		{ "'inv':1", "write Invert" },
		{ "'U Mask':'0x20'", "write UMask" },
		{ "'UMask\xc2\xa0':'0x20'", "write UMask" },
		{ "'Unti':'CBO'", "write Unit" },
		{ "'offcore_rsp':'0x10001'", "\"offcore_rsp\" may change" },
		{ "'UserOnly':true", "\"UserOnly\" may change" },
		{ "'Modifiers':'c=1'", "\"Modifiers\" may change" },
		{ "'Fields':{'cmask':1}", "\"Fields\" may change" },
		{ "'FILTER_VALUE':'0x40433'", "not supported" },
		{ "'Unit':'L3PMC','ThreadMask':'0x1'", "not supported" },
		{ "'ProgrammingRestriction':'MSRIndex-UMask-Counter'", "not supported" },
		{ "'CounterMask':'010'", "octal" },
	};
	char fields[128];

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		format(fields, sizeof(fields), "'EventCode':'0xc4',%s", rows[i][0]);
		assert_says(one("A", fields)->refusal, rows[i][1]);
	}
}

static void other_keys_are_read_or_named(void **state)
{
	assert_int_equal(one("A", "'eventcode':'0xc4','UMask ':'0x20',' COUNTERMASK':'01'")
				 ->encodings[0]
				 .select,
			 0x10020c4);
	assert_null(one("A", "'EventCode':'0xc4','BriefDescript6ion':'1','PEBS':'1'")->refusal);
	assert_int_equal(report.ignored.count, 0);
	assert_null(one("A", "'EventCode':'0xc4','Note':'seen in 2 labs','Spare':'0'")->refusal);
	assert_int_equal(report.ignored.count, 2);
	assert_string_equal(report.ignored.names[0], "Note");

	assert_non_null(one("A", "'EventCode':'0xc4','Novelty':'1'")->refusal);
	assert_true(load_with("a.json", true));
	assert_int_equal(report.refused, 0);
	assert_string_equal(report.ignored.names[0], "Novelty");

	assert_false(load_text("[{'EventName':'A','EventCode':'0xc4','UMask':'1','UMask ':'2'}]"));
	assert_says(error.message, "UMask is given twice");
	assert_false(
		load_text("[{'EventName':'A','EventCode':'1'},\n{'Name':'B','EventCode':'2'}]"));
	assert_says(error.message, "line 2: an event has an EventCode but no EventName");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(numbers_and_lists_in_every_form, set_up),
		cmocka_unit_test_setup(a_key_that_may_change_the_count_refuses_its_event, set_up),
		cmocka_unit_test_setup(other_keys_are_read_or_named, set_up),
		cmocka_unit_test_setup(counters_in_every_form, set_up),
		cmocka_unit_test_setup(notes_and_the_uncore_are_kept, set_up),
		cmocka_unit_test_setup(what_cannot_be_encoded_is_refused, set_up),
		cmocka_unit_test_setup(a_malformed_file_gives_its_line_and_loads_nothing, set_up),
		cmocka_unit_test_setup(intels_mapfile_chooses_by_core, set_up),
		cmocka_unit_test_setup(linuxs_tree_chooses_by_unit_or_not_at_all, set_up),
		cmocka_unit_test_setup(a_file_for_another_cpu_needs_force, set_up),
		cmocka_unit_test_setup(a_renamed_hybrid_file_is_known_by_its_events, set_up),
		cmocka_unit_test_setup(patterns_match_the_whole_id, set_up),
		cmocka_unit_test_setup(any_number_is_exact_or_refused, set_up),
		cmocka_unit_test_setup(any_damage_loads_or_names_the_file, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
