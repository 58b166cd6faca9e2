/*
 * The measuring half of `scan`. Most encodings count nothing, so each is first probed with two very
 * short runs of the suite's kernels. One that moves at all is then surveyed as `validate` would,
 * and joins the class whose slopes are like its own, or starts a new one.
 */
#include "microbench/scan/scan.h"

#include <string.h>

#include "events/constraints.h"
#include "events/extra_msr.h"
#include "events/syntax.h"
#include "microbench/validate/rules.h"

/* The instructions in the shorter run of a probe. */
#define PROBE_LENGTH 100

/* Taking the core empties the TLBs. To see hits in them, a probe goes round up to so many pages. */
#define LONGEST_PROBED_LAP 1024

/* Counts by which the fixed cost of a run may differ from one run to the next. */
#define JITTER 40

/* Counts by which two counters of one event may differ in the same run, as they start in turn. */
#define SKEW 8

/* Slopes are alike if they are within this part of each other, plus the jitter. */
#define ALIKE 0.01

/* How many classes an encoding is counted beside, at most, and on how many kernels at a time. */
#define CLASSES_TRIED 5
#define KERNELS_TRIED 3

/*
 * The probes take most of the time, so they leave out the twins, and kernels that differ from
 * another only in how much they do of the same things.
 */
static const char unprobed[] =
	"loop,mix-load,mix-store,mix-alu,mix-multiply,fp-add,fp-multiply,simd-logic-*,branch-never,"
	"branch-always,branch-alternating,branch-*taken,branch-shuffled,branch-pattern,*-ordered,"
	"*-direct,*-indirect,call-nested,call-unreturned,chase-l1,store-l1,conflict-fit,dependent*,"
	"writeback-l1,independent,divide,divide-double,episodes,*-none,*-twin";

unsigned scan_code_count(const struct event_target *target)
{
	/* Intel has the TSX filters where AMD has the code's high bits. */
	const bool wide = cpu_like_amd(target->cpu) && target->select_bits & SELECT_CODE(0xf00);

	return wide ? SCAN_CODES : 256;
}

bool scan_event(const struct pmu *pmu, unsigned encoding, struct event *event, struct error *why)
{
	const struct event_target *target = &pmu->target;
	const uint64_t select = scan_select(encoding);

	*event = (struct event){
		.encodings = { { select } },
		.encoding_count = 1,
		.counters = GENERAL_COUNTERS,
		.rings = SELECT_RINGS,
		.pinned = true,
	};
	format(event->name, sizeof(event->name), "r%lx", select);
	if (!select_check(target, select, why))
		return false;
	if (!event_bind_extra(target->cpu, EXTRA_UNSTATED, event, why) ||
	    event->encodings[0].extra_msr)
		return fail(why, "what it counts depends on an extra MSR");

	/* The vendor's conditions are not applied: whether it counts is what a scan asks. */
	event_constrain(target, event);
	if (event->absent)
		return fail(why, "%s", event->absent);
	return pmu_can_count(pmu, event) ||
	       fail(why, "no counter that can count it is usable; see 'info'");
}

/* Zero if it is not probed. */
static uint64_t probe_iterations(const struct runner *runner, const struct kernel *kernel)
{
	const uint64_t each = (uint64_t)kernel_does(kernel, Q_INSTRUCTIONS).low;
	struct request request = { .kernel = kernel, .iterations = 1 };
	struct workload workload;
	struct error unused;
	uint64_t lap = 0;

	if (kernel_is_listed(text_of(unprobed), kernel->name))
		return 0;
	if (request_settle(runner, &request, &workload, &unused))
		lap = kernel_warm_up(kernel, &workload);

	/* The two runs make three times this, and so go a quarter of the way round again. */
	return MAX(divide_up(PROBE_LENGTH, each), lap <= LONGEST_PROBED_LAP ? lap * 5 / 12 : 0);
}

