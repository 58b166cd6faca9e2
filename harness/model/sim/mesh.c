/*
 * Follows each line from a core to its L3 slice, to its home in this package or another, and to a
 * row of DRAM, and keeps the totals that the uncore's events are made of.
 *
 * It runs beside the cores' own caches and has tags of its own, so nothing here changes a core's
 * events or cycles. It can therefore have what those caches lack: an L3 that holds only the L2s'
 * victims, write-backs, streaming stores, flushes and a memory directory. Nothing takes time.
 *
 * Sources: the descriptions of the events in Linux's tools/perf/pmu-events; John McCalpin's
 * "Memory directories in Intel processors". Every rate below is an assumption. Each stands for
 * something that keeps silicon from giving the textbook count, so none may be made smaller to let a
 * test pass.
 */
#include "harness/model/sim/mesh.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/model/sim/pipeline.h"

#define LINE_SHIFT 6
#define LINE_BYTES (1U << LINE_SHIFT)

#define COMBINING_BUFFERS 8
#define BANKS		  16   /* in a channel */
#define ROW_BYTES	  8192 /* likewise */
#define USUAL_L2	  (256 << 10)

/* Lines 16 GiB apart share a bit of the directory. The host backs only the pages that get used. */
#define DIRECTORY_LINES (1U << 28)

/* With memory above 4 GiB, QEMU's q35 has none in the 2 GiB below. */
#define HIGH_MEMORY (4ULL << 30)
#define MEMORY_HOLE (2ULL << 30)

#define DROP_EVERY  16 /* clean victims of the L2: the L3 takes one for dead */
#define CLOSE_EVERY 4  /* accesses to a bank: the timer has closed its row */
#define WASTE_EVERY 16 /* with noise, L3 hits: memory was read too, in case of a miss */

/*
 * An idle package still has devices that read and write, and its controllers read to scrub. Each of
 * the three moves a line in so many cycles. With noise, a device's lines come in bursts.
 */
#define IDLE_EVERY  12000
#define BURST_LINES 250

struct channel {
	struct channel_counts counts;
	uint64_t open_row[BANKS]; /* from 1 */
};

struct package {
	struct cache l3;
	struct slice_counts *slices;
	struct channel *channels;
	struct link_counts *links;
};

/* Gathers the streaming stores to one line. */
struct combining_buffer {
	uint64_t line, bytes; /* a bit for each; none if the buffer is free */
};

struct agent {
	struct mesh *mesh;
	struct package *package;
	unsigned core;
	struct cache l2;	   /* stands for all of the core's caches */
	enum request last_request; /* of the last access, whether it missed or not */
	struct combining_buffer buffers[COMBINING_BUFFERS];
	unsigned next_buffer;
};

struct mesh {
	struct sim_boxes boxes;
	uint64_t node_bytes; /* 0: all memory is local to whoever uses it */
	unsigned package_count, agent_count, cpu_count;
	struct package *packages;
	struct agent *agents;
	uint8_t *directory; /* a bit for each line: a package other than its home may have it */
	uint64_t noise;	    /* a seed, or 0 */
	uint64_t draws;
};

/* What a snoop found. */
struct copy {
	enum found found;
	bool dirty;
	struct package *holder; /* NULL if it found nothing */
};

#define for_each_package(each, mesh)                  \
	for (struct package *each = (mesh)->packages; \
	     each < (mesh)->packages + (mesh)->package_count; each++)
#define for_each_agent(each, mesh)                                                             \
	for (struct agent *each = (mesh)->agents; each < (mesh)->agents + (mesh)->agent_count; \
	     each++)

/* A number below @limit that depends on all of @value. Each @salt gives an unrelated one. */
static unsigned hash(uint64_t value, unsigned salt, unsigned limit)
{
	value = scramble(value + scramble(salt));
	return (scramble(value ^ value >> 32) >> 32) * limit >> 32;
}

enum { SALT_SLICE, SALT_CHANNEL, SALT_PART, SALT_BANK, SALT_LINK, SALT_CHANCE, SALT_BURST };

