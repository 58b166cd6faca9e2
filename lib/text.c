/*
 * Parsing on slices of text. A slice points into its line or file, so nothing is copied or changed,
 * and an error message can quote what the user wrote.
 */
#include "lib/text.h"

#include <string.h>

static bool same_letters(const char *a, const char *b, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!same_letter(a[i], b[i]))
			return false;
	return true;
}

static void advance(struct text *text, size_t count)
{
	text->at += count;
	text->length -= count;
}

struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

struct text text_trim(struct text text)
{
	while (text.length && is_space(text.at[0]))
		advance(&text, 1);
	while (text.length && is_space(text.at[text.length - 1]))
		text.length--;
	return text;
}

bool text_is(struct text text, const char *string)
{
	for (size_t i = 0; i < text.length; i++)
		if (!string[i] || !same_letter(text.at[i], string[i]))
			return false;
	return !string[text.length];
}

bool text_skip(struct text *text, const char *prefix)
{
	size_t length = 0;

	for (; prefix[length]; length++)
		if (length == text->length || !same_letter(text->at[length], prefix[length]))
			return false;
	if (length)
		advance(text, length);
	return true;
}

bool text_cut(struct text *text, char separator, struct text *head)
{
	const char *found = text->length ? memchr(text->at, separator, text->length) : NULL;

	*head = (struct text){ text->at, found ? (size_t)(found - text->at) : text->length };
	if (text->length)
		advance(text, head->length + (found != NULL));
	return found != NULL;
}

bool text_cut_any(struct text *text, const char *separators, struct text *head)
{
	for (size_t i = 0; i < text->length; i++)
		for (const char *separator = separators; *separator; separator++)
			if (text->at[i] == *separator)
				return text_cut(text, *separator, head);
	*head = *text;
	if (text->length)
		advance(text, text->length);
	return false;
}

static unsigned digit_value(char c)
{
	if (is_digit(c))
		return (unsigned)(c - '0');
	return is_letter(c) ? (unsigned)(to_lower(c) - 'a' + 10) : ~0U;
}

bool text_digits(struct text text, unsigned base, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < text.length; i++) {
		const unsigned digit = digit_value(text.at[i]);

		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return text.length > 0;
}

bool text_number(struct text text, uint64_t *value)
{
	const unsigned base = text_skip(&text, "0x") ? 16 : 10;

	return text_digits(text, base, value);
}

static bool starts_with_digit(struct text text)
{
	return text.length && is_digit(text.at[0]);
}

/* Removes the "e-3" of "1e-3", if it is there. */
static int take_exponent(struct text *text)
{
	struct text rest = *text;
	int exponent = 0;

	if (!text_skip(&rest, "e"))
		return 0;

	const bool negative = text_skip(&rest, "-");

	if (!negative)
		text_skip(&rest, "+");
	if (!starts_with_digit(rest))
		return 0;
	for (; starts_with_digit(rest); advance(&rest, 1))
		exponent = MIN(10 * exponent + rest.at[0] - '0', 1000);
	*text = rest;
	return negative ? -exponent : exponent;
}

bool text_take_real(struct text *text, double *value)
{
	struct text rest = *text;
	bool has_digits = false;
	int64_t exponent = 0;
	double digits = 0, power = 1;

	for (bool fraction = false;; advance(&rest, 1)) {
		fraction = fraction || text_skip(&rest, ".");
		if (!starts_with_digit(rest))
			break;
		digits = 10 * digits + (rest.at[0] - '0');
		exponent -= fraction;
		has_digits = true;
	}
	if (!has_digits)
		return false;
	exponent += take_exponent(&rest);
	for (int64_t i = MAX(exponent, -exponent); i; i--)
		power *= 10;
	*value = exponent < 0 ? digits / power : digits * power;
	*text = rest;
	return true;
}

bool text_is_octal(struct text text)
{
	uint64_t value;

	return text_skip(&text, "0") && text_digits(text, 8, &value) && value > 7;
}

static bool char_matches(char pattern, char c)
{
	return pattern == '?' || same_letter(pattern, c);
}

/* Only the latest star is ever retried, which bounds the work by the product of the lengths. */
bool text_glob(struct text pattern, struct text text)
{
	size_t p = 0, t = 0, after_star = 0, retry = 0;

	/* Event names share long starts, and mostly differ at the end. */
	if (pattern.length && text.length && pattern.at[pattern.length - 1] != '*' &&
	    !char_matches(pattern.at[pattern.length - 1], text.at[text.length - 1]))
		return false;
	while (t < text.length) {
		if (p < pattern.length && pattern.at[p] == '*') {
			after_star = ++p;
			retry = t;
		} else if (p < pattern.length && char_matches(pattern.at[p], text.at[t])) {
			p++, t++;
		} else if (after_star) {
			p = after_star;
			t = ++retry;
		} else {
			return false;
		}
	}
	while (p < pattern.length && pattern.at[p] == '*')
		p++;
	return p == pattern.length;
}

bool text_matches(struct text pattern, struct text text)
{
	if (!pattern.length)
		return true;
	if (memchr(pattern.at, '*', pattern.length) || memchr(pattern.at, '?', pattern.length))
		return text_glob(pattern, text);
	for (; text.length >= pattern.length; advance(&text, 1))
		if (same_letters(pattern.at, text.at, pattern.length))
			return true;
	return false;
}

struct text text_next_word(struct text *text)
{
	const struct text all = text_trim(*text);
	size_t length = 0;

	while (length < all.length && !is_space(all.at[length]))
		length++;
	*text = text_trim((struct text){ all.at + length, all.length - length });
	return (struct text){ all.at, length };
}
