/* Tells which of a server's memory channels have a DIMM, and so must be in a sum. */
#pragma once

#include "pmu/uncore/box.h"

/* Sets @has_dimm in the channels that are known to have one. It only reads. */
void dimms_find(const struct cpu_info *cpu, struct uncore_boxes *boxes);
