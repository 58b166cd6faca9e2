#include "lib/x86/prefetch.h"

#include "lib/x86/insn.h"
#include "lib/x86/msr.h"

#define MSR_MISC_FEATURE_CONTROL 0x1a4
#define MSR_AMD_PREFETCH_CONTROL 0xc0000108

/* A set bit turns a prefetcher off. Other bits are preset by firmware, and are kept. */
struct prefetch_switch {
	uint64_t uarchs;
	uint32_t msr;
	uint64_t bits;
};

/*
 * From EDK2's MdePkg/Include/Register/Intel/Msr. Some Silvermont parts fault on the register.
 * Tremont and later E-cores, and AMD before Zen 3, have further prefetchers whose switches are not
 * documented for every part, and half a switch would mislead: they are left out.
 */
static const struct prefetch_switch switches[] = {
	{ UARCH(CORE2), MSR_MISC_ENABLE, BIT(9) | BIT(19) | BIT(37) | BIT(39) },
	{ UARCHS(NEHALEM, COYOTE_COVE), MSR_MISC_FEATURE_CONTROL, MASK(3, 0) },
	{ UARCH(SILVERMONT) | UARCHS(GOLDMONT, GOLDMONT_PLUS), MSR_MISC_FEATURE_CONTROL,
	  BIT(0) | BIT(2) },
	{ UARCH(KNIGHTS), MSR_MISC_FEATURE_CONTROL, BIT(0) | BIT(1) },
};

/* CPUID announces this one. The bits are as in LIKWID's sysFeatures_amd.c. */
static const struct prefetch_switch amd_switch = { .msr = MSR_AMD_PREFETCH_CONTROL, .bits = 0x2f };

static const struct prefetch_switch *find_switch(const struct cpu_info *cpu)
{
	if (cpu_like_amd(cpu) && cpu_has(cpu, FEATURE_PREFETCH_CONTROL))
		return &amd_switch;
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (cpu_is(cpu, switches[i].uarchs))
			return &switches[i];
	return NULL;
}

bool prefetch_set(const struct cpu_info *cpu, enum prefetch wanted, struct msr_log *log)
{
	const struct prefetch_switch *found = find_switch(cpu);
	uint64_t held;

	if (wanted == PREFETCH_AS_FOUND)
		return true;
	if (!found)
		return false;

	const uint64_t set = wanted == PREFETCH_OFF ? found->bits : 0;

	return msr_change_bits(log, found->msr, found->bits, set) && msr_read(found->msr, &held) &&
	       (held & found->bits) == set;
}