static bool one_in(struct mesh *mesh, unsigned times)
{
	return !hash(mesh->noise + mesh->draws++, SALT_CHANCE, times);
}

/* Memory and the links. A @line is the address of its first byte. */

static struct package *home_of(const struct mesh *mesh, struct package *user, uint64_t line)
{
	if (!mesh->node_bytes)
		return user;

	const uint64_t node = (line >= HIGH_MEMORY ? line - MEMORY_HOLE : line) / mesh->node_bytes;

	return &mesh->packages[node < mesh->package_count ? node : mesh->package_count - 1];
}

static struct slice_counts *slice_of(const struct mesh *mesh, struct package *package,
				     uint64_t line)
{
	return &package->slices[hash(line, SALT_SLICE, mesh->boxes.slices)];
}

static void count_request(struct mesh *mesh, struct package *package, enum request request,
			  uint64_t line, enum found found)
{
	const bool remote = home_of(mesh, package, line) != package;

	slice_of(mesh, package, line)->requests[request][remote][found]++;
}

static void access_dram(struct mesh *mesh, struct package *home, enum dram_cause cause,
			uint64_t line)
{
	struct channel *channel = &home->channels[hash(line, SALT_CHANNEL, mesh->boxes.channels)];
	const unsigned part = hash(line, SALT_PART, CHANNEL_PARTS);
	const uint64_t row = line / ROW_BYTES / mesh->boxes.channels + 1;
	uint64_t *open = &channel->open_row[hash(row, SALT_BANK, BANKS)];
	const bool closed = one_in(mesh, CLOSE_EVERY);

	channel->counts.commands[DRAM_CAS][cause][part]++;
	if (*open == row && !closed)
		return;
	if (*open)
		channel->counts.commands[closed ? DRAM_CLOSE : DRAM_PRECHARGE][cause][part]++;
	channel->counts.commands[DRAM_ACTIVATE][cause][part]++;
	*open = row;
}

enum payload { HEADER_ONLY, WITH_LINE };

/* Within a package, a message takes no link. */
static void send(struct mesh *mesh, struct package *from, struct package *to, uint64_t line,
		 enum payload payload)
{
	const unsigned link = hash(line, SALT_LINK, mesh->boxes.links);

	if (from == to)
		return;
	from->links[link].sent.headers++;
	from->links[link].sent.lines += payload;
	to->links[link].received.headers++;
	to->links[link].received.lines += payload;
}

static bool is_away(const struct mesh *mesh, uint64_t line)
{
	const uint64_t index = (line >> LINE_SHIFT) % DIRECTORY_LINES;

	return mesh->directory[index / 8] >> index % 8 & 1;
}

static void set_directory(struct mesh *mesh, uint64_t line, bool away)
{
	const uint64_t index = (line >> LINE_SHIFT) % DIRECTORY_LINES;

	if (is_away(mesh, line) != away)
		mesh->directory[index / 8] ^= 1U << index % 8;
}

/*
 * Sends a line that @from has changed, or a @partial one, to memory. That clears its bit in the
 * directory, so a caller that leaves a copy away from the home must set it afterwards.
 */
static void write_home(struct mesh *mesh, struct package *from, uint64_t line, bool partial)
{
	struct package *home = home_of(mesh, from, line);
	uint64_t *actions = slice_of(mesh, home, line)->home;

	send(mesh, from, home, line, WITH_LINE);
	send(mesh, home, from, line, HEADER_ONLY);
	if (home != from)
		count_request(mesh, home, REQUEST_REMOTE_WRITE, line, FOUND_NOWHERE);
	actions[HOME_LOCAL_WRITE + (home != from)]++;
	actions[partial ? HOME_PARTIAL_WRITE : HOME_FULL_WRITE]++;
	if (partial)
		access_dram(mesh, home, FOR_UNDERFILL, line);
	access_dram(mesh, home, FOR_WRITE, line);
	set_directory(mesh, line, false);
}

