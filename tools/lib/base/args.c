// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <strings.h>

#include "base/args.h"
#include "base/number.h"

#define MAX_SECONDS 1e7

int kt_words_split(struct kt_words *words, const char *text, const char *origin)
{
	char *to = kt_alloc(strlen(text) + 2, 1);
	int quote = 0;

	*words = (struct kt_words){ .storage = to };
	kt_vec_push(&words->list, program_invocation_short_name);
	while (*(text += strspn(text, " \t\r\n"))) {
		kt_vec_push(&words->list, to);
		/* Only the first word is certain to be an option. */
		if (words->list.count == 2 && isalpha((u8)*text))
			*to++ = '-';
		for (; *text && (quote || !isspace((u8)*text)); text++) {
			if (!quote && *text == '\\' && text[1])
				*to++ = *++text;
			else if (!quote && (*text == '\'' || *text == '"'))
				quote = (u8)*text;
			else if (*text == quote)
				quote = 0;
			else
				*to++ = *text;
		}
		to++;
		if (*text)
			text++;
	}
	kt_vec_push(&words->list, NULL);
	words->list.count--;
	if (quote)
		return kt_fail(EINVAL, "a %c is left open in %s; close it", quote, origin);
	return 0;
}

void kt_words_destroy(struct kt_words *words)
{
	free(words->list.items);
	free(words->storage);
}

/* Returns the end of the number, or NULL if there is none. An overflow yields ULLONG_MAX. */
static const char *kt_scan_number(const char *text, u64 *value)
{
	char *end;

	*value = strtoull(text, &end, 10);
	return isdigit((u8)*text) ? end : NULL;
}

int kt_parse_number(const char *text, const char *what, u64 min, u64 max, u64 *value)
{
	const char *end = kt_scan_number(text, value);

	if (!end || *end || *value < min || *value > max)
		return kt_fail(EINVAL, "%s takes a number from %llu to %llu, not '%s'", what, min,
			       max, text);
	return 0;
}

int kt_parse_count(const char *text, const char *what, u64 max, u64 *value)
{
	static const char suffixes[] = "kmg";
	const char *end = kt_scan_number(text, value);
	unsigned int shift = 0;

	if (end && *end && strchr(suffixes, tolower((u8)*end)))
		shift = 10 * (1 + strchr(suffixes, tolower((u8)*end++)) - suffixes);
	if (!end || *end || !*value || *value > max >> shift)
		return kt_fail(
			EINVAL,
			"%s takes a number from 1 to %llu, such as 100000, 64k or 1M, not '%s'",
			what, max, text);
	*value <<= shift;
	return 0;
}

int kt_parse_choice(const char *text, const char *what, const char *const *words)
{
	char list[256] = "";

	for (int i = 0; words[i]; i++) {
		size_t used = strlen(list);

		if (!strcasecmp(text, words[i]))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "", words[i]);
	}
	return kt_fail(EINVAL, "%s takes one of %s, not '%s'", what, list, text);
}

int kt_parse_time(const char *text, const char *what, bool bare_seconds, u64 min_ns, u64 *ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double value = strtod(text, &unit), scale = !*unit && bare_seconds ? 1e9 : 0;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcmp(unit, units[i]))
			scale = (double)kt_powers_of_ten[3 * i];
	}
	value *= scale;
	if (!(value >= (double)min_ns && value <= MAX_SECONDS * 1e9))
		return kt_fail(EINVAL,
			       "%s takes a time such as %s, from %llu us to %.0f s, not '%s'", what,
			       bare_seconds ? "5, 0.25 or 100ms" : "1ms or 250us", min_ns / 1000,
			       MAX_SECONDS, text);
	*ns = (u64)(value + 0.5);
	return 0;
}
