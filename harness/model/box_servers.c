/*
 * Where the boxes of Intel's servers are, and the PCI functions and discovery tables that lead to
 * them. The packages are awkward on purpose, as real ones are: each lacks some box, and Sapphire
 * Rapids' table has both of the errors that Linux works around. How many boxes there are, and the
 * addresses that firmware assigns, are the model's own choice.
 *
 * Sources: Linux arch/x86/events/intel/uncore_{snbep,discovery}.c and
 * drivers/edac/{skx,i10nm}_base.c. The global controls, the fixed counters' reset bit, the UBox
 * from Sapphire Rapids on and Granite Rapids' channels are as in src/types.h of Intel's PCM.
 */
#include "harness/model/box_layout.h"

#define MAX_PACKAGES 8 /* a node ID has three bits */

/* Clear of what OVMF and SeaBIOS give to QEMU's devices. Each package has its own. */
#define CHANNELS_ADDRESS 0xf8000000
#define CHANNELS_SIZE	 0x800000
#define TABLE_ADDRESS	 0x9000000000
#define TABLE_SIZE	 0x8000

/* A discovery table's stride in 64-bit words, and its entries after the global one. */
enum { TABLE_STRIDE = 4, TABLE_UNITS = 128 };
enum unit_type { TYPE_CHA = 0, TYPE_IIO = 1, TYPE_UBOX = 5, TYPE_IMC = 6, TYPE_M2M, TYPE_UPI };

#define ENABLE	    BIT(22)
#define INTERRUPT   BIT(20)
#define UBOX_SELECT (BITS(15, 0) | BOX_RESET | BIT(18) | INTERRUPT | BITS(28, 23))
#define SELECT	    (UBOX_SELECT | BITS(31, 29))

/* Where a box's registers are, from its base address. The last four may be 0. */
struct box_type {
	enum box_kind kind;
	enum space space;
	unsigned counters;
	unsigned control, select, counter;
	unsigned select_stride;
	uint64_t valid; /* in a select, but for the enable bit */
	unsigned fixed_select, fixed_counter;
	unsigned filter;
	uint64_t filter_valid; /* the second register's bits are from bit 32 */
};

#define NO_CONTROL UINT32_MAX

/* clang-format off */
#define SKX_FILTERS (BITS(12, 0) | BITS(26, 17) | BITS(33, 32) | BITS(37, 35) | BITS(63, 41))

static const struct box_type
skx_cha  = { BOX_CHA,  SPACE_MSR,  4, 0, 1, 8, 1, SELECT | BIT(19),
	     .filter = 5, .filter_valid = SKX_FILTERS },
icx_cha  = { BOX_CHA,  SPACE_MSR,  4, 0, 1, 8, 1, SELECT | BIT(19) | BITS(57, 32),
	     .filter = 5, .filter_valid = BITS(8, 0) },
spr_cha  = { BOX_CHA,  SPACE_MSR,  4, 0, 2, 8, 1, SELECT | BIT(16) | BITS(63, 32),
	     .filter = 0xe, .filter_valid = BITS(9, 0) },
skx_imc  = { BOX_IMC,  SPACE_PCI,  4, 0xf4, 0xd8, 0xa0, 4, SELECT, 0xf0, 0xd0 },
icx_imc  = { BOX_IMC,  SPACE_MMIO, 4, 0, 0x40, 8, 4, SELECT, 0x54, 0x38 },
skx_upi  = { BOX_UPI,  SPACE_PCI,  4, 0x378, 0x350, 0x318, 8, SELECT | BITS(43, 32) | BITS(55, 45) },
icx_upi  = { BOX_UPI,  SPACE_PCI,  4, 0, 0x38, 8, 8, SELECT | BITS(55, 32) },
skx_ubox = { BOX_UBOX, SPACE_MSR,  2, NO_CONTROL, 5, 9, 1, UBOX_SELECT },
spr_ubox = { BOX_UBOX, SPACE_MSR,  2, 0, 2, 8, 1, SELECT },
/* These two are only ever listed in a table. */
spr_iio  = { .space = SPACE_MSR, 4, 0, 2, 8 },
spr_m2m  = { .space = SPACE_PCI, 4, 0, 0x30, 8 };
/* clang-format on */

