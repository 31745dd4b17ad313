// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting for a lock that is held while the kernel is patched, which can take minutes.
 * mutex_lock() would make the waiter a hung task, and a kernel may be set to panic at one.
 */
#include <linux/atomic.h>
#include <linux/sched.h>

#include "lock.h"

DEFINE_MUTEX(kt_lock);

/* Waiters with a signal pending. The mutex does not queue them, so they try at each tick. */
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
