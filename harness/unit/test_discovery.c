/* Intel's discovery tables: sound ones, each kind of damage, and seeded damage of any kind. */
#include "harness/unit/event_target.h"

#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_discovery.h"
#include "lib/random.h"
#include "pmu/uncore/uncore.h"

#define MSR_CHA_COUNT 0x2ffe

static struct fake_package *const first = &fake_packages[0], *const second = &fake_packages[1];

static const struct uncore_boxes *found(const char *name, unsigned count)
{
	const char *reason;
	const struct uncore_boxes *boxes = fake_discover(name, &reason);

	if (reason)
		fail_msg("%s: %s", name, reason);
	assert_int_equal(boxes->count, count);
	return boxes;
}

static void assert_refused(const char *name, const char *why)
{
	const char *reason;

	fake_discover(name, &reason);
	assert_says(reason, why);
}

static void sound_tables_give_every_box(void **state)
{
	for (enum fake_part part = 0; part < FAKE_PARTS; part++) {
		fake_server(part);

		const struct uncore_box cha = found("uncore_cha", FAKE_CHAS)->box[5];
		const struct uncore_box imc = found("uncore_imc", FAKE_IMCS)->box[3];

		assert_true(cha.number == 5 && cha.access == ACCESS_MSR && cha.base == 0x2050);
		assert_true(cha.select == 2 && cha.count == 8 && cha.step == 1 && cha.width == 48);
		assert_true(cha.global.access == ACCESS_MSR && cha.global.address == 0x2ff0);
		assert_true(imc.access == ACCESS_MMIO && imc.base == 0xc8b2a800);
		assert_true(imc.select == 0x40 && imc.count == 8 && imc.step == 4);
		assert_int_equal(imc.counters,
				 part == FAKE_LATER_PART ? 0xf : BIT(UNCORE_FIXED) | 0xf);
		if (part == FAKE_SAPPHIRE_RAPIDS)
			continue;

		const struct uncore_box upi = found("uncore_upi", FAKE_UPIS)->box[1];

		assert_int_equal(upi.base, pci_address(0, 0x7e, 17, 1) + 0x318);
		assert_true(upi.access == ACCESS_PCI && upi.select == 0x38 && upi.step == 8);
		assert_int_equal(found("uncore_ubox", 1)->box[0].counters,
				 part == FAKE_LATER_PART ? 3 : BIT(UNCORE_FIXED) | 3);
	}
}

static void a_package_gets_its_own_table(void **state)
{
	for (enum fake_part part = 0; part < FAKE_LATER_PART; part++) {
		fake_server(part);
		first->global->layout = UINT64_MAX;
		fake_server_cpu.topology.package = 1;
		assert_int_equal(found("uncore_imc", FAKE_IMCS)->box[0].base, 0xe8aa2800);
		fake_server_cpu.topology.package = 2;
		assert_refused("uncore_imc", "package");
	}
}

static void sapphire_rapids_goes_by_node_ids_and_not_by_order(void **state)
{
	fake_server(FAKE_SAPPHIRE_RAPIDS);
	first->ubox[0xc0 / 4] = 3;
	second->ubox[0xc0 / 4] = 2;
	assert_int_equal(found("uncore_imc", FAKE_IMCS)->box[0].base, 0xe8aa2800);
}

static void a_table_of_no_known_package_is_not_used(void **state)
{
	fake_server(FAKE_GRANITE_RAPIDS);
	first->controllers[0] = second->controllers[0] = UINT32_MAX;
	assert_refused("uncore_imc", "no telling which package");

	/* With one Ubox hidden, the other package's table must not be added to ours. */
	fake_server(FAKE_GRANITE_RAPIDS);
	second->controllers[0] = UINT32_MAX;
	assert_refused("uncore_imc", "no telling which package");

	fake_server(FAKE_SAPPHIRE_RAPIDS);
	first->device[0] = UINT32_MAX;
	assert_refused("uncore_imc", "no discovery table for this package");
}

static void the_tables_of_one_package_are_joined(void **state)
{
	fake_server(FAKE_GRANITE_RAPIDS);

	struct fake_entry *other = fake_second_table(0) + 1;

	/* It takes over one CHA, repeats another, and gives a second channel the number 0. */
	other[0] = first->chas[4];
	first->chas[4].layout = 0;
	other[1] = first->chas[1];
	other[2] = first->imcs[0];
	other[2].control += 64 * MIB;
	for (unsigned i = 0; i < FAKE_CHAS; i++)
		assert_int_equal(found("uncore_cha", FAKE_CHAS)->box[i].base, 0x2000 + 0x10 * i);
	found("uncore_imc", FAKE_IMCS + 1);
	assert_discovery_is_safe();
}

static void dies_with_their_own_msrs_are_refused(void **state)
{
	fake_server(FAKE_LATER_PART);
	*fake_leaf(0x1f, 0) = (struct cpuid_regs){ 1, 2, 0x100, 0 };
	*fake_leaf(0x1f, 1) = (struct cpuid_regs){ 6, 48, 0x201, 0 };
	*fake_leaf(0x1f, 2) = (struct cpuid_regs){ 7, 96, 0x502, 0 };
	assert_refused("uncore_cha", "dies");
	found("uncore_imc", FAKE_IMCS);
}

