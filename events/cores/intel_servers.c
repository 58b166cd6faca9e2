/*
 * The uncore units of Intel's servers, from Skylake-SP on: the CHAs, each of which is a slice of
 * the L3 with its home agent; the memory controllers' channels; the UPI links between packages;
 * and the Ubox, whose fixed counter is the uncore's clock.
 *
 * A stray write here can hang the machine, so every address and ID is from Linux's
 * arch/x86/events/intel/uncore_snbep.c, unless a comment names another source. From Sapphire
 * Rapids on, most addresses come from the part's own discovery tables, and a row has only what
 * those leave out.
 */
#include "events/cores/intel_servers.h"

#include "events/cores/intel.h"

/* clang-format off */
#define EVENT_BITS	(MASK(15, 0) | SELECT_EDGE | SELECT_INVERT | SELECT_THRESHOLD)
#define FOUR		0xf
#define FOUR_AND_FIXED	(FOUR | BIT(UNCORE_FIXED))
#define CLOCK_EVENT(code) .has_clock_event = true, .clock_event = (code)
#define FUNCTIONS(...)	.functions = (const struct uncore_function[]){ __VA_ARGS__ }

/* From Sapphire Rapids on a select has no enable bit, and the control's bits swap places. */
#define OLD_BOX(at)	.control = (at), .freeze = BIT(8), .resets = MASK(1, 0), .width = 48,	\
			.enable = SELECT_ENABLE
#define NEW_BOX(at)	.control = (at), .freeze = BIT(0), .resets = MASK(9, 8)
#define DISCOVERED(type) NEW_BOX(0), .box_count = BOXES_DISCOVERED, .discovery_type = (type)

#define OLD_CHA(tid_and_ext, capid)								\
	"uncore_cha", OLD_BOX(0xe00), .select = 0xe01, .count = 0xe08, .filter = 0xe05,		\
	.step = 1, .counters = FOUR, .select_bits = EVENT_BITS | (tid_and_ext), CLOCK_EVENT(0),	\
	.box_count = BOXES_IN_CAPID, FUNCTIONS({ .id = (capid) })
#define OLD_UBOX										\
	"uncore_ubox", .boxes = 1, .select = 0x705, .count = 0x709, .step = 1, .width = 48,	\
	.fixed_select = 0x703, .fixed_count = 0x704, .counters = 3 | BIT(UNCORE_FIXED),		\
	.enable = SELECT_ENABLE, .select_bits = EVENT_BITS & ~SELECT_CMASK(0xe0)

#define IMC		"uncore_imc", .sparse = true, .select_bits = EVENT_BITS
#define MMIO_IMC_FIXED	.access = ACCESS_MMIO, .counters = FOUR_AND_FIXED
#define UPI(ext)										\
	"uncore_upi", .access = ACCESS_PCI, .sparse = true, .optional_boxes = ~0ULL,		\
	.counters = FOUR, .select_bits = EVENT_BITS | UMASK_EXT(ext), CLOCK_EVENT(1)
#define LISTED_UPI(count_, boxes_)								\
	.box_count = BOXES_ON_PCI, .boxes = (boxes_), .select = 0x350, .count = (count_),	\
	.step = 8, .link_status = 0x120
#define FREE_RUNNING(counters_, mc)								\
	"uncore_imc_free_running", UNCORE_FREE_RUNNING, .access = ACCESS_MMIO, .sparse = true,	\
	.box_count = BOXES_BEHIND_BARS, .boxes = 4, .channels = 1,				\
	FUNCTIONS({ .id = (mc) }),								\
	.free_counters = (counters_), .counters = BIT(ARRAY_SIZE(counters_)) - 1, .width = 48,	\
	.select_bits = MASK(15, 0), CLOCK_EVENT(0)

#define DISCOVERED_CHA										\
	"uncore_cha", DISCOVERED(TYPE_CHA), .counters = FOUR, CLOCK_EVENT(1),			\
	.select_bits = EVENT_BITS | BIT(16) | UMASK_EXT(0xffffffff)