/* The control of a unit that is not modelled. Linux resets them all, and expects no fault. */
static void add_other_control(struct layout *layout, uint32_t msr)
{
	layout_constant(layout, SPACE_MSR, msr, 0)->valid = UINT32_MAX;
}

static void add_control(struct layout *layout, struct box *box, enum space space, uint64_t address)
{
	const struct control_bits *bits = &layout->boxes->box_bits;
	const bool frozen = box_listed(&layout->faults->frozen, box->kind, box->number);
	/* Before Sapphire Rapids, PCM writes ones to these two reserved bits, and Linux zeros. */
	const uint64_t reserved = layout->enable ? BITS(17, 16) : 0;

	box->control =
		layout_reg(layout, (struct box_reg){ space, address, 4, ROLE_CONTROL,
						     bits->freeze | bits->reset_selects |
							     bits->reset_counters | reserved,
						     frozen ? bits->freeze : 0, .box = box });
}

/* The second filter is left letting every request through, so zero is not what to restore. */
static void add_filters(struct layout *layout, struct box *box, uint32_t msr, uint64_t valid)
{
	for (size_t i = 0; i < G_N_ELEMENTS(box->filter) && valid; i++, valid >>= 32)
		box->filter[i] = layout_reg(layout, (struct box_reg){ SPACE_MSR, msr + i, 8,
								      ROLE_FILTER, (uint32_t)valid,
								      i ? 0x3b : 0, .box = box });
}

static void add_box(struct layout *layout, const struct box_type *type, unsigned number,
		    uint64_t base)
{
	struct box *box = layout_box(layout, type->kind, number, layout_share(layout, type->kind));
	const uint64_t stride = type->space == SPACE_MSR ? 1 : 8;

	if (type->control != NO_CONTROL)
		add_control(layout, box, type->space, base + type->control);
	for (uint64_t i = 0; i < type->counters; i++)
		layout_select(layout,
			      layout_counter(layout, box, BOX_GENERAL, type->space,
					     base + type->counter + i * stride, BOX_WIDTH),
			      base + type->select + i * type->select_stride, type->valid,
			      layout->enable);
	if (type->fixed_select)
		layout_select(layout,
			      layout_counter(layout, box, BOX_CLOCK, type->space,
					     base + type->fixed_counter, BOX_WIDTH),
			      base + type->fixed_select, BOX_FIXED_RESET | INTERRUPT, ENABLE);
	add_filters(layout, box, base + type->filter, type->filter_valid);
}

/* The UBox's fixed counter, which its box's control does not reach. */
static void add_clock(struct layout *layout, uint32_t select, uint32_t counter)
{
	struct box *box = layout_box(layout, BOX_UBOX, 0, 0);

	layout_select(layout, layout_counter(layout, box, BOX_CLOCK, SPACE_MSR, counter, BOX_WIDTH),
		      select, INTERRUPT, ENABLE);
}

/* DIMMMTR, for the first of a channel's slots: it is filled. */
static void add_dimm(struct layout *layout, enum space space, uint64_t address)
{
	layout_constant(layout, space, address, BIT(15));
}

/* PCI functions. */

static uint64_t function_at(unsigned bus, unsigned slot, unsigned function)
{
	return bus << 20 | slot << 15 | function << 12;
}

/* @place is a bus of the first of two packages. With more or fewer, the buses are spread alike. */
static unsigned bus_at(const struct layout *layout, unsigned place)
{
	return layout->first_bus + place * layout->buses / 0x80;
}

/* From Ice Lake, the uncore has the last two of its package's buses. */
static unsigned uncore_bus(const struct layout *layout, unsigned number)
{
	return layout->first_bus + layout->buses - 2 + number;
}