static void sapphire_rapids_has_its_cha_count_in_an_msr(void **state)
{
	fake_server(FAKE_SAPPHIRE_RAPIDS);
	fake_msr_set(MSR_CHA_COUNT, 0);
	found("uncore_cha", FAKE_CHAS);
	fake_msr_set(MSR_CHA_COUNT, 4);
	assert_int_equal(found("uncore_cha", 4)->box[3].number, 3);
	found("uncore_imc", FAKE_IMCS);
	fake_msr_set(MSR_CHA_COUNT, FAKE_CHAS + 1);
	assert_refused("uncore_cha", "fewer CHAs");

	fake_server(FAKE_GRANITE_RAPIDS);
	fake_msr_set(MSR_CHA_COUNT, 4);
	found("uncore_cha", FAKE_CHAS);
}

static void boxes_that_were_left_out_keep_the_numbers_of_the_rest(void **state)
{
	fake_server(FAKE_GRANITE_RAPIDS);
	first->imcs[2].control = 0;
	memset(&first->imcs[3], 0xff, sizeof(first->imcs[3]));
	assert_int_equal(found("uncore_imc", FAKE_IMCS - 2)->box[2].number, 4);
	first->upis[1].control += pci_address(0, 0, 4, 0);
	assert_non_null(found("uncore_upi", FAKE_UPIS)->box[1].absent);
}

