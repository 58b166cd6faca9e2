/*
 * The repeat loop, which every measurement goes through on every back end. A pass opens its hooks,
 * measures the empty window, warms the code up, takes the repeats and closes the hooks. Whatever
 * touches the machine is in a hook or in the back end, so this file knows of no hardware.
 */
#include "microbench/measure/instance.h"

#include "lib/stop.h"
#include "microbench/cpus/nodes.h"

/* How often a repeat is run, at most, if an SMI or NMI hits it every time. */
#define ATTEMPTS 4

/* Zen 5 can learn 30,000 random branches (Lemire, 2026). */
#define PREDICTOR_FLUSH_ITERATIONS 100000

/* Repeats take the seeds from 1 up; the kernel's prepare() has 0. */
#define WARM_UP_SEED (~0ULL)

#define PROGRESS_SECONDS 5

/* The least time between two breaks in a pass, and the same in lengths of the warm-up after one. */
#define BREAK_MICROS   500000
#define BREAK_WARM_UPS 3

/* The buffer, code, stack and page tables all come from one node: in a team, the first member's. */
static bool load_on_node(struct instance *instance)
{
	const struct instance *first = instance->lender ? instance->lender : instance;
	const struct request *request = &first->measurement->request;
	const unsigned node = node_choose(first->runner, request);

	if (!request->node.is_set)
		node_warn_if_remote(first->runner);
	instance->measurement->bound_to_node = node != NO_NODE;
	memory_bind(instance->runner->memory, node);

	const bool loaded = instance->source->load(instance);

	memory_bind(instance->runner->memory, NO_NODE);
	return loaded;
}

struct instance *instance_create(struct runner *runner, struct measurement *measurement,
				 const struct workload *workload, const struct instance *lender)
{
	const struct memory *memory = runner->memory;
	struct instance *instance = memory->alloc(sizeof(*instance) + runner->backend->state_bytes);

	if (!instance)
		return NULL;
	measurement->in_ring3 = measurement->request.ring3 || runner->backend->only_ring3;
	instance->runner = runner;
	instance->measurement = measurement;
	instance->backend = runner->backend;
	instance->source = request_source(&measurement->request);
	instance->state = instance + 1;
	instance->workload = *workload;
	instance->lender = lender;
	instance->scratch = memory->alloc(measurement->request.repeats * sizeof(uint64_t));
	if (instance->scratch && load_on_node(instance))
		return instance;
	instance_destroy(instance);
	return NULL;
}

void instance_destroy(struct instance *instance)
{
	const struct memory *memory = instance->runner->memory;

	instance->backend->unmap_all(instance);
	memory->free(instance->scratch);
	memory->free(instance);
}

static void prepare(void *argument)
{
	struct instance *instance = argument;

	instance->measurement->request.kernel->prepare(&instance->workload);
}

bool instance_prepare(struct instance *instance)
{
	return !instance->measurement->request.kernel->prepare ||
	       instance->backend->run_on_cpu(instance, prepare, instance);
}

/* How far a pass has come. It outlasts the breaks. */
struct pass_progress {
	const struct repeat_plan *plan;
	unsigned runs_done;
	unsigned disturbed[PASS_COUNTS]; /* of those runs, for each count */
	bool in_break;
};

/* What runs between the opening of the hooks and their closing. */
struct hooked_call {
	struct instance *instance;
	void (*function)(void *argument); /* gets this struct */
	struct pass_progress *progress;
	const struct pass_hook *hook; /* the one being opened or closed */
	bool finished;
};

static void open_hook(void *argument)
{
	const struct hooked_call *call = argument;

	call->instance->refusal = call->hook->open(call->instance);
}

static void close_hook(void *argument)
{
	const struct hooked_call *call = argument;

	call->hook->close(call->instance);
}

