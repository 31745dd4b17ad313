// SPDX-License-Identifier: GPL-2.0-only
#include <linux/completion.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "base/worker.h"

struct kt_job {
	struct work_struct work;
	struct completion done;
	int (*function)(void *data);
	void *data;
	int result;
};

static struct workqueue_struct *queue;

static void kt_worker_run(struct work_struct *work)
{
	struct kt_job *job = container_of(work, struct kt_job, work);

	job->result = job->function(job->data);
	complete(&job->done);
}

int kt_run_in_worker(int (*function)(void *data), void *data)
{
	struct kt_job job = { .function = function, .data = data };

	init_completion(&job.done);
	INIT_WORK_ONSTACK(&job.work, kt_worker_run);
	/* Tell lockdep of this wait, as would flush_work(). */
	lock_map_acquire(&job.work.lockdep_map);
	lock_map_release(&job.work.lockdep_map);
	queue_work(queue, &job.work);
	/* The job may take long, and an idle sleep is not reported as a hung task. */
	wait_for_completion_state(&job.done, TASK_IDLE);
	destroy_work_on_stack(&job.work);
	return job.result;
}

int kt_worker_init(void)
{
	queue = alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	return queue ? 0 : -ENOMEM;
}

void kt_worker_exit(void)
{
	destroy_workqueue(queue);
}
