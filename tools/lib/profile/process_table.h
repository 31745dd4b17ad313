/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processes, threads and code mappings at one point in time, built by replaying a profile's
 * sideband events.
 */
#ifndef KT_PROCESS_TABLE_H
#define KT_PROCESS_TABLE_H

#include "base/map.h"
#include "capture/capture.h"

struct kt_range {
	u64 start;
	u64 end;
	u64 offset;
	u32 image;
	u32 inherited; /* after a fork, the JIT image of the ancestor that made the code, or 0 */
};

/* One program in one process. An exec ends a kt_process, and starts a new one with the same PID. */
struct kt_process {
	u32 pid;
	char name[17];
	/* The time of the exec if no mapping has followed it, and otherwise 0. */
	u64 unmapped_since;
	KT_VEC(struct kt_range) ranges; /* sorted, and without overlaps */
};

struct kt_profiled_thread {
	u32 tid;
	u32 process; /* an index in kt_process_table.processes */
	char comm[17];
	bool in_user; /* the process has had code mapped, so this is not a kernel thread */
	/* The image of the thread's start routine, or KT_KERNEL_IMAGE if unknown. */
	u32 start_image;
	u64 start_offset;
};

struct kt_process_table {
	KT_VEC(struct kt_process) processes;
	KT_VEC(struct kt_profiled_thread) threads;
	/* @by_pid and @by_tid map an ID to the index of its newest entry, plus 1. */
	struct kt_map by_pid;
	struct kt_map by_tid;
	KT_VEC(struct kt_sideband_event) merged_events;
	const struct kt_sideband_event *next; /* the next event to apply */
	size_t left; /* the number of events from @next on */
	u64 forks; /* the number of processes and threads that have been created */
	bool has_events; /* some event has been applied */
};

void kt_process_table_init(struct kt_process_table *process_table,
			   const struct kt_capture *capture);
void kt_process_table_destroy(struct kt_process_table *process_table);
void kt_process_table_apply(struct kt_process_table *process_table,
			    const struct kt_sideband_event *event);

/* Applies the capture's events up to @time. */
static inline void kt_process_table_advance(struct kt_process_table *process_table, u64 time)
{
	for (; process_table->left && process_table->next->time <= time; process_table->left--)
		kt_process_table_apply(process_table, process_table->next++);
}

/* Returns the thread's index, and adds the thread and its process if they are new. */
u32 kt_process_table_thread(struct kt_process_table *process_table, u32 pid, u32 tid);
/* Returns the mapping that holds @addr, or NULL. */
const struct kt_range *kt_process_range(const struct kt_process *process, u64 addr);

#endif
