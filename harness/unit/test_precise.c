/* PEBS and IBS against fake registers, with records laid out as Linux declares them. */
#include "harness/unit/unit.h"

#include <string.h>

#include "events/syntax.h"
#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_nmi.h"
#include "pmu/precise.h"
#include "scripts/linux/libc.h"

#define OP_CONTROL 0xc0011033
#define OP_ENABLE  BIT(17)
#define OP_VALID   BIT(18)

#define TRAP	 BIT(6)
#define BASELINE BIT(14)

enum { NEXT = 0x401005, GUILTY = 0x401000, ADDRESS = 0x7654320 };

/* Format 3. Each earlier one is a prefix of it. */
struct fixed_record {
	uint64_t flags, ip, registers[16];
	uint64_t status, dla, dse, lat;
	uint64_t real_ip, tsx_tuning, tsc;
};

struct adaptive_record {
	uint64_t format_size, ip, applicable_counters, tsc;
	uint64_t address, aux, latency, tsx_tuning;
};

static struct cpu_info cpu;
static struct pmu pmu;
static struct pmu_pass pass;
static struct precise precise;
static struct precise_sample last;
static struct error error;
static const char *reason;

static void detect(void)
{
	cpu_detect(&cpu);
	pmu = (struct pmu){ 0 };
	pmu_detect(&pmu.caps, &cpu);
	pmu.target = pmu_event_target(&pmu.caps, &cpu);
}

static void intel(unsigned model, unsigned version, unsigned format, uint64_t capabilities)
{
	fake_cpu_blank("GenuineIntel", 6, model, 7);
	fake_leaf(0, 0)->eax = 0xa;
	fake_leaf(1, 0)->ecx = BIT(2) | BIT(15);
	fake_leaf(1, 0)->edx = BIT(21);
	*fake_leaf(0xa, 0) = (struct cpuid_regs){ .eax = 0x07300800 | version, .edx = 0x603 };
	fake_msr_set(0x1a0, 0);
	fake_msr_set(0x345, format << 8 | capabilities);
	fake_msr_set(0x3f1, 0);
	fake_msr_set(0x3f2, 0xe);
	fake_msr_set(0x600, 0xabc000);
	for (unsigned i = 0; i < 8; i++)
		fake_msr_set(0x186 + i, 0);
	detect();
}

/* With the APIC in x2APIC mode, and extended entry 1 given to IBS. */
static void amd(unsigned family, unsigned model, uint32_t features)
{
	fake_cpu_blank("AuthenticAMD", family, model, 0);
	fake_leaf(0x80000000, 0)->eax = 0x8000001b;
	fake_leaf(0x80000001, 0)->ecx = BIT(10);
	fake_leaf(0x8000001b, 0)->eax = features;
	for (uint32_t msr = OP_CONTROL; msr < 0xc001103a; msr++)
		fake_msr_set(msr, 0);
	fake_msr_set(0xc001103a, 0x101);
	fake_msr_set(0x1b, 0xfee00c00);
	fake_msr_set(0x80f, 0x1ff);
	fake_msr_set(0x851, 0x10000);
	detect();
}

static enum status plan(const char *name)
{
	struct event event;

	assert_true(event_parse(&pmu.target, text_of(name), &event, &error));
	return precise_plan(&precise, &pmu, &event, &reason);
}

static void assert_refused(const char *name, const char *words)
{
	assert_int_equal(plan(name), STATUS_UNSUPPORTED);
	assert_non_null(strstr(reason, words));
}

/* Each planned event goes on the lowest free counter that takes it. */
static const char *start(const char *name, uint64_t period)
{
	assert_int_equal(plan(name), STATUS_OK);
	assert_true(precise_set_period(&precise, period, &error));
	assert_true(precise_allocate(&precise, &host_memory));
	memset(&pass, 0, sizeof(pass));
	for (size_t i = 0; i < precise.event_count; i++) {
		const unsigned counter =
			__builtin_ctzll(precise.events[i].counters & ~pass.counting);

		pass.slots[counter].event = &precise.events[i];
		pass.counting |= BIT(counter);
	}

	const char *refusal = precise_start(&precise, &pass);

	if (refusal)
		precise_free(&precise, &host_memory);
	else
		precise_rewind(&precise);
	return refusal;
}

static void stop(void)
{
	precise_stop(&precise, &pass);
	precise_free(&precise, &host_memory);
}

static void keep(void *context, const struct precise_sample *sample)
{
	last = *sample;
}

static void drain(void)
{
	precise_drain(&precise, keep, NULL);
	precise_rewind(&precise);
}

static uint64_t *debug_store(unsigned offset)
{
	return (uint64_t *)(*fake_msr(0x600) + offset);
}

