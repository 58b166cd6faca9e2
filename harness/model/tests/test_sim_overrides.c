/* Each size that an argument can set shows in cycles, under the probe that finds it on silicon. */
#include <string.h>

#include "harness/model/sim/pipeline.h"
#include "harness/model/tests/sim_rig.h"

#define STORE_RDI "\x48\x89\x3e" /* mov %rdi, (%rsi), which waits for no load */

#define SKYLAKE_MEMORY	   220
#define SKYLAKE_MISPREDICT 16

#define POWER_ON(...) power_on_with((struct sim_overrides){ __VA_ARGS__ })

static void power_on_with(struct sim_overrides overrides)
{
	struct sim_config config = SKYLAKE;

	config.overrides = overrides;
	assert_null(sim_conflict(&config));
	power_on(config);
}

static uint64_t now(void)
{
	sim_drain(sim);
	return sim_cycles(sim);
}

/* Whether two independent misses overlap, with so many NOPs or stores between them. */
static bool misses_overlap(unsigned fillers, bool stores)
{
	static uint64_t unused_line = DATA + MIB;
	uint64_t start;

	WRITE(STORE, DATA + 8);
	start = now();
	READ(CHASE, unused_line += 4 * KIB);
	for (unsigned i = 0; i < fillers; i++) {
		if (stores)
			WRITE(STORE_RDI, DATA + 8);
		else
			RUN(NOP);
	}
	READ(LOAD, unused_line += 4 * KIB);
	return now() - start < 2ULL * sim->core.memory;
}

TEST(misses_overlap_only_within_the_reorder_buffer)
{
	const unsigned sizes[] = { 16, 97, 224, 600, ROB_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		POWER_ON(.rob = sizes[i], .memory_latency = 400);
		assert_true(misses_overlap(sizes[i] - 2, false));
		assert_false(misses_overlap(sizes[i] - 1, false));
	}
}

TEST(a_full_store_buffer_holds_up_what_follows)
{
	const unsigned sizes[] = { 1, 23, 56, 129, STORE_BUFFER_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		POWER_ON(.store_buffer = sizes[i], .rob = 512, .memory_latency = 400);
		assert_true(misses_overlap(sizes[i], true));
		assert_false(misses_overlap(sizes[i] + 1, true));
	}
}

/* The cycles of so many nested calls, each from a place of its own, once they are in the caches. */
static uint64_t nest(unsigned depth)
{
	uint64_t start = 0;

	for (unsigned lap = 0; lap < 3; lap++) {
		start = now();
		for (unsigned i = 0; i < depth; i++)
			BRANCH(CALL, PC + 8 * i, PC + 8 * (i + 1));
		for (unsigned i = depth; i-- > 0;)
			BRANCH(RET, PC + 8 * (i + 1) + 5, PC + 8 * i + 5);
	}
	return now() - start;
}

TEST(returns_mispredict_past_the_depth_of_the_stack)
{
	const unsigned depths[] = { 1, 11, 32, 75, RETURN_STACK_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		const unsigned depth = depths[i];

		POWER_ON(.return_stack = depth);
		assert_in_range(nest(depth), 2 * depth, 2 * depth + 4);
		assert_in_range(nest(depth + 4) - nest(depth), 4 * SKYLAKE_MISPREDICT,
				4 * (SKYLAKE_MISPREDICT + 4));
	}
}

/*
 * The cycles of a turn, in which a branch goes as an unpredictable one did before so many that are
 * always taken. Without @correlated it goes its own way.
 */
static uint64_t turn(unsigned fillers, bool correlated)
{
	enum { TURNS = 200, WARM_UP = 200, SPACING = 4 };
	uint64_t start = 0;

	for (unsigned i = 0; i < WARM_UP + TURNS; i++) {
		const bool first = draw() >> 31, second = correlated ? first : draw() >> 31;
		uint64_t pc = PC;

		if (i == WARM_UP)
			start = now();
		BRANCH(JZ_FORWARD, pc, pc + (first ? SPACING : 2));
		for (pc += SPACING; pc <= PC + fillers * SPACING; pc += SPACING)
			BRANCH(JZ_FORWARD, pc, pc + SPACING);
		BRANCH(JZ_FORWARD, pc, pc + (second ? SPACING : 2));
	}
	return (now() - start) / TURNS;
}

