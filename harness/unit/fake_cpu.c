/*
 * Takes the place of lib/x86/insn.S in unit tests. Beyond replaying a dump it imitates what real
 * CPUs do with a leaf that is out of range, and the BIOS option that limits CPUID.
 */
#include "harness/unit/unit.h"

#include "harness/unit/fake_cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scripts/linux/target/cpuid_dump.h"

#define EXTENDED    0x80000000U
#define HYPERVISOR  0x40000000U
#define GENU	    0x756e6547U /* how GenuineIntel starts */
#define MISC_ENABLE 0x1a0
#define LIMIT_CPUID BIT(22)

struct msr {
	uint32_t address;
	uint64_t value;
};

static struct {
	struct cpuid_dump dump;
	struct msr msrs[512];
	size_t msr_count;
	uint64_t tsc;
} machine;

struct fake_hooks fake_hooks;

void fake_reset(void)
{
	machine.dump.count = 0;
	machine.msr_count = 0;
	machine.tsc = 0;
	fake_hooks = (struct fake_hooks){ 0 };
}

struct cpuid_regs *fake_leaf(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid_regs *regs = cpuid_dump_add(&machine.dump, leaf, subleaf);

	assert_non_null(regs);
	return regs;
}

void fake_cpu_blank(const char *vendor_id, unsigned family, unsigned model, unsigned stepping)
{
	unsigned base = MIN(family, 0xf);
	uint32_t id[3];

	memcpy(id, vendor_id, sizeof(id));
	fake_reset();
	*fake_leaf(0, 0) = (struct cpuid_regs){ 0x23, id[0], id[2], id[1] };
	fake_leaf(1, 0)->eax = (family - base) << 20 | (model >> 4) << 16 | base << 8 |
			       (model & 0xf) << 4 | stepping;
	fake_leaf(EXTENDED, 0)->eax = EXTENDED + 0x26;
}

bool fake_cpu_parse(const char *dump, unsigned index)
{
	fake_reset();
	return cpuid_dump_parse(&machine.dump, dump, index);
}

bool fake_cpu_load(const char *path, unsigned index)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t room;

	if (!file)
		return false;

	const bool loaded = getdelim(&text, &room, '\0', file) > 0 && fake_cpu_parse(text, index);

	free(text);
	return !fclose(file) && loaded;
}

static struct cpuid_regs recorded(uint32_t leaf, uint32_t subleaf)
{
	const struct cpuid_regs *regs = cpuid_dump_find(&machine.dump, leaf, subleaf);

	return regs ? *regs : (struct cpuid_regs){ 0 };
}

static uint32_t highest_basic_leaf(void)
{
	const uint64_t *misc = fake_msr(MISC_ENABLE);

	return misc && *misc & LIMIT_CPUID ? MIN(recorded(0, 0).eax, 2) : recorded(0, 0).eax;
}

static bool in_range(uint32_t leaf)
{
	if (leaf >= EXTENDED)
		return leaf <= recorded(EXTENDED, 0).eax;
	if (leaf >= HYPERVISOR)
		return cpuid_dump_find(&machine.dump, leaf, 0);
	return leaf <= highest_basic_leaf();
}

void cpuid_read(uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs)
{
	if (fake_hooks.cpuid_read)
		fake_hooks.cpuid_read(leaf, subleaf, regs);
	else if (in_range(leaf))
		*regs = recorded(leaf, subleaf);
	else if (recorded(0, 0).ebx == GENU)
		*regs = recorded(highest_basic_leaf(), subleaf);
	else
		*regs = (struct cpuid_regs){ 0 };

	if (!leaf && !fake_hooks.cpuid_read)
		regs->eax = highest_basic_leaf();
}

static struct msr *find_msr(uint32_t address)
{
	for (size_t i = 0; i < machine.msr_count; i++)
		if (machine.msrs[i].address == address)
			return &machine.msrs[i];
	return NULL;
}

uint64_t *fake_msr(uint32_t address)
{
	struct msr *msr = find_msr(address);

	return msr ? &msr->value : NULL;
}

void fake_msr_set(uint32_t address, uint64_t value)
{
	struct msr *msr = find_msr(address);

	if (!msr) {
		assert_true(machine.msr_count < ARRAY_SIZE(machine.msrs));
		msr = &machine.msrs[machine.msr_count++];
	}
	*msr = (struct msr){ address, value };
}

void fake_msr_remove(uint32_t address)
{
	struct msr *msr = find_msr(address);

	if (msr)
		*msr = machine.msrs[--machine.msr_count];
}

bool msr_read(uint32_t address, uint64_t *value)
{
	const uint64_t *stored = fake_msr(address);

	if (fake_hooks.msr_read)
		return fake_hooks.msr_read(address, value);
	if (stored)
		*value = *stored;
	return stored;
}

bool msr_write(uint32_t address, uint64_t value)
{
	uint64_t *stored = fake_msr(address);

	if (fake_hooks.msr_write)
		return fake_hooks.msr_write(address, value);
	if (stored)
		*stored = value;
	return stored;
}

bool fake_drop_write(uint32_t address, uint64_t value)
{
	return true;
}

bool pmc_read(uint32_t index, uint64_t *value)
{
	return fake_hooks.pmc_read && fake_hooks.pmc_read(index, value);
}

uint64_t tsc_read(void)
{
	return fake_hooks.tsc_read ? fake_hooks.tsc_read() : ++machine.tsc;
}

void known_loop(uint64_t trips)
{
	if (fake_hooks.known_loop)
		fake_hooks.known_loop(trips);
	else
		machine.tsc += trips;
}
