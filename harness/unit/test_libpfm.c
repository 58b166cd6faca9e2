/*
 * libpfm4's syntax, against the library itself, over every table that is built in. Each name is
 * tried as it is, in the two forms that the library prints, with a numeric unit mask and with
 * modifiers. We must give the library's bits, unless the catalogue says that it corrects them.
 */
#include "harness/unit/event_target.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>

#include "events/catalogue.h"
#include "events/constraints.h"
#include "events/extra_msr.h"
#include "events/fixed.h"
#include "lib/format.h"
#include "scripts/catalogue/tables.h"

#define NAME_BYTES 512

/* What libpfm4 makes of a name. */
struct answer {
	uint64_t select, extra, rings;
	char printed[NAME_BYTES];
};

static struct {
	unsigned same, corrected, wrong;
} tally;

static void keep_printed(struct answer *answer, char *printed)
{
	format(answer->printed, sizeof(answer->printed), "%s", printed);
	free(printed);
}

static bool ask(const char *name, struct answer *answer)
{
	uint64_t codes[8] = { 0 };
	char *printed = NULL;
	pfm_pmu_encode_arg_t raw = { codes, &printed, sizeof(raw), .count = ARRAY_SIZE(codes) };

	if (pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &raw))
		return false;
	answer->select = codes[0] & ~(SELECT_RINGS | SELECT_INTERRUPT | SELECT_ENABLE);
	answer->rings = codes[0] & SELECT_RINGS;
	answer->extra = codes[1];
	keep_printed(answer, printed);
	return true;
}

/* The form for Linux has other modifiers. It is missing for a PMU that the host's kernel lacks. */
static bool ask_for_linux(const char *name, struct perf_event_attr *attr, struct answer *answer)
{
	char *printed = NULL;
	pfm_perf_encode_arg_t perf = { .attr = attr, .fstr = &printed, .size = sizeof(perf) };

	*attr = (struct perf_event_attr){ 0 };
	if (pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &perf) ||
	    !printed)
		return false;
	keep_printed(answer, printed);
	return true;
}

static bool has_bits(const struct event_target *target, const struct event *event,
		     const struct answer *answer)
{
	/* Skylake's ANY_REQUEST has a stray bit for any response: scripts/catalogue/encode.c. */
	const uint64_t stray = cpu_is(target->cpu, UARCH(SKYLAKE)) ? OFFCORE_ANY_RESPONSE : 0;

	/* Knights Landing has values that only the other offcore MSR takes. */
	const uint64_t way = cpu_is(target->cpu, UARCH(KNIGHTS)) && event->extra ? 0x300 : 0;

	return !((event->encodings[0].select ^ answer->select) & ~way) &&
	       !((event->extra ^ answer->extra) & ~stray) &&
	       (event->uncore.name || event->rings == answer->rings);
}

/* The selects that docs/reference/events.md lists as refused, whoever spells them. */
static bool is_refused_select(const struct event_target *target, const struct answer *answer)
{
	struct event event = { .encodings[0].select = answer->select, .extra = answer->extra };
	struct error error;

	return !select_check(target, answer->select, &error) ||
	       !event_bind_extra(target->cpu, EXTRA_UNSTATED, &event, &error);
}

/* Returns whether the event is counted. */
static bool check(const struct event_target *target, const char *name, const struct answer *answer)
{
	struct error error = { "" };
	struct event event;
	const bool good = event_parse(target, text_of(name), &event, &error);

	if (good && has_bits(target, &event, answer)) {
		tally.same++;
	} else if (good ? event.errata || event.source == &fixed_source || !event.encoding_count
			: is_refused_select(target, answer)) {
		tally.corrected++;
	} else if (tally.wrong++ < 40) {
		print_message("%s: 0x%lx 0x%lx, not 0x%lx 0x%lx %s\n", name,
			      event.encodings[0].select, event.extra, answer->select, answer->extra,
			      error.message);
	}
	return good && (event.counters || event.uncore.unit);
}

static void check_as_typed_and_printed(const struct event_target *target, const char *name)
{
	struct answer answer, again;

	if (!ask(name, &answer))
		return;
	check(target, name, &answer);

	/* The library may print an alias with a number as a name that it reads otherwise. */
	if (ask(answer.printed, &again))
		check(target, answer.printed, &again);
}

/* Each name gets the next of these, so that every table gets them all many times. */
static const char *const modifiers[] = {
	":u",	 ":k=y:u=n",  ".u=T",	":c=1:i",     ":e:c=0x1", ".c=1.i",	 ":t",
	":intx", ":intxcp=1", ":c=2:k", ":g=0:h=0:u", ":u:u",	  ":intx=f:i=0",
};

