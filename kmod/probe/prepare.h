/* SPDX-License-Identifier: GPL-2.0-only */
/* What an architecture needs for as long as hooks are installed. Only ia64 needs anything. */
#ifndef KT_PROBE_PREPARE_H
#define KT_PROBE_PREPARE_H

#include <linux/types.h>

#ifdef CONFIG_IA64
/**
 * kt_probes_prepare() - get ready for hooks
 * @for_ftrace: ftrace callbacks will read arguments
 * @for_kprobes: kprobe handlers will read arguments
 * @failed: is called, in any context, if a handler cannot find its call's arguments
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_probes_prepare(bool for_ftrace, bool for_kprobes, void (*failed)(void));

/**
 * kt_probes_release() - undo kt_probes_prepare(), after the hooks are gone
 *
 * Context: Process context, with kt_lock held.
 */
void kt_probes_release(void);

#else
static inline int kt_probes_prepare(bool for_ftrace, bool for_kprobes, void (*failed)(void))
{
	return 0;
}

static inline void kt_probes_release(void)
{
}
#endif

#endif
