/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's main lock. */
#ifndef KT_BASE_LOCK_H
#define KT_BASE_LOCK_H

#include <linux/mutex.h>

/*
 * Protects the sessions, the symbol tables and the probes. Locks nest in this order: a session's
 * ioctl mutex, kt_lock, mmap_lock or the CPU hotplug lock, and the mutex of a session's rings.
 */
extern struct mutex kt_lock;

/**
 * kt_mutex_lock() - lock a mutex without appearing as a hung task
 * @lock: a mutex that may be held while the kernel is patched, which can take minutes
 *
 * mutex_lock() sleeps uninterruptibly, and a kernel may be set to panic at a hung task. So this
 * function sleeps interruptibly, and retries after a signal.
 *
 * Context: Process context. May sleep.
 */
void kt_mutex_lock(struct mutex *lock);

/**
 * kt_lock_yield() - drop kt_lock so that its waiters can run, and take it again
 *
 * Context: Process context, with kt_lock held.
 */
void kt_lock_yield(void);

#endif
