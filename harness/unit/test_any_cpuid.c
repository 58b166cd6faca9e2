/*
 * Random and damaged CPUID sets, through detection and then through every user of what it finds.
 * Each MSR and counter that is touched must be one that the set documents, and each step must leave
 * them all as it found them. The same steps then run on the registers of real machines, which must
 * take every write. Usage: test_any_cpuid [SEED SETS]
 */
#include "harness/unit/unit.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "events/syntax.h"
#include "harness/model/tests/probes.h"
#include "harness/unit/corpus.h"
#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_nmi.h"
#include "harness/unit/garbled_cpuid.h"
#include "harness/unit/garbled_msrs.h"
#include "harness/unit/trial.h"
#include "pmu/driver.h"
#include "pmu/event_set.h"
#include "pmu/precise.h"
#include "pmu/prefetch.h"
#include "pmu/uncore/uncore.h"
#include "pmu/watchdog.h"
#include "scripts/linux/libc.h"

/* For one set. A loop that does not end meets this, the limit on MSRs, or the test's time limit. */
#define MOST_CPUID_CALLS 512

#define EVENTS	12
#define RECORDS 8

#define TRIALS_PER_MACHINE 40

static uint64_t seed = 1, sets = 3000;

static struct cpu_info cpu;
static struct pmu pmu;
static struct error error;

static struct {
	uint64_t random, from_profiles, from_corpus, kinds[PMU_AMD + 1];
	uint64_t counts, sampled, precise[PMU_AMD + 1], uncore, prefetch, accesses;
	unsigned most_cpuid_calls;
} totals;

static void check_cpu(void)
{
	const struct cpu_cache *caches[] = { &cpu.l1i, &cpu.l1d, &cpu.l2, &cpu.l3 };

	require(cpu.uarch < UARCH_COUNT && cpu.core_name && cpu.core_type <= CORE_LOW_POWER,
		"no such core");
	require(cpu.topology.threads_per_core && cpu.topology.package_shift < 32, "bad topology");
	require(!cpu.tsc_hz == !cpu.tsc_source, "a TSC frequency and its source go together");
	for (const char *c = cpu.brand; *c; c++)
		require(*c >= ' ' && *c <= '~', "the brand is not printable");
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		const struct cpu_cache *cache = caches[i];

		require(!cache->bytes ||
				(cache->bytes <= 4 * GIB && count_bits(cache->line_bytes) == 1 &&
				 (uint64_t)cache->ways * cache->line_bytes <= cache->bytes),
			"a cache of %lu bytes has %u ways of %u", cache->bytes, cache->ways,
			cache->line_bytes);
	}
	require(cpu.tlb_count <= CPU_TLBS, "too many TLBs");
	for (const struct cpu_tlb *tlb = cpu.tlbs; tlb < cpu.tlbs + cpu.tlb_count; tlb++)
		require(tlb_kind_name(tlb->kind) && tlb->ways <= tlb->entries,
			"a TLB of %u entries has %u ways", tlb->entries, tlb->ways);
}

static void check_pmu(void)
{
	const struct pmu_caps *caps = &pmu.caps;

	require((caps->kind == PMU_NONE) == (caps->absent != NULL) &&
			!caps->kind == !caps->counters,
		"a PMU has counters, or a reason for having none");
	require(!(caps->counters & ~documented_counters()) && !(caps->unreliable & ~caps->counters),
		"counters %#lx are not all documented", caps->counters);
	for_each_bit(counter, caps->counters)
		require(counter_mask(caps, counter) >= MASK(31, 0), "a counter is too narrow");
}

static void detect(void)
{
	struct msr_value snapshot[PMU_SNAPSHOT_MSRS];

	pmu = (struct pmu){ 0 };
	cpu_detect(&cpu);
	check_cpu();
	pmu_init(&pmu, &cpu);
	check_pmu();
	if (one_in(4))
		pmu_take_over(&pmu);
	pmu_snapshot(&pmu, snapshot);
	totals.kinds[pmu.caps.kind]++;
}

