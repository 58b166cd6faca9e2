/*
 * The out-of-order core. Instructions arrive in program order, and each is given its issue,
 * execution and retirement cycles at once, from those of earlier ones. No clock ticks, so the cost
 * is per instruction however long the stalls are.
 */
#include "harness/model/sim/pipeline.h"

/* These two keep all that is posted within the counters' horizon. */
#define LEAD_MAX     (HORIZON / 2)
#define SETTLE_EVERY 1024

#define FETCH_SHIFT 6
#define OPERAND_MAX 64 /* bytes */

/* A length-changing prefix holds up the decoders of Intel's big cores. */
#define SLOW_PREFIX_CORES  SPAN(INTEL_OTHER, COYOTE_COVE)
#define SLOW_PREFIX_CYCLES 3

/* Cycles lost in turning to the microcode sequencer. */
#define MICROCODE_SWITCH 2

/* The wrong path's code is unknown, so it has a typical mix. */
#define WRONG_UOPS_PER_BRANCH 8

/* One instruction's memory operands. */
struct operands {
	unsigned loads;
	bool stores, wrote_code;
	uint64_t latency; /* of the loads */
	struct service load[2], store;
};

/* Takes a place in @stage and returns its cycle. */
HOT uint64_t occupy(struct stage *stage, unsigned width)
{
	uint64_t cycle = stage->cycle;

	if (++stage->used == width)
		*stage = (struct stage){ cycle + 1, 0 };
	return cycle;
}

HOT void lose_slots(struct sim *sim, uint64_t until, enum signal slots)
{
	uint64_t now = sim->issue.cycle;
	unsigned width = sim->core.issue_width;

	post_span(&sim->counters, slots, now, now + 1, width - sim->issue.used);
	post_span(&sim->counters, slots, now + 1, until, width);
}

/*
 * Holds issue until cycle @until, charging the lost slots to @slots and the cycles to @reason.
 * Slots of level 2 are charged to the category of level 1 that they are part of too.
 */
HOT void stall(struct sim *sim, uint64_t until, enum signal slots, enum signal reason)
{
	uint64_t now = sim->issue.cycle;

	if (until <= now)
		return;
	lose_slots(sim, until, slots);
	if (slots == SIG_SLOTS_MEMORY)
		lose_slots(sim, until, SIG_SLOTS_BACK_END);
	if (slots == SIG_SLOTS_MISPREDICT)
		lose_slots(sim, until, SIG_SLOTS_BAD_SPECULATION);
	if (slots == SIG_SLOTS_FRONT_END)
		post_span(&sim->counters, SIG_SLOTS_FETCH_LATENCY, now + (sim->issue.used != 0),
			  until, sim->core.issue_width);
	post_span(&sim->counters, reason, now, until, 1);
	sim->issue = (struct stage){ until, 0 };
}

uint64_t sim_cycles(const struct sim *sim)
{
	return later(sim->issue.cycle, later(sim->empty, sim->memory.quiet));
}

HOT void report_port(struct sim *sim)
{
	const enum signal signal = SIG_PORT + sim->booked.port;

	if (rarely(sim->counters.need[signal]) && sim->unreported)
		post(&sim->counters, signal, later(sim->booked.cycle, sim->counters.settled));
}

void sim_drain(struct sim *sim)
{
	report_port(sim);
	sim->unreported = false;
	sim->fusable = 0;
	stall(sim, sim_cycles(sim), sim->behind_load ? SIG_SLOTS_MEMORY : SIG_SLOTS_BACK_END,
	      SIG_STALL_SERIALISE);
}

/* Returns the cycle in which the instruction's last uop enters the reorder buffer. */
HOT uint64_t issue(struct sim *sim, unsigned uops, bool microcoded)
{
	const unsigned entry = (sim->uops + uops - 1 - sim->core.rob) % ROB_MAX;
	uint64_t room = sim->rob_free[entry];
	uint64_t horizon = later(sim->empty, sim->memory.quiet), cycle = 0;

	if (rarely(horizon > sim->issue.cycle + LEAD_MAX))
		room = later(room, horizon - LEAD_MAX);
	stall(sim, room, sim->rob_behind_load[entry] ? SIG_SLOTS_MEMORY : SIG_SLOTS_BACK_END,
	      SIG_STALL_ROB);
	for (unsigned i = 0; i < uops; i++) {
		cycle = occupy(&sim->issue, sim->core.issue_width);
		post(&sim->counters, SIG_UOPS_ISSUED, cycle);
		post(&sim->counters, rarely(microcoded) ? SIG_UOPS_MICROCODE : sim->frontend.source,
		     cycle);
	}
	return cycle;
}

