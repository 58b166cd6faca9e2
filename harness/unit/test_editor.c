/* The prompt's line editor on a simulated screen, and its completion. */
#include "harness/unit/unit.h"

#include <string.h>

#include "lib/completion.h"
#include "lib/editor.h"
#include "lib/keys.h"
#include "lib/random.h"

static struct editor editor;
static char screen[OUTPUT_COLUMNS];
static size_t column;
static bool backspace_rubs_out;

static void echo(char c)
{
	if (c == '\r') {
		column = 0;
	} else if (c == '\b') {
		assert_true(column-- > 0);
		if (backspace_rubs_out)
			screen[column] = ' ';
	} else {
		assert_true(column < sizeof(screen));
		screen[column++] = c;
	}
}

static void fresh_row(void)
{
	memset(screen, ' ', sizeof(screen));
	column = 0;
	editor_begin(&editor);
}

static void type(const char *bytes)
{
	struct key_decoder decoder = { 0 };

	for (; *bytes; bytes++) {
		const char key = key_decode(&decoder, *bytes);

		editor_press(&editor, key);
		if (key == KEY_ENTER)
			fresh_row();
	}
}

static void start(void)
{
	editor = (struct editor){ .prompt = "> ", .echo = echo };
	fresh_row();
}

static void keys_edit_and_recall(void **state)
{
	static const char *const cases[][2] = {
		{ "ac\033[Db", "abc" },
		{ "bc\033[Ha\033OFd", "abcd" },
		{ "abc\033[1~\033[C\033[3~", "ac" },
		{ "\babc\b\177", "a" },
		{ "abc\033[3~", "ab" },
		{ "abcd\002\002\025", "cd" },
		{ "abcd\002\002\013", "ab" },
		{ "a\033[15~\303\251b", "ab" },
		{ "one\r\ntwo\rtwo\r\r\033[A\033[A", "one" },
		{ "one\r\033[A\033[A\033[A", "one" },
		{ "one\rdraft\033[A\033[B\033[B", "draft" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		start();
		type(cases[i][0]);
		assert_int_equal(editor.line.length, strlen(cases[i][1]));
		assert_memory_equal(editor.line.text, cases[i][1], editor.line.length);
	}
}

static void a_line_that_lost_characters_is_marked(void **state)
{
	start();
	for (size_t i = 0; i < EDITOR_LINE_BYTES; i++)
		type("x");
	assert_false(editor.overflowed);
	type("y\b");
	assert_true(editor.overflowed);
	type("\025");
	assert_false(editor.overflowed);
}

static void check_screen(void)
{
	for (size_t i = 0; i < sizeof(screen) - 3; i++) {
		const size_t at = editor.scroll + i;

		assert_int_equal(screen[2 + i],
				 at < editor.line.length ? editor.line.text[at] : ' ');
	}
	assert_int_equal(column, 2 + editor.cursor - editor.scroll);
}

static void both_kinds_of_console_show_the_line(void **state)
{
	static const char *const keys[] = { "a",    "bcdefghijklm", "nopqrstuvwxyz0123456789",
					    "\b",   "\001",	    "\002\002\002",
					    "\004", "\005",	    "\006",
					    "\013", "\016",	    "\020",
					    "\r" };
	struct random random = { 1 };

	start();
	for (unsigned i = 0; i < 20000; i++) {
		backspace_rubs_out = i < 10000;
		type(keys[random_below(&random, ARRAY_SIZE(keys))]);
		check_screen();
	}
}

static void completion_finds_the_word_and_what_is_common(void **state)
{
	struct completion completion;

	completion_begin(&completion, text_of("  run loop -e cycles,BR"));
	assert_true(text_is(completion.command, "run") && text_is(completion.previous, "-e"));
	completion_offer(&completion, text_of("branches"));
	completion_offer(&completion, text_of("cycles"));
	completion_offer(&completion, text_of("branch-misses"));
	assert_int_equal(completion.matches, 2);
	assert_string_equal(completion.common, "branch");

	completion_begin(&completion, text_of(" ru"));
	assert_int_equal(completion.command.length, 0);
}

static void completion_reads_a_usage(void **state)
{
	const char *usage = "run BENCH [-n N] [--force] [--prefetch N|on|off]";
	struct completion completion;

	completion_begin(&completion, text_of("run --f"));
	completion_offer_options(&completion, usage);
	assert_string_equal(completion.common, "--force");

	completion_begin(&completion, text_of("run --prefetch "));
	completion_offer_choices(&completion, usage);
	assert_int_equal(completion.matches, 2);
	assert_string_equal(completion.common, "o");

	completion_begin(&completion, text_of("profile c"));
	completion_offer_choices(&completion, "profile BENCH|snippet FILE|call MODULE [-e cycles]");
	assert_string_equal(completion.common, "call");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_edit_and_recall),
		cmocka_unit_test(a_line_that_lost_characters_is_marked),
		cmocka_unit_test(both_kinds_of_console_show_the_line),
		cmocka_unit_test(completion_finds_the_word_and_what_is_common),
		cmocka_unit_test(completion_reads_a_usage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
