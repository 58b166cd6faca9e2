/* Each uncore unit against fake MSRs: only the documented registers exist, and all come back. */
#include "harness/unit/unit.h"

#include <string.h>

#include "events/uncore/config.h"
#include "harness/unit/fake_cpu.h"
#include "harness/unit/one_uncore_event.h"

#define EN	SELECT_ENABLE
#define GLOBAL	BIT(29)
#define INITIAL 5 /* in every counter */

/* clang-format off */
static const struct row {
	enum uarch uarch;
	unsigned model;
	const char *event;
	uint64_t written;
	uint32_t global;
	uint64_t global_bits;
	uint32_t select, count; /* of the first box's counter that the event gets */
	unsigned boxes, box_step, width;
	unsigned config; /* MSR 0x396 */
} rows[] = {
	{ UARCH_WESTMERE, 0x2c, "uncore/event=9,umask=3/", EN | 0x309, 0x391, 0xff, 0x3c0, 0x3b0, 1, 0, 48, 0 },
	{ UARCH_NEHALEM, 0x1a, "uncore/event=0xff/", 1, 0x391, BIT(32), 0x395, 0x394, 1, 0, 48, 0 },
	{ UARCH_HASWELL, 0x3c, "uncore_cbox/event=0x34/", EN | 0x34, 0x391, GLOBAL, 0x700, 0x706, 4, 16, 44, 5 },
	{ UARCH_HASWELL, 0x3c, "uncore_arb/event=0x80/", EN | 0x80, 0x391, GLOBAL, 0x3b2, 0x3b0, 1, 0, 44, 0 },
	{ UARCH_HASWELL, 0x3c, "uncore-clock", EN, 0x391, GLOBAL, 0x394, 0x395, 1, 0, 44, 0 },
	{ UARCH_SKYLAKE, 0x9e, "uncore_cbox/event=0x34/", EN | 0x34, 0xe01, GLOBAL, 0x700, 0x706, 8, 16, 44, 9 },
	{ UARCH_SKYLAKE, 0x5e, "uncore_arb/event=0x81/", EN | 0x81, 0xe01, GLOBAL, 0x3b2, 0x3b0, 1, 0, 44, 0 },
	{ UARCH_SKYLAKE, 0x5e, "uncore-clock", EN, 0xe01, GLOBAL, 0x394, 0x395, 1, 0, 44, 0 },
	{ UARCH_SUNNY_COVE, 0x8c, "uncore_cbox/event=0x34/", EN | 0x34, 0xe01, GLOBAL, 0x700, 0x702, 4, 8, 44, 4 },
	{ UARCH_SUNNY_COVE, 0x7e, "uncore_arb/event=0x81/", EN | 0x81, 0xe01, GLOBAL, 0x3b3, 0x3b1, 1, 0, 44, 0 },
	{ UARCH_GOLDEN_COVE, 0x97, "uncore_cbox/event=0x34/", EN | 0x34, 0x2ff0, GLOBAL, 0x2000, 0x2002, 10, 8, 44, 10 },
	{ UARCH_GRACEMONT, 0x97, "uncore_arb/event=0x81/", EN | 0x81, 0x2ff0, GLOBAL, 0x2fd0, 0x2fd2, 2, 8, 44, 0 },
	{ UARCH_GOLDEN_COVE, 0xb7, "uncore-clock", EN, 0x2ff0, GLOBAL, 0x2fde, 0x2fdf, 1, 0, 44, 0 },
	{ UARCH_REDWOOD_COVE, 0xaa, "uncore_cbox/event=0x34/", EN | 0x34, 0x240e, GLOBAL, 0x2442, 0x2448, 6, 16, 48, 6 },
	{ UARCH_REDWOOD_COVE, 0xaa, "uncore_arb/event=0x81/", EN | 0x81, 0x240e, GLOBAL, 0x2412, 0x2418, 2, 16, 48, 0 },
	{ UARCH_REDWOOD_COVE, 0xaa, "uncore-clock", EN, 0x240e, GLOBAL, 0x2402, 0x2408, 1, 0, 48, 0 },
	{ UARCH_REDWOOD_COVE, 0xaa, "uncore_hac_cbox/event=0x35/", EN | 0x35, 0x200e, GLOBAL, 0x2042, 0x2048, 2, 16, 48, 0 },
	{ UARCH_REDWOOD_COVE, 0xaa, "uncore_hac_arb/event=0x81/", EN | 0x81, 0x200e, GLOBAL, 0x2012, 0x2018, 2, 16, 48, 0 },
	{ UARCH_LION_COVE, 0xc6, "uncore_sncu/event=0xff/", EN, 0x200e, GLOBAL, 0x2002, 0x2008, 1, 0, 48, 0 },
	{ UARCH_BULLDOZER, 0, "amd_nb/event=0x4e0,umask=7/", 0x4004007e0, 0, 0, 0xc0010240, 0xc0010241, 1, 0, 48, 0 },
	{ UARCH_JAGUAR, 0, "amd_l2/event=0x7d/", EN | 0x7d, 0, 0, 0xc0010230, 0xc0010231, 1, 0, 48, 0 },
	{ UARCH_ZEN2, 0, "amd_df/event=0x107,umask=0x38/", 0x100403807, 0, 0, 0xc0010240, 0xc0010241, 1, 0, 48, 0 },
	{ UARCH_ZEN4, 0, "amd_df/event=0x1f,umask=0x7fe/", 0x740fe1f, 0, 0, 0xc0010240, 0xc0010241, 1, 0, 48, 0 },
	{ UARCH_ZEN2, 0, "amd_l3/event=6,umask=1/", 0xff0f000000400106, 0, 0, 0xc0010230, 0xc0010231, 1, 0, 48, 0 },
	{ UARCH_ZEN3, 0, "amd_l3/event=4,umask=1/", 0x0300c00000400104, 0, 0, 0xc0010230, 0xc0010231, 1, 0, 48, 0 },
};
/* clang-format on */