/* Starts a uop as soon as a port with its @unit is free from @cycle on. */
HOT uint64_t dispatch(struct sim *sim, enum unit unit, uint64_t cycle)
{
	report_port(sim);
	sim->booked = ports_book(&sim->ports, unit, cycle);
	sim->unreported = true;
	cycle = sim->booked.cycle;
	post_span(&sim->counters, SIG_UOPS_WAITING, sim->last.issued, cycle, 1);
	post(&sim->counters, SIG_UOPS_EXECUTED, cycle);
	return cycle;
}

HOT uint64_t dispatch_memory(struct sim *sim, enum unit unit, uint64_t cycle)
{
	cycle = dispatch(sim, unit, cycle);
	post(&sim->counters, SIG_UOPS_MEMORY, cycle);
	return cycle;
}

/* Runs the operation once its inputs are @ready, and returns when its result is. */
HOT uint64_t compute(struct sim *sim, enum operation operation, enum unit unit, uint64_t ready)
{
	bool integer = operation == OP_INT_DIVIDE;
	uint64_t start;

	if (operation == OP_NONE)
		return ready;
	if (!rarely(integer || operation == OP_FP_DIVIDE))
		return dispatch(sim, unit, ready) + sim->latency[operation];

	start = dispatch(sim, unit, later(ready, sim->divider_free));
	sim->divider_free = start + sim->latency[operation];
	post(&sim->counters, integer ? SIG_INT_DIVIDES : SIG_FP_DIVIDES, start);
	/* The last cycle is idle: older Intel cores count divides as edges of this signal. */
	post_span(&sim->counters, integer ? SIG_INT_DIVIDER_BUSY : SIG_FP_DIVIDER_BUSY, start,
		  sim->divider_free - 1, 1);
	return sim->divider_free;
}

/* Joins the piece at *@i with those that continue it, and leaves *@i at the last of them. */
HOT struct sim_access join(const struct sim_access *pieces, unsigned n, unsigned *i)
{
	struct sim_access whole = pieces[*i];

	for (; *i + 1 < n; ++*i) {
		const struct sim_access *next = &pieces[*i + 1];

		if (next->store != whole.store || next->vaddr != whole.vaddr + whole.size ||
		    whole.size + next->size > OPERAND_MAX)
			break;
		whole.size += next->size;
	}
	return whole;
}

/*
 * All the pieces that an instruction reads are one load, except for CMPS. QEMU may report an
 * atomic read-modify-write as a store alone. Returns when the data has arrived.
 */
static uint64_t load(struct sim *sim, const struct sim_insn *insn, const struct sim_access *pieces,
		     unsigned n, uint64_t ready, struct operands *operands)
{
	bool stores_read = insn->read_write && pieces[0].store;
	struct service *service = NULL;
	uint64_t start = 0, done;

	for (unsigned i = 0; i < n; i++) {
		const struct sim_access piece = join(pieces, insn->two_reads ? 0 : n, &i);

		if (piece.store && !stores_read)
			continue;
		if (operands->loads < 1U + insn->two_reads) {
			service = &operands->load[operands->loads++];
			start = dispatch_memory(sim, UNIT_LOAD, ready);
		}
		memory_load(&sim->memory, &piece, insn->operation == OP_LOCKED, start, service);
	}
	if (!service)
		return ready;
	done = later(operands->load[0].done, service->done);
	operands->latency = later(start, done) - start;
	post_span(&sim->counters, SIG_PENDING_LOADS, start, later(start, done), operands->loads);
	return done;
}

/* All the pieces that an instruction writes are one store. Returns when it can retire. */
static uint64_t store(struct sim *sim, const struct sim_access *pieces, unsigned n,
		      uint64_t address_ready, uint64_t data_ready, struct operands *operands)
{
	uint64_t start = dispatch_memory(sim, UNIT_STORE_DATA, data_ready);

	if (sim->ports.with[UNIT_STORE_ADDRESS])
		start = later(start, dispatch_memory(sim, UNIT_STORE_ADDRESS, address_ready));
	for (unsigned i = 0; i < n; i++) {
		const struct sim_access piece = join(pieces, n, &i);

		if (piece.store)
			operands->wrote_code |=
				memory_store(&sim->memory, &piece, start, &operands->store);
	}
	return start + 1;
}