/* As the core does it. False if the buffer is full. */
static bool write_record(const void *record, size_t bytes)
{
	if (*debug_store(0x28) + bytes > *debug_store(0x30))
		return false;
	memcpy((void *)*debug_store(0x28), record, bytes);
	*debug_store(0x28) += bytes;
	assert_true(*debug_store(0x28) < *debug_store(0x38));
	return true;
}

static void every_pebs_format_is_decoded(void **state)
{
	static const struct {
		unsigned model, version, bytes;
		uint64_t enable, ip, latency;
	} formats[] = {
		{ 0x17, 2, 144, 0x1, NEXT, 0 },
		{ 0x2c, 3, 176, 0x100000001, NEXT, 200 },
		{ 0x3c, 3, 192, 0x800000008, GUILTY, 200 },
		{ 0x5e, 4, 200, 0x100000001, GUILTY, 200 },
		{ 0x7e, 5, 64, 0x1, GUILTY, 200 },
		{ 0x8f, 5, 64, 0x2, GUILTY, 200ULL << 32 | 333 },
		{ 0xad, 5, 64, 0x2, GUILTY, 200ULL << 32 | 333 },
	};

	for (unsigned format = 0; format < ARRAY_SIZE(formats); format++) {
		const uint64_t latency = formats[format].latency;
		const struct fixed_record fixed = {
			.ip = NEXT, .real_ip = GUILTY, .dla = ADDRESS, .dse = 0x1a, .lat = latency
		};
		const struct adaptive_record adaptive = { 64ULL << 48 | 1, GUILTY,
							  .address = ADDRESS, .aux = 0x1a,
							  .latency = latency };

		intel(formats[format].model, formats[format].version, format, TRAP | BASELINE);
		assert_null(start(format ? "loads" : "instructions", 1000));
		assert_int_equal(*fake_msr(0x3f1), formats[format].enable);
		assert_int_equal(*fake_msr(0x3f2), format >= 4 ? 1 : 0xe);

		const unsigned counter = next_bit(formats[format].enable, 0);

		assert_int_equal(*debug_store(0x40 + 8 * counter), BIT(48) - 1000);
		assert_int_equal(*fake_msr(0x186 + counter), format >= 4 ? BIT(34) : 0);
		for (unsigned i = 0; i < 3; i++)
			write_record(format >= 4 ? (const void *)&adaptive : &fixed,
				     formats[format].bytes);
		drain();
		assert_int_equal(precise.tally.taken, 3);
		assert_int_equal(last.ip, formats[format].ip);
		assert_int_equal(precise.exact, last.ip == GUILTY);
		assert_int_equal(last.address, format ? ADDRESS : 0);
		assert_int_equal(last.latency, format ? 200 : 0);
		assert_int_equal(last.source, format ? SOURCE_MEMORY : SOURCE_UNKNOWN);
		stop();
		assert_int_equal(*fake_msr(0x3f1), 0);
		assert_int_equal(*fake_msr(0x3f2), 0xe);
		assert_int_equal(*fake_msr(0x600), 0xabc000);
	}
}

static void the_fixed_counters_reload_moved_in_format_5(void **state)
{
	for (unsigned format = 4; format <= 5; format++) {
		intel(0x8f, 5, format, BASELINE);
		assert_null(start("instructions", 1000));
		assert_int_equal(*fake_msr(0x3f1), BIT(32));
		assert_int_equal(*debug_store(format == 4 ? 0x80 : 0x140), BIT(48) - 1000);
		write_record(&(struct adaptive_record){ 32ULL << 48, .ip = GUILTY }, 32);
		write_record(&(struct adaptive_record){ 0 }, 32);
		drain();
		assert_int_equal(last.ip, GUILTY);
		assert_int_equal(precise.tally.invalid, 1);
		stop();
	}
}

static void a_core_2_fills_its_one_page(void **state)
{
	intel(0x17, 2, 0, TRAP);
	assert_null(start("instructions", 1000));
	while (write_record(&(struct fixed_record){ .ip = NEXT }, 144))
		;
	drain();
	assert_int_equal(precise.tally.taken, 4096 / 144);
	assert_int_equal(precise.tally.filled, 1);
	stop();
}

static void events_take_their_precise_form(void **state)
{
	intel(0x3d, 3, 2, TRAP);
	assert_int_equal(plan("instructions"), STATUS_OK);
	assert_int_equal(precise.events[0].encodings[0].select, 0x01c0);
	assert_int_equal(precise.events[0].counters, 0x2);
	assert_true(precise_set_period(&precise, 1000, &error));
	assert_int_equal(precise.period, 960);

	intel(0x8f, 5, 4, BASELINE);
	assert_int_equal(plan("loads"), STATUS_OK);
	assert_int_equal(precise.events[0].encodings[0].extra_msr, 0x3f6);
	assert_int_equal(precise.events[1].encodings[0].select, 0x8203);
	assert_int_equal(plan("instructions"), STATUS_OK);
	assert_true(precise_set_period(&precise, 127, &error));
	assert_int_equal(precise.period, 128);
}

