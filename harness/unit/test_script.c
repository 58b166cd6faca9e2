/* A job from the firmware's load options or the shell's arguments, and junk that is none. */
#include "harness/unit/unit.h"

#include <string.h>

#include "lib/script.h"

#define OPTIONS(literal) literal, sizeof(literal)

static struct script script;

static bool is_command(struct text word)
{
	return text_is(word, "run") || text_is(word, "info");
}

static const char *from_options(const void *options, size_t bytes)
{
	script = (struct script){ .is_command = is_command };
	script_from_options(&script, options, bytes);
	script.text[script.length] = '\0';
	return script.text;
}

static void options_that_start_with_a_command_count(void **state)
{
	assert_string_equal(from_options(OPTIONS(u"info;run ';'")), "info\nrun ';'");
	assert_string_equal(from_options(u"information", 8), "info");
}

static void the_images_name_may_come_first(void **state)
{
	assert_string_equal(from_options(OPTIONS(u"rack.efi run a;info")), "run a\ninfo");
	assert_string_equal(from_options(OPTIONS(u"\\EFI\\BOOT\\BOOTX64.EFI info")), "info");
	assert_string_equal(from_options(OPTIONS(u"run info")), "run info");
}

static void junk_is_ignored(void **state)
{
	static const struct {
		const char *kind;
		const void *options;
		size_t bytes;
	} junk[] = {
		{ "none", NULL, 0 },
		{ "a size with no data", NULL, 8 },
		{ "three bytes", u"info", 3 },
		{ "an odd length", u"info", 9 },
		{ "a leading NUL", OPTIONS(u"\0info") },
		{ "a trailing GUID", u"info\0\xac4e\x8108\x9f11\x4d59\x0e85\x1ae2\x2c52\xb259",
		  26 },
		{ "8-bit WINDOWS", OPTIONS("WINDOWS") },
		{ "an 8-bit command", "info", 4 },
		{ "a byte-order mark", OPTIONS(u"\xfeffinfo") },
		{ "control characters", OPTIONS(u"info \001") },
		{ "a whole boot entry", OPTIONS(u"\001\0\004info\0\xff7f\004") },
		{ "a name alone", OPTIONS(u"pmuboot.efi") },
		{ "a kernel's options", OPTIONS(u"vmlinuz quiet info") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		if (*from_options(junk[i].options, junk[i].bytes))
			fail_msg("took %s", junk[i].kind);
}

static void arguments_are_words_or_lines(void **state)
{
	const uint16_t *const arguments[] = { u"run a",	   u"run b", u"load",
					      u"my; file", u";",     u"info" };
	struct error error;

	script = (struct script){ .is_command = is_command };
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
		assert_true(script_add_argument(&script, arguments[i], &error));
	assert_string_equal(script.text, " run a\n  run b\n  load  \"my; file\"  \n   info  ");
}

static void bad_arguments_are_errors(void **state)
{
	struct error error;

	script = (struct script){ .is_command = is_command };
	assert_false(script_add_argument(&script, u"\x2013n", &error));
	assert_non_null(strstr(error.message, "U+2013"));
	while (script_add_argument(&script, u"word", &error))
		assert_true(script.length <= sizeof(script.text));
	assert_non_null(strstr(error.message, "longer than 8192"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_that_start_with_a_command_count),
		cmocka_unit_test(the_images_name_may_come_first),
		cmocka_unit_test(junk_is_ignored),
		cmocka_unit_test(arguments_are_words_or_lines),
		cmocka_unit_test(bad_arguments_are_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