/* Retires the instruction's uops in order, once it is @done. Returns the cycle of the last. */
HOT uint64_t retire(struct sim *sim, unsigned uops, uint64_t issued, uint64_t done, bool loads)
{
	uint64_t cycle = 0;

	if (done > sim->retire.cycle) {
		post_span(&sim->counters, loads ? SIG_OLDEST_LOADING : SIG_OLDEST_COMPUTING,
			  later(issued, sim->empty), done, 1);
		sim->retire = (struct stage){ done, 0 };
		sim->behind_load = loads;
	}
	for (unsigned i = 0; i < uops; i++) {
		cycle = occupy(&sim->retire, sim->core.retire_width);
		post(&sim->counters, SIG_UOPS_RETIRED, cycle);
		if (uops > 1)
			post(&sim->counters, SIG_UOPS_HEAVY, cycle);
		sim->rob_behind_load[sim->uops % ROB_MAX] = sim->behind_load;
		sim->rob_free[sim->uops++ % ROB_MAX] = cycle + 1;
	}
	sim->empty = cycle + 1;
	post_span(&sim->counters, SIG_IN_FLIGHT, issued, sim->empty, 1);
	return cycle;
}

HOT void post_mishaps(struct sim *sim, enum signal first, unsigned mishaps, uint64_t cycle)
{
	for (; mishaps; mishaps &= mishaps - 1)
		post(&sim->counters, first + __builtin_ctz(mishaps), cycle);
}

/* After a store to code, all that follows is fetched afresh. */
static void clear_pipeline(struct sim *sim, uint64_t cycle)
{
	post(&sim->counters, SIG_CODE_WRITES, cycle);
	stall(sim, sim_cycles(sim), SIG_SLOTS_BAD_SPECULATION, SIG_NONE);
	stall(sim, sim->issue.cycle + sim->core.mispredict, SIG_SLOTS_BAD_SPECULATION,
	      SIG_STALL_RECOVERY);
	sim->fetched_line = NO_LINE;
}

static void retire_operands(struct sim *sim, const struct sim_insn *insn,
			    const struct operands *operands, uint64_t cycle)
{
	bool combined = insn->read_write && operands->loads && operands->stores;
	uint64_t gone;

	for (unsigned i = 0; i < operands->loads; i++) {
		post(&sim->counters, combined ? SIG_READ_WRITES : SIG_READS, cycle);
		post(&sim->counters, SIG_LOAD_L1 + operands->load[i].source, cycle);
		post(&sim->counters, SIG_LOADS_BY + operands->load[i].supplier, cycle);
		post_mishaps(sim, SIG_LOAD_MISHAPS, operands->load[i].mishaps, cycle);
	}
	if (rarely(insn->repeats))
		post(&sim->counters, SIG_REP_ITERATIONS, cycle);
	if (rarely(insn->operation == OP_LOCKED)) {
		post_span(&sim->counters, SIG_LINE_LOCKED, cycle - sim->latency[OP_LOCKED], cycle,
			  1);
		if (operands->load->mishaps & 1U << SPLIT_LINE)
			post(&sim->counters, SIG_SPLIT_LOCKS, cycle);
	}
	if (operands->loads && operands->latency > sim->slow_load)
		post(&sim->counters, SIG_SLOW_LOADS, cycle);
	if (!operands->stores)
		return;
	if (!combined)
		post(&sim->counters, SIG_WRITES, cycle);
	/* A store keeps its entry until it has retired and its line has come. */
	gone = operands->store.source == FROM_L1 ? cycle + 1
						 : later(cycle + 1, operands->store.done);
	sim->store_buffer_free[sim->stores++ % STORE_BUFFER_MAX] = gone;
	forward_commit(&sim->memory.forwarding, gone);
	post_mishaps(sim, SIG_STORE_MISHAPS, operands->store.mishaps, cycle);
	if (rarely(operands->wrote_code))
		clear_pipeline(sim, cycle);
}

