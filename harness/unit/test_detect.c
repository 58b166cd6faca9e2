/* PMU detection, on vectors of our own. test_any_cpuid.c has the garbage. */
#include "harness/unit/unit.h"

#include <string.h>

#include "harness/unit/fake_cpu.h"
#include "pmu/quirks.h"

#define COUNTERS(general, fixed) ((general) | (uint64_t)(fixed) << FIRST_FIXED)

static struct cpu_info cpu;
static struct pmu_caps caps;

static const struct pmu_caps *detect(void)
{
	cpu_detect(&cpu);
	pmu_detect(&caps, &cpu);
	return &caps;
}

static void intel(unsigned model, uint32_t eax, uint32_t ebx, uint32_t ecx, uint32_t edx)
{
	fake_cpu_blank("GenuineIntel", 6, model, 7);
	*fake_leaf(0xa, 0) = (struct cpuid_regs){ eax, ebx, ecx, edx };
}

static void skymont(unsigned model, uint32_t leaf_a)
{
	intel(model, leaf_a, 0x280, 7, 0x8603);
	*fake_leaf(7, 0) = (struct cpuid_regs){ .eax = 1, .edx = BIT(15) };
	fake_leaf(7, 1)->eax = BIT(8);
	fake_leaf(0x1a, 0)->eax = 0x20000003;
	*fake_leaf(0x23, 0) = (struct cpuid_regs){ .eax = 0xb, .ebx = 3 };
	*fake_leaf(0x23, 1) = (struct cpuid_regs){ .eax = 0xff, .ebx = 0x77 };
	fake_leaf(0x23, 3)->eax = 0x1f7f;
}

static void zen5(void)
{
	fake_cpu_blank("AuthenticAMD", 0x1a, 2, 1);
	fake_leaf(0x80000001, 0)->ecx = BIT(23);
	*fake_leaf(0x80000022, 0) = (struct cpuid_regs){ .eax = 1, .ebx = 0x402106 };
}

static void assert_absent(const char *reason)
{
	assert_int_equal(detect()->kind, PMU_NONE);
	assert_non_null(strstr(caps.absent, reason));
	assert_int_equal(caps.counters, 0);
	assert_int_equal(caps.quirks, 0);
}

static void version_1_has_no_global_control(void **state)
{
	intel(0x2c, 0x07300401, 0x7f, 0, 0x603);
	assert_int_equal(detect()->counters, 0xf);
	assert_int_equal(caps.msr.global_control | caps.msr.fixed_control, 0);
	assert_int_equal(caps.architectural, 0);
	assert_int_equal(caps.quirks, 0);
}

static void westmere_registers(void **state)
{
	const struct pmu_registers expected = {
		0x186, 1, 0xc1, 1, 0x309, 1, 0x38d, 0x38f, 0x38e, 0x390, 0, 0x34,
	};

	intel(0x2c, 0x07300403, 4, 0, 0x603);
	assert_int_equal(detect()->counters, COUNTERS(0xf, 7));
	assert_memory_equal(&caps.msr, &expected, sizeof(expected));
	assert_int_equal(caps.architectural, 0x7b);
	assert_int_equal(caps.select_bits, 0xffa4ffff);
	assert_int_equal(caps.quirks, QUIRK_NEHALEM_ENABLE);
	assert_int_equal(caps.min_period, 2);
	assert_null(caps.note);
}

static void capabilities_need_their_cpuid_bits(void **state)
{
	intel(0x7e, 0x08300805, 0, 0xf, 0x8604);
	fake_msr_set(0x345, 0xb000);
	fake_msr_set(0x1a0, 0);
	assert_false(detect()->full_width || caps.smm_freeze || caps.pebs);
	fake_leaf(1, 0)->ecx = BIT(15);
	fake_leaf(1, 0)->edx = BIT(21);
	assert_true(detect()->full_width && caps.smm_freeze && caps.pebs);
	assert_int_equal(caps.msr.counter, 0x4c1);
	assert_int_equal(caps.msr.global_set, 0x391);
	assert_false(caps.select_bits & SELECT_ANY_THREAD);
	fake_msr_remove(0x345);
	fake_msr_set(0x1a0, BIT(12));
	assert_false(detect()->full_width || caps.pebs);
}

