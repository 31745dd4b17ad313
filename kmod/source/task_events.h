/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Passes forks, renames and exits to each session's task table and process filter.
 * It uses tracepoints, or kprobes on a kernel that has none.
 */
#ifndef KT_SOURCE_TASK_EVENTS_H
#define KT_SOURCE_TASK_EVENTS_H

#include <linux/sched.h>

/**
 * kt_task_events_get() - use the probes, and attach them if no other session has
 * @held: whether the caller uses the probes; becomes true
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code with nothing changed.
 */
int kt_task_events_get(bool *held);

/**
 * kt_task_events_put() - stop using the probes, and detach them after their last user
 * @held: whether the caller uses the probes; becomes false
 *
 * Context: Process context, with kt_lock held.
 */
void kt_task_events_put(bool *held);

/* The probes call the next three functions, in the context of the event. */
void kt_task_forked(struct task_struct *task);
void kt_task_renamed(struct task_struct *task, const char *comm);
void kt_task_exiting(const struct task_struct *task);

/* Each kind of probe defines the functions below. */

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

#endif
