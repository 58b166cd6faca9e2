#include "harness/unit/unit.h"

#include "harness/unit/garbled_cpuid.h"

#include "harness/unit/fake_cpu.h"
#include "harness/unit/trial.h"

#define EXTENDED 0x80000000U

/* These say which registers exist. */
static const uint32_t deciding[] = {
	0, 1, 7, 0xa, 0x23, EXTENDED, 0x80000001, 0x80000007, 0x80000021, 0x80000022,
};

/* The others that detection reads. */
static const uint32_t describing[] = {
	2,	    4,		6,	    0xb,	0x15,	    0x16,	0x18,
	0x1a,	    0x1f,	0x40000000, 0x80000002, 0x80000005, 0x80000006, 0x80000008,
	0x80000019, 0x8000001b, 0x8000001d, 0x8000001e, 0x80000026,
};

static unsigned calls;

/* Evenly spread bits would seldom give a zero, a small count or a full mask. */
static uint32_t random_word(void)
{
	static const uint32_t masks[] = { 0, 0xf, 0xff, 0xffff, ~0U, ~0U, ~0U };
	const uint32_t word = random_next(&trial.noise);

	return one_in(8) ? ~0U : word & PICK(masks);
}

static void fill(struct cpuid_regs *regs)
{
	regs->eax = random_word();
	regs->ebx = random_word();
	regs->ecx = random_word();
	regs->edx = random_word();
}

static uint32_t random_signature(bool amd)
{
	static const uint8_t amd_families[] = {
		0xf, 0x10, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1a
	};
	static const uint8_t other_families[] = { 6, 6, 6, 6, 6, 6, 6, 7, 0xf, 0x12 };
	const unsigned family = amd ? PICK(amd_families) : PICK(other_families);
	const unsigned base = MIN(family, 0xf);

	if (one_in(16))
		return random_word();
	return (family - base) << 20 | base << 8 | (random_next(&trial.noise) & 0xf00ff);
}

/* Only the deciding leaves answer the same twice. A leaf beyond the maximum answers too. */
static void answer_at_random(uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs)
{
	calls++;
	fill(regs);
	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++)
		if (leaf == deciding[i])
			*regs = *fake_leaf(leaf, subleaf);
}

/* Most get a known vendor and a possible width, or detection would end at once. */
void garble_from_nothing(void)
{
	static const char *const vendors[] = {
		"AuthenticAMD", "HygonGenuine", "GenuineIntel", "GenuineIntel",
		"GenuineIntel", "CentaurHauls", "  Shanghai  ",
	};

	const size_t vendor = random_below(&trial.noise, ARRAY_SIZE(vendors));

	fake_cpu_blank(vendors[vendor], 0, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++) {
		const bool has_maximum = !deciding[i] || deciding[i] == EXTENDED;

		for (unsigned subleaf = 0; subleaf < 4; subleaf++)
			if (!has_maximum || one_in(16))
				fill(fake_leaf(deciding[i], subleaf));
	}
	fake_leaf(1, 0)->eax = random_signature(vendor < 2);
	if (!one_in(4)) {
		const unsigned width = 32 + random_below(&trial.noise, 33);

		fake_leaf(0xa, 0)->eax = (random_next(&trial.noise) & 0xff003f07) | width << 16;
	}
	fake_hooks.cpuid_read = answer_at_random;
	calls = 0;
}

static void answer_from_dump(uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs)
{
	calls++;
	fake_hooks.cpuid_read = NULL;
	cpuid_read(leaf, subleaf, regs);
	fake_hooks.cpuid_read = answer_from_dump;
}

static void damage_once(void)
{
	const uint32_t leaf = one_in(2) ? PICK(deciding) : PICK(describing);
	struct cpuid_regs *regs = fake_leaf(leaf, one_in(2) ? 0 : random_below(&trial.noise, 4));
	uint32_t *const words[] = { &regs->eax, &regs->ebx, &regs->ecx, &regs->edx };
	uint32_t *const word = PICK(words);

	switch (random_below(&trial.noise, 12)) {
	case 0:
		*regs = (struct cpuid_regs){ 0 };
		break;
	case 1: /* a list that does not end */
		for (unsigned subleaf = 1; subleaf < 36; subleaf++)
			*fake_leaf(leaf, subleaf) = *fake_leaf(leaf, 0);
		break;
	case 2: /* another part's name, as a hypervisor gives */
		fake_leaf(1, 0)->eax = random_signature(bits(fake_leaf(1, 0)->eax, 11, 8) == 0xf);
		break;
	case 3: /* fewer leaves */
		fake_leaf(leaf & EXTENDED, 0)->eax =
			(leaf & EXTENDED) + random_below(&trial.noise, 0x24);
		break;
	case 4:
	case 5:
		*word = random_word();
		break;
	default:
		*word ^= BIT(random_below(&trial.noise, 32));
	}
}

void garble_dump(const char *path)
{
	/* A hybrid part's dump has up to three CPUs. */
	assert_true(fake_cpu_load(path, random_below(&trial.noise, 3)) || fake_cpu_load(path, 0));
	for (uint64_t left = 1 + random_below(&trial.noise, 10); left; left--)
		damage_once();
	fake_hooks.cpuid_read = answer_from_dump;
	calls = 0;
}

unsigned cpuid_calls(void)
{
	return calls;
}
