/*
 * Turns what a box's counter is programmed with into a sum of the mesh's totals. Unit masks and
 * filters are taken bit by bit, so that a wrong definition counts what it says, and one that leaves
 * out a filter that silicon needs counts nothing.
 *
 * Sources: the uncore files and metrics in Linux's tools/perf/pmu-events; the filter bits in its
 * arch/x86/events/intel/uncore_snbep.c; the single bits of UMaskExt in Intel's experimental files.
 */
#include "harness/model/box_events.h"

#include "harness/model/bits.h"
#include "harness/model/sim/mesh.h"
#include "harness/model/sim/util.h"

#define SKX	BIT(BOXES_SKX)
#define ICX	BIT(BOXES_ICX)
#define SPR	BIT(BOXES_SPR)
#define GNR	(BIT(BOXES_GNR) | BIT(BOXES_SRF))
#define ZEN	BIT(BOXES_ZEN)
#define SPR_ON	(SPR | GNR)
#define SERVERS (SKX | ICX | SPR_ON)

#define CONTROL_EDGE	   BIT(18)
#define CONTROL_NINTH_BIT  BIT(21) /* of the event's code */
#define CONTROL_INVERT	   BIT(23)
#define CONTROL_THRESHOLD  BITS(31, 24)
#define CONTROL_AT_LEAST_1 BIT(24)

/* No box runs at the cores' clock. These are assumed, in 64ths of it. */
enum clock { MESH_CLOCK = 56, DRAM_CLOCK = 40, HALF_DRAM_CLOCK = 20, LINK_CLOCK = 36 };

/* Also assumed: a request's time in the table of requests (TOR), in the mesh's cycles... */
#define TOR_HIT_CYCLES	  25
#define TOR_LOCAL_CYCLES  150
#define TOR_REMOTE_CYCLES 260

/* ...how often a lookup is repeated, which the event's description says that it may be... */
#define LOOKUP_AGAIN_EVERY 32

/* ...and how often a link returns credits: once in so many cycles, and in so many messages. */
#define CREDIT_CYCLES	512
#define CREDIT_MESSAGES 4

/* A counter's programming, taken apart. */
struct query {
	const struct box_event *event;
	unsigned code, umask;
	uint32_t extension; /* UMaskExt */
	const struct sim *sim;
	uint64_t cycles;
};

/* The slices. */

/* The queue by which a request enters the TOR, as a bit of the unit mask. */
enum { IRQ = 0x01, EVICT = 0x02, PRQ = 0x04, IPQ = 0x08, RRQ = 0x40, WBQ = 0x80 };

/* The bits of a lookup's UMaskExt: what it is for, who asks, and whose memory has the line. */
enum {
	FOR_DATA = 0x1,
	FOR_OTHER = 0x2,
	FOR_FLUSH = 0x4,
	FOR_RFO = 0x8,
	FOR_CODE = 0x10,
	FOR_ANY = 0x20,
	BY_DEMAND = 0x40,
	BY_PREFETCH = 0x100,
	BY_REMOTE = 0x200,
	BY_SNOOP = 0x400,
	HOMED_HERE = 0x800,
	HOMED_AWAY = 0x1000,
};

#define FOR_BITS BITS(5, 0)
#define BY_BITS	 BITS(10, 6)

/* A request that does not come from this package's cores or devices matches none of their codes. */
#define NO_OPCODE 0xffff

