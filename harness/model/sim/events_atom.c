/*
 * The events that are particular to the E-cores from Gracemont to Skymont, by their perfmon files.
 * What they share with other cores, such as retired branches, is in the events_intel tables.
 */
#include "harness/model/sim/events_intel.h"

/* clang-format off */
/* DTLB_LOAD_MISSES, DTLB_STORE_MISSES or ITLB_MISSES. Every walk that starts also completes. */
#define TLB(code, kind) \
	{ GRT_SKT, code, HAS(0x01), SUM(WALKS(kind)) }, \
	{ GRT_SKT, code, HAS(0x02), SUM(SIG_##kind##_WALKS + PAGE_4K) }, \
	{ GRT_SKT, code, HAS(0x04), SUM(SIG_##kind##_WALKS + PAGE_2M) }, \
	{ GRT_SKT, code, HAS(0x08), SUM(SIG_##kind##_WALKS + PAGE_1G) }, \
	{ CMT_SKT, code, HAS(0x10), SUM(SIG_##kind##_WALKING) }, \
	{ CMT_SKT, code, HAS(0x20), SUM(ALL_SIZES(SIG_##kind##_STLB_HITS)) }

/* All the issue slots of each cycle in which @signal is active. */
#define SLOTS(code, bits, signal) \
	{ GRACEMONT, code, HAS(bits), WHILE(signal, 5) }, \
	{ CRESTMONT, code, HAS(bits), WHILE(signal, 6) }, \
	{ SKYMONT,   code, HAS(bits), WHILE(signal, 8) }

#define FLOPS(format) \
	SIG_ADD_FLOPS + (format), SIG_MULTIPLY_FLOPS + (format), SIG_DIVIDE_FLOPS + (format), \
	SIG_FUSED_FLOPS + (format)

/* Offcore response: a request bit, with "any response" or one of Gracemont's sets of suppliers. */
#define ANY_RESPONSE		0x10000ULL
#define L3_HIT			0x1f803c0000ULL
#define L3_MISS			0x3f84400000ULL
#define DRAM			0x784000000ULL
#define RESPONSE(generations, bits, ...) \
	{ generations, 0xb7, IS(0x01), SUM(__VA_ARGS__), HAS(bits) }, \
	{ generations, 0xb7, IS(0x02), SUM(__VA_ARGS__), HAS(bits) }
#define DEMAND(bit, by) \
	RESPONSE(GRT_SKT, (bit) | ANY_RESPONSE, (by) + BY_L3, PEERS(by)), \
	RESPONSE(GRT_SKT, (bit) | ANY_RESPONSE, (by) + BY_MEMORY, REMOTES(by)), \
	RESPONSE(GRACEMONT, (bit) | L3_HIT, (by) + BY_L3, PEERS(by)), \
	RESPONSE(GRACEMONT, (bit) | L3_MISS, (by) + BY_MEMORY, REMOTES(by)), \
	RESPONSE(GRACEMONT, (bit) | DRAM, (by) + BY_MEMORY)

const struct event_row atom_events[] = {
	/* UOPS_RETIRED, MS_DECODED, MACHINE_CLEARS. Only a store to code clears this pipeline. */
	{ GRT_SKT,	0xc2, IS(0x01),  SUM(SIG_UOPS_MICROCODE) },
	{ GRACEMONT | CRESTMONT, 0xc2, IS(0x02), SUM(X87_ARITHMETIC, SIG_X87_OTHERS) },
	{ SKYMONT,	0xc2, IS(0x20),  SUM(X87_ARITHMETIC, SIG_X87_OTHERS) },
	{ SKYMONT,	0xe7, IS(0x01),  SUM(SIG_MICROCODED) },
	{ CMT_SKT,	0xe7, IS(0x04),  WHILE(SIG_UOPS_MICROCODE, 1) },
	{ GRACEMONT | CRESTMONT, 0xc3, IS(0x01), SUM(SIG_CODE_WRITES) },
	{ CMT_SKT,	0xc3, IS(0x00),  SUM(SIG_CODE_WRITES) },
	{ GRT_SKT,	0xe0, IS(0x02),  SUM(SIG_LOAD_FENCES) },

	/* Top-down: Skymont's older encodings, and the causes that the model tells apart */
	{ SKYMONT,	0x71, IS(0x00),  SUM(SIG_SLOTS_FRONT_END) },
	{ SKYMONT,	0x72, IS(0x00),  SUM(SIG_UOPS_RETIRED) },
	{ SKYMONT,	0x74, IS(0x00),  SUM(SIG_SLOTS_BACK_END) },
	SLOTS(0x71, 0x10, SIG_CODE_WALKING),
	SLOTS(0x71, 0x20, SIG_CODE_WAITING),
	{ GRT_SKT,	0x71, IS(0x72),  NOTHING }, /* no decoder corrects a prediction */
	SLOTS(0x74, 0x02, SIG_STALL_STORE_BUFFER),
	SLOTS(0x74, 0x10, SIG_STALL_SERIALISE),
	SLOTS(0x74, 0x40, SIG_STALL_ROB),

	/* MEM_SCHEDULER_BLOCK. The store buffer is the only one of its queues with a limit. */
	{ GRT_SKT,	0x04, HAS(0x01), SUM(SIG_STALL_STORE_BUFFER) },
	{ GRT_SKT,	0x04, IS(0x07),  NOTHING },

	/* FP_FLOPS_RETIRED, and FP_INST_RETIRED, which here takes a fused multiply-add for two */
	{ CMT_SKT,	0xc8, HAS(0x01), SUM(FLOPS(SCALAR_DOUBLE), FLOPS(PACKED_DOUBLE)) },
	{ CMT_SKT,	0xc8, HAS(0x02), SUM(FLOPS(SCALAR_SINGLE), FLOPS(PACKED_SINGLE)) },
	{ CMT_SKT,	0xc7, HAS(0x01), SUM(SIG_SCALAR_SINGLE) },
	{ CMT_SKT,	0xc7, HAS(0x02), SUM(SIG_SCALAR_DOUBLE) },
	{ CMT_SKT,	0xc7, HAS(0x04), SUM(SIG_SINGLE_128) },
	{ CMT_SKT,	0xc7, HAS(0x08), SUM(SIG_DOUBLE_128) },
	{ SKYMONT,	0xc7, HAS(0x10), SUM(SIG_SINGLE_256) },
	{ CMT_SKT,	0xc7, HAS(0x20), SUM(SIG_DOUBLE_256) },

	/* INT_UOPS_EXECUTED.LD and STA. The wrong path touches no memory, so all of them retire. */
	{ CMT_SKT,	0xb3, IS(0x01),  SUM(LOADS) },
	{ CMT_SKT,	0xb3, IS(0x02),  SUM(STORES) },

	/* MEM_UOPS_RETIRED, MISALIGN_MEM_REF, LD_BLOCKS */
	{ GRT_SKT,	0xd0, ONLY(0x11), SUM(LOADS_THAT(MISSED_STLB)) },
	{ GRT_SKT,	0xd0, ONLY(0x12), SUM(STORES_THAT(MISSED_STLB)) },
	{ GRT_SKT,	0xd0, ONLY(0x21), SUM(SIG_LOCKS) },
	{ GRT_SKT,	0xd0, ONLY(0x41), SUM(LOADS_THAT(SPLIT_LINE)) },
	{ GRT_SKT,	0xd0, ONLY(0x42), SUM(STORES_THAT(SPLIT_LINE)) },
	{ CMT_SKT,	0x13, HAS(0x02), SUM(LOADS_THAT(SPLIT_PAGE)) },
	{ CMT_SKT,	0x13, HAS(0x04), SUM(STORES_THAT(SPLIT_PAGE)) },
	{ CMT_SKT,	0x03, HAS(0x02), SUM(LOADS_THAT(FORWARD_BLOCKED)) },
	{ GRT_SKT,	0x03, HAS(0x04), SUM(LOADS_THAT(ALIASED)) },
	{ SKYMONT,	0x03, HAS(0x08), SUM(LOADS_THAT(MISSED_TLB)) },

	/* Loads from beyond the L2, DL1.DIRTY_EVICTION, L2_LINES_OUT, offcore response */
	{ SKYMONT,	0xd1, HAS(0x1c), SUM(SIG_LOAD_L3) },
	{ GRACEMONT,	0xd2, IS(0x20),  SUM(SIG_LOAD_MEMORY) },
	{ GRACEMONT,	0xd2, IS(0x40),  SUM(SIG_LOADS_BY + BY_PEER_CLEAN) },
	{ CMT_SKT,	0x51, IS(0x01),  SUM(SIG_WRITE_BACKS) },
	{ CMT_SKT,	0x26, HAS(0x01), SUM(L2_DROPS) },
	{ CMT_SKT,	0x26, HAS(0x02), SUM(L2_WRITE_BACKS) },
	DEMAND(0x01, SIG_READS_BY),
	DEMAND(0x02, SIG_RFOS_BY),

	/* LD_HEAD and MEM_BOUND_STALLS. Any load that waits is taken to be the one that stalls. */
	{ GRT_SKT,	0x05, IS(0x01),  WHILE(SIG_PENDING_L1_MISSES, 1) },
	{ GRT_SKT,	0x05, IS(0x20),  WHILE(SIG_LOAD_WALKING, 1) },
	{ GRACEMONT,	0x34, IS(0x07),  WHILE(SIG_PENDING_L1_MISSES, 1) },
	{ GRACEMONT,	0x34, IS(0x06),  WHILE(SIG_PENDING_L2_MISSES, 1) },
	{ GRACEMONT,	0x34, IS(0x04),  WHILE(SIG_PENDING_L3_MISSES, 1) },
	{ GRACEMONT,	0x34, IS(0x38),  SUM(SIG_CODE_WAITING, SIG_CODE_WALKING) },
	{ CMT_SKT,	0x34, IS(0x7f),  WHILE(SIG_PENDING_L1_MISSES, 1) },
	{ CMT_SKT,	0x34, IS(0x7e),  WHILE(SIG_PENDING_L2_MISSES, 1) },
	{ CMT_SKT,	0x34, IS(0x78),  WHILE(SIG_PENDING_L3_MISSES, 1) },
	{ CMT_SKT,	0x34, IS(0x80),  SUM(SIG_STALL_STORE_BUFFER) },
	{ CMT_SKT,	0x35, IS(0x7f),  SUM(SIG_CODE_WAITING, SIG_CODE_WALKING) },

	/* TLBs, and ITLB.FILLS */
	TLB(0x08, LOAD),
	TLB(0x49, STORE),
	TLB(0x85, CODE),
	{ SKYMONT,	0x81, IS(0x04),  SUM(TLB_MISSES(CODE)) },

	/* ICACHE, FRONTEND_RETIRED and its sources. Here every miss is tagged. */
	{ SKYMONT,	0x80, IS(0x01),  SUM(SIG_CODE_HITS) },
	{ GRT_SKT,	0x80, IS(0x03),  SUM(SIG_CODE_HITS, CODE_FILLS) },
	{ CMT_SKT,	0xc6, IS(0x10),  SUM(TLB_MISSES(CODE)) },
	{ CMT_SKT,	0xc6, IS(0x20),  SUM(CODE_FILLS) },
	{ SKYMONT,	0xc9, IS(0x01),  SUM(SIG_CODE_FILL_L2) },
	{ SKYMONT,	0xc9, IS(0x06),  SUM(SIG_CODE_FILL_L3) },
	{ SKYMONT,	0xc9, IS(0x0e),  SUM(CODE_L2_MISSES) },
	{ SKYMONT,	0xc9, IS(0x10),  SUM(ALL_SIZES(SIG_CODE_STLB_HITS)) },
	{ SKYMONT,	0xc9, IS(0x20),  SUM(WALKS(CODE)) },
	{ 0 },
};
/* clang-format on */
