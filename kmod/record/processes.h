/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of processes. It holds references, because a number may be reused for another process. */
#ifndef KT_RECORD_PROCESSES_H
#define KT_RECORD_PROCESSES_H

#include <linux/pid.h>

#include <ktracer/abi.h>

struct kt_processes {
	u32 count;
	struct pid *pids[KT_MAX_PIDS];
};

/**
 * kt_processes_get() - look up processes
 * @processes: an empty set, which stays empty after a failure
 * @pids: numbers in the caller's namespace; a thread's number stands for its process
 * @count: the length of @pids, at most KT_MAX_PIDS
 *
 * Context: Process context.
 * Return: 0 or -ESRCH.
 */
int kt_processes_get(struct kt_processes *processes, const u32 *pids, u32 count);

/**
 * kt_processes_copy() - copy a set, with references of its own
 * @to: an empty set
 * @from: the original
 *
 * Context: Process context.
 */
void kt_processes_copy(struct kt_processes *to, const struct kt_processes *from);

/**
 * kt_processes_put() - drop the references, and leave the set empty
 * @processes: the set
 *
 * Context: Process context.
 */
void kt_processes_put(struct kt_processes *processes);

/**
 * kt_processes_number() - get the processes' numbers
 * @processes: the set
 * @ns: the namespace
 * @pids: gets each number, or 0 for a process outside the namespace
 *
 * Context: Process context.
 */
void kt_processes_number(const struct kt_processes *processes, struct pid_namespace *ns,
			 u32 pids[KT_MAX_PIDS]);

/**
 * kt_processes_contain() - test whether a thread's process is in a set
 * @processes: the set
 * @task: the thread
 *
 * Context: Any context, with the RCU read lock held.
 * Return: True if the process is in the set.
 */
bool kt_processes_contain(const struct kt_processes *processes, struct task_struct *task);

#endif
