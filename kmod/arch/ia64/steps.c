// SPDX-License-Identifier: GPL-2.0-only
/*
 * On ia64 a kprobe runs with interrupts enabled. If a softirq frees a task meanwhile,
 * kprobe_flush_task() clears the CPU's current kprobe. The kprobe code then ignores the trap
 * that follows its single step, and the kernel would run off the end of the copied bundle.
 */
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#include "arch/arch.h"
#include "arch/ia64/steps.h"

#define SINGLE_STEP_VECTOR 36
#define TEMPLATE_UNITS 0x1e
#define TEMPLATE_BBB 0x16

/* The CPU's latest kprobe that a softirq could interrupt. */
struct kt_step {
	unsigned long copy;
	unsigned long origin;
};

static DEFINE_PER_CPU(struct kt_step, kt_step);

static unsigned long rescued_steps;
module_param(rescued_steps, ulong, 0444);
MODULE_PARM_DESC(rescued_steps, "about how many single steps the kernel forgot (read only)");

/*
 * ftrace owns the first two bundles, and preserves the call's registers across them. A bundle
 * of branches gets no kprobe: after its single step, the trap's address would not be in the
 * copy, so kt_steps_rescue() could not recognize it.
 */
unsigned long kt_arch_kprobe_site(unsigned long entry)
{
	unsigned long site = entry + (IS_ENABLED(CONFIG_DYNAMIC_FTRACE) ? 2 * sizeof(bundle_t) : 0);
	u8 template;

	if (get_kernel_nofault(template, (u8 *)site))
		return 0;
	return (template & TEMPLATE_UNITS) == TEMPLATE_BBB ? 0 : site;
}

void kt_arch_kprobe_done(const struct kprobe *kprobe, const struct pt_regs *regs)
{
	if (!(regs->cr_ipsr & IA64_PSR_I) || in_interrupt())
		return;
	raw_cpu_ptr(&kt_step)->copy = (unsigned long)kprobe->ainsn.insn;
	raw_cpu_ptr(&kt_step)->origin = (unsigned long)kprobe->addr;
}
NOKPROBE_SYMBOL(kt_arch_kprobe_done);

/* This notifier sees only the traps that the kprobe code has not claimed. */
static int kt_steps_rescue(struct notifier_block *block, unsigned long event, void *data)
{
	const struct kt_step *step = raw_cpu_ptr(&kt_step);
	const struct die_args *args = data;

	if (event != DIE_FAULT || args->err != SINGLE_STEP_VECTOR || user_mode(args->regs) ||
	    args->regs->cr_iip != step->copy)
		return NOTIFY_DONE;

	args->regs->cr_iip = step->origin;
	ia64_psr(args->regs)->ss = 0;
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		preempt_count_dec();
	/* The count is only informative, so a lost increment does no harm. */
	data_race(rescued_steps++);
	return NOTIFY_STOP;
}
NOKPROBE_SYMBOL(kt_steps_rescue);

/* The other die notifiers may have kprobes on their code, so this notifier runs before them. */
static struct notifier_block rescuer = {
	.notifier_call = kt_steps_rescue,
	.priority = INT_MAX - 1,
};

/* The sessions that have hooks. kt_lock protects the count. */
static unsigned int users;

int kt_steps_init(void)
{
	int err = users ? 0 : register_die_notifier(&rescuer);

	if (!err)
		users++;
	return err;
}

void kt_steps_exit(void)
{
	if (!--users)
		unregister_die_notifier(&rescuer);
}
