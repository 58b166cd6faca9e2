/*
 * The image's back end. It maps the code in page tables of our own, takes the core from the
 * firmware and programs the counters' MSRs itself. All memory is allocated beforehand, since no
 * firmware call may be made while the core is taken. The list near the end of the file is
 * everything that a pass changes on the machine.
 */
#include "microbench/measure/bare_metal.h"

#include "lib/x86/segments.h"
#include "microbench/cpus/nodes.h"
#include "microbench/measure/uncore_step.h"

/* Our own tables, so that what the code sees of the TLB does not depend on the firmware's. */
static struct address_space *space_of(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);

	if (!own->space)
		own->space = space_create(instance->runner->memory);
	return own->space;
}

static unsigned data_flags(const struct instance *instance)
{
	return MAP_WRITABLE | (instance->measurement->request.ring3 ? MAP_USER : 0);
}

static size_t buffer_bytes(const struct instance *instance)
{
	return round_up(instance->workload.size, HUGE_PAGE_BYTES);
}

static void *find_pages(const struct instance *instance)
{
	const struct memory *memory = instance->runner->memory;
	const struct workload *workload = &instance->workload;

	if (instance->lender)
		return bare_metal(instance->lender)->pages;
	if (workload->size > workload->room && workload->size > memory->largest_free())
		return NULL;
	return memory->alloc_pages(buffer_bytes(instance), HUGE_PAGE_BYTES);
}

static bool map_buffer(struct instance *instance, const struct extent *extents, size_t count)
{
	const struct request *request = &instance->measurement->request;
	const unsigned flags = data_flags(instance) |
			       (request->kernel->flags & KERNEL_SMALL_PAGES ? 0 : MAP_HUGE_PAGES);
	struct address_space *space = space_of(instance);
	uint8_t *pages = bare_metal(instance)->pages = space ? find_pages(instance) : NULL;

	/* Most firmware maps page 0, but a null pointer in the user's code should fault. */
	if (!pages || (request_max_cycles(request) && !space_unmap_null(space)))
		return false;

	instance->measurement->memory_node =
		node_of_pages(instance->runner, pages, buffer_bytes(instance));

	uint8_t *first = space_reserve(space, extents[count - 1].offset + extents[count - 1].bytes);

	for (size_t i = 0; i < count; pages += extents[i++].bytes)
		if (!space_map_at(space, first + extents[i].offset, pages, extents[i].bytes, flags))
			return false;
	instance->workload.buffer = first;
	return true;
}

static uint8_t *map_segments(struct instance *instance, const struct segment *segments,
			     size_t count, bool low)
{
	const struct segment *const last = &segments[count - 1];
	struct address_space *space = space_of(instance);
	struct bare_metal *own = bare_metal(instance);
	struct mapping *mapping = &own->mappings[own->mapping_count++];

	if (!space)
		return NULL;

	uint8_t *const base =
		(low ? space_reserve_low : space_reserve)(space, last->offset + last->bytes);

	for (const struct segment *each = segments; each <= last; each++)
		mapping->bytes += each->bytes;
	mapping->pages = instance->runner->memory->alloc_pages(mapping->bytes, PAGE_BYTES);
	if (!base || !mapping->pages)
		return NULL;

	uint8_t *pages = mapping->pages;

	for (const struct segment *each = segments; each <= last; pages += each++->bytes) {
		const unsigned flags = data_flags(instance) & ~(each->code ? MAP_WRITABLE : 0);

		if (!space_map_at(space, base + each->offset, pages, each->bytes, flags))
			return NULL;
		if (each->code)
			*each->code = pages;
	}
	return base;
}

static bool map_window(struct instance *instance, struct window *window,
		       struct window_layout layout)
{
	struct address_space *space = space_of(instance);

	if (!space || !window_create(window, instance->runner->memory, space, layout))
		return false;
	if (!instance->workload.size)
		instance->measurement->memory_node =
			node_of_pages(instance->runner, window->pages, window->bytes);
	return true;
}

/* Ring 3 cannot use the firmware's stack. */
static bool map_stack(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);

	own->stack = instance->runner->memory->alloc_pages(STACK_BYTES, PAGE_BYTES);

	const uint8_t *mapped =
		own->stack ? space_map(own->space, own->stack, STACK_BYTES, data_flags(instance))
			   : NULL;

	instance->workload.registers.rsp = (uintptr_t)mapped + STACK_BYTES;
	return mapped != NULL;
}