static void core_2_hides_fixed_counters_but_a_guest_does_not(void **state)
{
	intel(0xf, 0x07280202, 0, 0, 0);
	assert_int_equal(detect()->counters, COUNTERS(3, 7));
	assert_int_equal(caps.fixed_width, 40);
	assert_int_equal(caps.msr.smi_count, 0);
	fake_leaf(1, 0)->ecx = BIT(31);
	assert_int_equal(detect()->counters, 3);
}

static void alder_lake_p_cores_have_more(void **state)
{
	intel(0x97, 0x07300605, 0, 7, 0x8603);
	fake_leaf(7, 0)->edx = BIT(15);
	fake_leaf(0x1a, 0)->eax = 0x20000001;
	assert_int_equal(detect()->counters, COUNTERS(0x3f, 7));
	fake_leaf(0x1a, 0)->eax = 0x40000001;
	assert_int_equal(detect()->counters, COUNTERS(0xff, 0xf));
	*fake_leaf(0xa, 0) = (struct cpuid_regs){ 0x08300805, 0, 0xf, 0x8604 };
	assert_int_equal(detect()->counters, COUNTERS(0xff, 0xf));
	assert_false(caps.quirks & QUIRK_HYBRID_COUNTERS);
}

static void leaf_23_has_holes_and_version_6_moves(void **state)
{
	skymont(0xc5, 0x07300805);
	assert_int_equal(detect()->counters, COUNTERS(0xff, 0x77));
	assert_int_equal(caps.architectural, 0x1f7f);
	assert_int_equal(caps.select_bits, 0xff10ff84ffff);
	assert_int_equal(caps.msr.select, 0x186);
	skymont(0xbd, 0x0d300806);
	assert_int_equal(detect()->msr.select + caps.msr.select_stride, 0x1905);
	assert_int_equal(caps.msr.counter + caps.msr.counter_stride, 0x1904);
	assert_int_equal(caps.msr.fixed + caps.msr.fixed_stride, 0x1984);
	fake_leaf(7, 1)->eax = 0;
	assert_int_equal(detect()->counters, COUNTERS(0xff, 7));
	assert_int_equal(caps.architectural, 0x1d7f);
}

static void tsx_microcode_takes_counter_3(void **state)
{
	intel(0x5e, 0x07300404, 0, 0, 0x603);
	assert_int_equal(detect()->unreliable, 0);
	assert_int_equal(caps.select_bits >> 32, 0);
	*fake_leaf(7, 0) = (struct cpuid_regs){ .ebx = BIT(11), .edx = BIT(13) };
	assert_int_equal(detect()->unreliable, BIT(3));
	assert_int_equal(caps.select_bits >> 32, 3);
	assert_int_equal(caps.counters, COUNTERS(0xf, 7));
	fake_leaf(7, 0)->edx |= BIT(11);
	assert_int_equal(detect()->unreliable, 0);
}

