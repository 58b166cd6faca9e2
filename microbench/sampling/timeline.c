/*
 * Takes a timeline. Counters cannot be read in every cycle, but they can be frozen in any one. So
 * the code is run again and again, and frozen a little later each time, until it ends before the
 * freeze comes. The method is that of Brandon Falk's Sushi Roll and of nanoBench.
 *
 * Each pass first takes its ordinary repeats, which give the totals. Its points follow with the
 * same window and the same inputs, so the last point is a second measurement of those totals.
 */
#include "microbench/sampling/timeline.h"

#include "microbench/measure/instance.h"

#define MOST_POINTS_BYTES (64 * MIB)

/*
 * An overflow this early may come while the WRMSR that starts the counters is still at work. If
 * that does not freeze them, the timeline starts later.
 */
#define START_CYCLES 64

/* What became of the repeats of one point. */
struct point_runs {
	unsigned good;	 /* their readings are kept */
	unsigned frozen; /* those of them that the freeze cut short */
	unsigned failed; /* did not freeze on time; an SMI or NMI hit the others */
};

static uint64_t *readings_of(const struct timeline *timeline, size_t member)
{
	return timeline->readings + member * timeline->measurement.request.repeats;
}

/* The pass's events, which come before the TSC if it has that. */
static size_t member_count(const struct pass *pass)
{
	return pass->size - !pass->counts[pass->size - 1]->event;
}

static struct timeline_series *series_of(const struct timeline *timeline, const struct count *count)
{
	return &timeline->series[count - timeline->measurement.counts];
}

static struct point_runs run_point(struct timeline *timeline, struct instance *instance,
				   struct reading *reading)
{
	const struct pass *pass = &instance->pass;
	struct point_runs runs = { 0 };

	for (unsigned repeat = 0; repeat < timeline->measurement.request.repeats; repeat++) {
		if (instance_repeat_again(instance, repeat, reading) == REPEAT_DISTURBED)
			continue;
		if (timeline->freezing.outcome == FREEZE_FAILED) {
			runs.failed++;
			continue;
		}
		for (size_t i = 0; i < member_count(pass); i++) {
			const struct counter_value *read = &reading->values[i];

			count_set_status(pass->counts[i], read->status, read->reason);
			readings_of(timeline, i)[runs.good] = read->value;
		}
		runs.good++;
		runs.frozen += timeline->freezing.outcome == FREEZE_ON_TIME;
	}
	return runs;
}

static void keep_point(const struct timeline *timeline, const struct instance *instance,
		       uint64_t cycle, unsigned repeats)
{
	const enum aggregate kind = timeline->measurement.request.aggregate;

	for (size_t i = 0; i < member_count(&instance->pass); i++) {
		struct timeline_series *series = series_of(timeline, instance->pass.counts[i]);
		const uint64_t *readings = readings_of(timeline, i);
		const struct summary summary = summarise(readings, repeats, instance->scratch);
		const double value = aggregate(kind, readings, repeats, instance->scratch);

		if (!series->length)
			series->first_cycle = cycle;
		series->points[series->length++] = (struct timeline_point){
			.value = (uint64_t)(value + 0.5),
			.low = summary.least,
			.high = summary.most,
		};
	}
}

static void lose_pass(const struct pass *pass, const struct point_runs *runs)
{
	for (size_t i = 0; i < member_count(pass); i++) {
		if (runs->failed)
			count_set_status(pass->counts[i], STATUS_UNSUPPORTED,
					 "the counters did not freeze on time during this code");
		else
			count_set_status(pass->counts[i], STATUS_DISTURBED, MOST_REPEATS_DISTURBED);
	}
}

/* The first of the cycles asked for in which the counters can be made to stop. */
static uint64_t first_cycle(const struct timeline *timeline)
{
	const struct timeline_options *options = &timeline->options;
	const uint64_t earliest = MAX(FREEZE_MIN_PERIOD + timeline->freezing.timing.delay, 1);
	const uint64_t too_early = earliest - MIN(earliest, options->from);

	return options->from + (too_early + options->step - 1) / options->step * options->step;
}

static enum timeline_end take_points(struct timeline *timeline, struct instance *instance,
				     struct reading *reading)
{
	const struct timeline_options *options = &timeline->options;
	const uint64_t ticks =
		options->seconds * 1000000 * tsc_per_microsecond(&instance->runner->cpu);
	const uint64_t began = tsc_read();
	struct freezing *freezing = &timeline->freezing;

	for (uint64_t cycle = first_cycle(timeline), kept = 0;; cycle += options->step) {
		freezing->period = cycle - freezing->timing.delay;

		const struct point_runs runs = run_point(timeline, instance, reading);

		if (2 * runs.good <= timeline->measurement.request.repeats) {
			if (!kept && freezing->period < START_CYCLES)
				continue;
			lose_pass(&instance->pass, &runs);
			return END_OF_CODE;
		}
		keep_point(timeline, instance, cycle, runs.good);
		if (!runs.frozen)
			return END_OF_CODE;
		if (++kept == options->points)
			return END_OF_POINTS;
		if (tsc_read() - began > ticks)
			return END_OF_TIME;
	}
}

