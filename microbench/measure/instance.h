/*
 * The inside of the runner. An instance is the code of one request, loaded into memory and ready
 * for its passes. One repeat loop, in instance.c, runs every instance, and three things plug in:
 *
 *	a back end	maps memory, catches faults and counts: on bare metal or under Linux
 *	a code source	lays out the code and its data, and names places in them
 *	pass hooks	each open something for a pass, act around its runs, and close it again
 */
#pragma once

#include "lib/record.h"
#include "microbench/runner.h"
#include "pmu/uncore/uncore.h"

/* What a kernel may use. */
#define STACK_BYTES (16 * KIB)

/* The core's events, the uncore's and the TSC. */
#define PASS_COUNTS (SET_EVENTS + UNCORE_SET_EVENTS + 1)
#define PASS_HOOKS  20

/* What can come during a run, and add events that are not the code's. */
enum interrupt { INTERRUPT_SMI = 1, INTERRUPT_NMI = 2 };

/* The counts that are taken together. */
struct pass {
	size_t size;
	struct count *counts[PASS_COUNTS];
	unsigned disturbed_by[PASS_COUNTS]; /* each enum interrupt that adds to it, as hooks say */

	/* Those that are open, in the order of opening. */
	size_t hook_count;
	const struct pass_hook *hooks[PASS_HOOKS];
};

/* One run of a window. */
struct reading {
	struct counter_value {
		uint64_t value;
		enum status status;
		const char *reason;
		uint64_t resolution; /* as in struct count */
	} values[PASS_COUNTS];	     /* in the order of the pass's counts, but for the TSC's */
	uint64_t ticks;		     /* of the TSC */
	unsigned interrupts;	     /* each enum interrupt that came */
	bool smis_watched;
};

struct instance {
	struct runner *runner;
	struct measurement *measurement;
	const struct backend *backend;
	const struct code_source *source;
	void *state; /* the back end's own */

	struct workload workload;
	struct window window;
	struct window empty;   /* without the code: what it counts is the overhead */
	struct window dry_run; /* if the source wants one: it runs first, with no events */
	bool writes_msrs;      /* the code might, as far as its source can tell */
	struct random seeds;   /* for inputs that must never repeat */
	uint8_t *module;       /* where a call's module runs */
	uintptr_t fs_base;     /* if the code reads through FS, and no OS has set that up */
	uint64_t *scratch;     /* room to sort one count's repeats */

	struct team *team;	       /* or NULL */
	const struct instance *lender; /* the member whose buffer it shares, or NULL */

	struct branch_tally *branch_tally; /* if not NULL, each counted run adds to it */

	/* As it runs. */
	struct pass pass;
	const struct window *running;
	bool in_dry_run;
	bool in_repeat; /* a counted run is under way, and @repeat is its number */
	unsigned repeat;
	bool no_retakes;     /* a run that an interrupt hit must not be taken again */
	bool changed_pmu;    /* the code was seen to write to the counters' registers */
	const char *refusal; /* why the core cannot be set up as the request asks, or NULL */
};

/*
 * Something that a pass needs, such as the counters, the uncore or a watchdog. Hooks open in the
 * order of their list and close in reverse, even after a fault. Around a run the order is the other
 * way round, so the first in the list acts nearest to the window. Every member is optional.
 */
struct pass_hook {
	bool (*is_needed)(const struct instance *instance);

	/* Returns NULL, or why it cannot, with nothing changed. That ends the measurement. */
	const char *(*open)(struct instance *instance);
	void (*close)(struct instance *instance);
	const char *open_fault, *close_fault; /* the reasons, if those two raise an exception */

	void (*before_run)(struct instance *instance);
	void (*after_run)(struct instance *instance, struct reading *reading);
};

#define HOOK_FAULTS(what)                                        \
	.open_fault = "setting up " what " raised an exception", \
	.close_fault = "restoring " what " raised an exception"

/* A piece of the buffer, and its distance from the first piece once it is mapped. */
struct extent {
	size_t offset, bytes;
};

/* A stack and a module. */
#define MOST_MAPPINGS 2

/* Whole 4 KiB pages of a program that lies outside the windows. They are not zeroed. */
struct segment {
	size_t offset, bytes;

	/* If not NULL, the pages are read-only code, and this gets a view to write them through. */
	uint8_t **code;
};

struct backend {
	size_t state_bytes;
	const struct pass_hook *const *hooks; /* up to a NULL */
	bool only_ring3;		      /* the code runs there whatever the request says */

	/* Optional. Why it cannot run @request at all, or NULL. */
	const char *(*unfit)(const struct request *request);

	/*
	 * For the code source to call. Each returns false if there is no memory. Nothing is mapped
	 * between the buffer's extents, and windows lie within 2 GiB after the last.
	 */
	bool (*map_buffer)(struct instance *instance, const struct extent *extents, size_t count);
	bool (*map_window)(struct instance *instance, struct window *window,
			   struct window_layout layout);
	bool (*map_stack)(struct instance *instance); /* optional: if ring 3 needs its own */
	void (*unmap_all)(struct instance *instance);

	/*
	 * Also for the code source, up to MOST_MAPPINGS times: memory that no team shares, below
	 * 2 GiB if it must be @low. Returns the address that the offsets count from, or NULL.
	 */
	uint8_t *(*map_segments)(struct instance *instance, const struct segment *segments,
				 size_t count, bool low);

	/* Both return false if a fault ended @function. The second nests within the first. */
	bool (*run_on_cpu)(struct instance *instance, void (*function)(void *), void *argument);
	bool (*try_call)(struct instance *instance, void (*function)(void *), void *argument,
			 bool stoppable);
	struct fault (*last_fault)(const struct instance *instance);

