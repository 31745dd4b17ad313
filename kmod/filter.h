/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FILTER_H
#define KT_FILTER_H

#include <linux/bitops.h>
#include <linux/jump_label.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include <ktracer/abi.h>

/* Processes, held by reference: a number may pass to another process. */
struct kt_processes {
	u32 count;
	struct pid *pids[KT_MAX_PIDS];
};

DECLARE_STATIC_KEY_FALSE(kt_filtering);
extern unsigned long *kt_chosen_pids;

int kt_filter_init(void);
void kt_filter_exit(void);

int kt_processes_get(struct kt_processes *processes, const u32 *pids, u32 count);
void kt_processes_put(struct kt_processes *processes);

void kt_filter_apply(const struct kt_processes *processes, bool children);
void kt_filter_fork(const struct task_struct *child);

static __always_inline bool kt_filter_rejects(void)
{
	return static_branch_unlikely(&kt_filtering) &&
	       !(arch_test_bit((u32)current->tgid, kt_chosen_pids) && in_task());
}

#endif
