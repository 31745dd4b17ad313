/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DESC_H
#define KT_DESC_H

#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include <ktracer/abi.h>

/* A whole page, because userspace maps it; static, to save the writer a load. */
union kt_desc_page {
	struct kt_desc desc;
	u8 bytes[PAGE_SIZE];
};

extern union kt_desc_page kt_desc_page;
static struct kt_desc *const kt_desc = &kt_desc_page.desc;

/*
 * Guards the descriptor and all that it leads to. Locks nest in this order:
 * kt_lock, then mmap_lock or the CPU hotplug lock, then kt_rings_lock.
 */
extern struct mutex kt_lock;

/*
 * For a lock that is held while the kernel is patched, which can take minutes. mutex_lock()
 * would make the waiter a hung task, and the kernel may be set to panic at one.
 */
static inline void kt_mutex_lock(struct mutex *lock)
{
	while (mutex_lock_interruptible(lock))
		schedule_timeout_idle(1);
}

void kt_desc_init(void);
void kt_desc_publish(enum kt_region_id id, const void *addr, size_t size);
int kt_desc_map(struct vm_area_struct *vma);

static inline enum kt_state kt_state(void)
{
	return READ_ONCE(kt_desc->status.state);
}

#endif
