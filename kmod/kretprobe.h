/* SPDX-License-Identifier: GPL-2.0-only */
/* Hooking the return of a function whose entry has one of our kprobes. */
#ifndef KT_KRETPROBE_H
#define KT_KRETPROBE_H

#include <linux/kprobes.h>

#include "watch.h"

/* Allocates the pools of open calls, unless they exist. Under kt_lock. */
int kt_kretprobes_need(void);
/*
 * These two unregister the pools, once the kprobes are gone, and need kt_lock. The kernel
 * frees a pool only when its last open call has returned, which a sleeping daemon can
 * put off for good. So the first keeps the pools for the next install if calls are open.
 */
void kt_kretprobes_release_if_idle(void);
void kt_kretprobes_release(void);

/* Stands in for kt_watch_enter() in the handler of the kprobe at the function's entry. */
void kt_kretprobe_enter(const struct kt_watch *watch, const struct kt_call *call,
			struct pt_regs *regs);

#endif
