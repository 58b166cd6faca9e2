/*
 * The servers' boxes against fakes of two packages, whose addresses are written out here from
 * Linux's uncore_snbep.c. A write to any other register fails, and every register must come back.
 */
#include "harness/unit/unit.h"

#include <string.h>

#include "harness/unit/event_target.h"
#include "harness/unit/fake_cpu.h"
#include "harness/unit/fake_devices.h"
#include "pmu/uncore/uncore.h"

#define EN	 SELECT_ENABLE
#define LEFTOVER 0x1200000034 /* in every count */
#define IMC_BASE 0xfb800000ULL

static struct uncore_set set;
static struct event events[8];
static struct cpu_info *cpu;

/* Where a fake box has its registers. Its first counter counts its clock, unless it is frozen. */
static struct fake_box {
	enum uncore_access access;
	uint64_t control, select, count;
	uint64_t freeze, clock;
	bool stopped, locked, takes_only_clock;
} boxes[128], *end;

static struct fake_register {
	void *where;
	size_t bytes;
	uint64_t found;
} registers[2048], *last;

static uint64_t *at(enum uncore_access access, uint64_t address)
{
	if (access == ACCESS_MSR)
		return fake_msr(address);
	return fake_mmio(address + (access == ACCESS_PCI ? FAKE_ECAM : 0));
}

static uint32_t *low_half(const struct fake_box *box, uint64_t address)
{
	return (uint32_t *)at(box->access, address);
}

static uint64_t *count_of(const struct fake_box *box)
{
	return at(box->access, box->count);
}

static void add_register(enum uncore_access access, uint64_t address, size_t bytes, uint64_t value)
{
	if (access == ACCESS_MSR)
		fake_msr_set(address, 0);
	*last = (struct fake_register){ at(access, address), access == ACCESS_MSR ? 8 : bytes };
	memcpy(last->where, &value, last->bytes);
	last++;
}

static struct fake_box *add_box(struct fake_box box, unsigned step)
{
	add_register(box.access, box.control, 4, box.freeze | (box.clock & EN ? 0x30000 : 0));
	for (uint64_t i = 0; i < 4; i++) {
		add_register(box.access, box.select + i * step, step, 0);
		add_register(box.access, box.count + i * (step == 1 ? 1 : 8), 8, LEFTOVER);
	}
	*end = box;
	return end++;
}

static void tick(enum uncore_access access, uint64_t address)
{
	for (struct fake_box *box = boxes; box < end; box++)
		if (box->access == access && box->count == address && !box->stopped &&
		    *low_half(box, box->select) == box->clock &&
		    !(*low_half(box, box->control) & box->freeze))
			++*count_of(box);
}

static bool read_msr(uint32_t address, uint64_t *value)
{
	tick(ACCESS_MSR, address);
	if (fake_msr(address))
		*value = *fake_msr(address);
	return fake_msr(address);
}

static bool read_device(uint64_t address, size_t bytes)
{
	tick(ACCESS_MMIO, address);
	tick(ACCESS_PCI, address - FAKE_ECAM);
	return true;
}

static bool write_device(uint64_t address, size_t bytes, uint64_t *value)
{
	const char *where = fake_mmio(address);

	for (struct fake_box *box = boxes; box < end; box++)
		if (where == (char *)low_half(box, box->select) &&
		    (box->locked || (box->takes_only_clock && *value & EN && *value != box->clock)))
			*value = 0;
	for (const struct fake_register *each = registers; each < last; each++)
		if (where >= (char *)each->where && where < (char *)each->where + each->bytes)
			return true;
	fail_msg("a stray write to %lx", address);
	return false;
}

