/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls, grouped by the values of some columns. */
#ifndef KT_SUMMARY_H
#define KT_SUMMARY_H

#include "report/columns.h"

#define KT_MAX_GROUPING 8
#define KT_MAX_GROUPS 1000000
/* Bucket n holds durations from 2^n nanoseconds up to twice that. */
#define KT_BUCKETS 64
#define KT_PERCENTILES 4

struct kt_group {
	u64 calls;
	u64 errors;
	u64 unknown_outcomes; /* returns that may or may not be errors */
	u64 open; /* calls that were still running when the trace ended */
	u64 guessed_open; /* those of them whose return may have been lost instead */
	u64 timed; /* calls that count in total and self */
	u64 sum;
	u64 total; /* the sum, but for calls within others of the group */
	u64 self;
	struct {
		u64 *items; /* set by kt_summary_gather() */
		size_t count;
	} durations;
	u64 percentiles[KT_PERCENTILES];
	struct kt_cell *cells; /* of the first call; an empty text where it has none */
	char *key;
	size_t key_length;
};

/* It points into itself, so it must not move. */
struct kt_summary {
	struct kt_slot by[KT_MAX_GROUPING];
	size_t nr_by;
	u32 needs; /* without returns */
	struct kt_column columns[KT_MAX_COLUMNS];
	struct kt_table table; /* its rows are groups */
	const struct kt_slot *sort;
	KT_VEC(struct kt_group) groups;
	struct kt_map by_key;
	struct kt_map running; /* for a group and a strand, until when */
	struct kt_map counted; /* and for how long in all */
	u64 calls;
	/* Each return's duration and group, as they came, and then the durations by group. */
	u64 *durations;
	u32 *owners;
	u64 nr_durations;
};

/* names is a list of the table's columns, with commas. */
int kt_summary_init(struct kt_summary *summary, struct kt_table *records, const char *names);
void kt_summary_destroy(struct kt_summary *summary);
/* Shows the columns that the capture can fill, and returns what its rows need. */
u32 kt_summary_prepare(struct kt_summary *summary, const struct kt_capture *capture);
/* Rows must come in the order of time. */
int kt_summary_add(struct kt_summary *summary, struct kt_row *row);
/* After the last row, in this order. The second is for each group. */
void kt_summary_gather(struct kt_summary *summary);
void kt_group_finish(struct kt_group *group);
void kt_summary_sort(struct kt_summary *summary);

/* Lines of bars, which the caller frees. */
char *kt_group_histogram(const struct kt_group *group);

#endif
