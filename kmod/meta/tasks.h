/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names and namespace ids of threads. They are kept in this table, so that a record needs only
 * two numbers. The entry of a living thread is never evicted. Outdated entries are evicted oldest
 * first, so a name can be missing, but it is never replaced by a wrong one.
 */
#ifndef KT_META_TASKS_H
#define KT_META_TASKS_H

#include <linux/spinlock.h>

#include <ktracer/abi.h>

struct kt_clock;
struct kt_task_table;
struct task_struct;

/**
 * struct kt_tasks - a session's threads
 * @desc: where the table is published
 * @clock: the session's clock
 * @lock: protects the members below, and the table's contents
 * @table: the table, or NULL
 * @tracking: forks, renames and exits are noted
 * @changes: how often the table has changed
 * @lost: how many entries were evicted or not stored
 * @evicted_until: the time by which all evicted entries were outdated
 */
struct kt_tasks {
	struct kt_desc *desc;
	struct kt_clock *clock;
	raw_spinlock_t lock;
	struct kt_task_table *table;
	bool tracking;
	u32 changes;
	u32 lost;
	u64 evicted_until;
};

/**
 * kt_tasks_init() - initialize a zeroed structure
 * @tasks: the structure
 * @desc: the session's descriptor
 * @clock: the session's clock
 *
 * Context: Process context.
 */
void kt_tasks_init(struct kt_tasks *tasks, struct kt_desc *desc, struct kt_clock *clock);

/**
 * kt_task_table_create() - allocate a table for a trace
 * @records: the capacity of each ring
 *
 * Context: Process context. May sleep.
 * Return: The table, or NULL.
 */
struct kt_task_table *kt_task_table_create(u32 records);

/**
 * kt_task_table_destroy() - free a table that is not in use
 * @table: the table, or NULL
 *
 * Context: Process context. May sleep.
 */
void kt_task_table_destroy(struct kt_task_table *table);

/**
 * kt_tasks_replace() - use a new table, and free the old one
 * @tasks: the session's threads
 * @table: the new table, or NULL; it is taken over, and must be wiped before use
 *
 * Context: Process context, with kt_lock held. Tracking must be stopped.
 */
void kt_tasks_replace(struct kt_tasks *tasks, struct kt_task_table *table);

/**
 * kt_tasks_wipe() - empty the table
 * @tasks: the session's threads
 *
 * Context: Process context, with kt_lock held. Tracking must be stopped.
 */
void kt_tasks_wipe(struct kt_tasks *tasks);

/**
 * kt_tasks_start() - start tracking, and bring the table up to date with all threads
 * @tasks: the session's threads
 *
 * Context: Process context, with kt_lock held.
 */
void kt_tasks_start(struct kt_tasks *tasks);

/**
 * kt_tasks_stop() - stop tracking, so that kt_tasks_note() and kt_tasks_note_exit() do nothing
 * @tasks: the session's threads
 *
 * Context: Process context, with kt_lock held.
 */
void kt_tasks_stop(struct kt_tasks *tasks);

/**
 * kt_tasks_note() - note a new thread, or a new name or number of a thread
 * @tasks: the session's threads
 * @task: the thread
 * @comm: the thread's name, which the kernel may not have stored yet
 *
 * Context: Any context but NMI.
 */
void kt_tasks_note(struct kt_tasks *tasks, struct task_struct *task, const char *comm);

/**
 * kt_tasks_note_exit() - note that a thread has begun to exit
 * @tasks: the session's threads
 * @task: the thread
 *
 * Context: Any context but NMI.
 */
void kt_tasks_note_exit(struct kt_tasks *tasks, const struct task_struct *task);

/**
 * kt_tasks_check_exits() - note which threads are still inside do_exit(), where a thread can hang
 * @tasks: the session's threads
 *
 * Context: Process context, with kt_lock held.
 */
void kt_tasks_check_exits(struct kt_tasks *tasks);

/**
 * kt_tasks_read() - copy the table to userspace
 * @tasks: the session's threads
 * @to: the buffer
 * @count: how many entries to copy; at most the number in use
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -EFAULT.
 */
int kt_tasks_read(struct kt_tasks *tasks, struct kt_task __user *to, u32 count);

#endif
