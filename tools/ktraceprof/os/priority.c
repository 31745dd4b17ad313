// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktraceprof/os/priority.h"

#define SHORT_SLICE_NS 100000

/*
 * A profiler at normal priority tends to get the CPU just when a profiled thread blocks, and would
 * overcount blocked threads. SCHED_FIFO avoids that bias but needs privileges. The fallback is a
 * short time slice, which any user may request from Linux 6.12 on.
 */
void kt_set_high_priority(bool high)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 slice, deadline, period;
	} attr = { sizeof(attr), high ? SCHED_FIFO : SCHED_OTHER, .priority = high ? 1 : 0 };

	/* A timer slack of 0 restores the default. */
	prctl(PR_SET_TIMERSLACK, high ? 1 : 0);
	attr.nice = nice(0);
	if (!syscall(__NR_sched_setattr, 0, &attr, 0))
		return;
	attr.policy = SCHED_OTHER;
	attr.priority = 0;
	attr.slice = SHORT_SLICE_NS;
	syscall(__NR_sched_setattr, 0, &attr, 0);
}