/* Returns the address of its configuration space, where all that is not listed reads as zero. */
static uint64_t add_function(struct layout *layout, unsigned bus, unsigned slot, unsigned function,
			     uint32_t device)
{
	const uint64_t base = function_at(bus, slot, function);

	layout_constant(layout, SPACE_PCI, base, device << 16 | 0x8086);
	layout_constant(layout, SPACE_PCI, base + 0x8, 0x08800000); /* a system peripheral */
	layout_constant(layout, SPACE_PCI, base + 0xc, 0x00800000); /* one of several functions */
	layout->boxes->has_pci = true;
	return base;
}

/* CPUNODEID and GIDNIDMAP. Nodes are swapped in pairs, so that only the map gives the package. */
static void add_node_id(struct layout *layout, uint64_t ubox)
{
	uint32_t map = 0;

	for (unsigned package = 0; package < MAX_PACKAGES; package++)
		map |= (package ^ 1) << 3 * package;
	layout_constant(layout, SPACE_PCI, ubox + 0xc0, layout->boxes->package ^ 1);
	layout_constant(layout, SPACE_PCI, ubox + 0xd4, map);
}

/* CAPID6 and CAPID7 have a bit for each working CHA. The MSRs are numbered without the gaps. */
static void add_cha_mask(struct layout *layout, unsigned bus, uint32_t device, uint64_t mask)
{
	const uint64_t pcu = add_function(layout, bus, 30, 3, device);

	add_function(layout, bus, 30, 0, device - 3);
	layout_constant(layout, SPACE_PCI, pcu + 0x9c, (uint32_t)mask);
	layout_constant(layout, SPACE_PCI, pcu + 0xa0, mask >> 32);
}

/* A link's function says whether it has trained, and to which package and port. */
static uint64_t add_link_function(struct layout *layout, unsigned bus, unsigned slot,
				  unsigned function, uint32_t device, unsigned number)
{
	const uint64_t base = add_function(layout, bus, slot, function, device);

	if (layout->packages > 1) {
		layout_constant(layout, SPACE_PCI, base + 0x120, BIT(4));
		layout_constant(layout, SPACE_PCI, base + 0x94,
				(layout->boxes->package + 1) % layout->packages << 16 |
					number << 8);
	}
	return base;
}

/* From Ice Lake. Returns the address of the link's box control. */
static uint64_t add_link(struct layout *layout, unsigned slot, uint32_t device, unsigned number)
{
	const uint64_t control =
		add_link_function(layout, uncore_bus(layout, 0), slot, 1, device, number) + 0x318;

	add_function(layout, uncore_bus(layout, 0), slot, 0, device - 1);
	add_box(layout, &icx_upi, number, control);
	return control;
}

/* From Ice Lake. Returns the address of the function that has the memory controllers' BARs. */
static uint64_t add_ubox_functions(struct layout *layout, uint32_t device)
{
	const uint64_t ubox = add_function(layout, uncore_bus(layout, 0), 0, 0, device);
	const uint64_t bars = add_function(layout, uncore_bus(layout, 0), 0, 1, device + 1);

	if (layout->boxes->design <= BOXES_SPR) /* no source gives a later part's node IDs */
		add_node_id(layout, ubox);
	layout_constant(layout, SPACE_PCI, bars + 0xd0, layout->channels >> 23);
	layout->boxes->windows[0] = (struct address_range){ layout->channels, CHANNELS_SIZE };
	return bars;
}

/*
 * A memory controller of Ice Lake or Sapphire Rapids: its BAR, its two channels @stride bytes
 * apart with a DIMM each, and its free-running clock. Returns the address of the first channel.
 */