static void sweep_pass(void *context, struct instance *instance, struct reading *reading)
{
	struct timeline *timeline = context;
	const enum timeline_end end = take_points(timeline, instance, reading);

	timeline->freezing.period = 0;
	for (size_t i = 0; i < member_count(&instance->pass); i++)
		series_of(timeline, instance->pass.counts[i])->end = end;
}

/*
 * The delay of a general counter is known, since it can count cycles. That of another counter is
 * not, and neither the uncore nor the TSC freezes at all.
 */
static void restrict_counters(struct event *event, uint64_t late)
{
	if (event->uncore.unit || event->is_tsc) {
		event->absent = "only the core's own counters freeze";
		event->uncore.unit = NULL;
		event->is_tsc = false;
	} else if (event->counters && !(event->counters & GENERAL_COUNTERS)) {
		event_rule_out(event,
			       "a timeline uses only general counters, and none counts this");
	} else if (event->counters && !(event->counters & GENERAL_COUNTERS & ~late)) {
		event_rule_out(event, "its counter does not freeze together with the others");
	}
	event->counters &= GENERAL_COUNTERS & ~late;
}

struct calibration {
	struct pmu *pmu;
	struct freeze_timing *timing;
};

static void calibrate(void *argument)
{
	const struct calibration *calibration = argument;

	freeze_calibrate(calibration->pmu, calibration->timing);
}

static void find_timing(struct runner *runner, const char *refusal, struct freeze_timing *timing)
{
	timing->reason = refusal;
	timing->status =
		refusal ? STATUS_UNSUPPORTED : freeze_obstacle(&runner->pmu, &timing->reason);
	if (timing->status != STATUS_OK ||
	    core_run(runner->core, NULL, calibrate, &(struct calibration){ &runner->pmu, timing }))
		return;
	timing->status = STATUS_UNSUPPORTED;
	timing->reason = "the freeze could not be tried: the CPU did not start, or it faulted";
}

bool timeline_check_size(const struct timeline_options *options, size_t events, struct error *error)
{
	const size_t most = MOST_POINTS_BYTES / sizeof(struct timeline_point);

	return events * options->points <= most ||
	       fail(error, "%zu events of %lu points are more than %zu in all: lower --points",
		    events, options->points, most);
}

/* The points follow the series in one block. */
static bool allocate(const struct memory *memory, const struct request *request,
		     struct timeline *timeline)
{
	const size_t events = request->event_count, points = timeline->options.points;
	const size_t repeats = request->repeats ? request->repeats : DEFAULT_REPEATS;

	timeline->readings = memory->alloc(MIN(events, FIRST_FIXED) * repeats * sizeof(uint64_t));
	timeline->series = memory->alloc(
		events * (sizeof(struct timeline_series) + points * sizeof(struct timeline_point)));
	if (!timeline->readings || !timeline->series)
		return false;

	struct timeline_point *first = (struct timeline_point *)(timeline->series + events);

	for (size_t i = 0; i < events; i++)
		timeline->series[i].points = first + i * points;
	return true;
}

static bool can_count_any(const struct runner *runner, const struct request *request)
{
	for (size_t i = 0; i < request->event_count; i++)
		if (pmu_can_count(&runner->pmu, &request->events[i]))
			return true;
	return false;
}

/* Runs nothing. An event that lacks a counter anyway keeps that as its reason. */
static bool give_up(const struct runner *runner, const struct request *request,
		    struct timeline *timeline, struct error *error)
{
	const struct freeze_timing *timing = &timeline->freezing.timing;
	struct workload workload;

	if (!measurement_begin(runner, request, &timeline->measurement, &workload, error))
		return false;
	for (size_t i = 0; i < request->event_count; i++)
		count_set_status(&timeline->measurement.counts[i], timing->status, timing->reason);
	return true;
}

bool timeline_take(struct runner *runner, const struct request *request, struct event *events,
		   const char *refusal, struct timeline *timeline, struct error *error)
{
	struct freezing *freezing = &timeline->freezing;
	struct request frozen = *request;

	find_timing(runner, refusal, &freezing->timing);
	if (freezing->timing.status != STATUS_OK)
		return give_up(runner, request, timeline, error);
	for (size_t i = 0; i < request->event_count; i++)
		restrict_counters(&events[i], freezing->timing.late);
	if (!can_count_any(runner, request))
		return give_up(runner, request, timeline, error);
	freezing->sweep = sweep_pass;
	freezing->context = timeline;
	frozen.freezing = freezing;
	if (!allocate(runner->memory, request, timeline))
		error_set(error, "out of memory for the timeline: lower --points");
	else if (measure(runner, &frozen, &timeline->measurement, error))
		return true;
	timeline_free(runner, timeline);
	return false;
}

void timeline_free(const struct runner *runner, struct timeline *timeline)
{
	measurement_free(runner, &timeline->measurement);
	runner->memory->free(timeline->series);
	runner->memory->free(timeline->readings);
}