/* An instruction's loads come before its stores, so @first is the operand to describe. */
static void note_operand(struct sim *sim, const struct sim_insn *insn,
			 const struct operands *operands, const struct sim_access *first)
{
	const struct service *service = operands->loads ? operands->load : &operands->store;

	sim->last.operand = (struct sim_operand){
		.vaddr = first->vaddr,
		.paddr = first->paddr,
		.latency = operands->latency,
		.source = service->source,
		.supplier = service->supplier,
		.loads = operands->loads,
		.stores = operands->stores,
		.locked = insn->operation == OP_LOCKED,
		.split = service->mishaps & 1U << SPLIT_LINE,
		.missed_tlb = service->mishaps & 1U << MISSED_TLB,
		.missed_stlb = service->mishaps & 1U << MISSED_STLB,
	};
}

/* The signal of the branch as it went, were it predicted. */
static enum signal branch_outcome(const struct sim_insn *insn, uint64_t pc, uint64_t next_pc)
{
	bool conditional = insn->branch == SIG_TAKEN_FORWARD || insn->branch == SIG_TAKEN_BACKWARD;

	return conditional && next_pc == pc + insn->length ? SIG_NOT_TAKEN : insn->branch;
}

/* Issue goes on at full width until cycle @until or a full reorder buffer; half of it executes. */
static void run_wrong_path(struct sim *sim, uint64_t until)
{
	const unsigned width = sim->core.issue_width;
	const uint64_t from = sim->issue.cycle + 1, full = from + sim->core.rob / width;
	const uint64_t to = later(from, sooner(until, full));

	post_span(&sim->counters, SIG_UOPS_WRONG_PATH, from - 1, from, width - sim->issue.used);
	post_span(&sim->counters, SIG_UOPS_WRONG_PATH, from, to, width);
	post_span(&sim->counters, sim->frontend.source, from - 1, from, width - sim->issue.used);
	post_span(&sim->counters, sim->frontend.source, from, to, width);
	for (unsigned i = 0; i < width / 2; i++) {
		const unsigned port = ports_pick(&sim->ports, UNIT_ALU, sim->ports.with[UNIT_ALU]);

		post_span(&sim->counters, SIG_PORT + port, from, to, 1);
	}
	post_span(&sim->counters, SIG_UOPS_WAITING, from, to, width / 2);
	post_span(&sim->counters, SIG_UOPS_EXECUTED, from, to, width / 2);
	post_span(&sim->counters, SIG_WRONG_PATH_BRANCHES, from,
		  from + (to - from) * width / WRONG_UOPS_PER_BRANCH, 1);
	stall(sim, later(to, until), SIG_SLOTS_MISPREDICT, SIG_NONE);
}

static void resolve_branch(struct sim *sim, const struct sim_insn *insn, uint64_t pc,
			   uint64_t next_pc, uint64_t resolved)
{
	enum signal outcome = branch_outcome(insn, pc, next_pc);
	bool right = predictor_resolve(&sim->predictor, insn, pc, next_pc);

	if (rarely(sim->noise.on) && noise_mispredicts(&sim->noise, insn))
		right = false;
	post(&sim->counters, right ? outcome : MISSED(outcome), sim->empty - 1);
	sim->last.branches = true;
	sim->last.taken = outcome != SIG_NOT_TAKEN;
	sim->last.mispredicted = !right;
	sim->last.returns = outcome == SIG_RETURN;
	frontend_branch(&sim->frontend, pc, outcome, right, sim->uops);
	if (outcome != SIG_NOT_TAKEN && next_pc >> FETCH_SHIFT == sim->fetched_line)
		post(&sim->counters, SIG_UOP_CACHE_HITS, sim->empty - 1);
	if (right)
		return;
	/* Part of the misprediction penalty passes before the issue stage stalls. */
	run_wrong_path(sim, resolved + sim->core.mispredict / 4);
	stall(sim, resolved + sim->core.mispredict, SIG_SLOTS_MISPREDICT, SIG_STALL_RECOVERY);
}

_Static_assert(SIG_FAR - SIG_TAKEN_BACKWARD == BRANCH_FAR, "the kinds are in the signals' order");