static struct event_target part(enum uarch uarch, unsigned model)
{
	const struct event_target target = target_of(uarch);

	cpu_of(&target)->model = model;
	cpu_of(&target)->pmu_leaves.amd.ebx = 4 << 10;
	fake_cpu_blank("AuthenticAMD", 0x17, 0, 0);
	fake_leaf(0x80000000, 0)->eax = 0x80000008;
	fake_leaf(0x80000001, 0)->ecx = BIT(24) | BIT(28);
	return target;
}

static uint32_t in_box(const struct row *row, uint32_t address, unsigned box)
{
	return address + (row->model == 0x9e && box == 7 ? 0x870 : box * row->box_step);
}

static struct event_target build(const struct row *row)
{
	const struct event_target target = part(row->uarch, row->model);
	const unsigned selects = row->global_bits == 0xff ? 8 : row->model ? 2 : 12;

	for (unsigned box = 0; box < row->boxes; box++) {
		for (unsigned i = 0; i < selects; i++)
			fake_msr_set(in_box(row, row->select + i, box), 0);
		fake_msr_set(in_box(row, row->count, box), INITIAL);
	}
	if (row->global)
		fake_msr_set(row->global, 0);
	if (row->config)
		fake_msr_set(0x396, row->config);
	return target;
}

static void every_unit_is_programmed_summed_and_restored(void **state)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		const struct event_target target = build(row);
		uint64_t value;

		open_on(&target, row->event);
		if (set.members[0].status != STATUS_OK)
			fail_msg("%s on %x: %s", row->event, row->model, set.members[0].reason);
		assert_true(!row->global || *fake_msr(row->global) == row->global_bits);
		for (unsigned box = 0; box < row->boxes; box++) {
			assert_int_equal(*fake_msr(in_box(row, row->select, box)), row->written);
			fake_msr_set(in_box(row, row->count, box), low_bits(row->width));
		}
		uncore_begin(&set);
		for (unsigned box = 0; box < row->boxes; box++)
			fake_msr_set(in_box(row, row->count, box), 9);
		uncore_end(&set, 1000, &value);
		assert_int_equal(value, 10 * row->boxes);
		uncore_close(&set);
		assert_true(!row->global || !*fake_msr(row->global));
		for (unsigned box = 0; box < row->boxes; box++) {
			assert_int_equal(*fake_msr(in_box(row, row->select, box)), 0);
			assert_int_equal(*fake_msr(in_box(row, row->count, box)), INITIAL);
		}
	}
}

static void expect_status(const struct event_target *target, const char *name, enum status status)
{
	open_on(target, name);
	assert_int_equal(set.members[0].status, status);
	uncore_close(&set);
}

