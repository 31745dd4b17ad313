/* SPDX-License-Identifier: GPL-2.0-only */
/* The preempt count of the hooked code, without what the probe mechanisms have added to it. */
#ifndef KT_PROBE_PREEMPT_H
#define KT_PROBE_PREEMPT_H

#include <linux/preempt.h>
#include <linux/sched.h>

/* ftrace's recursion bits. ftrace has disabled preemption once for each bit that is set. */
static __always_inline unsigned long kt_ftrace_recursion(void)
{
#if defined(CONFIG_FUNCTION_TRACER) && defined(CONFIG_PREEMPT_COUNT)
	return current->trace_recursion;
#else
	return 0;
#endif
}

/* The preempt count, with the softirq count, which a real-time kernel keeps in the task. */
static __always_inline u32 kt_preempt_count(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return preempt_count() | softirq_count();
	return preempt_count();
}

/**
 * kt_hooked_preempt_count() - get the preempt count without ftrace's share
 *
 * ftrace sets a recursion bit when it dispatches to several tracers, or to a kprobe.
 *
 * Context: A probe's handler, in any context.
 * Return: The count.
 */
u32 kt_hooked_preempt_count(void);

#endif
