/* The top-down events: their names, their places in a schedule, and PERF_METRICS on fake MSRs. */
#include "harness/unit/event_target.h"

#include "events/topdown.h"
#include "harness/unit/fake_intel.h"
#include "pmu/counters.h"

#define SLOTS_MSR   0x30c
#define METRICS_MSR 0x329
#define ANNOUNCED   BIT(15)
#define SKYLAKE	    0x55
#define ICE_LAKE    0x7e
#define ALDER_LAKE  0x97
#define SAPPHIRE    0x8f

static struct cpu_info cpu;
static struct pmu pmu;
static struct event_set set;
static uint64_t shares; /* what PERF_METRICS shows after a loop */
static bool in_order;	/* it has been written since the counter of slots was */

/* A trip is two instructions and 255 slots. */
static void loop(uint64_t trips)
{
	const uint64_t enables = *fake_msr(0x38f), control = *fake_msr(0x38d);

	if (enables & BIT(0) && *fake_msr(0x186) & SELECT_ENABLE)
		*fake_msr(0xc1) += 2 * trips;
	if (!(enables & BIT(35) && control & 0x3000))
		return;
	*fake_msr(SLOTS_MSR) += 255 * trips;
	if (enables & BIT(48))
		*fake_msr(METRICS_MSR) = in_order ? shares : 0;
}

static bool write_msr(uint32_t address, uint64_t value)
{
	if (address == SLOTS_MSR || address == METRICS_MSR)
		in_order = address == METRICS_MSR;
	return intel_write_msr(address, value);
}

static bool read_pmc(uint32_t index, uint64_t *value)
{
	if (index != 0x20000000)
		return intel_read_pmc(index, value);
	assert_false(*fake_msr(0x38f) & BIT(35));
	return msr_read(METRICS_MSR, value);
}

/* A core with one general counter and fixed counter 3. */
static void power_on(unsigned model, uint64_t capabilities, bool guest, uint64_t bytes)
{
	static const uint32_t msrs[] = { 0xc1, 0x186, SLOTS_MSR, METRICS_MSR, 0x38d, 0x38e, 0x38f };

	fake_cpu_blank("GenuineIntel", 6, model, 0);
	fake_leaf(1, 0)->ecx = BIT(15) | (guest ? BIT(31) : 0);
	*fake_leaf(0xa, 0) = (struct cpuid_regs){ 0x08300105, 0, 0x8, 0x8600 };
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
		fake_msr_set(msrs[i], 0);
	fake_msr_set(0x345, capabilities);
	fake_hooks = (struct fake_hooks){ .msr_write = write_msr,
					  .pmc_read = read_pmc,
					  .known_loop = loop };
	shares = bytes;
	cpu_detect(&cpu);
	pmu_init(&pmu, &cpu);
}

#define SOUND 0x281405019b3c0820 /* 32, 8, 60 and 155, of which 1, 5, 20 and 40 */

static unsigned bytes_found(unsigned model, uint64_t capabilities, bool guest, uint64_t bytes)
{
	power_on(model, capabilities, guest, bytes);
	return count_bits(pmu.target.counters & METRIC_COUNTERS);
}

static void it_is_found_where_linux_finds_it(void **state)
{
	assert_int_equal(bytes_found(ICE_LAKE, ANNOUNCED, false, SOUND), 4);
	assert_int_equal(bytes_found(SAPPHIRE, ANNOUNCED, false, SOUND), 8);
	assert_int_equal(bytes_found(SAPPHIRE, ANNOUNCED, true, SOUND), 8);
	assert_int_equal(bytes_found(SAPPHIRE, 0, true, SOUND), 0);
	assert_int_equal(bytes_found(ALDER_LAKE, 0, false, SOUND), 8);
	assert_int_equal(bytes_found(0xaf, ANNOUNCED, false, SOUND), 0); /* E-cores */
	assert_int_equal(bytes_found(0xfe, ANNOUNCED, false, SOUND), 4);
	assert_int_equal(bytes_found(0xfe, 0, false, SOUND), 0);
}

static void shares_that_do_not_add_up_are_not_used(void **state)
{
	assert_int_equal(bytes_found(SAPPHIRE, ANNOUNCED, false, SOUND + 2), 8);
	assert_int_equal(bytes_found(SAPPHIRE, ANNOUNCED, false, 0x20202020), 0);
	assert_int_equal(bytes_found(SAPPHIRE, ANNOUNCED, true, 0), 0);
	assert_says(parsed(&pmu.target, "topdown-retiring").absent, "failed its check");
	assert_true(pmu_usable(&pmu) & SLOTS_COUNTER);
}

