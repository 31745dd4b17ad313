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
DECLARE_STATIC_KEY_FALSE(kt_hiding);
extern unsigned long *kt_chosen_pids, *kt_hidden_pids;
extern bool kt_choosing, kt_choosing_interrupts;

int kt_filter_init(void);
void kt_filter_exit(void);

int kt_processes_get(struct kt_processes *processes, const u32 *pids, u32 count);
void kt_processes_copy(struct kt_processes *to, const struct kt_processes *from);
void kt_processes_put(struct kt_processes *processes);
/* Their numbers in the namespace, or 0 for a process outside of it. */
void kt_processes_number(const struct kt_processes *processes, struct pid_namespace *ns,
			 u32 pids[KT_MAX_PIDS]);

void kt_filter_apply(const struct kt_processes *processes, bool children);
void kt_filter_fork(const struct task_struct *child);

/* A process whose own calls are left out, so that it does not overwrite what it reads. */
struct kt_reader;

/* These three need kt_lock. The first hides the current process, or returns NULL. */
struct kt_reader *kt_filter_add_reader(void);
void kt_filter_remove_reader(struct kt_reader *reader);
bool kt_filter_has_readers(void);

/* An interrupt's calls belong to no process, but the interrupt itself is charged to one. */
static __always_inline bool kt_filter_rejects_in(bool any_context)
{
	if (!static_branch_unlikely(&kt_filtering))
		return false;
	if (static_branch_unlikely(&kt_hiding)) {
		if (arch_test_bit((u32)current->tgid, kt_hidden_pids) && in_task())
			return true;
		if (!kt_choosing)
			return false;
	}
	return !(arch_test_bit((u32)current->tgid, kt_chosen_pids) &&
		 (any_context || in_task() || kt_choosing_interrupts));
}

#define kt_filter_rejects() kt_filter_rejects_in(false)
#define kt_filter_rejects_trap() kt_filter_rejects_in(true)

#endif
