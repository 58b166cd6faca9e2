/* Making a set count, by calls or by a window. */
#include <string.h>

#include "lib/x86/insn.h"
#include "pmu/event_set.h"

static void on_sample(void *context, unsigned counter, const struct trap_frame *frame)
{
	const struct event_set *set = context;
	const size_t event = (size_t)(set->pass.slots[counter].event - set->events);

	set->callback(set->callback_context, set->terms[event].member, frame);
}

static void fill_pass(struct event_set *set)
{
	memset(&set->pass, 0, sizeof(set->pass));
	set->sampling = false;
	for (size_t i = 0; i < set->event_count; i++) {
		const unsigned counter = set->placements[i].counter;

		pmu_pass_add(&set->pass, &set->events[i], &set->placements[i]);
		set->sampler.periods[counter] = set->terms[i].threshold;
		set->pass.slots[counter].interrupts = set->terms[i].threshold;
		set->sampling |= set->pass.slots[counter].interrupts;
	}
}

static void rewind_counters(struct event_set *set)
{
	if (set->sampling)
		sampler_rewind(&set->sampler);
	else
		pmu_reset(set->pmu, &set->pass);
}

enum set_error event_set_open(struct event_set *set)
{
	if (set->pmu->running) {
		error_set(&set->cause, "a set is already running on this core");
		return SET_RUNNING;
	}
	fill_pass(set);
	pmu_program(set->pmu, &set->pass);
	set->sampler.handler = on_sample;
	set->sampler.context = set;
	if (set->sampling && !sampler_start(&set->sampler, set->pmu, &set->pass)) {
		pmu_release(set->pmu, &set->pass);
		error_set(&set->cause, "the local APIC does not deliver the counters' interrupt");
		return SET_NO_INTERRUPT;
	}
	set->pmu->running = set;
	return SET_OK;
}

void event_set_close(struct event_set *set)
{
	if (set->sampling)
		sampler_stop(&set->sampler);
	pmu_release(set->pmu, &set->pass);
	set->pmu->running = NULL;
}

static void read_sampler(struct event_set *set, struct set_reading *reading)
{
	sampler_settle(&set->sampler);
	for (size_t i = 0; i < set->event_count; i++) {
		const unsigned counter = set->placements[i].counter;
		uint64_t *value = &reading->values[i];

		if (set->pass.counting & BIT(counter)) {
			*value = sampler_total(&set->sampler, counter);
			reading->statuses[i] = sampler_may_have_lapped(&set->sampler, counter)
						       ? STATUS_OVERFLOW
						       : STATUS_OK;
		} else {
			reading->statuses[i] = pmu_peek(set->pmu, &set->pass, counter, value);
		}
	}
}

void event_set_count(struct event_set *set, struct window *window, struct registers *registers,
		     struct set_reading *reading)
{
	rewind_counters(set);
	reading->ticks = window_run(window, registers);
	if (set->sampling)
		read_sampler(set, reading);
	else
		pmu_read_all(set->pmu, &set->pass, set->placements, set->event_count,
			     reading->ticks, reading->values, reading->statuses);
}

struct sample_tally event_set_tally(const struct event_set *set, size_t member)
{
	for (size_t i = 0; set->sampling && i < set->event_count; i++)
		if (set->terms[i].member == member)
			return set->sampler.counters[set->placements[i].counter].tally;
	return (struct sample_tally){ 0 };
}

int64_t event_set_peek(const struct event_set *set, size_t member)
{
	int64_t sum = 0;

	for (size_t i = 0; i < set->event_count; i++)
		if (set->terms[i].member == member)
			sum += set->terms[i].weight *
			       (int64_t)sampler_total(&set->sampler, set->placements[i].counter);
	return sum;
}

static enum set_error lose(struct event_set *set, size_t event, const char *why)
{
	set->lost = true;
	error_set(&set->cause, "the count of '%s' is lost: %s", set->events[event].name, why);
	return SET_LOST;
}

enum set_error event_set_start(struct event_set *set)
{
	const enum set_error error = event_set_open(set);

	if (error)
		return error;
	for (size_t i = 0; i < set->event_count; i++) {
		if (!(set->pass.counting & BIT(set->placements[i].counter))) {
			event_set_close(set);
			return lose(set, i, "its counter refused it");
		}
		set->terms[i].last = 0;
	}
	memset(set->totals, 0, sizeof(set->totals));
	set->lost = false;
	set->last_read = tsc_read();
	rewind_counters(set);
	pmu_switch(&set->pass.start);
	return SET_OK;
}

/* While there are thresholds, the sampler owns the counters and keeps their totals. */
static enum status read_gain(struct event_set *set, size_t event, uint64_t ticks, uint64_t *gain)
{
	const unsigned counter = set->placements[event].counter;
	uint64_t *last = &set->terms[event].last;

	if (!set->sampling)
		return pmu_gain(set->pmu, &set->pass, counter, ticks, last, gain);
	*gain = sampler_total(&set->sampler, counter) - *last;
	*last += *gain;
	return sampler_may_have_lapped(&set->sampler, counter) ? STATUS_OVERFLOW : STATUS_OK;
}

/* Adds what each counter has gained, modulo its width. That holds unless it has lapped. */
static enum set_error update_totals(struct event_set *set)
{
	if (set->pmu->running != set) {
		error_set(&set->cause, "the set is not running");
		return SET_NOT_RUNNING;
	}

	const uint64_t now = tsc_read(), ticks = now - set->last_read;

	set->last_read = now;
	for (size_t i = 0; i < set->event_count; i++) {
		struct set_term *term = &set->terms[i];
		uint64_t gain;

		if (read_gain(set, i, ticks, &gain) != STATUS_OK)
			lose(set, i, "its counter may have gone right round since the last read");
		else
			set->totals[term->member] += term->weight * (int64_t)gain;
	}
	return set->lost ? SET_LOST : SET_OK;
}

enum set_error event_set_read(struct event_set *set, int64_t *values)
{
	const enum set_error error = update_totals(set);

	if (!error && values)
		memcpy(values, set->totals, set->member_count * sizeof(*values));
	return error;
}

enum set_error event_set_stop(struct event_set *set, int64_t *values)
{
	if (set->pmu->running == set) {
		pmu_switch(&set->pass.stop);
		if (set->sampling)
			sampler_settle(&set->sampler);
	}

	const enum set_error error = event_set_read(set, values);

	if (error != SET_NOT_RUNNING)
		event_set_close(set);
	return error;
}

enum set_error event_set_accumulate(struct event_set *set, int64_t *values)
{
	const enum set_error error = update_totals(set);

	for (size_t member = 0; !error && member < set->member_count; member++) {
		values[member] += set->totals[member];
		set->totals[member] = 0;
	}
	return error;
}

/* New totals owe nothing to the old, so this also recovers from SET_LOST. */
enum set_error event_set_write(struct event_set *set, const int64_t *values)
{
	if (update_totals(set) == SET_NOT_RUNNING)
		return SET_NOT_RUNNING;
	memcpy(set->totals, values, set->member_count * sizeof(*values));
	set->lost = false;
	return SET_OK;
}

enum set_error event_set_reset(struct event_set *set)
{
	static const int64_t zeros[SET_EVENTS];

	return event_set_write(set, zeros);
}