static uint64_t add_controller(struct layout *layout, uint64_t bars, uint64_t number,
			       unsigned first_channel, uint64_t stride)
{
	const uint64_t first_page = 0x280 + 0x80 * number, last_page = first_page + 0x7f;
	const uint64_t base = layout->channels + (first_page << 12), channel = base + 0x22800;
	struct box *totals =
		layout_box(layout, BOX_IMC, first_channel, layout->boxes->shares.channels);

	layout_constant(layout, SPACE_PCI, bars + 0xd8 + 4 * number, last_page << 13 | first_page);
	totals->spans = 2;
	if (layout->boxes->design == BOXES_ICX) {
		/* Event 0 is the whole clock, of which its fixed counter has half. */
		layout_free_running(layout, totals, BOX_GENERAL, base + 0x22b0, BOX_WIDTH);
		layout_free_running(layout, totals, BOX_LINES_READ, base + 0x2290, BOX_WIDTH);
		layout_free_running(layout, totals, BOX_LINES_WRITTEN, base + 0x2298, BOX_WIDTH);
	} else {
		layout_free_running(layout, totals, BOX_CLOCK, base + 0x22b0, BOX_WIDTH);
	}
	for (unsigned i = 0; i < 2; i++) {
		add_box(layout, &icx_imc, first_channel + i, channel + i * stride);
		add_dimm(layout, SPACE_MMIO, base + 0x2080c + i * stride);
		layout_constant(layout, SPACE_MMIO, base + 0x20ef8 + i * stride, 0); /* enabled */
	}
	return channel;
}

/* Skylake-SP and Ice Lake-SP. */

static void add_global(struct layout *layout, uint32_t msr, struct control_bits bits)
{
	layout->boxes->global_bits = bits;
	layout->boxes->global = layout_reg(layout, (struct box_reg){ SPACE_MSR, msr, 8, ROLE_GLOBAL,
								     bits.freeze | bits.thaw });
	layout->boxes->msrs = (struct address_range){ 0, 0x4000 };
}

static void begin_undiscovered(struct layout *layout)
{
	layout->enable = ENABLE;
	layout->boxes->box_bits = (struct control_bits){ BIT(8), 0, BIT(0), BIT(1) };
	add_global(layout, 0x700, (struct control_bits){ BIT(63), BIT(61) });
	add_box(layout, &skx_ubox, 0, 0x700);
	add_clock(layout, 0x703, 0x704);
	add_other_control(layout, 0x710); /* the PCU */
}

/* Channel 2 is not there. Channel 5 is, but has no memory, so it gets no share of the lines. */
static void add_skx_channels(struct layout *layout, unsigned bus)
{
	static const struct {
		uint8_t number, slot, function;
		uint16_t device;
	} channels[] = { { 0, 10, 2, 0x2042 },
			 { 1, 10, 6, 0x2046 },
			 { 3, 12, 2, 0x2042 },
			 { 4, 12, 6, 0x2046 },
			 { 5, 13, 2, 0x204a } };

	for (unsigned slot = 8; slot <= 13; slot++)
		add_function(layout, bus, slot, 0, slot < 10 ? 0x2066 : slot % 2 ? 0x2048 : 0x2040);
	for (size_t i = 0; i < G_N_ELEMENTS(channels); i++)
		add_box(layout, &skx_imc, channels[i].number,
			add_function(layout, bus, channels[i].slot, channels[i].function,
				     channels[i].device));
	for (unsigned slot = 10; slot <= 12; slot += 2) {
		add_dimm(layout, SPACE_PCI, function_at(bus, slot, 0) + 0x80);
		add_dimm(layout, SPACE_PCI, add_function(layout, bus, slot, 4, 0x2044) + 0x80);
	}
	layout->boxes->shares.channels--;
}

