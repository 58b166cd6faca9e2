/* The order and the values of the drivers' MSR writes. The boot tests check what they count. */
#include "harness/unit/unit.h"

#include "harness/unit/fake_intel.h"
#include "pmu/driver.h"

static struct msr_value writes[256];
static size_t write_count;

static bool traced_write(uint32_t address, uint64_t value)
{
	if (!fake_msr(address))
		return false;
	*fake_msr(address) = value;
	writes[write_count++] = (struct msr_value){ address, value };
	return true;
}

/* The first write of @value to @address at or after @from. */
static size_t written(size_t from, uint32_t address, uint64_t value)
{
	for (size_t i = from; i < write_count; i++)
		if (writes[i].address == address && writes[i].value == value)
			return i;
	fail_msg("%#lx was not written to %#x", value, address);
	return 0;
}

static void assert_untouched(uint32_t address)
{
	for (size_t i = 0; i < write_count; i++)
		assert_int_not_equal(writes[i].address, address);
}

static struct pmu machine(const struct pmu_driver *driver, uint64_t counters,
			  struct pmu_registers msr)
{
	const struct pmu pmu = {
		.caps = { .counters = counters,
			  .general_width = 48,
			  .fixed_width = 48,
			  .msr = msr },
		.driver = driver,
	};

	fake_reset();
	fake_hooks.msr_write = traced_write;
	write_count = 0;
	for_each_bit(counter, counters) {
		fake_msr_set(counter_msr(&pmu.caps, counter), 0x1234);
		fake_msr_set(counter < FIRST_FIXED ? select_msr(&pmu.caps, counter) : 0x38d, 0);
	}
	return pmu;
}

static struct pmu intel(void)
{
	const struct pmu pmu = machine(&intel_driver, 0xf | FIXED(0) | FIXED(1), intel_registers());

	fake_msr_set(0x38f, 0xf);
	fake_msr_set(0x38e, 0);
	fake_msr_set(0x390, 0);
	return pmu;
}

static struct event event_of(uint64_t select)
{
	return (struct event){ .encodings = { { .select = select } },
			       .rings = SELECT_USR | SELECT_OS };
}

static void add(struct pmu_pass *pass, const struct event *event, unsigned counter)
{
	pmu_pass_add(pass, event, &(struct placement){ .counter = counter });
}

static void intel_stops_before_it_configures_and_restores_last(void **state)
{
	struct pmu pmu = intel();
	struct event offcore = event_of(0x01b7);
	struct pmu_pass pass = { 0 };

	offcore.encodings[0].extra_msr = 0x1a6;
	offcore.extra = 0x10001;
	fake_msr_set(0x1a6, 7);
	fake_msr_set(0x38e, BIT(1) | BIT(2) | BIT(63));
	add(&pass, &offcore, 1);
	pmu_program(&pmu, &pass);
	pmu_reset(&pmu, &pass);
	pmu_switch(&pass.start);

	size_t at = written(0, 0x38f, 0xd);

	at = written(at, 0x1a6, 0x10001);
	at = written(at, 0x187, 0x4301b7);
	at = written(at, 0x390, BIT(1));
	at = written(at, 0xc2, 0);
	assert_int_equal(written(at, 0x38f, 0xf), write_count - 1);

	pmu_release(&pmu, &pass);
	assert_int_equal(writes[write_count - 1].address, 0x38f);
	assert_int_equal(*fake_msr(0x38f), 0xf);
	assert_int_equal(*fake_msr(0x187), 0);
	assert_int_equal(*fake_msr(0xc2), 0x1234);
	assert_int_equal(*fake_msr(0x1a6), 7);
}

static void counters_that_an_smi_restarted_are_stopped_before_they_are_zeroed(void **state)
{
	struct pmu pmu = intel();
	const struct event event = event_of(0xc0);
	struct pmu_pass pass = { 0 };

	pmu.caps.smm_freeze = true;
	fake_msr_set(0x1d9, 0);
	add(&pass, &event, 0);
	pmu_program(&pmu, &pass);
	assert_true(pass.frozen_in_smm);

	fake_msr_set(0x38f, pmu.caps.counters); /* as RSM leaves it */
	write_count = 0;
	pmu_reset(&pmu, &pass);
	written(written(0, 0x38f, 0xe), 0xc1, 0);
}

static void the_nehalem_flush_spares_the_firmwares_counter(void **state)
{
	struct pmu pmu = intel();
	const struct event event = event_of(0xc0);
	struct pmu_pass pass = { 0 };

	pmu.caps.quirks = QUIRK_NEHALEM_ENABLE;
	fake_msr_set(0x189, 0x43003c);
	add(&pass, &event, 0);
	pmu_program(&pmu, &pass);

	size_t at = written(0, 0x186, 0x4300b5);

	at = written(written(at, 0x187, 0x4300d2), 0x188, 0x4300b1);
	at = written(written(at, 0x38f, 0xf), 0x38f, 0x8);
	written(at, 0x186, 0x4300c0);
	pmu_release(&pmu, &pass);
	assert_untouched(0x189);
	assert_untouched(0xc4);
	for (size_t i = 0; i < write_count; i++)
		assert_true(writes[i].address != 0x38f || writes[i].value & 0x8);
	assert_int_equal(*fake_msr(0xc3), 0x1234);
}

