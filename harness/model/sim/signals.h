/* What the simulated core can report. The event tables name sums of these. */
#pragma once

#include "harness/model/sim/sim.h"

enum format { SCALAR_DOUBLE, SCALAR_SINGLE, PACKED_DOUBLE, PACKED_SINGLE, FORMATS };

enum page_size { PAGE_4K, PAGE_2M, PAGE_1G, PAGE_SIZES };

/* What can befall a load or a store besides a cache miss. */
enum mishap {
	SPLIT_LINE,
	SPLIT_PAGE,
	MISSED_TLB,
	MISSED_STLB,
	FORWARDED,
	FORWARD_BLOCKED,
	ALIASED,
	MISHAPS
};

/* What an integer vector instruction does. VECTOR_COMPARE includes minimum, maximum and average. */
enum vector_operation {
	VECTOR_ADD,
	VECTOR_SUBTRACT,
	VECTOR_MULTIPLY,
	VECTOR_DOT_PRODUCT,
	VECTOR_COMPARE,
	VECTOR_LOGIC,
	VECTOR_SHIFT,
	VECTOR_SHUFFLE,
	VECTOR_PACK,
	VECTOR_UNPACK,
	VECTOR_OPERATIONS
};

/* Likewise for SSE and AVX floating point, where BITS_64 stands for a scalar. No move is one. */
enum float_operation {
	FLOAT_ADD,
	FLOAT_SUBTRACT,
	FLOAT_MULTIPLY,
	FLOAT_FUSED,
	FLOAT_DIVIDE,
	FLOAT_ROOT,
	FLOAT_OTHER,
	FLOAT_OPERATIONS
};

enum vector_width { BITS_64, BITS_128, BITS_256, BITS_512, VECTOR_WIDTHS };

#define PORTS 16

/* A signal has a value in every cycle: a number of occurrences, or of things outstanding. */
enum signal {
	SIG_NONE,
	SIG_CYCLES,
	SIG_BUS_CYCLES, /* only a total: it has no level for a threshold to compare */
	SIG_SLOTS,	/* the issue width */

	SIG_INSTRUCTIONS,
	SIG_UOPS_ISSUED,
	SIG_UOPS_WRONG_PATH, /* issued after a mispredict; not among SIG_UOPS_ISSUED */

	/* The uops of both those kinds, by where they came from. */
	SIG_UOPS_MICROCODE,
	SIG_UOPS_DECODED,  /* the decoders, Intel's MITE */
	SIG_UOPS_CACHED,   /* the uop cache: Intel's DSB, AMD's op cache */
	SIG_UOPS_STREAMED, /* the loop stream detector */

	SIG_UOPS_WAITING, /* issued, and not yet started on a port */
	SIG_UOPS_EXECUTED,
	SIG_UOPS_MEMORY, /* those of them that load or store */
	SIG_UOPS_RETIRED,
	SIG_IN_FLIGHT, /* instructions issued and not yet retired */

	/* Unused issue slots. With SIG_UOPS_ISSUED they add up to SIG_SLOTS. */
	SIG_SLOTS_FRONT_END,
	SIG_SLOTS_BAD_SPECULATION,
	SIG_SLOTS_BACK_END,

	/* Top-down's level 2: a part of each of those three, and of SIG_UOPS_RETIRED. */
	SIG_SLOTS_FETCH_LATENCY, /* in cycles in which the front end gave nothing */
	SIG_SLOTS_MISPREDICT,
	SIG_SLOTS_MEMORY, /* behind a load, or a full store buffer */
	SIG_UOPS_HEAVY,	  /* of instructions that have several */

	/* Cycles in which issue stopped; at most one reason a cycle. */
	SIG_STALL_FETCH,
	SIG_STALL_PREFIX, /* one that changes the instruction's length */
	SIG_STALL_RECOVERY,
	SIG_STALL_ROB,
	SIG_STALL_STORE_BUFFER,
	SIG_STALL_SERIALISE,

	/* Cycles in which nothing retired because the oldest instruction was unfinished. */
	SIG_OLDEST_LOADING,
	SIG_OLDEST_COMPUTING,