/* Each step catches its own faults, so that a fault in one never skips another's clean-up. */
static void call_between_hooks(void *argument)
{
	struct hooked_call *call = argument;
	struct instance *instance = call->instance;
	const struct backend *backend = instance->backend;
	struct pass *pass = &instance->pass;

	for (size_t i = 0; backend->hooks[i] && !instance->refusal; i++) {
		const struct pass_hook *hook = call->hook = backend->hooks[i];

		if (hook->is_needed && !hook->is_needed(instance))
			continue;
		if (hook->open && !backend->try_call(instance, open_hook, call, false))
			instance->refusal = hook->open_fault;
		else if (!instance->refusal)
			pass->hooks[pass->hook_count++] = hook;
	}
	call->finished =
		instance->refusal || backend->try_call(instance, call->function, call, true);
	while (pass->hook_count) {
		const struct pass_hook *hook = call->hook = pass->hooks[--pass->hook_count];

		if (hook->close && !backend->try_call(instance, close_hook, call, false) &&
		    !instance->refusal)
			instance->refusal = hook->close_fault;
	}
}

static bool call_with_hooks(struct instance *instance, void (*function)(void *),
			    struct pass_progress *progress)
{
	struct hooked_call call = { .instance = instance,
				    .function = function,
				    .progress = progress };

	for (size_t i = 0; i < instance->pass.size; i++)
		instance->pass.disturbed_by[i] = 0;
	return instance->backend->run_on_cpu(instance, call_between_hooks, &call) && call.finished;
}

/* One run of an assembled window, with the inputs that @seed gives. */
static void run_window(struct instance *instance, struct window *window, uint64_t seed,
		       uint64_t iterations, struct reading *reading)
{
	const struct pass *pass = &instance->pass;

	/* An empty window needs no inputs, unless it has a prelude that uses the registers. */
	if (window != &instance->empty || window->layout.has_prelude)
		kernel_ready(instance->measurement->request.kernel, &instance->workload, seed,
			     iterations);
	if (window != &instance->empty && instance->source->reset)
		instance->source->reset(instance);
	instance->running = window;
	reading->interrupts = 0;
	reading->smis_watched = false;
	for (size_t i = pass->hook_count; i--;)
		if (pass->hooks[i]->before_run)
			pass->hooks[i]->before_run(instance);
	instance->backend->count(instance, window, reading);
	for (size_t i = 0; i < pass->hook_count; i++)
		if (pass->hooks[i]->after_run)
			pass->hooks[i]->after_run(instance, reading);
}

static void assemble(struct instance *instance, struct window *window)
{
	if (instance->source->assemble)
		instance->source->assemble(instance, window);
	instance->backend->assemble(instance, window);
}

void instance_run_uncounted(struct instance *instance, struct window *window, uint64_t iterations)
{
	struct reading reading;

	assemble(instance, window);
	run_window(instance, window, 0, iterations, &reading);
}

void count_set_own_status(struct count *count, enum status status, const char *reason)
{
	if (count->status != STATUS_OK || status == STATUS_OK)
		return;
	count->status = status;
	count->reason = reason;
}

void count_set_status(struct count *count, enum status status, const char *reason)
{
	count_set_own_status(count, status, reason);
	for (unsigned i = 0; i < count->boxes_listed; i++)
		count_set_own_status(&count->boxes[i].count, status, reason);
}

/* The kinds of run whose values a count keeps. */
enum series { SERIES_EMPTY, SERIES_BASELINE, SERIES_RAW };

static uint64_t *series_of(struct count *count, enum series series)
{
	if (series == SERIES_EMPTY)
		return count->empty;
	return series == SERIES_BASELINE ? count->baseline : count->raw;
}

/* Keeps @reading as @run of @series. One bad reading takes the number away from the whole count. */
static void keep_values(const struct pass *pass, const struct reading *reading, enum series series,
			unsigned run)
{
	for (size_t i = 0; i < pass->size; i++) {
		const struct counter_value *read = &reading->values[i];
		struct count *count = pass->counts[i];

		if (!count->event) {
			series_of(count, series)[run] = reading->ticks;
			continue;
		}
		count_set_own_status(count, read->status, read->reason);
		count->resolution = MAX(count->resolution, read->resolution);
		series_of(count, series)[run] = read->value;
		for (unsigned box = 0; box < count->boxes_listed; box++)
			series_of(&count->boxes[box].count, series)[run] =
				count->boxes[box].last_run;
	}
}