/* Half a mispredict a turn is saved if the correlation is seen. */
static bool sees_across(unsigned history, unsigned fillers)
{
	uint64_t uncorrelated;

	POWER_ON(.branch_history = history);
	uncorrelated = turn(fillers, false);
	POWER_ON(.branch_history = history);
	return turn(fillers, true) + SKYLAKE_MISPREDICT / 4 <= uncorrelated;
}

TEST(a_correlation_is_seen_only_within_the_history)
{
	const unsigned lengths[] = { 1, 13, 64, 65, 194, HISTORY_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		for (unsigned fillers = lengths[i] - 1; fillers > 2; fillers /= 3)
			assert_true(sees_across(lengths[i], fillers));
		assert_true(sees_across(lengths[i], 0));
		assert_false(sees_across(lengths[i], lengths[i]));
	}
	assert_true(sees_across(0, USUAL_HISTORY - 1));
	assert_false(sees_across(0, USUAL_HISTORY));
}

/* The mispredicts in 20 runs of a loop of so many turns, once it is known. */
static uint64_t loop_mispredicts(unsigned turns)
{
	for (unsigned run = 0; run < 40; run++) {
		if (run == 20)
			WATCH(0, 0xc5);
		for (unsigned left = turns; left--;)
			BRANCH(JNZ_BACK, PC + 32, left ? PC + 18 : PC + 34);
	}
	return count(0);
}

TEST(the_end_of_a_loop_is_predicted_only_within_the_history)
{
	POWER_ON(.branch_history = 150);
	assert_int_equal(loop_mispredicts(151), 0);
	POWER_ON(.branch_history = 150);
	assert_in_range(loop_mispredicts(152), 20, 40);
}

/* The mean cycles of a load, in the third lap of a chase through so many places @stride apart. */
static uint64_t chase(unsigned places, uint64_t stride)
{
	uint64_t start = 0;

	sim_forget_lines(sim);
	RUN(NOP);
	for (unsigned lap = 0; lap < 3; lap++) {
		start = now();
		for (unsigned i = 0; i < places; i++)
			READ(CHASE, DATA + i * stride);
	}
	return (now() - start - 2) / places;
}

TEST(each_cache_has_its_size_ways_and_latency)
{
	POWER_ON(.l1d = { 20 * KIB, 5 }, .l2 = { 96 * KIB, 6 }, .l3 = { 448 * KIB, 7 },
		 .l1d_latency = 6, .l2_latency = 21, .l3_latency = 55, .memory_latency = 333);
	assert_int_equal(chase(20 * KIB / 64, 64), 6);
	assert_int_equal(chase(24 * KIB / 64, 64), 21);
	assert_int_equal(chase(96 * KIB / 64, 64), 21);
	assert_int_equal(chase(112 * KIB / 64, 64), 55);
	assert_int_equal(chase(448 * KIB / 64, 64), 55);
	assert_int_equal(chase(512 * KIB / 64, 64), 333);

	assert_int_equal(chase(5, MIB), 6);
	assert_int_equal(chase(6, MIB), 21);
	assert_int_equal(chase(7, MIB), 55);
	assert_int_equal(chase(8, MIB), 333);
}

TEST(a_miss_brings_one_line)
{
	for (unsigned line = 32; line <= 256; line *= 2) {
		POWER_ON(.line = line);
		READ(CHASE, DATA);
		READ(CHASE, DATA + line - 8);
		assert_int_equal(sim_last(sim)->operand.latency, 4);
		READ(CHASE, DATA + line);
		assert_int_equal(sim_last(sim)->operand.latency, SKYLAKE_MEMORY);
		assert_int_equal(chase(32 * KIB / line, line), 4);
		assert_int_equal(chase(36 * KIB / line, line), 12);
	}
}

TEST(each_tlb_has_its_entries_and_ways)
{
	const uint64_t page = 4 * KIB + 64; /* so that all the lines fit in the L1D */

	POWER_ON(.dtlb = { 11 }, .stlb = { 48, 3 });
	sim_set_paging(sim, small_pages, NULL);
	assert_int_equal(chase(11, page), 4);
	assert_int_equal(chase(12, page), 4 + 7);
	assert_int_equal(chase(48, page), 4 + 7);
	assert_int_equal(chase(64, page), 4 + 26);

	POWER_ON(.dtlb = { 24, 3 });
	sim_set_paging(sim, small_pages, NULL);
	assert_int_equal(chase(24, page), 4);
	assert_int_equal(chase(3, 32 * KIB), 4);
	assert_int_equal(chase(4, 32 * KIB), 4 + 7);
}

