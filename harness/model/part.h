/* The processor that a dump describes: identity, caches and clock. */
#pragma once

#include "harness/model/dump.h"
#include "harness/model/intel_cores.h"
#include "harness/model/sim/sim.h"

#define FIRST_ZEN_FAMILY 0x17

struct part {
	const struct dump *dump;
	struct sim_config config;
	bool virtual;		       /* the dump was taken under a hypervisor */
	const struct intel_core *core; /* NULL unless it is Intel's */
	uint64_t tsc_hz;	       /* also the core's clock */
	unsigned bus_ratio;	       /* tsc_hz over the bus clock */
};

/* @dump must outlive the result. */
struct part part_identify(const struct dump *dump);

/* The ticks of its clock in @ns nanoseconds. */
static inline uint64_t part_ticks(const struct part *part, uint64_t ns)
{
	return (unsigned __int128)ns * part->tsc_hz / 1000000000;
}