static void add_rare_kernels(struct suite *suite, uint64_t length)
{
	const struct kernel *kernel;
	struct error unused;

	for (size_t i = 0; (kernel = kernel_at(i)) && suite->count < SUITE_KERNELS; i++) {
		if (!(kernel->flags & KERNEL_DEMO) ||
		    !text_glob(text_of(RARE_KERNELS), text_of(kernel->name)))
			continue;

		const uint64_t each = (uint64_t)kernel_does(kernel, Q_INSTRUCTIONS).low;
		const struct request request = { .kernel = kernel,
						 .iterations = divide_up(length, each) };
		struct slope_kernel *loaded = slope_open(suite->runner, &request, &unused);

		if (loaded)
			suite->kernels[suite->count++] =
				(struct suite_kernel){ kernel, loaded, request.iterations };
	}
}

struct scan *scan_open(struct runner *runner, uint64_t length, bool (*must_stop)(void),
		       struct error *error)
{
	const unsigned count = scan_code_count(&runner->pmu.target) * SCAN_UMASKS;
	const struct memory *memory = runner->memory;

	if (!(pmu_usable(&runner->pmu) & GENERAL_COUNTERS)) {
		error_set(error, "a scan needs a general counter, and none is usable; see 'info'");
		return NULL;
	}

	struct scan *scan = memory->alloc(sizeof(*scan));

	if (scan) {
		scan->runner = runner;
		scan->must_stop = must_stop;
		scan->encoding_count = count;
		scan->outcomes = memory->alloc(count * sizeof(*scan->outcomes));
		/* A journal can hold any number below count, and each encoding can add one. */
		scan->classes = memory->alloc(2 * count * sizeof(struct scan_class *));
		suite_open(&scan->suite, runner, length);
		add_rare_kernels(&scan->suite, length);
	}
	if (!scan || !scan->outcomes || !scan->classes || !scan->suite.count) {
		if (scan)
			scan_close(scan);
		error_set(error, "out of memory");
		return NULL;
	}
	for (size_t k = 0; k < scan->suite.count; k++)
		scan->probe_iterations[k] = probe_iterations(runner, scan->suite.kernels[k].kernel);
	return scan;
}

void scan_close(struct scan *scan)
{
	const struct memory *memory = scan->runner->memory;

	suite_close(&scan->suite);
	for (unsigned i = 0; i < scan->class_count; i++)
		memory->free(scan->classes[i]);
	memory->free(scan->classes);
	memory->free(scan->outcomes);
	memory->free(scan);
}

static uint32_t *outcome_of(const struct scan *scan, const struct event *event)
{
	return &scan->outcomes[scan_encoding(event->encodings[0].select)];
}

static bool should_stop(struct scan *scan)
{
	return scan->stopped = scan->stopped || scan->must_stop();
}

/* Packs the first @count of scan->events into scan->passes, and returns how many that takes. */
static unsigned plan_passes(struct scan *scan, size_t count)
{
	const uint64_t counters = pmu_usable(&scan->runner->pmu) & GENERAL_COUNTERS;
	const unsigned passes = schedule(scan->events, count, counters, scan->placements);

	for (unsigned number = 0; number < passes; number++)
		scan->passes[number].count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!scan->placements[i].placed)
			continue;

		struct suite_pass *pass = &scan->passes[scan->placements[i].pass];

		pass->events[pass->count] = &scan->events[i];
		pass->placements[pass->count++] = scan->placements[i];
	}
	return passes;
}

/* A count that was spoilt proves no silence, so it is left to the survey. */
static bool may_have_moved(const struct slope_counts *counts)
{
	if (counts->status == STATUS_OK)
		return counts->raw[0] || counts->raw[1];
	return counts->status == STATUS_DISTURBED || counts->status == STATUS_OVERFLOW;
}

static bool has_all_moved(const struct scan *scan, const struct suite_pass *pass)
{
	for (size_t i = 0; i < pass->count; i++)
		if (*outcome_of(scan, pass->events[i]) != SCAN_FAINT)
			return false;
	return true;
}