static void measure_overhead(struct instance *instance, struct reading *reading)
{
	for (unsigned repeat = 0; repeat < EMPTY_REPEATS; repeat++) {
		run_window(instance, &instance->empty, 0, 1, reading);
		keep_values(&instance->pass, reading, SERIES_EMPTY, repeat);
	}
}

/*
 * Every pass of every measurement replays the same random inputs, so a random kernel first runs on
 * enough others to make the branch predictor forget them.
 */
static void flush_predictor(struct instance *instance, struct reading *reading)
{
	const struct measurement *measurement = instance->measurement;
	const bool wanted_cold =
		measurement->request.warm_ups == NO_WARM_UP && measurement->passes == 1;

	if (!wanted_cold && kernel_does(measurement->request.kernel, Q_MISPREDICTS).low > 0)
		run_window(instance, &instance->window, random_next(&instance->seeds),
			   PREDICTOR_FLUSH_ITERATIONS, reading);
}

static void warm_up(struct instance *instance, struct window *window, struct reading *reading)
{
	const struct request *request = &instance->measurement->request;

	for (unsigned i = 0; request->warm_ups != NO_WARM_UP && i < request->warm_ups; i++)
		run_window(instance, window, WARM_UP_SEED - i,
			   kernel_warm_up(request->kernel, &instance->workload), reading);
}

/* One counted run, taken again if an SMI or NMI hits it. */
static enum repeat_note take_repeat(struct instance *instance, struct window *window, uint64_t seed,
				    uint64_t iterations, struct reading *reading)
{
	for (unsigned attempt = 0; attempt < (instance->no_retakes ? 1 : ATTEMPTS); attempt++) {
		instance->in_repeat = true;
		run_window(instance, window, seed, iterations, reading);
		instance->in_repeat = false;
		if (!reading->interrupts)
			return attempt ? REPEAT_RETAKEN : REPEAT_CLEAN;
	}
	return REPEAT_DISTURBED;
}

enum repeat_note instance_repeat_again(struct instance *instance, unsigned repeat,
				       struct reading *reading)
{
	if (!repeat)
		flush_predictor(instance, reading);
	return take_repeat(instance, &instance->window, 1 + repeat,
			   instance->measurement->request.iterations, reading);
}

/* A count loses its number if so many runs were hit that it would hold somebody else's events. */
static void check_disturbed(const struct instance *instance, const unsigned *disturbed,
			    unsigned runs)
{
	const struct pass *pass = &instance->pass;

	for (size_t i = 0; i < pass->size; i++) {
		if (2 * disturbed[i] >= runs)
			count_set_status(pass->counts[i], STATUS_DISTURBED, MOST_REPEATS_DISTURBED);
		else if (disturbed[i] >
			 aggregate_outliers(instance->measurement->request.aggregate, runs))
			count_set_status(pass->counts[i], STATUS_DISTURBED,
					 "SMIs or NMIs hit repeats that the aggregate takes in");
	}
}

/* In place of measure_overhead(), for a request that states an aggregate. */
static void take_baseline(struct instance *instance, struct reading *reading)
{
	const struct request *request = &instance->measurement->request;
	const struct pass *pass = &instance->pass;
	unsigned disturbed[PASS_COUNTS] = { 0 };

	warm_up(instance, &instance->empty, reading);
	for (unsigned repeat = 0; repeat < request->repeats; repeat++) {
		take_repeat(instance, &instance->empty, 1 + repeat, request->iterations, reading);
		keep_values(pass, reading, SERIES_BASELINE, repeat);
		for (size_t i = 0; i < pass->size; i++)
			disturbed[i] += (reading->interrupts & pass->disturbed_by[i]) != 0;
	}
	check_disturbed(instance, disturbed, request->repeats);
}