#define DISCOVERED_IMC	IMC, DISCOVERED(TYPE_IMC), CLOCK_EVENT(1)
#define DISCOVERED_UPI	UPI(0xffffff), DISCOVERED(TYPE_UPI)
#define DISCOVERED_UBOX	"uncore_ubox", DISCOVERED(TYPE_UBOX), .select_bits = EVENT_BITS
#define KNOWN_CHA	DISCOVERED_CHA, .filter = 0xe, .filters = 1
#define KNOWN_IMC	DISCOVERED_IMC, MMIO_IMC_FIXED, .fixed_select = 0x54, .fixed_count = 0x38

static const struct uncore_ubox skylake_ubox = { 0x2014, .ends_package = false };
static const struct uncore_ubox ice_lake_ubox = { 0x3450, .ends_package = true };
static const struct uncore_ubox sapphire_rapids_ubox = { 0x3250, .ends_package = true };

/*
 * From Linux's drivers/edac/skx_base.c and i10nm_base.c. A discovered box's base is its control,
 * whose own offset is taken off; Granite Rapids' is from src/types.h of Intel's PCM.
 */
static const struct uncore_dimms skylake_dimms = {
	FUNCTIONS({ 0x2040, 10, 0 }, { 0x2044, 10, 4 }, { 0x2048, 11, 0 },
		  { 0x2040, 12, 0 }, { 0x2044, 12, 4 }, { 0x2048, 13, 0 }),
	.dimmmtr = 0x80,
};
static const struct uncore_dimms ice_lake_dimms = { .dimmmtr = 0x2080c, .mcmtr = 0x20ef8 };
static const struct uncore_dimms sapphire_rapids_dimms = {
	.dimmmtr = 0x2080c - 0x22800, .mcmtr = 0x20ef8 - 0x22800,
};
static const struct uncore_dimms granite_rapids_dimms = {
	.dimmmtr = 0x24cc0c - 0x24e800, .mcmtr = 0x24caf8 - 0x24e800,
};

/* The MSRs skip a place after box 17, and boxes 34 to 39 lie below the first. */
static const int16_t ice_lake_cha_bases[40] = {
	0x000, 0x00e, 0x01c, 0x02a, 0x038, 0x046, 0x054, 0x062, 0x070,
	0x07e, 0x08c, 0x09a, 0x0a8, 0x0b6, 0x0c4, 0x0d2, 0x0e0, 0x0ee,
	0x10a, 0x118, 0x126, 0x134, 0x142, 0x150, 0x15e, 0x16c,
	0x17a, 0x188, 0x196, 0x1a4, 0x1b2, 0x1c0, 0x1ce, 0x1dc,
	-0x2a0, -0x292, -0x284, -0x276, -0x268, -0x25a,
};

static const struct free_counter ice_lake_free_counters[] = {
	{ "dclk", 0x10, 0x22b0 },
	{ "read", 0x20, 0x2290 },	{ "write", 0x21, 0x2298 },
	{ "ddrt_read", 0x30, 0x22a0 },	{ "ddrt_write", 0x31, 0x22a8 },
};

static const struct free_counter sapphire_rapids_free_counters[] = {
	{ "dclk", 0x10, 0x22b0 },
	{ "rpq_cycles", 0x20, 0x2318 },	{ "wpq_cycles", 0x21, 0x2320 },
};

