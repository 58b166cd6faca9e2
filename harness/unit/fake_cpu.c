#include "harness/unit/fake_cpu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define EXTENDED    0x80000000U
#define HYPERVISOR  0x40000000U
#define GENU	    0x756e6547U /* how GenuineIntel starts */
#define MISC_ENABLE 0x1a0
#define LIMIT_CPUID BIT(22)

struct leaf {
	uint32_t leaf, subleaf;
	struct cpuid_regs regs;
};

struct msr {
	uint32_t address;
	uint64_t value;
};

static struct {
	struct leaf leaves[512];
	struct msr msrs[256];
	size_t leaf_count, msr_count;
	uint64_t tsc;
} machine;

struct fake_hooks fake_hooks;

void fake_reset(void)
{
	machine.leaf_count = 0;
	machine.msr_count = 0;
	machine.tsc = 0;
	fake_hooks = (struct fake_hooks){ 0 };
}

static struct cpuid_regs *find_leaf(uint32_t leaf, uint32_t subleaf)
{
	for (size_t i = 0; i < machine.leaf_count; i++)
		if (machine.leaves[i].leaf == leaf && machine.leaves[i].subleaf == subleaf)
			return &machine.leaves[i].regs;
	return NULL;
}

struct cpuid_regs *fake_leaf(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid_regs *regs = find_leaf(leaf, subleaf);

	if (regs)
		return regs;
	assert_true(machine.leaf_count < ARRAY_SIZE(machine.leaves));
	machine.leaves[machine.leaf_count] = (struct leaf){ .leaf = leaf, .subleaf = subleaf };
	return &machine.leaves[machine.leaf_count++].regs;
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

/* A leaf, a subleaf and four registers, each after a "0x". False if it is less, or has no room. */
static bool parse_leaf(char *line)
{
	uint32_t numbers[6];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		line = strstr(line, "0x");
		if (!line)
			return false;
		numbers[i] = (uint32_t)strtoul(line, &line, 16);
	}
	if (machine.leaf_count == ARRAY_SIZE(machine.leaves))
		return false;
	*fake_leaf(numbers[0], numbers[1]) =
		(struct cpuid_regs){ numbers[2], numbers[3], numbers[4], numbers[5] };
	return true;
}

/* Closes @file, which may be NULL. */
static bool read_dump(FILE *file, unsigned index)
{
	unsigned headings = 0;
	bool whole = true;
	char line[200];

	fake_reset();
	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "CPU", 3))
			headings++;
		else if (MAX(headings, 1) == index + 1 && *line != '#' && strstr(line, "0x"))
			whole &= parse_leaf(line);
	}
	return !fclose(file) && whole && machine.leaf_count;
}

bool fake_cpu_parse(const char *dump, unsigned index)
{
	return read_dump(fmemopen((void *)dump, strlen(dump), "r"), index);
}

bool fake_cpu_load(const char *path, unsigned index)
{
	return read_dump(fopen(path, "r"), index);
}

void fake_cpu_from_corpus(const char *name, unsigned index)
{
	const char *corpus = getenv("CORPUS");
	char path[1024];

	if (!corpus || !*corpus)
		skip();
	(void)snprintf(path, sizeof(path), "%s/cpuid/%s", corpus, name);
	if (!fake_cpu_load(path, index))
		fail_msg("%s has no CPU %u", path, index);
}

static struct cpuid_regs recorded(uint32_t leaf, uint32_t subleaf)
{
	const struct cpuid_regs *regs = find_leaf(leaf, subleaf);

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
		return find_leaf(leaf, 0);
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
