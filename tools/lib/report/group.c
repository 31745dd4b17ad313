// SPDX-License-Identifier: GPL-2.0-only
#include "base/map.h"
#include "base/number.h"
#include "report/group.h"

#define BAR_LENGTH 40
/* Bucket n of a histogram holds the durations from 2^n nanoseconds up to twice that. */
#define BUCKETS 64

/*
 * Reorders values[low..high] so that values[wanted] is the one that sorting would put
 * there, and no smaller value comes after it.
 */
static void kt_quickselect(u64 *values, s64 low, s64 high, s64 wanted)
{
	while (low < high) {
		u64 pivot = values[low + (s64)(kt_spread(low + high, 32) % (high - low + 1))];
		s64 left = low, right = high;

		while (left <= right) {
			u64 value;

			while (values[left] < pivot)
				left++;
			while (values[right] > pivot)
				right--;
			if (left > right)
				break;
			value = values[left];
			values[left++] = values[right];
			values[right--] = value;
		}
		if (right < wanted)
			low = left;
		if (wanted < left)
			high = right;
	}
}

/* The p-th percentile is the smallest duration that p percent of the durations do not exceed. */
void kt_group_finish(struct kt_group *group)
{
	static const u8 percents[KT_PERCENTILES] = { 50, 90, 99, 100 };
	s64 count = (s64)group->durations.count, low = 0;

	for (int i = 0; count && i < KT_PERCENTILES; i++) {
		s64 wanted = (count * percents[i] - 1) / 100;

		kt_quickselect(group->durations.items, low, count - 1, wanted);
		group->percentiles[i] = group->durations.items[wanted];
		low = wanted;
	}
}

static bool kt_get_percentile(void *data, u32 n, struct kt_cell *cell)
{
	const struct kt_group *group = data;

	return group->durations.count && kt_cell_number(cell, group->percentiles[n]);
}

/* A number, with a "?" after it if it rests on a guess. */
static bool kt_cell_estimate(struct kt_cell *cell, u64 number, u32 decimals, bool guessed)
{
	char *end;

	/* Marked and unmarked numbers sort together. */
	cell->ranked = true;
	if (!guessed)
		return kt_cell_number(cell, number);
	end = decimals ? kt_put_fixed(cell->scratch, number, decimals) :
			 kt_put_decimal(cell->scratch, number);
	*end++ = '?';
	cell->number = number;
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, true);
}

static bool kt_get_measure(void *data, u32 measure, struct kt_cell *cell)
{
	const struct kt_group *group = data;
	size_t returns = group->durations.count;

	switch (measure) {
	case KT_GROUP_CALLS:
		return kt_cell_number(cell, group->calls);
	case KT_GROUP_RETURNS:
		return kt_cell_number(cell, returns);
	case KT_GROUP_ERRORS:
		return returns && kt_cell_estimate(cell, group->errors, 0, group->unknown_outcomes);
	case KT_GROUP_OPEN:
		return kt_cell_estimate(cell, group->open, 0, group->guessed_open);
	case KT_GROUP_TOTAL:
		return group->timed && kt_cell_estimate(cell, group->total, 3, group->guessed_open);
	case KT_GROUP_SELF:
		return group->timed && kt_cell_estimate(cell, group->self, 3, group->guessed_open);
	default:
		return returns && kt_cell_number(cell, group->sum / returns);
	}
}

static u32 kt_bucket_of(u64 ns)
{
	return 63 - __builtin_clzll(ns | 1);
}

static void kt_count_buckets(const struct kt_group *group, u64 counts[BUCKETS])
{
	memset(counts, 0, BUCKETS * sizeof(*counts));
	kt_vec_for_each(duration, &group->durations)
		counts[kt_bucket_of(*duration)]++;
}

