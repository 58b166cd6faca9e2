/* A vendor's JSON file, through the loader and on to the events that it names. */
#include "harness/fuzz/fuzz.h"

#include <string.h>

#include "events/vendor/load.h"

#define PATH "events.json"

static struct text content;

static enum file_kind kind(struct text path)
{
	return text_is(path, PATH) ? FILE_PLAIN : FILE_MISSING;
}

static char *read_content(struct text path, size_t limit, size_t *size, struct error *error)
{
	*size = content.length;
	return fuzz_copy(content).bytes;
}

static void check_library(struct event_target target, const struct library *library)
{
	const struct definition *definition;
	struct event event;
	struct error error;

	target.library = library;
	for (size_t i = 0; (definition = library_at(library, i)); i++) {
		assert_ptr_equal(library_find(library, text_of(definition->name)), definition);
		assert_true(definition->encoding_count <= EVENT_ENCODINGS);
		if (event_parse(&target, text_of(definition->name), &event, &error))
			assert_event_fits(&target, &event);
	}
}

static void check(const struct event_target *target, struct text input)
{
	static const struct files files = { .kind = kind, .read = read_content };
	const struct load_request request = { target, &files, &host_memory, text_of(PATH), false };
	struct library *library = library_create(&host_memory);
	struct load_report report;
	struct error error;

	content = input;
	if (events_load(&request, library, &report, &error)) {
		check_library(*target, library);
	} else {
		assert_null(library_at(library, 0));
		assert_non_null(strstr(error.message, PATH));
	}
	library_destroy(library);
}

void fuzz(struct text input)
{
	fuzz_on_cores(input, check);
}
