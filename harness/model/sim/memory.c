/*
 * Takes each access through the caches, fill buffers and prefetchers, raising the signals for hits,
 * misses and fills on the way.
 */
#include "harness/model/sim/memory.h"

#include "harness/model/sim/events.h"
#include "harness/model/sim/util.h"

#define PAGE_SHIFT	  12
#define PREFETCH_DISTANCE 4  /* lines */
#define LONGEST_STRIDE	  32 /* lines */

enum intent { TO_READ, TO_LOCK, TO_WRITE };

bool memory_init(struct memory *memory, const struct sim_config *config, const struct core *core,
		 struct counters *counters)
{
	memory->core = core;
	memory->counters = counters;
	return caches_init(&memory->caches, config) &&
	       tlb_init(&memory->tlb, config, core, counters);
}

void memory_free(struct memory *memory)
{
	if (memory->agent)
		mesh_leave(memory->agent);
	caches_free(&memory->caches);
	tlb_free(&memory->tlb);
}

void memory_forget(struct memory *memory)
{
	cache_clear(&memory->caches.l1i);
	cache_clear(&memory->caches.l1d);
	cache_clear(&memory->caches.l2);
	cache_clear(&memory->caches.l3);
	if (memory->agent)
		mesh_forget(memory->agent);
}

/* A transfer is a trip to the L3 and a further one to the core that has the line. */
static unsigned latency(const struct core *core, enum supplier supplier)
{
	const unsigned cycles[SUPPLIERS] = {
		[BY_NOBODY] = core->l2,
		[BY_L3] = core->l3,
		[BY_PEER_CLEAN] = core->l3 * 3 / 2,
		[BY_PEER_DIRTY] = core->l3 * 2,
		[BY_MEMORY] = core->memory,
		[BY_REMOTE_CLEAN] = core->memory * 5 / 4,
		[BY_REMOTE_DIRTY] = core->memory * 3 / 2,
	};

	return cycles[supplier];
}

static enum source source_of(enum supplier supplier)
{
	return !supplier ? FROM_L2 : supplier < BY_MEMORY ? FROM_L3 : FROM_MEMORY;
}

static struct grant ask_system(struct memory *memory, uint64_t address, bool own, uint64_t cycle)
{
	const struct grant grant = caches_request(&memory->caches, address, own);
	const bool dirty = grant.supplier == BY_PEER_DIRTY || grant.supplier == BY_REMOTE_DIRTY;
	const bool hit = memory->caches.l3.tags && grant.supplier < BY_MEMORY;

	post(memory->counters, hit ? SIG_LLC_HIT : SIG_LLC_MISS, cycle);
	post(memory->counters, SIG_RESPONSES + (dirty && !own ? LINE_OWNED : grant.state), cycle);
	return grant;
}

/* Serves a first-level miss. @from_l2 is the first of the three fill signals of its cause. */
static struct grant refill(struct memory *memory, uint64_t address, bool own, enum signal from_l2,
			   uint64_t cycle)
{
	const struct lookup found = cache_access(&memory->caches.l2, address);
	const enum signal drops =
		from_l2 == SIG_PREFETCH_FILL_L2 ? SIG_L2_PREFETCH_DROPS : SIG_L2_DROPS;
	struct grant grant = { BY_NOBODY, found.state };

	if (found.evicted)
		post(memory->counters, drops + found.wrote_back, cycle);
	if (grant.state == LINE_INVALID || (own && line_is_shared(grant.state))) {
		grant = ask_system(memory, address, own, cycle);
		if (grant.state != LINE_EXCLUSIVE)
			cache_set_state(&memory->caches.l2, address, grant.state);
	} else if (!memory->caches.l3.tags) {
		post(memory->counters, SIG_LLC_HIT, cycle);
	}
	post(memory->counters, from_l2 + (source_of(grant.supplier) - FROM_L2), cycle);
	return grant;
}

uint64_t memory_fetch(struct memory *memory, uint64_t pc, uint64_t now)
{
	const uint64_t address = tlb_code(&memory->tlb, pc, &now);
	enum supplier supplier;
	uint64_t done;

	if (!memory->caches.l1i.tags || cache_touch(&memory->caches.l1i, address)) {
		post(memory->counters, SIG_CODE_HITS, now);
		return now;
	}
	if (rarely(memory->agent))
		mesh_fetch(memory->agent, address);
	supplier = refill(memory, address, false, SIG_CODE_FILL_L2, now).supplier;
	done = now + latency(memory->core, supplier);
	if (supplier)
		post_span(memory->counters, SIG_PENDING_CODE_READS, now, done, 1);
	post_span(memory->counters, SIG_CODE_WAITING, now, done, 1);
	return done;
}

