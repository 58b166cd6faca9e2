/* AMD's memory controllers on fake MSRs, and those of Intel's clients behind a fake MCHBAR. */
#include "harness/unit/unit.h"

#include <string.h>

#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_devices.h"
#include "harness/unit/one_uncore_event.h"

#define MCHBAR	     0xfedc0000
#define MCHBAR_BYTES (128 * KIB)
#define SECOND_IMC   0x10000

#define UMC_SELECT 0xc0010800
#define UMC_ENABLE BIT(31)

#define READS  "memory-read-bytes"
#define WRITES "memory-write-bytes"

static const struct uncore_member *const member = set.members;
static uint32_t *bridge;
static uint8_t *window;

static void begin_on(const struct event_target *target, const char *name)
{
	open_on(target, name);
	uncore_begin(&set);
}

static uint64_t close_after(uint64_t ticks)
{
	uint64_t lines;

	uncore_end(&set, ticks, &lines);
	uncore_close(&set);
	return lines;
}

static void assert_refused(const struct event_target *target, const char *cause)
{
	begin_on(target, READS);
	close_after(1);
	assert_int_equal(member->status, STATUS_UNSUPPORTED);
	assert_says(member->reason, cause);
}

static bool refuse_write(uint64_t address, size_t bytes, uint64_t *value)
{
	fail_msg("a write to %#lx", address);
	return false;
}

static struct event_target client(enum uarch uarch, unsigned model, uint16_t bridge_id)
{
	const struct event_target target = target_of(uarch);

	cpu_of(&target)->model = model;
	fake_devices_reset();
	fake_device_hooks.write = refuse_write;
	bridge = fake_pci_add(pci_address(0, 0, 0, 0), PCI_VENDOR_INTEL, bridge_id);
	bridge[0x48 / 4] = MCHBAR | 1;
	window = memset(fake_mmio_add(MCHBAR, MCHBAR_BYTES), 1, MCHBAR_BYTES);
	return target;
}

/* The low half of a counter, which starts far from wrapping. */
static uint32_t *lines_at(uint32_t offset)
{
	return (uint32_t *)(window + offset);
}

static void each_client_is_read_where_linux_reads_it(void **state)
{
	static const struct {
		enum uarch uarch;
		unsigned model;
		uint16_t bridge;
		uint32_t reads, writes;
		unsigned controllers;
	} parts[] = {
		{ UARCH_SANDY_BRIDGE, 0x2a, 0x0104, 0x5050, 0x5054, 1 },
		{ UARCH_HASWELL, 0x3c, 0x0c08, 0x5050, 0x5054, 1 },
		{ UARCH_SKYLAKE, 0x9e, 0x3ec2, 0x5050, 0x5054, 1 },
		{ UARCH_SUNNY_COVE, 0x7e, 0x8a12, 0x5050, 0x5054, 1 },
		{ UARCH_SUNNY_COVE, 0xa7, 0x4c43, 0x5050, 0x5054, 1 },
		{ UARCH_SUNNY_COVE, 0x8c, 0x9a14, 0x5058, 0x50a0, 2 },
		{ UARCH_SUNNY_COVE, 0x8d, 0x9a36, 0xd858, 0xd8a0, 2 },
		{ UARCH_GOLDEN_COVE, 0xb7, 0xa700, 0xd858, 0xd8a0, 2 },
		{ UARCH_GRACEMONT, 0x97, 0x4660, 0xd858, 0xd8a0, 2 },
		{ UARCH_REDWOOD_COVE, 0xaa, 0x7d01, 0xd858, 0xd8a0, 2 },
		{ UARCH_LION_COVE, 0xbd, 0x6400, 0xd858, 0xd8a0, 2 },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(parts); i++) {
		const __auto_type part = parts[i / 2];
		const struct event_target target = client(part.uarch, part.model, part.bridge);
		const uint32_t offset = i % 2 ? part.writes : part.reads;

		begin_on(&target, i % 2 ? WRITES : READS);
		*lines_at(offset) += 100;
		*lines_at(offset + SECOND_IMC) += 20;
		assert_int_equal(close_after(1000), part.controllers == 2 ? 120 : 100);
		assert_int_equal(member->status, STATUS_OK);
		assert_int_equal(event.scale, 64);
	}
}