/*
 * A slope's two lengths alternate, so that a drift in the machine's state falls on both. Its runs
 * are short enough for the branch predictor to learn, so each gets new inputs.
 */
static void take_repeats(struct instance *instance, struct pass_progress *progress,
			 uint64_t break_at, struct reading *reading)
{
	const struct repeat_plan *plan = progress->plan;
	const struct pass *pass = &instance->pass;
	const unsigned lengths = plan->two_lengths ? 2 : 1, runs = plan->repeats * lengths;
	unsigned *disturbed = progress->disturbed;

	while (progress->runs_done < runs) {
		const unsigned run = progress->runs_done++;
		const unsigned seed =
			1 + (plan->two_lengths ? (unsigned)random_next(&instance->seeds) : run);

		instance->repeat = run / lengths;

		const enum repeat_note note =
			take_repeat(instance, &instance->window, seed,
				    plan->iterations << run % lengths, reading);

		keep_values(pass, reading, SERIES_RAW, run);
		for (size_t i = 0; i < pass->size; i++) {
			struct count *count = pass->counts[i];

			count->notes[run] = (uint8_t)note;
			count->smis_watched = reading->smis_watched;
			disturbed[i] += (reading->interrupts & pass->disturbed_by[i]) != 0;
		}
		progress->in_break = plan->with_breaks && run + 1 < runs && tsc_read() > break_at;
		if (progress->in_break)
			return;
	}
	check_disturbed(instance, disturbed, runs);
}

/* The firmware runs in a break, so the repeats after one are led up to just as the first were. */
static void run_plan(void *argument)
{
	const struct hooked_call *call = argument;
	const struct repeat_plan *plan = call->progress->plan;
	struct instance *instance = call->instance;
	const struct freezing *freezing = instance->measurement->request.freezing;
	const uint64_t began = tsc_read();
	struct reading reading;

	assemble(instance, &instance->window);

	/* In a slope the overhead cancels, and no input is replayed. */
	if (!plan->two_lengths) {
		assemble(instance, &instance->empty);
		if (instance->measurement->request.aggregate)
			take_baseline(instance, &reading);
		else
			measure_overhead(instance, &reading);
		flush_predictor(instance, &reading);
	}
	if (!plan->cold)
		warm_up(instance, &instance->window, &reading);

	const uint64_t warm = tsc_read();
	const uint64_t least = BREAK_MICROS * tsc_per_microsecond(&instance->runner->cpu);

	take_repeats(instance, call->progress, warm + MAX(least, BREAK_WARM_UPS * (warm - began)),
		     &reading);
	if (freezing && !call->progress->in_break)
		freezing->sweep(freezing->context, instance, &reading);
}

static void give_up_count(struct count *count)
{
	count_set_status(count, STATUS_STOPPED, "the user stopped it before its last repeat");
}

bool instance_run_pass(struct instance *instance, const struct repeat_plan *plan)
{
	struct pass_progress progress = { .plan = plan };

	do {
		if (!call_with_hooks(instance, run_plan, &progress))
			return false;
	} while (progress.in_break && !instance->refusal && !stop_poll());
	for (size_t i = 0; progress.in_break && !instance->refusal && i < instance->pass.size; i++)
		give_up_count(instance->pass.counts[i]);
	return true;
}

static void run_dry(void *argument)
{
	struct instance *instance = ((struct hooked_call *)argument)->instance;

	instance->source->dry_run(instance);
}

/*
 * A team never leaves its cores, and samples cannot be taken back. A demo judges its counts, so it
 * gets all of a measurement or none.
 */
static bool can_be_stopped(const struct instance *instance)
{
	const struct request *request = &instance->measurement->request;

	return stop_is_watched() && !instance->team && !request->sampling &&
	       !request->precise_sampling && !request->demo;
}

/*
 * A break must not show in the counts. So there is none without a warm-up to follow it, and none in
 * the user's own code, which may keep state that one more run would change.
 */
