/* The replacement policies that leave lines in their ways and keep a word of state a set. */
#pragma once

#include "harness/model/sim/sim.h"

/* The word has room for two bits a way. */
#define REPLACEMENT_WAYS_MAX 32

/* LRU and FIFO need no such word: cache.c keeps their sets in order of age. */
static inline bool policy_is_ordered(enum sim_policy policy)
{
	return policy == POLICY_LRU || policy == POLICY_FIFO;
}

/* Chooses the way that a full set gives up. A set's @state starts at zero. */
unsigned replacement_victim(enum sim_policy policy, uint64_t *state, unsigned ways, uint64_t set);

/* Notes a @hit in @way, or else a fill. */
void replacement_touch(enum sim_policy policy, uint64_t *state, unsigned ways, unsigned way,
		       bool hit);
