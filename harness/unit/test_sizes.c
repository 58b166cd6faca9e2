/*
 * The caches and TLBs of every real machine in the corpus, against what its core really has, and
 * the kernels that are sized from them: each must miss and hit where it says, or be unfit.
 */
#include "harness/unit/unit.h"

#include <glob.h>
#include <string.h>

#include "harness/unit/corpus.h"
#include "microbench/kernels/sizes.h"

/* Entries for 4 KiB pages, in the first and second level. A shared level is in both. */
struct levels {
	unsigned first, second;
};

/*
 * CPUID's figures where the dumps of a design agree, and else those of the sources in cpu_tlb.c.
 * AMD's optimization guides bear out Jaguar's, and jiegec's measurements those of Golden Cove,
 * Redwood Cove, Gracemont and Zen 5.
 */
/* clang-format off */
static const struct design {
	const char *core_name;
	unsigned l1i_kib, l1d_kib;
	struct levels code, data;
} designs[] = {
	{ "NetBurst",      0, 16, {  64,    0 }, {  64,    0 } },
	{ "Core 2",       32, 32, { 128,    0 }, {  16,  256 } },
	{ "Nehalem",      32, 32, { 128,  512 }, {  64,  512 } },
	{ "Westmere",     32, 32, { 128,  512 }, {  64,  512 } },
	{ "Sandy Bridge", 32, 32, { 128,  512 }, {  64,  512 } },
	{ "Ivy Bridge",   32, 32, { 128,  512 }, {  64,  512 } },
	{ "Haswell",      32, 32, { 128, 1024 }, {  64, 1024 } },
	{ "Broadwell",    32, 32, { 128, 1536 }, {  64, 1536 } },
	{ "Skylake",      32, 32, { 128, 1536 }, {  64, 1536 } },
	{ "Sunny Cove",   32, 48, { 128, 2048 }, {  64, 2048 } },
	{ "Golden Cove",  32, 48, { 256, 2048 }, {  96, 2048 } },
	{ "Redwood Cove", 64, 48, { 256, 2048 }, {  96, 2048 } },
	{ "Lion Cove",    64, 48, { 256, 2048 }, { 128, 2048 } },
	{ "Bonnell",      32, 24, {  32,    0 }, {  16,   72 } }, /* with 8 for any size */
	{ "Silvermont",   32, 24, {  48,    0 }, {  32,  128 } },
	{ "Goldmont",     32, 24, {  48,    0 }, {  32,  512 } },
	{ "Tremont",      32, 32, {  48, 1024 }, {  48, 1024 } },
	{ "Gracemont",    64, 32, {  64, 2048 }, {  48, 2048 } },
	{ "Crestmont",    64, 32, {  64, 3072 }, {  48, 3072 } },
	{ "Skymont",      64, 32, { 128, 4096 }, {  48, 4096 } },
	{ "K8",           64, 64, {  32,  512 }, {  32,  512 } },
	{ "K10",          64, 64, {  32,  512 }, {  48,  512 } },
	{ "Bulldozer",    64, 16, {  48,  512 }, {  32, 1024 } },
	{ "Jaguar",       32, 32, {  32,  512 }, {  40,  512 } },
	{ "Zen 1",        64, 32, {  64, 1024 }, {  64, 1536 } },
	{ "Zen 2",        32, 32, {  64,  512 }, {  64, 2048 } },
	{ "Zen 3",        32, 32, {  64,  512 }, {  64, 2048 } },
	{ "Zen 5",        32, 48, {  64, 2048 }, {  96, 4096 } },
	{ "Lujiazui",     32, 32, {  96,    0 }, {  96,    0 } },
	{ "Shijidadao",   64, 32, {  16,    0 }, {  96,    0 } },
	{ "unknown",      64, 64, { 128,    0 }, { 128,    0 } }, /* VIA's Nano */
};

/* These dumps lack all or most of leaf 4. */
static const char *const without_caches[] = {
	"genuineiotel", "i5-3570", "i7-3820qm", "via-quadcore",
};

/* These guests are told nothing of the TLBs, or QEMU's invention. */
static const char *const without_tlbs[] = { "vm-firecracker-graniterapids", "vm-kvm" };
/* clang-format on */

static struct cpu_info cpu;
static const char *dump;