	/* Retired SSE and AVX arithmetic, where a fused multiply-add is two. First instructions. */
	SIG_SCALAR_DOUBLE,
	SIG_SCALAR_SINGLE,
	SIG_DOUBLE_128,
	SIG_SINGLE_128,
	SIG_DOUBLE_256,
	SIG_SINGLE_256,
	SIG_DOUBLE_512,
	SIG_SINGLE_512,

	/* Then elements, each operation in every enum format. */
	SIG_ADD_FLOPS,
	SIG_MULTIPLY_FLOPS = SIG_ADD_FLOPS + FORMATS,
	SIG_DIVIDE_FLOPS = SIG_MULTIPLY_FLOPS + FORMATS,
	SIG_FUSED_FLOPS = SIG_DIVIDE_FLOPS + FORMATS,

	/* By enum format: whatever works on floating-point vectors, logic and shuffles included. */
	SIG_SSE_UOPS = SIG_FUSED_FLOPS + FORMATS,

	/* Other kinds of retired instruction. */
	SIG_X87_ADDS = SIG_SSE_UOPS + FORMATS,
	SIG_X87_MULTIPLIES,
	SIG_X87_DIVIDES,
	SIG_X87_OTHERS,
	SIG_VECTOR_OTHERS, /* on vector registers, but not among SIG_SSE_UOPS */
	SIG_MULTIPLIES,	   /* integer */
	SIG_NOPS,
	SIG_LOCKS,
	SIG_PAUSES,
	SIG_LOAD_FENCES,
	SIG_PREFETCH_NTA,
	SIG_PREFETCH_T0,
	SIG_PREFETCH_T1_T2,
	SIG_PREFETCH_WRITE,
	SIG_VECTOR_FLOATS, /* see VECTOR_FLOATS() */
	SIG_VECTOR_MOVES = SIG_VECTOR_FLOATS + FLOAT_OPERATIONS * VECTOR_WIDTHS * 2, /* by width */
	SIG_VECTOR_INTEGERS = SIG_VECTOR_MOVES + VECTOR_WIDTHS, /* see VECTOR_INTEGERS() */
	SIG_MACRO_FUSED = SIG_VECTOR_INTEGERS + VECTOR_OPERATIONS * VECTOR_WIDTHS, /* pairs */
	SIG_REP_ITERATIONS,
	SIG_SPLIT_LOCKS,
	SIG_MICROCODED,

	SIG_INT_DIVIDES,
	SIG_FP_DIVIDES,
	SIG_INT_DIVIDER_BUSY,
	SIG_FP_DIVIDER_BUSY,

	/* Retired branches by kind: predicted, then in the same order mispredicted. */
	SIG_NOT_TAKEN,
	SIG_TAKEN_FORWARD,
	SIG_TAKEN_BACKWARD,
	SIG_JUMP,
	SIG_INDIRECT_JUMP,
	SIG_CALL,
	SIG_INDIRECT_CALL,
	SIG_RETURN,
	SIG_FAR,
	SIG_MISSED_FIRST,
	SIG_MISSED_LAST = SIG_MISSED_FIRST + SIG_FAR - SIG_NOT_TAKEN,
	SIG_WRONG_PATH_BRANCHES, /* taken conditionals that never retire */

	/* Retired memory operands. A read-modify-write is only the third. */
	SIG_READS,
	SIG_WRITES,
	SIG_READ_WRITES,
	SIG_SLOW_LOADS, /* those above the load-latency threshold */

	/* Retired loads by what served them, in the order of enum source. */
	SIG_LOAD_L1,
	SIG_LOAD_FILL_BUFFER,
	SIG_LOAD_L2,
	SIG_LOAD_L3,
	SIG_LOAD_MEMORY,

	/* Retired loads, then stores, that met each enum mishap. */
	SIG_LOAD_MISHAPS,
	SIG_STORE_MISHAPS = SIG_LOAD_MISHAPS + MISHAPS,