/* clang-format off */
static const struct request_kind {
	uint8_t queue;
	uint16_t skx_opcode, opcode, atom_opcode; /* the last is Sierra Forest's, if it differs */
	uint16_t lookup;
} kinds[REQUESTS] = {
	[REQUEST_READ]		    = { IRQ,   0x202, 0x102, 0x104, FOR_DATA | BY_DEMAND },
	[REQUEST_READ_PREFETCH]	    = { IRQ,   0x202, 0x112, 0x114, FOR_DATA | BY_PREFETCH },
	[REQUEST_RFO]		    = { IRQ,   0x200, 0x100, 0,     FOR_RFO | BY_DEMAND },
	[REQUEST_RFO_PREFETCH]	    = { IRQ,   0x200, 0x110, 0,     FOR_RFO | BY_PREFETCH },
	[REQUEST_CODE]		    = { IRQ,   0x201, 0x101, 0,     FOR_CODE | BY_DEMAND },
	[REQUEST_STREAM_FULL]	    = { IRQ,   0x20c, 0x10c, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_STREAM_PARTIAL]    = { IRQ,   0x20d, 0x10d, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_CLFLUSH]	    = { IRQ,   0x218, 0x118, 0,     FOR_FLUSH | BY_DEMAND },
	[REQUEST_CLFLUSHOPT]	    = { IRQ,   0x21a, 0x11a, 0,     FOR_FLUSH | BY_DEMAND },
	[REQUEST_CLWB]		    = { IRQ,   0x21c, 0x11c, 0,     FOR_FLUSH | BY_DEMAND },
	[REQUEST_DIRTY_VICTIM]	    = { IRQ,   0x244, 0x184, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_CLEAN_VICTIM]	    = { IRQ,   0x247, 0x187, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_DROPPED_VICTIM]    = { IRQ,   0x246, 0x186, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_IO_READ]	    = { PRQ,   0x21e, 0x11e, 0,     FOR_DATA | BY_DEMAND },
	[REQUEST_IO_WRITE]	    = { PRQ,   0x248, 0x188, 0,     FOR_OTHER | BY_DEMAND },
	[REQUEST_EVICT]		    = { EVICT, NO_OPCODE, NO_OPCODE },
	[REQUEST_REMOTE_READ]	    = { RRQ,   NO_OPCODE, NO_OPCODE, 0, FOR_DATA | BY_REMOTE },
	[REQUEST_REMOTE_RFO]	    = { RRQ,   NO_OPCODE, NO_OPCODE, 0, FOR_RFO | BY_REMOTE },
	[REQUEST_REMOTE_INVALIDATE] = { RRQ,   NO_OPCODE, NO_OPCODE, 0, FOR_FLUSH | BY_REMOTE },
	[REQUEST_REMOTE_WRITE]	    = { WBQ,   NO_OPCODE, NO_OPCODE, 0, FOR_OTHER | BY_REMOTE },
	[REQUEST_SNOOP]		    = { IPQ,   NO_OPCODE, NO_OPCODE, 0, FOR_DATA | BY_SNOOP },
};
/* clang-format on */

/* Which of a slice's requests an event takes, and how much each adds. */
struct match {
	bool requests[REQUESTS];
	bool homes[2]; /* this package's memory, and another's */
	bool findings[FINDINGS];
	bool by_duration;
};

static uint64_t sum_matches(const struct query *query, const struct match *match)
{
	const struct slice_counts counts = mesh_slice(query->sim, query->event->box, query->cycles);
	uint64_t sum = 0;

	for (enum request request = 0; request < REQUESTS; request++) {
		for (unsigned away = 0; away < 2 && match->requests[request]; away++) {
			const unsigned miss_cycles = away ? TOR_REMOTE_CYCLES : TOR_LOCAL_CYCLES;

			for (enum found found = 0; found < FINDINGS; found++) {
				const unsigned cycles = found ? TOR_HIT_CYCLES : miss_cycles;

				if (match->homes[away] && match->findings[found])
					sum += counts.requests[request][away][found] *
					       (match->by_duration ? cycles : 1);
			}
		}
	}
	return sum;
}

static void match_outcomes(struct match *match, bool hits, bool misses)
{
	for (enum found found = 0; found < FINDINGS; found++)
		match->findings[found] = found ? hits : misses;
}

/*
 * Skylake-SP has the outcome in the unit mask and the rest in the second filter register. No memory
 * here is a cache of other memory ("near"), and no request is non-coherent or isochronous.
 */
static struct match match_skx_tor(const struct query *query)
{
	const uint64_t filter = query->event->filter;
	const bool any_opcode = filter & BIT(35), not_near = filter & BIT(37);
	struct match match = { .homes = { filter & BIT(33), filter & BIT(32) } };

	if (not_near && !(filter & BITS(63, 62)))
		match_outcomes(&match, query->umask & 0x10, query->umask & 0x20);
	for (enum request request = 0; request < REQUESTS; request++)
		match.requests[request] =
			query->umask & kinds[request].queue &&
			(any_opcode || kinds[request].skx_opcode == field(filter, 50, 41) ||
			 kinds[request].skx_opcode == field(filter, 60, 51));
	return match;
}

/* From Ice Lake on, all of that is in UMaskExt, with the kind of memory, which here is DDR. */
static struct match match_tor(const struct query *query)
{
	const uint32_t extension = query->extension;
	const bool ddr = extension & BIT(2), by_opcode = extension & BIT(9),
		   not_near = extension & BIT(23);
	struct match match = { .homes = { extension & BIT(7), extension & BIT(8) } };

