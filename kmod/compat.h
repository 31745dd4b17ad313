/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels, told by feature and never by version. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include <linux/atomic.h>
#include <linux/ftrace.h>

/* Accessors came with the opaque ftrace_regs. */
#ifdef arch_ftrace_regs
#define kt_ftrace_pt_regs(fregs) (&arch_ftrace_regs(fregs)->regs)
#else
#define kt_ftrace_pt_regs(fregs) (&(fregs)->regs)
#endif

#if !defined(try_cmpxchg_local) && defined(__raw_try_cmpxchg)
#define try_cmpxchg_local(ptr, old, new) __raw_try_cmpxchg(ptr, old, new, sizeof(*(ptr)), "")
#elif !defined(try_cmpxchg_local)
static __always_inline bool try_cmpxchg_local(u64 *ptr, u64 *old, u64 new)
{
	u64 wanted = *old;

	*old = cmpxchg_local(ptr, wanted, new);
	return *old == wanted;
}
#endif

#endif
