/*
 * Takes a profile. A first run only counts, to choose a period; a second samples, by overflow
 * interrupts or, for a precise profile, by PEBS or IBS. Samples are counted by code address, and
 * those that have a data address also by buffer and by cache line. A sample may also read the
 * core's branch records, which edges.c adds up.
 */
#include "microbench/sampling/profile.h"

#include "events/syntax.h"
#include "microbench/measure/instance.h"

/* A period that we choose aims at this many ticks between samples, within these bounds a repeat. */
#define TICKS_PER_SAMPLE 2000
#define FEWEST_SAMPLES	 200
#define MOST_SAMPLES	 1000

/*
 * The handler's own branches disturb the predictor's history. So a period of branches that we
 * choose is at least this long, unless that would leave a run fewer samples than this.
 */
#define LEAST_BRANCH_PERIOD   250
#define FEWEST_BRANCH_SAMPLES 16

/* For an event whose count has a status, and so says nothing of its rate. */
#define FALLBACK_PERIOD 10007

/* Far more than one interrupt takes, even if a hypervisor traps each of its MSR accesses. */
#define CYCLES_PER_SAMPLE 1000000

/* Multiplying by this spreads the lines of a buffer over a hash table. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Counts one sample. Safe in an NMI. */
static void profile_add(struct profile *profile, struct code_site site)
{
	if (site_is_in_code(site))
		histogram_add(&profile->addresses, site.offset, 1);
	else
		profile->outside++;
}

/*
 * Runs the code without sampling, into the profile's measurement. An event that counts only under
 * PEBS gets no number from that, so a precise profile of it takes the status of the run.
 */
static bool profile_count(struct runner *runner, const struct request *request,
			  struct profile *profile, struct error *error)
{
	struct measurement *measurement = &profile->measurement;

	if (!measure(runner, request, measurement, error))
		return false;
	if (profile->precise && profile->event.precise_only) {
		measurement->counts->status = measurement->tsc.status;
		measurement->counts->reason = measurement->tsc.reason;
	}
	return true;
}

static bool is_prime(uint64_t number)
{
	for (uint64_t factor = 2; factor <= number / factor; factor++)
		if (number % factor == 0)
			return false;
	return true;
}

/* A period that shared a factor with the length of a loop would never see parts of it. */
static uint64_t choose_period(const struct pmu *pmu, const struct profile *profile, uint64_t events)
{
	const struct measurement *first = &profile->measurement;
	const uint64_t loop = MAX(events / first->request.iterations, 1);
	const uint64_t affordable = MAX(first->tsc.raw[0] / TICKS_PER_SAMPLE, FEWEST_SAMPLES);
	uint64_t period = MAX(events / MIN(affordable, MOST_SAMPLES), pmu->caps.min_period);

	if (profile->branches && profile->by_branches)
		period = MAX(period, MIN(LEAST_BRANCH_PERIOD, events / FEWEST_BRANCH_SAMPLES));
	while (!is_prime(period) || loop % period == 0)
		period++;
	return period;
}

/* The handler runs in ring 0, so ":u" leaves it out. */
static void prefer_ring3(struct profile *profile, struct request *request)
{
	if (!(profile->event.rings & SELECT_USR) ||
	    request->kernel->flags & (KERNEL_PRIVILEGED | KERNEL_CALLS_GATE))
		return;
	request->ring3 = true;
	profile->event.rings = SELECT_USR;
}

/* One run that only counts. If we chose ring 3 and the code faults there, it gets ring 0. */
static bool count_first(struct runner *runner, struct request *request, uint64_t typed_rings,
			struct profile *profile, struct error *error)
{
	struct request first = *request;

	first.repeats = 1;
	if (!profile_count(runner, &first, profile, error))
		return false;
	if (profile_status(profile) != STATUS_FAULT || !profile->choose_ring || !request->ring3)
		return true;
	measurement_free(runner, &profile->measurement);
	request->ring3 = first.ring3 = false;
	profile->event.rings = typed_rings;
	return profile_count(runner, &first, profile, error);
}

/* Chooses the period. The watchdog goes on counting in the handler, so it allows that time too. */
static void plan_sampling(const struct pmu *pmu, struct profile *profile, struct request *request)
{
	const struct measurement *first = &profile->measurement;
	const bool ran = profile_status(profile) == STATUS_OK;
	const bool counted = ran && !profile->event.precise_only;
	const uint64_t events = counted ? first->counts->raw[0] : first->request.iterations;

	if (!profile->period)
		profile->period = ran ? choose_period(pmu, profile, events) : FALLBACK_PERIOD;
	request->extra_cycles = (events / profile->period + 1) * CYCLES_PER_SAMPLE;
}

static struct data_site locate_data(const struct instance *instance, uint64_t address)
{
	const struct data_site site = instance->source->locate_data(instance, address);
	const struct window *window = &instance->window;
	const uint64_t in_code = address - window_code_address(window);

	if (site.buffer)
		return site;
	if (in_code < window->layout.code_bytes)
		return (struct data_site){ "code", in_code + window->layout.skew % LINE_BYTES };
	return (struct data_site){ "other", address };
}

