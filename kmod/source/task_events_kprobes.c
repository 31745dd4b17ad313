// SPDX-License-Identifier: GPL-2.0-only
/*
 * For a kernel without tracepoints. These functions run only in a task's own
 * context, where no other kprobe can be running, so none of their calls is missed.
 */
#include <linux/kprobes.h>
#include <linux/sched.h>

#include "arch/arch.h"
#include "probe/kprobe.h"
#include "source/task_events.h"

enum { FORK, RENAME, EXEC, EXIT, EVENTS };

static const char *const functions[EVENTS] = {
	[FORK] = "wake_up_new_task",
	[RENAME] = "__set_task_comm",
	[EXEC] = "setup_new_exec", /* the rename before it may have been inlined */
	[EXIT] = "exit_files",
};

static struct {
	struct kt_kprobe events[EVENTS];
	int count; /* how many of @events are attached */
} probes;

static int kt_task_event_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const void *args = kt_arch_kprobe_args(regs);
	struct task_struct *task = (void *)kt_arch_arg(args, 0);
	unsigned long flags;

	if (!task)
		goto out;
	/*
	 * Our callees may be probed, and the kernel handles only two nested kprobes. So mask
	 * interrupts, whose handlers could add a third.
	 */
	raw_local_irq_save(flags);
	if (kprobe == &probes.events[FORK].kprobe)
		kt_task_forked(task);
	else if (kprobe == &probes.events[RENAME].kprobe)
		kt_task_renamed(task, (const char *)kt_arch_arg(args, 1));
	else if (kprobe == &probes.events[EXEC].kprobe)
		kt_task_renamed(current, current->comm);
	else
		kt_task_exiting(task);
	raw_local_irq_restore(flags);
out:
	kt_arch_kprobe_done(kprobe, regs);
	return 0;
}
NOKPROBE_SYMBOL(kt_task_event_hit);

int kt_task_events_hook(void)
{
	while (probes.count < EVENTS) {
		struct kt_kprobe *probe = &probes.events[probes.count];
		int err;

		*probe = KT_KPROBE(0, kt_task_event_hit);
		probe->kprobe.symbol_name = functions[probes.count];
		err = kt_kprobe_attach(probe);
		if (err) {
			kt_task_events_unhook();
			return err;
		}
		probes.count++;
	}
	return 0;
}

void kt_task_events_unhook(void)
{
	struct kprobe *attached[EVENTS];

	for (int i = 0; i < probes.count; i++)
		attached[i] = &probes.events[i].kprobe;
	if (probes.count)
		kt_kprobes_detach(attached, probes.count);
	probes.count = 0;
}

int kt_task_events_init(void)
{
	return 0;
}
