/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of the current kernel stack is left, and where that stack ends. */
#ifndef KT_PROBE_STACK_BOUNDS_H
#define KT_PROBE_STACK_BOUNDS_H

#include <linux/percpu.h>
#include <linux/pgtable.h>
#include <linux/sched/task_stack.h>

/* Each wrapped level takes stack, so wrapping stops while this much is still left for the kernel. */
#define KT_STACK_RESERVE (THREAD_SIZE * 3 / 8)
#define KT_STACK_EXTRA_RESERVE (THREAD_SIZE / 8)

/* The end of this CPU's interrupt stack, which softirqs use too; or 0 if it is not known. */
DECLARE_PER_CPU(unsigned long, kt_irq_stack_top);

static __always_inline bool kt_task_stack_has_space(unsigned long sp)
{
	return sp - (unsigned long)current->stack - KT_STACK_RESERVE <
	       THREAD_SIZE - KT_STACK_RESERVE;
}

/* The bytes of the interrupt stack from @sp up. The caller must stay on its CPU. */
static __always_inline unsigned long kt_irq_stack_used(unsigned long sp)
{
	return raw_cpu_read(kt_irq_stack_top) - sp;
}

static __always_inline bool kt_irq_stack_has_space(unsigned long sp)
{
	return kt_irq_stack_used(sp) < IRQ_STACK_SIZE - KT_STACK_RESERVE;
}

/* x86-64 reports a stack overflow on the double-fault stack, although it is in a task's context. */
static inline bool kt_is_exception_stack(unsigned long sp)
{
#ifdef CONFIG_X86_64
	return sp - CPU_ENTRY_AREA_BASE < P4D_SIZE;
#else
	return false;
#endif
}

/*
 * In a context switch, x86-64 changes the stack before it changes the current task. In a task's context,
 * any stack but those for interrupts and exceptions is therefore some task's, and is aligned to its size.
 */
static inline bool kt_next_task_stack_has_space(unsigned long sp, unsigned long reserve)
{
	return IS_ENABLED(CONFIG_X86_64) && in_task() && raw_cpu_read(kt_irq_stack_top) &&
	       kt_irq_stack_used(sp) > IRQ_STACK_SIZE && !kt_is_exception_stack(sp) &&
	       sp % THREAD_SIZE >= reserve;
}

/**
 * kt_stack_bounds_init() - find the interrupt stack of each CPU, now and when it comes online
 *
 * Context: Process context. May sleep.
 * Return: 0, or a negative error code.
 */
int kt_stack_bounds_init(void);

/**
 * kt_stack_bounds_exit() - undo kt_stack_bounds_init()
 *
 * Context: Process context. May sleep.
 */
void kt_stack_bounds_exit(void);

#endif