static void check_name(const struct event_target *target, const char *event, const char *umask)
{
	static size_t turn;
	const char *modifier = modifiers[turn++ % ARRAY_SIZE(modifiers)];
	struct perf_event_attr attr;
	struct answer answer, modified;
	char name[NAME_BYTES];

	format(name, sizeof(name), "%s%s", event, umask);
	if (!ask(name, &answer))
		return;

	const bool counted = check(target, name, &answer);
	bool printed_counted = check(target, answer.printed, &answer);

	if (ask_for_linux(name, &attr, &answer))
		printed_counted &= check(target, answer.printed, &answer);
	if (counted && !printed_counted && tally.wrong++ < 40)
		print_message("%s is counted, but not %s\n", name, answer.printed);

	/* libpfm4 ORs a threshold or flag into the event's own; we refuse or replace that. */
	if (answer.select & (SELECT_THRESHOLD | SELECT_EDGE | SELECT_INVERT))
		return;

	/* To libpfm4, ":i" is this event's unit mask I wherever it stands. */
	if (strstr(event, "L2_LINES_IN"))
		modifier = ":u";
	format(name, sizeof(name), "%s%s%s", event, turn % 2 ? umask : modifier,
	       turn % 2 ? modifier : umask);
	if (ask(name, &modified))
		check(target, name, &modified);
	if (!answer.extra)
		return;
	format(name, sizeof(name), "%s%s:ldlat=64", event, umask);
	check_as_typed_and_printed(target, name);
	format(name, sizeof(name), "%s:fe_thres=8%s", event, umask);
	if (ask(name, &modified) && modified.extra != answer.extra)
		check_as_typed_and_printed(target, name);
}

static pfm_event_info_t event_at(int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	assert_int_equal(pfm_get_event_info(index, PFM_OS_NONE, &event), PFM_SUCCESS);
	return event;
}

static void check_table(const struct event_target *target, const char *table)
{
	for (int i = first_event(table); i != -1; i = pfm_get_event_next(i)) {
		const pfm_event_info_t event = event_at(i);
		char name[NAME_BYTES], text[NAME_BYTES];

		format(name, sizeof(name), "%s::%s", table, event.name);
		check_name(target, name, "");
		format(text, sizeof(text), "%s:%s", name,
		       strstr(name, "OFFCORE_RESPONSE") ? "0x4001" : "0x11");
		check_as_typed_and_printed(target, text);
		for (int k = 0; k < event.nattrs; k++) {
			pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

			assert_int_equal(pfm_get_event_attr_info(i, k, PFM_OS_NONE, &attribute), 0);
			format(text, sizeof(text), ":%s", attribute.name);
			if (attribute.type == PFM_ATTR_UMASK)
				check_name(target, name, text);
		}
	}
}

static struct event_target with_tsx(struct event_target target)
{
	if (!cpu_like_amd(target.cpu))
		target.select_bits |= SELECT_IN_TX | SELECT_CHECKPOINTED;
	return target;
}

static void every_table_gives_the_bits_of_the_library(void **state)
{
	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		for_each_row(table, core_designs[uarch]->libpfm4) {
			const struct event_target target =
				with_tsx(target_with_table(uarch, table));

			check_table(&target, table->name);
		}
	}
	print_message("%u the same, %u corrected, fixed or refused\n", tally.same, tally.corrected);
	assert_int_equal(tally.wrong, 0);
	assert_true(tally.same > 40000 && tally.same > 20 * tally.corrected);
}

/* The library numbers its generic events as Linux does, and perf has a name for each number. */
static void name_for_linux(const struct perf_event_attr *attr, char *name, size_t bytes)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "load", "store", "prefetch" };

	if (attr->type == PERF_TYPE_HARDWARE)
		format(name, bytes, "%s", hardware[attr->config]);
	else if (attr->type == PERF_TYPE_HW_CACHE)
		format(name, bytes, "%s-%s-%s", caches[attr->config & 0xff],
		       accesses[attr->config >> 8 & 0xff], attr->config >> 16 ? "misses" : "refs");
	else
		format(name, bytes, "%s", "");
}

static unsigned check_generic(const struct event_target *target, const char *name)
{
	struct perf_event_attr attr;
	struct answer answer;
	char plain[64];

	if (!ask_for_linux(name, &attr, &answer) || attr.type == PERF_TYPE_TRACEPOINT)
		return 0;

	const char *const forms[] = { name, name + strlen("perf::"), answer.printed };

	name_for_linux(&attr, plain, sizeof(plain));
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const struct event event = parsed(target, forms[i]);
		const struct event wanted = *plain ? parsed(target, plain) : event;

		assert_true(event.counters || event.absent);
		if (event.encodings[0].select != wanted.encodings[0].select ||
		    event.extra != wanted.extra || event.counters != wanted.counters)
			fail_msg("%s is not %s", forms[i], plain);
	}
	return 1;
}

