// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "record/processes.h"

int kt_processes_get(struct kt_processes *processes, const u32 *pids, u32 count)
{
	rcu_read_lock();
	for (processes->count = 0; processes->count < count;) {
		struct task_struct *task;
		struct pid *pid;

		task = pid_task(find_vpid(pids[processes->count]), PIDTYPE_PID);
		pid = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
		if (!pid)
			break;
		processes->pids[processes->count++] = pid;
	}
	rcu_read_unlock();

	if (processes->count == count)
		return 0;
	kt_processes_put(processes);
	return -ESRCH;
}

void kt_processes_copy(struct kt_processes *to, const struct kt_processes *from)
{
	*to = *from;
	for (u32 i = 0; i < to->count; i++)
		get_pid(to->pids[i]);
}

void kt_processes_put(struct kt_processes *processes)
{
	while (processes->count)
		put_pid(processes->pids[--processes->count]);
}

void kt_processes_number(const struct kt_processes *processes, struct pid_namespace *ns,
			 u32 pids[KT_MAX_PIDS])
{
	for (u32 i = 0; i < KT_MAX_PIDS; i++)
		pids[i] = i < processes->count ? pid_nr_ns(processes->pids[i], ns) : 0;
}

bool kt_processes_contain(const struct kt_processes *processes, struct task_struct *task)
{
	for (u32 i = 0; i < processes->count; i++) {
		if (processes->pids[i] == task_tgid(task))
			return true;
	}
	return false;
}
