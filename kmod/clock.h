/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_CLOCK_H
#define KT_CLOCK_H

#include <linux/ktime.h>

#include "arch.h"
#include "desc.h"

/* The trace's clock, in any context. The kernel's may call traced functions. */
static __always_inline u64 kt_clock_now(void)
{
	if (kt_desc->trace.settings.clock == KT_CLOCK_COUNTER)
		return kt_arch_counter_ordered();
	return ktime_get_boot_fast_ns();
}

void kt_clock_reset(void);
void kt_clock_add_pair(void);
void kt_clock_catch_up(void);

#endif
