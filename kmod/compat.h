/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels, told by feature and never by version. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include <linux/ftrace.h>

/* Accessors came with the opaque ftrace_regs. */
#ifdef arch_ftrace_regs
#define kt_ftrace_pt_regs(fregs) (&arch_ftrace_regs(fregs)->regs)
#else
#define kt_ftrace_pt_regs(fregs) (&(fregs)->regs)
#endif

#endif
