/* SPDX-License-Identifier: GPL-2.0-only */
/* ktraceprof's option table. */
#ifndef KT_USAGE_H
#define KT_USAGE_H

#include "base/option_table.h"

enum {
	OPT_SAVE = KT_FIRST_LONG_ONLY,
	OPT_EVENT,
	OPT_LIST_TRAPS,
	OPT_FORMAT,
	OPT_TWIN,
	OPT_RING0,
	OPT_SHOWX,
	OPT_RSEL,
	OPT_CLIP,
	OPT_PNM,
	OPT_CPU,
	OPT_OFF,
	OPT_COMPAT,
	OPT_TRAPS_REPORTED,
	OPT_SUMMARY_CUTOFF,
	OPT_DETAIL_CUTOFF,
	OPT_FRAME_DEPTH,
	OPT_KERNEL_STACK,
	OPT_CALLPATH_CUTOFF,
	OPT_PRIM_CUTOFF,
	OPT_SORT_BY,
	OPT_SKIP_FUNCTIONS,
	OPT_THREAD,
	OPT_FUNCTION,
	OPT_MARKS,
	OPT_NO_KERNEL,
	OPT_MAX_ARCS,
	OPT_ARC,
	OPT_MERGE,
	OPT_SS,
	OPT_SSX,
	OPT_SYMPATH,
	OPT_KMAP,
	OPT_JDIR,
	OPT_LMRG,
	OPT_NV,
	OPT_VERBOSE,
};

/* An option's modes have a bit for each measurement that accepts it. 0 means all of them. */
extern const struct kt_option_table kt_profile_options;

/* The values of --format, --sort-by and --thread, each terminated by NULL. */
extern const char *const kt_format_choices[];
extern const char *const kt_sort_choices[];
extern const char *const kt_thread_choices[];

#endif
