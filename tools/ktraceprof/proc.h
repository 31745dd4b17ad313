/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc tells of processes. */
#ifndef KT_PROF_PROC_H
#define KT_PROF_PROC_H

#include "run.h"

struct kt_ids {
	KT_VEC(pid_t) all;
};

/* The numbers in a folder of /proc. The caller frees the items. */
void kt_list_ids(struct kt_ids *ids, pid_t process);
int kt_find_targets(struct kt_run *run);
/* Adds the targets as they are now, or all processes, as if they had always been so. */
void kt_snapshot(struct kt_run *run);
/* Adds their names and mappings as of @time, because some changes went unrecorded. */
void kt_snapshot_again(struct kt_run *run, u64 time);
/* Only if they differ from *hash. */
void kt_snapshot_mappings(struct kt_run *run, pid_t pid, u64 time, u64 *hash);
/* NULL if the process has gone, or is another user's. The caller frees it. */
char *kt_read_proc(pid_t pid, const char *name);
/* The last number on that line of the process's status, or -1. */
long kt_status_number(pid_t pid, const char *label);
/* The same for a set of signals, or 0. */
u64 kt_signal_set(pid_t tid, const char *label);
/* The signals that the thread's process ignores, by its own choice or by default. */
u64 kt_ignored_signals(pid_t tid);
/* Whether a signal is pending that the thread neither blocks nor ignores. */
bool kt_has_signal_due(pid_t tid);
/* False unless all of these bytes of the thread's memory could be read. */
bool kt_read_process(pid_t tid, u64 addr, void *to, size_t size);

struct kt_areas {
	KT_VEC(struct kt_area {
		u64 start;
		u64 end;
		bool fluid; /* writable, or shared */
	}) all;
};

/* The executable ones, in place of those that it has. */
void kt_read_areas(struct kt_areas *areas, pid_t tid);
/* Whether a file of that name lies there now. Perf events tell of no unmapping. */
bool kt_is_mapped_from(pid_t pid, u64 addr, const char *path);
/* That field of a thread's stat, from 1, behind its name. 0 if it has gone. */
u64 kt_stat_number(pid_t tid, int wanted);
/* In boot time, or 0. */
u64 kt_birth_ns(pid_t pid);

#endif
