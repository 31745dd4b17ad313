/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_CLOCK_H
#define KT_CLOCK_H

#include <linux/ktime.h>

#include "arch.h"
#include "desc.h"

/* Added to the counter, to make up for the times that it has restarted. */
extern u64 kt_counter_offset;
/* True while the machine suspends and resumes. */
extern bool kt_counter_may_restart;

u64 kt_counter_keep_rising(void);

/* The trace's clock, in any context. The kernel's may call traced functions. */
static __always_inline u64 kt_clock_now(void)
{
	if (kt_desc->trace.settings.clock != KT_CLOCK_COUNTER)
		return ktime_get_boot_fast_ns();
	if (unlikely(READ_ONCE(kt_counter_may_restart)))
		return kt_counter_keep_rising();
	return kt_arch_counter_ordered() + READ_ONCE(kt_counter_offset);
}

/* Whether kt_clock_now() is the counter as it stands. */
static inline bool kt_clock_is_raw_counter(void)
{
	return kt_desc->trace.settings.clock == KT_CLOCK_COUNTER && !kt_counter_may_restart &&
	       !kt_counter_offset;
}

/* Chooses the clock of a new trace. Under kt_lock, with recording off. */
void kt_clock_reset(void);
/* Called at each start, under kt_lock. From then on, steps of the kernel's time are noted. */
void kt_clock_start(void);

#endif
