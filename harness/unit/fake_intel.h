/* Intel's counters before version 6, on the MSRs of fake_cpu.h. Each test adds its own counting. */
#pragma once

#include "harness/unit/fake_cpu.h"
#include "pmu/caps.h"

/* For a test that puts a PMU together without detection. */
static inline struct pmu_registers intel_registers(void)
{
	return (struct pmu_registers){
		.select = 0x186,
		.select_stride = 1,
		.counter = 0xc1,
		.counter_stride = 1,
		.fixed = 0x309,
		.fixed_stride = 1,
		.fixed_control = 0x38d,
		.global_control = 0x38f,
		.global_status = 0x38e,
		.global_clear = 0x390,
	};
}

/* A hook for WRMSR, with which the global clear acts on the global status. */
static inline bool intel_write_msr(uint32_t address, uint64_t value)
{
	const struct pmu_registers msr = intel_registers();

	if (address == msr.global_clear)
		*fake_msr(msr.global_status) &= ~value;
	else if (fake_msr(address))
		*fake_msr(address) = value;
	return address == msr.global_clear || fake_msr(address);
}

/* A hook for RDPMC. Bit 30 of @index chooses the fixed counters. */
static inline bool intel_read_pmc(uint32_t index, uint64_t *value)
{
	const struct pmu_registers msr = intel_registers();

	return msr_read((index & BIT(30) ? msr.fixed : msr.counter) + (index & ~BIT(30)), value);
}