static void each_read_of_a_running_set_starts_from_zero(void **state)
{
	static const char *const names[] = { "topdown-fe-bound", "topdown-mem-bound", "slots" };
	int64_t values[3];

	power_on(SAPPHIRE, ANNOUNCED, false, SOUND);
	fake_msr_set(SLOTS_MSR, 77);
	fake_msr_set(METRICS_MSR, 0xff);
	assert_int_equal(counters_start(&set, &pmu, names, 3), SET_OK);
	loop(1000);
	assert_int_equal(counters_read(&set, values), SET_OK);
	assert_memory_equal(values, ((int64_t[]){ 60000, 40000, 255000 }), sizeof(values));
	shares = 0x00fe0001;
	loop(1);
	assert_int_equal(counters_stop(&set, values), SET_OK);
	assert_memory_equal(values, ((int64_t[]){ 254, 0, 255 }), sizeof(values));

	assert_true(in_order);
	assert_int_equal(*fake_msr(SLOTS_MSR), 77);
	assert_int_equal(*fake_msr(METRICS_MSR), 0xff);
	assert_int_equal(*fake_msr(0x38f) | *fake_msr(0x38d), 0);
}

static void a_run_has_a_resolution_or_a_status(void **state)
{
	uint64_t value;

	power_on(SAPPHIRE, ANNOUNCED, false, SOUND);
	event_set_init(&set, &pmu);
	assert_int_equal(event_set_add(&set, "topdown-bad-spec"), SET_OK);
	assert_int_equal(event_set_start(&set), SET_OK);
	assert_int_equal(set.pass.start.count, 1);
	loop(1000);
	pmu_switch(&set.pass.stop);
	assert_int_equal(pmu_metrics_resolution(&pmu, &set.pass), 1000);
	*fake_msr(METRICS_MSR) -= 2;
	assert_int_equal(pmu_metrics_resolution(&pmu, &set.pass), 3000);
	for_each_bit(overflow, BIT(35) | BIT(48)) {
		fake_msr_set(0x38e, BIT(overflow));
		assert_int_equal(pmu_read(&pmu, &set.pass, FIRST_METRIC + 1, &value),
				 STATUS_OVERFLOW);
	}
	event_set_close(&set);
	assert_int_equal(*fake_msr(0x38e), 0);
}

static void it_does_not_mix_with_sampling(void **state)
{
	power_on(SAPPHIRE, ANNOUNCED, false, SOUND);
	event_set_init(&set, &pmu);
	assert_int_equal(event_set_add(&set, "topdown-retiring"), SET_OK);
	assert_int_equal(event_set_add(&set, "slots"), SET_OK);
	assert_int_equal(event_set_on_overflow(&set, "topdown-retiring", 1000, NULL, NULL),
			 SET_INVALID);
	assert_int_equal(event_set_on_overflow(&set, "slots", 1000, NULL, NULL), SET_OK);
	assert_int_equal(event_set_start(&set), SET_CONFLICT);
}

static void an_alias_that_counts_cycles_is_scaled(void **state)
{
	int64_t slots;

	power_on(SKYLAKE, 0, false, 0);
	assert_int_equal(counters_start(&set, &pmu, (const char *[]){ "topdown-total-slots" }, 1),
			 SET_OK);
	*fake_msr(0xc1) += 1000;
	assert_int_equal(counters_stop(&set, &slots), SET_OK);
	assert_int_equal(slots, 4000);
}

static struct event_target with_metrics(enum uarch uarch)
{
	struct event_target target = target_of(uarch);

	target.counters |= design_metric_counters(target.cpu);
	target.architectural = MASK(7, 0);
	return target;
}

static void every_spelling_is_its_byte(void **state)
{
	static const char *const spellings[] = {
		"topdown-retiring",	      "cpu/topdown-bad-spec/u",
		"cpu_core/topdown-fe-bound/", "PERF_METRICS.BACKEND_BOUND",
		"topdown-heavy-ops:k",	      "perf_metrics.branch_mispredicts",
		"cpu/event=0,umask=0x86/",    "PERF_METRICS.MEMORY_BOUND",
	};
	struct event_target target = with_metrics(UARCH_GOLDEN_COVE);

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_int_equal(parsed(&target, spellings[i]).counters, FIXED(3) | BIT(48 + i));
	assert_says(parsed(&target, "topdown-retiring:c=1").absent, "no threshold");
	assert_says(parsed(&target, "topdown-retiring:counter=fx3").absent, "choice of counter");
	target.architectural = MASK(11, 0);
	assert_int_equal(parsed(&target, "topdown-retiring:c=1").encodings[0].select, 0x10002c2);

	struct event sampled[] = { parsed(&target, "topdown-retiring:u"),
				   parsed(&target, "topdown-mem-bound") };

	topdown_prepare_sampling(&target, sampled, ARRAY_SIZE(sampled));
	assert_int_equal(sampled[0].encodings[0].select, 0x2c2);
	assert_int_equal(sampled[0].counters, target.counters & GENERAL_COUNTERS);
	assert_int_equal(sampled[0].rings, SELECT_USR);
	assert_true(event_reads_metrics(&sampled[1]));

	target = with_metrics(UARCH_SUNNY_COVE);
	assert_says(parsed(&target, "topdown-mem-bound").absent, "only level 1");
	target = with_metrics(UARCH_GRACEMONT);
	assert_says(parsed(&target, "PERF_METRICS.RETIRING").absent, "no PERF_METRICS");
}

