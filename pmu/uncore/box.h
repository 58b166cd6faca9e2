/*
 * The boxes of an uncore unit, as found on one package. Each way of finding them fills in the same
 * struct, so the code that counts is the same for every part. A finder only reads.
 */
#pragma once

#include "pmu/uncore/registers.h"

/* Of one unit in one package. Granite Rapids has up to 128 CHAs. */
#define UNCORE_BOXES 256

struct uncore_box {
	unsigned number; /* perf's: the 3 of uncore_cha_3 */
	enum uncore_access access;
	uint64_t base; /* the address that the offsets here and in the unit are added to */

	/* As in the unit, but a discovery table or CPUID may give a box its own. */
	uint32_t select, count;
	unsigned step;
	uint64_t counters;
	unsigned width;

	/* The discovery table's global control, whose bit 0 freezes this box too; or address 0. */
	struct uncore_register global;

	bool optional;	    /* if it ignores writes, it is taken to be absent */
	const char *absent; /* why it is not there, and so is left out of sums; or NULL */
	bool has_dimm;	    /* a memory channel that is known to be in use: no sum may lack it */
};

struct uncore_boxes {
	const struct uncore_unit *unit;
	bool beside_hbm; /* they are memory controllers, and HBM has others */
	unsigned count;
	struct uncore_box box[UNCORE_BOXES];
};

/*
 * Adds the boxes of @boxes->unit in @cpu's package, in the order of their numbers. Returns why it
 * cannot find them all, or NULL. The core must be taken.
 */
typedef const char *box_finder(const struct cpu_info *cpu, struct uncore_boxes *boxes);

/* Adds a box with the unit's own layout, for the finder to amend. NULL if there is no room. */
static inline struct uncore_box *box_add(struct uncore_boxes *boxes, unsigned number, uint64_t base)
{
	const struct uncore_unit *unit = boxes->unit;

	if (boxes->count == UNCORE_BOXES)
		return NULL;
	boxes->box[boxes->count] = (struct uncore_box){
		.number = number,
		.access = unit->access,
		.base = base,
		.select = unit->select,
		.count = unit->count,
		.step = unit->step,
		.counters = unit->counters,
		.width = unit->width,
		.optional = unit->optional_boxes & BIT(MIN(number, 63)),
	};
	return &boxes->box[boxes->count++];
}

static inline struct uncore_register box_register(const struct uncore_box *box, uint32_t offset,
						  bool wide)
{
	return (struct uncore_register){ box->access, box->base + offset, wide };
}

/* Finds them in the way that the unit's description names. */
box_finder boxes_find;