	if (query->event->design == BOXES_SKX)
		return match_skx_tor(query);
	if (ddr && not_near && !(extension & BITS(25, 24)))
		match_outcomes(&match, extension & BIT(0), extension & BIT(1));
	for (enum request request = 0; request < REQUESTS; request++) {
		const struct request_kind *kind = &kinds[request];
		const bool atom = query->event->design == BOXES_SRF && kind->atom_opcode;
		const unsigned opcode = atom ? kind->atom_opcode : kind->opcode;

		match.requests[request] = query->umask & kind->queue &&
					  (!by_opcode || opcode == field(extension, 21, 11));
	}
	return match;
}

static uint64_t tor_inserts(const struct query *query)
{
	const struct match match = match_tor(query);

	return sum_matches(query, &match);
}

static uint64_t tor_occupancy(const struct query *query)
{
	struct match match = match_tor(query);

	match.by_duration = true;
	return sum_matches(query, &match);
}

/* The queues before the TOR have bits of their own. They reject nothing. */
static uint64_t queue_inserts(const struct query *query)
{
	const unsigned queues = (query->umask & (IRQ | RRQ | WBQ)) |
				(query->umask & 0x04 ? IPQ : 0) | (query->umask & 0x10 ? PRQ : 0);
	struct match match = { .homes = { true, true } };

	match_outcomes(&match, true, true);
	for (enum request request = 0; request < REQUESTS; request++)
		match.requests[request] = queues & kinds[request].queue;
	return sum_matches(query, &match);
}

/* Without either bit, both. */
static void match_homes(struct match *match, bool here, bool away)
{
	match->homes[0] = here || !away;
	match->homes[1] = away || !here;
}

static bool is_skx_lookup(unsigned umask, unsigned lookup)
{
	const unsigned bits = lookup & BY_SNOOP	   ? 0x08
			      : lookup & FOR_DATA  ? 0x02
			      : lookup & FOR_OTHER ? 0x04
						   : 0;

	return umask & 0x01 && umask & (bits | 0x10);
}

static bool is_lookup(const struct query *query, unsigned lookup)
{
	/* On Ice Lake, the bit for a core's demands takes its prefetches too. */
	if (query->event->design == BOXES_ICX && lookup & BY_PREFETCH)
		lookup |= BY_DEMAND;
	return query->extension & (lookup | FOR_ANY) & FOR_BITS &&
	       query->extension & lookup & BY_BITS;
}

/* The states are in the unit mask, or on Skylake-SP in the first filter register. */
static uint64_t llc_lookups(const struct query *query)
{
	static const uint8_t state_bits[FINDINGS] = {
		[FOUND_NOWHERE] = 0x01, [FOUND_CORE_SHARED] = 0x02, [FOUND_CORE_OWNED] = 0x04,
		[FOUND_SHARED] = 0x10,	[FOUND_EXCLUSIVE] = 0x20,   [FOUND_MODIFIED] = 0x40,
	};
	const bool skx = query->event->design == BOXES_SKX;
	const unsigned states = skx ? field(query->event->filter, 24, 17) : query->umask;
	struct match match = { .homes = { query->extension & HOMED_HERE,
					  query->extension & HOMED_AWAY } };

	if (skx)
		match_homes(&match, query->umask & 0x20, query->umask & 0x80);
	for (enum found found = 0; found < FINDINGS; found++)
		match.findings[found] = states & state_bits[found];
	for (enum request request = 0; request < REQUESTS; request++) {
		const unsigned lookup = kinds[request].lookup;

		match.requests[request] = lookup && (skx ? is_skx_lookup(query->umask, lookup)
							 : is_lookup(query, lookup));
	}

	const uint64_t once = sum_matches(query, &match);

	return once + once / LOOKUP_AGAIN_EVERY;
}

/*
 * From Sapphire Rapids on, 0x10 and 0x20 ask for the lines that devices and cores displace, and
 * need no state beside them. Here the cores displace all.
 */
