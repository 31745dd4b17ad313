/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread's counters. The leader of their group is a watchpoint on the byte that marks read. It
 * samples the registers that tell the mark, and the kernel adds all the counts. A group with
 * hardware events runs on one kind of core only, so the thread has one group for each kind.
 */
#ifndef KT_COUNTERS_H
#define KT_COUNTERS_H

#include "../cores.h"
#include "../events.h"
#include "profile/steps.h"

#define KT_MAX_MEMBERS (KT_MAX_COUNTERS + 2)
/* In place of a member. */
#define KT_BY_SWITCHES KT_MAX_MEMBERS

/* The same for all threads. */
struct kt_counter_plan {
	struct perf_event_attr members[KT_MAX_MEMBERS];
	u32 nr_members;
	u32 nr_groups;
	bool uses_pmu;
	u32 periodic; /* a member, or 0 */
	u32 nr_counters;
	u32 sources[KT_MAX_COUNTERS]; /* a member */
	u64 costs[KT_MAX_COUNTERS]; /* of a mark, where that is taken off */
	u64 tails[KT_MAX_COUNTERS]; /* the part of it behind the sample */
};

struct kt_counter_group {
	int fds[KT_MAX_MEMBERS];
	u64 mark_id, periodic_id;
	u64 marks;
	u64 idle; /* how long the thread had run without this group, at its last sample */
	u64 period_start; /* the periodic member's count at its last sample */
};

struct kt_thread_counters {
	struct kt_counter_group groups[KT_MAX_CORE_KINDS];
	struct perf_event_mmap_page *ring; /* of all groups */
	size_t mapped;
	u64 rate; /* of the periodic samples */
	bool restarted; /* a new rate has begun the running period again */
	u64 marks, switches, periods;
	u64 lost; /* records that the ring had no space for */
	u64 lost_periods; /* that ended without a sample */
	u64 uncounted; /* times that the thread ran while its counters did not */
};

/* In plan.c. It fills the capture's table of counters too. */
int kt_plan_counters(struct kt_run *run, struct kt_counter_plan *plan);

/* Thread 0 is the caller. The ring gets fewer @bytes if need be. */
int kt_counters_open(struct kt_thread_counters *counters, const struct kt_counter_plan *plan,
		     pid_t tid, size_t bytes);
void kt_counters_close(struct kt_thread_counters *counters);
void kt_counters_set_rate(struct kt_thread_counters *counters, const struct kt_counter_plan *plan,
			  u64 rate);
/* The next mark, period or gap up to that time. */
bool kt_counters_next(struct kt_thread_counters *counters, const struct kt_counter_plan *plan,
		      u64 until, struct kt_step *step);
/*
 * Adds what the thread has lost since its last record, after that has been taken. Fails if the
 * counters were taken away from it.
 */
int kt_counters_finish(struct kt_thread_counters *counters, const struct kt_counter_plan *plan);

#endif