static void post_pending(struct counters *counters, enum source source, uint64_t from, uint64_t to)
{
	post_span(counters, SIG_PENDING_L1_MISSES, from, to, 1);
	if (source > FROM_L2)
		post_span(counters, SIG_PENDING_L2_MISSES, from, to, 1);
	if (source > FROM_L3)
		post_span(counters, SIG_PENDING_L3_MISSES, from, to, 1);
}

static void prefetch_line(struct memory *memory, uint64_t address, uint64_t cycle)
{
	if (rarely(memory->agent))
		mesh_prefetch(memory->agent, address);
	refill(memory, address, false, SIG_PREFETCH_FILL_L2, cycle);
}

/*
 * After misses to three adjacent lines in a row, keeps the next few of their page in the L2. They
 * arrive at once: memory has no limit to its bandwidth.
 */
static void prefetch(struct memory *memory, uint64_t address, uint64_t cycle)
{
	struct stream *stream = &memory->streams[(address >> PAGE_SHIFT) % STREAMS];
	const uint64_t line = address >> memory->caches.l1d.line_shift;
	const int64_t step = (int64_t)(line - stream->line);
	const bool follows = step == stream->step && (step == 1 || step == -1);
	uint64_t stray;

	if (rarely(memory->noise) && noise_prefetches(memory->noise, address, &stray))
		prefetch_line(memory, stray, cycle);
	*stream = (struct stream){ line, step, follows && stream->ahead ? stream->ahead - 1 : 0 };
	while (follows && stream->ahead < PREFETCH_DISTANCE) {
		const uint64_t next = (line + step * (stream->ahead + 1))
				      << memory->caches.l1d.line_shift;

		if ((next ^ address) >> PAGE_SHIFT)
			return;
		prefetch_line(memory, next, cycle);
		stream->ahead++;
	}
}

/*
 * Whether Zen's stride prefetcher has brought this line from the L2 before its load came. It does
 * so from the third miss at a constant stride. The fill counts, but not as one on demand.
 */
static bool stride_prefetched(struct memory *memory, uint64_t address, uint64_t cycle)
{
	const uint64_t line = address >> memory->caches.l1d.line_shift;
	const int64_t step = (int64_t)(line - memory->stride.line);
	const bool follows = step == memory->stride.step && step > 1 && step <= LONGEST_STRIDE;

	memory->stride = (struct stride){ line, step };
	if (!follows || !memory->prefetching || !(memory->core->generation & SPAN(ZEN1, ZEN5)))
		return false;

	const enum line_state state = cache_state(&memory->caches.l2, address);

	if (state == LINE_INVALID || line_is_shared(state))
		return false;
	refill(memory, address, false, SIG_LOAD_FILL_L2, cycle);
	post(memory->counters, SIG_STRIDE_PREFETCHES, cycle);
	return true;
}

/* Brings a line into the L1D, or the right to write one that is there. */
static enum supplier acquire(struct memory *memory, uint64_t address, enum intent intent,
			     bool present, uint64_t cycle)
{
	const enum signal cause = intent == TO_WRITE ? SIG_STORE_FILL_L2 : SIG_LOAD_FILL_L2;
	const bool own = intent != TO_READ;
	const struct grant grant = present ? ask_system(memory, address, own, cycle)
					   : refill(memory, address, own, cause, cycle);
	const enum signal refills = grant.supplier ? SIG_SYSTEM_REFILLS : SIG_L2_REFILLS;

	post(memory->counters, present ? SIG_UPGRADES : refills + grant.state, cycle);
	post(memory->counters, (own ? SIG_RFOS_BY : SIG_READS_BY) + grant.supplier, cycle);
	/* What the L2 holds dirty is clean in the L1D, which has nothing to write back. */
	if (own)
		caches_set_state(&memory->caches, address, LINE_MODIFIED);
	else if (line_is_shared(grant.state))
		cache_set_state(&memory->caches.l1d, address, LINE_SHARED);
	return grant.supplier;
}