static const char *random_name(void)
{
	/* With a constraint, an extra MSR or a pair of counters on some core. */
	static const char *const awkward[] = {
		"r01c0",
		"rff03",
		"r0148",
		"cpu/event=0xb7,umask=1,offcore_rsp=1/",
		"cpu/event=0x2a,umask=1,offcore_rsp=1/",
		"cpu/event=0xcd,umask=1,ldlat=4/",
		"cpu/event=0xc6,umask=1,frontend=0x11/",
		/* Between them, every bit that an event can set in a select. */
		"cpu/event=0xff,umask=0xff,cmask=0xff,inv,edge/",
		"cpu/event=0x3c,any/",
		"cpu/event=0x3c,in_tx/",
		"cpu/event=0x3c,in_tx,in_tx_cp/",
		"cpu/event=0x3c,pc/",
		"cpu/event=0xf76/",
	};
	size_t count = 0;

	while (generic_event(count))
		count++;
	return one_in(3) ? PICK(awkward) : generic_event(random_below(&trial.noise, count))->name;
}

static void program(struct pmu_pass *pass, const struct event *events,
		    const struct placement *placements, size_t count, unsigned number)
{
	*pass = (struct pmu_pass){ 0 };
	for (size_t i = 0; i < count; i++)
		if (placements[i].placed && placements[i].pass == number)
			pmu_pass_add(pass, &events[i], &placements[i]);
	pmu_program(&pmu, pass);
}

static void run_window(const struct pmu_pass *pass)
{
	pmu_reset(&pmu, pass);
	pmu_switch(&pass->start);
	known_loop(100);
	fake_nmi(0);
	pmu_switch(&pass->stop);
}

static void count_pass(struct pmu_pass *pass)
{
	struct watchdog watchdog;
	uint64_t value;
	uint32_t smis;

	pmu_watch_smis(&pmu, pass);
	watchdog_start(&watchdog, &pmu, pass);
	watchdog_arm(&watchdog, 1000000);
	run_window(pass);
	pmu_smi_count(pass, &smis);
	for_each_bit(counter, pass->counters) {
		if (pmu_read(&pmu, pass, counter, &value) != STATUS_OK)
			continue;
		require(value == 200, "counter %u gives %lu for 200", counter, value);
		totals.counts++;
	}
	watchdog_stop(&watchdog);
}

static void count_events(void)
{
	struct event events[EVENTS];
	struct placement placements[EVENTS];
	struct pmu_pass pass;
	size_t count = 0;

	for (unsigned i = 0; i < EVENTS; i++)
		count += event_parse(&pmu.target, text_of(random_name()), &events[count], &error);

	const unsigned passes = schedule(events, count, pmu_usable(&pmu), placements);

	for (unsigned number = 0; number < passes; number++) {
		program(&pass, events, placements, count, number);
		count_pass(&pass);
		pmu_release(&pmu, &pass);
	}
}

static void ignore_overflow(void *context, size_t member, const struct trap_frame *frame)
{
}

static void sample_by_interrupt(void)
{
	static struct event_set set;
	const char *name = random_name();

	event_set_init(&set, &pmu);
	if (event_set_add(&set, name) ||
	    event_set_on_overflow(&set, name, 150, ignore_overflow, NULL) || event_set_start(&set))
		return;
	known_loop(100);
	fake_nmi(0);
	event_set_stop(&set, NULL);
	totals.sampled++;
}

static void check_sample(void *context, const struct precise_sample *sample)
{
	require(sample->source < SOURCE_COUNT, "no such data source");
}

