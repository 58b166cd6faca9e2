/* The servers' uncore events, by the vendors' encodings, on traffic whose lines are known. */
#include "harness/model/box_events.h"
#include "harness/model/flushes.h"
#include "harness/model/tests/sim_rig.h"

#define LINES  1000
#define REMOTE (DATA + 512 * MIB)

#define MOVNTI	"\x48\x0f\xc3\x06"
#define CLFLUSH "\x0f\xae\x3e"
#define SFENCE	"\x0f\xae\xf8"
#define WBINVD	"\x0f\x09"

/* A unit mask as Linux's files have it, with UMaskExt above its low byte. */
#define CONTROL(code, umask) ((code) | ((umask)&0xff) << 8 | (uint64_t)(umask) >> 8 << 32)
#define EVENT(design, kind, code, umask, filter) \
	((struct box_event){ design, kind, 0, BOX_GENERAL, CONTROL(code, umask), filter })
#define CHA(code, umask)	     EVENT(BOXES_SPR, BOX_CHA, code, umask, 0)
#define IMC(code, umask)	     EVENT(BOXES_SPR, BOX_IMC, code, umask, 0)
#define UPI(code, umask)	     EVENT(BOXES_SPR, BOX_UPI, code, umask, 0)
#define SKX_CHA(code, umask, filter) EVENT(BOXES_SKX, BOX_CHA, code, umask, filter)

#define CAS_READS  IMC(0x05, 0xcf)
#define CAS_WRITES IMC(0x05, 0xf0)

static const struct sim_boxes boxes = { .slices = 12, .channels = 6, .links = 3 };

/* The CPU of a second package. */
static struct sim *other;

static int stop(void **state)
{
	sim_destroy(other);
	other = NULL;
	return power_off(state);
}

static void start(unsigned packages, uint64_t noise)
{
	struct sim_config config = SAPPHIRE_RAPIDS;

	stop(NULL);
	config.overrides.node_size = packages > 1 ? 512 : 0;
	power_on(config);
	sim_set_noise(sim, noise, 0);
	if (packages > 1) {
		other = sim_create(&config);
		sim_join(other, sim, (struct sim_place){ 1, 1 });
	}
	sim_follow_lines(sim, boxes);
}

static uint64_t total_at(const struct sim *cpu, struct box_event event, uint64_t cycles)
{
	const unsigned counts[BOX_KINDS] = { boxes.slices, boxes.channels, boxes.links, 1 };
	uint64_t sum = 0;

	assert_true(box_implements(&event));
	for (event.box = 0; event.box < counts[event.kind]; event.box++)
		sum += box_occurrences(&event, cpu, cycles);
	return sum;
}

/* Before any idle traffic. */
static uint64_t total(struct box_event event)
{
	return total_at(sim, event, 0);
}

static void read_lines(uint64_t start, uint64_t lines)
{
	for (uint64_t at = start; at < start + 64 * lines; at += 64)
		READ(LOAD, at);
}

static void write_lines(uint64_t start, uint64_t lines)
{
	for (uint64_t at = start; at < start + 64 * lines; at += 64)
		WRITE(STORE, at);
}

static void flush_lines(uint64_t start, uint64_t lines)
{
	for (uint64_t at = start; at < start + 64 * lines; at += 64)
		sim_control_line(sim, INSN(CLFLUSH), at);
}

TEST(a_flushed_line_is_read_again)
{
	start(1, 0);
	read_lines(DATA, LINES);
	read_lines(DATA, LINES);
	assert_int_equal(total(CAS_READS), LINES);
	flush_lines(DATA, LINES);
	read_lines(DATA, LINES);
	assert_int_equal(total(CAS_READS), 2 * LINES);
	assert_int_equal(total(CAS_WRITES), 0);
	assert_int_equal(total(CHA(0x35, 0xc8c7ff01)), LINES);	   /* IA_CLFLUSH */
	assert_int_equal(total(CHA(0x35, 0xc8168601)), 2 * LINES); /* IA_MISS_DRD_LOCAL_DDR */
	assert_int_equal(total(CHA(0x35, 0xc8178a01)), 0);	   /* IA_MISS_DRD_PMM */
	assert_int_equal(total(CHA(0x35, 0xc001ff01)), 3 * LINES); /* IA */
	assert_int_equal(total(CHA(0x35, 0x01)), 0);		   /* without UMaskExt */
	assert_int_equal(total(CHA(0x50, 0x01)), 2 * LINES);
	assert_int_equal(total(CHA(0x53, 0x03)), 0); /* one package needs no directory */
}