/* "LOW:COUNT" for each bucket that is not empty, as far as the cell has space. */
static bool kt_get_histogram(void *data, u32 param, struct kt_cell *cell)
{
	const size_t entry_size = 2 * sizeof("18446744073709551615");
	char *end = cell->scratch;
	u64 counts[BUCKETS];

	kt_count_buckets(data, counts);
	for (u32 i = 0; i < BUCKETS && end + entry_size < cell->scratch + KT_MAX_TEXT; i++) {
		if (!counts[i])
			continue;
		if (end != cell->scratch)
			*end++ = '/';
		end = kt_put_decimal(stpcpy(kt_put_fixed(end, i ? BIT(i) : 0, 3), ":"), counts[i]);
	}
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, true);
}

char *kt_group_histogram(const struct kt_group *group)
{
	u64 counts[BUCKETS], highest = 1;
	char *text, bar[BAR_LENGTH + 2] = " ";
	size_t size;
	FILE *out = kt_check_alloc(open_memstream(&text, &size));
	u32 first = BUCKETS, last = 0;

	kt_count_buckets(group, counts);
	for (u32 i = 0; i < BUCKETS; i++) {
		if (!counts[i])
			continue;
		highest = KT_MAX(highest, counts[i]);
		first = KT_MIN(first, i);
		last = i;
	}
	memset(bar + 1, '#', BAR_LENGTH);
	for (u32 i = first; i <= last; i++)
		fprintf(out, "%14.3f us and up %10llu%.*s\n", i ? (double)BIT(i) / 1000 : 0,
			counts[i],
			counts[i] ? 1 + (int)((counts[i] * BAR_LENGTH + highest - 1) / highest) : 0,
			bar);
	fclose(out);
	return text;
}

/* clang-format off */
const struct kt_column kt_group_columns[KT_GROUP_COLUMNS] = {
	[KT_GROUP_CALLS] = { "Calls", "Calls",
		KT_KIND_UNSIGNED, 9, kt_get_measure, KT_GROUP_CALLS, 0, true },
	[KT_GROUP_RETURNS] = { "Returns", "Calls whose return was recorded",
		KT_KIND_UNSIGNED, 9, kt_get_measure, KT_GROUP_RETURNS },
	[KT_GROUP_ERRORS] = { "Errors",
		"Returns of an error; ? if some results cannot be judged for certain",
		KT_KIND_UNSIGNED, 7, kt_get_measure, KT_GROUP_ERRORS },
	[KT_GROUP_TOTAL] = { "TotalUSec",
		"Microseconds in the calls, open ones included; nested ones count once",
		KT_KIND_MICRO, 13, kt_get_measure, KT_GROUP_TOTAL },
	[KT_GROUP_SELF] = { "SelfUSec", "The same, less the recorded calls within",
		KT_KIND_MICRO, 13, kt_get_measure, KT_GROUP_SELF },
	[KT_GROUP_MEAN] = { "MeanUSec", "Mean duration",
		KT_KIND_MICRO, 11, kt_get_measure, KT_GROUP_MEAN },
	[KT_GROUP_P50] = { "P50USec", "Median duration", KT_KIND_MICRO, 11, kt_get_percentile, 0 },
	[KT_GROUP_P90] = { "P90USec", "90th percentile", KT_KIND_MICRO, 11, kt_get_percentile, 1 },
	[KT_GROUP_P99] = { "P99USec", "99th percentile", KT_KIND_MICRO, 11, kt_get_percentile, 2 },
	[KT_GROUP_MAX] = { "MaxUSec", "Longest duration", KT_KIND_MICRO, 11, kt_get_percentile, 3 },
	[KT_GROUP_HISTOGRAM] = { "Histogram", "Microseconds and count, for each power of two",
		KT_KIND_TEXT, -9, kt_get_histogram },
	[KT_GROUP_OPEN] = { "Open",
		"Calls still running at the end, with their time in the totals; ? if a return may be lost",
		KT_KIND_UNSIGNED, 5, kt_get_measure, KT_GROUP_OPEN },
};
/* clang-format on */
