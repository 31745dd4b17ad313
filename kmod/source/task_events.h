/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Passes forks, renames and exits to the task table and the process filter.
 * It uses tracepoints, or kprobes on a kernel that has none.
 */
#ifndef KT_SOURCE_TASK_EVENTS_H
#define KT_SOURCE_TASK_EVENTS_H

#include "meta/tasks.h"
#include "record/filter.h"
#include "record/recorder.h"

/**
 * kt_task_events_init() - check that the kernel has the events to hook
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_task_events_init(void);

/**
 * kt_task_events_hook() - attach the probes
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code with nothing attached.
 */
int kt_task_events_hook(void);

/**
 * kt_task_events_unhook() - detach the probes, if they are attached
 *
 * Context: Process context, with kt_lock held.
 */
void kt_task_events_unhook(void);

/*
 * Both kinds of probe call the functions below. Events after a freeze must not evict the frozen
 * trace's names.
 */
static inline void kt_task_renamed(struct task_struct *task, const char *comm)
{
	if (kt_state() != KT_STATE_FROZEN)
		kt_tasks_note(task, comm);
}

static inline void kt_task_forked(struct task_struct *task)
{
	kt_filter_fork(task);
	kt_task_renamed(task, task->comm);
}

static inline void kt_task_exiting(const struct task_struct *task)
{
	if (kt_state() != KT_STATE_FROZEN)
		kt_tasks_note_exit(task);
}

#endif
