/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_TASKS_H
#define KT_TASKS_H

#include <ktracer/abi.h>

struct kt_task_table;
struct task_struct;

struct kt_task_table *kt_task_table_create(u32 records);
void kt_task_table_destroy(struct kt_task_table *table);

/* These two need following to have stopped. NULL frees the table. */
void kt_tasks_replace(struct kt_task_table *table);
void kt_tasks_wipe(void);

void kt_tasks_forked(struct task_struct *task);
void kt_tasks_note(struct task_struct *task, const char *comm);
void kt_tasks_exited(const struct task_struct *task);

/* Notes which threads are still inside do_exit(), where one can hang. Under kt_lock. */
void kt_tasks_check_exits(void);

void kt_tasks_follow(void);
void kt_tasks_unfollow(void);
int kt_tasks_read(struct kt_task __user *to, u32 count);

#endif
