/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_LOCK_H
#define KT_LOCK_H

#include <linux/mutex.h>

/*
 * Guards the descriptor and all that it leads to. Locks nest in this order:
 * kt_lock, then mmap_lock or the CPU hotplug lock, then kt_rings_lock.
 */
extern struct mutex kt_lock;

/* As mutex_lock(), but a long wait does not pass for a hung task. */
void kt_mutex_lock(struct mutex *lock);
/* Lets those in that wait for kt_lock, and takes it again. */
void kt_lock_yield(void);

#endif
