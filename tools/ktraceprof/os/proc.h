/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the state of processes and threads from /proc. */
#ifndef KT_PROF_OS_PROC_H
#define KT_PROF_OS_PROC_H

#include <sys/types.h>

#include "base/base.h"

struct kt_ids {
	KT_VEC(pid_t) all;
};

/* A line of /proc/PID/maps. */
struct kt_maps_entry {
	u64 start, end, offset, inode;
	bool executable;
	bool writable_or_shared; /* the contents can change without a system call */
	const char *path;
};

struct kt_code_areas {
	KT_VEC(struct kt_code_area {
		u64 start;
		u64 end;
		bool writable_or_shared;
	}) all;
};

/* Lists the threads of @process, or all processes if @process is 0. The caller frees the items. */
void kt_list_ids(struct kt_ids *ids, pid_t process);
/*
 * Returns the text of /proc/@pid/@name, which the caller frees. Returns NULL if the process has
 * exited, or if this user may not read the file.
 */
char *kt_read_proc(pid_t pid, const char *name);
/* Opens /proc/@tid/task/@tid/@name. Returns -1 and sets errno on failure. */
int kt_open_proc(pid_t tid, const char *name, int flags);

/* Returns the last number on the line of /proc/@pid/status that starts with @label, or -1. */
long kt_status_number(pid_t pid, const char *label);
/* Returns the signal mask on the line of /proc/@tid/status that starts with @label, or 0. */
u64 kt_signal_set(pid_t tid, const char *label);
/* Returns the mask of signals that the thread's process ignores, by SIG_IGN or by default. */
u64 kt_ignored_signals(pid_t tid);
/* Whether a signal is pending that the thread neither blocks nor ignores. */
bool kt_has_deliverable_signal(pid_t tid);
/*
 * Returns field @wanted of the thread's stat file, numbered as in proc(5), or 0 if it has exited.
 */
u64 kt_stat_number(pid_t tid, int wanted);
/* Returns the CLOCK_BOOTTIME at which the process started, or 0. */
u64 kt_process_start_ns(pid_t pid);

/* Parses the next line of a maps file and advances *text, which may be NULL. False at the end. */
bool kt_next_maps_entry(char **text, struct kt_maps_entry *entry);
/* Replaces the contents of @areas with the executable mappings of @tid. */
void kt_read_code_areas(struct kt_code_areas *areas, pid_t tid);
/*
 * Whether a file with the base name of @path is mapped at @addr now. The recorded mappings cannot
 * answer that, because perf does not report munmap().
 */
bool kt_is_mapped_from(pid_t pid, u64 addr, const char *path);

#endif
