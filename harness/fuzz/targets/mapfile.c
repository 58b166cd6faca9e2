/* A mapfile.csv, with the patterns in it. */
#include "harness/fuzz/fuzz.h"

#include <string.h>

#include "events/vendor/mapfile.h"

static void check(const struct event_target *target, struct text input)
{
	struct map_choice choice;
	struct error error;

	if (!mapfile_choose(input, target->cpu, &choice, &error)) {
		assert_non_null(strstr(error.message, "line "));
		return;
	}
	assert_within(choice.core.name, input);
	assert_within(choice.core.version, input);
	assert_within(choice.uncore.name, input);
}

void fuzz(struct text input)
{
	fuzz_on_cores(input, check);
}
