// SPDX-License-Identifier: GPL-2.0-only
#include "base/large.h"
#include "report/summary.h"

#define BAR_LENGTH 40

enum { CALLS, RETURNS, ERRORS, TOTAL, SELF, MEAN, P50, P90, P99, MOST, HISTOGRAM, OPEN, MEASURES };

static bool kt_get_letter(void *row, u32 param, struct kt_cell *cell)
{
	return kt_cell_word(cell, "S");
}

static bool kt_get_grouping(void *data, u32 n, struct kt_cell *cell)
{
	const struct kt_group *group = data;
	char *scratch = cell->scratch;

	*cell = group->cells[n];
	cell->scratch = scratch;
	return true;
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
	case CALLS:
		return kt_cell_number(cell, group->calls);
	case RETURNS:
		return kt_cell_number(cell, returns);
	case ERRORS:
		return returns && kt_cell_estimate(cell, group->errors, 0, group->unknown_outcomes);
	case OPEN:
		return kt_cell_estimate(cell, group->open, 0, group->guessed_open);
	case TOTAL:
		return group->timed && kt_cell_estimate(cell, group->total, 3, group->guessed_open);
	case SELF:
		return group->timed && kt_cell_estimate(cell, group->self, 3, group->guessed_open);
	default:
		return returns && kt_cell_number(cell, group->sum / returns);
	}
}

static u32 kt_bucket_of(u64 ns)
{
	return 63 - __builtin_clzll(ns | 1);
}

static void kt_count_buckets(const struct kt_group *group, u64 counts[KT_BUCKETS])
{
	memset(counts, 0, KT_BUCKETS * sizeof(*counts));
	kt_vec_for_each(duration, &group->durations)
		counts[kt_bucket_of(*duration)]++;
}

