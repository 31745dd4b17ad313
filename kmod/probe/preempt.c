// SPDX-License-Identifier: GPL-2.0-only
#include <linux/trace_recursion.h>

#include "probe/preempt.h"

u32 kt_hooked_preempt_count(void)
{
	u32 count = kt_preempt_count();

#ifdef CONFIG_FUNCTION_TRACER
	unsigned long bits = kt_ftrace_recursion();

	for (bits &= BIT(TRACE_BRANCH_BIT) - 1; bits; bits &= bits - 1) {
		if (count & PREEMPT_MASK)
			count -= PREEMPT_OFFSET;
	}
#endif
	return count;
}
