/* The machine's side of memory: page tables, prefetch controls, and unsimulated stretches. */
#include "harness/model/paging.h"
#include "harness/model/tests/rig.h"

#define INTEL_L3_MISSES 0x4320d1
#define AMD_DRAM_FILLS	0x430843

#define PENRYN	   "1 0 10676 800 0 0"
#define SILVERMONT "1 0 406d8 800 0 0"
#define GRACEMONT  "0 0 1a 756e6547 6c65746e 49656e69\n1 0 b06e0 800 0 0\n1a 0 20000001 0 0 0"

/* Loads a page's lines in order, and returns what the event counted. */
static uint64_t count_sweep(uint32_t select_msr, uint64_t select, uint64_t page)
{
	static const uint8_t chase[] = { 0x48, 0x8b, 0x1b };
	const uint64_t before = read_with(OP_RDPMC, 0);

	wrmsr(select_msr, select);
	for (uint64_t at = page << 12; at < (page + 1) << 12; at += 64)
		sim_retire(cpu.pmu.sim, sim_decode(chase, sizeof(chase)), 0, sizeof(chase), 0,
			   &(struct sim_access){ at, at, 8, false }, 1);
	wrmsr(select_msr, 0);
	return read_with(OP_RDPMC, 0) - before;
}

static void intel_switches_the_streamer_off(G_GNUC_UNUSED void **state)
{
	power_on("skylake", "");
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 100), 3);
	assert_gp(try_wrmsr(0x1a4, 0x10));
	wrmsr(0x1a4, rdmsr(0x1a4) | 0xf);
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 200), 64);
}

static void amd_has_the_control_only_with_its_bit(G_GNUC_UNUSED void **state)
{
	power_on("zen3", "");
	assert_absent(0xc0000108);
	power_off(NULL);
	power_on("zen5", "");
	assert_true(cpuid(0x80000021, 0).eax & BIT(13));
	assert_int_equal(count_sweep(0xc0010200, AMD_DRAM_FILLS, 100), 3);
	wrmsr(0xc0000108, rdmsr(0xc0000108) | 0x2f);
	assert_int_equal(count_sweep(0xc0010200, AMD_DRAM_FILLS, 200), 64);
}

static void from_golden_cove_the_amp_must_stop_too(G_GNUC_UNUSED void **state)
{
	power_on("goldencove", "");
	wrmsr(0x1a4, 0xf);
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 100), 3);
	wrmsr(0x1a4, 0x2f);
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 200), 64);
	assert_gp(try_wrmsr(0x1a4, 0x40));
	assert_absent(0x1320);
}

/* Whether a CPU on core number @core sees @bit of @reg change when @cpu, on core 0, flips it. */
static bool sees(unsigned core, uint32_t msr, unsigned reg, unsigned bit)
{
	static struct cpu other;

	assert_true(cpu_init(&other, cpu.part.dump, NULL, &fake_emulator, 1));
	other.place.core = core;
	other.pmu.reg[reg] = cpu.pmu.reg[reg];
	uncore_join(&other, &cpu, 1);
	wrmsr(msr, rdmsr(msr) ^ BIT(bit));

	const bool seen = other.pmu.reg[reg] == cpu.pmu.reg[reg];

	uncore_power_on(&cpu);
	cpu_destroy(&other);
	return seen;
}

static void registers_have_their_scope(G_GNUC_UNUSED void **state)
{
	/* clang-format off */
	static const struct {
		const char *profile, *changes;
		uint32_t msr;
		unsigned reg, bit, cores; /* how many cores share it; 0 for one thread */
	} rows[] = {
		{ "skylake",    "",         0x1a4,      REG_PREFETCH,      0,  1 },
		{ "skylake",    "",         0x1a6,      REG_OFFCORE_0,     0,  0 },
		{ "skylake",    "",         0x1d9,      REG_DEBUGCTL,      14, 0 },
		{ "zen5",       "",         0xc0000108, REG_PREFETCH,      3,  1 },
		{ "westmere",   "",         0x1a7,      REG_OFFCORE_1,     0,  1 },
		{ "westmere",   "",         0x1c8,      REG_LBR_FILTER,    2,  1 },
		{ "skylake",    "",         0x1c8,      REG_LBR_FILTER,    2,  0 },
		{ "westmere",   PENRYN,     0x1a0,      REG_MISC_ENABLE,   19, 2 },
		{ "westmere",   PENRYN,     0x1a0,      REG_MISC_ENABLE,   37, 0 },
		{ "westmere",   SILVERMONT, 0x1a6,      REG_OFFCORE_0,     0,  2 },
		{ "goldencove", GRACEMONT,  0x1a4,      REG_PREFETCH,      5,  4 },
		{ "goldencove", GRACEMONT,  0x1320,     REG_L2_PREFETCH_0, 43, 4 },
	};
	/* clang-format on */

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		power_on(rows[i].profile, rows[i].changes);
		for (unsigned core = 0; core <= rows[i].cores; core++)
			if (sees(core, rows[i].msr, rows[i].reg, rows[i].bit) !=
			    (core < rows[i].cores))
				fail_msg("row %zu is wrong about core %u", i, core);
	}
}

static void only_many_unseen_stores_empty_the_caches(G_GNUC_UNUSED void **state)
{
	power_on("skylake", "");
	count_sweep(0x186, INTEL_L3_MISSES, 100);
	cpu.unseen.stores = 1000;
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 100), 0);
	cpu.unseen.stores = 1000000;
	assert_int_equal(count_sweep(0x186, INTEL_L3_MISSES, 100), 3);
}

static void a_walk_finds_each_page_size(G_GNUC_UNUSED void **state)
{
	power_on("skylake", "");
	fake_cr0 = BIT(31);
	fake_memory[0] = 0x1001;
	fake_memory[512] = 0x2001;
	fake_memory[513] = 0x80000081;
	fake_memory[1024] = 0x3001;
	fake_memory[1025] = 0x600081;
	fake_memory[1537] = BIT(63) | 0x9081; /* bit 7 is PAT here */
	assert_int_equal(paging_walk(&cpu, 0x1234).paddr, 0x9234);
	assert_int_equal(paging_walk(&cpu, 0x1234).page_shift, 12);
	assert_int_equal(paging_walk(&cpu, 0x212345).paddr, 0x612345);
	assert_int_equal(paging_walk(&cpu, 0x212345).page_shift, 21);
	assert_int_equal(paging_walk(&cpu, 0x40000000).page_shift, 30);
	fake_cr0 = 0;
}

static void the_restore_check_sees_these_controls(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) report = g_string_new(NULL);

	power_on("skylake", "");
	rdmsr(0x186);
	wrmsr(0x1a4, 0);
	fake_cr4 ^= BIT(18);
	firmware_compare(&cpu, report);
	fake_cr4 ^= BIT(18);
	assert_string_equal(
		report->str,
		"pmumodel: not restored: CPU 0 MSR 0x1a4 is 0x0; the firmware left 0x800\n"
		"pmumodel: not restored: CPU 0 CR4 is 0x40000; the firmware left 0x0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cpu_test(intel_switches_the_streamer_off),
		cpu_test(amd_has_the_control_only_with_its_bit),
		cpu_test(from_golden_cove_the_amp_must_stop_too),
		cpu_test(registers_have_their_scope),
		cpu_test(only_many_unseen_stores_empty_the_caches),
		cpu_test(a_walk_finds_each_page_size),
		cpu_test(the_restore_check_sees_these_controls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