/* The passes follow each other on one kernel, so that only the first needs a warm-up. */
static void probe_kernel(struct scan *scan, size_t kernel, unsigned passes)
{
	struct slope_request request = { .iterations = scan->probe_iterations[kernel],
					 .repeats = 1 };
	struct slope_counts *counts = scan->suite.counts;

	for (const struct suite_pass *pass = scan->passes; pass < scan->passes + passes; pass++) {
		if (has_all_moved(scan, pass))
			continue;
		request.events = pass->events;
		request.placements = pass->placements;
		request.event_count = pass->count;
		slope_take(scan->suite.kernels[kernel].loaded, &request, counts);
		request.cold = true;
		for (size_t i = 0; i < pass->count; i++) {
			uint32_t *outcome = outcome_of(scan, pass->events[i]);

			if (may_have_moved(&counts[i]))
				*outcome = SCAN_FAINT;
			else if (counts[i].status == STATUS_OK && *outcome == SCAN_UNMEASURED)
				*outcome = SCAN_SILENT;
		}
	}
}

/* Raises the outcomes of the first @count events from SCAN_UNMEASURED to silent or to faint. */
static void probe(struct scan *scan, size_t count)
{
	const unsigned passes = plan_passes(scan, count);

	for (size_t k = 0; passes && k < scan->suite.count; k++)
		if (scan->probe_iterations[k] && !should_stop(scan))
			probe_kernel(scan, k, passes);
}

/* Surveys the first @count events, and hands each with its slopes to @take. */
static void survey(struct scan *scan, size_t count,
		   void (*take)(struct scan *scan, const struct event *event,
				const struct slope *slopes))
{
	const unsigned passes = plan_passes(scan, count);
	struct slope *signatures[SET_EVENTS];

	for (size_t i = 0; i < SET_EVENTS; i++)
		signatures[i] = scan->slopes[i];
	for (unsigned number = 0; number < passes && !should_stop(scan); number++) {
		const struct suite_pass *pass = &scan->passes[number];

		suite_survey(&scan->suite, pass, signatures);
		for (size_t i = 0; i < pass->count; i++)
			take(scan, pass->events[i], scan->slopes[i]);
	}
}

static double jitter_on(const struct suite *suite, size_t kernel)
{
	return JITTER / (double)suite_iterations(suite, kernel, EFFORT_SURVEY);
}

/* Whether on some kernel every longer run counted clearly more than every shorter one. */
static bool follows_a_kernel(const struct suite *suite, const struct slope *slopes)
{
	for (size_t k = 0; k < suite->count; k++)
		if (slopes[k].status == STATUS_OK && slopes[k].low > jitter_on(suite, k))
			return true;
	return false;
}

/* How far apart two alike slopes may be. Where both clearly move, @counts replaces the jitter. */
static double slack_on(const struct suite *suite, size_t kernel, const struct slope *a,
		       const struct slope *b, double counts)
{
	const double jitter = jitter_on(suite, kernel);
	const bool both_move = MIN(a->typical, b->typical) > jitter;

	return ALIKE * MAX(MAX(a->typical, b->typical), 0) +
	       (both_move ? jitter * counts / JITTER : jitter);
}

/* Zero if two slopes are alike. Otherwise the gap between them, in units of their noise. */
static double gap_on(const struct suite *suite, size_t kernel, const struct slope *a,
		     const struct slope *b, double counts)
{
	if (a->status != STATUS_OK || b->status != STATUS_OK)
		return 0;

	const double gap = __builtin_fabs(a->typical - b->typical);
	const double slack = slack_on(suite, kernel, a, b, counts);

	return gap <= slack ? 0 : gap / (slack + (a->high - a->low) + (b->high - b->low));
}

/* The widest gap that is below @ceiling, and the kernel that has it. */
static double widest_gap(const struct suite *suite, const struct slope *a, const struct slope *b,
			 double counts, double ceiling, size_t *kernel)
{
	double widest = 0;

	for (size_t k = 0; k < suite->count; k++) {
		const double gap = gap_on(suite, k, &a[k], &b[k], counts);

		if (gap > widest && gap < ceiling) {
			widest = gap;
			*kernel = k;
		}
	}
	return widest;
}

/*
 * Whether two slopes from the same runs are of one event. Mispredicts of taken and of untaken
 * random branches are equal on average, but not run by run, so the extremes must agree too.
 */