static uint64_t llc_victims(const struct query *query)
{
	const unsigned homes = query->event->design == BOXES_SKX ? query->umask : query->extension;
	const unsigned causes = BIT(query->event->design) & SPR_ON ? query->umask & 0x30 : 0;
	const unsigned states = query->umask & 0x0f ?: causes ? 0x0f : 0;
	struct match match = { .requests[REQUEST_EVICT] = causes != 0x10,
			       .findings = { [FOUND_MODIFIED] = states & 0x01,
					     [FOUND_EXCLUSIVE] = states & 0x02,
					     [FOUND_SHARED] = states & 0x04 } };

	match_homes(&match, homes & 0x20, homes & 0x80);
	return sum_matches(query, &match);
}

/* No request has priority, so those bits add nothing. */
static uint64_t home_actions(const struct query *query)
{
	static const struct {
		uint8_t code, bit;
	} events[HOME_ACTIONS] = {
		[HOME_LOCAL_READ] = { 0x50, 0x01 },
		[HOME_REMOTE_READ] = { 0x50, 0x02 },
		[HOME_LOCAL_WRITE] = { 0x50, 0x04 },
		[HOME_REMOTE_WRITE] = { 0x50, 0x08 },
		[HOME_LOCAL_INVALIDATE] = { 0x50, 0x10 },
		[HOME_REMOTE_INVALIDATE] = { 0x50, 0x20 },
		[HOME_DIRECTORY_SNOOP] = { 0x53, 0x01 },
		[HOME_DIRECTORY_NO_SNOOP] = { 0x53, 0x02 },
		[HOME_DIRECTORY_UPDATE] = { 0x54, 0x01 },
		[HOME_FORWARDED_UPDATE] = { 0x54, 0x02 },
		[HOME_MEMORY_READ] = { 0x59, 0x01 },
		[HOME_FULL_WRITE] = { 0x5b, 0x01 },
		[HOME_PARTIAL_WRITE] = { 0x5b, 0x02 },
	};
	const struct slice_counts counts = mesh_slice(query->sim, query->event->box, query->cycles);
	uint64_t sum = 0;

	for (enum home_action action = 0; action < HOME_ACTIONS; action++)
		if (events[action].code == query->code && events[action].bit & query->umask)
			sum += counts.home[action];
	return sum;
}

/* The memory controllers. */

/* As a bit of the unit mask: one that is always set. */
#define ALL 0x100

/* Assumed stays in the two queues. On the data bus, a line is 16 transfers, two in a cycle. */
enum { READ_STAY = 20, WRITE_STAY = 200, BURST = 8 };

/* clang-format off */
#define WHOLE		 { ALL, ALL, ALL, ALL }
#define PSEUDO(a, b)	 { a, b, a, b }
#define EACH		 { 0x10, 0x20, 0x40, 0x80 }

/*
 * A command counts if the unit mask has a bit for its cause and one for its part of the channel.
 * Rows stay open, so the bits for a CAS that closes one add nothing. A request enters its queue
 * once for each CAS.
 */