static void lay_out_skx(struct layout *layout)
{
	const uint32_t chas = 0x02150c8b;
	const unsigned bus[] = { bus_at(layout, 0), bus_at(layout, 0x17), bus_at(layout, 0x3a),
				 bus_at(layout, 0x5d) };
	uint64_t bus_numbers = BIT(63);

	begin_undiscovered(layout);
	for (size_t i = 0; i < G_N_ELEMENTS(bus); i++)
		bus_numbers |= (uint64_t)bus[i] << 8 * i;
	layout_constant(layout, SPACE_MSR, 0x300, bus_numbers);
	add_node_id(layout, add_function(layout, bus[0], 8, 0, 0x2014));
	add_cha_mask(layout, bus[1], 0x2083, chas);
	for (int i = 0; i < __builtin_popcount(chas); i++)
		add_box(layout, &skx_cha, i, 0xe00 + 0x10 * i);
	add_skx_channels(layout, bus[2]);
	for (unsigned link = 0; link < 2; link++)
		add_box(layout, &skx_upi, link,
			add_link_function(layout, bus[3], 14 + link, 0, 0x2058, link));
	for (unsigned stack = 0; stack < 6; stack++) {
		add_other_control(layout, 0xa40 + 0x20 * stack); /* IIO */
		add_other_control(layout, 0xa58 + 0x20 * stack); /* IRP */
	}
}

/* The CHAs' MSRs skip one place after 18 boxes, and go on at a lower address after 34. */
static uint32_t icx_cha_address(unsigned number)
{
	return number < 34 ? 0xe00 + 0xe * (number + (number >= 18)) : 0xb60 + 0xe * (number - 34);
}

/* Linux numbers three channels to a controller. Only two exist, and controller 2 has none. */
static void lay_out_icx(struct layout *layout)
{
	static const uint16_t stacks[] = { 0, 0x20, 0x40, 0x90, 0xb0, 0xd0 };
	const uint64_t chas = 0xefff7ffbfe, bars = add_ubox_functions(layout, 0x3450);
	const unsigned links = layout->model == 0x6c ? 0 : 2; /* Ice Lake-D has one socket */

	begin_undiscovered(layout);
	add_cha_mask(layout, uncore_bus(layout, 1), 0x345b, chas);
	for (int i = 0; i < __builtin_popcountll(chas); i++)
		add_box(layout, &icx_cha, i, icx_cha_address(i));
	for (unsigned controller = 0; controller < 4; controller++) {
		if (controller == 2)
			continue;
		add_function(layout, uncore_bus(layout, 0), 12 + controller, 0, 0x344a); /* M2M */
		add_controller(layout, bars, controller, 3 * controller, 0x4000);
	}
	for (unsigned link = 0; link < links; link++)
		add_link(layout, 2 + link, 0x3441, link);
	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
		add_other_control(layout, 0xa40 + stacks[i]); /* M2PCIe */
		add_other_control(layout, 0xa4a + stacks[i]); /* IRP */
		add_other_control(layout, 0xa50 + stacks[i]); /* IIO */
	}
}

/* From Sapphire Rapids: discovery tables. */

/* Entry 0 is the global one. What is not written reads as all ones. */
static void add_entry(struct layout *layout, uint64_t entry, const uint64_t words[TABLE_STRIDE])
{
	for (uint64_t i = 0; i < TABLE_STRIDE && !layout->faults->no_table; i++)
		layout_constant(layout, SPACE_MMIO, layout->table + 8 * (entry * TABLE_STRIDE + i),
				words[i]);
}

static void list_unit(struct layout *layout, const struct box_type *box, enum unit_type type,
		      unsigned id, uint64_t control)
{
	static const uint64_t access[] = { [SPACE_MSR] = 0, [SPACE_MMIO] = 1, [SPACE_PCI] = 2 };
	const uint64_t shape = box->counters | box->select << 8 | BOX_WIDTH << 16 |
			       box->counter << 24 | access[box->space] << 62;

	add_entry(layout, ++layout->next_unit,
		  (const uint64_t[TABLE_STRIDE]){ shape, control, type | id << 16 });
}

/* Tables mark a unit that is fused off in either of two ways. */
static void list_gaps(struct layout *layout)
{
	add_entry(layout, ++layout->next_unit, (const uint64_t[TABLE_STRIDE]){ 0 });
	layout->next_unit++;
}

