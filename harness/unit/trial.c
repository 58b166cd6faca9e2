#include "harness/unit/trial.h"

struct trial trial;

void trial_start(uint64_t seed, uint64_t number)
{
	trial = (struct trial){ seed, number, { .state = seed << 32 | number } };
}

bool one_in(unsigned count)
{
	return !random_below(&trial.noise, count);
}
