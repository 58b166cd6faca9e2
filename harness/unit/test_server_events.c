/*
 * What the uncore events of servers and memory controllers become, from files, perf's terms and
 * portable names. The values are those of Linux's format attributes and of the vendors' files.
 */
#include "harness/unit/event_target.h"

#include "events/formula.h"
#include "events/vendor/load.h"
#include "harness/unit/corpus.h"
#include "harness/unit/fake_disk.h"
#include "lib/format.h"
#include "scripts/linux/libc.h"

enum part { SKX, ICX, SPR, GNR, LATER, SKL, ADL, ZEN4 };

static struct event_target target;
static struct library *library;

/* clang-format off */
static const struct {
	enum uarch uarch;
	unsigned family, model;
} parts[] = {
	[SKX] = { UARCH_SKYLAKE, 6, 0x55 },	[ICX] = { UARCH_SUNNY_COVE, 6, 0x6a },
	[SPR] = { UARCH_GOLDEN_COVE, 6, 0x8f },	[GNR] = { UARCH_REDWOOD_COVE, 6, 0xad },
	[LATER] = { UARCH_UNKNOWN, 30, 1 },	[SKL] = { UARCH_SKYLAKE, 6, 0x5e },
	[ADL] = { UARCH_GOLDEN_COVE, 6, 0x97 },	[ZEN4] = { UARCH_ZEN4, 0x19, 0x11 },
};

#define CHA(fields)	"'Unit':'CHA'," fields
#define TOR_MISS	"'EventCode':'0x35','UMask':'0x21'"
#define FIXED_ONE	.counters = BIT(UNCORE_FIXED)

