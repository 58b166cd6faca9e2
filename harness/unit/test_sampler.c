/* Overflow callbacks through the event-set API, on fake PMUs of each kind behind an x2APIC. */
#include "harness/unit/unit.h"

#include <string.h>

#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_nmi.h"
#include "pmu/driver.h"
#include "pmu/event_set.h"

#define COUNTERS  2
#define LAP	  BIT(48)
#define LVT	  0x834
#define NMI_TICKS 1000

static struct cpu_info cpu;
static struct pmu pmu;
static const struct pmu_registers *const msr = &pmu.caps.msr;
static struct event_set set;
static int64_t values[2];

static struct {
	uint64_t clock, skid, countdown; /* in trips */
	uint64_t preload_bits, calls;
	int64_t peeked;
	char order[16]; /* of the last NMI: Stop, Callback, Go, Unmask */
} rig;

static void note(char step)
{
	format_append(rig.order, sizeof(rig.order), "%c", step);
}

static void deliver(void)
{
	if (*fake_msr(LVT) != LVT_NMI)
		return;
	if (pmu.caps.kind == PMU_INTEL)
		*fake_msr(LVT) |= LVT_MASKED;
	rig.order[0] = '\0';
	assert_int_equal(fake_nmi(0), NMI_HANDLED);
}

static void count_one(unsigned counter)
{
	const uint64_t select = *fake_msr(select_msr(&pmu.caps, counter));
	uint64_t *count = fake_msr(counter_msr(&pmu.caps, counter));

	if (!(select & SELECT_ENABLE) ||
	    (msr->global_control && !(*fake_msr(msr->global_control) & BIT(counter))))
		return;
	*count = (*count + 1) % LAP;
	if (!*count && msr->global_status)
		*fake_msr(msr->global_status) |= BIT(counter);
	if (!*count && select & SELECT_INTERRUPT && !rig.countdown)
		rig.countdown = rig.skid + 1;
}

/* Every event counts one for each trip. */
static void work(uint64_t trips)
{
	while (trips--) {
		rig.clock++;
		for (unsigned counter = 0; counter < COUNTERS; counter++)
			count_one(counter);
		if (rig.countdown && !--rig.countdown)
			deliver();
	}
}

/* An NMI takes time on the way in, which the handler sees at its first write: the stop. */
static bool write_msr(uint32_t address, uint64_t value)
{
	if (address == LVT)
		note('U');
	if (address == msr->global_control) {
		note(value ? 'G' : 'S');
		rig.clock += value ? 0 : NMI_TICKS;
	}
	if (address == counter_msr(&pmu.caps, set.placements[0].counter))
		rig.preload_bits |= -value % LAP;
	if (address == msr->global_clear)
		*fake_msr(msr->global_status) &= ~value;
	else
		fake_msr_set(address, value);
	return true;
}

static bool read_pmc(uint32_t index, uint64_t *value)
{
	return msr_read(counter_msr(&pmu.caps, index), value);
}

static uint64_t read_clock(void)
{
	return rig.clock;
}

static void on_overflow(void *context, size_t member, const struct trap_frame *frame)
{
	assert_ptr_equal(context, &rig);
	note('C');
	rig.calls++;
	rig.peeked = event_set_peek(&set, 1 - member);
}

/* The proof of the counters is not the subject here, so the PMU is put together without it. */
static void power_on(struct cpu_info kind)
{
	cpu = kind;
	fake_reset();
	memset(&rig, 0, sizeof(rig));
	pmu = (struct pmu){ .driver = cpu.vendor == VENDOR_AMD ? &amd_driver : &intel_driver };
	pmu_detect(&pmu.caps, &cpu);
	pmu.caps.counters = low_bits(COUNTERS);
	pmu.target = pmu_event_target(&pmu.caps, &cpu);
	for (unsigned counter = 0; counter < COUNTERS; counter++) {
		fake_msr_set(select_msr(&pmu.caps, counter), 0);
		fake_msr_set(counter_msr(&pmu.caps, counter), 0);
	}
	fake_msr_set(msr->global_control, 0);
	fake_msr_set(msr->global_status, 0);
	fake_msr_set(0x1b, 0xfee00c00);
	fake_msr_set(0x80f, 0xff);
	fake_msr_set(LVT, LVT_MASKED);
	fake_hooks = (struct fake_hooks){ .msr_write = write_msr,
					  .pmc_read = read_pmc,
					  .tsc_read = read_clock,
					  .known_loop = work };
	event_set_init(&set, &pmu);
}

static struct cpu_info intel(enum uarch uarch)
{
	return (struct cpu_info){ .vendor = VENDOR_INTEL,
				  .uarch = uarch,
				  .pmu_leaves.intel.eax = 0x07300202 };
}

static struct cpu_info amd(bool global)
{
	return (struct cpu_info){
		.vendor = VENDOR_AMD,
		.uarch = global ? UARCH_ZEN5 : UARCH_ZEN3,
		.features = BIT(FEATURE_PERFCTR_CORE) | (global ? BIT(FEATURE_PERFMON_V2) : 0),
		.pmu_leaves.amd.ebx = 6,
	};
}

