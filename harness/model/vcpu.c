/*
 * Does what QEMU's plugin interface cannot, such as writing registers and raising exceptions. It
 * uses QEMU's internal functions and structures, which qemu.h declares.
 */
#include "harness/model/vcpu.h"

#include <dlfcn.h>

#include "harness/model/apic.h"
#include "harness/model/x2apic.h"

/* How far into QEMU's structures to search, in words. Both fields lie well within. */
#define CLASS_WORDS 64
#define STATE_WORDS 8192

#define CR0_PE BIT(0)

struct vcpu *vcpus;
unsigned vcpu_running;

static unsigned vcpu_count;
static const struct vcpu_hooks *listeners;
static const struct qemu_tcg_ops *original_ops;
static struct qemu_tcg_ops hooked_ops;
static GByteArray *reply; /* the GDB stub's */
static void *ecam;	  /* QEMU's region, which answers even while it is not mapped */

static uint64_t read_register(struct qemu_cpu *state, enum qemu_register reg)
{
	uint64_t value = 0;

	x86_cpu_gdb_read_register(state, g_byte_array_set_size(reply, 0), reg);
	memcpy(&value, reply->data, MIN(reply->len, sizeof(value)));
	return value;
}

static struct leaf emulator_cpuid(unsigned index, uint32_t leaf, uint32_t subleaf)
{
	struct leaf out;

	cpu_x86_cpuid(vcpus[index].env, leaf, subleaf, &out.eax, &out.ebx, &out.ecx, &out.edx);
	return out;
}

static uint64_t emulator_control(unsigned index, unsigned number)
{
	/* The stub's numbers skip CR1. */
	return read_register(vcpus[index].state, number ? QEMU_CR0 + number - 1 : QEMU_CR0);
}

static uint64_t emulator_read_memory(uint64_t paddr)
{
	uint64_t value;

	cpu_physical_memory_rw(paddr, &value, sizeof(value), false);
	return value;
}

static uint64_t emulator_clock_ns(void)
{
	return cpu_get_clock();
}

static uint64_t emulator_apic_base(G_GNUC_UNUSED unsigned index)
{
	return cpu_get_apic_base(cpu_get_current_apic());
}

static uint32_t emulator_apic_read(G_GNUC_UNUSED unsigned index, uint32_t offset)
{
	uint64_t value = 0;

	if (!qemu_x2apic_read(offset, &value))
		cpu_physical_memory_rw(QEMU_APIC_ADDRESS + offset, &value, sizeof(uint32_t), false);
	return value;
}

static void emulator_apic_write(G_GNUC_UNUSED unsigned index, uint32_t offset, uint32_t value)
{
	const bool is_register = offset >= APIC_ID && offset < PAGE_SIZE; /* or else a message */

	if (!is_register || !qemu_x2apic_write(offset, value))
		cpu_physical_memory_rw(QEMU_APIC_ADDRESS + offset, &value, sizeof(value), true);
}

static void emulator_write_memory(uint64_t paddr, uint64_t value)
{
	cpu_physical_memory_rw(paddr, &value, sizeof(value), true);
}

static uint64_t emulator_general(unsigned index, enum guest_register reg)
{
	return read_register(vcpus[index].state, (enum qemu_register)reg);
}

static uint32_t emulator_pci_read(uint64_t address, unsigned size)
{
	uint64_t value;

	memory_region_dispatch_read(ecam, address, &value, __builtin_ctz(size), 0);
	return value;
}

static void emulator_pci_write(uint64_t address, unsigned size, uint32_t value)
{
	memory_region_dispatch_write(ecam, address, value, __builtin_ctz(size), 0);
}

bool vcpu_find_pci(void)
{
	ecam = object_resolve_path(QEMU_ECAM_PATH, NULL);
	return ecam;
}

const struct emulator qemu_emulator = {
	emulator_cpuid,	    emulator_control,	emulator_read_memory, emulator_clock_ns,
	emulator_apic_base, emulator_apic_read, emulator_apic_write,  emulator_write_memory,
	emulator_general,   emulator_pci_read,	emulator_pci_write
};

