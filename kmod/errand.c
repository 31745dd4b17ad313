// SPDX-License-Identifier: GPL-2.0-only
/*
 * For calls in which the kernel must not run out of memory. A probe on an ftrace site needs
 * some even to be removed, and without it the kernel warns and keeps the probe. Our caller
 * may be denied it, as a victim of the OOM killer. A kernel thread's small allocations wait.
 */
#include <linux/completion.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "errand.h"

struct kt_errand {
	struct work_struct work;
	struct completion done;
	int (*run)(void *data);
	void *data;
	int result;
};

static struct workqueue_struct *queue;

static void kt_errand_work(struct work_struct *work)
{
	struct kt_errand *errand = container_of(work, struct kt_errand, work);

	errand->result = errand->run(errand->data);
	complete(&errand->done);
}

int kt_errand(int (*run)(void *data), void *data)
{
	struct kt_errand errand = { .run = run, .data = data };

	init_completion(&errand.done);
	INIT_WORK_ONSTACK(&errand.work, kt_errand_work);
	/* Lockdep learns of this wait as it would from flush_work(). */
	lock_map_acquire(&errand.work.lockdep_map);
	lock_map_release(&errand.work.lockdep_map);
	queue_work(queue, &errand.work);
	/* The thread may be busy for long, and we must not pass for a hung task. */
	wait_for_completion_state(&errand.done, TASK_IDLE);
	destroy_work_on_stack(&errand.work);
	return errand.result;
}

int kt_errand_init(void)
{
	queue = alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	return queue ? 0 : -ENOMEM;
}

void kt_errand_exit(void)
{
	destroy_workqueue(queue);
}