/* The caches. */

static enum found found_in_l3(enum line_state state)
{
	return state == LINE_MODIFIED ? FOUND_MODIFIED
	       : state == LINE_SHARED ? FOUND_SHARED
				      : FOUND_EXCLUSIVE;
}

/*
 * Leaves every copy in @package, but for that of @asker, in the state @left. If one was dirty, its
 * data is now the caller's to keep or to write.
 */
static struct copy snoop(struct mesh *mesh, struct package *package, const struct agent *asker,
			 uint64_t line, enum line_state left)
{
	const enum line_state in_l3 = cache_state(&package->l3, line);
	struct copy copy = { FOUND_NOWHERE };

	if (cache_set_state(&package->l3, line, left))
		copy = (struct copy){ found_in_l3(in_l3), line_is_dirty(in_l3), package };
	for_each_agent(agent, mesh) {
		if (agent->package != package || agent == asker)
			continue;

		const enum line_state state = cache_state(&agent->l2, line);

		if (cache_set_state(&agent->l2, line, left))
			copy = (struct copy){ line_is_shared(state) ? FOUND_CORE_SHARED
								    : FOUND_CORE_OWNED,
					      copy.dirty || line_is_dirty(state), package };
	}
	return copy;
}

/*
 * Takes a @request of @from to the line's home, which snoops the other packages if the directory
 * says that the line is @away. A dirty copy goes to memory, unless it is wanted for writing.
 */
static struct copy snoop_others(struct mesh *mesh, struct package *from, enum request request,
				uint64_t line, bool away)
{
	struct package *home = home_of(mesh, from, line);
	struct copy best = { FOUND_NOWHERE };
	const enum line_state left = request == REQUEST_REMOTE_READ ? LINE_SHARED : LINE_INVALID;

	send(mesh, from, home, line, HEADER_ONLY);
	for_each_package(other, mesh) {
		if (other == from)
			continue;

		const struct copy copy = snoop(mesh, other, NULL, line, left);

		if (other == home) {
			count_request(mesh, home, request, line, copy.found);
		} else if (away || copy.found) {
			send(mesh, home, other, line, HEADER_ONLY);
			count_request(mesh, other, REQUEST_SNOOP, line, copy.found);
			send(mesh, other, home, line, HEADER_ONLY);
		}
		if (copy.dirty && request != REQUEST_REMOTE_RFO)
			write_home(mesh, other, line, false);
		if (copy.found)
			best = copy;
	}
	return best;
}

/*
 * Gets a line that @from lacks, and returns its state. The directory's bit is stored with the line,
 * so changing it is a write to memory, even for a read. A clean line leaves a cache unannounced, so
 * the bit stays set until the home's own package reads the line again.
 */
static enum line_state read_home(struct mesh *mesh, struct package *from, uint64_t line, bool own)
{
	struct package *home = home_of(mesh, from, line);
	uint64_t *actions = slice_of(mesh, home, line)->home;
	const bool remote = home != from, away = is_away(mesh, line);
	const struct copy copy = snoop_others(
		mesh, from, own ? REQUEST_REMOTE_RFO : REQUEST_REMOTE_READ, line, away);

	set_directory(mesh, line, remote);
	actions[HOME_LOCAL_READ + remote]++;
	if (copy.holder != home) {
		actions[HOME_MEMORY_READ]++;
		access_dram(mesh, home, FOR_READ, line);
		if (mesh->package_count > 1)
			actions[away && !remote ? HOME_DIRECTORY_SNOOP : HOME_DIRECTORY_NO_SNOOP]++;
	}
	if (remote || away) {
		actions[copy.holder == home ? HOME_FORWARDED_UPDATE : HOME_DIRECTORY_UPDATE]++;
		access_dram(mesh, home, FOR_DIRECTORY, line);
	}
	send(mesh, copy.holder ?: home, from, line, WITH_LINE);
	if (own)
		return copy.dirty ? LINE_MODIFIED : LINE_EXCLUSIVE;
	return copy.found ? LINE_SHARED : LINE_EXCLUSIVE;
}

