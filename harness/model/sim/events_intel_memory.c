/* Intel's events for loads, stores, caches and TLBs, from the same sources as the rest. */
#include "harness/model/sim/events_intel.h"

/* clang-format off */
#define LOAD_PAST_L2		SIG_LOAD_L3, SIG_LOAD_MEMORY
#define LOAD_PAST_L1		SIG_LOAD_L2, LOAD_PAST_L2
/* DTLB_LOAD_MISSES, DTLB_STORE_MISSES or ITLB_MISSES, from Skylake on. */
#define TLB(generations, code, kind) \
	{ generations, code, HAS(0x02), SUM(SIG_##kind##_WALKS + PAGE_4K) }, \
	{ generations, code, HAS(0x04), SUM(SIG_##kind##_WALKS + PAGE_2M) }, \
	{ generations, code, HAS(0x08), SUM(SIG_##kind##_WALKS + PAGE_1G) }, \
	{ generations, code, HAS(0x10), SUM(SIG_##kind##_WALKING) }, \
	{ generations, code, HAS(0x20), SUM(ALL_SIZES(SIG_##kind##_STLB_HITS)) }
#define HASWELL_TLB(code, kind) \
	{ HSW_BDW, code, HAS(0x01), SUM(WALKS(kind)) }, \
	{ HSW_BDW, code, HAS(0x02), SUM(SIG_##kind##_WALKS + PAGE_4K) }, \
	{ HSW_BDW, code, HAS(0x04), SUM(SIG_##kind##_WALKS + PAGE_2M) }, \
	{ HSW_BDW, code, HAS(0x08), SUM(SIG_##kind##_WALKS + PAGE_1G) }, \
	{ HSW_BDW, code, HAS(0x10), SUM(SIG_##kind##_WALKING) }, \
	{ HSW_BDW, code, HAS(0x20), SUM(SIG_##kind##_STLB_HITS + PAGE_4K) }, \
	{ HSW_BDW, code, HAS(0x40), SUM(SIG_##kind##_STLB_HITS + PAGE_2M) }
#define EARLY_TLB(generations, code, kind) \
	{ generations, code, HAS(0x01), SUM(WALKS(kind)) }, \
	{ generations, code, HAS(0x02), SUM(WALKS(kind)) }, \
	{ generations, code, HAS(0x04), SUM(SIG_##kind##_WALKING) }, \
	{ generations, code, HAS(0x10), SUM(ALL_SIZES(SIG_##kind##_STLB_HITS)) }
#define NEHALEM_TLB(code, kind) \
	EARLY_TLB(NEHALEM, code, kind), \
	{ NEHALEM, code, HAS(0x80), SUM(SIG_##kind##_WALKS + PAGE_2M, SIG_##kind##_WALKS + PAGE_1G) }

#define OFFCORE_REQUESTS(generations, code) \
	{ generations, code, HAS(0x01), SUM(LOAD_L2_MISSES) }, \
	{ generations, code, HAS(0x02), SUM(CODE_L2_MISSES) }, \
	{ generations, code, HAS(0x04), SUM(STORE_L2_MISSES, SIG_UPGRADES) }, \
	{ generations, code, HAS(0x08), SUM(LOAD_L2_MISSES, PREFETCH_L2_MISSES) }, \
	{ (generations) & SKL_LNC, code, HAS(0x10), SUM(SIG_LOAD_FILL_MEMORY) }, \
	{ generations, code, HAS(0x80), SUM(L2_MISSES, L2_WRITE_BACKS) }

/* A prefetched line comes at once, so all the data reads outstanding are those on demand. */
#define OUTSTANDING(generations, code) \
	{ generations, code, IS(0x01), SUM(SIG_PENDING_L2_MISSES) }, \
	{ generations, code, IS(0x02), SUM(SIG_PENDING_CODE_READS) }, \
	{ generations, code, IS(0x04), SUM(SIG_PENDING_RFOS) }, \
	{ generations, code, IS(0x08), SUM(SIG_PENDING_L2_MISSES) }, \
	{ (generations) & SKL_LNC, code, IS(0x10), SUM(SIG_PENDING_L3_MISSES) }

#define FRONTEND_RETIRED(generations, umask) \
	{ generations, 0xc6, IS(umask), SUM(SIG_UOP_CACHE_MISSES), IS(0x01) }, \
	{ generations, 0xc6, IS(umask), SUM(CODE_FILLS), IS(0x12) }, \
	{ generations, 0xc6, IS(umask), SUM(CODE_L2_MISSES), IS(0x13) }, \
	{ generations, 0xc6, IS(umask), SUM(ALL_SIZES(SIG_CODE_STLB_HITS)), IS(0x14) }, \
	{ generations, 0xc6, IS(umask), SUM(WALKS(CODE)), IS(0x14) }, \
	{ generations, 0xc6, IS(umask), SUM(WALKS(CODE)), IS(0x15) }

/*
 * Skylake's offcore response needs a request bit, and either "any response" or a supplier with
 * a snoop result. The L3 keeps no states, so a hit is Exclusive; a miss snoops in vain; and one
 * prefetcher makes the requests of all. Other states and prefetchers are implemented only in sums.
 */
#define ANY_RESPONSE		(1ULL << 16)
#define L3_HIT_E_NO_SNOOP	(1ULL << 19 | 1ULL << 32)
#define L3_HIT_E_SNOOP_HIT	(1ULL << 19 | 1ULL << 34)
#define L3_HIT_E_SNOOP_HITM	(1ULL << 19 | 1ULL << 36)
#define LOCAL_DRAM_SNOOP_MISS	(1ULL << 26 | 1ULL << 33)
#define SNOOP_FORWARDED		(1ULL << 35)
#define SNOOP_HITM		(1ULL << 36)
#define L3_HIT			(0x7ULL << 18)
#define L3_MISS			(0xfULL << 26)
#define RESPONSE(bits, ...) \
	{ SKYLAKE, 0xb7, IS(0x01), SUM(__VA_ARGS__), HAS(bits) }, \
	{ SKYLAKE, 0xbb, IS(0x01), SUM(__VA_ARGS__), HAS(bits) }
#define REQUEST(bit, kind) \
	RESPONSE((bit) | ANY_RESPONSE, kind##_L2_MISSES), \
	RESPONSE((bit) | L3_HIT_E_NO_SNOOP, SIG_##kind##_FILL_L3), \
	RESPONSE((bit) | LOCAL_DRAM_SNOOP_MISS, SIG_##kind##_FILL_MEMORY)
#define DEMAND(bit, by) \
	RESPONSE((bit) | ANY_RESPONSE, (by) + BY_L3, PEERS(by), (by) + BY_MEMORY, REMOTES(by)), \
	RESPONSE((bit) | L3_HIT_E_NO_SNOOP, (by) + BY_L3), \
	RESPONSE((bit) | L3_HIT_E_SNOOP_HIT, (by) + BY_PEER_CLEAN), \
	RESPONSE((bit) | L3_HIT_E_SNOOP_HITM, (by) + BY_PEER_DIRTY), \
	RESPONSE((bit) | LOCAL_DRAM_SNOOP_MISS, (by) + BY_MEMORY), \
	RESPONSE((bit) | L3_MISS | SNOOP_FORWARDED, (by) + BY_REMOTE_CLEAN), \
	RESPONSE((bit) | L3_MISS | SNOOP_HITM, (by) + BY_REMOTE_DIRTY)
#define RESPONSE_SUM(bits)	RESPONSE(bits, SIG_NONE)
#define RESPONSE_BITS(a, b, c, d) \
	RESPONSE_SUM(1ULL << (a)), RESPONSE_SUM(1ULL << (b)), RESPONSE_SUM(1ULL << (c)), \
	RESPONSE_SUM(1ULL << (d))

/* From Ice Lake on the bits differ from part to part, so only whole published values are known. */
#define OCR(generations, code, other_code, value, ...) \
	{ generations, code, IS(0x01), SUM(__VA_ARGS__), FIELD(~0ULL, value) }, \
	{ generations, other_code, IS(0x01), SUM(__VA_ARGS__), FIELD(~0ULL, value) }
#define BEYOND_L3(by)		(by) + BY_MEMORY, REMOTES(by)
#define BEYOND_L2(by)		(by) + BY_L3, PEERS(by), BEYOND_L3(by)

#define LOADS_BY(supplier)	SUM(SIG_LOADS_BY + (supplier))

const struct event_row intel_memory_events[] = {
	/* Retired loads and stores */
	{ CORE2,	0xc0, HAS(0x01), SUM(LOADS) },
	{ CORE2,	0xc0, HAS(0x02), SUM(STORES) },
	{ NEHALEM,	0x0b, HAS(0x01), SUM(LOADS) },
	{ NEHALEM,	0x0b, HAS(0x02), SUM(STORES) },
	{ SNB_ON | GLM_SKT, 0xd0, HAS(0x81), SUM(LOADS) },
	{ SNB_ON | GLM_SKT, 0xd0, HAS(0x82), SUM(STORES) },
	{ SANDY_BRIDGE | IVY_BRIDGE, 0xd0, HAS(0xf0), NOTHING },
	{ GLC_LNC,	0xe5, HAS(0x03), SUM(SIG_READS, SIG_WRITES) },
	{ GLC_LNC,	0xe5, HAS(0x03), { READ_VALUE, 2, { SIG_READ_WRITES } } }, /* two uops */
	{ LION_COVE,	0xe5, IS(0x0f),  NOTHING },
	{ GOLDEN_COVE,	0x43, IS(0xfd),  SUM(SIG_LOAD_FILL_BUFFER, LOAD_PAST_L1) },
	{ GLC_LNC,	0x44, IS(0x01),  SUM(SIG_STORE_FILL_L2) },

	/* Load latency. Silicon times a random few of the loads; this times them all. */
	{ NEHALEM,	0x0b, IS(0x10),  SUM(SIG_SLOW_LOADS) },
	{ SNB_LNC,	0xcd, IS(0x01),  SUM(SIG_SLOW_LOADS) },

	/* MEM_LOAD_RETIRED. A load that joins another's miss is only a fill-buffer hit. */
	{ CORE2,	0xcb, HAS(0x01), SUM(SIG_LOAD_FILL_BUFFER, LOAD_PAST_L1) },
	{ CORE2,	0xcb, HAS(0x02), SUM(LOAD_PAST_L1) },
	{ CORE2,	0xcb, HAS(0x04), SUM(LOAD_PAST_L2) },
	{ CORE2,	0xcb, HAS(0x08), SUM(LOAD_PAST_L2) },
	{ BONNELL,	0xcb, HAS(0x01), SUM(SIG_LOAD_L2) },
	{ BONNELL,	0xcb, HAS(0x02), SUM(LOAD_PAST_L2) },
	{ NEHALEM,	0xcb, HAS(0x01), SUM(SIG_LOAD_L1) },
	{ NEHALEM,	0xcb, HAS(0x02), SUM(SIG_LOAD_L2) },
	{ NEHALEM,	0xcb, HAS(0x04), LOADS_BY(BY_L3) },
	{ NEHALEM,	0xcb, HAS(0x10), SUM(SIG_LOAD_MEMORY) },
	{ NEHALEM,	0xcb, HAS(0x40), SUM(SIG_LOAD_FILL_BUFFER) },
	{ SNB_LNC | GLM_SKT, 0xd1, HAS(0x01), SUM(SIG_LOAD_L1) },
	{ LION_COVE,	0xd1, HAS(0x101), NOTHING }, /* its two first levels are one */
	{ SNB_LNC | GLM_SKT, 0xd1, HAS(0x02), SUM(SIG_LOAD_L2) },
	{ SNB_LNC | GRACEMONT, 0xd1, HAS(0x04), SUM(SIG_LOAD_L3) },
	{ IVB_LNC | GLM_GRT, 0xd1, HAS(0x08), SUM(LOAD_PAST_L1) },
	{ IVB_LNC | GLM_GRT, 0xd1, HAS(0x10), SUM(LOAD_PAST_L2) },
	{ IVB_LNC,	0xd1, HAS(0x20), SUM(SIG_LOAD_MEMORY) },
	{ SNB_LNC | GOLDMONT, 0xd1, HAS(0x40), SUM(SIG_LOAD_FILL_BUFFER) },
	{ GLM_GRT,	0xd1, HAS(0x80), SUM(SIG_LOAD_MEMORY) },
	{ SANDY_BRIDGE,	0xd4, HAS(0x02), SUM(SIG_LOAD_MEMORY) },
	{ CRESTMONT,	0xd1, HAS(0x1c), SUM(SIG_LOAD_L3) },
	{ CMT_SKT,	0xd1, HAS(0x20), SUM(SIG_LOAD_FILL_BUFFER) },
	{ CMT_SKT,	0xd1, HAS(0x40), SUM(LOAD_PAST_L1) },
	{ CMT_SKT,	0xd1, HAS(0x80), SUM(LOAD_PAST_L2) },
	{ COYOTE_COVE,	0xd1, HAS(0x02), SUM(SIG_LOAD_L1) },
	{ COYOTE_COVE,	0xd1, HAS(0x06), NOTHING },
	{ COYOTE_COVE,	0xd1, HAS(0x08), SUM(SIG_LOAD_FILL_BUFFER) },
	{ COYOTE_COVE,	0xd1, HAS(0x10), SUM(LOAD_PAST_L1) },
	{ COYOTE_COVE,	0xd1, HAS(0x20), SUM(SIG_LOAD_L2) },
	{ COYOTE_COVE,	0xd1, HAS(0x8000), SUM(LOAD_PAST_L2) },

	/* L1D replacements, L1D_PEND_MISS, instruction-cache misses */
	{ CORE2,	0x45, IS(0x0f),  SUM(DATA_FILLS) },
	{ NEHALEM | SNB_ON, 0x51, HAS(0x01), SUM(DATA_FILLS) },
	{ LION_COVE,	0x51, IS(0x05),  NOTHING }, /* its two first levels are one */
	{ SNB_ON,	0x48, HAS(0x01), SUM(SIG_PENDING_L1_MISSES) },
	{ SPAN(SANDY_BRIDGE, GOLDEN_COVE), 0x48, IS(0x02), WHILE(SIG_AWAITING_FILL_BUFFER, 1) },
	{ NHM_BDW | SLM_SKT, 0x80, IS(0x02), SUM(CODE_FILLS) },
	{ SKYLAKE | ICE_LAKE, 0x83, HAS(0x02), SUM(CODE_FILLS) },

	/* L2_RQSTS: a bit for each case, then from Haswell on a request bit and a result bit */
	{ NHM_IVB,	0x24, HAS(0x01), SUM(SIG_LOAD_FILL_L2) },
	{ NHM_IVB,	0x24, HAS(0x02), SUM(LOAD_L2_MISSES) },
	{ NHM_IVB,	0x24, HAS(0x04), SUM(SIG_STORE_FILL_L2) },
	{ NHM_IVB,	0x24, HAS(0x08), SUM(STORE_L2_MISSES, SIG_UPGRADES) },
	{ NHM_IVB,	0x24, HAS(0x10), SUM(SIG_CODE_FILL_L2) },
	{ NHM_IVB,	0x24, HAS(0x20), SUM(CODE_L2_MISSES) },
	{ HSW_ON,	0x24, HAS(0x21), SUM(LOAD_L2_MISSES) },
	{ HSW_ON,	0x24, HAS(0x22), SUM(STORE_L2_MISSES, SIG_UPGRADES) },
	{ HSW_ON,	0x24, HAS(0x24), SUM(CODE_L2_MISSES) },
	{ HSW_ON,	0x24, HAS(0x41), SUM(SIG_LOAD_FILL_L2) },
	{ HSW_ON,	0x24, HAS(0x42), SUM(SIG_STORE_FILL_L2) },
	{ HSW_ON,	0x24, HAS(0x44), SUM(SIG_CODE_FILL_L2) },
	{ HSW_ON,	0x24, HAS(0xc0), NOTHING }, /* hits in any state */
	{ HSW_ON,	0x24, HAS(0x38), NOTHING }, /* prefetches of any kind */
	{ HSW_ON,	0x24, HAS(0x58), NOTHING },
	{ SKYMONT,	0x24, IS(0x07),  NOTHING }, /* the L2 rejects no request */
	{ GRACEMONT,	0x24, IS(0x00),  SUM(DATA_FILLS, CODE_FILLS, PREFETCH_FILLS) },
	{ GRT_SKT,	0x24, HAS(0x01), SUM(L2_MISSES) },
	{ GRT_SKT,	0x24, HAS(0x02), SUM(DATA_L2_HITS, SIG_CODE_FILL_L2, SIG_PREFETCH_FILL_L2) },

	/* L2_LINES_IN.ALL */
	{ NHM_BDW,	0xf1, IS(0x07),  SUM(L2_MISSES) },
	{ SKYLAKE | ICE_LAKE, 0xf1, IS(0x1f), SUM(L2_MISSES) },
	{ GOLDEN_COVE | LION_COVE, 0x25, IS(0x1f), SUM(L2_MISSES) },
	{ COYOTE_COVE,	0x25, IS(0x3f),  SUM(L2_MISSES) },

	/* The L2's prefetcher, write-backs, and Bonnell's L1D_CACHE */
	{ NHM_IVB,	0x24, HAS(0x40), SUM(SIG_PREFETCH_FILL_L2) },
	{ NHM_IVB,	0x24, HAS(0x80), SUM(PREFETCH_L2_MISSES) },
	{ HSW_ON,	0x24, HAS(0x30), SUM(PREFETCH_L2_MISSES) },
	{ HSW_ON,	0x24, HAS(0x50), SUM(SIG_PREFETCH_FILL_L2) },
	{ NEHALEM,	0x51, HAS(0x02), SUM(STORE_FILLS) },
	{ NEHALEM,	0x51, HAS(0x04), SUM(SIG_WRITE_BACKS) },
	{ NEHALEM,	0x28, HAS(0x04), SUM(SIG_WRITE_BACKS) },
	{ NEHALEM,	0x28, IS(0x0f),  NOTHING },
	{ NHM_BDW,	0xf0, IS(0x10),  SUM(SIG_WRITE_BACKS) },
	{ BONNELL,	0x40, IS(0x08),  SUM(DATA_FILLS) },
	{ BONNELL,	0x40, IS(0x48),  SUM(STORE_FILLS) },
	{ BONNELL,	0x40, IS(0x10),  SUM(SIG_WRITE_BACKS) },

	/* L2_LINES_OUT */
	{ NHM_IVB,	0xf2, HAS(0x01), SUM(SIG_L2_DROPS) },
	{ NHM_IVB,	0xf2, HAS(0x02), SUM(SIG_L2_WRITE_BACKS) },
	{ NHM_IVB,	0xf2, HAS(0x04), SUM(SIG_L2_PREFETCH_DROPS) },
	{ NHM_IVB,	0xf2, HAS(0x08), SUM(SIG_L2_PREFETCH_WRITE_BACKS) },
	{ HSW_BDW,	0xf2, IS(0x05),  SUM(SIG_L2_DROPS) },
	{ HSW_BDW,	0xf2, IS(0x06),  SUM(SIG_L2_WRITE_BACKS) },
	{ SKYLAKE | ICE_LAKE, 0xf2, HAS(0x01), SUM(L2_DROPS) },
	{ SKYLAKE | ICE_LAKE, 0xf2, HAS(0x02), SUM(L2_WRITE_BACKS) },
	{ GLC_LNC,	0x26, HAS(0x01), SUM(L2_DROPS) },
	{ GLC_LNC,	0x26, HAS(0x02), SUM(L2_WRITE_BACKS) },

	/* L2_TRANS, and Nehalem's L2_DATA_RQSTS, whose hits are implemented only in sums */
	{ NHM_BDW,	0xf0, IS(0x01),  SUM(LOAD_FILLS) },
	{ NHM_BDW,	0xf0, IS(0x02),  SUM(STORE_FILLS, SIG_UPGRADES) },
	{ NHM_BDW,	0xf0, IS(0x04),  SUM(CODE_FILLS) },
	{ NHM_BDW,	0xf0, IS(0x08),  SUM(PREFETCH_FILLS) },
	{ NHM_BDW,	0xf0, IS(0x20),  SUM(L2_MISSES) },
	{ SPAN(NEHALEM, ICE_LAKE), 0xf0, IS(0x40), SUM(L2_WRITE_BACKS) },
	{ GOLDEN_COVE,	0x23, IS(0x40),  SUM(L2_WRITE_BACKS) },
	{ NHM_BDW,	0xf0, IS(0x80),  SUM(DATA_FILLS, CODE_FILLS, PREFETCH_FILLS) },
	{ NHM_BDW,	0xf0, IS(0x80),  SUM(SIG_UPGRADES, SIG_WRITE_BACKS, L2_WRITE_BACKS) },
	{ NEHALEM,	0x26, HAS(0x01), SUM(DATA_L2_MISSES) },
	{ NEHALEM,	0x26, HAS(0x0e), SUM(DATA_L2_HITS) },
	{ NEHALEM,	0x26, HAS(0x10), SUM(PREFETCH_L2_MISSES) },
	{ NEHALEM,	0x26, HAS(0xe0), SUM(SIG_PREFETCH_FILL_L2) },

	/* Instruction fetch, and FRONTEND_RETIRED */
	{ SKYLAKE | ICE_LAKE, 0x83, HAS(0x01), SUM(SIG_CODE_HITS) },
	{ NEHALEM,	0x80, HAS(0x01), SUM(SIG_CODE_HITS) },
	{ NEHALEM,	0x80, HAS(0x02), SUM(CODE_FILLS) },
	{ NEHALEM | SKL_LNC, 0x80, HAS(0x04), SUM(SIG_CODE_WAITING) },
	{ SKL_LNC,	0x83, IS(0x04),  SUM(SIG_CODE_WALKING) },
	FRONTEND_RETIRED(SKL_GLC, 0x01),
	FRONTEND_RETIRED(GLC_LNC, 0x03), /* from Redwood Cove on */

	/* Beyond the L2. The prefetcher asks only for data reads. */
	OFFCORE_REQUESTS(SPAN(NEHALEM, ICE_LAKE), 0xb0),
	OFFCORE_REQUESTS(GLC_LNC, 0x21),
	OUTSTANDING(SPAN(NEHALEM, ICE_LAKE), 0x60),
	OUTSTANDING(GLC_LNC, 0x20),
	OCR(ICE_LAKE,	 0xb7, 0xbb, 0x10001,	    BEYOND_L2(SIG_READS_BY)),
	OCR(ICE_LAKE,	 0xb7, 0xbb, 0x10002,	    BEYOND_L2(SIG_RFOS_BY)),
	OCR(ICE_LAKE,	 0xb7, 0xbb, 0x184000001,   SIG_READS_BY + BY_MEMORY),
	OCR(ICE_LAKE,	 0xb7, 0xbb, 0x3fffc00001,  BEYOND_L3(SIG_READS_BY)),
	OCR(GLC_LNC,	 0x2a, 0x2b, 0x10001,	    BEYOND_L2(SIG_READS_BY)),
	OCR(GLC_LNC,	 0x2a, 0x2b, 0x10002,	    BEYOND_L2(SIG_RFOS_BY)),
	OCR(GOLDEN_COVE, 0x2a, 0x2b, 0x3f3ffc0002,  BEYOND_L2(SIG_RFOS_BY)),
	OCR(GOLDEN_COVE, 0x2a, 0x2b, 0x184000001,   SIG_READS_BY + BY_MEMORY),
	OCR(GOLDEN_COVE, 0x2a, 0x2b, 0x73c000001,   SIG_READS_BY + BY_MEMORY),
	OCR(GOLDEN_COVE, 0x2a, 0x2b, 0x3fbfc00001,  BEYOND_L3(SIG_READS_BY)),
	OCR(LION_COVE,	 0x2a, 0x2b, 0x1e780000001, SIG_READS_BY + BY_MEMORY),
	OCR(LION_COVE,	 0x2a, 0x2b, 0x9e7fa000001, BEYOND_L3(SIG_READS_BY)),
	DEMAND(0x01, SIG_READS_BY),
	DEMAND(0x02, SIG_RFOS_BY),
	REQUEST(0x04, CODE),
	REQUEST(0x10, PREFETCH),
	RESPONSE_SUM(0x122), /* all RFOs */
	RESPONSE_SUM(0x490), /* all prefetched data reads */
	RESPONSE_SUM(0x7f7), /* all reads */
	RESPONSE_SUM(L3_HIT),
	RESPONSE_SUM(L3_HIT | 1ULL << 21), /* with a server's Forward state */
	RESPONSE_SUM(L3_MISS),
	RESPONSE_SUM(L3_MISS | 0x7ULL << 23), /* with a server's other suppliers */
	/* Each request has one of the rows above, so every other pairing of these bits is zero. */
	RESPONSE_BITS(0, 1, 2, 4),     /* requests */
	RESPONSE_BITS(17, 19, 22, 26), /* no supplier, Exclusive in the L3, an L4, local DRAM */
	RESPONSE_BITS(30, 31, 32, 33), /* snoop results */
	RESPONSE_BITS(34, 35, 36, 37),

	/* Retired loads by supplier. The model snoops no core in vain, so XSNP_MISS is zero. */
	{ SPAN(SANDY_BRIDGE, GOLDEN_COVE), 0xd2, HAS(0x01), NOTHING },
	{ NEHALEM,	0xcb, HAS(0x08), SUM(PEERS(SIG_LOADS_BY)) },
	{ NEHALEM,	0x0f, HAS(0x02), LOADS_BY(BY_PEER_DIRTY) },
	{ NEHALEM,	0x0f, HAS(0x04), LOADS_BY(BY_REMOTE_DIRTY) },
	{ SNB_LNC,	0xd2, HAS(0x02), LOADS_BY(BY_PEER_CLEAN) },
	{ SNB_LNC,	0xd2, HAS(0x04), LOADS_BY(BY_PEER_DIRTY) },
	{ SPAN(SANDY_BRIDGE, GOLDEN_COVE), 0xd2, HAS(0x08), LOADS_BY(BY_L3) },
	{ IVB_BDW,	0xd3, HAS(0x10), LOADS_BY(BY_REMOTE_DIRTY) },
	{ IVB_BDW,	0xd3, HAS(0x20), LOADS_BY(BY_REMOTE_CLEAN) },
	{ SKL_GLC,	0xd3, HAS(0x01), LOADS_BY(BY_MEMORY) },
	{ SKL_GLC,	0xd3, HAS(0x04), LOADS_BY(BY_REMOTE_DIRTY) },
	{ SKL_GLC,	0xd3, HAS(0x08), LOADS_BY(BY_REMOTE_CLEAN) },
	{ SILVERMONT,	0x04, HAS(0x20), LOADS_BY(BY_PEER_DIRTY) },
	{ GLM_GRT,	0xd1, HAS(0x20), LOADS_BY(BY_PEER_DIRTY) },
	{ SKYMONT,	0xd4, HAS(0x08), LOADS_BY(BY_PEER_DIRTY) },

	/* TLBs. Nehalem's 0x49 takes loads and stores together. */
	TLB(SKYLAKE | ICE_LAKE, 0x08, LOAD),
	TLB(SKYLAKE | ICE_LAKE, 0x49, STORE),
	TLB(SKYLAKE | ICE_LAKE, 0x85, CODE),
	{ SKYLAKE,	0x08, HAS(0x01), SUM(WALKS(LOAD)) },
	{ SKYLAKE,	0x49, HAS(0x01), SUM(WALKS(STORE)) },
	{ SKYLAKE,	0x85, HAS(0x01), SUM(WALKS(CODE)) },
	TLB(GLC_LNC, 0x12, LOAD),
	TLB(GLC_LNC, 0x13, STORE),
	TLB(GLC_LNC, 0x11, CODE),
	{ LION_COVE,	0x12, IS(0x320), NOTHING }, /* STLB_HIT has further bits here */
	{ LION_COVE,	0x13, IS(0x320), NOTHING },
	{ LION_COVE,	0x11, IS(0x120), NOTHING },
	HASWELL_TLB(0x08, LOAD),
	HASWELL_TLB(0x49, STORE),
	HASWELL_TLB(0x85, CODE),
	EARLY_TLB(SNB_IVB, 0x08, LOAD),
	EARLY_TLB(SNB_IVB, 0x49, STORE),
	EARLY_TLB(SNB_IVB, 0x85, CODE),
	{ IVY_BRIDGE,	0x08, HAS(0x80), NOTHING }, /* set in all its unit masks for walks */
	{ IVY_BRIDGE,	0x5f, IS(0x04),  SUM(ALL_SIZES(SIG_LOAD_STLB_HITS)) },
	NEHALEM_TLB(0x08, LOAD),
	NEHALEM_TLB(0x49, LOAD),
	NEHALEM_TLB(0x49, STORE),
	NEHALEM_TLB(0x85, CODE),
	{ NEHALEM,	0xcb, HAS(0x80), SUM(LOADS_THAT(MISSED_STLB)) },
	{ NEHALEM,	0x0c, HAS(0x01), SUM(STORES_THAT(MISSED_STLB)) },
	{ NEHALEM,	0xc8, HAS(0x20), SUM(WALKS(CODE)) },
	{ SNB_ON,	0xd0, ONLY(0x11), SUM(LOADS_THAT(MISSED_STLB)) },
	{ SNB_ON,	0xd0, ONLY(0x12), SUM(STORES_THAT(MISSED_STLB)) },
	{ GLC_LNC,	0xd0, IS(0x09),  SUM(ALL_SIZES(SIG_LOAD_STLB_HITS)) },
	{ GLC_LNC,	0xd0, IS(0x0a),  SUM(ALL_SIZES(SIG_STORE_STLB_HITS)) },

	/* Split lines, blocked forwarding and 4K aliasing */
	{ SNB_ON,	0xd0, ONLY(0x41), SUM(LOADS_THAT(SPLIT_LINE)) },
	{ SNB_ON,	0xd0, ONLY(0x42), SUM(STORES_THAT(SPLIT_LINE)) },
	{ SANDY_BRIDGE | IVB_BDW, 0x05, HAS(0x01), SUM(LOADS_THAT(SPLIT_LINE)) },
	{ NHM_BDW,	0x05, HAS(0x02), SUM(STORES_THAT(SPLIT_LINE)) },
	{ SPAN(NEHALEM, ICE_LAKE), 0x03, HAS(0x02), SUM(LOADS_THAT(FORWARD_BLOCKED)) },
	{ SPAN(NEHALEM, ICE_LAKE), 0x07, HAS(0x01), SUM(LOADS_THAT(ALIASED)) },
	{ GLC_LNC,	0x03, HAS(0x82), SUM(LOADS_THAT(FORWARD_BLOCKED)) },
	{ GLC_LNC,	0x03, HAS(0x04), SUM(LOADS_THAT(ALIASED)) },
	{ 0 },
};
/* clang-format on */