/* @text is an event, or the fields of a file's one entry if it starts with a quote. */
static const struct counted {
	enum part part;
	const char *text, *unit;
	uint64_t select, filter;
	const char *note;
	uint64_t counters; /* 0: the four general ones */
	unsigned box;	   /* 1 + its number */
} counted[] = {
	{ SPR, CHA("'EventCode':'0x35','UMask':'1','UMaskExt':'0x10c81682'"), "uncore_cha", 0x10c8168200000135 },
	{ SPR, CHA("'EventCode':'0x35','UMask':'0x10c8168201'"), "uncore_cha", 0x10c8168200000135 },
	{ SPR, "uncore_cha/event=0x35,umask=0x10c8168201/", "uncore_cha", 0x10c8168200000135 },
	{ SPR, "cha/umask_ext=0x10c81682,umask=1,event=0x35/", "uncore_cha", 0x10c8168200000135 },
	{ LATER, "cha/config=0x10c8168200000135/", "uncore_cha", 0x10c8168200000135 },
	{ SPR, "cha/event=0x36,umask=0xc817fe01,thresh=1/", "uncore_cha", 0xc817fe01000136, .counters = 1 },
	{ SPR, "cha/event=0x35,umask=1/", "uncore_cha", 0x135, 0, "neither hits nor misses" },
	{ SKX, "upi/event=5,umask=0x100008/", "uncore_upi", BIT(45) | 0x805 }, /* bit 44 is a gap */
	{ ICX, "'Unit':'UPI LL','EventCode':'5','UMask':'8','UMaskExt':'1','Filter':'CtrCtrl[55:32]'",
	  "uncore_upi", 0x100000805 },

	{ SKX, CHA(TOR_MISS ",'Filter':'Filter1','FILTER_VALUE':'0x40433'"), "uncore_cha", 0x2135, 0x4043300000000 },
	{ SKX, CHA(TOR_MISS ",'Filter':'config1=0x4043300000000'"), "uncore_cha", 0x2135, 0x4043300000000 },
	{ SKX, CHA(TOR_MISS ",'Filter':'config1=0x40433'"), "uncore_cha", 0x2135, 0x4043300000000, "low half" },
	{ SKX, CHA(TOR_MISS ",'Filter':'CHAFilter1[31:0]'"), "uncore_cha", 0x2135, 0x3b00000000, "any opcode" },
	{ SKX, "uncore-l3-misses:filter1=0x40431", "uncore_cha", 0x2135, 0x4043100000000 },
	{ SKX, "cha/event=0x35,umask=0x21,filter_opc0=0x202,filter_rem=0/", "uncore_cha", 0x2135,
	  0x4043200000000, "not given" },
	{ SKX, "cha/event=0x34,umask=3/", "uncore_cha", 0x334, 0xff << 17, "any state" },
	{ SKX, "cha/event=0x34,umask=3,filter_state=1/", "uncore_cha", 0x334, 1 << 17 },
	{ SKX, "cha/event=0x38,umask=1,filter_link=2/", "uncore_cha", 0x138, 2 << 9 },
	{ ICX, "cha/event=0x50,umask=3,tid_en,filter_tid=9/", "uncore_cha", 0x80350, 9 },
	{ SPR, "cha/event=0x50,umask=3,tid_en,filter_tid=0x209/", "uncore_cha", 0x10350, 0x209 },
	{ SPR, "cha/config=0x10350,config1=9/", "uncore_cha", 0x10350, 9 },

	{ SKX, "'Unit':'UBOX','EventCode':'0','UMask':'1','Counter':'FIXED'", "uncore_ubox", FIXED_ONE },
	{ ICX, "imc/event=0xff/", "uncore_imc", FIXED_ONE },
	{ ICX, "uncore-clock", "uncore_ubox", FIXED_ONE },
	{ SPR, "uncore-clock", "uncore_cha", 0x01, .box = 1 },
	{ SKX, "uncore_imc/clockticks/", "uncore_imc", 0x00 },
	{ SPR, "uncore_imc_3/cas_count_write/", "uncore_imc", 0xf005, .box = 4 },
	{ GNR, "uncore_cha_125/event=1/", "uncore_cha", 0x01, .box = 126 },
	{ SKX, "cas_count_read:one_unit", "uncore_imc", 0x304, .box = 1 },
	{ ICX, "memory-read-bytes", "uncore_imc", 0xf04 },
	{ SPR, "uncore-l3-hits", "uncore_cha", 0xc001fd00000135 },

	{ ZEN4, "'Unit':' UMCPMC ','EventCode':'0x0a','RdWrMask':'0x2'", "amd_umc", 0x20a },
	{ ZEN4, "amd_umc_2/event=0xa,rdwrmask=1/", "amd_umc", 0x10a, .box = 3 },
	{ ZEN4, "memory-write-bytes", "amd_umc", 0x20a },
	{ SKL, "memory-write-bytes", "uncore_imc", .counters = BIT(1) },
	{ SKL, "uncore_imc/event=4/", "uncore_imc", .counters = BIT(3) },
	{ ADL, "memory-read-bytes", "uncore_imc_free_running", .counters = BIT(1) },
	{ ADL, "'Unit':'iMC','Counter':'4','CounterType':'FREERUN'", "uncore_imc_free_running",
	  .counters = BIT(2), .box = 2 },
	{ ADL, "'Unit':'imc_free_running_1','Counter':'4','EventCode':'0xff','UMask':'0x30'",
	  "uncore_imc_free_running", .counters = BIT(2), .box = 2 },
	{ ICX, "uncore_imc_free_running/write/", "uncore_imc_free_running", .counters = BIT(2) },
};

