/* One run of `validate`, which goes on from an unfinished one if the journal has that. */
#pragma once

#include "lib/textfile.h"
#include "microbench/validate/validate.h"

struct validate_options {
	uint64_t length; /* 0 unless it is given */
	bool restart;
	struct textfile user_rules;
};

/*
 * @validation says what to judge and by which rules; this fills in the rest of it. Sets @finished
 * unless the run fails or is stopped.
 */
bool validate_run(struct runner *runner, struct validation *validation,
		  const struct validate_options *options, bool *finished, struct error *error);
