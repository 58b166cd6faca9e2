/*
 * Lays the model's devices over QEMU's memory and ports: AMD's extended APIC registers, the HPET,
 * and the PCI configuration space and memory of the uncore. This file only passes each access on;
 * apic.c, hpet.c and devices.c answer it.
 */
#include "harness/model/overlays.h"

#include "harness/model/apic.h"
#include "harness/model/devices.h"
#include "harness/model/execution.h"
#include "harness/model/plugin.h"

/*
 * edk2's TisPcPresenceCheck() takes all ones here to mean no TPM. QEMU gives zeros, and OVMF then
 * spends 1.5 s, half of its start-up, waiting for an answer.
 */
#define TPM_ADDRESS 0xfed40000

/* PCI's two ports, and the Q35's register that says where its ECAM of 256 buses is. */
enum { CONFIG_ADDRESS_PORT = 0xcf8, CONFIG_DATA_PORT = 0xcfc, PCIEXBAR = 0x60 };

#define CONFIG_ENABLE BIT(31)
#define ECAM_BYTES    BIT(28)

static uint64_t on_apic_read(void *base, uint64_t offset, G_GNUC_UNUSED unsigned size)
{
	const int index = vcpu_current();

	return index < 0
		       ? 0
		       : apic_extended_read(&machine.cpus[index], GPOINTER_TO_UINT(base) + offset);
}

static void on_apic_write(void *base, uint64_t offset, uint64_t value, G_GNUC_UNUSED unsigned size)
{
	const int index = vcpu_current();

	if (index >= 0)
		apic_extended_write(&machine.cpus[index], GPOINTER_TO_UINT(base) + offset, value);
}

/*
 * IBS interrupts through a register that QEMU's APIC lacks. An x2APIC has no registers in memory,
 * but QEMU's would still answer there.
 */
static void map_apic(void)
{
	static const struct qemu_region_ops ops = { on_apic_read, on_apic_write };

	if (machine.options.faults.x2apic) {
		vcpu_unmap_apic();
	} else if (ibs_features(&machine.cpus[0].part)) {
		vcpu_overlay_apic(APIC_VERSION, sizeof(uint32_t), &ops);
		vcpu_overlay_apic(APIC_EXTENDED, APIC_EXTENDED_END - APIC_EXTENDED, &ops);
	}
}

static uint64_t on_hpet_read(G_GNUC_UNUSED void *data, uint64_t offset, G_GNUC_UNUSED unsigned size)
{
	return hpet_read(&machine.hpet, &machine.cpus[vcpu_running], offset);
}

static void on_hpet_write(G_GNUC_UNUSED void *data, uint64_t offset, uint64_t value,
			  G_GNUC_UNUSED unsigned size)
{
	hpet_write(&machine.hpet, &machine.cpus[vcpu_running], offset, value);
	execution_poll_soon();
}

/* @window is the struct address_range of some memory, or NULL for the ECAM. */
static struct device_access device_access(const struct address_range *window, uint64_t offset,
					  unsigned size)
{
	return (struct device_access){ vcpu_running, window ? SPACE_MMIO : SPACE_PCI,
				       window ? window->first + offset : offset, size };
}

/*
 * An access to a box may start the simulation. QEMU cannot translate anew from here, so the first
 * time, the feed starts only at the next trap.
 */
static uint64_t on_device_read(void *window, uint64_t offset, unsigned size)
{
	execution_poll_soon();
	return devices_read(&machine, device_access(window, offset, size));
}

static void on_device_write(void *window, uint64_t offset, uint64_t value, unsigned size)
{
	execution_poll_soon();
	devices_write(&machine, device_access(window, offset, size), value);
}

static const struct qemu_region_ops device_ops = { on_device_read, on_device_write };

/* The firmware chooses the ECAM's place, and can say so only through the ports. */
static void follow_ecam(void)
{
	static bool mapped;
	const uint64_t bar = qemu_emulator.pci_read(PCIEXBAR, sizeof(uint32_t));

	if (mapped || !(bar & BIT(0)))
		return;
	vcpu_overlay(bar & -ECAM_BYTES, ECAM_BYTES, &device_ops, NULL);
	mapped = true;
}

/* Where in the ECAM the data port now leads. False if nowhere. */
static bool port_address(uint64_t *offset)
{
	const uint32_t address = cpu_inl(CONFIG_ADDRESS_PORT);

	*offset += field(address, 23, 8) << 12 | (address & BITS(7, 2));
	return address & CONFIG_ENABLE;
}

static uint64_t on_port_read(G_GNUC_UNUSED void *data, uint64_t offset, unsigned size)
{
	return port_address(&offset) ? on_device_read(NULL, offset, size) : UINT32_MAX;
}

static void on_port_write(G_GNUC_UNUSED void *data, uint64_t offset, uint64_t value, unsigned size)
{
	if (!port_address(&offset))
		return;
	on_device_write(NULL, offset, value, size);
	if (offset == PCIEXBAR)
		follow_ecam();
}

/* Only a part whose boxes are found through PCI needs any of this. */
static void map_devices(void)
{
	static const struct qemu_region_ops port_ops = { on_port_read, on_port_write };

	if (!machine.cpus[0].uncore.shared.boxes->has_pci || !vcpu_find_pci())
		return;
	vcpu_overlay_ports(CONFIG_DATA_PORT, sizeof(uint32_t), &port_ops);
	for (unsigned i = 0; i < machine.cpu_count; i++) {
		const struct boxes *boxes = machine.cpus[i].uncore.shared.boxes;

		for (unsigned j = 0; boxes && j < BOX_MAX_WINDOWS && boxes->windows[j].size; j++)
			vcpu_overlay(boxes->windows[j].first, boxes->windows[j].size, &device_ops,
				     g_memdup2(&boxes->windows[j], sizeof(boxes->windows[j])));
	}
}

void overlays_map(void)
{
	static const struct qemu_region_ops hpet_ops = { on_hpet_read, on_hpet_write };

	vcpu_float_bus(TPM_ADDRESS, PAGE_SIZE);
	vcpu_overlay(HPET_ADDRESS, HPET_BYTES, &hpet_ops, NULL);
	map_apic();
	map_devices();
}
