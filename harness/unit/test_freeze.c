/* The freeze on overflow, on cores that the model is not: unsteady ones, and hypervisors. */
#include "harness/unit/unit.h"

#include "harness/unit/fake_intel.h"
#include "microbench/measure/bare_metal.h"
#include "pmu/driver.h"
#include "pmu/sampling/freeze.h"

#define GENERAL 4
#define WIDTH	MASK(47, 0)

#define FIXED_CYCLES   0x30a
#define GLOBAL_STATUS  0x38e
#define GLOBAL_CONTROL 0x38f
#define DEBUGCTL       0x1d9
#define LVT_COUNTER    0x834

static struct cpu_info cpu;
static struct pmu pmu;

static struct fake_core {
	int delays[GENERAL], trigger_delay;
	unsigned grain; /* it freezes only at multiples of so many cycles */
	bool ignores_bit, drops_bit;
	unsigned runs, spoilt_runs; /* the first so many do not freeze */
} core;

static bool write_msr(uint32_t address, uint64_t value)
{
	/* A trigger that is running goes on from the value that it is given. */
	if (address == FIXED_CYCLES && *fake_msr(GLOBAL_CONTROL) & FIXED(1))
		value += 100;
	if (address == DEBUGCTL && core.drops_bit)
		value &= ~BIT(12);
	return intel_write_msr(address, value);
}

/* A trip takes a cycle. An overflow with the interrupt unmasked would be an NMI with no handler. */
static void run_loop(uint64_t cycles)
{
	const uint64_t period = -*fake_msr(FIXED_CYCLES) & WIDTH;
	const bool overflows = period && period <= cycles;
	const bool freezes = overflows && *fake_msr(DEBUGCTL) & BIT(12) &&
			     *fake_msr(0x38d) & BIT(7) && !core.ignores_bit &&
			     core.runs++ >= core.spoilt_runs;
	const uint64_t stop = (period + core.grain - 1) / core.grain * core.grain;

	assert_true(*fake_msr(GLOBAL_CONTROL) & FIXED(1));
	assert_true(*fake_msr(LVT_COUNTER) & LVT_MASKED);
	assert_false(*fake_msr(GLOBAL_STATUS) & BIT(59));
	for (unsigned i = 0; i < GENERAL; i++)
		*fake_msr(0xc1 + i) += freezes ? stop + core.delays[i] : cycles;
	*fake_msr(FIXED_CYCLES) += freezes ? stop + core.trigger_delay : cycles;
	*fake_msr(FIXED_CYCLES) &= WIDTH;
	*fake_msr(GLOBAL_STATUS) |= (overflows ? FIXED(1) : 0) | (freezes ? BIT(59) : 0);
}

static const struct msr_value at_boot[] = {
	{ 0xc1, 1 },	       { 0xc2, 2 },	     { 0xc3, 3 },	   { 0xc4, 4 },
	{ 0x186, 0 },	       { 0x187, 0 },	     { 0x188, 0 },	   { 0x189, 0 },
	{ FIXED_CYCLES, 5 },   { 0x38d, 0 },	     { GLOBAL_STATUS, 0 }, { GLOBAL_CONTROL, 0xf },
	{ DEBUGCTL, BIT(14) }, { 0x1b, 0xfee00d00 }, { 0x80f, 0x1ff },	   { LVT_COUNTER, LVT_NMI },
};

static int set_up(void **state)
{
	fake_reset();
	for (size_t i = 0; i < ARRAY_SIZE(at_boot); i++)
		fake_msr_set(at_boot[i].address, at_boot[i].value);
	fake_hooks.msr_write = write_msr;
	fake_hooks.pmc_read = intel_read_pmc;
	fake_hooks.known_loop = run_loop;
	core = (struct fake_core){ .delays = { 6, 6, 6, 6 }, .trigger_delay = 4, .grain = 1 };
	cpu = (struct cpu_info){ .vendor = VENDOR_INTEL, .uarch = UARCH_SUNNY_COVE };
	pmu = (struct pmu){
		.caps = { .kind = PMU_INTEL,
			  .version = 4,
			  .counters = low_bits(GENERAL) | FIXED(1),
			  .general_width = 48,
			  .fixed_width = 48,
			  .msr = intel_registers() },
		.target.cpu = &cpu,
		.driver = &intel_driver,
	};
	return 0;
}

/* Whatever comes of it, every register must be as it was. */
static struct freeze_timing calibrate(void)
{
	struct freeze_timing timing = { 0 };

	freeze_calibrate(&pmu, &timing);
	for (size_t i = 0; i < ARRAY_SIZE(at_boot); i++)
		assert_int_equal(*fake_msr(at_boot[i].address), at_boot[i].value);
	return timing;
}

static void the_delay_is_that_of_most_counters(void **state)
{
	core.delays[0] = 9;
	core.spoilt_runs = 2;

	const struct freeze_timing timing = calibrate();

	assert_int_equal(timing.status, STATUS_OK);
	assert_int_equal(timing.delay, 6);
	assert_int_equal(timing.overshoot, 4);
	assert_int_equal(timing.late, BIT(0));
}

