/*
 * The registers that a CPU with a given CPUID set may have. This is written from Linux's
 * arch/x86/events and msr-index.h, and takes no table or decoder from the code that it checks.
 */
#pragma once

#include "lib/base.h"

enum msr_access { MSR_UNDOCUMENTED, MSR_READ_ONLY, MSR_WRITABLE };

struct documented {
	uint32_t general, fixed; /* bitmaps of the core's counters */
	size_t count;
	struct documented_range {
		uint32_t first, last;
		enum msr_access access;
	} ranges[160];
};

/* For the set that the fake CPU has now. */
void document_cpu(struct documented *cpu);

enum msr_access documented_access(const struct documented *cpu, uint32_t address);
bool documented_pmc(const struct documented *cpu, uint32_t index);