static bool allows_breaks(const struct instance *instance)
{
	return can_be_stopped(instance) && instance->source == &kernel_source &&
	       instance->measurement->request.warm_ups != NO_WARM_UP;
}

static void give_up_passes(struct measurement *measurement, unsigned first)
{
	for (size_t i = 0; i < measurement->request.event_count; i++)
		if (measurement->counts[i].placement.pass >= first)
			give_up_count(&measurement->counts[i]);
}

static int64_t nearest(double value)
{
	return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

static void work_out_net(struct count *count, const struct request *request, uint64_t *scratch)
{
	count->summary = summarise(count->raw, request->repeats, scratch);
	if (!count->baseline) {
		uint64_t sorted[EMPTY_REPEATS];

		/* The median is not moved by a cold first run, or by one that an interrupt hit. */
		count->overhead = median(count->empty, EMPTY_REPEATS, sorted);
		count->net = (int64_t)(count->summary.median - count->overhead);
		return;
	}

	const double base =
		aggregate(request->aggregate, count->baseline, request->repeats, scratch);

	count->overhead = (uint64_t)nearest(base);
	count->net = nearest(aggregate(request->aggregate, count->raw, request->repeats, scratch) -
			     base);
}

static void work_out_boxes(struct count *sum, const struct request *request, uint64_t *scratch)
{
	for (unsigned i = 0; i < sum->boxes_listed; i++) {
		sum->boxes[i].count.smis_watched = sum->smis_watched;
		work_out_net(&sum->boxes[i].count, request, scratch);
	}
}

/* A long run may round away the slots that PERF_METRICS shows in the empty window. */
static void allow_for_rounding(struct count *count)
{
	if (count->net >= 0 || (uint64_t)-count->net > count->resolution)
		return;
	count->overhead += count->net;
	count->net = 0;
}

static bool measure_pass(struct instance *instance, unsigned number)
{
	struct measurement *measurement = instance->measurement;
	const struct request *request = &measurement->request;
	const struct repeat_plan plan = { .iterations = request->iterations,
					  .repeats = request->repeats,
					  .with_breaks = allows_breaks(instance) };
	struct pass *pass = &instance->pass;

	pass->size = 0;
	for (size_t i = 0; i < request->event_count; i++) {
		struct count *count = &measurement->counts[i];

		if (count->placement.placed && count->placement.pass == number)
			pass->counts[pass->size++] = count;
	}
	if (!number)
		pass->counts[pass->size++] = &measurement->tsc;
	if (!instance_run_pass(instance, &plan))
		return false;
	for (size_t i = 0; i < pass->size; i++) {
		work_out_net(pass->counts[i], request, instance->scratch);
		work_out_boxes(pass->counts[i], request, instance->scratch);
		allow_for_rounding(pass->counts[i]);
	}
	return true;
}

/* Between passes the core is given back, so the boot CPU can print, unless a team runs. */
bool instance_run_passes(struct instance *instance)
{
	const struct runner *runner = instance->runner;
	const unsigned passes = instance->measurement->passes;
	const uint64_t interval = instance->team ? 0 : PROGRESS_SECONDS * runner->cpu.tsc_hz;
	uint64_t last_printed = tsc_read();

	/* It has no events, so that the watchdog has a counter even if the passes leave it none. */
	if (passes && instance->source->dry_run) {
		instance->in_dry_run = true;
		if (!call_with_hooks(instance, run_dry, NULL))
			return false;
		instance->in_dry_run = false;
	}
	for (unsigned pass = 0; pass < passes; pass++) {
		if (pass && can_be_stopped(instance) && stop_poll()) {
			give_up_passes(instance->measurement, pass);
			break;
		}
		if (pass && interval && tsc_read() - last_printed > interval) {
			print(runner->output, "  ... %u of %u passes done\n", pass, passes);
			last_printed = tsc_read();
		}
		if (!measure_pass(instance, pass))
			return false;
	}
	return true;
}