static const struct {
	enum part part;
	const char *text, *reason;
} not_counted[] = {
	{ SKX, CHA("'EventCode':'0x35','UMask':'1','UMaskExt':'0xc817fe'"), "bit that its unit lacks" },
	{ ICX, "cha/event=0x35,umask=0x10c8168201/", "bit that its unit lacks" },
	{ SPR, CHA("'EventCode':'0x35'"), "unit mask is missing" },
	{ SPR, CHA("'EventCode':'1','UMask':'1','PortMask':'1'"), "PortMask" },
	{ SPR, CHA("'EventCode':'1','UMask':'1','RdWrMask':'1'"), "RdWrMask" },
	{ SPR, "cha/event=0x34,umask=0x800/", "no state" },
	{ SPR, "cha/event=0x35,umask=0xc817fe01,filter_opc0=2/", "does not use" },
	{ SPR, "cha/event=0/", "turns the counter off" },
	{ SPR, "cha/event=0xff/", "no counter" },
	{ SPR, "imc/event=5,rdwrmask=1/", "this filter" },
	{ SPR, "imc/event=5,config1=1/", "this filter" },
	{ SPR, "imc/data_reads/", "no such event" },
	{ SPR, "'Unit':'IIO','EventCode':'1','PortMask':'1'", "not one that pmuboot drives" },
	{ SKX, CHA(TOR_MISS ",'FILTER_VALUE':'0x40433'"), "FILTER_VALUE" },
	{ SKX, CHA(TOR_MISS ",'Filter':'config1=0x4043300000000,inv=1'"), "Filter" },
	{ SKX, CHA("'EventCode':'2','UMask':'1','Filter':'CHAFilter0[26:17]'"), "not known to use" },
	{ SKX, "cha/event=0x34,umask=3,filter_state=0/", "no state" },
	{ SKX, "cha/event=0x35,umask=0x21,config1=0x4040000000000/", "neither local nor remote" },
	{ SKX, "cha/event=0x35,umask=0x21,filter_tid=0x3b/", "tid_en" },
	{ SKX, "cha/event=0x3b,umask=1/", "filter_link" },
	{ SKX, "uncore_imc_6/cas_count_read/", "no box of that number" },
	{ SKX, "cycles:filter1=1", "this filter" },
	{ LATER, "cha/event=1,tid_en/", "this filter" },
	{ LATER, "memory-read-bytes", "no such event" },
	{ SKL, "uncore_imc/cas_count_read,name=reads/", "no such event" },
	{ SKL, "uncore_imc/event=4,umask=3/", "no counter" },
	{ ADL, "uncore_cha/event=0x35,umask=0xc817fe01/", "not one that pmuboot drives" },
};
/* clang-format on */

static void become(enum part part)
{
	target = target_of(parts[part].uarch);
	cpu_of(&target)->family = parts[part].family;
	cpu_of(&target)->model = parts[part].model;
	cpu_of(&target)->l3.bytes = 32 * MIB;
	library_destroy(library);
	target.library = library = library_create(&host_memory);
}

static void load(const struct files *files, const char *path)
{
	const struct load_request request = { &target, files, &host_memory, text_of(path) };
	struct load_report report;
	struct error error;

	if (!events_load(&request, library, &report, &error))
		fail_msg("%s", error.message);
}

/* The entry has a name by which a free-running counter is known. */
static struct event event_on(enum part part, const char *text)
{
	static char file[512];

	become(part);
	if (text[0] != '\'')
		return parsed(&target, text);
	format(file, sizeof(file), "[{'EventName':'UNC_M.MC1_WRCAS_COUNT_FREERUN',%s}]", text);
	disk[0] = (struct file){ "a.json", file };
	load(&disk_files, "a.json");
	return parsed(&target, library_at(library, 0)->name);
}

static void each_spelling_gives_its_registers(void **state)
{
	for (const struct counted *row = counted; row < counted + ARRAY_SIZE(counted); row++) {
		const struct event event = event_on(row->part, row->text);
		const struct uncore_use *use = &event.uncore;
		const uint64_t select = event.encoding_count ? event.encodings[0].select : 0;

		if (!use->unit)
			fail_msg("%s: %s", row->text, event.absent);
		else if (strcmp(use->unit->name, row->unit) != 0 || select != row->select ||
			 use->filter != row->filter || use->filter & ~use->filter_bits ||
			 use->counters != (row->counters ?: 0xf) || !event.caveat != !row->note ||
			 (use->one_box ? 1 + use->box : 0) != row->box)
			fail_msg("%s: %s, select 0x%lx, filter 0x%lx, counters 0x%lx, box %u",
				 row->text, use->unit->name, select, use->filter, use->counters,
				 use->box);
		if (row->note)
			assert_says(event.caveat, row->note);
		assert_int_equal(event_scale(&event), strstr(row->text, "-bytes") ? 64 : 1);
	}
}

