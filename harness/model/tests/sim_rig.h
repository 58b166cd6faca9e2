/* For the simulated core's tests: CPUs, instructions, and short ways to run and count them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "harness/model/sim/sim.h"
#include "harness/model/sim/util.h"

#define KIB  1024ULL
#define MIB  (1024 * KIB)
#define PC   0x1000
#define DATA 0x10000000

/* The L3 has 1,536 sets, which is no power of two. */
#define CPU(vendor, family, model, type)                  \
	((struct sim_config){ vendor,                     \
			      family,                     \
			      model,                      \
			      0,                          \
			      type,                       \
			      .l1i = { 32 * KIB, 8, 64 }, \
			      { 32 * KIB, 8, 64 },        \
			      { 256 * KIB, 4, 64 },       \
			      { 1536 * KIB, 16, 64 } })
#define INTEL(model)	   CPU(SIM_INTEL, 6, model, 0)
#define AMD(family, model) CPU(SIM_AMD, family, model, 0)
#define WESTMERE	   INTEL(0x2c)
#define SKYLAKE		   INTEL(0x5e)
#define SAPPHIRE_RAPIDS	   INTEL(0x8f)
#define MAGNY_COURS	   AMD(0x10, 9)
#define TURIN		   AMD(0x1a, 2)

#define NOP	   "\x90"
#define ADD_RAX	   "\x48\x01\xf0" /* add %rsi, %rax */
#define ADD_RBX	   "\x48\x01\xf3"
#define ADD_RCX	   "\x48\x01\xf1"
#define ADD_RDX	   "\x48\x01\xf2"
#define IMUL_RAX   "\x48\x0f\xaf\xc0"
#define DIV_RSI	   "\x48\xf7\xf6"
#define CHASE	   "\x48\x8b\x1b" /* mov (%rbx), %rbx */
#define LOAD	   "\x48\x8b\x06" /* mov (%rsi), %rax */
#define STORE	   "\x48\x89\x06"
#define JZ_FORWARD "\x74\x10"
#define JNZ_BACK   "\x75\xf0"
#define CALL	   "\xe8\x10\x01\x01\x01"
#define RET	   "\xc3"

#define INSN(bytes) sim_decode((const uint8_t *)(bytes), sizeof(bytes) - 1)
#define FEED(bytes, accesses, n) \
	sim_retire(sim, INSN(bytes), PC, PC + sizeof(bytes) - 1, 0, accesses, n)
#define RUN(bytes)		   FEED(bytes, NULL, 0)
#define READ(bytes, address)	   FEED(bytes, (&(struct sim_access){ address, address, 8, false }), 1)
#define WRITE(bytes, address)	   FEED(bytes, (&(struct sim_access){ address, address, 8, true }), 1)
#define BRANCH(bytes, pc, next_pc) sim_retire(sim, INSN(bytes), pc, next_pc, 0, NULL, 0)
#define WATCH(slot, ...) \
	sim_watch(sim, slot, &(struct sim_event){ .os = true, .code = __VA_ARGS__ })

static struct sim *sim;

static inline int power_off(void **state)
{
	(void)state;
	sim_destroy(sim);
	sim = NULL;
	return 0;
}

/* Starts a new CPU, with the code at PC in its instruction cache. */
static inline void power_on(struct sim_config config)
{
	power_off(NULL);
	sim = sim_create(&config);
	assert_non_null(sim);
	RUN(NOP);
	sim_drain(sim);
}

static inline uint64_t count(unsigned slot)
{
	sim_drain(sim);
	return sim_take(sim, slot);
}

/* For sim_set_paging(): maps every address to itself, in 4 KiB pages. */
static inline struct sim_mapping small_pages(void *context, uint64_t vaddr)
{
	(void)context;
	return (struct sim_mapping){ vaddr, 12 };
}

/* A fixed sequence, from the high half of a linear congruential generator. */
static inline uint32_t draw(void)
{
	static uint64_t seed;

	seed = scramble(seed) + 1;
	return seed >> 32;
}

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                 \
	int main(void)                                                 \
	{                                                              \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };     \
                                                                       \
		return cmocka_run_group_tests(tests, NULL, power_off); \
	}