/* Each bucket's lower end and count, for as many as a cell holds. */
static bool kt_get_histogram(void *data, u32 param, struct kt_cell *cell)
{
	const size_t most = 2 * sizeof("18446744073709551615");
	char *end = cell->scratch;
	u64 counts[KT_BUCKETS];

	kt_count_buckets(data, counts);
	for (u32 i = 0; i < KT_BUCKETS && end + most < cell->scratch + KT_MAX_TEXT; i++) {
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
	u64 counts[KT_BUCKETS], most = 1;
	char *text, bar[BAR_LENGTH + 2] = " ";
	size_t size;
	FILE *out = kt_check_alloc(open_memstream(&text, &size));
	u32 first = KT_BUCKETS, last = 0;

	kt_count_buckets(group, counts);
	for (u32 i = 0; i < KT_BUCKETS; i++) {
		most = KT_MAX(most, counts[i]);
		first = counts[i] ? KT_MIN(first, i) : first;
		last = counts[i] ? i : last;
	}
	memset(bar + 1, '#', BAR_LENGTH);
	for (u32 i = first; i <= last; i++)
		fprintf(out, "%14.3f us and up %10llu%.*s\n", i ? (double)BIT(i) / 1000 : 0,
			counts[i],
			counts[i] ? 1 + (int)((counts[i] * BAR_LENGTH + most - 1) / most) : 0, bar);
	fclose(out);
	return text;
}

/* clang-format off */
static const struct kt_column measures[MEASURES] = {
	{ "Calls", "Calls", KT_KIND_UNSIGNED, 9, kt_get_measure, CALLS, 0, true },
	{ "Returns", "Calls whose return was recorded", KT_KIND_UNSIGNED, 9, kt_get_measure, RETURNS },
	{ "Errors", "Returns of an error; ? if some results cannot be judged for certain", KT_KIND_UNSIGNED, 7, kt_get_measure, ERRORS },
	{ "TotalUSec", "Microseconds in the calls, open ones included; nested ones count once",
		KT_KIND_MICRO, 13, kt_get_measure, TOTAL },
	{ "SelfUSec", "The same, less the recorded calls within",
		KT_KIND_MICRO, 13, kt_get_measure, SELF },
	{ "MeanUSec", "Mean duration", KT_KIND_MICRO, 11, kt_get_measure, MEAN },
	{ "P50USec", "Median duration", KT_KIND_MICRO, 11, kt_get_percentile, 0 },
	{ "P90USec", "90th percentile", KT_KIND_MICRO, 11, kt_get_percentile, 1 },
	{ "P99USec", "99th percentile", KT_KIND_MICRO, 11, kt_get_percentile, 2 },
	{ "MaxUSec", "Longest duration", KT_KIND_MICRO, 11, kt_get_percentile, 3 },
	{ "Histogram", "Microseconds and count, for each power of two",
		KT_KIND_TEXT, -9, kt_get_histogram },
	{ "Open", "Calls still running at the end, with their time in the totals; ? if a return may be lost",
		KT_KIND_UNSIGNED, 5, kt_get_measure, OPEN },
};
/* clang-format on */

static int kt_summary_group_by(struct kt_summary *summary, struct kt_table *records,
			       const char *name, size_t length)
{
	struct kt_column *column = &summary->columns[1 + summary->nr_by];
	struct kt_slot *slot;
	int err = kt_table_find(records, name, length, &slot);

	if (err)
		return err;
	for (size_t i = 0; i < summary->nr_by; i++) {
		if (summary->by[i].column == slot->column)
			return 0;
	}
	if (slot == &records->slots[KT_COL_H] || slot == &records->slots[KT_COL_SELF_USEC])
		return kt_fail(EINVAL, "the summary has a column %s of its own; group by another",
			       slot->column->name);
	if (summary->nr_by == KT_MAX_GROUPING)
		return kt_fail(EINVAL, "--summary groups by at most %d columns; leave some out",
			       KT_MAX_GROUPING);
	*column = *slot->column;
	column->get = kt_get_grouping;
	column->param = summary->nr_by;
	column->shown = true;
	summary->needs |= slot->column->needs;
	summary->by[summary->nr_by++] = *slot;
	return 0;
}

int kt_summary_init(struct kt_summary *summary, struct kt_table *records, const char *names)
{
	*summary = (struct kt_summary){
		.columns[0] = { "H", "Line type", KT_KIND_TEXT, 1, kt_get_letter, 0, 0,
				records->slots[KT_COL_H].shown },
	};
	do {
		size_t length = strcspn(names += strspn(names, " "), ", ");
		int err = kt_summary_group_by(summary, records, names, length);

		if (err)
			return err;
		names += length + strspn(names + length, " ");
		names += *names == ',';
	} while (*names);

	memcpy(&summary->columns[1 + summary->nr_by], measures, sizeof(measures));
	kt_table_init(&summary->table, summary->columns, 1 + summary->nr_by + MEASURES);
	summary->table.style = records->style;
	for (size_t i = 0; i < summary->nr_by; i++) {
		summary->table.slots[1 + i] = summary->by[i];
		summary->table.slots[1 + i].column = &summary->columns[1 + i];
		summary->table.slots[1 + i].shown = true;
	}
	return 0;
}

void kt_summary_destroy(struct kt_summary *summary)
{
	kt_vec_for_each(group, &summary->groups) {
		for (size_t i = 0; i < summary->nr_by; i++)
			free((char *)group->cells[i].text);
		free(group->cells);
		free(group->key);
	}
	free(summary->groups.items);
	kt_free_large(summary->durations);
	kt_free_large(summary->owners);
	kt_map_destroy(&summary->by_key);
	kt_map_destroy(&summary->running);
	kt_map_destroy(&summary->counted);
	*summary = (struct kt_summary){};
}

u32 kt_summary_prepare(struct kt_summary *summary, const struct kt_capture *capture)
{
	bool returns = capture->origin.flags & KT_ORIGIN_RETURNS;
	size_t first = 1 + summary->nr_by;

	for (size_t i = RETURNS; i < MEASURES; i++)
		kt_table_suggest(&summary->table, first + i,
				 returns &&
					 (i != HISTOGRAM || summary->table.style != KT_STYLE_TEXT));
	kt_table_prepare(&summary->table);
	summary->sort = summary->sort ?: &summary->table.slots[first + (returns ? TOTAL : CALLS)];
	return summary->needs |
	       (returns ? KT_NEEDS_TREE | KT_FIELD(FUNCTION) | KT_FIELD(RETVAL) : 0);
}

static void kt_summary_new_group(struct kt_summary *summary, struct kt_row *row, const char *key,
				 size_t length)
{
	struct kt_group group = {
		.cells = kt_alloc(summary->nr_by, sizeof(*group.cells)),
		.key = kt_copy(key, length),
		.key_length = length,
	};
	char scratch[KT_MAX_TEXT];

	for (size_t i = 0; i < summary->nr_by; i++) {
		struct kt_cell *cell = &group.cells[i];

		cell->scratch = scratch;
		if (!kt_slot_cell(&summary->by[i], row, cell))
			kt_cell_word(cell, "");
		cell->text = cell->text ? kt_copy(cell->text, cell->length) : NULL;
		cell->scratch = NULL;
	}
	kt_vec_push(&summary->groups, group);
}

/* NULL if there are too many. */
static struct kt_group *kt_summary_group(struct kt_summary *summary, struct kt_row *row)
{
	char key[KT_MAX_GROUPING * (KT_MAX_TEXT + 2 * sizeof(u64))], *end = key;
	size_t length;

	for (size_t i = 0; i < summary->nr_by; i++) {
		end = kt_slot_key(&summary->by[i], row, end);
		*end++ = 0;
	}
	length = end - key;
	for (u64 hash = kt_hash(key, length);; hash++) {
		u64 *number = kt_map_at(&summary->by_key, hash);
		struct kt_group *group;

		if (!*number) {
			if (summary->groups.count == KT_MAX_GROUPS)
				return NULL;
			kt_summary_new_group(summary, row, key, length);
			*number = summary->groups.count;
		}
		group = &summary->groups.items[*number - 1];
		if (group->key_length == length && !memcmp(group->key, key, length))
			return group;
	}
}

static void kt_summary_time(struct kt_summary *summary, struct kt_group *group, struct kt_row *row)
{
	const struct kt_node *node = kt_row_node(row);
	u64 start = kt_clock_boot_ns(&row->clock, row->record->time), end = start + node->least;
	u64 key = (u64)(group - summary->groups.items) << 32 | node->strand;
	u64 *running = kt_map_at(&summary->running, key),
	    *counted = kt_map_at(&summary->counted, key);
	u64 fresh;

	if (kt_is_return(row->record)) {
		end = start;
		start -= KT_MIN(node->least, start);
	}
	/*
	 * Only the time that the group's earlier calls in this strand have not had. A
	 * return without its call comes after the calls within it.
	 */
	fresh = KT_MAX(end - KT_MIN(KT_MAX(start, *running), end),
		       node->least - KT_MIN(*counted, node->least));
	group->total += fresh;
	*counted += fresh;
	*running = KT_MAX(*running, end);
	group->self += node->self;
	group->timed++;
	if (node->flags & KT_NODE_OPEN)
		group->open++;
	if (node->flags & KT_NODE_LEAST_GUESSED)
		group->guessed_open++;
}

static void kt_summary_count_return(struct kt_summary *summary, struct kt_group *group,
				    const struct kt_row *row)
{
	enum kt_outcome outcome = kt_row_outcome(row);
	u64 duration = kt_row_node(row)->least;

	if (!summary->durations) {
		summary->durations = kt_alloc_large(row->capture->nr_records, sizeof(u64));
		summary->owners = kt_alloc_large(row->capture->nr_records, sizeof(u32));
	}
	summary->durations[summary->nr_durations] = duration;
	summary->owners[summary->nr_durations++] = group - summary->groups.items;
	group->durations.count++;
	group->sum += duration;
	if (outcome == KT_OUTCOME_ERROR || outcome == KT_OUTCOME_LIKELY_ERROR)
		group->errors++;
	if (outcome == KT_OUTCOME_UNKNOWN || outcome == KT_OUTCOME_LIKELY_ERROR)
		group->unknown_outcomes++;
}

int kt_summary_add(struct kt_summary *summary, struct kt_row *row)
{
	struct kt_group *group = kt_summary_group(summary, row);

	if (!group)
		return kt_fail(EINVAL,
			       "there are more than %d groups; group by other columns, or add -f",
			       KT_MAX_GROUPS);
	group->calls++;
	summary->calls++;
	if (!(row->capture->origin.flags & KT_ORIGIN_RETURNS))
		return 0;
	if (kt_row_node(row)->flags & KT_NODE_SELF)
		kt_summary_time(summary, group, row);
	if (kt_row_node(row)->flags & KT_NODE_EXACT)
		kt_summary_count_return(summary, group, row);
	return 0;
}

void kt_summary_gather(struct kt_summary *summary)
{
	u64 *gathered = kt_alloc_large(summary->nr_durations, sizeof(u64)), *next = gathered;

	kt_vec_for_each(group, &summary->groups) {
		group->durations.items = next;
		next += group->durations.count;
		group->durations.count = 0;
	}
	for (u64 i = 0; i < summary->nr_durations; i++) {
		struct kt_group *group = &summary->groups.items[summary->owners[i]];

		group->durations.items[group->durations.count++] = summary->durations[i];
	}
	kt_free_large(summary->durations);
	kt_free_large(summary->owners);
	summary->durations = gathered;
	summary->owners = NULL;
}

/* Puts the right value at "wanted", and none that is lower behind it. */
static void kt_select(u64 *values, s64 low, s64 high, s64 wanted)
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

/* A percentile is the least duration that this share of them does not exceed. */
void kt_group_finish(struct kt_group *group)
{
	static const u8 shares[KT_PERCENTILES] = { 50, 90, 99, 100 };
	s64 count = (s64)group->durations.count, low = 0;

	for (int i = 0; count && i < KT_PERCENTILES; i++) {
		s64 wanted = (count * shares[i] - 1) / 100;

		kt_select(group->durations.items, low, count - 1, wanted);
		group->percentiles[i] = group->durations.items[wanted];
		low = wanted;
	}
}

/* Measures go from the highest down, and groups without one last. */
static int kt_group_compare(const void *left, const void *right, void *data)
{
	const struct kt_summary *summary = data;
	const struct kt_group *a = left, *b = right;
	bool falling = summary->sort > &summary->table.slots[summary->nr_by];
	char one[KT_MAX_CELL], other[KT_MAX_CELL];
	size_t one_length = kt_slot_key(summary->sort, (void *)a, one) - one;
	size_t other_length = kt_slot_key(summary->sort, (void *)b, other) - other;
	int order = memcmp(one, other, KT_MIN(one_length, other_length)) ?:
			    KT_COMPARE(one_length, other_length);

	if (falling && one[0] == other[0])
		order = -order;
	return order				      ?:
		       KT_COMPARE(b->calls, a->calls) ?:
		       memcmp(a->key, b->key, KT_MIN(a->key_length, b->key_length));
}

static void kt_summary_widen(struct kt_summary *summary)
{
	for (size_t i = 0; i < summary->nr_by; i++) {
		struct kt_slot *slot = &summary->table.slots[1 + i];

		kt_vec_for_each(group, &summary->groups) {
			if (slot->width < 0 && !slot->conversion && group->cells[i].text)
				slot->width = KT_MIN(slot->width,
						     -(int)KT_MIN(group->cells[i].length,
								  KT_MAX_DEFAULT_WIDTH));
		}
	}
}

void kt_summary_sort(struct kt_summary *summary)
{
	kt_summary_widen(summary);
	if (summary->groups.count)
		qsort_r(summary->groups.items, summary->groups.count, sizeof(struct kt_group),
			kt_group_compare, summary);
}