void vcpu_retranslate(unsigned index)
{
	qemu_translate_plainly(&hooked_ops);
	tb_flush(vcpus[index].state);
}

void vcpu_step(unsigned *reason, unsigned value)
{
	/* QEMU has one switch for all vCPUs, so this counts the reasons for it. */
	static int reasons;

	reasons += !!value - !!*reason;
	qemu_set_stepping(reasons);
	*reason = value;
}

static void add_region(void *space, uint64_t address, uint32_t size,
		       const struct qemu_region_ops *ops, void *opaque, int priority)
{
	void *region = g_malloc0(QEMU_REGION_SIZE); /* QEMU's from here on */

	memory_region_init_io(region, NULL, ops, opaque, "pmumodel", size);
	memory_region_add_subregion_overlap(space, address, region, priority);
}

void vcpu_overlay(uint64_t address, uint32_t size, const struct qemu_region_ops *ops, void *opaque)
{
	add_region(get_system_memory(), address, size, ops, opaque, QEMU_ABOVE_APIC);
}

void vcpu_overlay_ports(uint16_t port, uint32_t size, const struct qemu_region_ops *ops)
{
	add_region(get_system_io(), port, size, ops, NULL, QEMU_ABOVE_APIC);
}

void vcpu_overlay_apic(uint32_t offset, uint32_t size, const struct qemu_region_ops *ops)
{
	vcpu_overlay(QEMU_APIC_ADDRESS + offset, size, ops, GUINT_TO_POINTER(offset));
}

static uint64_t read_ones(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t offset,
			  G_GNUC_UNUSED unsigned size)
{
	return UINT64_MAX;
}

static void drop_write(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t offset,
		       G_GNUC_UNUSED uint64_t value, G_GNUC_UNUSED unsigned size)
{
}

static const struct qemu_region_ops no_device = { read_ones, drop_write };

void vcpu_float_bus(uint64_t address, uint32_t size)
{
	add_region(get_system_memory(), address, size, &no_device, NULL, QEMU_BELOW_DEVICES);
}

void vcpu_unmap_apic(void)
{
	vcpu_overlay_apic(APIC_ID, PAGE_SIZE - APIC_ID, &no_device);
}

bool vcpu_enter_x2apic(void)
{
	const uint64_t base = cpu_get_apic_base(cpu_get_current_apic());

	return base & APIC_BASE_X2APIC || qemu_enter_x2apic(base | APIC_BASE_X2APIC);
}

int vcpu_current(void)
{
	struct qemu_cpu *const *current = dlsym(RTLD_DEFAULT, QEMU_CURRENT_CPU);

	for (unsigned index = 0; index < vcpu_count && *current; index++)
		if (vcpus[index].state == *current)
			return (int)index;
	return -1;
}

void vcpu_impersonate(unsigned index)
{
	struct qemu_cpu **current = dlsym(RTLD_DEFAULT, QEMU_CURRENT_CPU);

	*current = vcpus[index].state;
}

unsigned vcpu_translation_ring(void)
{
	struct qemu_cpu *state = vcpus[vcpu_running].state;

	return read_register(state, QEMU_CR0) & CR0_PE ? read_register(state, QEMU_CS) & 3 : 0;
}

uint64_t vcpu_physical_address(unsigned index, uint32_t info, uint64_t vaddr)
{
	const struct qemu_plugin_hwaddr *hwaddr = qemu_plugin_get_hwaddr(info, vaddr);

	if (!hwaddr || hwaddr->is_io)
		return vaddr;

	/* QEMU's look-up is slow, and its answer for a page never changes, so it is cached. */
	const uint64_t host = hwaddr->address / PAGE_SIZE, offset = vaddr % PAGE_SIZE;
	struct known_page *page = &vcpus[index].pages[host % KNOWN_PAGES];

	if (page->host != host)
		*page = (struct known_page){ host, qemu_physical_address(hwaddr) - offset };
	return page->physical + offset;
}

