/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Grouping the leaves of a tally into a tree, such as by process, then by module, then by symbol.
 */
#ifndef KT_GROUPS_H
#define KT_GROUPS_H

#include "ktraceprof/report/report.h"

/* The number of levels that a user can name: KT_BY_PROCESS to KT_BY_OFFSET. */
#define KT_LEVELS 5

/* A grouping is a string of these characters, outermost level first. Users type the same digits. */
enum kt_level {
	KT_BY_PROCESS = '1',
	KT_BY_THREAD,
	KT_BY_MODULE,
	KT_BY_SYMBOL,
	KT_BY_OFFSET,
	KT_BY_LINE
};

struct kt_branch {
	/* an index in kt_groups.branches; the root is at index 0, and is its own parent */
	u32 parent;
	u32 depth; /* 0 for the root */
	u32 leaf; /* the index of any one of the tally's leaves under this branch */
	u64 count;
	const char *name;
};

struct kt_groups {
	/* In preorder, with siblings sorted by falling count. */
	KT_VEC(struct kt_branch) branches;
	KT_VEC(char *) names;
	u32 *ends; /* for each leaf, its branch at the last level */
};

/* @merge_names merges the processes of one name, and @by_cpu splits each process by CPU. */
void kt_groups_create(struct kt_groups *groups, struct kt_tally *tally, const char *levels,
		      bool merge_names, bool by_cpu);
void kt_groups_destroy(struct kt_groups *groups);
/*
 * Prints the tally for flame graphs, as a line "process;thread;module;symbol count" for each
 * symbol.
 */
int kt_print_folded_leaves(struct kt_profile_report *report, bool merge_names);

/* Visits every branch except the root. */
#define kt_for_each_branch(branch, groups)                                    \
	for (const struct kt_branch *(branch) = (groups)->branches.items + 1; \
	     (branch) < (groups)->branches.items + (groups)->branches.count; (branch)++)

#endif