/* The table's capability follows one for telemetry, and names a 64-bit BAR other than BAR 0. */
static void add_table_function(struct layout *layout)
{
	const uint64_t base = add_function(layout, bus_at(layout, 0x6a), 3, 1, 0x09a7);
	const struct {
		uint32_t offset, value, writable;
	} words[] = {
		{ 0x004, 0x00100002, 0x0546 }, /* has capabilities; decodes memory */
		/* 64 bits. Linux refuses a table whose BAR is prefetchable. */
		{ 0x018, (uint32_t)layout->table | 0x4, -TABLE_SIZE },
		{ 0x01c, layout->table >> 32, UINT32_MAX },
		{ 0x034, 0x40 },
		{ 0x040, 0x00920010 }, /* PCI Express, so that there is extended space */
		{ 0x100, 0x11010023 }, /* a DVSEC, and where the next is */
		{ 0x104, 0x01018086 },
		{ 0x108, 0x04010002 },
		{ 0x110, 0x00010023 },
		{ 0x114, 0x01018086 },
		{ 0x118, 0x00000001 }, /* performance monitoring... */
		{ 0x11c, 0x00000002 }, /* ...in BAR 2 */
	};

	add_function(layout, bus_at(layout, 0x6a), 3, 0, 0x09a6);
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		layout_constant(layout, SPACE_PCI, base + words[i].offset, words[i].value)->valid =
			words[i].writable;
	layout->boxes->windows[1] = (struct address_range){ layout->table, TABLE_SIZE };
}

/* The table lists @listed CHAs, of which the first @chas exist. */
static void begin_discovered(struct layout *layout, unsigned chas, unsigned listed, uint32_t iio,
			     uint32_t ubox)
{
	const uint32_t global = 0x2ff0;

	layout->boxes->box_bits = (struct control_bits){ BIT(0), 0, BIT(8), BIT(9) };
	add_global(layout, global, (struct control_bits){ BIT(0) });
	add_table_function(layout);
	add_entry(layout, 0,
		  (const uint64_t[TABLE_STRIDE]){ TABLE_STRIDE << 8 | TABLE_UNITS << 16, global });
	for (unsigned i = 0; i < listed; i++) {
		if (i < chas)
			add_box(layout, &spr_cha, i, 0x2000 + 0x10 * i);
		list_unit(layout, &spr_cha, TYPE_CHA, i, 0x2000 + 0x10 * i);
	}
	add_other_control(layout, iio);
	list_unit(layout, &spr_iio, TYPE_IIO, 0, iio);
	add_box(layout, &spr_ubox, 0, ubox);
	list_unit(layout, &spr_ubox, TYPE_UBOX, 0, ubox);
}

/* Links 0, 1 and 3 exist. Sapphire Rapids' table gives the third as link 2, where there is none. */
static void add_spr_links(struct layout *layout, bool wrong_table)
{
	const uint64_t slot = BIT(15);

	for (unsigned link = 0; link < 2; link++)
		list_unit(layout, &icx_upi, TYPE_UPI, link,
			  add_link(layout, 1 + link, 0x3241, link));
	list_unit(layout, &icx_upi, TYPE_UPI, 3 - wrong_table,
		  add_link(layout, 4, 0x3241, 3) - wrong_table * slot);
}

/*
 * Sapphire Rapids' table lists too many CHAs, and an MSR has their true number. On Emerald Rapids
 * the table is right and the MSR reads zero. Both lack memory controller 1.
 */