static void generic_names_are_perfs(void **state)
{
	static const char *const umasks[] = { "",	    ":ACCESS",	       ":WRITE",
					      ":MISS:READ", ":u:WRITE:ACCESS", ":PREFETCH:ACCESS" };
	static const enum uarch cores[] = { UARCH_NEHALEM, UARCH_SKYLAKE, UARCH_ZEN3 };
	unsigned checked = 0;
	char name[NAME_BYTES];

	for (size_t core = 0; core < ARRAY_SIZE(cores); core++) {
		const struct event_target target = target_of(cores[core]);

		for (int i = first_event("perf"); i != -1; i = pfm_get_event_next(i)) {
			const size_t forms = event_at(i).equiv ? 1 : ARRAY_SIZE(umasks);

			for (size_t k = 0; k < forms; k++) {
				format(name, sizeof(name), "perf::%s%s", event_at(i).name,
				       umasks[k]);
				checked += check_generic(&target, name);
			}
		}
	}
	assert_true(checked > 200);
}

/* clang-format off */
static const struct {
	enum uarch uarch;
	const char *text;
	uint64_t select, extra;
} examples[] = {
	{ UARCH_SKYLAKE, "skl::INST_RETIRED:ANY_P:k=1:u=1:e=0:i=0:c=0:t=0:intx=0:intxcp=0",
	  0xc0, 0 },
	{ UARCH_SKYLAKE, "L2_RQSTS:0x3f", 0x3f24, 0 },
	{ UARCH_SKYLAKE, "L2_RQSTS:MISS:MISS", 0x3f24, 0 },
	{ UARCH_SKYLAKE, "FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=8", 0x1c6, 0x400806 },
	{ UARCH_SKYLAKE, "OFFCORE_RESPONSE_0:0x3f801c0001", 0x1b7, 0x3f801c0001 },
	{ UARCH_SKYLAKE, "INST_RETIRED:ANY_P:period=0:freq=0:excl=0:mg=0:mh=1:cpu=0:pinned",
	  0xc0, 0 },
	{ UARCH_SKYLAKE, "perf_raw::r1c2:u=1:k=1:h=1:mg=1:mh=1", 0x1c2, 0 },
	{ UARCH_SANDY_BRIDGE, "L2_LINES_IN:u:I", 0x1f1, 0 },
	{ UARCH_SANDY_BRIDGE, "L2_LINES_IN:S:c=1:I", 0x18002f1, 0 },
	{ UARCH_SANDY_BRIDGE, "L2_LINES_IN:S:u:E:c=1", 0x10402f1, 0 },
	{ UARCH_SANDY_BRIDGE, "L2_LINES_IN:ANY:c=1:i", 0x18007f1, 0 },
	{ UARCH_SUNNY_COVE, "MEM_LOAD_MISC_RETIRED:0x4", 0x4d4, 0 },

	/* Intel's architectural events, on cores whose table lacks them or that have none. */
	{ UARCH_SKYLAKE, "LLC_MISSES", 0x412e, 0 },
	{ UARCH_SKYLAKE, "ix86arch::UNHALTED_REFERENCE_CYCLES", 0x13c, 0 },
	{ UARCH_LION_COVE, "ix86arch::LLC_REFERENCES:k=1:u=1:e=0:i=0:c=0:t=0", 0x4f2e, 0 },
	{ UARCH_LION_COVE, "UNHALTED_CORE_CYCLES", 0x3c, 0 },
	{ UARCH_LION_COVE, "INSTRUCTION_RETIRED:u", 0xc0, 0 },
	{ UARCH_LION_COVE, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, 0 },
	{ UARCH_LION_COVE, "MISPREDICTED_BRANCH_RETIRED", 0xc5, 0 },

	{ UARCH_ZEN1, "amd64_fam17h::RETIRED_INSTRUCTIONS", 0xc0, 0 },
	{ UARCH_ZEN3, "RETIRED_INSTRUCTIONS:u:k:g:h", 0xc0, 0 },
};

