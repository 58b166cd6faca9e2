/* A set of one uncore event, for the tests that name their events as a user would. */
#pragma once

#include "harness/unit/event_target.h"
#include "pmu/uncore/uncore.h"

static struct uncore_set set;
static struct event event;

static inline void open_on(const struct event_target *target, const char *name)
{
	struct placement placement = { 0 };

	event = parsed(target, name);
	assert_int_equal(uncore_schedule(target->cpu, &event, 1, 0, &placement), 1);
	set.count = 0;
	uncore_add(&set, &event, placement.counter);
	uncore_open(&set, target->cpu);
}
