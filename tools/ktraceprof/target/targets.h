/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processes that a run profiles. perf reports only what happens after its events are open, so
 * the names and mappings that exist before then are read from /proc.
 */
#ifndef KT_PROF_TARGET_TARGETS_H
#define KT_PROF_TARGET_TARGETS_H

#include "ktraceprof/target/images.h"
#include "ktraceprof/target/start_routines.h"

struct kt_targets {
	struct kt_capture *capture;
	bool system; /* all processes are profiled */
	KT_VEC(pid_t) pids; /* the result of kt_find_targets(), with the root process first */
	struct kt_images images;
	struct kt_start_routines starts;
};

void kt_targets_destroy(struct kt_targets *targets);
/* Sets targets->pids to process @pid and its descendants. Does nothing if @pid is 0. */
int kt_find_targets(struct kt_targets *targets, pid_t pid);
/* Records the current threads and mappings of the targets, as if they had existed since time 0. */
void kt_snapshot(struct kt_targets *targets);
/* Records them again at @time, after sideband events were missed. @root is the root process. */
void kt_snapshot_again(struct kt_targets *targets, pid_t root, u64 time);
/* Records the mappings of @pid at @time, unless their hash equals *hash. Updates *hash. */
void kt_snapshot_mappings(struct kt_targets *targets, pid_t pid, u64 time, u64 *hash);

#endif