static void counters_may_stop_before_the_period_is_up(void **state)
{
	for (unsigned i = 0; i < GENERAL; i++)
		core.delays[i] = -3;
	assert_int_equal(calibrate().delay, -3);
}

static void a_counter_known_to_be_late_is_left_out_though_it_counts_cycles_well(void **state)
{
	assert_int_equal(calibrate().late, 0);
	cpu.uarch = UARCH_HASWELL;
	assert_int_equal(calibrate().late, BIT(1));
}

static void a_freeze_that_is_absent_coarse_or_unreliable_is_unsupported(void **state)
{
	static const struct fake_core cores[] = {
		{ .grain = 1, .drops_bit = true },
		{ .grain = 1, .ignores_bit = true },
		{ .grain = 16 },
		{ .grain = 1, .spoilt_runs = 5 },
		{ .grain = 1, .delays = { 900, 900, 900, 900 } },
	};

	/* Each differs in one way from a core that passes. */
	core = (struct fake_core){ .grain = 1 };
	assert_int_equal(calibrate().status, STATUS_OK);
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		core = cores[i];
		assert_int_equal(calibrate().status, STATUS_UNSUPPORTED);
	}
}

static void some_cores_are_not_tried(void **state)
{
	const char *reason;

	assert_int_equal(freeze_obstacle(&pmu, &reason), STATUS_OK);
	pmu.busy = FIXED(1);
	assert_int_equal(freeze_obstacle(&pmu, &reason), STATUS_BUSY);
	cpu.vendor = VENDOR_ZHAOXIN;
	assert_int_equal(freeze_obstacle(&pmu, &reason), STATUS_UNSUPPORTED);
}

static void the_trigger_tells_what_became_of_a_run(void **state)
{
	const struct freeze_timing timing = { .overshoot = 4 };

	fake_msr_set(FIXED_CYCLES, 4);
	assert_int_equal(freeze_check(&pmu, &timing, 50), FREEZE_ON_TIME);
	fake_msr_set(FIXED_CYCLES, 30);
	assert_int_equal(freeze_check(&pmu, &timing, 50), FREEZE_FAILED);
	fake_msr_set(FIXED_CYCLES, -1 & WIDTH);
	assert_int_equal(freeze_check(&pmu, &timing, 50), FREEZE_NOT_REACHED);
	fake_msr_set(GLOBAL_STATUS, BIT(59));
	assert_int_equal(freeze_check(&pmu, &timing, 50), FREEZE_FAILED);
}

static void the_trigger_is_armed_at_rest_though_an_smi_has_started_it(void **state)
{
	const struct pmu_pass pass = { .stop = { 1, { { GLOBAL_CONTROL, 0 } } } };

	fake_msr_set(GLOBAL_CONTROL, pmu.caps.counters);
	freeze_arm(&pmu, &pass, 500);
	assert_int_equal(*fake_msr(FIXED_CYCLES), -500 & WIDTH);
}

/* Whether the runner takes a run again in which counter 3 goes from @before to @after. */
static bool is_retaken(uint64_t period, uint64_t before, uint64_t after)
{
	static struct runner runner;
	static struct bare_metal own;
	struct freezing freezing = { .period = period };
	struct measurement measurement = { .request.freezing = &freezing };
	struct instance instance = { .runner = &runner,
				     .measurement = &measurement,
				     .state = &own };
	struct reading reading = { 0 };

	runner.pmu = pmu;
	own.set.pass.ours = BIT(0);
	fake_msr_set(0xc4, before);
	freeze_hook.before_run(&instance);
	fake_msr_set(0xc4, after);
	freeze_hook.after_run(&instance, &reading);
	return reading.interrupts != 0;
}

/* A run without a period is one of the ordinary repeats, which give the totals. */
static void a_run_in_which_the_firmwares_counter_wraps_is_taken_again(void **state)
{
	pmu.busy = BIT(3);
	fake_msr_set(GLOBAL_STATUS, BIT(3));
	for (pmu.caps.version = 2; pmu.caps.version <= 4; pmu.caps.version++) {
		assert_true(is_retaken(50, -20 & WIDTH, 4));
		assert_true(is_retaken(0, -20 & WIDTH, 4));
		assert_false(is_retaken(50, 4, 30));
	}
	pmu.busy = 0;
	assert_false(is_retaken(50, -20 & WIDTH, 4));
	pmu.taken_over = BIT(3);
	assert_true(is_retaken(50, -20 & WIDTH, 4));
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_delay_is_that_of_most_counters),
		TEST(counters_may_stop_before_the_period_is_up),
		TEST(a_counter_known_to_be_late_is_left_out_though_it_counts_cycles_well),
		TEST(a_freeze_that_is_absent_coarse_or_unreliable_is_unsupported),
		TEST(some_cores_are_not_tried),
		TEST(the_trigger_tells_what_became_of_a_run),
		TEST(a_run_in_which_the_firmwares_counter_wraps_is_taken_again),
		TEST(the_trigger_is_armed_at_rest_though_an_smi_has_started_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
