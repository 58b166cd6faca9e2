/*
 * The events that are particular to Core 2, as libpfm4 encodes them. What it shares with later
 * cores, such as retired branches, is in the events_intel tables.
 */
#include "harness/model/sim/events_intel.h"

/* clang-format off */
/* An event for executed branches, and the next for those of them that were mispredicted. */
#define EXECUTED(code, set) \
	{ CORE2, code, IS(0x00), SUM(set(RETIRED)) }, \
	{ CORE2, (code) + 1, IS(0x00), SUM(set(MISSED)) }

/* Fields of the unit masks of the caches' events. */
#define MESI			0x0f
#define WITH_PREFETCHES		0x30
#define SELF			0x40

/* Events that take a line's state are implemented only for all four states together. */
const struct event_row core2_events[] = {
	/* Executed branches. Those of the wrong path are all conditional. */
	EXECUTED(0x88, BRANCHES),
	EXECUTED(0x8b, COND),
	EXECUTED(0x8d, INDIRECT),
	EXECUTED(0x8f, RETURNS),
	EXECUTED(0x92, CALLS),
	{ CORE2, 0x88, IS(0x00),  SUM(SIG_WRONG_PATH_BRANCHES) },
	{ CORE2, 0x8b, IS(0x00),  SUM(SIG_WRONG_PATH_BRANCHES) },
	{ CORE2, 0x94, IS(0x00),  SUM(RETIRED(SIG_INDIRECT_CALL)) },

	/* SIMD_INST_RETIRED, SIMD_COMP_INST_RETIRED, X87_OPS_RETIRED, MUL */
	{ CORE2, 0xc7, HAS(0x01), SUM(SIG_SSE_UOPS + PACKED_SINGLE) },
	{ CORE2, 0xc7, HAS(0x02), SUM(SIG_SSE_UOPS + SCALAR_SINGLE) },
	{ CORE2, 0xc7, HAS(0x04), SUM(SIG_SSE_UOPS + PACKED_DOUBLE) },
	{ CORE2, 0xc7, HAS(0x08), SUM(SIG_SSE_UOPS + SCALAR_DOUBLE) },
	{ CORE2, 0xc7, HAS(0x10), SUM(SIG_VECTOR_OTHERS) },
	{ CORE2, 0xca, HAS(0x01), SUM(SIG_SINGLE_128) },
	{ CORE2, 0xca, HAS(0x02), SUM(SIG_SCALAR_SINGLE) },
	{ CORE2, 0xca, HAS(0x04), SUM(SIG_DOUBLE_128) },
	{ CORE2, 0xca, HAS(0x08), SUM(SIG_SCALAR_DOUBLE) },
	{ CORE2, 0xc1, IS(0xfe),  SUM(X87_ARITHMETIC) },
	{ CORE2, 0x12, IS(0x00),  SUM(SIG_MULTIPLIES, SIG_X87_MULTIPLIES) },

	/* MACHINE_NUKES.SMC, and instruction fetch */
	{ CORE2, 0xc3, IS(0x01),  SUM(SIG_CODE_WRITES) },
	{ CORE2, 0x80, IS(0x00),  SUM(SIG_CODE_HITS, CODE_FILLS) },
	{ CORE2, 0x81, IS(0x00),  SUM(CODE_FILLS) },
	{ CORE2, 0x86, IS(0x00),  SUM(SIG_CODE_WAITING) },
	{ CORE2, 0x87, IS(0x00),  SUM(SIG_STALL_PREFIX) },

	/* The L1D, LOAD_BLOCK.OVERLAP_STORE and SSE_PRE_EXEC */
	{ CORE2, 0x40, IS(MESI),  SUM(LOADS) },
	{ CORE2, 0x41, IS(MESI),  SUM(STORES) },
	{ CORE2, 0x42, IS(MESI),  SUM(SIG_LOCKS) },
	{ CORE2, 0x43, IS(0x01),  SUM(SIG_UOPS_MEMORY) },
	{ CORE2, 0x43, IS(0x02),  SUM(SIG_UOPS_MEMORY) },
	{ CORE2, 0x46, IS(0x00),  SUM(STORE_FILLS) },
	{ CORE2, 0x47, IS(0x00),  SUM(SIG_WRITE_BACKS) },
	{ CORE2, 0x48, IS(0x00),  SUM(SIG_FILL_BUFFERS_BUSY) },
	{ CORE2, 0x49, HAS(0x01), SUM(LOADS_THAT(SPLIT_LINE)) },
	{ CORE2, 0x49, HAS(0x02), SUM(STORES_THAT(SPLIT_LINE)) },
	{ CORE2, 0x03, IS(0x08),  SUM(LOADS_THAT(FORWARD_BLOCKED), LOADS_THAT(ALIASED)) },
	{ CORE2, 0x07, IS(0x00),  SUM(SIG_PREFETCH_NTA) },
	{ CORE2, 0x07, IS(0x01),  SUM(SIG_PREFETCH_T0) },
	{ CORE2, 0x07, IS(0x02),  SUM(SIG_PREFETCH_T1_T2) },

	/* L2_LINES_IN, L2_IFETCH, L2_LD, L2_RQSTS */
	{ CORE2, 0x24, IS(SELF | WITH_PREFETCHES),	  SUM(L2_MISSES) },
	{ CORE2, 0x28, IS(SELF | MESI),			  SUM(CODE_FILLS) },
	{ CORE2, 0x29, IS(SELF | WITH_PREFETCHES | MESI), SUM(LOAD_FILLS, PREFETCH_FILLS) },
	{ CORE2, 0x2e, IS(SELF | WITH_PREFETCHES | MESI), SUM(DATA_FILLS, CODE_FILLS) },
	{ CORE2, 0x2e, IS(SELF | WITH_PREFETCHES | MESI), SUM(PREFETCH_FILLS) },

	/* DTLB_MISSES, PAGE_WALKS, MEM_LOAD_RETIRED.DTLB_MISS, ITLB */
	{ CORE2, 0x08, IS(0x01),  SUM(WALKS(LOAD), WALKS(STORE)) },
	{ CORE2, 0x08, IS(0x02),  SUM(WALKS(LOAD)) },
	{ CORE2, 0x08, IS(0x04),  SUM(TLB_MISSES(LOAD)) },
	{ CORE2, 0x08, IS(0x08),  SUM(WALKS(STORE)) },
	{ CORE2, 0x0c, IS(0x01),  SUM(WALKS(LOAD), WALKS(STORE), WALKS(CODE)) },
	{ CORE2, 0x0c, IS(0x02),  SUM(SIG_LOAD_WALKING, SIG_STORE_WALKING, SIG_CODE_WALKING) },
	{ CORE2, 0xcb, HAS(0x10), SUM(LOADS_THAT(MISSED_STLB)) },
	{ CORE2, 0x82, HAS(0x02), SUM(SIG_CODE_WALKS + PAGE_4K) },
	{ CORE2, 0x82, HAS(0x10), SUM(SIG_CODE_WALKS + PAGE_2M) },
	{ 0 },
};
/* clang-format on */