/* Letters name the lines of one set. */
static uint64_t line_named(char name)
{
	return DATA + (name - 'A') * MIB;
}

static void read_lines(const char *names)
{
	for (; *names; names++)
		READ(CHASE, line_named(*names));
}

static void assert_present(const char *names)
{
	char found[9] = "";

	for (const char *name = "ABCDEFGH"; *name; name++)
		if (cache_state(&sim->memory.caches.l1d, line_named(*name)) != LINE_INVALID)
			found[strlen(found)] = *name;
	assert_string_equal(found, names);
}

TEST(each_policy_evicts_as_it_is_defined_to)
{
	const char *const sequences[] = { "ABCDAE", "ABCDCBAE", "ABCDAEFGH" };
	const char *const left[][ARRAY_SIZE(sequences)] = {
		[POLICY_LRU] = { "ACDE", "ABCE", "EFGH" },
		[POLICY_FIFO] = { "BCDE", "BCDE", "EFGH" },
		[POLICY_PLRU] = { "ABDE", "ABCE", "EFGH" },
		[POLICY_MRU] = { "ACDE", "ACDE", "DFGH" },
		[POLICY_SRRIP] = { "ACDE", "ABCE", "AFGH" },
	};

	for (enum sim_policy policy = 0; policy < ARRAY_SIZE(left); policy++) {
		POWER_ON(.l1d = { 16 * KIB, 4 }, .l1d_policy = policy);
		for (size_t i = 0; i < ARRAY_SIZE(sequences); i++) {
			sim_forget_lines(sim);
			read_lines(sequences[i]);
			assert_present(left[policy][i]);
		}
	}
}

TEST(random_replacement_spares_no_way)
{
	unsigned survived = 0;

	/* A line outlives four further misses with a chance of (3/4)^4, or 316 in 1,000. */
	POWER_ON(.l1d = { 16 * KIB, 4 }, .l1d_policy = POLICY_RANDOM);
	for (uint64_t i = 0; i < 1004; i++) {
		READ(CHASE, DATA + i * MIB);
		survived +=
			cache_state(&sim->memory.caches.l1d, DATA + (i - 4) * MIB) != LINE_INVALID;
	}
	assert_in_range(survived, 270, 360);
}

TEST(every_policy_fills_its_ways_and_writes_back)
{
	for (enum sim_policy policy = 0; policy < POLICIES; policy++) {
		POWER_ON(.l1d = { 16 * KIB, 4 }, .l1d_policy = policy);
		read_lines("ABCD");
		cache_set_state(&sim->memory.caches.l1d, line_named('C'), LINE_INVALID);
		read_lines("E");
		assert_present("ABDE");

		for (unsigned ways = 1; ways <= 32; ways *= 32) {
			POWER_ON(.l1d = { 16 * KIB, ways }, .l1d_policy = policy);
			assert_int_equal(chase(16 * KIB / 64, 64), 4);
			sim_forget_lines(sim);
			sim->counters.need[SIG_WRITE_BACKS] = NEED_TOTAL; /* Skylake has no event */
			for (unsigned i = 0; i < 100; i++)
				WRITE(STORE, DATA + i * MIB);
			assert_int_equal(sim->counters.total[SIG_WRITE_BACKS], 100 - ways);
		}
	}
}

RUN_TESTS(cmocka_unit_test(misses_overlap_only_within_the_reorder_buffer),
	  cmocka_unit_test(a_full_store_buffer_holds_up_what_follows),
	  cmocka_unit_test(returns_mispredict_past_the_depth_of_the_stack),
	  cmocka_unit_test(a_correlation_is_seen_only_within_the_history),
	  cmocka_unit_test(the_end_of_a_loop_is_predicted_only_within_the_history),
	  cmocka_unit_test(each_cache_has_its_size_ways_and_latency),
	  cmocka_unit_test(a_miss_brings_one_line),
	  cmocka_unit_test(each_tlb_has_its_entries_and_ways),
	  cmocka_unit_test(each_policy_evicts_as_it_is_defined_to),
	  cmocka_unit_test(random_replacement_spares_no_way),
	  cmocka_unit_test(every_policy_fills_its_ways_and_writes_back))
