/* The parts of a server's uncore that are found by their PCI IDs. */
#pragma once

#include "lib/x86/pci.h"
#include "pmu/uncore/box.h"

/* The package of the function at @address. False if no Ubox says. It needs pci_scan(). */
bool ubox_package(const struct uncore_ubox *ubox, uint64_t address, unsigned *package);

/* As on Cascade Lake-AP. Each die then has a Ubox, and MSRs that only its own cores reach. */
bool has_several_dies(void);

/* The function @wanted of @cpu's package, or NULL. It needs pci_scan(). */
const struct pci_device *devices_find(const struct cpu_info *cpu, const struct uncore_unit *unit,
				      const struct uncore_function *wanted);

/* For BOXES_IN_CAPID. Returns NULL, or why the number is not known. */
const char *devices_count_chas(const struct cpu_info *cpu, const struct uncore_unit *unit,
			       unsigned *count);

box_finder devices_find_functions; /* BOXES_ON_PCI */
box_finder devices_find_channels;  /* BOXES_BEHIND_BARS */

/*
 * Whether the memory controllers' BARs, in the package's function @id, show that no channel has its
 * control at the physical address @control. False if they cannot be read.
 */
bool devices_rule_out_channel(const struct cpu_info *cpu, const struct uncore_unit *unit,
			      uint16_t id, uint64_t control);