static void a_fixed_counter_changes_only_its_own_field(void **state)
{
	struct pmu pmu = intel();
	struct event event = { .rings = SELECT_OS };
	struct pmu_pass pass = { 0 };

	fake_msr_set(0x38d, 0x30);
	add(&pass, &event, FIRST_FIXED);
	pmu_program(&pmu, &pass);
	assert_int_equal(*fake_msr(0x38d), 0x31);
	assert_int_equal(pmu.busy, FIXED(1));
	pmu_release(&pmu, &pass);
	assert_int_equal(*fake_msr(0x38d), 0x30);
}

static void a_pass_on_every_possible_counter_is_set_up_and_restored(void **state)
{
	const struct pmu_registers msr = {
		.select = 0x1901,
		.select_stride = 4,
		.counter = 0x1900,
		.counter_stride = 4,
		.fixed = 0x1980,
		.fixed_stride = 4,
		.fixed_control = 0x38d,
		.global_control = 0x38f,
	};
	struct pmu pmu = machine(&intel_driver, GENERAL_COUNTERS | FIXED_COUNTERS, msr);
	const struct event event = event_of(0xc0);
	struct pmu_pass pass = { 0 };

	fake_hooks.msr_write = NULL; /* more writes than the trace holds */
	fake_msr_set(0x38f, 0);
	for_each_bit(counter, pmu.caps.counters)
		add(&pass, &event, counter);
	pmu_program(&pmu, &pass);
	pmu_reset(&pmu, &pass);
	assert_int_equal(pass.counting, MASK(47, 0));
	assert_int_equal(*fake_msr(0x197d), 0x4300c0);
	assert_int_equal(*fake_msr(0x19bc), 0);

	pmu_release(&pmu, &pass);
	assert_int_equal(pmu.driver->running(&pmu.caps), 0);
	for_each_bit(counter, pmu.caps.counters)
		assert_int_equal(*fake_msr(counter_msr(&pmu.caps, counter)), 0x1234);
}

static void a_missing_extra_msr_is_a_status(void **state)
{
	struct pmu pmu = intel();
	struct event event = event_of(0x01c6);
	struct pmu_pass pass = { 0 };
	uint64_t value;

	event.encodings[0].extra_msr = 0x3f7;
	add(&pass, &event, 0);
	pmu_program(&pmu, &pass);
	assert_int_equal(pmu_read(&pmu, &pass, 0, &value), STATUS_UNSUPPORTED);
	assert_untouched(0x186);
}

static void merge_is_enabled_first_and_gone_before_the_counts_return(void **state)
{
	const struct pmu_registers msr = {
		.select = 0xc0010200,
		.select_stride = 2,
		.counter = 0xc0010201,
		.counter_stride = 2,
	};
	struct pmu pmu = machine(&amd_driver, 0x3f, msr);
	struct event flops = event_of(0xff03);
	struct pmu_pass pass = { 0 };

	flops.merged = true;
	add(&pass, &flops, 2);
	pmu_program(&pmu, &pass);
	pmu_reset(&pmu, &pass);
	pmu_switch(&pass.start);

	size_t at = written(written(0, 0xc0010206, 0xf004000ff), 0xc0010204, 0x43ff03);

	pmu_release(&pmu, &pass);
	written(written(at, 0xc0010206, 0), 0xc0010207, 0x1234);
}

static void only_a_long_run_without_a_status_register_could_hide_a_wrap(void **state)
{
	struct pmu pmu = intel();

	assert_false(pmu_could_hide_wrap(&pmu, BIT(50)));
	pmu.caps.msr.global_status = 0;
	assert_false(pmu_could_hide_wrap(&pmu, BIT(40)));
	assert_true(pmu_could_hide_wrap(&pmu, BIT(43)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intel_stops_before_it_configures_and_restores_last),
		cmocka_unit_test(counters_that_an_smi_restarted_are_stopped_before_they_are_zeroed),
		cmocka_unit_test(the_nehalem_flush_spares_the_firmwares_counter),
		cmocka_unit_test(a_fixed_counter_changes_only_its_own_field),
		cmocka_unit_test(a_pass_on_every_possible_counter_is_set_up_and_restored),
		cmocka_unit_test(a_missing_extra_msr_is_a_status),
		cmocka_unit_test(merge_is_enabled_first_and_gone_before_the_counts_return),
		cmocka_unit_test(only_a_long_run_without_a_status_register_could_hide_a_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
