// SPDX-License-Identifier: GPL-2.0-only
/* Ending the recording at an event, so that what led to it is kept. */
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/panic_notifier.h>
#include <linux/uaccess.h>

#include "clock.h"
#include "freeze.h"

bool kt_freeze_begin(void)
{
	return cmpxchg(&kt_desc->status.state, KT_STATE_ON, KT_STATE_FROZEN) == KT_STATE_ON;
}

void kt_freeze_end(enum kt_end reason, unsigned long function)
{
	struct kt_trace *trace = &kt_desc->trace;

	trace->end_time = kt_clock_now();
	trace->end_function = function;
	trace->end_cpu = raw_smp_processor_id();
	trace->end_reason = reason;
	WRITE_ONCE(kt_desc->status.unread, 1);
}

/* The kernel may be dying, so @task is read without trusting the pointer. */
static void kt_freeze_name_subject(const struct task_struct *task, unsigned long addr)
{
	struct kt_subject subject = { .addr = addr };

	if (!task || get_kernel_nofault(subject.tid, (const u32 *)&task->pid) ||
	    get_kernel_nofault(subject.pid, (const u32 *)&task->tgid) ||
	    copy_from_kernel_nofault(subject.comm, task->comm, sizeof(subject.comm) - 1))
		return;
	kt_desc->trace.end_subject = subject;
}

void kt_freeze_about(enum kt_end reason, unsigned long function, const struct task_struct *task,
		     unsigned long addr)
{
	unsigned long flags;
	u64 before;

	/* Masked like a writer, so that control waits for us as for one. */
	raw_local_irq_save(flags);
	/* Once the trace is frozen, calls on other CPUs return unrecorded. */
	before = kt_state() == KT_STATE_ON ? kt_clock_now() : 0;
	if (kt_freeze_begin()) {
		kt_desc->trace.last_open_time = before;
		kt_freeze_name_subject(task, addr);
		kt_freeze_end(reason, function);
	}
	raw_local_irq_restore(flags);
}

void kt_freeze(enum kt_end reason, unsigned long function)
{
	kt_freeze_about(reason, function, NULL, 0);
}

static int kt_freeze_at_die(struct notifier_block *block, unsigned long event, void *args)
{
	if (event == DIE_OOPS)
		kt_freeze_about(KT_END_OOPS, 0, current, 0);
	return NOTIFY_DONE;
}

static int kt_freeze_at_panic(struct notifier_block *block, unsigned long event, void *message)
{
	kt_freeze_about(KT_END_PANIC, 0, current, 0);
	return NOTIFY_DONE;
}

static struct notifier_block die_block = {
	.notifier_call = kt_freeze_at_die,
	.priority = INT_MAX - 1,
};

static union {
	struct notifier_block block;
	struct kt_anchor anchor;
} panic_hook = { .block = {
			 .notifier_call = kt_freeze_at_panic,
			 .priority = INT_MAX,
		 } };

int kt_freeze_init(void)
{
	int err;

	BUILD_BUG_ON(sizeof(panic_hook.block) > offsetof(struct kt_anchor, magic));
	panic_hook.anchor.magic = KT_MAGIC;
	panic_hook.anchor.desc = (unsigned long)kt_desc;

	err = register_die_notifier(&die_block);
	if (err)
		return err;
	err = atomic_notifier_chain_register(&panic_notifier_list, &panic_hook.block);
	if (err)
		unregister_die_notifier(&die_block);
	return err;
}

void kt_freeze_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_hook.block);
	unregister_die_notifier(&die_block);
}