static void a_narrow_counter_may_pass_zero_but_not_come_round(void **state)
{
	const struct event_target target = client(UARCH_SKYLAKE, 0x5e, 0x191f);

	*lines_at(0x5050) = UINT32_MAX;
	begin_on(&target, READS);
	*lines_at(0x5050) += 50;
	*lines_at(0x5054) += 7; /* its neighbour is no upper half */
	assert_int_equal(close_after(4000000000), 50);
	begin_on(&target, READS);
	close_after(5000000000);
	assert_int_equal(member->status, STATUS_OVERFLOW);
}

static void a_controller_that_is_absent_or_has_no_memory_has_a_status(void **state)
{
	for (int byte = 0; byte <= 0xff; byte += 0xff) {
		const struct event_target target = client(UARCH_GRACEMONT, 0xbe, 0x4617);

		memset(window + SECOND_IMC, byte, SECOND_IMC);
		begin_on(&target, READS);
		*lines_at(0xd858) += 100;
		assert_int_equal(close_after(1000), 100);
		assert_int_equal(member->boxes[1].status, STATUS_UNSUPPORTED);
		memset(window, byte, SECOND_IMC);
		assert_refused(&target, "no box");
	}
}

static void only_an_open_window_of_a_known_bridge_is_read(void **state)
{
	struct event_target target = client(UARCH_SKYLAKE, 0x5e, 0x29c0); /* QEMU's Q35 */

	assert_refused(&target, "host bridge");
	target = client(UARCH_SKYLAKE, 0x5e, 0x191f);
	bridge[0x48 / 4] = MCHBAR;
	assert_refused(&target, "not enabled");
	bridge[0x48 / 4] = GIB | 1; /* in RAM */
	assert_refused(&target, "does not point");
}

static struct event_target epyc(uint32_t ebx, uint32_t active)
{
	const struct event_target target = target_of(UARCH_ZEN5);

	cpu_of(&target)->pmu_leaves.amd =
		(struct cpuid_regs){ .eax = 7, .ebx = ebx, .ecx = active };
	fake_cpu_blank("AuthenticAMD", 0x1a, 2, 0);
	for (unsigned i = 0; i < 2 * bits(ebx, 23, 16); i++)
		fake_msr_set(UMC_SELECT + i, i % 2 ? BIT(48) - 5 : 0);
	return target;
}

static void amds_active_controllers_are_numbered_without_gaps_and_start_from_zero(void **state)
{
	/* An EPYC 9655; the same with half its channels; and a part with 64 counters. */
	static const uint32_t leaves[][2] = { { 0x304106, 0xfff },
					      { 0x184106, 0xa59 },
					      { 0x402106, 0xffff } };

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		const struct event_target target = epyc(leaves[i][0], leaves[i][1]);
		const unsigned boxes = count_bits(leaves[i][1]);

		begin_on(&target, WRITES);
		for (unsigned box = 0; box < boxes; box++) {
			assert_int_equal(*fake_msr(UMC_SELECT + 8 * box), UMC_ENABLE | 0x20a);
			assert_int_equal(*fake_msr(UMC_SELECT + 8 * box + 1), 0);
			fake_msr_set(UMC_SELECT + 8 * box + 1, 10);
		}
		assert_int_equal(close_after(1000), 10 * boxes);
		assert_int_equal(member->box_count, boxes);
		assert_int_equal(*fake_msr(UMC_SELECT), 0);
		assert_int_equal(*fake_msr(UMC_SELECT + 1), BIT(48) - 5);
	}
}

static void amds_controllers_need_cpuid_and_must_be_free(void **state)
{
	struct event_target target = epyc(0x004106, 0);

	assert_refused(&target, "CPUID");
	target = epyc(0x084106, 3);
	fake_msr_set(UMC_SELECT + 14, UMC_ENABLE);
	begin_on(&target, READS);
	close_after(1);
	assert_int_equal(member->status, STATUS_BUSY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_client_is_read_where_linux_reads_it),
		cmocka_unit_test(a_narrow_counter_may_pass_zero_but_not_come_round),
		cmocka_unit_test(a_controller_that_is_absent_or_has_no_memory_has_a_status),
		cmocka_unit_test(only_an_open_window_of_a_known_bridge_is_read),
		cmocka_unit_test(
			amds_active_controllers_are_numbered_without_gaps_and_start_from_zero),
		cmocka_unit_test(amds_controllers_need_cpuid_and_must_be_free),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
