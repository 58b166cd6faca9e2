/*
 * The model's registers against those of real machines. It may be stricter than silicon, but must
 * never take an access that silicon refuses: a driver's mistake would then pass the tests.
 */
#include "harness/model/tests/rig.h"

#include "harness/model/msr.h"
#include "harness/model/tests/probes.h"

static struct probes probes;
static unsigned differences, compared;

static void differ(uint32_t address, const char *what, uint64_t bits)
{
	if (!bits)
		return;
	print_error("%s: MSR %#x: %s (%#lx)\n", probes.name, address, what, bits);
	differences++;
}

/* The bits that the model lets software change, tried one at a time as on the machines. */
static uint64_t accepted_bits(uint32_t address, uint64_t value)
{
	const struct msr msr = msr_find(&cpu.pmu.set, address);
	uint64_t bits = 0;

	for (unsigned bit = 0; bit < 64; bit++) {
		if (msr.kind == MSR_UNCORE ? uncore_write(&cpu, address, 0, value ^ BIT(bit))
					   : msr_accepts(&cpu.pmu.set, msr, value ^ BIT(bit)))
			bits |= BIT(bit);
	}
	return bits;
}

/* Whether the model must have a register that an Intel core of family 6 has. */
static bool is_required(uint32_t address)
{
	switch (address) {
	case 0x34:
	case 0x40 ... 0x47:
	case 0x60 ... 0x67:
	case 0xc1 ... 0xc4:
	case 0x186 ... 0x18d:
	case 0x1a4 ... 0x1a7:
	case 0x1c8 ... 0x1c9:
	case 0x309 ... 0x30b:
	case 0x38d ... 0x391:
	case 0x3f6 ... 0x3f7:
	case 0x4c1 ... 0x4c8:
	case 0x680 ... 0x68f:
	case 0x6c0 ... 0x6df:
	case 0xdc0 ... 0xddf:
		return true;
	case 0x606 ... 0x64d: /* Silvermont's RAPL has another kind of unit, and is not modelled */
		return cpu.part.config.model != 0x37;
	default:
		return false;
	}
}

/* The bits of a register's value that describe the part, and that pmuboot acts on. */
static uint64_t descriptive_bits(uint32_t address)
{
	/* SMM freeze, full width and the LBR format; the PEBS format where it is modelled. */
	if (address == 0x345)
		return BITS(13, 12) | BITS(5, 0) | (cpu.pmu.set.pebs_format ? BITS(11, 6) : 0);
	return address == 0x606 || address == 0xc0010299 ? ~0ULL : 0;
}

static void compare_register(uint32_t address)
{
	const struct sim_config *config = &cpu.part.config;
	const struct probe *row = probe_at(&probes, address);

	if (try_read(OP_RDMSR, address) != COMPLETED) {
		if (row && config->vendor == SIM_INTEL && config->family == 6 &&
		    is_required(address))
			differ(address, "the model lacks it", ~0ULL);
		return;
	}
	if (!row) {
		differ(address, "only the model has it", ~0ULL);
		return;
	}

	const uint64_t value = rdmsr(address);
	/* These say that the model has no BTS or no PEBS, and software writes them back. */
	const uint64_t excused = address == 0x1a0 ? value & BITS(12, 11) : 0;

	differ(address, "only the model takes these bits",
	       accepted_bits(address, value) & row->faults & ~excused);
	differ(address, "these bits read differently",
	       (value ^ row->value) & descriptive_bits(address));
	compared++;
}

static void compare_range(uint32_t first, uint32_t last)
{
	for (uint32_t address = first; address <= last; address++)
		if (msr_find(&cpu.pmu.set, address).kind != MSR_FOREIGN)
			compare_register(address);
}

static void the_model_has_the_registers_of_real_machines(G_GNUC_UNUSED void **state)
{
	glob_t dumps = probed_machines();

	for (size_t i = 0; i < dumps.gl_pathc; i++) {
		probes_load(&probes, dumps.gl_pathv[i]);
		power_on_dump(dumps.gl_pathv[i], "");
		compare_range(0, 0x2fff);
		compare_range(0xc0000000, 0xc0000fff);
		compare_range(0xc0010000, 0xc0011fff);
	}
	globfree(&dumps);
	print_message("%u registers compared\n", compared);
	assert_int_equal(differences, 0);
	assert_true(compared > 20 * PROBED_MACHINES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cpu_test(the_model_has_the_registers_of_real_machines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
