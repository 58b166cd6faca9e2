/* The instructions of lib/x86/insn.h for unit tests: CPUID from a dump and MSRs from a map. */
#pragma once

#include "lib/x86/insn.h"

/* Behaviour for a test to add. Each member that is set replaces the plain fake. */
struct fake_hooks {
	void (*cpuid_read)(uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs);
	bool (*msr_read)(uint32_t address, uint64_t *value);
	bool (*msr_write)(uint32_t address, uint64_t value);
	bool (*pmc_read)(uint32_t index, uint64_t *value); /* plain: always faults */
	uint64_t (*tsc_read)(void);			   /* plain: one tick a read */
	void (*known_loop)(uint64_t trips);		   /* plain: a TSC tick a trip */
};

extern struct fake_hooks fake_hooks;

/* A hook for a CPU that takes every WRMSR and keeps none. */
bool fake_drop_write(uint32_t address, uint64_t value);

/* Forgets every leaf, MSR and hook. */
void fake_reset(void);

/* Each resets, then loads CPU @index of what `cpuid -r` prints. False if it is empty or cut. */
bool fake_cpu_parse(const char *dump, unsigned index);
bool fake_cpu_load(const char *path, unsigned index);

/* Resets to a CPU with a 12-character vendor ID, display numbers, and every other leaf zero. */
void fake_cpu_blank(const char *vendor_id, unsigned family, unsigned model, unsigned stepping);

/*
 * A leaf's registers, for changing; added as zeros if absent. The maximum in leaf 0 stays as it is,
 * and on Intel a leaf beyond it repeats the highest one. IA32_MISC_ENABLE can limit it to 2.
 */
struct cpuid_regs *fake_leaf(uint32_t leaf, uint32_t subleaf);

/* Adds an MSR or changes it. One that was never added faults. */
void fake_msr_set(uint32_t address, uint64_t value);
void fake_msr_remove(uint32_t address);

/* Where an MSR's value is kept, or NULL if it is absent. */
uint64_t *fake_msr(uint32_t address);