static void unmap_all(struct instance *instance)
{
	const struct memory *memory = instance->runner->memory;
	struct bare_metal *own = bare_metal(instance);

	window_destroy(&instance->window, memory);
	window_destroy(&instance->dry_run, memory);
	window_destroy(&instance->empty, memory);
	if (!instance->lender)
		memory->free_pages(own->pages, buffer_bytes(instance));
	memory->free_pages(own->stack, STACK_BYTES);
	for (size_t i = 0; i < own->mapping_count; i++)
		memory->free_pages(own->mappings[i].pages, own->mappings[i].bytes);
	uncore_hook_free(instance);
	space_destroy(own->space);
}

/* A member of a team calls this on its own CPU, so team.c takes the uncore's step for it. */
static bool run_on_cpu(struct instance *instance, void (*function)(void *), void *argument)
{
	if (!instance->team) {
		uncore_hook_allocate(instance);
		uncore_step_begin(instance);
	}

	const bool finished =
		core_run(instance->runner->core, bare_metal(instance)->space, function, argument);

	if (!instance->team)
		uncore_step_end(instance);
	return finished;
}

static bool try_call(struct instance *instance, void (*function)(void *), void *argument,
		     bool stoppable)
{
	return (stoppable ? core_try_stoppable : core_try)(instance->runner->core, function,
							   argument);
}

static struct fault last_fault(const struct instance *instance)
{
	return core_fault(instance->runner->core);
}

static bool is_on_core(const struct count *count)
{
	return count->event && !count->event->uncore.unit;
}

static void assemble(struct instance *instance, struct window *window)
{
	window_assemble(window, &bare_metal(instance)->set.pass);
}

static void emit_switch(const struct instance *instance, struct emitter *code, bool on)
{
	const struct pmu_pass *pass = &bare_metal(instance)->set.pass;

	window_emit_writes(code, on ? &pass->start : &pass->stop);
}

static void count_window(struct instance *instance, struct window *window, struct reading *reading)
{
	static const char *const reasons[] = {
		[STATUS_UNSUPPORTED] = "the core refused this encoding",
		[STATUS_BUSY] = "the firmware took its counter",
		[STATUS_BAD_COUNTER] = "reading its counter faulted",
		[STATUS_OVERFLOW] = "the counter wrapped, or had time to: try fewer iterations",
	};
	const struct pass *pass = &instance->pass;
	struct set_reading set;

	event_set_count(&bare_metal(instance)->set, window, &instance->workload.registers, &set);
	reading->ticks = set.ticks;
	for (size_t i = 0, member = 0; i < pass->size; i++) {
		if (!is_on_core(pass->counts[i]))
			continue;
		reading->values[i] = (struct counter_value){
			.value = set.values[member],
			.status = set.statuses[member],
			.reason = reasons[set.statuses[member]],
			.resolution =
				event_reads_metrics(pass->counts[i]->event) ? set.resolution : 0,
		};
		member++;
	}
}

static const char *open_prefetchers(struct instance *instance)
{
	struct msr_log *log = &bare_metal(instance)->prefetchers;

	if (prefetch_set(&instance->runner->cpu, instance->measurement->request.prefetch, log))
		return NULL;
	msr_undo(log);
	return "this CPU's prefetchers cannot be switched";
}

static void close_prefetchers(struct instance *instance)
{
	msr_undo(&bare_metal(instance)->prefetchers);
}

static const struct pass_hook prefetchers_hook = {
	.open = open_prefetchers,
	.close = close_prefetchers,
	HOOK_FAULTS("the prefetchers"),
};

static const char *place_events(struct instance *instance)
{
	const struct pass *pass = &instance->pass;
	struct event_set *set = &bare_metal(instance)->set;

	event_set_init(set, &instance->runner->pmu);
	for (size_t i = 0; i < pass->size; i++)
		if (is_on_core(pass->counts[i]))
			event_set_place(set, pass->counts[i]->event, &pass->counts[i]->placement);
	return NULL;
}

static const struct pass_hook events_hook = { .open = place_events, HOOK_FAULTS("the counters") };

static bool is_sampled(const struct instance *instance)
{
	return instance->measurement->request.sampling && !instance->in_dry_run;
}

static void deliver_sample(void *context, size_t member, const struct trap_frame *frame)
{
	const struct instance *instance = context;
	const struct sampling *sampling = instance->measurement->request.sampling;

	(void)member;
	if (instance->in_repeat)
		sampling->handler(sampling->context,
				  &(struct sample){ instance->repeat,
						    instance->source->locate(instance, frame->rip),
						    &bare_metal(instance)->set, instance });
}

/* A run's samples have been delivered by the time that an SMI is noticed, so it is not retaken. */
static const char *open_sampling(struct instance *instance)
{
	const struct measurement *measurement = instance->measurement;

	instance->no_retakes = true;
	event_set_on_overflow(&bare_metal(instance)->set, measurement->counts[0].event->name,
			      measurement->request.sampling->period, deliver_sample, instance);
	return NULL;
}