static bool agree_on(const struct suite *suite, size_t kernel, const struct slope *a,
		     const struct slope *b)
{
	if (a->status != STATUS_OK || b->status != STATUS_OK)
		return false;

	const double slack = slack_on(suite, kernel, a, b, SKEW);
	const double extremes =
		MAX(__builtin_fabs(a->low - b->low), __builtin_fabs(a->high - b->high));

	return __builtin_fabs(a->typical - b->typical) <= slack &&
	       (extremes <= slack || MIN(a->typical, b->typical) <= jitter_on(suite, kernel));
}

/*
 * Two surveys of one event differ wherever a kernel is random or depends on the state of the
 * caches. Two counters in the same run do not. So where the surveys differ most, and by more
 * than @counts, @event is counted again beside the class's own.
 */
static bool agrees_at_gaps(struct suite *suite, const struct scan_class *class,
			   const struct event *event, const struct slope *slopes, double counts)
{
	const struct event pair[] = { class->event, *event };
	struct slope together[ARRAY_SIZE(pair)];
	double gap = __builtin_inf();
	size_t k = 0;

	for (unsigned tried = 0; tried < KERNELS_TRIED; tried++) {
		gap = widest_gap(suite, class->slopes, slopes, counts, gap, &k);
		if (gap == 0)
			break;
		suite_probe(suite, k, pair, ARRAY_SIZE(pair), EFFORT_SURVEY, together);
		if (!agree_on(suite, k, &together[0], &together[1]))
			return false;
	}
	return true;
}

/* The small gaps are tried apart from the plain ones, or they could crowd those out. */
static bool counts_alike(struct suite *suite, const struct scan_class *class,
			 const struct event *event, const struct slope *slopes)
{
	return agrees_at_gaps(suite, class, event, slopes, JITTER) &&
	       agrees_at_gaps(suite, class, event, slopes, 0);
}

/* Gaps within the jitter weigh little, but they order the classes that have no wider one. */
static double distance(const struct suite *suite, const struct slope *a, const struct slope *b)
{
	size_t unused;

	return widest_gap(suite, a, b, JITTER, __builtin_inf(), &unused) +
	       widest_gap(suite, a, b, SKEW, __builtin_inf(), &unused) / JITTER;
}

/*
 * A core may ignore a bit of the unit mask. The survey of an event that depends on the state of the
 * caches can still be nearer to many other classes than to the one without that bit. So those are
 * tried however far they seem. Returns the class that counts like @event, or the next free number.
 */
static unsigned find_class_without_a_bit(struct scan *scan, const struct event *event,
					 const struct slope *slopes)
{
	const uint64_t select = event->encodings[0].select;

	for_each_bit(bit, select & SELECT_UMASK(0xff)) {
		const uint32_t outcome = scan->outcomes[scan_encoding(select ^ BIT(bit))];

		if (outcome >= SCAN_COUNTS &&
		    counts_alike(&scan->suite, scan->classes[outcome - SCAN_COUNTS], event, slopes))
			return outcome - SCAN_COUNTS;
	}
	return scan->class_count;
}

/* The number of the class that counts like @event, or the next free number. */
static unsigned find_class(struct scan *scan, const struct event *event, const struct slope *slopes)
{
	struct {
		unsigned number;
		double gap;
	} nearest[CLASSES_TRIED + 1];
	unsigned count = 0;

	for (unsigned number = 0; number < scan->class_count; number++) {
		if (!scan->classes[number])
			continue;

		const double gap = distance(&scan->suite, scan->classes[number]->slopes, slopes);
		unsigned place = count;

		for (; place && gap < nearest[place - 1].gap; place--)
			nearest[place] = nearest[place - 1];
		nearest[place].number = number;
		nearest[place].gap = gap;
		count = MIN(count + 1, CLASSES_TRIED);
	}
	for (unsigned i = 0; i < count; i++)
		if (counts_alike(&scan->suite, scan->classes[nearest[i].number], event, slopes))
			return nearest[i].number;
	return find_class_without_a_bit(scan, event, slopes);
}

