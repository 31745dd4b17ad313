// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/args.h"
#include "base/text.h"
#include "values.h"

#define MAX_GROUPINGS_BYTES (1 << 20)
#define MAX_JITTER 100

int kt_parse_percent(const char *text, const char *what, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	if (end != text && *end == '%')
		end++;
	if (end == text || *end || !(*percent >= 0 && *percent <= 100))
		return kt_fail(EINVAL, "%s takes a percentage from 0 to 100, such as 0.5, not '%s'",
			       what, text);
	return 0;
}

int kt_parse_cutoff(const char *text, const char *what, struct kt_cutoff *cutoff)
{
	KT_AUTO_FREE char *copy = kt_format("%s", text);
	char *rest = copy;
	const char *percent = strsep(&rest, ","), *cumulative = strsep(&rest, ",");
	int err = 0;

	if (*percent)
		err = kt_parse_percent(percent, what, &cutoff->percent);
	if (!err && cumulative && *cumulative)
		err = kt_parse_percent(cumulative, what, &cutoff->cumulative);
	if (!err && rest && *rest)
		err = kt_parse_number(rest, what, 0, 0xffffffff, &cutoff->count);
	if (err)
		return kt_fail(EINVAL,
			       "%s takes PCT[,CUM_PCT[,MIN_COUNT]], such as 1,100,5, not '%s'",
			       what, text);
	return 0;
}

int kt_parse_rate(const char *text, struct kt_options *options)
{
	KT_AUTO_FREE char *copy = kt_format("%s", text);
	char *threshold_text = copy;
	const char *rate_text = strsep(&threshold_text, ",");
	char *variation = strsep(&threshold_text, ",");
	u64 rate, jitter = options->jitter, threshold = 0;
	int err = kt_parse_number(rate_text, "-s", 1, KT_MAX_TRAP_RATE, &rate);

	if (!err && variation && *variation) {
		if (variation[strlen(variation) - 1] == '%')
			variation[strlen(variation) - 1] = 0;
		err = kt_parse_number(variation, "-s", 0, MAX_JITTER, &jitter);
	}
	if (!err && threshold_text && *threshold_text)
		err = kt_parse_number(threshold_text, "-s", 0, ~0U, &threshold);
	if (err)
		return kt_fail(
			EINVAL,
			"-s takes RATE[,VARIATION%%[,THRESHOLD]], such as 100,5%%, up to %d and %d%%, not '%s'",
			KT_MAX_TRAP_RATE, MAX_JITTER, text);
	if (threshold > 1)
		kt_warn("the threshold of -s has no effect: the kernel reports traps one at a time");
	options->rate = rate;
	options->jitter = jitter;
	return 0;
}

int kt_parse_period(const char *text, struct kt_options *options)
{
	KT_AUTO_FREE char *copy = kt_format("%s", text);
	char *rest = copy, *rate = strsep(&rest, ","), *variation = strsep(&rest, ",");
	double jitter = options->jitter;

	options->event = rest && *rest ? text + (rest - copy) : NULL;
	options->only_marks = !*text || (rest && !strcasecmp(rest, "NO_EVENT"));
	if ((*rate && kt_parse_count(rate, "-s", 1ULL << 62, &options->count)) ||
	    (variation && *variation && kt_parse_percent(variation, "-s", &jitter)))
		return kt_fail(
			EINVAL,
			"-s takes RATE,VARIATION%%,EVENT, such as 1000000,5%%,cycles, or '' for no periodic samples, not '%s'",
			text);
	options->jitter = (u32)jitter;
	return 0;
}

/* A linear search will do, because five levels allow only 325 groupings. */
void kt_add_grouping(struct kt_options *options, const char *levels)
{
	struct kt_grouping grouping;

	kt_vec_for_each(known, &options->groupings) {
		if (!strcmp(known->levels, levels))
			return;
	}
	snprintf(grouping.levels, sizeof(grouping.levels), "%s", levels);
	kt_vec_push(&options->groupings, grouping);
}

int kt_parse_selection(const char *text, struct kt_options *options)
{
	static const char *const standard[] = { "1", "13", "134", "12", "123", "1234", "3", "34" };
	size_t length = strlen(text);

	if (!length || length > ARRAY_SIZE(standard) || strspn(text, "01") != length)
		return kt_fail(
			EINVAL,
			"-rsel takes up to eight digits 0 or 1, for P, PM, PMS, PT, PTM, PTMS, M and MS, not '%s'",
			text);
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '1')
			kt_add_grouping(options, standard[i]);
	}
	return 0;
}

int kt_parse_groupings(const char *path, struct kt_options *options)
{
	KT_AUTO_FREE char *text = NULL;
	int err = kt_read_text(path, MAX_GROUPINGS_BYTES, &text);
	char *rest = text;

	for (const char *line; !err && (line = kt_next_line(&rest));) {
		char levels[KT_LEVELS + 1] = "", *end = levels;

		for (const char *at = line; *at; at++) {
			if (isblank((u8)*at))
				continue;
			if (*at < '1' || *at > '5' || strchr(levels, *at))
				return kt_fail(
					EINVAL,
					"'%.60s' in %s is no report; give each of 1 (PID), 2 (TID), 3 (MOD), 4 (SYM) and 5 (OFF) at most once, as in 31",
					kt_phrase(line, -1).text, path);
			*end++ = *at;
		}
		kt_add_grouping(options, levels);
	}
	return err;
}
