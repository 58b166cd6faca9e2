/* The modelled machine: its CPUs, built from the plugin's arguments, and its translated code. */
#pragma once

#include <stdio.h>

#include "harness/model/cpu.h"
#include "harness/model/hpet.h"
#include "harness/model/options.h"
#include "harness/model/pace.h"

struct machine {
	struct options options;
	FILE *log;
	struct cpu *cpus;
	unsigned cpu_count;
	struct pacer pacer;
	struct hpet hpet;
	GPtrArray *dumps;
	GHashTable *refused;	/* the names of the events that the model has refused */
	GString *first_refused; /* the first few of them, in order */
	GPtrArray *blocks;	/* all that the emulator's translated code may point to */

	/* What the simulated cycles leave out, since the first counter was programmed. */
	uint64_t unsimulated_instructions;
	uint64_t traps; /* MSR accesses, CPUID, RDPMC and RDTSC, which are slow on silicon */
};

/* An instruction as the emulator translated it. */
struct code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

/* @args are the plugin's NAME=VALUE strings. Returns NULL, or a message for the caller to free. */
char *machine_init(struct machine *machine, const struct emulator *emulator, unsigned cpu_count,
		   int arg_count, const char *const *args);

/* Once the emulator has made its CPUs: joins their caches as its topology says. */
void machine_connect(struct machine *machine);

/* Also after a failed machine_init(). */
void machine_destroy(struct machine *machine);

/* Adds a line to the log, if there is one and @trap is an RDMSR or WRMSR. */
void machine_log(struct machine *machine, unsigned index, const struct trap *trap,
		 const char *result);

/* Remembers the name of an event that was refused, unless it is empty. */
void machine_note_refusal(struct machine *machine, const char *event);

/* Adds a line to @report if any event was refused, so that nobody blames the guest or the CPU. */
void machine_report_refusals(const struct machine *machine, GString *report);

/* Adds a line to @report with the cycles, the other instructions and the traps of all CPUs. */
void machine_report_work(const struct machine *machine, GString *report);

/* Describes @count instructions, at least one, for the feed. */
const struct block *machine_add_block(struct machine *machine, const struct code *code,
				      unsigned count, unsigned ring);

/* Frees every block. No feed may be inside one. */
void machine_drop_blocks(struct machine *machine);
