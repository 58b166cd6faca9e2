/*
 * The description of an uncore unit: one kind of counting hardware outside the core, such as the
 * L3's slices. A package has one or more boxes of a unit, each with the same registers. Like the
 * rest of a design this is plain data. events/uncore/ binds events to a unit by CPUID alone, and
 * pmu/uncore/ finds its boxes and drives them.
 */
#pragma once

#include "events/cores/table.h"

/* A box's general counters are numbered from 0, and its fixed counter comes after them. */
#define UNCORE_COUNTERS 16
#define UNCORE_FIXED	UNCORE_COUNTERS

enum uncore_kind {
	UNCORE_EVENTS,	     /* a select and a count for each counter, in each of its boxes */
	UNCORE_CLOCK,	     /* one counter with only an enable bit */
	UNCORE_FREE_RUNNING, /* counters that each count one thing, and are only read */
	UNCORE_ENERGY,	     /* RAPL: counter n is the domain n, and is only read */
	UNCORE_IN_CORE,	     /* AMD's northbridge before family 15h, on the core's counters */
	UNCORE_RAW,	     /* a line of an MSR config */
};

/* In the order of perf's event codes, which start at 1. */
enum energy_domain { ENERGY_CORES, ENERGY_PACKAGE, ENERGY_RAM, ENERGY_GPU, ENERGY_PLATFORM };

/* The kinds of register, numbered as in Intel's discovery tables. */
enum uncore_access { ACCESS_MSR, ACCESS_MMIO, ACCESS_PCI };

/* How a unit's boxes are found. pmu/uncore/boxes.c has a function for each way. */
enum box_count {
	BOXES_AS_LISTED,
	BOXES_IN_MSR,	       /* MSR_UNC_CBO_CONFIG has the number, and @boxes is the most */
	BOXES_IN_MSR_WITH_GPU, /* likewise, but it counts the graphics unit too */
	BOXES_IN_CAPID,	       /* the PCI device @functions[0] has a bit for each of them */
	BOXES_ON_PCI,	       /* box n is the PCI device @functions[n] */
	BOXES_BEHIND_BARS,     /* @functions[0] has the address of each memory controller */
	BOXES_DISCOVERED,      /* the entries of @discovery_type in the discovery tables */
	BOXES_BEHIND_MCHBAR,   /* a client's memory controllers, in the host bridge's window */
	BOXES_IN_CPUID,	       /* AMD's memory controllers, in leaf 0x80000022 */
};

/* A PCI function of Intel's, on whichever of the package's buses has it. */
struct uncore_function {
	uint16_t id;
	uint8_t slot, function; /* only with BOXES_ON_PCI, where boxes share an ID */
};

/* Each package has one Ubox, and the buses between two of them belong to one or the other. */
struct uncore_ubox {
	uint16_t id;
	bool ends_package; /* its package has the buses before it, not those after it */
};

/*
 * Where a memory channel says which of its slots have a DIMM. The offsets are from box n's own
 * base, or are in the PCI device @functions[n] if there is such a list. The names are Intel's.
 */
struct uncore_dimms {
	const struct uncore_function *functions;
	int32_t dimmmtr; /* the first slot's register */
	int32_t mcmtr;	 /* says whether the channel is disabled; or 0 */
};

/* perf selects one by the code 0xff and this unit mask. */
struct free_counter {
	const char *name; /* perf's */
	uint8_t umask;
	uint32_t offset; /* from the box's base */
};

struct uncore_unit {
	const char *name; /* perf's */
	enum uncore_kind kind;
	const struct model_range *models;

	/* The boxes. The base of an MSR box is its distance from the first. */
	enum uncore_access access;
	enum box_count box_count;
	unsigned boxes; /* the most that there can be; 0 if only the machine can say */
	unsigned box_step;
	const int16_t *box_bases; /* if there is no regular step */
	uint32_t eighth_box;	  /* its first select, if that is out of line */
	const struct uncore_function *functions;
	const struct uncore_ubox *ubox;
	unsigned channels; /* BOXES_BEHIND_BARS: the boxes of one controller */
	unsigned discovery_type;

	bool sparse;		 /* channels and links: a package need not use all its boxes */
	uint64_t optional_boxes; /* those of them that may be listed, and yet have no registers */
	uint32_t link_status;	 /* the register that says whether a link is up, or 0 */
	const struct uncore_dimms *dimms; /* or NULL */

	/*
	 * Registers, from a box's base. Select n is at @select + n * @step. Counts have that step
	 * too if they are MSRs, and are 8 bytes apart if not. Discovery tables give their own.
	 */
	uint32_t select, count;
	unsigned step;
	uint64_t counters; /* with BIT(UNCORE_FIXED) if it has a fixed counter */
	unsigned width;
	uint32_t fixed_select, fixed_count;
	const struct free_counter *free_counters; /* one for each of @counters */
	uint32_t filter;
	unsigned filters; /* registers of 32 bits, from @filter on */

	/* The box's own control, if it has a @freeze bit. Its @resets must never be written. */
	uint32_t control;
	uint32_t freeze, resets;

	uint64_t select_bits; /* those that an event may set */
	uint64_t enable;      /* 0 if any select but zero counts */
	uint64_t everyone;    /* filters, set so as to pass all slices, cores and threads */
	uint32_t global;      /* an MSR that must have @global_enable set too, or 0 */
	uint64_t global_enable;

	/*
	 * The event of the box's clock, which tells a frozen box from one that sees nothing. In a
	 * free-running unit it is the number of a counter.
	 */
	bool has_clock_event;
	uint8_t clock_event;

	bool saturates;	      /* a counter stops at its top, so it must start from zero */
	unsigned most_a_tick; /* the most that a counter gains in a tick of the TSC; 0: 64 */

	unsigned cpuid_bit; /* of leaf 0x80000001 ECX, which must be set; or 0 */
	bool perfmon_v2;    /* the fabric's newer layout, with its counters given by CPUID */
	TABLE_LINK(struct uncore_unit);
};
