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

void kt_warn_of_suffix(const char *path, const char *const *formats)
{
	const char *dot = path ? strrchr(path, '.') : NULL;
	const char *format;

	if (!dot)
		return;
	format = strcasecmp(dot, ".pftrace") ? dot + 1 : "perfetto";
	for (int i = 1; formats[i]; i++) {
		if (!strcasecmp(format, formats[i]))
			kt_warn("%s gets the report as text, not as %s; only --format chooses the format",
				path, formats[i]);
	}
}

bool kt_accept_time(const char **at, u64 unit, u64 *ns)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = { { "ns", 1 },	   { "us", 1000 },    { "\u00b5s", 1000 },
		      { "\u03bcs", 1000 }, { "ms", 1000000 }, { "s", NSEC_PER_SEC } };
	const char *start = *at;
	long double amount = strtold(start, (char **)at);
	const char *suffix = *at + strspn(*at, " \t");

	if (*at == start)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strncmp(suffix, units[i].name, strlen(units[i].name))) {
			*at = suffix + strlen(units[i].name);
			unit = units[i].ns;
			break;
		}
	}
	amount *= unit;
	if (!unit || !(amount >= 0 && amount < 1e18L))
		return false;
	*ns = (u64)(amount + 0.5);
	return true;
}

int kt_parse_time(const char *text, const char *what, bool bare_seconds, u64 min_ns, u64 *ns)
{
	const char *at = text;
	u64 value;

	if (!kt_accept_time(&at, bare_seconds ? NSEC_PER_SEC : 0, &value) || *at ||
	    value < min_ns || (double)value > MAX_SECONDS * 1e9)
		return kt_fail(EINVAL,
			       "%s takes a time such as %s, from %llu us to %.0f s, not '%s'", what,
			       bare_seconds ? "5, 0.25 or 100ms" : "1ms or 250us", min_ns / 1000,
			       MAX_SECONDS, text);
	*ns = value;
	return 0;
}
