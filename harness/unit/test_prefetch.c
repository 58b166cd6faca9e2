/* Each core's prefetch switches on fake MSRs: which bits change, and that all come back. */
#include "harness/unit/unit.h"

#include "harness/unit/fake_cpu.h"
#include "pmu/prefetch.h"

static struct cpu_info blank(const char *vendor, unsigned family, unsigned model)
{
	struct cpu_info cpu;

	fake_cpu_blank(vendor, family, model, 1);
	cpu_detect(&cpu);
	return cpu;
}

static void assert_switches(struct cpu_info cpu, uint32_t msr, uint64_t found, uint64_t off,
			    uint64_t on)
{
	struct msr_log log = { 0 };

	fake_msr_set(msr, found);
	assert_true(prefetch_set(&cpu, PREFETCH_OFF, &log));
	assert_int_equal(*fake_msr(msr), off);
	assert_true(prefetch_set(&cpu, PREFETCH_ON, &log));
	assert_int_equal(*fake_msr(msr), on);
	msr_undo(&log);
	assert_int_equal(*fake_msr(msr), found);
}

static void only_its_bits_change_and_all_come_back(void **state)
{
	assert_switches(blank("GenuineIntel", 6, 0x5e), 0x1a4, 0x802, 0x80f, 0x800);
	assert_switches(blank("GenuineIntel", 6, 0x5c), 0x1a4, 0x803, 0x807, 0x802);
	assert_switches(blank("GenuineIntel", 6, 0x17), 0x1a0, 0x201, 0xa000080201, 0x1);

	struct cpu_info zen4 = blank("AuthenticAMD", 0x19, 0x11);

	zen4.features |= BIT(FEATURE_PREFETCH_CONTROL);
	assert_switches(zen4, 0xc0000108, 0x3c1, 0x3ef, 0x3c0);
}

static void later_cores_have_more_switches(void **state)
{
	assert_switches(blank("GenuineIntel", 6, 0x8f), 0x1a4, 0x820, 0x82f, 0x800);
	assert_switches(blank("GenuineIntel", 6, 0xad), 0x1a4, 0x80, 0x1ff, 0);
}

static struct cpu_info e_core(enum uarch uarch)
{
	fake_reset();
	fake_msr_set(0x1a4, 0);
	fake_msr_set(0x1320, 0x100007e041000004);
	fake_msr_set(0x1321, 0x250122000001);
	return (struct cpu_info){ .vendor = VENDOR_INTEL, .uarch = uarch };
}

static void e_cores_have_three_registers(void **state)
{
	struct msr_log log = { 0 };

	assert_switches(e_core(UARCH_GRACEMONT), 0x1a4, 0, 0x3d, 0);
	assert_switches(e_core(UARCH_SKYMONT), 0x1a4, 0x80, 0x1ff, 0);
	assert_switches(e_core(UARCH_CRESTMONT), 0x1320, 4, BIT(43) | 4, 4);
	assert_switches(e_core(UARCH_GRACEMONT), 0x1321, BIT(40) | 1, BIT(40) | 1, 1);

	const struct cpu_info half = e_core(UARCH_GRACEMONT);

	fake_msr_remove(0x1321);
	assert_false(prefetch_set(&half, PREFETCH_OFF, &log));
}

static bool fault_on_bit_7(uint32_t address, uint64_t value)
{
	if (!(value & BIT(7)))
		*fake_msr(address) = value;
	return !(value & BIT(7));
}

static void a_part_may_lack_one_of_meteor_lakes_prefetchers(void **state)
{
	const struct cpu_info granite_rapids = blank("GenuineIntel", 6, 0xad);

	fake_hooks.msr_write = fault_on_bit_7;
	assert_switches(granite_rapids, 0x1a4, 0, 0x17f, 0);
}

static void an_undocumented_switch_is_left_alone(void **state)
{
	const struct cpu_info zen2 = blank("AuthenticAMD", 0x17, 0x31);
	struct msr_log log = { 0 };

	fake_msr_set(0xc0000108, 0);
	assert_false(prefetch_set(&zen2, PREFETCH_OFF, &log));
	assert_true(prefetch_set(&zen2, PREFETCH_AS_FOUND, &log));
	assert_int_equal(*fake_msr(0xc0000108), 0);
}

static void a_switch_that_faults_or_does_not_hold_is_refused(void **state)
{
	const struct cpu_info skylake = blank("GenuineIntel", 6, 0x5e);
	struct msr_log log = { 0 };

	assert_false(prefetch_set(&skylake, PREFETCH_OFF, &log));
	fake_msr_set(0x1a4, 0);
	fake_hooks.msr_write = fake_drop_write;
	assert_false(prefetch_set(&skylake, PREFETCH_OFF, &log));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_its_bits_change_and_all_come_back),
		cmocka_unit_test(later_cores_have_more_switches),
		cmocka_unit_test(e_cores_have_three_registers),
		cmocka_unit_test(a_part_may_lack_one_of_meteor_lakes_prefetchers),
		cmocka_unit_test(an_undocumented_switch_is_left_alone),
		cmocka_unit_test(a_switch_that_faults_or_does_not_hold_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