static const struct dram_row {
	uint8_t designs, code;
	enum dram_command command;
	uint16_t read, underfill, write;
	uint16_t parts[CHANNEL_PARTS];
	uint8_t cycles; /* if the event counts those for each command */
} dram_rows[] = {
	{ SKX, 0x04, DRAM_CAS,	     0x21, 0x12, 0x04, WHOLE },
	{ SKX, 0x01, DRAM_ACTIVATE,  0x01, 0x02, 0x02, WHOLE },
	{ SKX, 0x02, DRAM_PRECHARGE, 0x05, 0x09, 0x09, WHOLE },
	{ SKX, 0x02, DRAM_CLOSE,     0x02, 0x02, 0x02, WHOLE },
	{ SKX, 0x10, DRAM_CAS,	     ALL,  0,	 0,    WHOLE }, /* the read queue */
	{ SKX, 0x20, DRAM_CAS,	     0,	   0,	 ALL,  WHOLE }, /* the write queue */
	{ SKX, 0x80, DRAM_CAS,	     ALL,  0,	 0,    WHOLE, READ_STAY },
	{ SKX, 0x81, DRAM_CAS,	     0,	   0,	 ALL,  WHOLE, WRITE_STAY },

	{ ICX, 0x04, DRAM_CAS,	     0x01, 0x04, 0x10, WHOLE },
	{ ICX, 0x01, DRAM_ACTIVATE,  0x01, 0x02, 0x02, WHOLE },
	{ ICX, 0x02, DRAM_PRECHARGE, 0x04, 0x08, 0x08, WHOLE },
	{ ICX, 0x02, DRAM_CLOSE,     0x10, 0x10, 0x10, WHOLE },
	{ ICX, 0x10, DRAM_CAS,	     0x01, 0,	 0,    WHOLE }, /* DDR4 has only the first part */
	{ ICX, 0x20, DRAM_CAS,	     0,	   0,	 0x01, WHOLE },
	{ ICX, 0x80, DRAM_CAS,	     ALL,  0,	 0,    WHOLE, READ_STAY },
	{ ICX, 0x81 },
	{ ICX, 0x82, DRAM_CAS,	     0,	   0,	 ALL,  WHOLE, WRITE_STAY },
	{ ICX, 0x83 },

	{ SPR, 0x05, DRAM_CAS,	     0x01, 0x04, 0x10, PSEUDO(0x40, 0x80) },
	{ SPR, 0x02, DRAM_ACTIVATE,  0x01, 0x04, 0x02, PSEUDO(ALL, 0) },
	{ SPR, 0x02, DRAM_ACTIVATE,  0x10, 0x40, 0x20, PSEUDO(0, ALL) },
	{ SPR, 0x03, DRAM_PRECHARGE, 0x01, 0x04, 0x02, PSEUDO(ALL, 0) },
	{ SPR, 0x03, DRAM_PRECHARGE, 0x10, 0x40, 0x20, PSEUDO(0, ALL) },
	{ SPR, 0x03, DRAM_CLOSE,     ALL,  ALL,	 ALL,  PSEUDO(0x08, 0x80) },
	{ SPR, 0x10, DRAM_CAS,	     ALL,  0,	 0,    PSEUDO(0x01, 0x02) },
	{ SPR, 0x17, DRAM_CAS,	     ALL,  ALL,	 0,    PSEUDO(0x01, 0x02) }, /* the read buffer */
	{ SPR, 0x20, DRAM_CAS,	     0,	   0,	 ALL,  PSEUDO(0x01, 0x02) },
	{ SPR, 0x80, DRAM_CAS,	     ALL,  0,	 0,    PSEUDO(ALL, 0), READ_STAY },
	{ SPR, 0x81, DRAM_CAS,	     ALL,  0,	 0,    PSEUDO(0, ALL), READ_STAY },
	{ SPR, 0x82, DRAM_CAS,	     0,	   0,	 ALL,  PSEUDO(ALL, 0), WRITE_STAY },
	{ SPR, 0x83, DRAM_CAS,	     0,	   0,	 ALL,  PSEUDO(0, ALL), WRITE_STAY },

	{ GNR, 0x05, DRAM_CAS,	     0x01, 0x04, 0x10, { 0x40, 0x80, 0, 0 } },
	{ GNR, 0x06, DRAM_CAS,	     0x01, 0x04, 0x10, { 0, 0, 0x40, 0x80 } },
	{ GNR, 0x02, DRAM_ACTIVATE,  0x01, 0x04, 0x02, EACH },
	{ GNR, 0x03, DRAM_PRECHARGE, 0x01, 0x04, 0x02, EACH },
	{ GNR, 0x03, DRAM_CLOSE,     0x08, 0x08, 0x08, EACH },
	{ GNR, 0x10, DRAM_CAS,	     ALL,  0,	 0,    EACH },
	{ GNR, 0x22, DRAM_CAS,	     0,	   0,	 ALL,  EACH },
	{ GNR, 0x80, DRAM_CAS,	     ALL,  0,	 0,    { ALL, 0, 0, 0 }, READ_STAY },
	{ GNR, 0x81, DRAM_CAS,	     ALL,  0,	 0,    { 0, ALL, 0, 0 }, READ_STAY },
	{ GNR, 0x82, DRAM_CAS,	     ALL,  0,	 0,    { 0, 0, ALL, 0 }, READ_STAY },
	{ GNR, 0x83, DRAM_CAS,	     ALL,  0,	 0,    { 0, 0, 0, ALL }, READ_STAY },
	{ GNR, 0x84, DRAM_CAS,	     0,	   0,	 ALL,  { ALL, 0, 0, 0 }, WRITE_STAY },
	{ GNR, 0x85, DRAM_CAS,	     0,	   0,	 ALL,  { 0, ALL, 0, 0 }, WRITE_STAY },
	{ GNR, 0x86, DRAM_CAS,	     0,	   0,	 ALL,  { 0, 0, ALL, 0 }, WRITE_STAY },
	{ GNR, 0x87, DRAM_CAS,	     0,	   0,	 ALL,  { 0, 0, 0, ALL }, WRITE_STAY },

	{ ZEN, 0x0a, DRAM_CAS,	     0x01, 0x01, 0x02, WHOLE },
	{ ZEN, 0x14, DRAM_CAS,	     0x01, 0x01, 0x02, WHOLE, BURST },
	{ ZEN, 0x05, DRAM_ACTIVATE,  0x01, 0x01, 0x02, WHOLE },
	{ ZEN, 0x06, DRAM_PRECHARGE, 0x01, 0x01, 0x02, WHOLE },
	{ ZEN, 0x06, DRAM_CLOSE,     0x01, 0x01, 0x02, WHOLE },
};
/* clang-format on */

