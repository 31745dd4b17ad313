/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's header as kmod/ring/ring.h needs in userspace. */
#ifndef KT_SHIM_ATOMIC_H
#define KT_SHIM_ATOMIC_H

#include "base/base.h"

#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#define smp_store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* Atomic against signals, as the kernel's is against interrupts. */
#ifdef __x86_64__
#define try_cmpxchg_local(place, old, new)                                         \
	({                                                                         \
		bool swapped_;                                                     \
		__asm__ volatile("cmpxchgq %3, %2"                                 \
				 : "=@ccz"(swapped_), "+a"(*(old)), "+m"(*(place)) \
				 : "r"((u64)(new))                                 \
				 : "memory");                                      \
		swapped_;                                                          \
	})
#else
#define try_cmpxchg_local(place, old, new) \
	__atomic_compare_exchange_n(place, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#endif

#endif
