/*
 * Finds the boxes of Intel's servers that are PCI functions, or whose number or address such a
 * function holds. Every package has the same functions, on buses that the firmware chooses, and
 * its Ubox says which package those buses belong to. Sub-NUMA clustering does not change that,
 * which is why ACPI's nodes are not used. The registers are from Linux's uncore_snbep.c.
 */
#include "pmu/uncore/devices.h"

/* The Ubox's own node ID, and three bits for each package that give its node ID. */
#define CPUNODEID     0xc0
#define GIDNIDMAP     0xd4
#define MOST_PACKAGES 8

#define CAPID6 0x9c
#define CAPID7 0xa0

#define LINK_IS_TRAINED BIT(4)

/* The memory controllers' common base, and the offset of each from it. */
#define MMIO_BASE	    0xd0
#define MEM_BAR(controller) (0xd8 + 4 * (controller))
#define CONTROLLERS	    4

/* Where a controller's channels can have their controls, from its base. */
#define FIRST_CHANNEL 0x22800
#define CHANNEL_STEP  0x4000
#define CHANNELS      3

#define CPUID_TOPOLOGY_V2 0x1f
#define TOPOLOGY_LEVELS	  8
#define LEVEL_DIE	  5

#define for_each_function(function, id)                                                          \
	for (const struct pci_device *function = pci_next(NULL, PCI_VENDOR_INTEL, id); function; \
	     (function) = pci_next(function, PCI_VENDOR_INTEL, id))

static bool read_package(const struct pci_device *ubox, unsigned *package)
{
	uint32_t node, map;

	if (!pci_read32(ubox->address + CPUNODEID, &node) ||
	    !pci_read32(ubox->address + GIDNIDMAP, &map) || node == UINT32_MAX)
		return false;

	/* The fields of packages that the machine lacks are zero, so the first match holds. */
	for (*package = 0; *package < MOST_PACKAGES; ++*package)
		if (bits(map >> 3 * *package, 2, 0) == bits(node, 2, 0))
			return true;
	return false;
}

bool ubox_package(const struct uncore_ubox *ubox, uint64_t address, unsigned *package)
{
	const struct pci_device *nearest = NULL;

	for_each_function(each, ubox->id) {
		if (pci_segment(each->address) != pci_segment(address))
			continue;
		if (ubox->ends_package ? !nearest && pci_bus(each->address) >= pci_bus(address)
				       : pci_bus(each->address) <= pci_bus(address))
			nearest = each;
	}
	return nearest && read_package(nearest, package);
}

static bool is_ours(const struct cpu_info *cpu, const struct uncore_ubox *ubox,
		    const struct pci_device *function)
{
	unsigned package;

	return ubox_package(ubox, function->address, &package) && package == cpu->topology.package;
}

bool has_several_dies(void)
{
	unsigned shift_below = 0;

	for (unsigned i = 0; i < TOPOLOGY_LEVELS; i++) {
		const struct cpuid_regs level = cpuid_leaf(CPUID_TOPOLOGY_V2, i);

		if (bits(level.ecx, 15, 8) == LEVEL_DIE)
			return bits(level.eax, 4, 0) > shift_below;
		shift_below = bits(level.eax, 4, 0);
	}
	return false;
}

static const char *scan(void)
{
	return has_several_dies() ? "this package has several dies, each with an uncore of its own"
				  : pci_scan();
}

/* A box that was taken for another package's would be missing from a sum, so all must be clear. */
static const char *check_uboxes(const struct cpu_info *cpu, const struct uncore_ubox *ubox)
{
	unsigned ours = 0, package;

	for_each_function(each, ubox->id) {
		if (!read_package(each, &package))
			return "a Ubox does not say which package it is in";
		ours += package == cpu->topology.package;
	}
	if (ours > 1)
		return "several Uboxes say that they are in this package";
	return ours ? NULL : "this package has no Ubox on PCI: the firmware may hide it";
}

/*
 * CAPID6 and CAPID7 have a bit for each CHA that is enabled, and the MSRs number those without
 * gaps. Their function is on the Ubox's bus or a later one, even where the boxes are on earlier
 * ones. Linux reads the first in the machine, and so do we if this package's cannot be told.
 */