static void lay_out_spr(struct layout *layout)
{
	const uint64_t chas = 0x20001b5ec, bars = add_ubox_functions(layout, 0x3250);
	const unsigned count = __builtin_popcountll(chas);
	const bool emerald = layout->model == 0xcf;

	begin_discovered(layout, count, emerald ? count : count + 4, 0x3000, 0x2fd0);
	layout_constant(layout, SPACE_MSR, 0x2ffe, emerald ? 0 : count);
	add_cha_mask(layout, uncore_bus(layout, 1), 0x325b, chas);
	add_clock(layout, 0x2fde, 0x2fdf);
	for (unsigned controller = 0; controller < 4; controller++) {
		if (controller == 1) {
			list_gaps(layout);
			continue;
		}

		const uint64_t first =
			add_controller(layout, bars, controller, 2 * controller, 0x8000);
		const uint64_t m2m =
			add_function(layout, uncore_bus(layout, 0), 12 + controller, 0, 0x324a);

		list_unit(layout, &icx_imc, TYPE_IMC, 2 * controller, first);
		list_unit(layout, &icx_imc, TYPE_IMC, 2 * controller + 1, first + 0x8000);
		list_unit(layout, &spr_m2m, TYPE_M2M, controller, m2m + 0x438);
	}
	add_spr_links(layout, !emerald);
}

/*
 * Granite Rapids has more CHAs than a word has bits. Channels 4 and 5 are missing. Linux takes the
 * links from the table alone, so they are put where nothing else would find them. Bit 31 of their
 * addresses is no part of the segment.
 */
static void lay_out_gnr(struct layout *layout)
{
	const unsigned chas = layout->boxes->design == BOXES_GNR ? 66 : 18;

	add_ubox_functions(layout, 0x3250);
	begin_discovered(layout, chas, chas, 0x2900, 0x3ff0);
	layout_constant(layout, SPACE_MSR, 0x3fed, chas);
	add_clock(layout, 0x3ffe, 0x3ffd);
	for (uint64_t channel = 0; channel < 12; channel++) {
		const uint64_t base = layout->channels + 0x24c000 + 0x4000 * channel;
		const uint64_t control = base + 0x2800;

		if (channel == 4)
			list_gaps(layout);
		if (channel == 4 || channel == 5)
			continue;
		add_box(layout, &icx_imc, channel, control);
		add_dimm(layout, SPACE_MMIO, base + 0xc0c);
		layout_constant(layout, SPACE_MMIO, base + 0xaf8, 0); /* enabled */
		list_unit(layout, &icx_imc, TYPE_IMC, channel, control);
	}
	for (unsigned link = 0; link < 4 && layout->model != 0xae; link++) /* as for Ice Lake-D */
		list_unit(layout, &icx_upi, TYPE_UPI, link,
			  add_link(layout, 16 + link, 0x3241, link) | BIT(31));
}

void lay_out_server(struct layout *layout)
{
	static const struct {
		uint8_t model;
		enum box_design design;
		void (*lay_out)(struct layout *layout);
	} servers[] = {
		{ 0x55, BOXES_SKX, lay_out_skx }, { 0x6a, BOXES_ICX, lay_out_icx },
		{ 0x6c, BOXES_ICX, lay_out_icx }, { 0x8f, BOXES_SPR, lay_out_spr },
		{ 0xcf, BOXES_SPR, lay_out_spr }, { 0xad, BOXES_GNR, lay_out_gnr },
		{ 0xae, BOXES_GNR, lay_out_gnr }, { 0xaf, BOXES_SRF, lay_out_gnr },
		{ 0xdd, BOXES_SRF, lay_out_gnr },
	};
	const uint64_t package = layout->boxes->package;

	layout->buses = 256;
	while (layout->buses * layout->packages > 256)
		layout->buses /= 2;
	layout->first_bus = package * layout->buses;
	layout->channels = CHANNELS_ADDRESS + package * CHANNELS_SIZE;
	layout->table = TABLE_ADDRESS + (package << 30);
	for (size_t i = 0; i < G_N_ELEMENTS(servers) && layout->packages <= MAX_PACKAGES; i++) {
		if (servers[i].model != layout->model)
			continue;
		layout->boxes->design = servers[i].design;
		servers[i].lay_out(layout);
	}
}