/* Takes a line from every other package, without reading it. */
static void invalidate_others(struct mesh *mesh, struct package *from, uint64_t line)
{
	struct package *home = home_of(mesh, from, line);

	slice_of(mesh, home, line)->home[HOME_LOCAL_INVALIDATE + (home != from)]++;
	snoop_others(mesh, from, REQUEST_REMOTE_INVALIDATE, line, false);
	send(mesh, home, from, line, HEADER_ONLY);
}

static void evict_from_l3(struct mesh *mesh, struct package *package, struct victim victim)
{
	count_request(mesh, package, REQUEST_EVICT, victim.address, found_in_l3(victim.state));
	if (line_is_dirty(victim.state))
		write_home(mesh, package, victim.address, false);
}

/* This is the only way into the L3. */
static void evict_from_l2(struct agent *agent, struct victim victim)
{
	struct mesh *mesh = agent->mesh;
	struct cache *l3 = &agent->package->l3;
	const struct victim displaced = cache_victim(l3, victim.address);
	const enum request request = line_is_dirty(victim.state) ? REQUEST_DIRTY_VICTIM
				     : one_in(mesh, DROP_EVERY)	 ? REQUEST_DROPPED_VICTIM
								 : REQUEST_CLEAN_VICTIM;

	count_request(mesh, agent->package, request, victim.address,
		      line_is_shared(victim.state) ? FOUND_CORE_SHARED : FOUND_CORE_OWNED);
	if (request == REQUEST_DROPPED_VICTIM)
		return;
	if (cache_access(l3, victim.address).evicted)
		evict_from_l3(mesh, agent->package, displaced);
	if (!cache_set_state(l3, victim.address, victim.state) && line_is_dirty(victim.state))
		write_home(mesh, agent->package, victim.address, false); /* there is no L3 */
}

/* Serves a miss of the L2, or a write to a line that it @shares, and returns the new state. */
static enum line_state ask_slice(struct agent *agent, enum request request, uint64_t line,
				 bool shares)
{
	struct mesh *mesh = agent->mesh;
	struct package *package = agent->package;
	const bool own = request == REQUEST_RFO || request == REQUEST_RFO_PREFETCH;
	const struct copy copy =
		snoop(mesh, package, agent, line, own ? LINE_INVALID : LINE_SHARED);
	const enum found found = shares ? FOUND_CORE_SHARED : copy.found;
	const bool shared = found == FOUND_CORE_SHARED || found == FOUND_SHARED;

	count_request(mesh, package, request, line, found);
	if (!found)
		return read_home(mesh, package, line, own);
	if (found >= FOUND_SHARED && mesh->noise && one_in(mesh, WASTE_EVERY))
		access_dram(mesh, home_of(mesh, package, line), FOR_READ, line);
	if (own && shared)
		invalidate_others(mesh, package, line);
	/* A line that nobody else has moves to the core, and leaves the L3. */
	if (own || found > FOUND_SHARED) {
		cache_set_state(&package->l3, line, LINE_INVALID);
		return copy.dirty ? LINE_MODIFIED : LINE_EXCLUSIVE;
	}
	if (copy.dirty) {
		write_home(mesh, package, line, false);
		set_directory(mesh, line, home_of(mesh, package, line) != package);
	}
	return LINE_SHARED;
}

static void use_line(struct agent *agent, enum request request, uint64_t line)
{
	const struct victim victim = cache_victim(&agent->l2, line);
	const struct lookup lookup = cache_access(&agent->l2, line);
	const bool shares = lookup.state == LINE_SHARED, writes = request == REQUEST_RFO;

	if (lookup.state == LINE_INVALID || (shares && writes))
		cache_set_state(&agent->l2, line, ask_slice(agent, request, line, shares));
	if (writes)
		cache_set_state(&agent->l2, line, LINE_MODIFIED);
	if (lookup.evicted)
		evict_from_l2(agent, victim);
}