static uint64_t sum_commands(const struct query *query, const struct dram_row *row)
{
	const struct channel_counts counts =
		mesh_channel(query->sim, query->event->box, query->cycles);
	const bool has_directory = BIT(query->event->design) & SERVERS;
	const unsigned umask = query->umask | ALL;
	const unsigned causes[DRAM_CAUSES] = { row->read, row->underfill, row->write,
					       has_directory ? row->write : 0 };
	uint64_t sum = 0;

	for (enum dram_cause cause = 0; cause < DRAM_CAUSES; cause++)
		for (unsigned part = 0; part < CHANNEL_PARTS; part++)
			if (umask & causes[cause] && umask & row->parts[part])
				sum += counts.commands[row->command][cause][part];
	return sum * (row->cycles ?: 1);
}

static bool is_row_of(const struct query *query, const struct dram_row *row)
{
	return row->designs & BIT(query->event->design) && row->code == query->code;
}

static uint64_t dram_commands(const struct query *query)
{
	uint64_t sum = 0;

	for (const struct dram_row *row = dram_rows; row < dram_rows + ARRAY_SIZE(dram_rows); row++)
		if (is_row_of(query, row))
			sum += sum_commands(query, row);
	return sum;
}

static uint64_t lines_read(const struct query *query)
{
	return sum_commands(query, &(struct dram_row){ 0, 0, DRAM_CAS, ALL, ALL, 0, WHOLE });
}

static uint64_t lines_written(const struct query *query)
{
	return sum_commands(query, &(struct dram_row){ 0, 0, DRAM_CAS, 0, 0, ALL, WHOLE });
}

/* The links. */

#define FLIT_SLOTS   0x07
#define FLIT_DATA    0x08
#define FLIT_CREDITS 0x10
#define FLIT_NULL    0x20
#define FLIT_CONTROL 0x40
#define FLIT_HEADER  0x80

/* A flit has three slots, and each counts. A line fills three flits, and a header one slot. */
static uint64_t flits(const struct query *query, struct messages these, struct messages opposite)
{
	const uint64_t credits = query->cycles / CREDIT_CYCLES + opposite.headers / CREDIT_MESSAGES;
	const uint64_t in_all_slots = (query->umask & FLIT_DATA ? 9 * these.lines : 0) +
				      (query->umask & FLIT_HEADER ? these.headers : 0) +
				      (query->umask & FLIT_CREDITS ? credits : 0);

	return in_all_slots * __builtin_popcount(query->umask & FLIT_SLOTS) / 3;
}

static uint64_t flits_sent(const struct query *query)
{
	const struct link_counts counts = mesh_link(query->sim, query->event->box);

	return flits(query, counts.sent, counts.received);
}

static uint64_t flits_received(const struct query *query)
{
	const struct link_counts counts = mesh_link(query->sim, query->event->box);

	return flits(query, counts.received, counts.sent);
}

/* The clocks. */

static uint64_t ticks(const struct query *query, enum clock clock)
{
	return (unsigned __int128)query->cycles * clock / 64;
}

static uint64_t mesh_ticks(const struct query *query)
{
	return ticks(query, MESH_CLOCK);
}

static uint64_t dram_ticks(const struct query *query)
{
	return ticks(query, DRAM_CLOCK);
}

static uint64_t half_dram_ticks(const struct query *query)
{
	return ticks(query, HALF_DRAM_CLOCK);
}

static uint64_t dram_ticks_by_umask(const struct query *query)
{
	return query->umask & 0x01 ? dram_ticks(query) : half_dram_ticks(query);
}

static uint64_t link_ticks(const struct query *query)
{
	return ticks(query, LINK_CLOCK);
}

/* Finding the event. */

typedef uint64_t count_fn(const struct query *query);