TEST(each_design_finds_the_same_lines)
{
	static const struct {
		enum box_design design;
		uint64_t reads[2], writes[2];
	} cas[] = {
		{ BOXES_SKX, { 0x0304 }, { 0x0c04 } },
		{ BOXES_ICX, { 0x0f04 }, { 0x3004 } },
		{ BOXES_SPR, { 0x4f05, 0x8f05 }, { 0x7005, 0xb005 } },
		{ BOXES_GNR, { 0xcf05, 0xcf06 }, { 0xf005, 0xf006 } },
		{ BOXES_ZEN, { 0x8000010a }, { 0x8000020a } },
	};

	start(1, 0);
	read_lines(DATA, 3 * LINES);
	write_lines(DATA, LINES);
	sim_control_line(sim, INSN(WBINVD), 0);
	for (size_t i = 0; i < ARRAY_SIZE(cas); i++) {
		struct box_event event = { cas[i].design, BOX_IMC };
		uint64_t reads = 0, writes = 0;

		for (size_t j = 0; j < 2 && cas[i].reads[j]; j++) {
			event.control = cas[i].reads[j];
			assert_in_range(total(event), LINES, 3 * LINES);
			reads += total(event);
			event.control = cas[i].writes[j];
			writes += total(event);
		}
		assert_int_equal(reads, 3 * LINES);
		assert_int_equal(writes, LINES);
	}
	assert_int_equal(total((struct box_event){ BOXES_CLIENT, BOX_IMC, 0, BOX_LINES_WRITTEN }),
			 LINES);
	assert_int_equal(total(EVENT(BOXES_SRF, BOX_CHA, 0x35, 0xc827fe01, 0)), 3 * LINES);
	/* Rows that are still open have not been closed. */
	assert_in_range(total(IMC(0x02, 0xff)) - total(IMC(0x03, 0xff)), 1, 16 * boxes.channels);
}

TEST(skylake_needs_its_filters)
{
	start(1, 0);
	read_lines(DATA, LINES);
	write_lines(DATA + MIB, 2 * LINES);
	assert_int_equal(total(SKX_CHA(0x35, 0x21, 0x4043300000000)), LINES);
	assert_int_equal(total(SKX_CHA(0x35, 0x21, 0x4003300000000)), 2 * LINES);
	assert_int_equal(total(SKX_CHA(0x35, 0x21, 0x3b00000000)), 3 * LINES);
	assert_int_equal(total(SKX_CHA(0x35, 0x11, 0x3b00000000)), 0);
	assert_int_equal(total(SKX_CHA(0x35, 0x21, 0)), 0);
	assert_in_range(total(SKX_CHA(0x34, 0x03, 1 << 17)), LINES + 1, LINES + LINES / 32);
	assert_int_equal(total(SKX_CHA(0x34, 0x03, 0xfe << 17)), 0);
	assert_int_equal(total(SKX_CHA(0x34, 0x02, 1 << 17)), 0);
}

TEST(the_l3_holds_most_victims_of_the_l2)
{
	const uint64_t lines = MIB / 64;

	start(1, 0);
	read_lines(DATA, lines);
	read_lines(DATA, lines);

	const uint64_t hits = total(CHA(0x35, 0xc817fd01));

	assert_in_range(hits, lines * 92 / 100, lines * 96 / 100);
	assert_int_equal(total(CAS_READS), 2 * lines - hits);
	assert_int_equal(total(CHA(0x37, 0x0f)), 0);
}

TEST(a_store_is_a_read_and_later_a_write)
{
	const uint64_t lines = 4 * MIB / 64, cached = (256 + 1536) * KIB / 64;

	start(1, 0);
	write_lines(DATA, lines);
	assert_int_equal(total(CAS_READS), lines);
	assert_int_equal(total(CHA(0x35, 0xc807fe01)), lines);
	assert_int_equal(total(CAS_WRITES), lines - cached);
	assert_int_equal(total(CHA(0x37, 0x2001)), lines - cached);
	flush_lines(DATA, lines);
	assert_int_equal(total(CAS_WRITES), lines);
	assert_int_equal(total(CHA(0x5b, 0x01)), lines);
}

