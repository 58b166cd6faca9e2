/* Whom the proof blames for a wrong instruction count: a counter, or the event. */
#include "harness/unit/unit.h"

#include "events/syntax.h"
#include "harness/unit/fake_intel.h"
#include "pmu/pmu.h"

#define GENERAL 4

/* What each counter makes of 100 instructions, or branches. The last is fixed counter 0. */
static struct rates {
	unsigned instructions[GENERAL + 1], branches;
} rates;

static struct cpu_info cpu;
static struct pmu pmu;

static void loop(uint64_t trips)
{
	for (unsigned counter = 0; counter < GENERAL; counter++) {
		const uint64_t select = *fake_msr(0x186 + counter);
		const unsigned rate =
			(select & 0xff) == 0xc0 ? 2 * rates.instructions[counter] : rates.branches;

		if (select & SELECT_ENABLE && *fake_msr(0x38f) & BIT(counter))
			*fake_msr(0xc1 + counter) += trips * rate / 100;
	}
	if (*fake_msr(0x38f) & FIXED(0))
		*fake_msr(0x309) += trips * 2 * rates.instructions[GENERAL] / 100;
}

/* The firmware holds the general counters in @held. */
static void prove(struct rates wanted, uint64_t held)
{
	static const uint32_t msrs[] = { 0x309, 0x38d, 0x38e, 0x38f, 0x390 };

	fake_reset();
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
		fake_msr_set(msrs[i], 0);
	for (unsigned counter = 0; counter < GENERAL; counter++) {
		fake_msr_set(0xc1 + counter, 0);
		fake_msr_set(0x186 + counter, held & BIT(counter) ? SELECT_ENABLE : 0);
	}
	fake_hooks = (struct fake_hooks){ .pmc_read = intel_read_pmc, .known_loop = loop };
	rates = wanted;
	cpu = (struct cpu_info){ .vendor = VENDOR_INTEL,
				 .pmu_leaves.intel = { .eax = 0x07280402, .edx = 0x501 } };
	pmu_init(&pmu, &cpu);
}

/* The usable counters that may count the event @name. */
static uint64_t counters_for(const char *name)
{
	struct event event;
	struct error error;

	assert_true(event_parse(&pmu.target, text_of(name), &event, &error));
	return event.counters & pmu_usable(&pmu);
}

static void counters_that_agree_are_kept_and_the_event_is_not(void **state)
{
	prove((struct rates){ { 101, 101, 101, 101, 100 }, 100 }, 0);
	assert_int_equal(pmu.instructions_counted, 10100);
	assert_int_equal(counters_for("branches"), 0xf);
	assert_int_equal(counters_for("instructions"), FIXED(0));
	assert_int_equal(counters_for("r00c0:c=1"), 0);
}

static void each_pattern_gets_its_verdict(void **state)
{
	/* clang-format off */
	static const struct {
		struct rates rates;
		uint64_t branches, instructions; /* the counters that are left for each */
	} rows[] = {
		{ { { 100, 100, 100, 100, 100 }, 100 }, 0xf, 0xf | FIXED(0) },
		{ { { 98,  98,  98,  98,  98 },  100 }, 0xf, 0 },
		{ { { 101, 101, 103, 101, 100 }, 100 }, 0xb, FIXED(0) },
		{ { { 100, 101, 100, 100, 100 }, 100 }, 0xd, 0xd | FIXED(0) },
		{ { { 101, 101, 100, 101, 100 }, 100 }, 0x4, 0x4 | FIXED(0) },
		{ { { 101, 101, 103, 103, 100 }, 100 }, 0,   FIXED(0) },
		{ { { 300, 300, 300, 300, 100 }, 100 }, 0xf, FIXED(0) },
		{ { { 300, 300, 300, 300, 100 }, 300 }, 0,   FIXED(0) },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		prove(rows[i].rates, 0);
		if (counters_for("branches") != rows[i].branches ||
		    counters_for("instructions") != rows[i].instructions)
			fail_msg("row %zu leaves %#lx and %#lx", i, counters_for("branches"),
				 counters_for("instructions"));
	}
}

static void a_counter_that_is_taken_over_has_its_say(void **state)
{
	prove((struct rates){ { 101, 101, 101, 101, 100 }, 100 }, BIT(0));
	pmu_take_over(&pmu);
	assert_int_equal(counters_for("branches"), 0xf);
	assert_int_equal(counters_for("instructions"), FIXED(0));

	prove((struct rates){ { 100, 101, 101, 101, 100 }, 100 }, BIT(0));
	assert_int_equal(counters_for("branches"), 0xe);
	pmu_take_over(&pmu);
	assert_int_equal(counters_for("instructions"), 0x1 | FIXED(0));
}

static bool read_general_pmc(uint32_t index, uint64_t *value)
{
	return index < GENERAL && intel_read_pmc(index, value);
}

/* A VIA Nano on which event 0xC0 counts nothing, and RDPMC of a fixed counter faults. */
static void prove_nano(uint64_t features)
{
	prove((struct rates){ { 0, 0, 0, 0, 100 }, 0 }, 0);
	fake_hooks.pmc_read = read_general_pmc;
	cpu.vendor = VENDOR_ZHAOXIN;
	cpu.family = 6;
	cpu.model = 0xf;
	cpu.stepping = 0xd;
	cpu.features = features;
	pmu_init(&pmu, &cpu);
}

static void a_nano_is_not_blamed_for_a_guessed_event_or_its_erratum(void **state)
{
	prove_nano(0);
	assert_int_equal(counters_for("r0001"), 0xf);
	assert_int_equal(pmu.caps.unreliable, FIXED(0));
	assert_int_equal(pmu.stuck | pmu.unwritable, 0);

	prove_nano(BIT(FEATURE_HYPERVISOR));
	assert_int_equal(pmu.stuck, 0xf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counters_that_agree_are_kept_and_the_event_is_not),
		cmocka_unit_test(each_pattern_gets_its_verdict),
		cmocka_unit_test(a_counter_that_is_taken_over_has_its_say),
		cmocka_unit_test(a_nano_is_not_blamed_for_a_guessed_event_or_its_erratum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
