// SPDX-License-Identifier: GPL-2.0-only
#include <linux/atomic.h>
#include <linux/sched.h>

#include "base/lock.h"

DEFINE_MUTEX(kt_lock);

/* The mutex does not queue a waiter that has a signal pending, so such a waiter polls. */
static atomic_t pollers;

void kt_mutex_lock(struct mutex *lock)
{
	if (!mutex_lock_interruptible(lock))
		return;
	atomic_inc(&pollers);
	while (mutex_lock_interruptible(lock))
		schedule_timeout_idle(1);
	atomic_dec(&pollers);
}

void kt_lock_yield(void)
{
	mutex_unlock(&kt_lock);
	if (atomic_read(&pollers))
		schedule_timeout_idle(2);
	cond_resched();
	kt_mutex_lock(&kt_lock);
}
