/* Records as framed lines for a serial console: escapes, checksums and length. */
#include "harness/unit/unit.h"

#include <string.h>

#include "lib/format.h"
#include "lib/frame.h"

static char sent[4096];

static void keep(const char *line)
{
	assert_in_range(strlen(line), 1, FRAME_COLUMNS);
	format_append(sent, sizeof(sent), "%s\n", line);
}

static void checksum_gives_the_standard_check_value(void **state)
{
	assert_int_equal(frame_checksum("123456789", 9), 0xcbf43926);
}

static void awkward_bytes_are_escaped(void **state)
{
	static const char record[] = "a @|%\x1b\xe9\n";
	struct framer framer = { .send = keep, .boot_id = 0xabc };

	sent[0] = 0;
	framer_write(&framer, record, sizeof(record) - 1);
	assert_string_equal(sent, "@pb|00000abc|1.1|a%20%40%7c%25%1b%e9%0a|e8e676b4\n");
}

static void long_numbers_leave_the_lines_short(void **state)
{
	struct framer framer = { .send = keep, .records = 3999999999U, .parts = 3999999999U };

	sent[0] = 0;
	for (unsigned i = 0; i < 100; i++)
		framer_write(&framer, i % 3 ? "x" : " ", 1);
	framer_write(&framer, "\n\n", 2);
	assert_non_null(strstr(sent, "|4000000000.4000000001|"));
	assert_non_null(strstr(sent, "|4000000001.1|%0a|"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(checksum_gives_the_standard_check_value),
		cmocka_unit_test(awkward_bytes_are_escaped),
		cmocka_unit_test(long_numbers_leave_the_lines_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