/* Takes the line out of every cache, and writes it if it was dirty. CLWB may do as much. */
static void flush_line(struct agent *agent, enum request request, uint64_t line)
{
	const struct copy copy = snoop(agent->mesh, agent->package, NULL, line, LINE_INVALID);

	count_request(agent->mesh, agent->package, request, line, copy.found);
	invalidate_others(agent->mesh, agent->package, line);
	if (copy.dirty)
		write_home(agent->mesh, agent->package, line, false);
}

static void empty_buffer(struct agent *agent, struct combining_buffer *buffer)
{
	const bool partial = buffer->bytes != UINT64_MAX;

	if (!buffer->bytes)
		return;
	flush_line(agent, partial ? REQUEST_STREAM_PARTIAL : REQUEST_STREAM_FULL, buffer->line);
	write_home(agent->mesh, agent->package, buffer->line, partial);
	buffer->bytes = 0;
}

/* A buffer is written when it is full, when another line needs it, or at a fence. */
static void stream(struct agent *agent, uint64_t line, uint64_t bytes)
{
	struct combining_buffer *buffer = agent->buffers, *end = buffer + COMBINING_BUFFERS;

	while (buffer < end && !(buffer->bytes && buffer->line == line))
		buffer++;
	if (buffer == end) {
		buffer = &agent->buffers[agent->next_buffer++ % COMBINING_BUFFERS];
		empty_buffer(agent, buffer);
		buffer->line = line;
	}
	buffer->bytes |= bytes;
	if (buffer->bytes == UINT64_MAX)
		empty_buffer(agent, buffer);
}

/* What the cores do. */

static uint64_t line_of(uint64_t address)
{
	return address >> LINE_SHIFT << LINE_SHIFT;
}

/* A bit for each byte of @line that lies below @address. */
static uint64_t bytes_below(uint64_t line, uint64_t address)
{
	if (address >= line + LINE_BYTES)
		return UINT64_MAX;
	return address > line ? (1ULL << (address - line)) - 1 : 0;
}

void mesh_access(struct agent *agent, const struct sim_insn *insn,
		 const struct sim_access *accesses, unsigned n)
{
	for (const struct sim_access *access = accesses; access < accesses + n; access++) {
		const uint64_t start = access->paddr, end = start + access->size;
		const bool writes = access->store || insn->operation == OP_LOCKED;

		agent->last_request = !writes	      ? REQUEST_READ
				      : insn->streams ? REQUEST_STREAM_FULL
						      : REQUEST_RFO;
		for (uint64_t line = line_of(start); line < end; line += LINE_BYTES) {
			if (agent->last_request == REQUEST_STREAM_FULL)
				stream(agent, line,
				       bytes_below(line, end) & ~bytes_below(line, start));
			else
				use_line(agent, agent->last_request, line);
		}
	}
}

/* A streaming store prefetches nothing, though the core's own caches take it for a plain one. */
void mesh_prefetch(struct agent *agent, uint64_t address)
{
	if (agent->last_request == REQUEST_READ)
		use_line(agent, REQUEST_READ_PREFETCH, line_of(address));
	else if (agent->last_request == REQUEST_RFO)
		use_line(agent, REQUEST_RFO_PREFETCH, line_of(address));
}

void mesh_fetch(struct agent *agent, uint64_t address)
{
	use_line(agent, REQUEST_CODE, line_of(address));
}

static void write_back_all(struct agent *agent, struct cache *cache)
{
	for (uint64_t index = 0; index < cache->sets * cache->ways; index++) {
		const struct victim held = cache_line(cache, index);

		if (held.state == LINE_MODIFIED)
			write_home(agent->mesh, agent->package, held.address, false);
	}
	cache_clear(cache);
}