static void add_to_bin(struct data_bin *bin, const struct precise_sample *sample)
{
	bin->samples++;
	bin->sources[sample->source]++;
	bin->timed += sample->has_latency;
	bin->latency += sample->has_latency ? sample->latency : 0;
}

static struct data_bin *buffer_bin(struct profile_data *data, const char *buffer)
{
	for (size_t i = 0; i < data->buffer_count; i++)
		if (data->buffers[i].buffer == buffer)
			return &data->buffers[i];
	data->buffers[data->buffer_count].buffer = buffer;
	return &data->buffers[data->buffer_count++];
}

/* NULL for a new line once there is no room. */
static struct data_bin *line_bin(struct profile_data *data, struct data_site place)
{
	const uint64_t offset = place.offset / LINE_BYTES * LINE_BYTES;
	size_t slot = (offset * GOLDEN_RATIO >> 40) % ARRAY_SIZE(data->slots);

	for (; data->slots[slot]; slot = (slot + 1) % ARRAY_SIZE(data->slots)) {
		struct data_bin *bin = &data->lines[data->slots[slot] - 1];

		if (bin->offset == offset && bin->buffer == place.buffer)
			return bin;
	}
	if (data->line_count == DATA_LINES)
		return NULL;
	data->lines[data->line_count] =
		(struct data_bin){ .buffer = place.buffer, .offset = offset };
	data->slots[slot] = ++data->line_count;
	return &data->lines[data->line_count - 1];
}

static void on_precise_sample(void *context, const struct instance *instance,
			      const struct precise_sample *sample)
{
	struct profile *profile = context;
	struct profile_data *data = profile->data;
	const uint64_t outside = profile->outside;

	/* Outside the code, as in IBS's own handler, the data is not the workload's. */
	profile_add(profile, instance->source->locate(instance, sample->ip));
	if (!sample->has_address || profile->outside != outside)
		return;

	const struct data_site place = locate_data(instance, sample->address);
	struct data_bin *line = line_bin(data, place);

	data->addressed++;
	add_to_bin(buffer_bin(data, place.buffer), sample);
	if (line)
		add_to_bin(line, sample);
	else
		data->unbinned++;
}

/* Brings the busiest @wanted to the front, in order. */
static void rank_data(struct data_bin *bins, size_t count, size_t wanted)
{
	for (size_t i = 0; i < MIN(count, wanted); i++) {
		size_t best = i;

		for (size_t j = i + 1; j < count; j++)
			if (bins[j].samples > bins[best].samples)
				best = j;

		const struct data_bin displaced = bins[i];

		bins[i] = bins[best];
		bins[best] = displaced;
	}
}

static void refuse(struct profile *profile, enum status status, const char *reason)
{
	profile->measurement.counts->status = status;
	profile->measurement.counts->reason = reason;
}

/* The TSC's status is the run's. The events' own say only that their counters wrapped. */
static void adopt_outcome(struct profile *profile, const struct measurement *run)
{
	struct measurement *measurement = &profile->measurement;
	const struct precise_tally *tally = &profile->data->precise.tally;

	measurement->samples =
		(struct sample_tally){ .taken = tally->taken, .lost = tally->invalid };
	if (run->tsc.status != STATUS_OK) {
		refuse(profile, run->tsc.status, run->tsc.reason);
		measurement->fault_vector = run->fault_vector;
		measurement->fault_site = run->fault_site;
	}
	for (size_t i = 0; i < run->request.event_count; i++)
		if (!run->counts[i].placement.placed)
			refuse(profile, STATUS_BUSY, "no counter that can sample it is usable");
}

static bool take_samples(struct runner *runner, struct request request, struct profile *profile,
			 struct error *error)
{
	struct profile_data *data = profile->data;
	const struct precise_sampling sampling = { &data->precise, on_precise_sample, profile };
	struct measurement run;

	if (!precise_allocate(&data->precise, runner->memory))
		return fail(error, "out of memory for the precise records");
	request.events = data->precise.events;
	request.event_count = data->precise.event_count;
	request.precise_sampling = &sampling;

	const bool measured = measure(runner, &request, &run, error);

	precise_free(&data->precise, runner->memory);
	if (!measured)
		return false;
	adopt_outcome(profile, &run);
	measurement_free(runner, &run);
	rank_data(data->buffers, data->buffer_count, DATA_BUFFERS);
	rank_data(data->lines, data->line_count, REPORTED_LINES);
	return true;
}

/*
 * The hardware reloads a sampling counter by itself, so the events are counted in a run of their
 * own. A core or an event that cannot be sampled precisely is a status.
 */
static bool sample_precisely(struct runner *runner, const struct request *request,
			     struct profile *profile, struct error *error)
{
	profile->data = runner->memory->alloc(sizeof(*profile->data));
	if (!profile->data)
		return fail(error, "out of memory for the histogram of data addresses");

	struct precise *precise = &profile->data->precise;
	const char *reason = NULL;
	enum status status = precise_plan(precise, &runner->pmu, request->events, &reason);