const char *devices_count_chas(const struct cpu_info *cpu, const struct uncore_unit *unit,
			       unsigned *count)
{
	const struct uncore_ubox ubox = { unit->ubox->id, .ends_package = false };
	const struct pci_device *capid = NULL;
	const char *refusal = scan();
	uint32_t low, high = 0;

	if (refusal)
		return refusal;
	for_each_function(each, unit->functions->id) {
		if (!capid || is_ours(cpu, &ubox, each))
			capid = each;
	}
	if (!capid || !pci_read32(capid->address + CAPID6, &low) ||
	    (unit->boxes > 32 && !pci_read32(capid->address + CAPID7, &high)))
		return "the PCI device that lists the CHAs is missing: the firmware may hide it";
	*count = count_bits(low & low_bits(unit->boxes)) + count_bits(high);
	return NULL;
}

const struct pci_device *devices_find(const struct cpu_info *cpu, const struct uncore_unit *unit,
				      const struct uncore_function *wanted)
{
	for_each_function(each, wanted->id) {
		const bool in_place = pci_slot(each->address) == wanted->slot &&
				      pci_function(each->address) == wanted->function;

		if ((in_place || unit->box_count != BOXES_ON_PCI) &&
		    is_ours(cpu, unit->ubox, each) &&
		    pci_has_ids(each->address, PCI_VENDOR_INTEL, wanted->id))
			return each;
	}
	return NULL;
}

const char *devices_find_functions(const struct cpu_info *cpu, struct uncore_boxes *boxes)
{
	const struct uncore_unit *unit = boxes->unit;
	const char *refusal = scan() ?: check_uboxes(cpu, unit->ubox);

	for (unsigned number = 0; !refusal && number < unit->boxes; number++) {
		const struct pci_device *found = devices_find(cpu, unit, &unit->functions[number]);
		struct uncore_box *box = box_add(boxes, number, found ? found->address : 0);
		uint32_t status;

		if (!found)
			box->absent = "its PCI device is not there";
		else if (unit->link_status && pci_read32(box->base + unit->link_status, &status))
			box->optional = !(status & LINK_IS_TRAINED);
	}
	return refusal;
}

/* Whether one of the boxes so far is at @base. */
static bool is_taken(const struct uncore_boxes *boxes, uint64_t base)
{
	for (unsigned i = 0; i < boxes->count; i++)
		if (!boxes->box[i].absent && boxes->box[i].base == base)
			return true;
	return false;
}

static uint64_t controller_base(uint32_t common, uint32_t own)
{
	return bits(common, 28, 0) << 23 | bits(own, 10, 0) << 12;
}

const char *devices_find_channels(const struct cpu_info *cpu, struct uncore_boxes *boxes)
{
	const struct uncore_unit *unit = boxes->unit;
	const char *refusal = scan() ?: check_uboxes(cpu, unit->ubox);
	const struct pci_device *found = refusal ? NULL : devices_find(cpu, unit, unit->functions);
	uint32_t common, own;

	if (!found || !pci_read32(found->address + MMIO_BASE, &common))
		return refusal ?: "the memory controllers' PCI device is missing";
	if (common == UINT32_MAX || !bits(common, 28, 0))
		return "the firmware has given the memory controllers no address";

	for (unsigned number = 0; number < unit->boxes; number++) {
		const unsigned controller = number / unit->channels;

		if (!pci_read32(found->address + MEM_BAR(controller), &own))
			return "the memory controllers' PCI device is missing";

		const uint64_t base = controller_base(common, own) +
				      (uint64_t)(number % unit->channels) * unit->box_step;

		/* An offset that was never set leads to another controller, or to none. */
		const bool unset =
			own == UINT32_MAX || (controller && !own) || is_taken(boxes, base);

		box_add(boxes, number, base)->absent =
			unset ? "its memory controller has no address" : NULL;
	}
	return NULL;
}

bool devices_rule_out_channel(const struct cpu_info *cpu, const struct uncore_unit *unit,
			      uint16_t id, uint64_t control)
{
	const struct pci_device *found = devices_find(cpu, unit, &(struct uncore_function){ id });
	uint32_t common, own;

	if (!found || !pci_read32(found->address + MMIO_BASE, &common) || common == UINT32_MAX ||
	    !common)
		return false;
	for (unsigned controller = 0; controller < CONTROLLERS; controller++) {
		if (!pci_read32(found->address + MEM_BAR(controller), &own))
			return false;

		const uint64_t offset = control - controller_base(common, own) - FIRST_CHANNEL;

		if (offset % CHANNEL_STEP == 0 && offset / CHANNEL_STEP < CHANNELS)
			return false;
	}
	return true;
}