	/* First-level TLB misses, each by enum page_size: second-level hits, then walks. */
	SIG_LOAD_STLB_HITS = SIG_STORE_MISHAPS + MISHAPS,
	SIG_LOAD_WALKS = SIG_LOAD_STLB_HITS + PAGE_SIZES,
	SIG_LOAD_WALKING = SIG_LOAD_WALKS + PAGE_SIZES,
	SIG_STORE_STLB_HITS,
	SIG_STORE_WALKS = SIG_STORE_STLB_HITS + PAGE_SIZES,
	SIG_STORE_WALKING = SIG_STORE_WALKS + PAGE_SIZES,
	SIG_CODE_STLB_HITS,
	SIG_CODE_WALKS = SIG_CODE_STLB_HITS + PAGE_SIZES,
	SIG_CODE_WALKING = SIG_CODE_WALKS + PAGE_SIZES,

	/* Look-ups of a line in the uop cache, and the misses that directly follow a hit. */
	SIG_UOP_CACHE_HITS,
	SIG_UOP_CACHE_MISSES,
	SIG_DECODER_SWITCHES,

	SIG_CODE_HITS,	  /* lines fetched from the L1I */
	SIG_CODE_WAITING, /* for a line that missed it */
	SIG_CODE_WRITES,  /* pipeline clears after a store to a line in it */

	/* Lines brought into a first-level cache, by cause and then by source. */
	SIG_LOAD_FILL_L2,
	SIG_LOAD_FILL_L3,
	SIG_LOAD_FILL_MEMORY,
	SIG_STORE_FILL_L2,
	SIG_STORE_FILL_L3,
	SIG_STORE_FILL_MEMORY,
	SIG_CODE_FILL_L2,
	SIG_CODE_FILL_L3,
	SIG_CODE_FILL_MEMORY,
	SIG_PREFETCH_FILL_L2, /* these three are the stream prefetcher's, and stop at the L2 */
	SIG_PREFETCH_FILL_L3,
	SIG_PREFETCH_FILL_MEMORY,
	SIG_STRIDE_PREFETCHES, /* into the L1D; they are among SIG_LOAD_FILL_L2 */
	SIG_WRITE_BACKS,       /* from the L1D */
	SIG_L2_DROPS,	       /* lines that a demand fill evicts from the L2: clean, then dirty */
	SIG_L2_WRITE_BACKS,
	SIG_L2_PREFETCH_DROPS, /* likewise for a prefetch */
	SIG_L2_PREFETCH_WRITE_BACKS,
	SIG_LLC_HIT,
	SIG_LLC_MISS,

	/* By enum supplier: retired loads, demand reads, and requests for ownership. */
	SIG_LOADS_BY,
	SIG_READS_BY = SIG_LOADS_BY + SUPPLIERS,
	SIG_RFOS_BY = SIG_READS_BY + SUPPLIERS,
	SIG_UPGRADES = SIG_RFOS_BY + SUPPLIERS, /* those for a line that the core had, shared */

	/* By enum line_state: L1D fills from the L2, L1D fills from beyond, all system replies. */
	SIG_L2_REFILLS,
	SIG_SYSTEM_REFILLS = SIG_L2_REFILLS + LINE_INVALID,
	SIG_RESPONSES = SIG_SYSTEM_REFILLS + LINE_INVALID,

	/* Loads outstanding: all of them, and those that missed each level. */
	SIG_PENDING_LOADS = SIG_RESPONSES + LINE_INVALID,
	SIG_PENDING_L1_MISSES,
	SIG_PENDING_L2_MISSES,
	SIG_PENDING_L3_MISSES,
	SIG_FILL_BUFFERS_BUSY,
	SIG_AWAITING_FILL_BUFFER, /* misses that found them all busy */
	SIG_PENDING_RFOS,	  /* stores outstanding beyond the L2 */
	SIG_PENDING_CODE_READS,	  /* likewise instruction fetches */
	SIG_LINE_LOCKED,

	/* Uops started on each port. The numbers mean something only on ports.c's cores. */
	SIG_PORT,

	SIGNALS = SIG_PORT + PORTS
};

#define VECTOR_INTEGERS(operation, width) \
	(SIG_VECTOR_INTEGERS + (operation)*VECTOR_WIDTHS + (width))

#define VECTOR_FLOATS(operation, width, single) \
	(SIG_VECTOR_FLOATS + ((operation)*VECTOR_WIDTHS + (width)) * 2 + (single))

#define MISSED(branch) ((branch)-SIG_NOT_TAKEN + SIG_MISSED_FIRST)
