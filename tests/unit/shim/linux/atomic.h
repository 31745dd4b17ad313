/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's header as kmod/ring.h needs in userspace. */
#ifndef KT_SHIM_ATOMIC_H
#define KT_SHIM_ATOMIC_H

#include "base/base.h"

#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#define smp_store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* Atomic against signals, as the kernel's is against interrupts. */
#ifdef __x86_64__
#define cmpxchg_local(place, old, new)                                   \
	({                                                               \
		u64 found_ = (old);                                      \
		__asm__ volatile("cmpxchgq %2, %1"                       \
				 : "+a"(found_), "+m"(*(place))          \
				 : "r"((u64)(new))                       \
				 : "memory");                            \
		found_;                                                  \
	})
#else
#define cmpxchg_local __sync_val_compare_and_swap
#endif

#endif