/* Misses take the fill buffers in turn, and wait for theirs to come free. */
static struct service miss(struct memory *memory, uint64_t address, enum intent intent,
			   bool present, uint64_t start)
{
	uint64_t *buffer_free = &memory->fill_buffer_free[memory->next_fill_buffer];
	struct service fill = { 0 };

	if (++memory->next_fill_buffer == memory->core->fill_buffers)
		memory->next_fill_buffer = 0;
	post_span(memory->counters, SIG_AWAITING_FILL_BUFFER, start, later(start, *buffer_free), 1);
	start = later(start, *buffer_free);
	fill.supplier = acquire(memory, address, intent, present, start);
	fill.source = source_of(fill.supplier);
	fill.done = start + latency(memory->core, fill.supplier);
	if (rarely(memory->noise))
		fill.done += noise_latency(memory->noise, fill.supplier, start);
	*buffer_free = fill.done;
	memory->quiet = later(memory->quiet, fill.done);
	post_span(memory->counters, SIG_FILL_BUFFERS_BUSY, start, fill.done, 1);
	if (intent != TO_WRITE)
		post_pending(memory->counters, fill.source, start, fill.done);
	else if (fill.supplier)
		post_span(memory->counters, SIG_PENDING_RFOS, start, fill.done, 1);
	if (memory->prefetching)
		prefetch(memory, address, start);
	return fill;
}

static inline void touch_line(struct memory *memory, uint64_t address, enum intent intent,
			      uint64_t start, struct service *service)
{
	uint64_t line = address >> memory->caches.l1d.line_shift;
	struct arrival *fill = &memory->fills[line % RECENT_FILLS];
	struct service got = { start + memory->core->l1, FROM_L1 };
	const struct lookup found = cache_access(&memory->caches.l1d, address);
	const bool present = found.state != LINE_INVALID, own = intent != TO_READ;

	if (!present || (own && line_is_shared(found.state))) {
		if (found.wrote_back)
			post(memory->counters, SIG_WRITE_BACKS, start);
		/* A line that was lost while on its way is asked for again once it has come. */
		if (rarely(memory->caches.next != &memory->caches) && fill->line == line)
			start = later(start, fill->cycle);
		if (own || !stride_prefetched(memory, address, start))
			got = miss(memory, address, intent, present, start);
		*fill = (struct arrival){ line, got.done };
	} else {
		if (own && found.state == LINE_EXCLUSIVE)
			caches_set_state(&memory->caches, address, LINE_MODIFIED);
		if (fill->line == line && fill->cycle > got.done)
			got = (struct service){ fill->cycle, FROM_FILL_BUFFER };
	}
	service->done = later(service->done, got.done);
	if (got.source > service->source)
		service->source = got.source;
	if (got.supplier > service->supplier)
		service->supplier = got.supplier;
}

static inline void touch(struct memory *memory, const struct sim_access *piece, enum intent intent,
			 uint64_t start, struct service *service)
{
	uint64_t last = piece->paddr + (piece->size ? piece->size - 1 : 0);

	touch_line(memory, piece->paddr, intent, start, service);
	if (!((last ^ piece->paddr) >> memory->caches.l1d.line_shift))
		return;
	service->mishaps |= 1U << SPLIT_LINE;
	if ((last ^ piece->paddr) >> PAGE_SHIFT)
		service->mishaps |=
			1U << SPLIT_PAGE | tlb_data(&memory->tlb, piece->vaddr + piece->size - 1,
						    intent == TO_WRITE, &start);
	touch_line(memory, last, intent, start + 1, service);
}

void memory_load(struct memory *memory, const struct sim_access *piece, bool locked, uint64_t start,
		 struct service *service)
{
	service->mishaps |= tlb_data(&memory->tlb, piece->vaddr, false, &start);
	service->mishaps |= forward_load(&memory->forwarding, piece, &start);
	touch(memory, piece, locked ? TO_LOCK : TO_READ, start, service);
}

bool memory_store(struct memory *memory, const struct sim_access *piece, uint64_t start,
		  struct service *service)
{
	service->mishaps |= tlb_data(&memory->tlb, piece->vaddr, true, &start);
	forward_store(&memory->forwarding, piece, start);
	touch(memory, piece, TO_WRITE, start, service);
	/* Even a hit must wait for its translation. */
	memory->quiet = later(memory->quiet, start + 1);
	return cache_set_state(&memory->caches.l1i, piece->paddr, LINE_INVALID);
}