static bool ignore_write(uint32_t address, uint64_t value)
{
	return true;
}

static void trouble_gives_a_status(void **state)
{
	const struct row *haswell = &rows[2];
	struct event_target target = build(haswell);

	fake_msr_set(0x731, EN);
	expect_status(&target, haswell->event, STATUS_BUSY);
	fake_msr_set(0x731, 0);
	fake_msr_set(0x396, 6);
	expect_status(&target, haswell->event, STATUS_UNSUPPORTED);
	fake_msr_remove(0x396);
	expect_status(&target, haswell->event, STATUS_UNSUPPORTED);
	target = build(haswell);
	fake_hooks.msr_write = ignore_write;
	expect_status(&target, haswell->event, STATUS_UNSUPPORTED);

	target = build(&rows[ARRAY_SIZE(rows) - 1]);
	fake_leaf(0x80000001, 0)->ecx = 0;
	expect_status(&target, "amd_l3/event=4/", STATUS_UNSUPPORTED);
	target = part(UARCH_WESTMERE, 0x2f);
	assert_null(parsed(&target, "uncore-clock").uncore.unit);
}

static void no_slice_of_the_l3_is_left_out_of_a_sum(void **state)
{
	const struct row *coffee_lake = &rows[5];
	const struct event_target target = build(coffee_lake);
	struct cpu_cache *l3 = &cpu_of(&target)->l3;

	fake_msr_set(0x396, 8);
	*l3 = (struct cpu_cache){ .bytes = 12 * MIB, .ways = 12, .line_bytes = 64 };
	expect_status(&target, coffee_lake->event, STATUS_OK);
	assert_int_equal(set.members[0].box_count, 8);
	*l3 = (struct cpu_cache){ .bytes = 20 * MIB, .ways = 16, .line_bytes = 64 };
	expect_status(&target, coffee_lake->event, STATUS_UNSUPPORTED);
}

static void energy_has_its_unit_and_wraps_at_32_bits(void **state)
{
	const struct event_target target = part(UARCH_HASWELL, 0x3f);
	uint64_t value;

	fake_msr_set(0x606, 0xa0e03);
	fake_msr_set(0x611, 0xfffffffe);
	fake_msr_set(0x619, 1);
	fake_msr_set(0x639, 0);
	expect_status(&target, "energy-cores", STATUS_UNSUPPORTED);
	expect_status(&target, "energy-ram", STATUS_OK);
	assert_true(set.members[0].joules * 65536 == 1);
	open_on(&target, "power/energy-pkg/");
	uncore_begin(&set);
	fake_msr_set(0x611, 3);
	uncore_end(&set, 1000, &value);
	assert_true(value == 5 && set.members[0].joules * 16384 == 1);
	uncore_end(&set, BIT(40), &value);
	assert_int_equal(set.members[0].status, STATUS_OVERFLOW);
}

static void bad_events_and_lines_name_their_cause(void **state)
{
	static const char *const events[][2] = {
		{ "amd_l3/event=4/u", "rings" },
		{ "amd_l3/event=4,cmask=1/", "cmask" },
		{ "amd_l3/event=0x104/", "bit 32" },
		{ "amd_df/RETIRED_INSTRUCTIONS/", "of the core" },
	}, *const lines[][2] = {
		{ "msr_700=010 msr_706 X", "octal" }, { "msr_700=1. msr_706 X", "=VALUE" },
		{ "msr_100000000 X", "32 bits" },     { "msr_700=1 X", "expected msr_" },
		{ "msr_706", "name" },
	};
	const struct event_target target = part(UARCH_ZEN3, 0);
	struct msr_line msr_line;
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		assert_false(event_parse(&target, text_of(events[i][0]), &event, &error));
		assert_non_null(strstr(error.message, events[i][1]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		assert_false(msr_line_parse(text_of(lines[i][0]), &msr_line, &event, &error));
		assert_non_null(strstr(error.message, lines[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_unit_is_programmed_summed_and_restored),
		cmocka_unit_test(trouble_gives_a_status),
		cmocka_unit_test(no_slice_of_the_l3_is_left_out_of_a_sum),
		cmocka_unit_test(energy_has_its_unit_and_wraps_at_32_bits),
		cmocka_unit_test(bad_events_and_lines_name_their_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