/* Reports the branch that has just retired, if it was taken. */
static APART void trace_branch(struct sim *sim, const struct sim_insn *insn, uint64_t uop_start)
{
	const struct sim_branch branch = {
		.kind = later(insn->branch, SIG_TAKEN_BACKWARD) - SIG_TAKEN_BACKWARD,
		.from = sim->last.pc,
		.to = sim->last.next_pc,
		.uop_start = uop_start,
		.retired = sim->last.retired,
		.mispredicted = sim->last.mispredicted,
		.user = sim->counters.user,
	};

	if (sim->last.taken)
		sim->trace(sim->trace_context, &branch);
}

static void fetch_line(struct sim *sim, uint64_t address)
{
	uint64_t ready = memory_fetch(&sim->memory, address, sim->issue.cycle);

	ready = frontend_enter_line(&sim->frontend, address, sim->uops, ready);
	stall(sim, ready, SIG_SLOTS_FRONT_END, SIG_STALL_FETCH);
}

/* The front end waits for instruction-cache misses, and follows one taken branch a cycle. */
HOT void fetch(struct sim *sim, const struct sim_insn *insn, uint64_t pc, uint64_t next_pc)
{
	uint64_t line = (pc + insn->length - 1) >> FETCH_SHIFT;

	if (rarely(line != sim->fetched_line)) {
		sim->fetched_line = line;
		fetch_line(sim, line << FETCH_SHIFT);
	}
	if (rarely(insn->slow_prefix) && sim->frontend.source == SIG_UOPS_DECODED &&
	    sim->core.generation & SLOW_PREFIX_CORES)
		stall(sim, sim->issue.cycle + SLOW_PREFIX_CYCLES, SIG_SLOTS_FRONT_END,
		      SIG_STALL_PREFIX);
	if (rarely(insn->microcoded))
		stall(sim, sim->issue.cycle + MICROCODE_SWITCH, SIG_SLOTS_FRONT_END, SIG_NONE);
	if (insn->branch && next_pc != pc + insn->length) {
		stall(sim, sim->taken_cycle + 1, SIG_SLOTS_FRONT_END, SIG_NONE);
		sim->taken_cycle = sim->issue.cycle;
	}
}

HOT uint64_t when_ready(const struct sim *sim, const uint8_t *regs, unsigned n, uint64_t cycle)
{
#pragma GCC unroll 4
	for (unsigned i = 0; i < n; i++)
		cycle = later(cycle, sim->ready[regs[i]]);
	return cycle;
}

HOT enum unit unit_of(const struct sim *sim, const struct sim_insn *insn)
{
	return insn->branch && sim->last.next_pc != sim->last.pc + insn->length ? UNIT_TAKEN_BRANCH
										: insn->unit;
}

/* Whether the branch at @pc joins the last instruction's uop. None does at the start of a line. */
HOT bool fuses(const struct sim *sim, const struct sim_insn *insn, uint64_t pc)
{
	return insn->fuses_back & sim->fusable & sim->frontend.fusion && pc == sim->last.next_pc &&
	       pc % (1U << FETCH_SHIFT);
}

/*
 * A fused branch has no uop of its own. The one before it moves to a port that can branch, and
 * retires later if that delays it. Returns when the branch resolves.
 */
static uint64_t fuse(struct sim *sim, const struct sim_insn *insn)
{
	uint64_t done;

	ports_cancel(&sim->ports, sim->booked);
	sim->booked = ports_book(&sim->ports, unit_of(sim, insn), sim->booked.cycle);
	done = sim->booked.cycle + 1;
	if (done >= sim->empty || sim->issue.cycle >= sim->empty) {
		sim->retire = (struct stage){ later(done, sim->issue.cycle), 1 };
		sim->empty = sim->rob_free[(sim->uops - 1) % ROB_MAX] = sim->retire.cycle + 1;
	}
	post(&sim->counters, SIG_MACRO_FUSED, sim->empty - 1);
	sim->last.completed = done;
	sim->last.retired = sim->empty - 1;
	sim->last.has_operand = false;
	return done;
}

