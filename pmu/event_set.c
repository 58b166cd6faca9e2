/* Filling a set. event_set_run.c makes it count. */
#include "pmu/event_set.h"

#include <string.h>

void event_set_init(struct event_set *set, struct pmu *pmu)
{
	set->pmu = pmu;
	set->cause.message[0] = '\0';
	set->member_count = set->event_count = 0;
}

const char *event_set_cause(const struct event_set *set)
{
	return set->cause.message;
}

static void add_term(struct event_set *set, const struct event *event, int weight)
{
	set->events[set->event_count] = *event;
	set->terms[set->event_count++] =
		(struct set_term){ .member = set->member_count, .weight = weight };
}

void event_set_place(struct event_set *set, const struct event *event,
		     const struct placement *placement)
{
	set->placements[set->event_count] = *placement;
	add_term(set, event, 1);
	memcpy(set->members[set->member_count++], event->name, EVENT_NAME_BYTES);
}

/* Earlier events may move to other counters to make room, so all are placed anew. */
static enum set_error place_all(struct event_set *set)
{
	struct placement placements[SET_EVENTS];
	const unsigned passes =
		schedule(set->events, set->event_count, pmu_usable(set->pmu), placements);
	const char *reason;

	for (size_t i = 0; i < set->event_count; i++) {
		if (placements[i].placed)
			continue;
		pmu_obstacle(set->pmu, &set->events[i], &reason);
		error_set(&set->cause, "cannot count '%s': %s", set->events[i].name, reason);
		return SET_ABSENT;
	}
	if (passes > 1) {
		error_set(&set->cause, "'%s' does not fit on the counters beside the other events",
			  set->events[set->event_count - 1].name);
		return SET_CONFLICT;
	}
	memcpy(set->placements, placements, set->event_count * sizeof(*placements));
	return SET_OK;
}

static bool is_stopped(struct event_set *set)
{
	return set->pmu->running != set || fail(&set->cause, "a running set cannot be changed");
}

enum set_error event_set_add(struct event_set *set, const char *name)
{
	const size_t events_before = set->event_count;
	struct formula formula;

	if (!is_stopped(set))
		return SET_RUNNING;
	if (!formula_parse(&set->pmu->target, text_of(name), &formula, &set->cause))
		return SET_INVALID;
	if (formula.kind == FORMULA_RATIO) {
		error_set(&set->cause, "'%s' is a metric, not a count; add its events", name);
		return SET_INVALID;
	}
	if (set->event_count + formula.count > SET_EVENTS) {
		error_set(&set->cause, "no counter is left for '%s'", name);
		return SET_CONFLICT;
	}
	for (unsigned i = 0; i < formula.count; i++)
		add_term(set, &formula.events[i], formula.weights[i]);

	const enum set_error error = place_all(set);

	if (error)
		set->event_count = events_before;
	else
		format(set->members[set->member_count++], EVENT_NAME_BYTES, "%s", name);
	return error;
}

/* The events that stay keep their counters. */
static void drop_member(struct event_set *set, size_t member)
{
	size_t kept = 0;

	for (size_t i = 0; i < set->event_count; i++) {
		if (set->terms[i].member == member)
			continue;
		set->events[kept] = set->events[i];
		set->placements[kept] = set->placements[i];
		set->terms[kept] = set->terms[i];
		set->terms[kept].member -= set->terms[kept].member > member;
		kept++;
	}
	set->event_count = kept;
	set->member_count--;
	memmove(set->members + member, set->members + member + 1,
		(set->member_count - member) * sizeof(*set->members));
}

static enum set_error find_member(struct event_set *set, const char *name, size_t *member)
{
	if (!is_stopped(set))
		return SET_RUNNING;
	for (*member = 0; *member < set->member_count; ++*member)
		if (text_is(text_of(name), set->members[*member]))
			return SET_OK;
	error_set(&set->cause, "'%s' is not in the set", name);
	return SET_NOT_MEMBER;
}

enum set_error event_set_remove(struct event_set *set, const char *name)
{
	size_t member;
	const enum set_error error = find_member(set, name, &member);

	if (!error)
		drop_member(set, member);
	return error;
}

enum set_error event_set_on_overflow(struct event_set *set, const char *name, uint64_t threshold,
				     overflow_callback *callback, void *context)
{
	size_t member, first = 0;
	const enum set_error error = find_member(set, name, &member);

	if (error)
		return error;
	while (set->terms[first].member != member)
		first++;
	if (first + 1 < set->event_count && set->terms[first + 1].member == member) {
		error_set(&set->cause, "'%s' is a sum of events, so no one counter can overflow",
			  name);
		return SET_INVALID;
	}
	if (threshold &&
	    !sampler_check_period(set->pmu, &set->events[first], threshold, &set->cause))
		return SET_INVALID;
	set->terms[first].threshold = threshold;
	set->callback = callback;
	set->callback_context = context;
	return SET_OK;
}