	/* With the hooks open. count() runs an assembled window, and reads the core and the TSC. */
	void (*assemble)(struct instance *instance, struct window *window);
	void (*count)(struct instance *instance, struct window *window, struct reading *reading);

	/* Optional, likewise. Code that stops or starts the core's counters within a window. */
	void (*emit_switch)(const struct instance *instance, struct emitter *code, bool on);
};

/* A place in one of the workload's buffers. */
struct data_site {
	const char *buffer; /* NULL if it lay in none */
	uint64_t offset;
};

/* A kind of code that a request can name. A new kind takes a row of the table in runner.c. */
struct code_source {
	bool (*is_named_by)(const struct request *request); /* the last row needs none */
	unsigned warm_ups;				    /* the default */

	/* Maps the buffer and the windows, and writes the code. False if there is no memory. */
	bool (*load)(struct instance *instance);

	struct code_site (*locate)(const struct instance *instance, uint64_t address);
	struct data_site (*locate_data)(const struct instance *instance, uint64_t address);

	/* Adds the code's size to the heading of a table, after its iterations. */
	void (*describe)(const struct request *request, char *text, size_t size);

	/* All the rest is optional. */

	/* Checks and adjusts a request whose defaults are filled in. */
	bool (*settle)(struct request *request, struct error *error);

	/* Why a settled request cannot run on @runner, or NULL. */
	const char *(*unfit)(const struct runner *runner, const struct request *request);

	/* For code that cannot be trusted to end: how long one run may take. */
	uint64_t (*max_cycles)(const struct request *request);

	/* Runs before the first pass, with the hooks open. It may finish writing the windows. */
	void (*dry_run)(struct instance *instance);

	/* Runs before a window is assembled, to write whatever in it depends on the pass. */
	void (*assemble)(struct instance *instance, struct window *window);

	/* Runs before each run of the code, uncounted, to undo what the last one has changed. */
	void (*reset)(struct instance *instance);

	/* After the last pass: gives a status to any count that the code itself has made wrong. */
	void (*check_counts)(const struct instance *instance);

	/* For code with named functions: the one at an offset, and its text for a profile, or NULL.
	 */
	struct symbol (*symbol)(const struct request *request, size_t offset);
	const char *(*listing)(const struct request *request, size_t offset);

	/* For reports: the code's names, its fields in a record, and lines around a table. */
	const char *(*file)(const struct request *request);
	const char *(*function)(const struct request *request);
	void (*record)(struct record *record, const struct measurement *measurement);
	void (*print_code)(const struct output *output, const struct request *request);
	void (*print_notes)(const struct output *output, const struct measurement *measurement);
};

extern const struct code_source kernel_source, snippet_source, call_source;

const struct code_source *request_source(const struct request *request);

/* The symbol that covers @offset of the code. Code that has none goes by its kernel's name. */
struct symbol request_symbol(const struct request *request, size_t offset);

/* The cycles after which a run of a settled request is stopped; 0 if it needs no watchdog. */
uint64_t request_max_cycles(const struct request *request);

/*
 * For a watchdog's timer: how long @cycles can take. A core may run at a quarter of the TSC's rate:
 * with no OS, it stays at the clock that the firmware left.
 */
static inline uint64_t longest_microseconds(const struct cpu_info *cpu, uint64_t cycles)
{
	return cycles / tsc_per_microsecond(cpu) * 4;
}

/* The microseconds to add to that where an OS or a hypervisor may run something else meanwhile. */
#define DESCHEDULED_GRACE 1000000

/* Why a settled request cannot run on this CPU and back end, or NULL. */
const char *request_unfit(const struct runner *runner, const struct request *request,
			  const struct workload *workload);

/* It shares the buffer of @lender unless that is NULL. NULL if it does not fit in memory. */
struct instance *instance_create(struct runner *runner, struct measurement *measurement,
				 const struct workload *workload, const struct instance *lender);
void instance_destroy(struct instance *instance);

/* The first fills the buffer, and the second the measurement. False if the code faulted. */
bool instance_prepare(struct instance *instance);
bool instance_run_passes(struct instance *instance);

/* Turns a refusal, or a fault unless it has @finished, into the statuses of the counts. */
void instance_conclude(const struct instance *instance, bool finished);

/* The counted runs of a pass. */
struct repeat_plan {
	uint64_t iterations;
	unsigned repeats;
	bool two_lengths; /* for a slope: each repeat also runs twice as many iterations */
	bool cold;	  /* no warm-up, whatever the request says */
	bool with_breaks; /* a long pass gives the core back now and then, to look for Esc */
};

/* Stores each run in the raw values of the counts in @instance->pass. False if the code faulted. */
bool instance_run_pass(struct instance *instance, const struct repeat_plan *plan);

/* For struct freezing: runs the pass's window with the inputs that @repeat had, into @reading. */
enum repeat_note instance_repeat_again(struct instance *instance, unsigned repeat,
				       struct reading *reading);

/* For a dry run: assembles @window and runs it once. */
void instance_run_uncounted(struct instance *instance, struct window *window, uint64_t iterations);

/* The check_counts() of the user's own code. It cannot falsify the TSC, so that keeps its number.
 */
void check_untrusted_counts(const struct instance *instance);

/* A reason for STATUS_DISTURBED. */
#define MOST_REPEATS_DISTURBED "SMIs or NMIs hit most repeats: try fewer iterations"

/* Takes a count's number away, unless it has lost it already. The first takes its boxes' too. */
void count_set_status(struct count *count, enum status status, const char *reason);
void count_set_own_status(struct count *count, enum status status, const char *reason);