#define require(condition)                                                       \
	do {                                                                     \
		if (!(condition))                                                \
			fail_msg("%s, %s: %s", dump, cpu.core_name, #condition); \
	} while (0)

#define listed(names) is_one_of(names, ARRAY_SIZE(names))

static bool is_one_of(const char *const *names, size_t count)
{
	while (count--)
		if (strstr(dump, names[count]))
			return true;
	return false;
}

static const struct design *design(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (!strcmp(designs[i].core_name, cpu.core_name))
			return &designs[i];
	fail_msg("%s: no figures for %s", dump, cpu.core_name);
	return NULL;
}

static void for_each_cpu(void (*check)(void))
{
	glob_t found;

	assert_int_equal(glob(corpus_path("cpuid", "*.txt"), 0, NULL, &found), 0);
	assert_int_equal(
		glob(corpus_path("silicon/msr-probes", "*.cpuid"), GLOB_APPEND, NULL, &found), 0);
	assert_true(found.gl_pathc >= 58);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		dump = found.gl_pathv[i];
		for (unsigned index = 0; fake_cpu_load(dump, index); index++) {
			cpu_detect(&cpu);
			check();
		}
	}
	globfree(&found);
}

/* The buffer of the kernel called @name, or 0 if it is unfit. */
static size_t buffer_of(const char *name)
{
	const struct kernel *kernel = kernel_find(text_of(name));
	struct workload workload = { .cpu = &cpu, .room = 16 * GIB };
	struct error error;

	assert_true(kernel_settle(kernel, &workload, &error));
	return kernel_unfit(kernel, &workload) ? 0 : workload.size;
}

static unsigned entries(enum tlb_kind kind, unsigned level)
{
	const unsigned kinds =
		BIT(kind) | BIT(TLB_UNIFIED) | (kind == TLB_DATA ? BIT(TLB_LOAD) : 0);
	unsigned sum = 0;

	for (const struct cpu_tlb *tlb = cpu.tlbs; tlb < cpu.tlbs + cpu.tlb_count; tlb++)
		if (BIT(tlb->kind) & kinds && tlb->level == level && tlb->pages & TLB_4K)
			sum += tlb->entries;
	return sum;
}

static void check_tlb(enum tlb_kind kind, struct levels real)
{
	const size_t between = pages_in_l2_tlb(&cpu, kind), past = pages_past_tlbs(&cpu, kind);

	if (listed(without_tlbs))
		real = (struct levels){ 0, 0 };
	require(entries(kind, 1) == real.first);
	require(entries(kind, 2) == real.second);
	if (real.second) {
		require(between >= 3 * real.first && 4 * between <= 3 * real.second);
		require(past >= 3 * (real.first + real.second));
	} else {
		require(!between && !past);
	}
}

static void check_tlbs(void)
{
	check_tlb(TLB_CODE, design()->code);
	check_tlb(TLB_DATA, design()->data);
}

static void check_caches(void)
{
	const uint64_t l1 = cpu.l1d.bytes, l2 = cpu.l2.bytes, l3 = cpu.l3.bytes;
	const size_t in_l2 = buffer_of("chase-l2"), in_l3 = buffer_of("chase-l3");

	if (listed(without_caches)) {
		require(!in_l2 && !in_l3 && !buffer_of("chase-memory") && !caches_known(&cpu));
		return;
	}
	require(cpu.l1i.bytes == design()->l1i_kib * KIB);
	require(l1 == design()->l1d_kib * KIB);
	require(buffer_of("chase-l1") == l1 / 2);
	require(in_l2 >= 3 * l1 && 2 * in_l2 <= l2);
	require(!in_l3 || (in_l3 >= 3 * (l1 + l2) && 2 * in_l3 <= l2 + l3));
	require(buffer_of("chase-memory") >= 3 * (l1 + l2 + l3));
}

static void tlbs_are_outgrown_and_fitted(void **state)
{
	for_each_cpu(check_tlbs);
}

static void caches_are_outgrown_and_fitted(void **state)
{
	for_each_cpu(check_caches);
}

/* Needs no corpus. The leaf is an i7-1065G7's. */
static void ice_lake_has_128_entries_for_code(void **state)
{
	fake_cpu_blank("GenuineIntel", 6, 0x7e, 5);
	*fake_leaf(0x18, 0) = (struct cpuid_regs){ 1, 0, 0, 0 };
	*fake_leaf(0x18, 1) = (struct cpuid_regs){ 0, 0x00080007, 1, 0x4122 };
	cpu_detect(&cpu);
	assert_int_equal(entries(TLB_CODE, 1), 128);
	assert_int_equal(cpu.tlbs[0].pages, TLB_2M | TLB_4M);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tlbs_are_outgrown_and_fitted),
		cmocka_unit_test(caches_are_outgrown_and_fitted),
		cmocka_unit_test(ice_lake_has_128_entries_for_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