/* The node IDs are not the packages' numbers. */
static void begin(enum uarch uarch, unsigned model, uint16_t ubox_id, unsigned ubox_bus)
{
	const struct event_target target = target_of(uarch);

	cpu = cpu_of(&target);
	cpu->model = model;
	cpu->topology.package = 1;
	fake_cpu_blank("GenuineIntel", 6, model, 4);
	fake_devices_reset();
	fake_hooks.msr_read = read_msr;
	fake_device_hooks = (struct fake_device_hooks){ read_device, write_device };
	end = boxes;
	last = registers;
	for (unsigned package = 0; package < 2; package++) {
		uint32_t *ubox = fake_pci_add(pci_address(0, ubox_bus + 0x80 * package, 8, 0),
					      0x8086, ubox_id);

		ubox[0xc0 / 4] = package ? 2 : 5;
		ubox[0xd4 / 4] = 2 << 3 | 5;
	}
}

/* Only the second package's functions get boxes, so a write to the first's is a stray one. */
static uint64_t add_function(unsigned bus, unsigned slot, unsigned function, uint16_t id)
{
	fake_pci_add(pci_address(0, bus, slot, function), 0x8086, id);
	fake_pci_add(pci_address(0, bus + 0x80, slot, function), 0x8086, id);
	return pci_address(0, bus + 0x80, slot, function);
}

static void set_config(uint64_t address, uint32_t value)
{
	*(uint32_t *)at(ACCESS_PCI, address) = value;
}

static void add_cha(uint32_t base, unsigned filters)
{
	add_box((struct fake_box){ ACCESS_MSR, base, base + 1, base + 8, BIT(8), EN }, 1);
	for (unsigned i = 0; i < filters; i++)
		add_register(ACCESS_MSR, base + 5 + i, 8, 0x40);
}

static void add_upi(uint64_t function, struct fake_box box)
{
	box.access = ACCESS_PCI;
	box.control += function;
	box.select = function + 0x350;
	box.count += function;
	add_box(box, 8);
	set_config(function + 0x120, BIT(4));
}

enum { SKX_CHA = 0, SKX_IMC = 10, SKX_UPI = 15, SKX_END = 17 };

/* Ten CHAs, five channels without number 2, and two links of the three. */
static void build_skylake(void)
{
	static const uint16_t channels[][3] = {
		{ 10, 2, 0x2042 }, { 10, 6, 0x2046 }, { 12, 2, 0x2042 },
		{ 12, 6, 0x2046 }, { 13, 2, 0x204a },
	};

	begin(UARCH_SKYLAKE, 0x55, 0x2014, 0);
	set_config(add_function(0x17, 30, 3, 0x2083) + 0x9c, 0xf0001ed7);
	for (unsigned box = 0; box < 10; box++)
		add_cha(0xe00 + 0x10 * box, 2);
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		const uint64_t base =
			add_function(0x3a, channels[i][0], channels[i][1], channels[i][2]);

		add_box((struct fake_box){ ACCESS_PCI, base + 0xf4, base + 0xd8, base + 0xa0,
					   BIT(8), EN },
			4);
		add_register(ACCESS_PCI, base + 0xf0, 4, 0);
		add_register(ACCESS_PCI, base + 0xd0, 8, LEFTOVER);
	}
	for (unsigned link = 0; link < 2; link++)
		add_upi(add_function(0x5d, 14 + link, 0, 0x2058),
			(struct fake_box){ .control = 0x378,
					   .count = 0x318,
					   .freeze = BIT(8),
					   .clock = EN | 1 });
}

enum { ICX_CHA = 0, ICX_IMC = 36, ICX_UPI = 42, ICX_END = 45 };