/* If it is the first, @event becomes the class's own. False without memory. */
static bool join_class(struct scan *scan, unsigned number, const struct event *event)
{
	const unsigned encoding = scan_encoding(event->encodings[0].select);
	struct scan_class *class = scan->classes[number];

	if (!class) {
		class = scan->runner->memory->alloc(sizeof(*class) +
						    scan->suite.count * sizeof(struct slope));
		if (!class) {
			scan->stopped = scan->out_of_memory = true;
			return false;
		}
		*class = (struct scan_class){ encoding, encoding, *event };
		for (size_t k = 0; k < scan->suite.count; k++)
			class->slopes[k].status = STATUS_UNSUPPORTED; /* until it is surveyed */
		scan->classes[number] = class;
		scan->class_count = MAX(scan->class_count, number + 1);
	}
	class->first = MIN(class->first, encoding);
	class->last = MAX(class->last, encoding);
	scan->outcomes[encoding] = SCAN_COUNTS + number;
	return true;
}

/* Gives @slopes to the class that @event is in. */
static void keep_slopes(struct scan *scan, const struct event *event, const struct slope *slopes)
{
	struct scan_class *class = scan->classes[*outcome_of(scan, event) - SCAN_COUNTS];

	memcpy(class->slopes, slopes, scan->suite.count * sizeof(*slopes));
}

static void sort_into_class(struct scan *scan, const struct event *event,
			    const struct slope *slopes)
{
	if (!follows_a_kernel(&scan->suite, slopes))
		return;

	const unsigned number = find_class(scan, event, slopes);
	const bool is_new = number == scan->class_count;

	if (join_class(scan, number, event) && is_new)
		keep_slopes(scan, event, slopes);
}

void scan_encodings(struct scan *scan, unsigned first, unsigned count)
{
	size_t taken = 0, moved = 0;
	struct error unused;

	for (unsigned encoding = first; encoding < first + count; encoding++) {
		uint32_t *outcome = &scan->outcomes[encoding];

		if (*outcome != SCAN_PENDING)
			continue;
		if (!scan_event(&scan->runner->pmu, encoding, &scan->events[taken], &unused))
			*outcome = SCAN_SKIPPED;
		else if (suite_refuses(&scan->suite, &scan->events[taken]))
			*outcome = SCAN_REFUSED;
		else
			*outcome = SCAN_UNMEASURED;
		taken += *outcome == SCAN_UNMEASURED;
	}
	probe(scan, taken);
	for (size_t i = 0; i < taken; i++)
		if (*outcome_of(scan, &scan->events[i]) == SCAN_FAINT)
			scan->events[moved++] = scan->events[i];
	survey(scan, moved, sort_into_class);
}

/* The journal has no slopes, so one member of each class is surveyed again. */
void scan_recall(struct scan *scan)
{
	size_t count = 0;
	struct error unused;

	for (unsigned encoding = 0; encoding < scan->encoding_count; encoding++) {
		if (scan->outcomes[encoding] < SCAN_COUNTS)
			continue;

		const unsigned number = scan->outcomes[encoding] - SCAN_COUNTS;
		const bool is_new = !scan->classes[number];

		/* Its counters may have become unusable since, and it then has no slopes. */
		scan_event(&scan->runner->pmu, encoding, &scan->events[count], &unused);
		if (join_class(scan, number, &scan->events[count]) && is_new)
			count++;
		if (count == ARRAY_SIZE(scan->events)) {
			survey(scan, count, keep_slopes);
			count = 0;
		}
	}
	survey(scan, count, keep_slopes);
}

const struct slope *scan_cycles(struct scan *scan)
{
	struct event cycles;
	struct error unused;

	if (!event_parse(&scan->runner->pmu.target, text_of("cycles"), &cycles, &unused))
		return NULL;
	for (size_t k = 0; k < scan->suite.count; k++)
		suite_probe(&scan->suite, k, &cycles, 1, EFFORT_SURVEY, &scan->slopes[0][k]);
	return scan->slopes[0];
}