static void errata_go_by_part(void **state)
{
	static const struct {
		unsigned model, ebx, quirks, min_period;
	} rows[] = {
		{ 0x1a, 0x44, QUIRK_NEHALEM_ENABLE | QUIRK_BRANCH_MISSES | QUIRK_PERIOD_32, 32 },
		{ 0x2e, 0, QUIRK_NEHALEM_ENABLE | QUIRK_PERIOD_32, 32 },
		{ 0x2a, 0, QUIRK_SIBLING_LEAK | QUIRK_BROKEN_PEBS, 2 },
		{ 0x3c, 0, QUIRK_SIBLING_LEAK | QUIRK_PERIOD_128, 128 },
		{ 0x3d, 0, QUIRK_PERIOD_128 | QUIRK_PERIOD_STEP_64, 128 },
		{ 0x5f, 0, QUIRK_FAR_INSTRUCTIONS | QUIRK_FAR_BRANCHES, 2 },
		{ 0xdd, 0, QUIRK_FAR_INSTRUCTIONS, 2 },
		{ 0xb6, 0, QUIRK_FAR_INSTRUCTIONS | QUIRK_FAR_BRANCHES, 2 },
		{ 0x2d, 0, QUIRK_SIBLING_LEAK | QUIRK_BROKEN_PEBS | QUIRK_LATE_GO, 2 },
		{ 0x1c, 0, 0, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		intel(rows[i].model, 0x07300403, rows[i].ebx, 0, 0x603);
		*fake_leaf(0xb, 0) = (struct cpuid_regs){ 1, 2, 0x100, 0 };
		assert_int_equal(detect()->quirks, rows[i].quirks);
		assert_int_equal(caps.min_period, rows[i].min_period);
		assert_int_equal(caps.architectural, 0x7f & ~rows[i].ebx);
	}
}

static void every_quirk_is_described_once(void **state)
{
	for (size_t i = 0; i < pmu_quirk_count; i++) {
		assert_int_equal(pmu_quirks[i].flag, BIT(i));
		assert_true(*pmu_quirks[i].name && *pmu_quirks[i].reason && *pmu_quirks[i].source);
		assert_true(!pmu_quirks[i].any_design || pmu_quirks[i].applies);
	}
}

static void amd_generations(void **state)
{
	zen5();
	assert_string_equal(pmu_interface_name(detect()), "AMD PerfMonV2");
	assert_int_equal(caps.counters, 0x3f);
	assert_int_equal(caps.msr.global_control, 0xc0000301);
	assert_int_equal(caps.select_bits, 0xfff84ffff);
	fake_leaf(0x80000022, 0)->ebx = 0;
	assert_absent("no core counters");
	fake_leaf(0x80000000, 0)->eax = 0x80000021;
	assert_string_equal(pmu_interface_name(detect()), "AMD PerfCtrExtCore");
	assert_int_equal(caps.msr.counter + caps.msr.counter_stride, 0xc0010203);
	assert_int_equal(caps.msr.global_control, 0);
	fake_leaf(0x80000001, 0)->ecx = 0;
	assert_string_equal(pmu_interface_name(detect()), "AMD legacy");
	assert_int_equal(caps.counters, 0xf);
	assert_int_equal(caps.msr.counter + caps.msr.counter_stride, 0xc0010005);
}

static void zhaoxin_announces_events_with_its_own_codes(void **state)
{
	fake_cpu_blank("CentaurHauls", 6, 0x19, 0);
	*fake_leaf(0xa, 0) = (struct cpuid_regs){ 0x07300402, 0, 0, 0x603 };
	assert_int_equal(detect()->kind, PMU_INTEL);
	assert_int_equal(caps.architectural, 0x7f);
	assert_int_equal(caps.quirks, QUIRK_OWN_EVENT_CODES | QUIRK_CLEAR_WHILE_ENABLED);
}

static void a_future_cpu_gets_what_cpuid_describes(void **state)
{
	skymont(0xfe, 0x0d300807);
	assert_non_null(strstr(detect()->note, "model is unknown"));
	fake_leaf(0x1a, 0)->eax = 0x20000042;
	fake_leaf(0x23, 1)->eax = 0xf0ff;
	assert_non_null(strstr(detect()->note, "design is unknown"));
	assert_int_equal(caps.counters, COUNTERS(0xf0ff, 0x77));
}

static void absence_has_a_reason(void **state)
{
	fake_cpu_blank("GenuineIntel", 0xf, 4, 3);
	assert_absent("Pentium 4");
	fake_leaf(1, 0)->ecx = BIT(31);
	assert_absent("hypervisor");
	fake_cpu_blank("SomebodyElse", 6, 1, 0);
	assert_absent("vendor");
	intel(0x3c, 0x07000403, 0, 0, 0x603);
	assert_absent("width");
	intel(0x3c, 0x07300003, 0, 0, 0);
	assert_absent("no counters");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_has_no_global_control),
		cmocka_unit_test(westmere_registers),
		cmocka_unit_test(capabilities_need_their_cpuid_bits),
		cmocka_unit_test(core_2_hides_fixed_counters_but_a_guest_does_not),
		cmocka_unit_test(alder_lake_p_cores_have_more),
		cmocka_unit_test(leaf_23_has_holes_and_version_6_moves),
		cmocka_unit_test(tsx_microcode_takes_counter_3),
		cmocka_unit_test(errata_go_by_part),
		cmocka_unit_test(every_quirk_is_described_once),
		cmocka_unit_test(amd_generations),
		cmocka_unit_test(zhaoxin_announces_events_with_its_own_codes),
		cmocka_unit_test(a_future_cpu_gets_what_cpuid_describes),
		cmocka_unit_test(absence_has_a_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
