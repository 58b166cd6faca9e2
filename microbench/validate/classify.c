/* Whether an event repeats exactly, and whether it counts work on the wrong path. */
#include <string.h>

#include "microbench/validate/inquiry.h"

/* Over a predictable twin: more than the first part is wrong-path work, the second is noise. */
#define WRONG_PATH 0.05
#define SAME_WORK  0.01

/* With fewer counts for an iteration of the twin, an event is not about the twin's work. */
#define LEAST_BASE 0.1

/* Counts for each instruction grow this many times on the slowest kernel only if they are time. */
#define TIME_FACTOR 8

static bool is_random(const struct kernel *kernel)
{
	const struct amount taken = kernel_does(kernel, Q_TAKEN);

	return taken.low != taken.high || kernel_does(kernel, Q_MISPREDICTS).high > 0;
}

/* Repeats that agree on zero say nothing, and a random kernel does other work each time. */
static void find_repeats(const struct suite *suite, const struct subject *subject,
			 struct verdict *verdict)
{
	for (size_t k = 0; k < suite->count && verdict->repeats != REPEATS_ROUGHLY; k++) {
		const struct slope *slope = &subject->slopes[k];

		if (slope->status != STATUS_OK || is_random(suite->kernels[k].kernel))
			continue;
		if (slope->low != slope->high)
			verdict->repeats = REPEATS_ROUGHLY;
		else if (slope->low > 0)
			verdict->repeats = REPEATS_EXACTLY;
	}
}

static bool find_kernel(const struct suite *suite, const char *name, size_t *kernel)
{
	for (*kernel = 0; name && *kernel < suite->count; ++*kernel)
		if (!strcmp(name, suite->kernels[*kernel].kernel->name))
			return true;
	return false;
}

static double per_instruction(const struct suite *suite, size_t kernel, double amount)
{
	return amount / kernel_does(suite->kernels[kernel].kernel, Q_INSTRUCTIONS).low;
}

/* By the declarations: the one that waits longest with nothing retiring. */
static size_t slowest_kernel(const struct suite *suite)
{
	size_t slowest = 0;
	double most = 0;

	for (size_t k = 0; k < suite->count; k++) {
		const double stalls = per_instruction(
			suite, k, kernel_does(suite->kernels[k].kernel, Q_STALL_CYCLES).low);

		if (stalls > most) {
			most = stalls;
			slowest = k;
		}
	}
	return slowest;
}

/* Each kernel that mispredicts, against its twin that retires the same work and does not. */
static const char *nature_of(const struct suite *suite, const struct subject *subject)
{
	const size_t slowest = slowest_kernel(suite);
	const double waiting = per_instruction(suite, slowest, subject->slopes[slowest].typical);
	unsigned pairs = 0, more = 0, same = 0;
	size_t twin;

	for (size_t k = 0; k < suite->count; k++) {
		if (!find_kernel(suite, suite->kernels[k].kernel->predictable_twin, &twin))
			continue;

		const struct slope *random = &subject->slopes[k], *base = &subject->slopes[twin];

		if (random->status != STATUS_OK || base->status != STATUS_OK ||
		    base->typical < LEAST_BASE)
			continue;
		if (waiting > TIME_FACTOR * per_instruction(suite, twin, base->typical))
			return NULL;
		pairs++;
		more += random->low > base->high * (1 + WRONG_PATH);
		same += __builtin_fabs(random->typical - base->typical) <=
			SAME_WORK * base->typical;
	}
	return more ? "speculative" : pairs && same == pairs ? "retired" : NULL;
}

void classify(const struct suite *suite, const struct subject *subject, struct verdict *verdict)
{
	const struct event *event = &subject->event;

	find_repeats(suite, subject, verdict);

	/* With a threshold it counts cycles, and a mispredict adds cycles to any kind of work. */
	if (!event->encoding_count || !(event->encodings[0].select & SELECT_THRESHOLD))
		verdict->nature = nature_of(suite, subject);
}
