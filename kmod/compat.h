/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels, told by feature and never by version. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/trace_recursion.h>

#ifdef CONFIG_DYNAMIC_FTRACE
/* Accessors came with the opaque ftrace_regs. */
#ifdef arch_ftrace_regs
#define kt_ftrace_pt_regs(fregs) (&arch_ftrace_regs(fregs)->regs)
#else
#define kt_ftrace_pt_regs(fregs) (&(fregs)->regs)
#endif
#endif

/* vm_flags became const when per-VMA locks brought VM_FLAGS_CLEAR. */
static inline void kt_vma_forbid_write(struct vm_area_struct *vma)
{
#ifdef VM_FLAGS_CLEAR
	*(vm_flags_t *)&vma->vm_flags &= ~VM_MAYWRITE;
#else
	vma->vm_flags &= ~VM_MAYWRITE;
#endif
}

#endif