/* As the core might, if it were as unsound as its CPUID. */
static void leave_garbage_records(struct precise *precise)
{
	uint64_t *records = (uint64_t *)precise_records(precise);

	if (pmu.caps.kind == PMU_AMD) {
		leave_garbage_ibs_sample(precise->control);
		fake_nmi(0);
		return;
	}
	for (size_t i = 0; i < RECORDS * precise->record_bytes / sizeof(*records); i++)
		records[i] = (random_next(&trial.noise) & MASK(47, 0)) | precise->record_bytes
										 << 48;
	*(uint64_t *)(precise->pages + 0x28) += random_below(&trial.noise, 2 * PAGE_BYTES);
}

static void sample_precisely(void)
{
	static const char *const names[] = { "instructions", "loads", "cycles", "branches" };
	static struct precise precise;
	struct placement placements[ARRAY_SIZE(precise.events)];
	struct pmu_pass pass;
	struct event event;
	const char *reason;

	if (!event_parse(&pmu.target, text_of(PICK(names)), &event, &error) ||
	    precise_plan(&precise, &pmu, &event, &reason) != STATUS_OK ||
	    !precise_set_period(&precise, BIT(random_below(&trial.noise, 32)), &error))
		return;
	precise.capacity = RECORDS;
	assert_true(precise_allocate(&precise, &host_memory));
	schedule(precise.events, precise.event_count, pmu_usable(&pmu), placements);
	program(&pass, precise.events, placements, precise.event_count, 0);
	if (!precise_start(&precise, &pass)) {
		precise_rewind(&precise);
		run_window(&pass);
		leave_garbage_records(&precise);
		pmu_switch(&pass.stop);
		precise_drain(&precise, check_sample, NULL);
		precise_stop(&precise, &pass);
		totals.precise[pmu.caps.kind]++;
	}
	pmu_release(&pmu, &pass);
	precise_free(&precise, &host_memory);
}

/* One event for each counter of each unit. */
static size_t parse_uncore_events(struct event *events)
{
	const struct uncore_unit *unit;
	size_t count = 0;
	char name[64];

	for (size_t i = 0; (unit = uncore_unit_at(&cpu, i)); i++) {
		for_each_bit(counter, unit->counters) {
			format(name, sizeof(name), "%s/event=%u/", unit->name,
			       unit->kind == UNCORE_CLOCK ? 0xff : counter + 1);
			assert_true(count < UNCORE_SET_EVENTS);
			count += event_parse(&pmu.target, text_of(name), &events[count], &error) &&
				 events[count].uncore.unit;
		}
	}
	return count;
}

static void count_uncore(void)
{
	static struct event events[UNCORE_SET_EVENTS];
	static struct uncore_set set;
	struct placement placements[UNCORE_SET_EVENTS];
	uint64_t values[UNCORE_SET_EVENTS];
	const size_t count = parse_uncore_events(events);

	uncore_schedule(&cpu, events, count, 0, placements);
	set.count = 0;
	for (size_t i = 0; i < count; i++)
		if (!placements[i].pass)
			uncore_add(&set, &events[i], placements[i].counter);
	uncore_open(&set, &cpu);
	uncore_begin(&set);
	uncore_end(&set, 1000, values);
	uncore_close(&set);
	for (size_t i = 0; i < set.count; i++)
		totals.uncore += set.members[i].status == STATUS_OK;
}

static void switch_prefetchers(void)
{
	struct msr_log log = { 0 };

	totals.prefetch += prefetch_set(&cpu, one_in(2) ? PREFETCH_ON : PREFETCH_OFF, &log);
	msr_undo(&log);
}

static void try_set(const struct probes *probes)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} steps[] = {
		{ "detection", detect },
		{ "counting", count_events },
		{ "sampling", sample_by_interrupt },
		{ "precise sampling", sample_precisely },
		{ "the uncore", count_uncore },
		{ "prefetch", switch_prefetchers },
	};

	garble_msrs(&pmu.caps, probes);

	const unsigned calls_before = cpuid_calls();

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		steps[i].run();
		require_restored(steps[i].name);
	}

	const unsigned calls = cpuid_calls() - calls_before;

	require(calls <= MOST_CPUID_CALLS, "%u CPUID calls", calls);
	totals.most_cpuid_calls = MAX(totals.most_cpuid_calls, calls);
	totals.accesses += msr_accesses();
}