/* clang-format off */
static const struct row {
	uint8_t designs, kind, code;
	count_fn *count;
	bool several; /* it can add more than one in a cycle */
	uint8_t lacks; /* bits of the unit mask */
} rows[] = {
	{ SKX | ICX, BOX_CHA, 0x00, mesh_ticks },
	{ SPR_ON,    BOX_CHA, 0x01, mesh_ticks },
	{ SERVERS,   BOX_CHA, 0xc0, mesh_ticks },
	{ SERVERS,   BOX_CHA, 0x13, queue_inserts },
	{ SERVERS,   BOX_CHA, 0x34, llc_lookups },
	{ SERVERS,   BOX_CHA, 0x35, tor_inserts },
	{ SERVERS,   BOX_CHA, 0x36, tor_occupancy, true },
	{ SERVERS,   BOX_CHA, 0x37, llc_victims },
	{ SERVERS,   BOX_CHA, 0x50, home_actions },
	{ SERVERS,   BOX_CHA, 0x53, home_actions },
	{ SERVERS,   BOX_CHA, 0x54, home_actions },
	{ SKX | ICX | SPR, BOX_CHA, 0x59, home_actions }, /* later, the code is another event's */
	{ SERVERS,   BOX_CHA, 0x5b, home_actions },
	{ SKX | ICX, BOX_IMC, 0x00, dram_ticks },
	{ SPR_ON,    BOX_IMC, 0x01, dram_ticks_by_umask },
	{ ZEN,	     BOX_IMC, 0x00, dram_ticks },
	{ SERVERS,   BOX_UPI, 0x01, link_ticks },
	{ SERVERS,   BOX_UPI, 0x02, flits_sent,	    true, FLIT_NULL | FLIT_CONTROL },
	{ SERVERS,   BOX_UPI, 0x03, flits_received, true, FLIT_NULL | FLIT_CONTROL },
}, dram_event = { .count = dram_commands }, dram_cycles = { .count = dram_commands, .several = true };
/* clang-format on */

static const struct row *find_row(const struct query *query)
{
	const struct box_event *event = query->event;

	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (row->designs & BIT(event->design) && row->kind == event->kind &&
		    row->code == query->code)
			return row;
	for (size_t i = 0; i < ARRAY_SIZE(dram_rows) && event->kind == BOX_IMC; i++)
		if (is_row_of(query, &dram_rows[i]))
			return dram_rows[i].cycles ? &dram_cycles : &dram_event;
	return NULL;
}

/*
 * The mesh knows neither the cycle nor the thread of a request. But a threshold of 1 changes
 * nothing for an event that never adds more.
 */
static bool takes_qualifiers(const struct box_event *event, const struct row *row)
{
	const uint64_t by_thread = BIT(event->design) & SPR_ON ? BIT(16) : BIT(19);
	const uint64_t set = event->control & (by_thread | CONTROL_EDGE | CONTROL_NINTH_BIT |
					       CONTROL_INVERT | CONTROL_THRESHOLD);

	return event->design == BOXES_ZEN || !set || (set == CONTROL_AT_LEAST_1 && !row->several);
}

static struct query query_of(const struct box_event *event)
{
	/* AMD's unit mask is a bit for reads and one for writes. With neither, both count. */
	const unsigned umask = event->design == BOXES_ZEN ? field(event->control, 9, 8) ?: 0x03
							  : field(event->control, 15, 8);

	return (struct query){ event, field(event->control, 7, 0), umask, event->control >> 32 };
}

bool box_implements(const struct box_event *event)
{
	const struct query query = query_of(event);
	const struct row *row = find_row(&query);

	return event->counter != BOX_GENERAL ||
	       (row && takes_qualifiers(event, row) && !(query.umask & row->lacks));
}

uint64_t box_occurrences(const struct box_event *event, const struct sim *sim, uint64_t cycles)
{
	struct query query = query_of(event);
	const struct row *row;

	query.sim = sim;
	query.cycles = cycles;
	switch (event->counter) {
	case BOX_CLOCK:
		if (event->kind != BOX_IMC)
			return mesh_ticks(&query);
		return event->design == BOXES_ICX ? half_dram_ticks(&query) : dram_ticks(&query);
	case BOX_LINES_READ:
		return lines_read(&query);
	case BOX_LINES_WRITTEN:
		return lines_written(&query);
	default:
		row = find_row(&query);
		return row && takes_qualifiers(event, row) ? row->count(&query) : 0;
	}
}
