/*
 * By its counters alone, a memory channel that the firmware has frozen or hidden looks like an
 * empty one, and a sum without it would look right and be too low. The memory controller knows
 * which slots are filled, so this asks it, as Linux does in drivers/edac/{skx,i10nm}_base.c.
 *
 * SMBIOS lists the DIMMs too, but names their places in free text, which does not lead to a box.
 */
#include "pmu/uncore/dimms.h"

#include "pmu/uncore/devices.h"

#define SLOTS		 2
#define DIMM_PRESENT	 BIT(15)
#define CHANNEL_DISABLED BIT(18)

/* False if nothing answers there. */
static bool read_word(enum uncore_access access, uint64_t address, uint64_t *value)
{
	const struct uncore_register where = { access, address };

	return register_read(where, value) && !register_is_absent(where, *value);
}

static bool has_dimm(const struct uncore_dimms *dimms, enum uncore_access access, uint64_t base)
{
	uint64_t value;

	if (dimms->mcmtr &&
	    (!read_word(access, base + dimms->mcmtr, &value) || value & CHANNEL_DISABLED))
		return false;
	for (uint64_t slot = 0; slot < SLOTS; slot++)
		if (read_word(access, base + dimms->dimmmtr + 4 * slot, &value) &&
		    value & DIMM_PRESENT)
			return true;
	return false;
}

void dimms_find(const struct cpu_info *cpu, struct uncore_boxes *boxes)
{
	const struct uncore_dimms *dimms = boxes->unit->dimms;

	for (unsigned i = 0; dimms && i < boxes->count; i++) {
		struct uncore_box *box = &boxes->box[i];

		if (dimms->functions) {
			const struct pci_device *found =
				devices_find(cpu, boxes->unit, &dimms->functions[box->number]);

			box->has_dimm = found && has_dimm(dimms, ACCESS_PCI, found->address);
		} else if (!box->absent && !box->optional) {
			/* Linux does not read these for an Ice Lake controller's third channel. */
			box->has_dimm = has_dimm(dimms, box->access, box->base);
		}
	}
}
