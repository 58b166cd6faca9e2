/* Text, formatting, records and statistics. */
#include "harness/unit/unit.h"

#include <string.h>

#include "lib/error.h"
#include "lib/format.h"
#include "lib/random.h"
#include "lib/record.h"
#include "lib/stats.h"
#include "lib/text.h"

static char captured[16384];

static void capture_text(const char *text)
{
	format_append(captured, sizeof(captured), "%s", text);
}

static void capture_bytes(const char *bytes, size_t length)
{
	format_append(captured, sizeof(captured), "%.*s", (int)length, bytes);
}

static const struct output *capture(void)
{
	static const struct output output = { .console = capture_text, .results = capture_bytes };

	captured[0] = '\0';
	return &output;
}

static void numbers_are_whole_and_fit(void **state)
{
	static const char *const bad[] = { "", "0x", "12a", "-1", " 1", "18446744073709551616" };
	uint64_t value;

	assert_true(text_number(text_of("18446744073709551615"), &value) && value == ~0ULL);
	assert_true(text_number(text_of("0XfF"), &value) && value == 255);
	assert_true(text_number(text_of("010"), &value) && value == 10);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(text_number(text_of(bad[i]), &value));
}

static void patterns_are_globs_or_substrings(void **state)
{
	const struct text name = text_of("BR_INST_RETIRED.ALL");

	assert_true(text_matches(text_of("inst_ret"), name));
	assert_true(text_matches(text_of("br*ret*.a?l"), name));
	assert_true(text_matches(text_of(""), name));
	assert_false(text_matches(text_of("inst*"), name));
	assert_false(text_matches(text_of("misp"), name));
}

static void formatting_keeps_64_bits_and_stays_in_bounds(void **state)
{
	char text[24];
	struct error error;

	format(text, sizeof(text), "%lu", UINT64_MAX);
	assert_string_equal(text, "18446744073709551615");
	format_append(text, sizeof(text), "%s", "abcdefgh");
	assert_string_equal(text, "18446744073709551615abc");
	assert_string_equal(format_bytes(1280 * KIB).text, "1.25 MiB");
	error_set(&error, "no %s", "file");
	error_prefix(&error, "line %d: ", 3);
	assert_string_equal(error.message, "line 3: no file");
}

static void wrapping_loses_nothing_and_fits(void **state)
{
	char text[400] = "";

	for (unsigned i = 0; i < 30; i++)
		format_append(text, sizeof(text), "word%u ", i);
	memset(text + strlen(text), 'x', 150);
	print_wrapped(capture(), "lead: ", text);

	struct text rest = text_of(captured), line;
	unsigned xs = 0;

	while (text_cut(&rest, '\n', &line))
		assert_in_range(line.length, 7, OUTPUT_COLUMNS);
	for (const char *at = captured; *at; at++)
		xs += *at == 'x';
	assert_int_equal(xs, 150);
	assert_non_null(strstr(captured, "word29"));
}

static void records_are_json_whatever_the_text(void **state)
{
	static const uint64_t raw[] = { 1, ~0ULL };
	struct record record;

	record_begin(&record, capture(), "count");
	record_string(&record, "text", "a\"\\\x1b \xc3\xa9 \xe9 \xed\xa0\x80");
	record_string(&record, "absent", NULL);
	record_uints(&record, "raw", raw, ARRAY_SIZE(raw));
	record_begin_object(&record, "o");
	record_hex(&record, "select", 0x1c2);
	record_end_object(&record);
	record_real(&record, "nan", __builtin_nan(""));
	record_int(&record, "net", -2);
	record_end(&record);
	assert_string_equal(captured, "{\"type\":\"count\",\"text\":\"a\\\"\\\\\\u001b \xc3\xa9 "
				      "\\u00e9 \\u00ed\\u00a0\\u0080\","
				      "\"raw\":[1,18446744073709551615],"
				      "\"o\":{\"select\":\"0x1c2\"},\"nan\":null,\"net\":-2}\n");
}

static void a_record_may_be_longer_than_its_buffer(void **state)
{
	static const uint64_t zeros[1000];
	struct record record;

	record_begin(&record, capture(), "t");
	record_uints(&record, "a", zeros, ARRAY_SIZE(zeros));
	record_end(&record);
	assert_int_equal(strlen(captured), strlen("{'type':'t','a':[]}\n") + 1999);
}

static void the_median_is_a_value_that_was_read(void **state)
{
	struct random random = { 1 };
	uint64_t values[200], sorted[200];

	assert_int_equal(median((uint64_t[]){ 40, 10, 30, 20 }, 4, sorted), 20);
	for (size_t count = 1; count <= ARRAY_SIZE(values); count++) {
		uint64_t sum = 0;

		for (size_t i = 0; i < count; i++)
			sum += values[i] = random_below(&random, 50);

		const uint64_t middle = median(values, count, sorted);

		assert_int_equal(middle, sorted[(count - 1) / 2]);
		for (size_t i = 0; i < count; i++) {
			assert_true(!i || sorted[i - 1] <= sorted[i]);
			sum -= sorted[i];
		}
		assert_int_equal(sum, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_whole_and_fit),
		cmocka_unit_test(patterns_are_globs_or_substrings),
		cmocka_unit_test(formatting_keeps_64_bits_and_stays_in_bounds),
		cmocka_unit_test(wrapping_loses_nothing_and_fits),
		cmocka_unit_test(records_are_json_whatever_the_text),
		cmocka_unit_test(a_record_may_be_longer_than_its_buffer),
		cmocka_unit_test(the_median_is_a_value_that_was_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