TEST(a_streaming_store_reads_only_to_fill_a_line)
{
	start(1, 0);
	sim_set_prefetching(sim, true);
	for (uint64_t at = DATA; at < DATA + 64 * LINES; at += 8)
		WRITE(MOVNTI, at);
	assert_int_equal(total(CAS_READS), 0);
	assert_int_equal(total(CAS_WRITES), LINES);
	assert_int_equal(total(CHA(0x35, 0xc867fe01)), LINES);

	for (uint64_t at = DATA; at < DATA + 64 * LINES; at += 64)
		WRITE(MOVNTI, at);
	sim_control_line(sim, INSN(SFENCE), 0);
	assert_int_equal(total(IMC(0x05, 0xc4)), LINES);
	assert_int_equal(total(CHA(0x35, 0xc86ffe01)), LINES);
	assert_int_equal(total(CHA(0x5b, 0x02)), LINES);
}

TEST(prefetches_have_their_own_opcode)
{
	start(1, 0);
	sim_set_prefetching(sim, true);
	read_lines(DATA, 64);
	assert_int_equal(total(CHA(0x35, 0xc817fe01)), 3);
	assert_int_equal(total(CHA(0x35, 0xc897fe01)), 61);
	assert_int_equal(total(SKX_CHA(0x35, 0x21, 0x4043300000000)), 64);
}

static void use_remote_lines(struct sim *cpu, bool store)
{
	for (uint64_t at = REMOTE; at < REMOTE + 64 * LINES; at += 64)
		sim_retire(cpu, store ? INSN(STORE) : INSN(LOAD), PC, PC + 3, 0,
			   &(struct sim_access){ at, at, 8, store }, 1);
}

TEST(a_remote_read_writes_the_directory)
{
	start(2, 0);
	read_lines(REMOTE, LINES);
	assert_int_equal(total(CAS_READS), 0);
	assert_int_equal(total(CHA(0x35, 0xc8177e01)), LINES);
	assert_int_equal(total(CHA(0x35, 0xc816fe01)), 0);
	assert_int_equal(total(UPI(0x03, 0x0f)), 9 * LINES);
	assert_int_equal(total(UPI(0x02, 0x0f)), 0);
	assert_int_equal(total(UPI(0x02, 0x87)), LINES);
	assert_int_equal(total_at(other, UPI(0x02, 0x0f), 0), 9 * LINES);
	assert_int_equal(total_at(other, CHA(0x50, 0x02), 0), LINES);
	assert_int_equal(total_at(other, CAS_READS, 0), LINES);
	assert_int_equal(total_at(other, CAS_WRITES, 0), LINES);
	assert_int_equal(total_at(other, CHA(0x50, 0x0c), 0), 0);
	assert_int_equal(total_at(other, EVENT(BOXES_ZEN, BOX_IMC, 0x0a, 2, 0), 0), 0);

	/* The home's own core must snoop for them, and clears the bit with another write. */
	use_remote_lines(other, false);
	assert_int_equal(total_at(other, CHA(0x53, 0x01), 0), LINES);
	assert_int_equal(total_at(other, CAS_WRITES, 0), 2 * LINES);
	assert_int_equal(total(CHA(0x35, 0xc001ff08)), LINES);
}

/* The read sends the dirty line to memory, but leaves a copy away from its home. */
TEST(the_directory_remembers_a_remote_read_of_a_dirty_line)
{
	for (unsigned writer_at_home = 0; writer_at_home < 2; writer_at_home++) {
		struct sim_config config = SAPPHIRE_RAPIDS;
		struct sim *neighbour;

		stop(NULL);
		config.overrides.node_size = 512;
		power_on(config);
		other = sim_create(&config);
		neighbour = sim_create(&config);
		sim_join(other, sim, (struct sim_place){ 1, 1 });
		sim_join(neighbour, sim, (struct sim_place){ 0, 2 });
		sim_follow_lines(sim, boxes);

		use_remote_lines(writer_at_home ? other : neighbour, true);
		read_lines(REMOTE, LINES);
		sim_control_line(other, INSN(WBINVD), 0);
		use_remote_lines(other, false);
		sim_destroy(neighbour);
		assert_int_equal(total_at(other, CHA(0x53, 0x01), 0), LINES); /* DIR_LOOKUP.SNP */
	}
}

TEST(lines_spread_over_the_slices_at_any_stride)
{
	struct box_event event = CHA(0x35, 0xc817fe01);

	start(1, 0);
	for (uint64_t i = 0; i < 1000ULL * boxes.slices; i++)
		READ(LOAD, DATA + i * 4096);
	for (event.box = 0; event.box < boxes.slices; event.box++)
		assert_in_range(box_occurrences(&event, sim, 0), 880, 1120);
}