static void tally_samples(struct instance *instance, struct reading *reading)
{
	const struct sample_tally tally = event_set_tally(&bare_metal(instance)->set, 0);
	struct sample_tally *total = &instance->measurement->samples;

	(void)reading;
	if (!instance->in_repeat)
		return;
	total->taken += tally.taken;
	total->lost += tally.lost;
	total->throttled += tally.throttled;
}

static const struct pass_hook sampling_hook = {
	.is_needed = is_sampled,
	.open = open_sampling,
	HOOK_FAULTS("the counters"),
	.after_run = tally_samples,
};

/* The set's own text for an error would not outlast the instance. */
static const char *open_counters(struct instance *instance)
{
	struct event_set *set = &bare_metal(instance)->set;
	struct pass *pass = &instance->pass;
	const enum set_error error = event_set_open(set);

	if (error == SET_NO_INTERRUPT)
		return "the local APIC does not deliver the counters' interrupt";
	if (error == SET_RUNNING)
		return "another set of events still holds this CPU's counters";
	if (error)
		return "the counters cannot be programmed";
	for (size_t i = 0; i < pass->size; i++)
		if (is_on_core(pass->counts[i]))
			pass->disturbed_by[i] =
				INTERRUPT_NMI | (set->pass.frozen_in_smm ? 0 : INTERRUPT_SMI);
	return NULL;
}

static void close_counters(struct instance *instance)
{
	event_set_close(&bare_metal(instance)->set);
}

static const struct pass_hook counters_hook = {
	.open = open_counters,
	.close = close_counters,
	HOOK_FAULTS("the counters"),
};

struct lbr *sampled_lbr(const struct instance *instance)
{
	return is_sampled(instance) ? instance->measurement->request.sampling->lbr : NULL;
}

static bool samples_branches(const struct instance *instance)
{
	return sampled_lbr(instance) != NULL;
}

/* The loop around the user's code is part of it, so the code's first branch keeps its cycles. */
static bool is_in_run(void *context, uint64_t address)
{
	const struct instance *instance = context;

	return window_locate(&instance->window, address).part == IN_CODE ||
	       site_is_in_code(instance->source->locate(instance, address));
}

static const char *open_sampled_lbr(struct instance *instance)
{
	struct lbr *lbr = sampled_lbr(instance);

	lbr->mode = LBR_AT_SAMPLES;
	lbr->ring3 = instance->measurement->request.ring3;
	lbr->is_measured = is_in_run;
	lbr->context = instance;
	return lbr_open(lbr, &instance->runner->pmu, &bare_metal(instance)->set.pass);
}

static void close_sampled_lbr(struct instance *instance)
{
	lbr_close(sampled_lbr(instance));
}

static void rewind_sampled_lbr(struct instance *instance)
{
	lbr_rewind(sampled_lbr(instance));
}

static const struct pass_hook sampled_lbr_hook = {
	.is_needed = samples_branches,
	.open = open_sampled_lbr,
	.close = close_sampled_lbr,
	HOOK_FAULTS("the branch records"),
	.before_run = rewind_sampled_lbr,
};

/* On AMD this takes a spare counter, which closing the set releases. */
static const char *open_smi_count(struct instance *instance)
{
	pmu_watch_smis(&instance->runner->pmu, &bare_metal(instance)->set.pass);
	return NULL;
}

static void note_interrupts(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);

	own->nmis = core_nmis(instance->runner->core);
	own->smis = 0;
	pmu_smi_count(&own->set.pass, &own->smis);
}

static void find_interrupts(struct instance *instance, struct reading *reading)
{
	const struct bare_metal *own = bare_metal(instance);
	uint32_t smis = 0;

	reading->smis_watched = pmu_smi_count(&own->set.pass, &smis);
	reading->interrupts |= (smis != own->smis ? INTERRUPT_SMI : 0) |
			       (core_nmis(instance->runner->core) != own->nmis ? INTERRUPT_NMI : 0);
}

static const struct pass_hook interrupts_hook = {
	.open = open_smi_count,
	HOOK_FAULTS("the spare counters"),
	.before_run = note_interrupts,
	.after_run = find_interrupts,
};

static const char *open_vectors(struct instance *instance)
{
	vector_enable(&bare_metal(instance)->vectors, &instance->runner->cpu);
	return NULL;
}

static void close_vectors(struct instance *instance)
{
	vector_restore(&bare_metal(instance)->vectors);
}

static void reset_vectors(struct instance *instance)
{
	vector_reset(&bare_metal(instance)->vectors);
}

static const struct pass_hook vectors_hook = {
	.open = open_vectors,
	.close = close_vectors,
	HOOK_FAULTS("the vector registers"),
	.before_run = reset_vectors,
};