void mesh_control(struct agent *agent, enum line_control control, uint64_t address)
{
	switch (control) {
	case CONTROL_CLFLUSH:
		flush_line(agent, REQUEST_CLFLUSH, line_of(address));
		break;
	case CONTROL_CLFLUSHOPT:
		flush_line(agent, REQUEST_CLFLUSHOPT, line_of(address));
		break;
	case CONTROL_CLWB:
		flush_line(agent, REQUEST_CLWB, line_of(address));
		break;
	case CONTROL_WBINVD:
		write_back_all(agent, &agent->l2);
		write_back_all(agent, &agent->package->l3);
		break;
	case CONTROL_FENCE:
		for (unsigned i = 0; i < COMBINING_BUFFERS; i++)
			empty_buffer(agent, &agent->buffers[i]);
		break;
	case CONTROL_NONE:
		break;
	}
}

void mesh_forget(struct agent *agent)
{
	cache_clear(&agent->l2);
	cache_clear(&agent->package->l3);
}

/* The totals. Idle traffic is worked out from the clock, and takes no room in any cache. */

enum idler { DEVICE_READS, DEVICE_WRITES, SCRUBBING };

static uint64_t idle_lines(const struct mesh *mesh, enum idler idler, uint64_t cycles)
{
	const unsigned period = IDLE_EVERY * BURST_LINES;
	const uint64_t bursts = cycles / period;

	if (!mesh->noise || idler == SCRUBBING)
		return cycles / IDLE_EVERY;

	const unsigned moment = hash(mesh->noise + bursts, SALT_BURST + idler, period);

	return (bursts + (cycles % period > moment)) * BURST_LINES;
}

/* How many of @total fall to @index, when they are dealt to @count in turn. */
static uint64_t share(uint64_t total, unsigned index, unsigned count)
{
	return (total + count - 1 - index) / count;
}

struct slice_counts mesh_slice(const struct sim *sim, unsigned slice, uint64_t cycles)
{
	const struct agent *agent = sim->memory.agent;
	const struct mesh *mesh = agent->mesh;
	const unsigned slices = mesh->boxes.slices;
	const uint64_t reads = share(idle_lines(mesh, DEVICE_READS, cycles), slice, slices);
	const uint64_t writes = share(idle_lines(mesh, DEVICE_WRITES, cycles), slice, slices);

	if (slice >= slices)
		return (struct slice_counts){ 0 };

	struct slice_counts counts = agent->package->slices[slice];

	counts.requests[REQUEST_IO_READ][0][FOUND_NOWHERE] += reads;
	counts.home[HOME_LOCAL_READ] += reads;
	counts.home[HOME_MEMORY_READ] += reads;
	counts.requests[REQUEST_IO_WRITE][0][FOUND_NOWHERE] += writes;
	counts.home[HOME_LOCAL_INVALIDATE] += writes;
	counts.home[HOME_LOCAL_WRITE] += writes;
	counts.home[HOME_FULL_WRITE] += writes;
	if (mesh->package_count > 1)
		counts.home[HOME_DIRECTORY_NO_SNOOP] += reads;
	return counts;
}

/* Idle accesses are so far apart that each opens a row, which the timer then closes. */
static void add_idle(struct channel_counts *counts, enum dram_cause cause, uint64_t lines)
{
	for (unsigned part = 0; part < CHANNEL_PARTS; part++) {
		counts->commands[DRAM_CAS][cause][part] += share(lines, part, CHANNEL_PARTS);
		counts->commands[DRAM_ACTIVATE][cause][part] += share(lines, part, CHANNEL_PARTS);
		counts->commands[DRAM_CLOSE][cause][part] += share(lines, part, CHANNEL_PARTS);
	}
}

struct channel_counts mesh_channel(const struct sim *sim, unsigned channel, uint64_t cycles)
{
	const struct agent *agent = sim->memory.agent;
	const struct mesh *mesh = agent->mesh;
	const unsigned channels = mesh->boxes.channels;
	const uint64_t reads =
		idle_lines(mesh, DEVICE_READS, cycles) + idle_lines(mesh, SCRUBBING, cycles);

	if (channel >= channels)
		return (struct channel_counts){ 0 };

