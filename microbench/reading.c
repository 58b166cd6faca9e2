/* Single runs of a bench's windows, and the state of the core around them. */
#include "microbench/bench.h"

#define ATTEMPTS 4

static void pass_on_precise_sample(void *context, const struct precise_sample *sample)
{
	const struct bench *bench = context;
	const struct precise_sampling *sampling = bench->measurement->request.precise_sampling;

	sampling->handler(sampling->context, bench, sample);
}

void bench_read(struct bench *bench, struct window *window, struct reading *reading)
{
	const struct request *request = &bench->measurement->request;
	const uint64_t nmis = core_nmis(bench->runner->core);
	uint32_t smis_before = 0, smis_after = 0;

	if (request->snippet)
		watchdog_wind(&bench->watchdog,
			      snippet_max_cycles(request->snippet, request->iterations));
	if (bench->precise)
		precise_rewind(bench->precise);
	vector_reset(&bench->vectors);
	pmu_smi_count(&bench->set.pass, &smis_before);
	uncore_begin(&bench->uncore);
	event_set_count(&bench->set, window, &bench->workload.registers, &reading->set);
	uncore_end(&bench->uncore, reading->set.ticks, reading->uncore);
	reading->smis_watched = pmu_smi_count(&bench->set.pass, &smis_after);
	watchdog_wind(&bench->watchdog, 0);
	reading->intruders = (smis_after != smis_before ? INTRUDER_SMI : 0) |
			     (core_nmis(bench->runner->core) != nmis ? INTRUDER_NMI : 0);
	if (bench->precise)
		precise_drain(bench->precise, bench->in_repeat ? pass_on_precise_sample : NULL,
			      bench);
}

void bench_run_window(struct bench *bench, struct window *window, uint64_t seed,
		      uint64_t iterations, struct reading *reading)
{
	kernel_ready(bench->measurement->request.kernel, &bench->workload, seed, iterations);
	if (bench->team)
		team_meet(bench, 0);
	bench_read(bench, window, reading);

	/* If one member has to take the run again, all do. */
	if (bench->team)
		reading->intruders = team_meet(bench, reading->intruders);
}

void bench_run_uncounted(struct bench *bench, uint64_t seed, uint64_t iterations)
{
	struct reading reading;

	bench_run_window(bench, &bench->window, seed, iterations, &reading);
}

/* Its samples have been handed on by the time that an intruder shows, so it is never retaken. */
static void take_sampled_repeat(struct bench *bench, unsigned repeat, uint64_t iterations,
				struct reading *reading)
{
	struct sample_tally *samples = &bench->measurement->samples;

	bench->repeat = repeat;
	bench->in_repeat = true;
	bench_run_window(bench, &bench->window, repeat + 1, iterations, reading);
	bench->in_repeat = false;
	reading->note = reading->intruders ? REPEAT_DISTURBED : REPEAT_CLEAN;

	const struct sample_tally tally = event_set_tally(&bench->set, 0);

	samples->taken += tally.taken;
	samples->lost += tally.lost;
	samples->throttled += tally.throttled;
}

void bench_take_repeat(struct bench *bench, unsigned repeat, uint64_t iterations,
		       struct reading *reading)
{
	if (bench->measurement->request.sampling || bench->precise) {
		take_sampled_repeat(bench, repeat, iterations, reading);
		return;
	}
	for (unsigned attempt = 0; attempt < (bench->beside_sampling ? 1 : ATTEMPTS); attempt++) {
		bench_run_window(bench, &bench->window, repeat + 1, iterations, reading);
		if (!reading->intruders) {
			reading->note = attempt ? REPEAT_RETAKEN : REPEAT_CLEAN;
			return;
		}
	}
	reading->note = REPEAT_DISTURBED;
}

struct call {
	struct bench *bench;
	void (*function)(void *);
	void *argument;
	bool finished;
};

static void start_watchdog(struct bench *bench)
{
	struct measurement *measurement = bench->measurement;
	const struct request *request = &measurement->request;
	struct runner *runner = bench->runner;

	watchdog_start(&bench->watchdog, &runner->pmu, &bench->set.pass);
	if (!measurement->unwatched)
		measurement->unwatched = watchdog_obstacle(
			&bench->watchdog,
			snippet_max_cycles(request->snippet, request->iterations));
}

/* A snippet's trial has no events, and is not sampled. */
static bool start_precise(struct bench *bench)
{
	const struct request *request = &bench->measurement->request;

	if (!request->precise_sampling || (request->snippet && !bench->tried))
		return true;
	bench->refusal = precise_start(request->precise_sampling->precise, &bench->set.pass);
	if (!bench->refusal)
		bench->precise = request->precise_sampling->precise;
	return !bench->refusal;
}

static bool call_on_counters(const struct call *call)
{
	struct bench *bench = call->bench;
	struct runner *runner = bench->runner;
	const bool untrusted = bench->measurement->request.snippet;
	const bool guarded = untrusted || bench->measurement->request.ring3;

	if (event_set_open(&bench->set) != SET_OK) {
		bench->refusal = "the local APIC does not deliver the counters' interrupt";
		return true;
	}

	if (untrusted)
		start_watchdog(bench);
	pmu_watch_smis(&runner->pmu, &bench->set.pass);
	vector_enable(&bench->vectors, &runner->cpu);
	uncore_open(&bench->uncore, &runner->cpu);

	const bool finished = !start_precise(bench) ||
			      (guarded ? core_try_guarded : core_try)(runner->core, call->function,
								      call->argument);

	uncore_close(&bench->uncore);
	if (bench->precise)
		precise_stop(bench->precise, &bench->set.pass);
	bench->precise = NULL;
	watchdog_stop(&bench->watchdog);
	vector_restore(&bench->vectors);
	event_set_close(&bench->set);
	return finished;
}

static void call_with_prefetchers(void *argument)
{
	struct call *call = argument;
	struct bench *bench = call->bench;
	struct msr_log prefetchers;

	prefetchers.count = 0;
	if (!prefetch_set(&bench->runner->cpu, bench->measurement->request.prefetch, &prefetchers))
		bench->refusal = "this CPU's prefetchers cannot be switched";
	call->finished = bench->refusal || call_on_counters(call);
	msr_undo(&prefetchers);
}

bool bench_on_counters(struct bench *bench, void (*function)(void *), void *argument)
{
	struct call call = { bench, function, argument, false };

	return core_run(bench->runner->core, bench->space, call_with_prefetchers, &call) &&
	       call.finished;
}
