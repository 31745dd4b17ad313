/* SPDX-License-Identifier: GPL-2.0-only */
/* One group of a summary, and the columns of its statistics. Times are nanoseconds. */
#ifndef KT_REPORT_GROUP_H
#define KT_REPORT_GROUP_H

#include "table/table.h"

#define KT_PERCENTILES 4

struct kt_group {
	u64 calls;
	u64 errors;
	u64 unknown_outcomes; /* returns that may or may not be errors */
	u64 open; /* calls that were still running when the trace ended */
	u64 guessed_open; /* the calls in @open whose return may have been lost instead */
	u64 timed; /* calls that count in @total and @self */
	u64 sum; /* of the durations */
	u64 total; /* the time in the calls, where nested calls of this group count once */
	u64 self;
	struct {
		u64 *items; /* set by kt_summary_gather() */
		size_t count;
	} durations;
	u64 percentiles[KT_PERCENTILES];
	struct kt_cell *cells; /* the values of the grouping columns; an absent one is empty text */
	char *key;
	size_t key_length;
};

enum kt_group_column {
	KT_GROUP_CALLS,
	KT_GROUP_RETURNS,
	KT_GROUP_ERRORS,
	KT_GROUP_TOTAL,
	KT_GROUP_SELF,
	KT_GROUP_MEAN,
	KT_GROUP_P50,
	KT_GROUP_P90,
	KT_GROUP_P99,
	KT_GROUP_MAX,
	KT_GROUP_HISTOGRAM,
	KT_GROUP_OPEN,
	KT_GROUP_COLUMNS,
};

extern const struct kt_column kt_group_columns[KT_GROUP_COLUMNS];

/* Computes the percentiles. It reorders the durations. */
void kt_group_finish(struct kt_group *group);
/* Draws the histogram of durations, a line for each bar. The caller frees the text. */
char *kt_group_histogram(const struct kt_group *group);

#endif