static bool is_sampled_precisely(const struct instance *instance)
{
	return instance->measurement->request.precise_sampling && !instance->in_dry_run;
}

static const char *open_precise(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);
	struct precise *precise = instance->measurement->request.precise_sampling->precise;
	const char *refusal = precise_start(precise, &own->set.pass);

	instance->no_retakes = true; /* as in open_sampling() */
	own->precise = refusal ? NULL : precise;
	return refusal;
}

static void close_precise(struct instance *instance)
{
	struct bare_metal *own = bare_metal(instance);
	struct precise *precise = own->precise;

	own->precise = NULL;
	precise_stop(precise, &own->set.pass);
}

static void rewind_precise(struct instance *instance)
{
	precise_rewind(bare_metal(instance)->precise);
}

static const struct pass_hook precise_hook = {
	.is_needed = is_sampled_precisely,
	.open = open_precise,
	.close = close_precise,
	HOOK_FAULTS("precise sampling"),
	.before_run = rewind_precise,
};

static void deliver_precise_sample(void *context, const struct precise_sample *sample)
{
	const struct instance *instance = context;
	const struct precise_sampling *sampling = instance->measurement->request.precise_sampling;

	sampling->handler(sampling->context, instance, sample);
}

static void drain_precise(struct instance *instance, struct reading *reading)
{
	(void)reading;
	precise_drain(bare_metal(instance)->precise,
		      instance->in_repeat ? deliver_precise_sample : NULL, instance);
}

static const struct pass_hook precise_drain_hook = {
	.is_needed = is_sampled_precisely,
	.after_run = drain_precise,
};

static bool needs_guard(const struct instance *instance)
{
	const struct request *request = &instance->measurement->request;

	return request->ring3 || request_max_cycles(request);
}

static const char *open_guard(struct instance *instance)
{
	if (!core_guard(instance->runner->core))
		return "the firmware's GDT is too long to extend";
	if (instance->fs_base)
		segments_set_fs_base(instance->fs_base);
	return NULL;
}

static void close_guard(struct instance *instance)
{
	core_unguard(instance->runner->core);
}

static const struct pass_hook guard_hook = {
	.is_needed = needs_guard,
	.open = open_guard,
	.close = close_guard,
	HOOK_FAULTS("the segments and the APIC"),
};

static const struct pass_hook *const hooks[] = {
	&prefetchers_hook,
	&events_hook,
	&sampling_hook, /* before the counters are programmed, so that one of them interrupts */
	&counters_hook,
	&freeze_hook,
	&sampled_lbr_hook,
	&watchdog_counter_hook, /* before the SMI count, to have first claim on a spare counter */
	&uncore_hook,		/* no window stops it, so it is read as near to one as can be */
	&interrupts_hook,
	&branch_tally_hook, /* after that, to know which runs were interrupted */
	&vectors_hook,
	&precise_hook,
	&guard_hook,
	&watchdog_hook,	     /* it saves the PMU's controls, once all the others have set them */
	&precise_drain_hook, /* a full buffer takes long, and the watchdog must not count that */
	&team_hook,	     /* nor the wait for the other members */
	NULL,
};

_Static_assert(ARRAY_SIZE(hooks) <= PASS_HOOKS, "a pass can have them all open");

static const struct backend backend = {
	.state_bytes = sizeof(struct bare_metal),
	.hooks = hooks,
	.map_buffer = map_buffer,
	.map_segments = map_segments,
	.map_window = map_window,
	.map_stack = map_stack,
	.unmap_all = unmap_all,
	.run_on_cpu = run_on_cpu,
	.try_call = try_call,
	.last_fault = last_fault,
	.assemble = assemble,
	.count = count_window,
	.emit_switch = emit_switch,
};

static void discover(void *argument)
{
	struct runner *runner = argument;

	cpu_detect(&runner->cpu);
	pmu_init(&runner->pmu, &runner->cpu);
}

bool runner_init(struct runner *runner, struct error *error)
{
	runner->backend = &backend;
	runner->core = core_create(runner->memory, runner->processors, runner->number);
	if (!runner->core)
		return fail(error, "out of memory");
	if (core_run(runner->core, NULL, discover, runner))
		return true;
	error_set(error, "cannot identify CPU %u: %s", runner->number,
		  vector_name(core_fault(runner->core).vector));
	core_destroy(runner->core, runner->memory);
	return false;
}

static void take_over(void *pmu)
{
	pmu_take_over(pmu);
}

bool runner_take_over(struct runner *runner, struct error *error)
{
	if (!core_run(runner->core, NULL, take_over, &runner->pmu))
		return fail(error, "%s while proving the firmware's counters",
			    vector_name(core_fault(runner->core).vector));
	return true;
}