static void notify(void (*hook)(unsigned, uint64_t), const struct qemu_cpu *state)
{
	for (unsigned index = 0; index < vcpu_count; index++)
		if (vcpus[index].state == state)
			hook(index, vcpus[index].env->rip);
}

static void hooked_exec_enter(struct qemu_cpu *state)
{
	for (unsigned index = 0; index < vcpu_count; index++)
		if (vcpus[index].state == state)
			vcpu_running = index;
	original_ops->cpu_exec_enter(state);
}

static void hooked_restore_state(struct qemu_cpu *state, const void *tb, const uint64_t *data)
{
	original_ops->restore_state_to_opc(state, tb, data);
	notify(listeners->unwound, state);
}

static void hooked_do_interrupt(struct qemu_cpu *state)
{
	notify(listeners->exception, state);
	original_ops->do_interrupt(state);
	notify(listeners->delivered, state);
}

static bool hooked_exec_interrupt(struct qemu_cpu *state, int request)
{
	notify(listeners->interrupt, state);

	const int kind = x86_cpu_pending_interrupt(state, request);
	const bool taken = original_ops->cpu_exec_interrupt(state, request);

	if (kind == QEMU_INTERRUPT_HARD || kind == QEMU_INTERRUPT_NMI)
		notify(listeners->interrupted, state);
	return taken;
}

static bool is_tcg_ops(const struct qemu_tcg_ops *ops)
{
	Dl_info image;

	/* Not every word of a class is a pointer: follow only those into a loaded image. */
	return dladdr(ops, &image) && dladdr(ops + 1, &image) &&
	       ops->do_interrupt == x86_cpu_do_interrupt &&
	       ops->cpu_exec_interrupt == x86_cpu_exec_interrupt;
}

/* Points the class, which all vCPUs share, at a copy of its operations with four wrapped. */
static bool hook_class(void **class)
{
	for (unsigned i = 0; i < CLASS_WORDS && !original_ops; i++) {
		if (!is_tcg_ops(class[i]))
			continue;
		original_ops = class[i];
		hooked_ops = *original_ops;
		hooked_ops.cpu_exec_enter = hooked_exec_enter;
		hooked_ops.restore_state_to_opc = hooked_restore_state;
		hooked_ops.do_interrupt = hooked_do_interrupt;
		hooked_ops.cpu_exec_interrupt = hooked_exec_interrupt;
		class[i] = &hooked_ops;
	}
	return original_ops;
}

/*
 * The architectural state starts with RAX, so it is found by writing a value there and searching
 * for it.
 */
static struct qemu_env *find_env(struct qemu_cpu *state)
{
	uint64_t saved = read_register(state, QEMU_RAX), marker = 0x706d7562;
	uint64_t *words = (uint64_t *)state;
	unsigned i = 0;

	x86_cpu_gdb_write_register(state, &marker, QEMU_RAX);
	while (i < STATE_WORDS && words[i] != marker)
		i++;
	x86_cpu_gdb_write_register(state, &saved, QEMU_RAX);
	return i < STATE_WORDS ? (struct qemu_env *)&words[i] : NULL;
}

bool vcpu_attach(unsigned index)
{
	struct qemu_cpu *state = qemu_get_cpu((int)index);

	if (!state || index >= vcpu_count)
		return false;
	if (vcpus[index].state != state)
		vcpus[index] = (struct vcpu){ state, find_env(state) };
	return vcpus[index].env && hook_class(state->class);
}

const char *vcpu_setup(unsigned count, const struct vcpu_hooks *hooks)
{
	static const char *const symbols[] = { QEMU_PRIVATE_SYMBOLS };

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		if (!dlsym(RTLD_DEFAULT, symbols[i]))
			return symbols[i];
	vcpus = g_new0(struct vcpu, count);
	vcpu_count = count;
	listeners = hooks;
	reply = g_byte_array_new();
	return NULL;
}