TEST(an_idle_package_moves_lines)
{
	const uint64_t second = 3000000000;
	uint64_t before = 0, most = 0;

	start(1, 0);
	assert_int_equal(total_at(sim, CAS_READS, second), second / 6000);
	assert_int_equal(total_at(sim, CAS_WRITES, second), second / 12000);
	assert_int_equal(total_at(sim, CHA(0x35, 0xc001ff01), second), 0);
	assert_int_equal(total_at(sim, CHA(0x01, 0), second), boxes.slices * second / 8 * 7);

	start(1, 7);
	assert_int_equal(total_at(sim, CAS_WRITES, second), second / 12000);
	for (uint64_t cycles = 0; cycles < second / 100; cycles += 120000) {
		const uint64_t now = total_at(sim, CAS_WRITES, cycles);

		assert_true(now >= before);
		most = later(most, now - before);
		before = now;
	}
	assert_true(most >= 250);
}

TEST(what_is_not_modelled_is_refused)
{
	struct box_event event = CHA(0x50, 0x03);

	assert_false(box_implements(&CHA(0x3d, 0x01)));
	assert_false(box_implements(&EVENT(BOXES_GNR, BOX_CHA, 0x59, 0x01, 0)));
	assert_false(box_implements(&UPI(0x02, 0x27)));
	event.control |= 1 << 24;
	assert_true(box_implements(&event));
	event.control |= 1 << 18;
	assert_false(box_implements(&event));
}

static uint64_t cycles_of_a_mix(bool follow)
{
	stop(NULL);
	power_on(SAPPHIRE_RAPIDS);
	sim_set_noise(sim, 7, 0);
	sim_set_prefetching(sim, true);
	if (follow)
		sim_follow_lines(sim, boxes);
	write_lines(DATA, 2 * MIB / 64);
	if (follow)
		flush_lines(DATA, 2 * MIB / 64);
	read_lines(DATA + MIB, 2 * MIB / 64);
	return sim_cycles(sim);
}

TEST(following_lines_changes_no_cycles)
{
	assert_int_equal(cycles_of_a_mix(true), cycles_of_a_mix(false));
}

/* Whether the flush in @code, with register n holding n MiB, writes the line at @address. */
static bool flushes(const char *code, size_t size, uint64_t address)
{
	struct block *block = test_malloc(sizeof(*block) + sizeof(*block->insns));
	uint64_t registers[16];

	for (unsigned i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = i * MIB;
	start(1, 0);
	write_lines(address, 1);
	block->count = 1;
	block->insns[0] = (struct block_insn){ sim_decode((const uint8_t *)code, size) };
	flush_run(&(struct feed){ sim, block, PC }, flush_site((const uint8_t *)code, size, 0),
		  registers);
	test_free(block);
	return total(CAS_WRITES);
}

TEST(a_flush_finds_its_address)
{
	assert_true(flushes(CLFLUSH, 3, 6 * MIB));
	assert_false(flushes(CLFLUSH, 3, 6 * MIB + 64));
	/* clflushopt -64(%r9,%rbx,8), and clwb 57(%rip) */
	assert_true(flushes("\x66\x41\x0f\xae\x7c\xd9\xc0", 7, (9 + 3 * 8) * MIB - 64));
	assert_true(flushes("\x66\x0f\xae\x35\x39\x00\x00\x00", 8, PC + 64));
}

RUN_TESTS(cmocka_unit_test(a_flushed_line_is_read_again),
	  cmocka_unit_test(each_design_finds_the_same_lines),
	  cmocka_unit_test(skylake_needs_its_filters),
	  cmocka_unit_test(the_l3_holds_most_victims_of_the_l2),
	  cmocka_unit_test(a_store_is_a_read_and_later_a_write),
	  cmocka_unit_test(a_streaming_store_reads_only_to_fill_a_line),
	  cmocka_unit_test(prefetches_have_their_own_opcode),
	  cmocka_unit_test_teardown(a_remote_read_writes_the_directory, stop),
	  cmocka_unit_test_teardown(the_directory_remembers_a_remote_read_of_a_dirty_line, stop),
	  cmocka_unit_test(lines_spread_over_the_slices_at_any_stride),
	  cmocka_unit_test(an_idle_package_moves_lines),
	  cmocka_unit_test(what_is_not_modelled_is_refused),
	  cmocka_unit_test(following_lines_changes_no_cycles),
	  cmocka_unit_test(a_flush_finds_its_address))