static void an_address_must_be_the_uncores(void **state)
{
	const struct {
		enum uncore_access access;
		uint64_t control;
		const char *why;
	} cases[] = {
		{ ACCESS_MSR, 0x1b0, "not the uncore's" },
		{ ACCESS_MSR, 0x3ff0, "not the uncore's" },
		{ ACCESS_MSR, BIT(32) | 0x2000, "not the uncore's" },
		{ ACCESS_MMIO, 0x100800, "not the uncore's" },
		{ ACCESS_MMIO, 8 * GIB, "not the uncore's" },
		{ ACCESS_MMIO, 0xfee00800, "not the uncore's" },
		{ ACCESS_MMIO, FAKE_ECAM + 0x800, "not the uncore's" },
		{ ACCESS_MMIO, FAKE_CARD - 8, "not the uncore's" },
		{ ACCESS_MMIO, -8ULL, "not the uncore's" },
		{ ACCESS_MMIO, 0xc8aa2804, "cannot be" },
		{ ACCESS_MMIO, 0xc8aaa820, "the same registers" },
		{ ACCESS_PCI, pci_address(0, 0x7e, 16, 1) + 0x10, "not the uncore's" },
		{ ACCESS_PCI, pci_address(0, 0x7e, 16, 1) + 0xff0, "not the uncore's" },
		{ ACCESS_PCI, pci_address(0, 1, 0, 0) + 0x318, "another kind of device" },
		{ ACCESS_PCI, pci_address(5, 1, 0, 0) + 0x318, "MCFG" },
		{ 3, 0xc8aa2800, "not the uncore's" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fake_server(FAKE_LATER_PART);
		first->imcs[0].layout = (uint64_t)cases[i].access << 62 | 0x08304004;
		first->imcs[0].control = cases[i].control;
		assert_refused("uncore_imc", cases[i].why);
		found("uncore_cha", FAKE_CHAS);
	}
	fake_server(FAKE_GRANITE_RAPIDS);
	first->upis[0].control = second->upis[0].control;
	assert_refused("uncore_upi", "another package");
}

/* An entry's other fields cannot lead to another register. */
static void no_flipped_bit_moves_a_register_of_sapphire_rapids(void **state)
{
	fake_server(FAKE_SAPPHIRE_RAPIDS);

	/* Bit 14 leads to where Ice Lake has a second channel, which is allowed. */
	for_each_bit(bit, ~BIT(14)) {
		first->imcs[2].control ^= BIT(bit);
		assert_refused("uncore_imc", "damaged");
		first->imcs[2].control ^= BIT(bit);
	}
	for_each_bit(bit, MASK(63, 62) | MASK(31, 24) | MASK(15, 8)) {
		first->imcs[2].layout ^= BIT(bit);
		first->chas[2].layout ^= BIT(bit);
		assert_refused("uncore_imc", "damaged");
		assert_refused("uncore_cha", "damaged");
		first->imcs[2].layout ^= BIT(bit);
		first->chas[2].layout ^= BIT(bit);
	}
}

static void a_channel_of_granite_rapids_lies_in_line_with_the_others(void **state)
{
	fake_server(FAKE_GRANITE_RAPIDS);
	for_each_bit(bit, MASK(63, 25) | MASK(13, 0)) {
		first->imcs[2].control ^= BIT(bit);
		assert_refused("uncore_imc", "damaged");
		first->imcs[2].control ^= BIT(bit);
	}
}

static void the_bytes_of_a_package_with_hbm_are_not_given(void **state)
{
	static struct uncore_set set;
	const char *reason;

	fake_server(FAKE_SAPPHIRE_RAPIDS);
	assert_false(found("uncore_imc", FAKE_IMCS)->beside_hbm);
	*first->spare = first->imcs[0];
	first->spare->identity = FAKE_HBM;
	found("uncore_imc", FAKE_IMCS);

	const struct event bytes = { .uncore.unit = fake_discover("uncore_imc", &reason)->unit,
				     .scale = LINE_BYTES };

	uncore_add(&set, &bytes, 0);
	uncore_open(&set, &fake_server_cpu);
	assert_says(set.members[0].reason, "HBM");
}

static void numbers_are_distinct_and_bounded(void **state)
{
	fake_server(FAKE_GRANITE_RAPIDS);
	first->chas[1].identity = first->chas[0].identity;
	assert_refused("uncore_cha", "the same number");
	first->chas[1].identity = UNCORE_BOXES << 16;
	assert_refused("uncore_cha", "too high");
}

static void a_doubtful_global_control_is_left_alone(void **state)
{
	fake_server(FAKE_SAPPHIRE_RAPIDS);
	first->global->control = 0x1a0;
	assert_int_equal(found("uncore_cha", FAKE_CHAS)->box[0].global.address, 0);
}

static bool fault_in_table(uint64_t address, size_t bytes)
{
	return address < first->table_address + 100 || address > first->table_address + PAGE_BYTES;
}

static void a_table_that_cannot_be_read_gives_a_reason(void **state)
{
	fake_server(FAKE_SAPPHIRE_RAPIDS);
	fake_device_hooks.read = fault_in_table;
	assert_refused("uncore_cha", "cannot be read");

	fake_server(FAKE_SAPPHIRE_RAPIDS);
	first->global->layout = 1023 << 16 | 255 << 8;
	assert_refused("uncore_cha", "size");
	first->global->layout = 8 << 16 | 2 << 8;
	assert_refused("uncore_cha", "size");
	first->device[0x18 / 4] = 0x100000; /* in RAM */
	assert_refused("uncore_cha", "cannot be read");
	first->device[0x18 / 4] = 0xb5000000; /* where nothing answers */
	assert_refused("uncore_cha", "cannot be read");
	first->device[0x18 / 4] = 0;
	assert_refused("uncore_cha", "no address");
	first->device[0x110 / 4] = 0x10010023; /* the list of capabilities goes round */
	assert_refused("uncore_cha", "no discovery table");
}

static void damage(struct random *random, struct fake_package *package)
{
	uint64_t *words = &package->global->layout;
	const size_t used = &package->spare[1].layout - words;
	uint64_t *word = &words[random_below(random, used)];

	switch (random_below(random, 6)) {
	case 0:
		*word = random_next(random) >> random_below(random, 64);
		break;
	case 1:
		*word = words[random_below(random, used)];
		break;
	case 2:
		*word ^= random_below(random, 256) << 8 * random_below(random, 8);
		break;
	case 3:
		package->device[(random_below(random, 2) ? 0x100 : 0x10) / 4 +
				random_below(random, 12)] ^= BIT(random_below(random, 32));
		break;
	default:
		*word ^= BIT(random_below(random, 64));
	}
}

static void no_damage_leads_outside_the_uncore(void **state)
{
	for (uint64_t seed = 0; seed < 1500; seed++) {
		struct random random = { seed };
		const enum fake_part part = seed % FAKE_PARTS;
		const unsigned package = part == FAKE_LATER_PART ? 0 : seed / FAKE_PARTS % 2;

		fake_server(part);
		fake_server_cpu.topology.package = package;
		for (uint64_t left = 1 + random_below(&random, 8); left; left--)
			damage(&random, &fake_packages[package]);
		assert_discovery_is_safe();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_tables_give_every_box),
		cmocka_unit_test(a_package_gets_its_own_table),
		cmocka_unit_test(sapphire_rapids_goes_by_node_ids_and_not_by_order),
		cmocka_unit_test(a_table_of_no_known_package_is_not_used),
		cmocka_unit_test(the_tables_of_one_package_are_joined),
		cmocka_unit_test(dies_with_their_own_msrs_are_refused),
		cmocka_unit_test(sapphire_rapids_has_its_cha_count_in_an_msr),
		cmocka_unit_test(boxes_that_were_left_out_keep_the_numbers_of_the_rest),
		cmocka_unit_test(an_address_must_be_the_uncores),
		cmocka_unit_test(no_flipped_bit_moves_a_register_of_sapphire_rapids),
		cmocka_unit_test(a_channel_of_granite_rapids_lies_in_line_with_the_others),
		cmocka_unit_test(the_bytes_of_a_package_with_hbm_are_not_given),
		cmocka_unit_test(numbers_are_distinct_and_bounded),
		cmocka_unit_test(a_doubtful_global_control_is_left_alone),
		cmocka_unit_test(a_table_that_cannot_be_read_gives_a_reason),
		cmocka_unit_test(no_damage_leads_outside_the_uncore),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
