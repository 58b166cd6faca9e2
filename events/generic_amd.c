/*
 * The portable names on AMD and Hygon cores. Names in upper case are libpfm4's; those in lower
 * case are from the files that AMD contributes to Linux's tools/perf/pmu-events.
 */
#include "events/generic_rows.h"

/* clang-format off */
const struct generic_row amd_rows[] = {
	{ INSTRUCTIONS, UARCHS(K8, JAGUAR), "RETIRED_INSTRUCTIONS", .code = 0x0c0 },
	{ CYCLES, UARCHS(K8, JAGUAR), "CPU_CLK_UNHALTED", .code = 0x076 },
	{ BRANCHES, UARCHS(K8, JAGUAR), "RETIRED_BRANCH_INSTRUCTIONS", .code = 0x0c2 },
	{ BRANCH_MISSES, UARCHS(K8, JAGUAR),
	  "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", .code = 0x0c3 },

	/* These four have kept their codes since K7, so they are trusted on parts yet to come. */
	{ INSTRUCTIONS, EVERY_UARCH, "ex_ret_instr", .code = 0x0c0 },
	{ CYCLES, EVERY_UARCH, "ls_not_halted_cyc", .code = 0x076 },
	{ BRANCHES, EVERY_UARCH, "ex_ret_brn", .code = 0x0c2 },
	{ BRANCH_MISSES, EVERY_UARCH, "ex_ret_brn_misp", .code = 0x0c3 },

	{ REF_CYCLES, UARCHS(ZEN4, ZEN6),
	  "ls_not_halted_p0_cyc.p0_freq_cyc", .code = 0x120, .umask = 0x01 },

	{ CACHE_REFERENCES, UARCHS(K8, JAGUAR),
	  "REQUESTS_TO_L2.INSTRUCTIONS+DATA+TLB_WALK", .code = 0x07d, .umask = 0x07 },
	{ CACHE_REFERENCES, UARCHS(ZEN1, ZEN4), "l2_request_g1.*", .code = 0x060, .umask = 0xff },
	{ CACHE_REFERENCES, UARCHS(ZEN5, ZEN6), "l2_request_g1.all", .code = 0x060, .umask = 0xf7 },
	{ CACHE_MISSES, UARCHS(K8, JAGUAR),
	  "L2_CACHE_MISS.INSTRUCTIONS+DATA+TLB_WALK", .code = 0x07e, .umask = 0x07 },
	{ CACHE_MISSES, UARCHS(ZEN1, ZEN6),
	  "l2_cache_req_stat.ic_dc_miss_in_l2", .code = 0x064, .umask = 0x09 },

	/* An operation that loads and stores has a unit mask of its own. */
	{ LOADS, UARCHS(BULLDOZER, JAGUAR),
	  "LS_DISPATCH.LOADS+LOAD_OP_STORES", .code = 0x029, .umask = 0x05 },
	{ LOADS, UARCHS(ZEN1, ZEN5),
	  "ls_dispatch.ld_dispatch+ld_st_dispatch", .code = 0x029, .umask = 0x05 },
	{ STORES, UARCHS(BULLDOZER, JAGUAR),
	  "LS_DISPATCH.STORES+LOAD_OP_STORES", .code = 0x029, .umask = 0x06 },
	{ STORES, UARCHS(ZEN1, ZEN5),
	  "ls_dispatch.store_dispatch+ld_st_dispatch", .code = 0x029, .umask = 0x06 },

	{ L1D_MISSES, UARCHS(K8, K10) | UARCH(JAGUAR), "DATA_CACHE_MISSES", .code = 0x041 },
	{ L1D_MISSES, UARCH(BULLDOZER),
	  "DATA_CACHE_MISSES.DC_MISS_STREAMING_STORE", .code = 0x041, .umask = 0x01 },
	/* Linux lists 0x043 from Zen 2. LIKWID's list for Zen 1 has it, with the same unit masks. */
	{ L1D_MISSES, UARCHS(ZEN1, ZEN2), "ls_refills_from_sys.*", .code = 0x043, .umask = 0x5b },
	{ L1D_MISSES, UARCH(ZEN3), "ls_dmnd_fills_from_sys.*", .code = 0x043, .umask = 0x5f },
	{ L1D_MISSES, UARCHS(ZEN4, ZEN5),
	  "ls_dmnd_fills_from_sys.all", .code = 0x043, .umask = 0xff },

	{ L2_MISSES, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.ALL", .code = 0x043, .umask = 0x1f },
	{ L2_MISSES, UARCH(BULLDOZER), "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE", .code = 0x043 },
	{ L2_MISSES, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.ALL", .code = 0x043, .umask = 0x1f },
	{ L2_MISSES, UARCHS(ZEN1, ZEN5),
	  "l2_cache_req_stat.ls_rd_blk_c", .code = 0x064, .umask = 0x08 },

	/* Before Zen only the northbridge sees the L3, and it counts for the whole node. */
	{ L3_MISSES, UARCHS(ZEN1, ZEN2),
	  "ls_refills_from_sys.ls_mabresp_*_dram", .code = 0x043, .umask = 0x48 },
	{ L3_MISSES, UARCH(ZEN3), "ls_dmnd_fills_from_sys.mem_io_*", .code = 0x043, .umask = 0x48 },
	{ L3_MISSES, UARCHS(ZEN4, ZEN5),
	  "ls_dmnd_fills_from_sys.dram_io_*", .code = 0x043, .umask = 0x48 },

	{ BRANCHES_TAKEN, UARCHS(K8, JAGUAR), "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", .code = 0x0c4 },
	{ BRANCHES_TAKEN, UARCHS(ZEN1, ZEN5), "ex_ret_brn_tkn", .code = 0x0c4 },

	{ UOPS_ISSUED, UARCHS(ZEN1, ZEN2), "uops_dispatched", .code = 0x0aa, .umask = 0x03 },
	{ UOPS_ISSUED, UARCHS(ZEN4, ZEN5), "de_src_op_disp.all", .code = 0x0aa, .umask = 0x07 },

	{ UOPS_RETIRED, UARCHS(K8, JAGUAR), "RETIRED_UOPS", .code = 0x0c1 },
	{ UOPS_RETIRED, UARCHS(ZEN1, ZEN2), "ex_ret_cops", .code = 0x0c1 },
	{ UOPS_RETIRED, UARCHS(ZEN3, ZEN5), "ex_ret_ops", .code = 0x0c1 },

	{ DIVIDER_CYCLES, UARCHS(ZEN1, ZEN5), "ex_div_busy", .code = 0x0d3 },

	{ RESOURCE_STALLS, UARCHS(K8, K10) | UARCH(BULLDOZER), "DISPATCH_STALLS", .code = 0x0d1 },

	/* No AMD core singles out modified lines. These leave out what cannot be one. */
	{ SNOOP_HITM, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.SHARED+OWNED+MODIFIED", .code = 0x043, .umask = 0x1a },
	{ SNOOP_HITM, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.SHARED+OWNED+MODIFIED", .code = 0x043, .umask = 0x1a },
	{ SNOOP_HITM, UARCHS(ZEN1, ZEN2),
	  "ls_refills_from_sys.ls_mabresp_*_cache", .code = 0x043, .umask = 0x12 },
	{ SNOOP_HITM, UARCH(ZEN3),
	  "ls_dmnd_fills_from_sys.int_cache+ext_cache_*", .code = 0x043, .umask = 0x16 },
	{ SNOOP_HITM, UARCHS(ZEN4, ZEN5),
	  "ls_dmnd_fills_from_sys.local_ccx+near_cache+far_cache", .code = 0x043, .umask = 0x16 },

	{ REFILLS_L2_OR_SYSTEM, UARCHS(K8, K10) | UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS.ALL", .code = 0x042, .umask = 0x1f },
	{ REFILLS_L2_OR_SYSTEM, UARCH(BULLDOZER),
	  "DATA_CACHE_REFILLS_FROM_L2_OR_NORTHBRIDGE.GOOD", .code = 0x042, .umask = 0x01 },

	{ REFILLS_SYSTEM, UARCHS(ZEN1, ZEN2),
	  "ls_refills_from_sys.ls_mabresp_*_cache+*_dram", .code = 0x043, .umask = 0x5a },
	{ REFILLS_SYSTEM, UARCH(ZEN3),
	  "ls_dmnd_fills_from_sys.int_cache+ext_cache_*+mem_io_*", .code = 0x043, .umask = 0x5e },
	{ REFILLS_SYSTEM, UARCHS(ZEN4, ZEN5),
	  "ls_dmnd_fills_from_sys.local_ccx+near_cache+far_cache+dram_io_*", .code = 0x043, .umask = 0x5e },

	/* Every state, and no errors. */
	{ SYSTEM_RESPONSES, UARCH(K8),
	  "SYSTEM_READ_RESPONSES.EXCLUSIVE+MODIFIED+SHARED", .code = 0x06c, .umask = 0x07 },
	{ SYSTEM_RESPONSES, UARCH(JAGUAR),
	  "SYSTEM_RESPONSES.EXCLUSIVE+MODIFIED+SHARED+OWNED", .code = 0x06c, .umask = 0x0f },
	{ SYSTEM_RESPONSES, UARCH(K10),
	  "SYSTEM_READ_RESPONSES.EXCLUSIVE+MODIFIED+SHARED+OWNED", .code = 0x06c, .umask = 0x0f },
	{ SYSTEM_RESPONSES, UARCH(BULLDOZER),
	  "SYSTEM_READ_RESPONSES.EXCLUSIVE+MODIFIED*+SHARED+OWNED", .code = 0x06c, .umask = 0x2f },
	{ SYSTEM_RESPONSES, UARCH(ZEN3),
	  "ls_any_fills_from_sys.int_cache+ext_cache_*+mem_io_*", .code = 0x044, .umask = 0x5e },
	{ SYSTEM_RESPONSES, UARCHS(ZEN4, ZEN5),
	  "ls_any_fills_from_sys.local_ccx+near_cache+far_cache+dram_io_*", .code = 0x044, .umask = 0x5e },

	{ REFILLS_MODIFIED, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.MODIFIED", .code = 0x043, .umask = 0x10 },
	{ REFILLS_MODIFIED, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.MODIFIED", .code = 0x043, .umask = 0x10 },
	{ REFILLS_OWNED, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.OWNED", .code = 0x043, .umask = 0x08 },
	{ REFILLS_OWNED, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.OWNED", .code = 0x043, .umask = 0x08 },
	{ REFILLS_EXCLUSIVE, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.EXCLUSIVE", .code = 0x043, .umask = 0x04 },
	{ REFILLS_EXCLUSIVE, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.EXCLUSIVE", .code = 0x043, .umask = 0x04 },
	{ REFILLS_SHARED, UARCHS(K8, K10),
	  "DATA_CACHE_REFILLS_FROM_SYSTEM.SHARED", .code = 0x043, .umask = 0x02 },
	{ REFILLS_SHARED, UARCH(JAGUAR),
	  "DATA_CACHE_REFILLS_FROM_NORTHBRIDGE.SHARED", .code = 0x043, .umask = 0x02 },
	{ 0 },
};
/* clang-format on */