/* 36 CHAs, whose CAPID is on the bus after the Ubox's, and three controllers of two channels. */
static void build_ice_lake(void)
{
	begin(UARCH_SUNNY_COVE, 0x6a, 0x3450, 0x7e);

	const uint64_t capid = add_function(0x7f, 30, 3, 0x345b);
	const uint64_t bars = add_function(0x7e, 0, 1, 0x3451);

	set_config(capid + 0x9c, 0xfffffff0);
	set_config(capid + 0xa0, 0xff);
	for (unsigned box = 0; box < 36; box++)
		add_cha(box < 34 ? 0xe00 + 0xe * (box + (box >= 18)) : 0xb60 + 0xe * (box - 34), 1);
	set_config(bars + 0xd0, IMC_BASE >> 23);
	for (uint64_t i = 0; i < 3; i++) {
		const uint64_t controller = IMC_BASE + (i + 1) * 0x80000;

		set_config(bars + 0xd8 + 4 * i, (i + 1) * 0x80);
		fake_mmio_add(controller + 0x2290, 0x28);
		for (uint64_t base = controller + 0x22800; base < controller + 0x2a800;
		     base += 0x4000) {
			fake_mmio_add(base, 0x60);
			add_box((struct fake_box){ ACCESS_MMIO, base, base + 0x40, base + 8, BIT(8),
						   EN },
				4);
		}
	}
	for (unsigned link = 0; link < 3; link++)
		add_upi(add_function(0x7e, 2 + link, 1, 0x3441),
			(struct fake_box){ .control = 0x318,
					   .count = 0x320,
					   .freeze = BIT(8),
					   .clock = EN | 1 });
}

static void build_sapphire_rapids(void)
{
	begin(UARCH_GOLDEN_COVE, 0x8f, 0x3250, 0x7e);
	for (unsigned link = 0; link < 4; link++)
		add_upi(add_function(0x7e, 1 + link, 1, 0x3241),
			(struct fake_box){
				.control = 0x318, .count = 0x320, .freeze = 1, .clock = 1 });
}

static struct event event_on(const char *name, uint64_t select)
{
	const struct uncore_unit *unit;

	for (size_t i = 0; (unit = uncore_unit_at(cpu, i)); i++)
		if (!strcmp(unit->name, name))
			break;
	assert_non_null(unit);
	return (struct event){ .encodings = { { select } },
			       .uncore = { .unit = unit, .counters = 0xf } };
}

static struct event filtered(uint64_t select, uint64_t filter, uint64_t filter_bits)
{
	struct event event = event_on("uncore_cha", select);

	event.uncore.filter = filter;
	event.uncore.filter_bits = filter_bits;
	return event;
}

static const struct uncore_member *open_events(size_t count)
{
	struct placement placements[ARRAY_SIZE(events)];

	for (struct fake_register *each = registers; each < last; each++)
		memcpy(&each->found, each->where, each->bytes);
	assert_int_equal(uncore_schedule(cpu, events, count, 0, placements), 1);
	set.count = 0;
	for (size_t i = 0; i < count; i++)
		uncore_add(&set, &events[i], placements[i].counter);
	uncore_open(&set, cpu);
	return set.members;
}

static const struct uncore_member *open_one(struct event event)
{
	events[0] = event;
	return open_events(1);
}

static void close_and_check(void)
{
	uncore_close(&set);
	for (const struct fake_register *each = registers; each < last; each++)
		assert_memory_equal(each->where, &each->found, each->bytes);
}

/* A run in which each box that has not stopped gains 7. */
static uint64_t run(unsigned first, unsigned limit)
{
	uint64_t values[UNCORE_SET_EVENTS];

	uncore_begin(&set);
	for (unsigned i = first; i < limit; i++)
		*count_of(&boxes[i]) += boxes[i].stopped ? 0 : 7;
	uncore_end(&set, 1000, values);
	return values[0];
}

static void expect_status(struct event event, enum status status, const char *reason)
{
	const struct uncore_member *member = open_one(event);

	run(0, 0);
	assert_int_equal(member->status, status);
	assert_says(member->reason, reason);
	close_and_check();
}

