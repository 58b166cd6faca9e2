/* A list of events as it is typed, with its presets, metrics, groups and patterns. */
#include "harness/fuzz/fuzz.h"

#include "lib/format.h"

/* What `describe` prints can be typed back. */
static void check_raw_form(const struct event_target *target, const struct event *event)
{
	const uint64_t select = event->encodings[0].select;
	struct label raw;

	if (!event->counters || !event->encoding_count || event->encodings[0].extra_msr)
		return;
	format(raw.text, sizeof(raw.text), "r%lx", select);
	assert_int_equal(parsed(target, raw.text).encodings[0].select, select);
}

static void check(const struct event_target *target, struct text input)
{
	struct selection selection = fuzz_selection(target);
	struct error error = { "" };

	if (selection_add(&selection, input, &error))
		assert_true(selection.item_count > 0);
	else
		assert_true(error.message[0]);
	assert_selection_fits(&selection);
	for (size_t i = 0; i < selection.event_count; i++)
		check_raw_form(target, &selection.events[i]);
	selection_free(&selection);
}

void fuzz(struct text input)
{
	fuzz_on_cores(input, check);
}
