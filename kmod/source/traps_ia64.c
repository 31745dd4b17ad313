// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where ia64's traps show. A kind is the entry in the vector table. The C handlers
 * of faults can take no kprobe, so most are seen by the signal that they send.
 */
#include <linux/kdebug.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include <asm/hw_irq.h>
#include <asm/irq_regs.h>

#include "source/traps_arch.h"

enum {
	BREAK = 11,
	IARGHT = 22,
	DARGHT,
	GEXCP,
	NATC = 26,
	DEBUG_FAULT = 29,
	UNALIGN,
	UDREF,
	TBTRP = 35,
	SSTRP,
};

#define SIGNALLED                                                                             \
	(BIT(BREAK) | BIT(IARGHT) | BIT(DARGHT) | BIT(NATC) | BIT(DEBUG_FAULT) | BIT(UDREF) | \
	 BIT(TBTRP) | BIT(SSTRP) | BIT(KT_TRAP_DIVERR))

static void kt_user_trap(u32 kind, unsigned long detail)
{
	kt_trap(kind, detail, task_pt_regs(current), 0);
}

/* get_user_pages() passes no registers. */
static void kt_at_page_fault(const void *args)
{
	struct pt_regs *regs = (struct pt_regs *)kt_arch_arg(args, 3);

	if (regs && !(kt_arch_arg(args, 2) & FAULT_FLAG_TRIED))
		kt_trap(KT_TRAP_PGFLT, kt_arch_arg(args, 1), regs, 0);
}

static void kt_at_unaligned(const void *args)
{
	kt_trap(UNALIGN, kt_arch_arg(args, 0), (struct pt_regs *)kt_arch_arg(args, 1), 0);
}

/* An illegal operation in the kernel is an oops, so this one comes from user mode. */
static void kt_at_illegal(const void *args)
{
	kt_user_trap(GEXCP, 0);
}

static void kt_at_signal(const void *args)
{
	if ((int)kt_arch_arg(args, 0) == SIGILL)
		kt_user_trap(GEXCP, 0);
}

/*
 * The arguments are force_sig_fault()'s. For a break, the fourth is the break's number and there is
 * no ISR. For some faults, the fourth is their vector.
 */
static void kt_at_fault_signal(const void *args)
{
	int signal = kt_arch_arg(args, 0), code = kt_arch_arg(args, 1);
	unsigned long address = kt_arch_arg(args, 2), isr = kt_arch_arg(args, 5);
	u32 number = kt_arch_arg(args, 3);

	if (!(kt_arch_arg(args, 4) & __ISR_VALID)) {
		if (number)
			kt_user_trap(signal == SIGFPE && code == FPE_INTDIV ? KT_TRAP_DIVERR :
									      BREAK,
				     number);
	} else if (number == NATC || number == UDREF) {
		kt_user_trap(number, address);
	} else if (signal == SIGSEGV && code == SEGV_ACCERR) {
		kt_user_trap(isr & IA64_ISR_X ? IARGHT : DARGHT, address);
	} else if (signal == SIGSEGV) {
		kt_user_trap(KT_TRAP_PGFLT, address);
	} else if (signal == SIGTRAP && code == TRAP_TRACE) {
		kt_user_trap(SSTRP, 0);
	} else if (signal == SIGTRAP) {
		kt_user_trap(code == TRAP_BRANCH ? TBTRP : DEBUG_FAULT, 0);
	}
}

/* The number of a CPU's own interrupt is its vector. */
static void kt_at_irq(const void *args)
{
	u32 irq = kt_arch_arg(args, 0), kind = KT_TRAP_IRQ;

	if (irq == IA64_TIMER_VECTOR)
		kind = KT_TRAP_TIMER;
	else if (irq == IA64_IPI_VECTOR || irq == IA64_IPI_RESCHEDULE ||
		 irq == IA64_IPI_LOCAL_TLB_FLUSH)
		kind = KT_TRAP_IPI;
	kt_trap(kind, irq, get_irq_regs(), 0);
}

struct pt_regs *kt_arch_interrupted(void)
{
	return NULL;
}

#define FUNCTION(kinds, name, handler)                     \
	{                                                  \
		kinds, .function = name, .called = handler \
	}

struct kt_trap_source kt_arch_trap_sources[] = {
	FUNCTION(BIT(KT_TRAP_PGFLT), "handle_mm_fault", kt_at_page_fault),
	FUNCTION(BIT(UNALIGN), "ia64_handle_unaligned", kt_at_unaligned),
	FUNCTION(BIT(GEXCP), "ia64_illegal_op_fault", kt_at_illegal),
	FUNCTION(BIT(GEXCP), "force_sig", kt_at_signal),
	FUNCTION(SIGNALLED, "force_sig_fault", kt_at_fault_signal),
	FUNCTION(BIT(KT_TRAP_TIMER) | BIT(KT_TRAP_IPI) | BIT(KT_TRAP_IRQ), "generic_handle_irq",
		 kt_at_irq),
	FUNCTION(BIT(KT_TRAP_IPI), "kstat_incr_irq_this_cpu", kt_at_irq),
	{}
};

/* "break 0" sends the same signal as an illegal operation, so a notifier tells them apart. */
static int kt_at_break(struct notifier_block *block, unsigned long event, void *data)
{
	const struct die_args *args = data;

	if (event == DIE_BREAK && !args->err && user_mode(args->regs))
		kt_trap(BREAK, 0, args->regs, 0);
	return NOTIFY_DONE;
}
NOKPROBE_SYMBOL(kt_at_break);

static struct notifier_block breaks = { .notifier_call = kt_at_break };

u64 kt_arch_traps_hook(void)
{
	register_die_notifier(&breaks);
	return 0;
}

u64 kt_arch_traps_hidden(u64 unhooked)
{
	return 0;
}

void kt_arch_traps_unhook(void)
{
	unregister_die_notifier(&breaks);
}