	if (status == STATUS_OK) {
		if (!precise_set_period(precise, profile->period, error))
			return false;
		profile->data->asked_period = profile->period;
		profile->period = precise->period;
		profile->mechanism = precise->driver->name;
	}

	/* IBS would sample it all the same. */
	if (status == STATUS_OK &&
	    !(request->events->rings & (request->ring3 ? SELECT_USR : SELECT_OS))) {
		status = STATUS_UNSUPPORTED;
		reason = "the event leaves out the ring that the code runs in";
	}
	if (!profile_count(runner, request, profile, error))
		return false;
	if (status != STATUS_OK)
		refuse(profile, status, reason);
	return profile_status(profile) != STATUS_OK ||
	       take_samples(runner, *request, profile, error);
}

static void on_sample(void *context, const struct sample *sample)
{
	struct profile *profile = context;
	struct edges *edges = profile->edges;

	if (edges)
		edges_add(edges, sample->instance, edges->read, lbr_read(&edges->lbr, edges->read));
	profile_add(profile, sample->site);
}

static bool sample(struct runner *runner, struct request request, struct profile *profile,
		   struct error *error)
{
	struct edges *edges = profile->edges;
	const struct sampling sampling = { profile->period, on_sample, profile,
					   edges ? &edges->lbr : NULL };

	if (profile->precise)
		return sample_precisely(runner, &request, profile, error);
	request.sampling = &sampling;

	const bool measured = measure(runner, &request, &profile->measurement, error);

	profile->measurement.request.sampling = NULL;
	if (measured && profile_status(profile) == STATUS_OK && edges && edges->lbr.unfrozen &&
	    !edges->records)
		refuse(profile, STATUS_UNSUPPORTED, "the core did not freeze its branch records");
	return measured;
}

static bool gather(struct runner *runner, struct request request, struct profile *profile,
		   struct error *error)
{
	const uint64_t typed_rings = profile->event.rings;

	if (profile->choose_ring)
		prefer_ring3(profile, &request);
	if (!profile->period || request_source(&request)->max_cycles) {
		if (!count_first(runner, &request, typed_rings, profile, error))
			return false;
		if (profile_status(profile) == STATUS_FAULT ||
		    profile_status(profile) == STATUS_TIMEOUT)
			return true;
		plan_sampling(&runner->pmu, profile, &request);
		measurement_free(runner, &profile->measurement);
	}
	return sample(runner, request, profile, error);
}

static void rank(struct profile *profile)
{
	const struct request *request = &profile->measurement.request;

	histogram_rank(&profile->addresses);
	for (size_t i = 0; i < profile->addresses.count; i++) {
		const struct bin *bin = &profile->addresses.bins[i];

		histogram_add(&profile->symbols, request_symbol(request, bin->key).start,
			      bin->samples);
	}
	histogram_rank(&profile->symbols);
	if (profile->edges)
		edges_rank(profile->edges, request);
}

static bool allocate(struct profile *profile, const struct memory *memory, struct error *error)
{
	profile->edges = profile->branches ? edges_create(memory) : NULL;
	return ((profile->edges || !profile->branches) &&
		histogram_create(&profile->addresses, memory, PROFILE_ADDRESSES) &&
		histogram_create(&profile->symbols, memory, PROFILE_ADDRESSES)) ||
	       fail(error, "out of memory for the histograms");
}

static const char *usable_or(const struct runner *runner, const char *name, const char *fallback)
{
	struct event event;
	struct error ignored;

	if (event_parse(&runner->pmu.target, text_of(name), &event, &ignored) &&
	    pmu_can_count(&runner->pmu, &event))
		return name;
	return fallback;
}

const char *profile_clock_event(const struct runner *runner)
{
	return usable_or(runner, "ref-cycles", "cycles");
}

const char *profile_branch_event(const struct runner *runner)
{
	return usable_or(runner, "branches-taken", "branches");
}

bool profile_take(struct runner *runner, const struct request *request, struct profile *profile,
		  struct error *error)
{
	struct request own = *request;

	profile->event = request->events[0];
	profile->by_branches =
		event_counts_as(&runner->pmu.target, &profile->event, "branches") ||
		event_counts_as(&runner->pmu.target, &profile->event, "branches-taken");
	own.events = &profile->event;
	own.repeats = MAX(request->repeats, 1);
	if (!allocate(profile, runner->memory, error) || !gather(runner, own, profile, error)) {
		profile_free(runner, profile);
		return false;
	}
	rank(profile);
	return true;
}

uint64_t profile_symbol_samples(const struct profile *profile, const char *name)
{
	const struct request *request = &profile->measurement.request;
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->symbols.count; i++)
		if (text_is(text_of(name),
			    request_symbol(request, profile->symbols.bins[i].key).name))
			samples += profile->symbols.bins[i].samples;
	return samples;
}

void profile_free(const struct runner *runner, struct profile *profile)
{
	runner->memory->free(profile->data);
	profile->data = NULL;
	edges_free(profile->edges, runner->memory);
	profile->edges = NULL;
	measurement_free(runner, &profile->measurement);
	histogram_free(&profile->addresses, runner->memory);
	histogram_free(&profile->symbols, runner->memory);
}
