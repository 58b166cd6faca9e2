/* What a run of `validate` shows beside its verdicts: its progress, and a summary at the end. */
#pragma once

#include "microbench/validate/validate.h"

/* As many as fit one screen beside the totals. */
#define TALLY_NAMES 14

/* The verdicts so far, for the summary. */
struct tally {
	const struct validation *validation;
	size_t counts[VERDICT_KINDS];
	size_t with_rules; /* of this boot's verdicts */
	size_t refused;	   /* of this boot's skipped events */
	size_t earlier;	   /* verdicts from the runs before */
	char names[VERDICT_SUSPECT + 1][TALLY_NAMES][OUTPUT_COLUMNS];
	uint64_t surveying_since, shown; /* by the TSC, for the lines of progress */
};

/* What the verdicts are on, such as "uncore events". */
const char *validation_subjects(const struct validation *validation);

void tally_add(struct tally *tally, enum verdict_kind kind, struct text event);

/* The first call prints the size of the run. Later ones print a line every few seconds. */
void tally_show_progress(struct tally *tally, const struct runner *runner,
			 const struct validation_progress *progress);

/* Writes the "validation" record, and prints the summary. */
void tally_report(const struct tally *tally, const struct runner *runner,
		  const struct validation_progress *progress, double seconds);
