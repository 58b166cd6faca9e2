/* The built-in names: their forms, our corrections, and libpfm4's recorded answers. */
#include "harness/unit/event_target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalogue.h"
#include "events/catalogue_data.h"
#include "harness/unit/corpus.h"

/* clang-format off */
static const struct {
	enum uarch uarch;
	const char *text;
	uint64_t select, extra;
	const char *cause; /* if it is refused */
} cases[] = {
	{ UARCH_SKYLAKE, "skl::l2_rqsts:miss:c=2:u", 0x2003f24, 0, NULL },
	{ UARCH_SKYLAKE, "cpu_core/L2_RQSTS.MISS,cmask=1/k", 0x1003f24, 0, NULL },
	{ UARCH_SKYLAKE, "OFFCORE_RESPONSE_1:DMND_DATA_RD:L3_HIT", 0x1bb, 0x3f801c0001, NULL },
	{ UARCH_SKYLAKE, "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32", 0x1cd, 32, NULL },
	{ UARCH_SKYLAKE, "UOPS_RETIRED.STALL_CYCLES", 0x18002c2, 0, NULL },
	{ UARCH_WESTMERE, "OFFCORE_RESPONSE_0:DMND_RFO:PF_RFO:REMOTE_DRAM", 0x1b7, 0x4022, NULL },
	{ UARCH_WESTMERE, "LLC-load-misses", 0x1b7, 0xf001, NULL },
	{ UARCH_SKYLAKE, "CPU_CLK_UNHALTED.REF_XCLK", 0x13c, 0, NULL },
	{ UARCH_CORE2, "L2_LINES_IN", 0x7024, 0, NULL },
	{ UARCH_CORE2, "L2_LINES_IN:BOTH_CORES:PREFETCH", 0xd024, 0, NULL },
	{ UARCH_GOLDMONT, "OFFCORE_RESPONSE_0:DMND_RFO:L2_HIT", 0x1b7, 0x40002, NULL },
	{ UARCH_GOLDMONT, "OFFCORE_RESPONSE_0:DMND_RFO:L2_MISS_SNP_ANY", 0x1b7, 0x3600000002, NULL },
	{ UARCH_SILVERMONT, "OFFCORE_RESPONSE_0:DMND_RFO:SNP_HITM", 0x1b7, 0x1000000002, NULL },
	{ UARCH_SANDY_BRIDGE, "LAST_LEVEL_CACHE_MISSES", 0x412e, 0, NULL },
	{ UARCH_SANDY_BRIDGE, "L3_LAT_CACHE.REFERENCE", 0x4f2e, 0, NULL },
	{ UARCH_HASWELL, "L2_RQSTS.PF_MISS", 0x3024, 0, NULL },
	{ UARCH_TREMONT, "OCR.DEMAND_RFO_L3_MISS", 0x1b7, 0x2184000002, NULL },
	{ UARCH_BONNELL, "BUS_TRANS_BRD:ALL_AGENTS", 0xe065, 0, NULL },
	{ UARCH_BONNELL, "BUS_TRANS_BRD:SELF:ALL_AGENTS", 0x6065, 0, NULL },
	{ UARCH_HASWELL, "OFFCORE_RESPONSE_0:DMND_RFO:L3_HIT:SNP_HITM", 0x1b7, 0x10003c0002, NULL },
	{ UARCH_SKYLAKE, "L2_RQSTS.MIS", .cause = "nearest: L2_RQSTS.MISS" },
	{ UARCH_SKYLAKE, "L2_RQSTS:MIS", .cause = "nearest: L2_RQSTS.MISS" },
	{ UARCH_SKYLAKE, "L2_RQSTS:MISS:RFO_HIT", .cause = "cannot be combined" },
	{ UARCH_ZEN3, "UNC_L3_REQUESTS:u", .cause = "uncore" },
};
/* clang-format on */

static void names_give_their_bits_or_a_cause(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct event_target target = target_of(cases[i].uarch);
		struct error error = { "" };
		struct event event;
		const bool good = event_parse(&target, text_of(cases[i].text), &event, &error);

		if (cases[i].cause ? good || !strstr(error.message, cases[i].cause)
				   : !good || event.encodings[0].select != cases[i].select ||
					     event.extra != cases[i].extra)
			fail_msg("%s: 0x%lx 0x%lx %s", cases[i].text, event.encodings[0].select,
				 event.extra, error.message);
	}
}

static struct event_target target_for(const char *table)
{
	for (enum uarch uarch = 0; uarch < UARCH_COUNT; uarch++) {
		for_each_row(row, core_designs[uarch]->libpfm4) {
			if (strcmp(row->name, table) != 0)
				continue;

			const struct event_target target = target_with_table(uarch, row);

			assert_string_equal(catalogue_table_name(target.cpu, false), table);
			return target;
		}
	}
	fail_msg("no design has the table %s", table);
	return target_of(UARCH_UNKNOWN);
}

static void sapphire_rapids_default_instruction_event_is_defined(void **state)
{
	const struct event_target target = target_of(UARCH_GOLDEN_COVE);

	cpu_of(&target)->model = 0x8f;
	assert_int_equal(parsed(&target, "INST_RETIRED").encodings[0].select, 0xc0);
}

/* A row may be corrected or refused, but few are, and none may differ in silence. */
static void recorded_encodings_match(void **state)
{
	char table[64], name[160], select[32], extra[32];
	unsigned same = 0, other = 0;

	/* They were recorded from the release 4.13.0, and later ones have changed some. */
	if (!strstr(catalogue_version, "4.13.0-"))
		skip();

	FILE *file = fopen(corpus_path("encodings", "libpfm4.tsv"), "r");

	assert_non_null(file);
	assert_int_equal(fscanf(file, "%*[^\n]"), 0);
	while (fscanf(file, "%63s %159s %31s %31s", table, name, select, extra) == 4) {
		const struct event_target target = target_for(table);
		const uint64_t stray = cpu_is(target.cpu, UARCH(SKYLAKE)) ? BIT(16) : 0;
		struct event event;
		struct error error;

		if (strstr(name, ":c=")) /* we refuse thresholds that libpfm4 lets through */
			continue;
		if (!event_parse(&target, text_of(name), &event, &error)) {
			print_message("%s %s\n", table, error.message);
			other++;
		} else if (event.errata || !event.encoding_count) {
			other++;
		} else if (event.encodings[0].select == strtoull(select, NULL, 16) &&
			   !((event.extra ^ strtoull(extra, NULL, 16)) & ~stray)) {
			same++;
		} else {
			fail_msg("%s %s: 0x%lx 0x%lx", table, name, event.encodings[0].select,
				 event.extra);
		}
	}
	fclose(file);
	print_message("%u the same, %u corrected, fixed or refused\n", same, other);
	assert_true(same > 30 * other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_their_bits_or_a_cause),
		cmocka_unit_test(sapphire_rapids_default_instruction_event_is_defined),
		cmocka_unit_test(recorded_encodings_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