/* By the PEBS and Precise fields of Intel's event files. */
static void only_what_intel_marks_precise_is_taken(void **state)
{
	static const struct {
		unsigned model, version, format;
		const char *precise, *skidding;
	} cores[] = {
		{ 0x2c, 3, 1, "r020b", "r01d0" }, { 0x3c, 3, 2, "r01c2", "r40c4" },
		{ 0x5e, 4, 3, "r40c4", "r10c4" }, { 0x5e, 4, 3, "r02c0", "r02c2" },
		{ 0x7e, 5, 4, "r10c4", "r01c7" }, { 0x8f, 5, 4, "r04c9", "r02c2" },
		{ 0xbe, 5, 4, "r0103", "r01c3" }, { 0xaf, 5, 5, "r01c7", "r01c3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		intel(cores[i].model, cores[i].version, cores[i].format, TRAP | BASELINE);
		assert_int_equal(plan(cores[i].precise), STATUS_OK);
		assert_refused(cores[i].skidding, "not precise");
	}
}

static void what_pebs_cannot_do_is_refused(void **state)
{
	intel(0x5e, 4, 3, TRAP);
	assert_refused("cycles", "not precise");
	assert_refused("instructions:c=2", "counter mask");
	intel(0x5e, 4, 7, TRAP);
	assert_refused("instructions", "format is unknown");
	intel(0x0f, 2, 0, TRAP);
	assert_refused("instructions", "unreliable");
	intel(0x5e, 4, 3, TRAP);
	fake_msr_set(0x1a0, BIT(12));
	detect();
	assert_refused("instructions", "no PEBS");
	pmu.caps.architectural_pebs = true;
	assert_refused("instructions", "architectural PEBS");

	intel(0x5e, 4, 3, TRAP);
	fake_msr_remove(0x600);
	assert_non_null(start("instructions", 1000));
	assert_int_equal(*fake_msr(0x3f1), 0);
}

static enum nmi_outcome tag(uint64_t data, uint64_t data2, uint64_t data3)
{
	const uint64_t values[] = {
		*fake_msr(OP_CONTROL) | OP_VALID, GUILTY, data, data2, data3, ADDRESS
	};

	for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
		fake_msr_set(OP_CONTROL + i, values[i]);
	return fake_nmi(NEXT);
}

static void ibs_samples_and_restores(void **state)
{
	amd(0x19, 0x21, 0x3ff);
	assert_null(start("loads", 0x123456f));
	assert_int_equal(*fake_msr(0x851), 0x400);
	pmu_switch(&pass.start);

	/* The count starts at 64, its mean after a sample, and ends that much beyond the period. */
	assert_int_equal(precise.period, 0x1234560);
	assert_int_equal(*fake_msr(OP_CONTROL),
			 64ULL << 32 | 0x1200000 | BIT(19) | OP_ENABLE | 0x345a);
	assert_int_equal(fake_nmi(NEXT), NMI_FOREIGN);
	assert_int_equal(tag(BIT(38), 0, 1), NMI_HANDLED);
	assert_int_equal(tag(0, 0, 2), NMI_HANDLED);
	assert_int_equal(tag(0, 3, 250ULL << 32 | BIT(20) | BIT(17) | BIT(7) | 1), NMI_HANDLED);
	assert_int_equal(*fake_msr(OP_CONTROL), pass.start.writes[0].value);

	/* One NMI may come late, and it must not start the sampling again. */
	pmu_switch(&pass.stop);
	assert_int_equal(fake_nmi(NEXT), NMI_HANDLED);
	assert_int_equal(fake_nmi(NEXT), NMI_FOREIGN);
	assert_int_equal(*fake_msr(OP_CONTROL), 0);
	drain();
	assert_true(precise.tally.taken == 1 && precise.tally.invalid == 1 &&
		    precise.tally.skipped == 1);
	assert_true(last.ip == GUILTY && last.has_address && last.address == ADDRESS);
	assert_true(last.has_latency && last.latency == 250 && last.source == SOURCE_MEMORY);

	/* As after a fault: the window never stopped it. */
	pmu_switch(&pass.start);
	stop();
	assert_int_equal(*fake_msr(OP_CONTROL), 0);
	assert_int_equal(*fake_msr(0x851), 0x10000);
}

static void ibs_sources_go_by_generation(void **state)
{
	enum { MISS = 0x81, L2_MISS = MISS | 1 << 20, PENDING = 1 << 16 };
	static const struct {
		unsigned family, model, features, data2, data3;
		enum data_source source;
	} cases[] = {
		{ 0x10, 0x04, 0x1f, 0x01, MISS, SOURCE_L3 },
		{ 0x10, 0x04, 0x1f, 0x00, MISS, SOURCE_UNKNOWN },
		{ 0x19, 0x21, 0x3ff, 0x00, 1, SOURCE_L1 },
		{ 0x19, 0x21, 0x3ff, 0x00, MISS, SOURCE_L2 },
		{ 0x19, 0x21, 0x3ff, 0x02, L2_MISS, SOURCE_L3 },
		{ 0x19, 0x21, 0x3ff, 0x13, L2_MISS | PENDING, SOURCE_REMOTE_MEMORY },
		{ 0x19, 0x01, 0x3ff, 0x13, L2_MISS | PENDING,
		  SOURCE_FILL_BUFFER }, /* erratum 1293 */
		{ 0x19, 0x11, 0xbff, 0x02, L2_MISS, SOURCE_OTHER_CORE },
		{ 0x19, 0x11, 0xbff, 0x40, L2_MISS, SOURCE_OTHER_MEMORY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		amd(cases[i].family, cases[i].model, cases[i].features);
		assert_null(start("loads", 1024));
		pmu_switch(&pass.start);
		tag(0, cases[i].data2, cases[i].data3);
		drain();
		assert_int_equal(last.source, cases[i].source);
		stop();
	}
}

static void the_longest_ibs_period_leaves_room_for_the_jitter(void **state)
{
	amd(0x19, 0x21, 0x3ff);
	assert_int_equal(plan("cycles"), STATUS_OK);
	assert_true(precise_set_period(&precise, 0x7fffff0, &error));
	assert_int_equal(precise.control, 0x7f00000 | OP_ENABLE | 0xffff);
	assert_int_equal(plan("instructions"), STATUS_OK);
	assert_false(precise_set_period(&precise, 0x7ffffc0, &error));
	assert_true(precise_set_period(&precise, 0x7ffffb0, &error));
	assert_int_equal(precise.control, 0x7f00000 | BIT(19) | OP_ENABLE | 0xffff);
}

static void a_full_buffer_ends_the_interrupts(void **state)
{
	amd(0x19, 0x21, 0x3ff);
	assert_null(start("cycles", 1024));
	pmu_switch(&pass.start);
	while (!(*fake_msr(OP_CONTROL) & OP_VALID))
		assert_int_equal(tag(0, 0, 0), NMI_HANDLED);
	drain();
	assert_int_equal(precise.tally.taken, PRECISE_RECORDS);
	assert_int_equal(precise.tally.filled, 1);
	stop();
}

static void family_10h_in_xapic_mode_clears_the_period_first(void **state)
{
	static _Alignas(4096) uint32_t page[1024] = { [0xf0 / 4] = 0x1ff, [0x510 / 4] = 0x10000 };

	amd(0x10, 0x02, 0);
	fake_msr_set(0x1b, (uintptr_t)page | 0x800);
	assert_refused("instructions", "only cycles");
	assert_null(start("cycles", 1024));
	assert_int_equal(page[0x510 / 4], 0x400);
	assert_int_equal(pass.stop.count, 2);
	assert_int_equal(pass.stop.writes[0].value, OP_ENABLE);
	stop();
	assert_int_equal(page[0x510 / 4], 0x10000);
	assert_false(precise_set_period(&precise, BIT(20), &error));
}

static void ibs_takes_nothing_that_it_was_not_given(void **state)
{
	amd(0x19, 0x21, 0x3ff);
	assert_refused("branches", "does not sample events");
	fake_msr_set(0xc001103a, 0x001);
	assert_non_null(strstr(start("cycles", 1024), "no interrupt"));
	assert_int_equal(*fake_msr(0x851), 0x10000);
	assert_int_equal(*fake_msr(OP_CONTROL), 0);
	fake_msr_set(OP_CONTROL, OP_ENABLE | 0x100);
	assert_non_null(strstr(start("cycles", 1024), "firmware is using"));
	assert_int_equal(*fake_msr(OP_CONTROL), OP_ENABLE | 0x100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_pebs_format_is_decoded),
		cmocka_unit_test(the_fixed_counters_reload_moved_in_format_5),
		cmocka_unit_test(a_core_2_fills_its_one_page),
		cmocka_unit_test(events_take_their_precise_form),
		cmocka_unit_test(only_what_intel_marks_precise_is_taken),
		cmocka_unit_test(what_pebs_cannot_do_is_refused),
		cmocka_unit_test(ibs_samples_and_restores),
		cmocka_unit_test(ibs_sources_go_by_generation),
		cmocka_unit_test(the_longest_ibs_period_leaves_room_for_the_jitter),
		cmocka_unit_test(a_full_buffer_ends_the_interrupts),
		cmocka_unit_test(family_10h_in_xapic_mode_clears_the_period_first),
		cmocka_unit_test(ibs_takes_nothing_that_it_was_not_given),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
