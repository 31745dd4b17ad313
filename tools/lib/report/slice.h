/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a trace that --where, --since, --until, --under, --depth and --open choose. */
#ifndef KT_REPORT_SLICE_H
#define KT_REPORT_SLICE_H

#include "report/where.h"

struct kt_moment {
	bool is_set;
	bool from_end; /* @ns counts back from the end of the trace, and not on from the boot */
	u64 ns;
};

/* Initialize to zeros. */
struct kt_slice {
	struct kt_where where;
	struct kt_moment since;
	struct kt_moment until;
	KT_VEC(char *) roots; /* the globs of --under */
	bool only_open; /* keep only the calls that were still running when the trace ended */
	bool has_depth;
	u64 depth;

	/* Set by kt_slice_begin(). */
	u64 first_ns;
	u64 last_ns;
	KT_VEC(u64)
	root_masks; /* for each function of the tree, a bit for each glob that it matches */
	/* a function of several modules that a glob has asked for in one of them, or NULL */
	char *shared_root;
	u64 met_roots; /* a bit for each glob that some call has matched */
	bool met_open;
};

int kt_moment_parse(struct kt_moment *moment, const char *option, const char *text);
int kt_slice_add_root(struct kt_slice *slice, const char *glob);
int kt_slice_set_depth(struct kt_slice *slice, const char *text);
void kt_slice_destroy(struct kt_slice *slice);

/* Checks the options, and makes the slice a filter of @table unless it is the whole trace. */
int kt_slice_attach(struct kt_slice *slice, struct kt_table *table);
/* Call this before the rows of @capture are tested. */
void kt_slice_begin(struct kt_slice *slice, const struct kt_capture *capture);
/* After all rows: fails or warns if the options cannot have meant what the user wanted. */
int kt_slice_finish(const struct kt_slice *slice, const struct kt_capture *capture);
/* The end of a sentence that says that no row has passed. It may be empty. The caller frees it. */
char *kt_slice_advice(const struct kt_slice *slice, const struct kt_capture *capture);

#endif
