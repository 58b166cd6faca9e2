/*
 * The policies that approximate LRU in a few bits, and random replacement. No core has one by
 * default. They are here so that a program which infers a cache's policy can be tried on each.
 */
#include "harness/model/sim/replacement.h"

#include "harness/model/sim/util.h"

/* SRRIP's ages, with hit priority (Jaleel and others, ISCA 2010). */
#define AGE_BITS   2
#define AGE_OLDEST 3U
#define AGE_FILLED 2U

/*
 * Tree PLRU. Bit 1 is the root, the children of bit n are 2n and 2n + 1, and way w is leaf ways +
 * w. Each bit points to the half that was used less recently.
 */
static unsigned tree_victim(uint64_t tree, unsigned ways)
{
	unsigned node = 1;

	while (node < ways)
		node = 2 * node + (tree >> node & 1);
	return node - ways;
}

static void tree_touch(uint64_t *tree, unsigned ways, unsigned way)
{
	for (unsigned node = ways + way; node > 1; node /= 2)
		*tree = (*tree & ~(1ULL << node / 2)) | (uint64_t) !(node & 1) << node / 2;
}

/* Bit PLRU. A way's bit is set when it is used; setting the last clears all the others. */
static void mru_touch(uint64_t *used, unsigned ways, unsigned way)
{
	*used |= 1ULL << way;
	if (*used == (1ULL << ways) - 1)
		*used = 1ULL << way;
}

/* The first of the oldest ways. All grow older together until one is. */
static unsigned srrip_victim(uint64_t *ages, unsigned ways)
{
	for (;;) {
		for (unsigned way = 0; way < ways; way++)
			if ((*ages >> way * AGE_BITS & AGE_OLDEST) == AGE_OLDEST)
				return way;
		for (unsigned way = 0; way < ways; way++)
			*ages += 1ULL << way * AGE_BITS;
	}
}

static void srrip_touch(uint64_t *ages, unsigned way, bool hit)
{
	*ages &= ~((uint64_t)AGE_OLDEST << way * AGE_BITS);
	if (!hit)
		*ages |= (uint64_t)AGE_FILLED << way * AGE_BITS;
}

unsigned replacement_victim(enum sim_policy policy, uint64_t *state, unsigned ways, uint64_t set)
{
	switch (policy) {
	case POLICY_PLRU:
		return tree_victim(*state, ways);
	case POLICY_MRU:
		/* The bit of a direct-mapped set is never clear. */
		return __builtin_ctzll(~*state) % ways;
	case POLICY_SRRIP:
		return srrip_victim(state, ways);
	default:
		/* A linear congruential generator, whose odd increment differs by set. */
		*state = scramble(*state + 2 * set + 1);
		return (*state >> 32) * ways >> 32;
	}
}

void replacement_touch(enum sim_policy policy, uint64_t *state, unsigned ways, unsigned way,
		       bool hit)
{
	if (policy == POLICY_PLRU)
		tree_touch(state, ways, way);
	else if (policy == POLICY_MRU)
		mru_touch(state, ways, way);
	else if (policy == POLICY_SRRIP)
		srrip_touch(state, way, hit);
}
