/* SPDX-License-Identifier: GPL-2.0-only */
/* What the writer needs from the processor. All of it is inline and untraced. */
#ifndef KT_ARCH_H
#define KT_ARCH_H

#include <linux/jump_label.h>
#include <linux/ptrace.h>
#include <linux/timex.h>

#include <ktracer/abi.h>

#define KT_ARCH_ARGS 6

DECLARE_STATIC_KEY_FALSE(kt_cr4_traps);

void kt_arch_init(struct kt_system *system);
/* 0 unless the counter is steady and agrees across CPUs. */
u64 kt_arch_counter_hz(void);
bool kt_arch_in_image(unsigned long addr);

static __always_inline u64 kt_arch_counter(void)
{
	return rdtsc();
}

static __always_inline u64 kt_arch_counter_ordered(void)
{
	return rdtsc_ordered();
}

static __always_inline u32 kt_arch_aux(void)
{
	return native_read_cr4();
}

static __always_inline u32 kt_arch_aux_cheap(void)
{
	return static_branch_unlikely(&kt_cr4_traps) ? 0 : kt_arch_aux();
}

static __always_inline unsigned long kt_arch_arg(const struct pt_regs *regs, unsigned int n)
{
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

static __always_inline unsigned long kt_arch_sp(const struct pt_regs *regs)
{
	return regs->sp;
}

static __always_inline unsigned long kt_arch_kprobe_caller(const struct pt_regs *regs)
{
	return READ_ONCE_NOCHECK(*(const unsigned long *)regs->sp);
}

static __always_inline unsigned long kt_arch_kprobe_psr(const struct pt_regs *regs)
{
	return regs->flags;
}

#endif
