/* SPDX-License-Identifier: GPL-2.0-only */
/* The process filter: which processes are traced, and which readers are hidden from the trace. */
#ifndef KT_RECORD_FILTER_H
#define KT_RECORD_FILTER_H

#include <linux/bitops.h>
#include <linux/jump_label.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "record/processes.h"

/**
 * struct kt_filter - the state of the process filter
 * @traced: a bit for each process number, set if the process is traced
 * @hidden: a bit for each process number, set if the process is a reader
 * @by_pid: only the processes in @traced are recorded
 * @with_interrupts: the calls of interrupts that land on the processes in @traced are recorded too
 * @inherit: a child is traced if its parent is
 * @lock: keeps kt_filter_fork() and kt_filter_apply() from deciding on a child at the same time
 * @readers: a list of struct kt_reader; kt_lock protects it
 */
struct kt_filter {
	unsigned long *traced;
	unsigned long *hidden;
	bool by_pid;
	bool with_interrupts;
	bool inherit;
	raw_spinlock_t lock ____cacheline_aligned;
	struct list_head readers;
};

/* A process whose own calls are left out, so that it does not overwrite the records that it reads. */
struct kt_reader;

extern struct kt_filter kt_filter;
/* The first key is enabled if the filter can reject anything, and the second if it hides readers. */
DECLARE_STATIC_KEY_FALSE(kt_filtering);
DECLARE_STATIC_KEY_FALSE(kt_hiding);

/**
 * kt_filter_init() - allocate the bitmaps
 *
 * Context: Module init.
 * Return: 0 or -ENOMEM.
 */
int kt_filter_init(void);

/**
 * kt_filter_exit() - free the bitmaps
 *
 * Context: Module exit.
 */
void kt_filter_exit(void);

/**
 * kt_filter_apply() - decide for each living process whether it is traced
 * @processes: the processes to trace; an empty set traces all
 * @children: also trace the descendants of @processes
 *
 * Forks must already reach kt_filter_fork(), which decides for each later process.
 *
 * Context: Process context, with kt_lock held.
 * Return: How many of @processes are alive.
 */
u32 kt_filter_apply(const struct kt_processes *processes, bool children);

/**
 * kt_filter_fork() - decide whether a new process is traced
 * @child: a new thread or process
 *
 * Context: The parent's context. Does not sleep.
 */
void kt_filter_fork(const struct task_struct *child);

/**
 * kt_filter_add_reader() - hide the current process
 *
 * Context: Process context, with kt_lock held.
 * Return: A handle for kt_filter_remove_reader(), or NULL if memory is short.
 */
struct kt_reader *kt_filter_add_reader(void);

/**
 * kt_filter_remove_reader() - stop hiding a process, unless it has another handle
 * @reader: the handle, which is freed
 *
 * Context: Process context, with kt_lock held.
 */
void kt_filter_remove_reader(struct kt_reader *reader);

/**
 * kt_filter_has_readers() - test whether any process is hidden
 *
 * Context: Process context, with kt_lock held.
 * Return: True if a process is hidden.
 */
bool kt_filter_has_readers(void);

static __always_inline bool kt_filter_rejects_in(bool any_context)
{
	if (!static_branch_unlikely(&kt_filtering))
		return false;
	if (static_branch_unlikely(&kt_hiding)) {
		if (arch_test_bit((u32)current->tgid, kt_filter.hidden) && in_task())
			return true;
		if (!kt_filter.by_pid)
			return false;
	}
	return !(arch_test_bit((u32)current->tgid, kt_filter.traced) &&
		 (any_context || in_task() || kt_filter.with_interrupts));
}

/*
 * These two macros run in any context. The calls that an interrupt makes belong to no process, so a
 * PID filter rejects them. The interrupt itself, as a trap, is charged to the interrupted process.
 */
#define kt_filter_rejects() kt_filter_rejects_in(false)
#define kt_filter_rejects_trap() kt_filter_rejects_in(true)

#endif