/* Takes the instruction from issue to retirement, and returns when its result was ready. */
HOT uint64_t execute(struct sim *sim, const struct sim_insn *insn, const struct sim_access *pieces,
		     unsigned n)
{
	struct operands operands = { 0 };
	unsigned uops = rarely(insn->microcoded) ? MICROCODE_UOPS : n ? insn->uops : 1;
	uint64_t issued, address_ready, ready, result, done, retired;

	for (unsigned i = 0; i < n; i++)
		operands.stores |= pieces[i].store;
	if (operands.stores)
		stall(sim,
		      sim->store_buffer_free[(sim->stores - sim->core.store_buffer) %
					     STORE_BUFFER_MAX],
		      SIG_SLOTS_MEMORY, SIG_STALL_STORE_BUFFER);
	sim->last.issued = issued = issue(sim, uops, insn->microcoded | insn->repeats);

	ready = address_ready = when_ready(sim, insn->address, INSN_ADDRESS_REGS, issued + 1);
	if (n)
		ready = load(sim, insn, pieces, n, ready, &operands);
	result = compute(sim, insn->operation, unit_of(sim, insn),
			 when_ready(sim, insn->inputs, INSN_REGS, ready));
#pragma GCC unroll 4
	for (unsigned i = 0; i < INSN_REGS; i++)
		sim->ready[insn->outputs[i]] = result;
	done = operands.stores ? store(sim, pieces, n, address_ready, result, &operands) : result;

	retired = retire(sim, uops, issued, done, operands.loads);
	sim->last.completed = done;
	sim->last.retired = retired;
	sim->last.has_operand = n;
	if (n) {
		retire_operands(sim, insn, &operands, retired);
		note_operand(sim, insn, &operands, pieces);
	}
	return result;
}

HOT void simulate(struct sim *sim, const struct sim_insn *insn, uint64_t pc, uint64_t next_pc,
		  unsigned ring, const struct sim_access *accesses, unsigned n)
{
	struct counters *counters = &sim->counters;
	const uint64_t previous_pc = sim->last.pc;
	uint64_t result;
	bool fused;

	if (rarely(counters->user != (ring != 0))) {
		sim_drain(sim);
		counters_set_ring(counters, ring != 0, sim->issue.cycle);
	}
	if (rarely(insn->serialises))
		sim_drain(sim);
	if (rarely(sim->issue.cycle - counters->settled > SETTLE_EVERY)) {
		counters_settle(counters, sim->issue.cycle);
		if (sim->noise.on)
			stall(sim, sim->issue.cycle + noise_advance(sim), SIG_SLOTS_FRONT_END,
			      SIG_NONE);
	}

	fused = !n && fuses(sim, insn, pc);
	sim->fusable = insn->fuses_forward;
	sim->last.pc = pc;
	sim->last.next_pc = next_pc;
	sim->last.branches = sim->last.taken = sim->last.mispredicted = sim->last.returns = false;
	fetch(sim, insn, pc, next_pc);
	result = fused ? fuse(sim, insn) : execute(sim, insn, accesses, n);
	if (!insn->repeats || next_pc != pc) {
		sim->instructions++;
		post(counters, SIG_INSTRUCTIONS, sim->empty - 1);
	}
	for (unsigned i = 0; rarely(i < insn->ntags); i++)
		post_span(counters, insn->tags[i].signal, sim->empty - 1, sim->empty,
			  insn->tags[i].count);
	if (insn->branch) {
		resolve_branch(sim, insn, pc, next_pc, result);
		if (rarely(sim->tracing))
			trace_branch(sim, insn, fused ? previous_pc : pc);
	}
	if (rarely(insn->serialises)) {
		sim_drain(sim);
		if (insn->flushes_tlb)
			sim_forget_pages(sim);
	}
}

/* Most instructions touch no memory; the constant gives them a much shorter path. */
static APART void simulate_plain(struct sim *sim, const struct sim_insn *insn, uint64_t pc,
				 uint64_t next_pc, unsigned ring)
{
	simulate(sim, insn, pc, next_pc, ring, NULL, 0);
}

static APART void simulate_accesses(struct sim *sim, const struct sim_insn *insn, uint64_t pc,
				    uint64_t next_pc, unsigned ring,
				    const struct sim_access *accesses, unsigned n)
{
	if (rarely(sim->memory.agent))
		mesh_access(sim->memory.agent, insn, accesses, n);
	simulate(sim, insn, pc, next_pc, ring, accesses, n);
}

void sim_retire(struct sim *sim, const struct sim_insn *insn, uint64_t pc, uint64_t next_pc,
		unsigned ring, const struct sim_access *accesses, unsigned n)
{
	if (n)
		simulate_accesses(sim, insn, pc, next_pc, ring, accesses, n);
	else
		simulate_plain(sim, insn, pc, next_pc, ring);
}