/* Our profiles come first. Returns how many they are. */
static size_t find_dumps(glob_t *dumps)
{
	assert_int_equal(glob("harness/profiles/*.cpuid", 0, NULL, dumps), 0);

	const size_t profiles = dumps->gl_pathc;

	if (has_corpus())
		assert_int_equal(glob(corpus_path("cpuid", "*.txt"), GLOB_APPEND, NULL, dumps), 0);
	return profiles;
}

static void print_use(void)
{
	printf("PMUs: %lu Intel or Zhaoxin, %lu AMD or Hygon, %lu refused with a reason\n",
	       totals.kinds[PMU_INTEL], totals.kinds[PMU_AMD], totals.kinds[PMU_NONE]);
	printf("used: %lu core counts, %lu uncore counts, %lu prefetch switches\n", totals.counts,
	       totals.uncore, totals.prefetch);
	printf("sampled: %lu runs by interrupt, %lu by PEBS, %lu by IBS\n", totals.sampled,
	       totals.precise[PMU_INTEL], totals.precise[PMU_AMD]);
	printf("checked: %lu MSR and counter accesses; at most %u CPUID calls for a set\n",
	       totals.accesses, totals.most_cpuid_calls);
}

static void nothing_undocumented_is_touched_and_all_is_restored(void **state)
{
	glob_t dumps;
	const size_t profiles = find_dumps(&dumps);

	for (uint64_t number = 0; number < sets; number++) {
		trial_start(seed, number);
		if (one_in(2)) {
			garble_from_nothing();
			totals.random++;
		} else {
			const size_t dump =
				random_below(&trial.noise, one_in(3) ? profiles : dumps.gl_pathc);

			garble_dump(dumps.gl_pathv[dump]);
			++*(dump < profiles ? &totals.from_profiles : &totals.from_corpus);
		}
		try_set(NULL);
	}
	globfree(&dumps);
	printf("sets: %lu random, %lu damaged profiles, %lu damaged dumps of the corpus\n",
	       totals.random, totals.from_profiles, totals.from_corpus);
	print_use();

	/* The damage must leave enough for every part to be reached. */
	const uint64_t reached[] = {
		totals.kinds[PMU_NONE],	   totals.counts,	    totals.sampled,  totals.uncore,
		totals.precise[PMU_INTEL], totals.precise[PMU_AMD], totals.prefetch,
	};

	for (size_t i = 0; i < ARRAY_SIZE(reached); i++)
		assert_true(reached[i] > sets / 100);
}

static void real_machines_take_every_write(void **state)
{
	static struct probes probes;
	glob_t dumps = probed_machines();

	totals = (typeof(totals)){ 0 };
	for (size_t i = 0; i < dumps.gl_pathc; i++) {
		probes_load(&probes, dumps.gl_pathv[i]);
		for (uint64_t number = 0; number < TRIALS_PER_MACHINE; number++) {
			trial_start(seed, number);
			assert_true(fake_cpu_load(dumps.gl_pathv[i], 0));
			try_set(&probes);
			require(!(pmu.unwritable | pmu.stuck | pmu.wrong), "%s loses a counter",
				probes.name);
		}
	}
	globfree(&dumps);
	print_use();
	assert_int_equal(totals.kinds[PMU_NONE], TRIALS_PER_MACHINE); /* the Pentium 4 */
	assert_true(totals.counts && totals.sampled && totals.uncore && totals.prefetch &&
		    totals.precise[PMU_INTEL] && totals.precise[PMU_AMD]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_undocumented_is_touched_and_all_is_restored),
		cmocka_unit_test(real_machines_take_every_write),
	};

	if (argc == 3) {
		seed = strtoull(argv[1], NULL, 0);
		sets = strtoull(argv[2], NULL, 0);
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