const struct uncore_unit server_units[] = {
	{ OLD_CHA(BIT(19), 0x2083), ONLY(SKYLAKE_SP), .ubox = &skylake_ubox,
	  .boxes = 28, .box_step = 0x10, .filters = 2 },
	{ IMC, ONLY(SKYLAKE_SP), .ubox = &skylake_ubox, .access = ACCESS_PCI, OLD_BOX(0xf4),
	  .select = 0xd8, .step = 4, .count = 0xa0, .fixed_select = 0xf0, .fixed_count = 0xd0,
	  .counters = FOUR_AND_FIXED, CLOCK_EVENT(0), .box_count = BOXES_ON_PCI, .boxes = 6,
	  FUNCTIONS({ 0x2042, 10, 2 }, { 0x2046, 10, 6 }, { 0x204a, 11, 2 },
		    { 0x2042, 12, 2 }, { 0x2046, 12, 6 }, { 0x204a, 13, 2 }),
	  .dimms = &skylake_dimms },
	{ UPI(0xffefff), ONLY(SKYLAKE_SP), .ubox = &skylake_ubox, OLD_BOX(0x378),
	  LISTED_UPI(0x318, 3),
	  FUNCTIONS({ 0x2058, 14, 0 }, { 0x2058, 15, 0 }, { 0x2058, 16, 0 }) },
	{ OLD_UBOX, ONLY(SKYLAKE_SP) },

	{ OLD_CHA(BIT(19) | UMASK_EXT(0x3ffffff), 0x345b), ONLY(ICE_LAKE_SP),
	  .ubox = &ice_lake_ubox, .boxes = 40, .box_bases = ice_lake_cha_bases, .filters = 1 },

	/* Linux lists three channels of each controller, but only Ice Lake-D has the third. */
	{ IMC, ONLY(ICE_LAKE_SP), .ubox = &ice_lake_ubox, MMIO_IMC_FIXED, OLD_BOX(0x22800),
	  .select = 0x22840, .step = 4, .count = 0x22808, .fixed_select = 0x22854,
	  .fixed_count = 0x22838, CLOCK_EVENT(0), .box_count = BOXES_BEHIND_BARS,
	  FUNCTIONS({ .id = 0x3451 }), .boxes = 12, .channels = 3, .box_step = 0x4000,
	  .optional_boxes = BIT(2) | BIT(5) | BIT(8) | BIT(11), .dimms = &ice_lake_dimms },
	{ FREE_RUNNING(ice_lake_free_counters, 0x3451), ONLY(ICE_LAKE_SP),
	  .ubox = &ice_lake_ubox },
	{ UPI(0xffffff), ONLY(ICE_LAKE_SP), .ubox = &ice_lake_ubox, OLD_BOX(0x318),
	  LISTED_UPI(0x320, 3), FUNCTIONS({ 0x3441, 2, 1 }, { 0x3441, 3, 1 }, { 0x3441, 4, 1 }) },
	{ OLD_UBOX, ONLY(ICE_LAKE_SP) },

	{ KNOWN_CHA, ONLY(SPR_AND_EMR), .ubox = &sapphire_rapids_ubox },
	{ KNOWN_IMC, ONLY(SPR_AND_EMR), .ubox = &sapphire_rapids_ubox,
	  .dimms = &sapphire_rapids_dimms },
	{ FREE_RUNNING(sapphire_rapids_free_counters, 0x3251), ONLY(SPR_AND_EMR),
	  .ubox = &sapphire_rapids_ubox },

	/* Some of these parts have wrong entries for UPI, so Linux goes by the devices instead. */
	{ UPI(0xffffff), ONLY(SPR_AND_EMR), .ubox = &sapphire_rapids_ubox, NEW_BOX(0x318),
	  .width = 48, LISTED_UPI(0x320, 4),
	  FUNCTIONS({ 0x3241, 1, 1 }, { 0x3241, 2, 1 }, { 0x3241, 3, 1 }, { 0x3241, 4, 1 }) },

	{ KNOWN_CHA, ONLY(XEON_6) },
	{ KNOWN_IMC, ONLY(GNR_AND_SRF), .dimms = &granite_rapids_dimms },
	{ KNOWN_IMC, ONLY(OTHER_XEON_6) },
	{ DISCOVERED_UPI, ONLY(XEON_6) },

	/* The fixed counter, which is the Ubox's clock, is from PCM's src/types.h. */
	{ DISCOVERED_UBOX, ONLY(GNR_AND_SRF), .counters = 3 | BIT(UNCORE_FIXED),
	  .fixed_select = 0xe, .fixed_count = 0xd },
	{ DISCOVERED_UBOX, ONLY(OTHER_XEON_6), .counters = 3 },
	END
};

/* No table says where filters and fixed counters are, so a part that is not known has neither. */
const struct uncore_unit discovered_units[] = {
	{ DISCOVERED_CHA },
	{ DISCOVERED_IMC, .counters = FOUR },
	{ DISCOVERED_UPI },
	{ DISCOVERED_UBOX, .counters = 3 },
	END
};
/* clang-format on */
