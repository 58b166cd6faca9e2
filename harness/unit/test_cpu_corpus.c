/* Detection on the real machines of $CORPUS/cpuid, against what the cpuid program makes of them. */
#include "harness/unit/corpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The columns of expected.tsv. */
/* clang-format off */
enum column {
	DUMP, CPU, VENDOR, FAMILY, MODEL, STEPPING, BRAND, VERSION, GENERAL, GENERAL_WIDTH,
	FIXED_COUNT, FIXED_WIDTH, AMD_COUNTERS, CORE_TYPE, L1D, L2, L3, AMD_EXTENDED, GENERAL_MASK,
	FIXED_MASK, COLUMNS
};
/* clang-format on */

/* Where CPUID misleads, and so does a decoder that repeats it. All are of a dump's first CPU. */
static const struct {
	const char *dump;
	enum column column;
	const char *truth;
} corrections[] = {
	{ "amd-10h-magnycours-6164he.txt", L3, "5242880" },
	{ "amd-10h-magnycours-6168.txt", L3, "5242880" },
	{ "intel-alderlake-i9-12900k.txt", GENERAL, "8" },
	{ "intel-alderlake-i9-12900k.txt", FIXED_COUNT, "4" },
	{ "intel-core2-conroe-x6800.txt", FIXED_COUNT, "3" },
	{ "intel-core2-conroe-x6800.txt", FIXED_WIDTH, "40" },
};

static const char *row[COLUMNS];
static struct cpu_info cpu;
static struct pmu_caps caps;

/* "-" is 0. */
static uint64_t number(enum column column)
{
	return strtoull(row[column], NULL, 0);
}

#define expect(actual, expected) expect_named(#actual, actual, expected)

static void expect_named(const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected)
		fail_msg("%s, CPU %s: %s is %#lx, not %#lx", row[DUMP], row[CPU], what, actual,
			 expected);
}

static void detect(const char *dump, unsigned index)
{
	fake_cpu_from_corpus(dump, index);
	cpu_detect(&cpu);
	pmu_detect(&caps, &cpu);
}

static void split_row(char *line)
{
	for (unsigned i = 0; i < COLUMNS; i++) {
		row[i] = strsep(&line, "\t\n");
		assert_non_null(row[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++)
		if (!strcmp(row[DUMP], corrections[i].dump) && !number(CPU))
			row[corrections[i].column] = corrections[i].truth;
}

static void check_cpu(void)
{
	unsigned type = cpu.native_model >> 24;

	assert_string_equal(cpu.vendor_id, row[VENDOR]);
	assert_string_equal(cpu.brand, row[BRAND]);
	expect(cpu.family, number(FAMILY));
	expect(cpu.model, number(MODEL));
	expect(cpu.stepping, number(STEPPING));
	expect(cpu.l1d.bytes, number(L1D));
	expect(cpu.l2.bytes, number(L2));
	expect(cpu.l3.bytes, number(L3));
	expect(type == 0x40, !strcmp(row[CORE_TYPE], "Intel Core"));
	expect(type == 0x20, !strcmp(row[CORE_TYPE], "Intel Atom"));
	expect(cpu.uarch != UARCH_UNKNOWN && cpu.code_name, true);
	expect(cpu_has(&cpu, FEATURE_HYPERVISOR), !strncmp(row[DUMP], "vm-", 3));
}

static void check_pmu(void)
{
	if (cpu_like_amd(&cpu)) {
		expect(caps.kind, PMU_AMD);
		expect(caps.version, number(AMD_COUNTERS) ? 2 : 1);
		expect(caps.counters, low_bits(number(AMD_COUNTERS)
						       ?: number(AMD_EXTENDED) ? 6
									       : 4));
		return;
	}
	expect(caps.kind, number(VERSION) ? PMU_INTEL : PMU_NONE);
	expect(caps.version, number(VERSION));
	expect(caps.general_width, number(GENERAL_WIDTH));
	expect(caps.fixed_width, number(FIXED_WIDTH));
	expect(caps.counters & GENERAL_COUNTERS, number(GENERAL_MASK) ?: low_bits(number(GENERAL)));
	expect(caps.counters >> FIRST_FIXED, number(FIXED_MASK) ?: low_bits(number(FIXED_COUNT)));
}

static void every_row_matches(void **state)
{
	FILE *table = fopen(corpus_path("cpuid", "expected.tsv"), "r");
	unsigned rows = 0;
	char line[1024];

	assert_non_null(table);
	assert_non_null(fgets(line, sizeof(line), table));
	for (; fgets(line, sizeof(line), table); rows++) {
		split_row(line);
		detect(row[DUMP], number(CPU));
		check_cpu();
		check_pmu();
	}
	assert_int_equal(fclose(table), 0);
	assert_true(rows >= 46);
}

static void hybrid_cores_are_told_apart(void **state)
{
	static const struct {
		const char *dump;
		unsigned index;
		enum uarch uarch;
		enum core_type type;
	} cores[] = {
		{ "intel-lakefield-i5-l16g7.txt", 0, UARCH_SUNNY_COVE, CORE_PERFORMANCE },
		{ "intel-lakefield-i5-l16g7.txt", 1, UARCH_TREMONT, CORE_EFFICIENCY },
		{ "intel-alderlake-i5-12400-p-only.txt", 0, UARCH_GOLDEN_COVE, CORE_UNIFORM },
		{ "intel-alderlake-n-i3-n305.txt", 0, UARCH_GRACEMONT, CORE_UNIFORM },
		{ "intel-arrowlake-h-285h.txt", 0, UARCH_LION_COVE, CORE_PERFORMANCE },
		{ "intel-arrowlake-h-285h.txt", 1, UARCH_SKYMONT, CORE_EFFICIENCY },
		{ "intel-arrowlake-h-285h.txt", 2, UARCH_CRESTMONT, CORE_LOW_POWER },
		{ "amd-zen5-strixpoint-hx370.txt", 0, UARCH_ZEN5, CORE_PERFORMANCE },
		{ "amd-zen5-strixpoint-hx370.txt", 1, UARCH_ZEN5, CORE_EFFICIENCY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		detect(cores[i].dump, cores[i].index);
		assert_int_equal(cpu.uarch, cores[i].uarch);
		assert_int_equal(cpu.core_type, cores[i].type);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_matches),
		cmocka_unit_test(hybrid_cores_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