	struct channel_counts counts = agent->package->channels[channel].counts;

	add_idle(&counts, FOR_READ, share(reads, channel, channels));
	add_idle(&counts, FOR_WRITE,
		 share(idle_lines(mesh, DEVICE_WRITES, cycles), channel, channels));
	return counts;
}

struct link_counts mesh_link(const struct sim *sim, unsigned link)
{
	const struct agent *agent = sim->memory.agent;

	return link < agent->mesh->boxes.links ? agent->package->links[link]
					       : (struct link_counts){ 0 };
}

/* Building the mesh. */

static void need_memory(bool got)
{
	if (got)
		return;
	perror("PMU model: cannot follow lines beyond the cores");
	abort();
}

static void *zeroed(size_t count, size_t size)
{
	void *block = calloc(count, size);

	need_memory(block);
	return block;
}

/* Gives @cache the size and the ways of @like, or else @usual bytes. */
static void init_like(struct cache *cache, const struct cache *like, uint64_t usual)
{
	const uint64_t size = like->sets * like->ways << like->line_shift;

	need_memory(
		cache_init(cache, &(struct sim_cache){ size ?: usual, like->ways, LINE_BYTES }));
}

/* The next CPU in the ring of the machine's. */
static struct memory *next_cpu(const struct memory *memory)
{
	return (struct memory *)((char *)memory->caches.next - offsetof(struct memory, caches));
}

/* The threads of a core have one agent. */
static void join(struct mesh *mesh, struct memory *memory)
{
	const struct sim_place place = memory->caches.place;
	struct agent *agent = mesh->agents;

	while (agent->mesh && agent->core != place.core)
		agent++;
	memory->agent = agent;
	if (agent->mesh)
		return;
	*agent = (struct agent){ mesh, &mesh->packages[place.package], place.core };
	init_like(&agent->l2, &memory->caches.l2, USUAL_L2);
	if (!agent->package->l3.tags)
		init_like(&agent->package->l3, &memory->caches.l3, 0);
	mesh->agent_count++;
}

void sim_follow_lines(struct sim *sim, struct sim_boxes boxes)
{
	struct memory *cpu = &sim->memory;

	if (cpu->agent)
		return;

	struct mesh *mesh = zeroed(1, sizeof(*mesh));

	/* A part that cannot count its slices or links still has somewhere for its lines to go. */
	mesh->boxes =
		(struct sim_boxes){ boxes.slices ?: 1, boxes.channels ?: 1, boxes.links ?: 1 };
	mesh->node_bytes = sim->node_bytes;
	mesh->noise = sim->noise.on ? sim->noise.random | 1 : 0;
	mesh->directory = zeroed(DIRECTORY_LINES / 8, 1);
	do {
		mesh->cpu_count++;
		mesh->package_count = later(mesh->package_count, cpu->caches.place.package + 1);
	} while ((cpu = next_cpu(cpu)) != &sim->memory);
	mesh->agents = zeroed(mesh->cpu_count, sizeof(*mesh->agents));
	mesh->packages = zeroed(mesh->package_count, sizeof(*mesh->packages));
	for_each_package(package, mesh) {
		package->slices = zeroed(mesh->boxes.slices, sizeof(*package->slices));
		package->channels = zeroed(mesh->boxes.channels, sizeof(*package->channels));
		package->links = zeroed(mesh->boxes.links, sizeof(*package->links));
	}
	do {
		join(mesh, cpu);
	} while ((cpu = next_cpu(cpu)) != &sim->memory);
}

void mesh_leave(struct agent *agent)
{
	struct mesh *mesh = agent->mesh;

	if (--mesh->cpu_count)
		return;
	for_each_agent(each, mesh) {
		cache_free(&each->l2);
	}
	for_each_package(package, mesh) {
		cache_free(&package->l3);
		free(package->slices);
		free(package->channels);
		free(package->links);
	}
	free(mesh->packages);
	free(mesh->agents);
	free(mesh->directory);
	free(mesh);
}