static const struct {
	enum uarch uarch;
	bool is_error;
	const char *text, *cause;
} not_counted[] = {
	{ UARCH_SKYLAKE, false, "hsw::L2_RQSTS:MISS:u=1", "another CPU" },
	{ UARCH_SKYLAKE, false, "skx_unc_imc0::UNC_M_CAS_COUNT:RD:t=0", "no table" },
	{ UARCH_SKYLAKE, false, "INST_RETIRED:mg=1", "guest" },
	{ UARCH_SKYLAKE, false, "INST_RETIRED:mh=0", "guest" },
	{ UARCH_SKYLAKE, false, "INST_RETIRED:cpu=3", "--cpu" },
	{ UARCH_ZEN3, false, "RETIRED_INSTRUCTIONS:g=1", "guest" },
	{ UARCH_ZEN3, false, "RETIRED_INSTRUCTIONS:intx", "TSX" },
	{ UARCH_ZEN3, false, "LLC_MISSES", "architectural" },
	{ UARCH_WESTMERE, false, "OFFCORE_RESPONSE_0:REMOTE_DRAM:ANY_DATA", "ANY_DATA_RD" },
	{ UARCH_HASWELL, false, "OFFCORE_RESPONSE_0:DMND_RFO:SNP_HITM", "without a supplier" },

	{ UARCH_SKYLAKE, true, "skk::L2_RQSTS:MISS", "no PMU 'skk'" },
	{ UARCH_SKYLAKE, true, "hsw::L2_RQSTS:MIS", "no such event or unit mask" },
	{ UARCH_SKYLAKE, true, "hsw::L2_RQSTS:MISS:u:bogus", "unknown modifier" },
	{ UARCH_SKYLAKE, true, "ix86arch::LLC_MISS", "no such event" },
	{ UARCH_SKYLAKE, true, "L2_RQSTS:0x100", "8 bits" },
	{ UARCH_SKYLAKE, true, "L2_RQSTS:0x3g", "no such unit mask" },
	{ UARCH_SKYLAKE, true, "L2_RQSTS:MISS:0x3f", "no such unit mask" },
	{ UARCH_SKYLAKE, true, "L2_RQSTS:MISS:intx=2", "too large" },
	{ UARCH_SKYLAKE, true, "L2_RQSTS:MISS:intx=1:intx=0", "another value" },
	{ UARCH_SKYLAKE, true, "FRONTEND_RETIRED:DSB_MISS:fe_thres=8", "applies only" },
	{ UARCH_SKYLAKE, true, "FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=0", "1 to 4095" },
	{ UARCH_SKYLAKE, true, "FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=4096", "1 to 4095" },
	{ UARCH_SKYLAKE, true, "PERF_COUNT_HW_CPU_CYCLE", "unknown name" },
	{ UARCH_SKYLAKE, true, "PERF_COUNT_HW_CACHE_L1D:READ:WRITE", "WRITE" },
	{ UARCH_ZEN3, true, "RETIRED_INSTRUCTIONS.E", "unknown name" },
};
/* clang-format on */

static void examples_are_counted(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct event_target target = target_of(examples[i].uarch);
		const struct event event = parsed(&target, examples[i].text);

		if (!event.counters || event.encodings[0].select != examples[i].select ||
		    event.extra != examples[i].extra)
			fail_msg("%s: 0x%lx 0x%lx %s", examples[i].text, event.encodings[0].select,
				 event.extra, event.absent ?: "");
	}
}

static void others_are_unsupported_or_errors(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(not_counted); i++) {
		const struct event_target target = target_of(not_counted[i].uarch);
		struct error error = { "" };
		struct event event;
		const bool good =
			event_parse(&target, text_of(not_counted[i].text), &event, &error);

		if (good == not_counted[i].is_error || (good && event.counters))
			fail_msg("%s: %s", not_counted[i].text, good ? "is taken" : error.message);
		assert_says(good ? event.absent : error.message, not_counted[i].cause);
	}
}

static void energy_is_the_uncores(void **state)
{
	const struct event_target target = target_of(UARCH_SKYLAKE);

	cpu_of(&target)->model = 0x5e;

	const struct event event = parsed(&target, "rapl::RAPL_ENERGY_DRAM:cpu=0:excl=0");

	assert_non_null(event.uncore.unit);
	assert_int_equal(event.uncore.counters, BIT(ENERGY_RAM));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_table_gives_the_bits_of_the_library),
		cmocka_unit_test(generic_names_are_perfs),
		cmocka_unit_test(examples_are_counted),
		cmocka_unit_test(others_are_unsupported_or_errors),
		cmocka_unit_test(energy_is_the_uncores),
	};

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	unsetenv("LIBPFM_FORCE_PMU");
	unsetenv("LIBPFM_DISABLED_PMUS");
	if (pfm_initialize() != PFM_SUCCESS)
		return 1;

	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	pfm_terminate();
	return failed;
}