/* From Linux 6.12's EVENT_ATTR_STR lines. */
static void other_cores_have_linuxs_aliases(void **state)
{
	static const struct {
		enum uarch uarch;
		unsigned scale;
		const char *name;
		uint64_t select;
	} aliases[] = {
		{ UARCH_SANDY_BRIDGE, 4, "topdown-total-slots", 0x3c },
		{ UARCH_HASWELL, 4, "topdown-recovery-bubbles", 0x100030d },
		{ UARCH_SKYLAKE, 1, "cpu/topdown-slots-issued/", 0x10e },
		{ UARCH_SKYLAKE, 1, "topdown-retiring", 0 },
		{ UARCH_SILVERMONT, 2, "topdown-fetch-bubbles", 0x50ca },
		{ UARCH_SILVERMONT, 1, "topdown-recovery-bubbles", 0 },
		{ UARCH_GOLDMONT, 3, "topdown-total-slots", 0x3c },
		{ UARCH_GOLDMONT_PLUS, 4, "topdown-total-slots", 0x3c },
		{ UARCH_TREMONT, 1, "topdown-bad-spec", 0x673 },
		{ UARCH_GRACEMONT, 1, "cpu_atom/topdown-bad-spec/", 0x73 },
		{ UARCH_CRESTMONT, 1, "topdown-retiring", 0x72 },
		{ UARCH_SKYMONT, 1, "topdown-be-bound", 0x2a4 },
		{ UARCH_SUNNY_COVE, 1, "topdown-total-slots", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		const struct event_target target = with_metrics(aliases[i].uarch);
		const struct event event = parsed(&target, aliases[i].name);

		assert_int_equal(event.encodings[0].select, aliases[i].select);
		assert_int_equal(event_scale(&event), aliases[i].scale);
		assert_int_equal(!event.counters, !aliases[i].select);
	}
}

static struct placement places[2];

static unsigned passes_of(const char *first, const char *second, uint64_t usable)
{
	const struct event_target target = with_metrics(UARCH_GOLDEN_COVE);
	const struct event events[] = { parsed(&target, first), parsed(&target, second) };

	return schedule(events, 2, usable, places);
}

static void a_pass_has_one_choice_of_rings_for_slots(void **state)
{
	const uint64_t all = BIT(0) | FIXED(3);

	assert_int_equal(passes_of("slots", "topdown-retiring", all), 1);
	assert_int_equal(places[0].counter, 35);
	assert_int_equal(passes_of("slots:k", "topdown-retiring:u", all), 1);
	assert_int_equal(places[0].counter, 0);
	assert_int_equal(passes_of("TOPDOWN.SLOTS", "topdown-retiring:u", all), 2);
	assert_int_equal(passes_of("topdown-retiring:u", "TOPDOWN.SLOTS", all), 2);
	assert_int_equal(passes_of("topdown-retiring:u", "topdown-fe-bound", all), 2);
	assert_int_equal(passes_of("topdown-retiring:u", "topdown-fe-bound:u", all), 1);
	assert_int_equal(passes_of("topdown-retiring", "slots", BIT(0)), 1);
	assert_false(places[0].placed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_is_found_where_linux_finds_it),
		cmocka_unit_test(shares_that_do_not_add_up_are_not_used),
		cmocka_unit_test(each_read_of_a_running_set_starts_from_zero),
		cmocka_unit_test(a_run_has_a_resolution_or_a_status),
		cmocka_unit_test(it_does_not_mix_with_sampling),
		cmocka_unit_test(an_alias_that_counts_cycles_is_scaled),
		cmocka_unit_test(every_spelling_is_its_byte),
		cmocka_unit_test(other_cores_have_linuxs_aliases),
		cmocka_unit_test(a_pass_has_one_choice_of_rings_for_slots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
