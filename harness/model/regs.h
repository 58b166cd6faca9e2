/* The registers that a part has, whatever their addresses, and which of their bits exist. */
#pragma once

#include "harness/model/bits.h"
#include "harness/model/part.h"

#define MAX_GENERAL 12
#define MAX_FIXED   8
#define MAX_LBRS    32

enum reg {
	REG_NONE, /* no part has it */
	REG_GENERAL,
	REG_FIXED = REG_GENERAL + MAX_GENERAL,
	REG_SELECT = REG_FIXED + MAX_FIXED,
	REG_FIXED_CTRL = REG_SELECT + MAX_GENERAL,
	REG_GLOBAL_CTRL,
	REG_STATUS,
	REG_IN_USE,
	REG_METRICS,
	REG_IBS_CONTROL,
	REG_IBS_RIP, /* from here to REG_IBS_TARGET: the last sample */
	REG_IBS_DATA,
	REG_IBS_DATA_2,
	REG_IBS_DATA_3,
	REG_IBS_LINEAR,
	REG_IBS_PHYSICAL,
	REG_IBS_TARGET,
	REG_IBS_LVT,
	REG_IBS_FETCH,
	REG_CAPABILITIES,
	REG_DEBUGCTL,
	REG_PEBS_ENABLE,
	REG_PEBS_GROUPS,
	REG_DS_AREA,
	REG_OFFCORE_0,
	REG_OFFCORE_1,
	REG_LOAD_LATENCY,
	REG_FRONTEND,
	REG_TSX_FORCE_ABORT,
	REG_MICROCODE,
	REG_MISC_ENABLE,
	REG_PREFETCH,
	REG_L2_PREFETCH_0, /* an E-core module's */
	REG_L2_PREFETCH_1,
	REG_PLATFORM_INFO,
	REG_SMI_COUNT,
	REG_HWCR,
	REG_PSTATE_0,
	REG_TSC_AUX,
	REG_LBR_CONTROL,
	REG_LBR_FILTER,
	REG_LBR_DEPTH,
	REG_LBR_TOS,
	REG_LBR_FROM,
	REG_LBR_TO = REG_LBR_FROM + MAX_LBRS,
	REG_LBR_INFO = REG_LBR_TO + MAX_LBRS,
	/* These hold their distance from the clock. */
	REG_TSC = REG_LBR_INFO + MAX_LBRS,
	REG_MPERF,
	REG_APERF,
	REG_COUNT
};

/* The groups of MSR addresses through which a part reaches its registers. */
enum reg_map {
	MAP_COMMON = 1 << 0,
	MAP_INTEL = 1 << 1,
	MAP_FULL_WIDTH = 1 << 2,
	MAP_V4 = 1 << 3,
	MAP_V6 = 1 << 4,
	MAP_AMD = 1 << 5,
	MAP_AMD_EXT = 1 << 6,
	MAP_LBR_LOW = 1 << 7,
	MAP_LBR_HIGH = 1 << 8,
	MAP_LBR_ARCH = 1 << 9,
	MAP_LBR_AMD = 1 << 10,
};

/* Event select. */
#define SELECT_USR	  BIT(16)
#define SELECT_OS	  BIT(17)
#define SELECT_EDGE	  BIT(18)
#define SELECT_PIN	  BIT(19)
#define SELECT_INT	  BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE	  BIT(22)
#define SELECT_INVERT	  BIT(23)
#define SELECT_EQ	  BIT(36)
#define SELECT_UMASK2	  BITS(47, 40)
#define SELECT_AMD_EVENT  BITS(35, 32)
#define SELECT_AMD_GUEST  BIT(40)
#define SELECT_AMD_HOST	  BIT(41)

/* A fixed counter's four bits in REG_FIXED_CTRL. */
#define FIXED_OS	 BIT(0)
#define FIXED_USR	 BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_INT	 BIT(3)

/* Where the fixed counters start in the global registers. */
#define GLOBAL_FIXED_SHIFT 32

/* Leaf 1's EDX, then its ECX, then the ECX of leaf 0x80000001. */
#define CPUID_DS	    BIT(21)
#define CPUID_DS_64	    BIT(2)
#define CPUID_PDCM	    BIT(15)
#define CPUID_EXTENDED_APIC BIT(3)
#define CPUID_IBS	    BIT(10)

#define MISC_LIMIT_CPUID BIT(22)

#define DEBUGCTL_LBR		 BIT(0)
#define DEBUGCTL_FREEZE_LBR	 BIT(11)
#define DEBUGCTL_FREEZE_COUNTERS BIT(12)
#define DEBUGCTL_FREEZE_IN_SMM	 BIT(14)

/* Which CPUs see one and the same bits of a register. The uncore has the package's registers. */
enum scope { SCOPE_THREAD, SCOPE_CORE, SCOPE_MODULE };

struct reg_spec {
	bool present;
	uint64_t valid;	   /* a write that sets any other bit faults */
	uint64_t writable; /* the bits that a write changes */
	uint64_t reset;
	enum scope scope;
	uint64_t shared; /* the bits that have that scope; the rest are the thread's */
};

struct reg_set {
	unsigned maps;
	unsigned pebs_format; /* 0 without PEBS */
	bool ibs_zen4;	      /* IBS has the extensions of Zen 4 */
	struct {
		enum reg reg;
		uint64_t bits;
	} streamer_off;	       /* all of these stop the L2's prefetcher; none if nothing does */
	unsigned module_cores; /* how many neighbouring cores make a module */
	struct {
		unsigned format; /* 0 without branch records */
		unsigned depth;
		unsigned depths; /* those that software may choose, as in leaf 0x1C */
	} lbr;
	struct reg_spec spec[REG_COUNT];
};

void regs_describe(struct reg_set *set, const struct part *part);