static void what_would_count_wrongly_has_a_reason(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(not_counted); i++) {
		const struct event event = event_on(not_counted[i].part, not_counted[i].text);

		if (event.uncore.unit || event.uncore.counters || event.counters)
			fail_msg("%s is counted", not_counted[i].text);
		assert_says(event.absent, not_counted[i].reason);
	}
}

static void mistakes_are_errors(void **state)
{
	static const char *const mistakes[] = {
		"cha/event=1,any/",
		"cha/event=1,evnt=2/",
		"cha/event=0x100/",
		"cha/event=1,filter_rem=2/",
		"imc/cas_count_read,umask=1/",
		"uncore-l3-hits/umask_ext=1/",
		"imc/cas_count_read/u",
		"cha/event=1,filter_state=1,filter_state=2/",
		"ubox/event=0x42,thresh=32/",
	};
	struct event event;
	struct error error;

	become(SKX);
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		if (event_parse(&target, text_of(mistakes[i]), &event, &error))
			fail_msg("%s is taken", mistakes[i]);
}

static void bytes_are_a_sum_over_the_sub_channels(void **state)
{
	static struct formula formula;
	struct error error;

	become(GNR);
	assert_true(formula_parse(&target, text_of("memory-write-bytes"), &formula, &error));
	assert_true(formula.kind == FORMULA_SUM && formula.count == 2);
	for (unsigned i = 0; i < 2; i++) {
		assert_non_null(formula.events[i].uncore.unit);
		assert_int_equal(formula.events[i].encodings[0].select, 0xf005 + i);
		assert_int_equal(formula.weights[i] * event_scale(&formula.events[i]), 64);
	}
}

/* Each portable name must be the event of Intel's file that it says it is. */
static void intels_files_bind_and_agree_with_the_portable_names(void **state)
{
	static const struct {
		enum part part;
		const char *file;
	} files[] = {
		{ SKX, "SKX/events/skylakex_uncore.json" },
		{ SPR, "SPR/events/sapphirerapids_uncore.json" },
		{ GNR, "GNR/events/graniterapids_uncore.json" },
	};
	static const char *const names[] = { "uncore-l3-requests", "uncore-l3-hits",
					     "uncore-l3-misses", "memory-read-bytes",
					     "memory-write-bytes" };
	unsigned compared = 0;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		unsigned bound = 0;

		become(files[i].part);
		load(&host_files, corpus_path("events/intel", files[i].file));
		for (size_t k = 0; library_at(library, k); k++)
			bound += parsed(&target, library_at(library, k)->name).uncore.unit != NULL;
		assert_true(bound >= 100);
		for (size_t k = 0; k < (files[i].part == GNR ? 3 : ARRAY_SIZE(names)); k++) {
			const struct event ours = parsed(&target, names[k]);

			if (!library_find(library, text_of(ours.vendor_name)))
				continue; /* it is in the file of experimental events */

			const struct event theirs = parsed(&target, ours.vendor_name);

			compared++;
			assert_int_equal(ours.encodings[0].select, theirs.encodings[0].select);
			assert_int_equal(ours.uncore.filter, theirs.uncore.filter);
		}
	}
	assert_true(compared >= 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_gives_its_registers),
		cmocka_unit_test(what_would_count_wrongly_has_a_reason),
		cmocka_unit_test(mistakes_are_errors),
		cmocka_unit_test(bytes_are_a_sum_over_the_sub_channels),
		cmocka_unit_test(intels_files_bind_and_agree_with_the_portable_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