static void every_unit_is_thawed_programmed_summed_and_restored(void **state)
{
	static const struct {
		void (*build)(void);
		const char *unit;
		uint64_t select, enable;
		unsigned first, limit, listed;
	} rows[] = {
		{ build_skylake, "uncore_cha", 0x0350, EN, SKX_CHA, SKX_IMC, 10 },
		{ build_skylake, "uncore_imc", 0x0304, EN, SKX_IMC, SKX_UPI, 6 },
		{ build_skylake, "uncore_upi", 0x100000e04, EN, SKX_UPI, SKX_END, 3 },
		{ build_ice_lake, "uncore_cha", 0xc817fe00000135, EN, ICX_CHA, ICX_IMC, 36 },
		{ build_ice_lake, "uncore_imc", 0x0f04, EN, ICX_IMC, ICX_UPI, 12 },
		{ build_ice_lake, "uncore_upi", 0x100000e04, EN, ICX_UPI, ICX_END, 3 },
		{ build_sapphire_rapids, "uncore_upi", 0x100000e04, 0, 0, 4, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		rows[i].build();

		const struct uncore_member *member =
			open_one(event_on(rows[i].unit, rows[i].select));
		const unsigned present = rows[i].limit - rows[i].first;
		unsigned counted = 0;

		if (member->status != STATUS_OK)
			fail_msg("row %zu: %s", i, member->reason);
		for (const struct fake_box *box = boxes + rows[i].first;
		     box < boxes + rows[i].limit; box++) {
			assert_int_equal(*at(box->access, box->select),
					 rows[i].select | rows[i].enable);
			assert_int_equal(*low_half(box, box->control),
					 rows[i].enable ? 0x30000 : 0);
		}
		assert_int_equal(run(rows[i].first, rows[i].limit), 7 * present);
		assert_int_equal(member->box_count, rows[i].listed);
		for (unsigned n = 0; n < member->box_count; n++) {
			assert_int_equal(member->boxes[n].number, n);
			counted +=
				member->boxes[n].status == STATUS_OK && member->boxes[n].gain == 7;
			assert_int_equal(member->boxes[n].status != STATUS_OK,
					 member->boxes[n].absent);
		}
		assert_int_equal(counted, present);
		close_and_check();
	}
}

static void one_box_is_counted_alone_and_an_absent_one_has_a_status(void **state)
{
	build_skylake();

	struct event event = event_on("uncore_imc", 0x0304);

	event.uncore.one_box = true;
	event.uncore.box = 3;
	open_one(event);
	assert_int_equal(*low_half(&boxes[SKX_IMC], boxes[SKX_IMC].select), 0);
	assert_int_equal(run(SKX_IMC + 2, SKX_IMC + 3), 7);
	close_and_check();
	event.uncore.box = 2;
	expect_status(event, STATUS_UNSUPPORTED, "not there");
	event.uncore.box = 6;
	expect_status(event, STATUS_UNSUPPORTED, "no box of that number");
}

static void a_box_in_use_is_left_alone_and_spoils_the_sum(void **state)
{
	build_skylake();
	fake_msr_set(0xe34, EN | 0x11);

	const struct uncore_member *member = open_one(event_on("uncore_cha", 0x0350));

	assert_true(*fake_msr(0xe30) & BIT(8) && !*fake_msr(0xe31));
	run(SKX_CHA, SKX_CHA + 3);
	assert_int_equal(member->status, STATUS_BUSY);
	assert_int_equal(member->boxes[3].status, STATUS_BUSY);
	assert_true(member->boxes[2].status == STATUS_OK && member->boxes[2].gain == 7);
	close_and_check();

	/* From Sapphire Rapids on there is no enable bit. */
	build_sapphire_rapids();
	set_config(boxes[1].select + 24, 0x0f02);
	expect_status(event_on("uncore_upi", 0x0f03), STATUS_BUSY, "firmware");
}

static void a_frozen_box_never_counts_zero(void **state)
{
	build_skylake();
	boxes[SKX_CHA + 9].stopped = true;
	expect_status(event_on("uncore_cha", 0x0350), STATUS_STUCK, "frozen");

	/* A channel without a DIMM takes nothing from the sum, and one that wakes up is in it. */
	boxes[SKX_IMC].stopped = true;

	const struct uncore_member *member = open_one(event_on("uncore_imc", 0x0304));

	assert_int_equal(run(SKX_IMC, SKX_UPI), 4 * 7);
	assert_int_equal(member->boxes[0].status, STATUS_STUCK);
	boxes[SKX_IMC].stopped = false;
	assert_int_equal(run(SKX_IMC, SKX_UPI), 5 * 7);
	assert_true(run(0, 0) == 0 && member->status == STATUS_OK);
	close_and_check();

	for (unsigned i = SKX_IMC; i < SKX_UPI; i++)
		boxes[i].stopped = true;
	expect_status(event_on("uncore_imc", 0x0304), STATUS_STUCK, "froze");
}

static void a_sum_is_never_without_a_channel_that_has_a_dimm(void **state)
{
	build_skylake();
	set_config(add_function(0x3a, 12, 4, 0x2044) + 0x84, BIT(15));
	boxes[SKX_IMC + 3].stopped = true;
	expect_status(event_on("uncore_imc", 0x0304), STATUS_STUCK, "frozen");

	/* Channel 2 has no function for its counters. */
	build_skylake();
	set_config(add_function(0x3a, 11, 0, 0x2048) + 0x80, BIT(15));
	expect_status(event_on("uncore_imc", 0x0304), STATUS_UNSUPPORTED, "has a DIMM");

	/* The second channel of the first controller. Once disabled, its DIMM does not matter. */
	build_ice_lake();

	uint32_t *channel = fake_mmio_add(IMC_BASE + 0x80000 + 0x24000, 0x1000);

	channel[0x80c / 4] = BIT(15);
	boxes[ICX_IMC + 1].stopped = true;
	expect_status(event_on("uncore_imc", 0x0f04), STATUS_STUCK, "frozen");
	channel[0xef8 / 4] = BIT(18);
	open_one(event_on("uncore_imc", 0x0f04));
	assert_int_equal(run(ICX_IMC, ICX_UPI), 5 * 7);
	close_and_check();
}

static void only_a_link_that_is_down_may_ignore_writes(void **state)
{
	build_skylake();
	boxes[SKX_UPI + 1].locked = true;
	expect_status(event_on("uncore_upi", 0x0f02), STATUS_UNSUPPORTED, "do not hold");
	set_config(pci_address(0, 0xdd, 15, 0) + 0x120, 0);
	open_one(event_on("uncore_upi", 0x0f02));
	assert_int_equal(run(SKX_UPI, SKX_UPI + 1), 7);
	close_and_check();
}

static void a_refused_encoding_is_not_blamed_on_the_registers(void **state)
{
	build_skylake();
	boxes[SKX_UPI + 1].takes_only_clock = true;
	expect_status(event_on("uncore_upi", 0x0f02), STATUS_UNSUPPORTED, "refused this encoding");
}

static void nothing_is_written_unless_the_package_is_certain(void **state)
{
	const uint64_t ubox = pci_address(0, 0x80, 8, 0);

	build_skylake();
	set_config(ubox + 0xc0, 7);
	expect_status(event_on("uncore_imc", 0x0304), STATUS_UNSUPPORTED, "which package");
	set_config(ubox + 0xc0, 5);
	expect_status(event_on("uncore_imc", 0x0304), STATUS_UNSUPPORTED, "no Ubox");
	cpu->topology.package = 0;
	expect_status(event_on("uncore_imc", 0x0304), STATUS_UNSUPPORTED, "several Uboxes");

	build_skylake();
	fake_leaf(0, 0)->eax = 0x1f;
	*fake_leaf(0x1f, 0) = (struct cpuid_regs){ .eax = 6, .ecx = 2 << 8 };
	*fake_leaf(0x1f, 1) = (struct cpuid_regs){ .eax = 7, .ecx = 5 << 8 };
	expect_status(event_on("uncore_cha", 0x0350), STATUS_UNSUPPORTED, "dies");

	begin(UARCH_SKYLAKE, 0x55, 0x2014, 0);
	expect_status(event_on("uncore_cha", 0x0350), STATUS_UNSUPPORTED, "lists the CHAs");
	expect_status(event_on("uncore_upi", 0x0f02), STATUS_UNSUPPORTED, "no box of its unit");

	build_ice_lake();
	set_config(pci_address(0, 0xff, 30, 3) + 0xa0, 0x1fff);
	expect_status(event_on("uncore_cha", 0x0350), STATUS_UNSUPPORTED, "more boxes");
	set_config(pci_address(0, 0xfe, 0, 1) + 0xd0, 0);
	expect_status(event_on("uncore_imc", 0x0f04), STATUS_UNSUPPORTED, "no address");
}

static void events_share_a_pass_only_if_their_filters_agree(void **state)
{
	struct placement placements[4];

	build_skylake();
	events[0] = filtered(0x0334, 0x1e20000, MASK(26, 17));
	events[1] = filtered(0x2135, 0x4043300000000, MASK(63, 32));
	events[2] = filtered(0x2136, 0x4043300000000, MASK(63, 32));
	events[2].uncore.counters = 1;
	events[3] = filtered(0x2135, 0x4003300000000, MASK(63, 32));
	assert_int_equal(uncore_schedule(cpu, events, 4, 0, placements), 2);
	assert_true(placements[2].pass == 0 && placements[2].counter == 0 &&
		    placements[3].pass == 1);

	open_events(3);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(set.members[i].status, STATUS_OK);
	assert_true(*fake_msr(0xe95) == 0x1e20000 && *fake_msr(0xe96) == 0x40433);
	close_and_check();
}

/* Its fixed counter is the one that ticks. */
static struct fake_box *add_ubox(void)
{
	for (uint32_t address = 0x703; address <= 0x70a; address++)
		add_register(ACCESS_MSR, address, 8, address == 0x704 ? LEFTOVER : 0);
	*end = (struct fake_box){ ACCESS_MSR, 0x703, 0x703, 0x704, .clock = EN };
	return end++;
}

static void a_unit_without_a_clock_event_has_another_clock(void **state)
{
	build_ice_lake();

	struct fake_box *ubox = add_ubox();
	struct event event = event_on("uncore_ubox", 0x0442);

	open_one(event);
	assert_true(*fake_msr(0x705) == (EN | 0x0442) && !*fake_msr(0x703));
	assert_true(run(0, 0) == 0 && set.members->status == STATUS_OK);
	close_and_check();
	ubox->stopped = true;
	expect_status(event, STATUS_STUCK, "frozen");

	event = event_on("uncore_imc_free_running", 0x20ff);
	event.uncore.counters = BIT(1);
	expect_status(event, STATUS_STUCK, "stands still");
}

static void fixed_and_free_running_counters_are_read(void **state)
{
	uint64_t values[2];

	build_ice_lake();
	add_ubox()->stopped = true;
	events[0] = event_on("uncore_ubox", 0xff);
	events[0].uncore.counters = BIT(UNCORE_FIXED);
	events[1] = event_on("uncore_imc_free_running", 0x21ff);
	events[1].uncore.counters = BIT(2);
	open_events(2);
	assert_int_equal(*fake_msr(0x703), EN);
	uncore_begin(&set);
	*fake_msr(0x704) += 900;
	for (uint64_t i = 1; i <= 3; i++)
		*at(ACCESS_MMIO, IMC_BASE + i * 0x80000 + 0x2298) += i;
	uncore_end(&set, 1000, values);
	assert_true(values[0] == 900 && values[1] == 6);
	run(0, 0);
	assert_int_equal(set.members[0].status, STATUS_STUCK);
	close_and_check();
}

static bool keep_global_control(uint32_t address, uint64_t value)
{
	if (address != 0x2ff0)
		*fake_msr(address) = value;
	return true;
}

static void the_tables_global_freeze_is_lifted_and_put_back(void **state)
{
	const struct uncore_box box = { .base = 0x2000,
					.select = 2,
					.count = 8,
					.step = 1,
					.counters = 0xf,
					.width = 48,
					.global = { ACCESS_MSR, 0x2ff0 } };
	struct box_counter counter;

	build_sapphire_rapids();
	add_box((struct fake_box){ ACCESS_MSR, 0x2000, 0x2002, 0x2008, .freeze = 1, .clock = 1 },
		1);
	fake_msr_set(0x2ff0, 1);

	const struct counter_setting setting = { event_on("uncore_cha", 0).uncore.unit, 0, 0x0350 };

	counter_probe(&counter, &box, &setting);
	counter_program(&counter, &setting, &set.log);
	assert_true(counter.status == STATUS_OK && counter.clock_moved);
	assert_true(!*fake_msr(0x2ff0) && !*fake_msr(0x2000) && *fake_msr(0x2002) == 0x0350);
	register_undo_to(&set.log, 0);
	assert_true(*fake_msr(0x2ff0) == 1 && *fake_msr(0x2000) == 1 && !*fake_msr(0x2002));

	fake_hooks.msr_write = keep_global_control;
	counter_program(&counter, &setting, &set.log);
	assert_int_equal(counter.status, STATUS_UNSUPPORTED);
	register_undo_to(&set.log, 0);
}

static unsigned reads_before_carry;

static bool carry_while_reading(uint64_t address, size_t bytes)
{
	if (!reads_before_carry--)
		*count_of(&boxes[SKX_IMC]) += 2;
	return true;
}

static void a_carry_between_the_halves_of_a_count_is_harmless(void **state)
{
	build_skylake();
	fake_device_hooks.read = carry_while_reading;
	for (unsigned reads = 0; reads < 5; reads++) {
		const struct uncore_register count = { ACCESS_PCI, boxes[SKX_IMC].count, true };
		uint64_t value;

		*count_of(&boxes[SKX_IMC]) = 0x4ffffffff;
		reads_before_carry = reads;
		assert_true(register_read(count, &value));
		assert_in_range(value, 0x4ffffffff, 0x500000001);
	}
}

static void a_box_that_vanishes_gives_a_status(void **state)
{
	uint64_t value;

	build_ice_lake();

	const struct uncore_member *member = open_one(event_on("uncore_imc", 0x0f04));

	uncore_begin(&set);
	*count_of(&boxes[ICX_IMC + 1]) = ~0ULL;
	uncore_end(&set, 1000, &value);
	assert_says(member->reason, "stopped answering");
	close_and_check();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_unit_is_thawed_programmed_summed_and_restored),
		cmocka_unit_test(one_box_is_counted_alone_and_an_absent_one_has_a_status),
		cmocka_unit_test(a_box_in_use_is_left_alone_and_spoils_the_sum),
		cmocka_unit_test(a_frozen_box_never_counts_zero),
		cmocka_unit_test(a_sum_is_never_without_a_channel_that_has_a_dimm),
		cmocka_unit_test(only_a_link_that_is_down_may_ignore_writes),
		cmocka_unit_test(a_refused_encoding_is_not_blamed_on_the_registers),
		cmocka_unit_test(nothing_is_written_unless_the_package_is_certain),
		cmocka_unit_test(events_share_a_pass_only_if_their_filters_agree),
		cmocka_unit_test(a_unit_without_a_clock_event_has_another_clock),
		cmocka_unit_test(the_tables_global_freeze_is_lifted_and_put_back),
		cmocka_unit_test(fixed_and_free_running_counters_are_read),
		cmocka_unit_test(a_carry_between_the_halves_of_a_count_is_harmless),
		cmocka_unit_test(a_box_that_vanishes_gives_a_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