static void start(struct cpu_info kind, const char *name, uint64_t threshold)
{
	power_on(kind);
	assert_int_equal(event_set_add(&set, name), SET_OK);
	assert_int_equal(event_set_add(&set, "r00c4"), SET_OK);
	assert_int_equal(event_set_on_overflow(&set, name, threshold, on_overflow, &rig), SET_OK);
	assert_int_equal(event_set_start(&set), SET_OK);
}

static void stop(int64_t total, uint64_t taken, uint64_t lost)
{
	assert_int_equal(event_set_stop(&set, values), SET_OK);
	assert_int_equal(values[0], total);
	assert_int_equal(values[1], total);
	assert_int_equal(rig.calls, taken);
	assert_int_equal(event_set_tally(&set, 0).taken, taken);
	assert_int_equal(event_set_tally(&set, 0).lost, lost);
	assert_int_equal(*fake_msr(LVT), LVT_MASKED);
	assert_int_equal(*fake_msr(0x80f), 0xff);
}

static void a_set_is_read_while_it_samples(void **state)
{
	const struct cpu_info kinds[] = { intel(UARCH_SKYLAKE), amd(false), amd(true) };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		start(kinds[i], "r00c0", 100);
		assert_int_equal(msr->global_status != 0, i != 1);
		work(250);
		assert_int_equal(rig.peeked, 200);
		assert_int_equal(event_set_read(&set, values), SET_OK);
		assert_int_equal(values[0], 250);
		work(100);
		assert_int_equal(event_set_accumulate(&set, values), SET_OK);
		assert_int_equal(values[1], 250 + 350);
		assert_int_equal(*fake_msr(msr->global_status), 0);
		work(170);
		stop(170, 5, 0);
	}
}

static void each_core_unmasks_at_its_own_moment(void **state)
{
	static const struct {
		enum uarch uarch;
		const char *order;
	} cores[] = { { UARCH_GOLDMONT, "SUCG" },
		      { UARCH_HASWELL, "SCGU" },
		      { UARCH_TREMONT, "SCGU" },
		      { UARCH_GRACEMONT, "SCUG" } };

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		start(intel(cores[i].uarch), "r00c0", 100);
		work(300);
		assert_string_equal(rig.order, cores[i].order);
		stop(300, 3, 0);
	}
}

static void a_late_nmi_is_ours_but_only_one(void **state)
{
	start(amd(false), "r00c0", 100);
	work(100);
	assert_int_equal(fake_nmi(0), NMI_HANDLED);
	assert_int_equal(fake_nmi(0), NMI_FOREIGN);
	rig.skid = 50;
	work(110);
	stop(210, 2, 0);
}

static void skid_does_not_add_up_and_a_long_one_loses_samples(void **state)
{
	start(amd(true), "r00c0", 100);
	rig.skid = 30;
	work(1030);
	stop(1030, 10, 0);

	start(amd(true), "r00c0", 100);
	rig.skid = 250;
	work(950);
	stop(950, 3, 6);
}

static void a_storm_is_throttled(void **state)
{
	start(amd(true), "r00c0", 2);
	work(1000000);
	assert_int_equal(event_set_stop(&set, values), SET_OK);

	const struct sample_tally tally = event_set_tally(&set, 0);

	assert_int_equal(values[0], 1000000);
	assert_in_range(tally.taken, 50000, 60000);
	assert_int_equal(tally.lost, 0);
	assert_int_equal(tally.taken + tally.throttled, 500000);
}

static void broadwell_gets_its_multiples_of_64(void **state)
{
	start(intel(UARCH_BROADWELL), "r01c0", 1000);
	work(100063);
	assert_true(rig.preload_bits && rig.preload_bits % 64 == 0);
	stop(100063, 100, 0);
	assert_int_equal(event_set_on_overflow(&set, "r01c0", 127, on_overflow, &rig), SET_INVALID);
	assert_int_equal(event_set_on_overflow(&set, "r00c4", 32, on_overflow, &rig), SET_OK);
	assert_int_equal(event_set_on_overflow(&set, "r00c4", 31, on_overflow, &rig), SET_INVALID);
}

static void a_long_gap_between_interrupts_loses_the_other_counts(void **state)
{
	start(intel(UARCH_SKYLAKE), "r00c0", 1000);
	work(2000);
	assert_int_equal(event_set_read(&set, NULL), SET_OK);
	rig.clock += BIT(48);
	work(2000);
	assert_int_equal(event_set_stop(&set, NULL), SET_LOST);
}

static void without_an_apic_the_set_does_not_start(void **state)
{
	start(amd(true), "r00c0", 100);
	stop(0, 0, 0);
	fake_msr_set(0x1b, 0xfee00000);
	assert_int_equal(event_set_start(&set), SET_NO_INTERRUPT);
	assert_int_equal(*fake_msr(select_msr(&pmu.caps, 0)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_set_is_read_while_it_samples),
		cmocka_unit_test(each_core_unmasks_at_its_own_moment),
		cmocka_unit_test(a_late_nmi_is_ours_but_only_one),
		cmocka_unit_test(skid_does_not_add_up_and_a_long_one_loses_samples),
		cmocka_unit_test(a_storm_is_throttled),
		cmocka_unit_test(broadwell_gets_its_multiples_of_64),
		cmocka_unit_test(a_long_gap_between_interrupts_loses_the_other_counts),
		cmocka_unit_test(without_an_apic_the_set_does_not_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
