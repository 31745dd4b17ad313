/* SPDX-License-Identifier: GPL-2.0-only */
/* x86 definitions for arch/arch.h, which describes them. */
#ifndef KT_ARCH_X86_H
#define KT_ARCH_X86_H

#include <linux/jump_label.h>
#include <linux/ptrace.h>
#include <linux/timex.h>

#include "arch/common.h"

#define KT_ARCH_ARGS 6
#define KT_ARCH_SHORT_RECORDS true
/*
 * A kprobe at an entry runs from ftrace, whose share is already counted by its recursion bits. So
 * there is nothing more to subtract from the preempt count.
 */
#define KT_ARCH_KPROBE_DEPTH 0
#define KT_ARCH_CALLSITE_SHIFT 0
/*
 * A kprobe would be skipped if the watchdog had interrupted another kprobe's handler, so stop
 * events are hooked with ftrace.
 */
#define KT_ARCH_STOP_EVENT_HOOK KT_STOP_EVENTS_BY_FTRACE

DECLARE_STATIC_KEY_FALSE(kt_cr4_traps);

/* This address is within the patch site, whether or not an ENDBR precedes the site. */
static inline unsigned long kt_arch_site(unsigned long entry)
{
	return entry + 4;
}

/*
 * This emits no code. It makes the compiler leave the arguments of ftrace's callback in the registers
 * that they arrived in, which it would otherwise spend three instructions on vacating.
 */
#define kt_arch_keep_registers(ip, parent_ip, fregs) asm("" : : "D"(ip), "S"(parent_ip), "c"(fregs))

static __always_inline u64 kt_arch_counter(void)
{
	return rdtsc();
}

static __always_inline u64 kt_arch_counter_ordered(void)
{
	return rdtsc_ordered();
}

static __always_inline unsigned long kt_arch_arg(const void *saved, unsigned int n)
{
	const struct pt_regs *regs = saved;

	switch (n) {
	case 0:
		return regs->di;
	case 1:
		return regs->si;
	case 2:
		return regs->dx;
	case 3:
		return regs->cx;
	case 4:
		return regs->r8;
	default:
		return regs->r9;
	}
}

static __always_inline unsigned long kt_arch_caller(unsigned long addr)
{
	return addr;
}

static __always_inline unsigned long kt_arch_psr(unsigned long irq_flags)
{
	return irq_flags;
}

static __always_inline u32 kt_arch_aux(unsigned long irq_flags)
{
	return static_branch_unlikely(&kt_cr4_traps) ? 0 : native_read_cr4();
}

static __always_inline unsigned long kt_arch_return_value(const struct pt_regs *regs)
{
	return regs->ax;
}

static __always_inline unsigned long kt_arch_kprobe_caller(const struct pt_regs *regs)
{
	return READ_ONCE_NOCHECK(*(const unsigned long *)regs->sp);
}

static __always_inline unsigned long kt_arch_kprobe_psr(const struct pt_regs *regs)
{
	return regs->flags;
}

static __always_inline u32 kt_arch_kprobe_aux(const struct pt_regs *regs)
{
	return kt_arch_aux(regs->flags);
}

#endif
