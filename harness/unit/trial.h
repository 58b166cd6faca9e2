/* One trial of a seeded test: its random choices, and how a failure names it. Needs unit.h. */
#pragma once

#include "lib/random.h"

extern struct trial {
	uint64_t seed, number;
	struct random noise;
} trial;

#define PICK(array) ((array)[random_below(&trial.noise, ARRAY_SIZE(array))])

#define require(condition, format, ...)                                                 \
	((condition) ? (void)0                                                          \
		     : fail_msg("seed %lu, set %lu: " format, trial.seed, trial.number, \
				##__VA_ARGS__))

/* The choices that follow depend on these two numbers alone. */
void trial_start(uint64_t seed, uint64_t number);

bool one_in(unsigned count);
