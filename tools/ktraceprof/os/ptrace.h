/* SPDX-License-Identifier: GPL-2.0-only */
/* A type-checked ptrace(), and decoding the wait status of a ptrace stop. */
#ifndef KT_PROF_OS_PTRACE_H
#define KT_PROF_OS_PTRACE_H

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/base.h"

static inline long kt_ptrace(enum __ptrace_request request, pid_t tid, unsigned long addr,
			     unsigned long data)
{
	return ptrace(request, tid, addr, data);
}

/* Returns the stop's PTRACE_EVENT_ number, or 0 for a signal or a system call. */
static inline int kt_stop_event(int status)
{
	return status >> 16;
}

static inline bool kt_is_syscall_stop(int status)
{
	return WSTOPSIG(status) == (SIGTRAP | 0x80);
}

static inline bool kt_is_group_stop(int status)
{
	return kt_stop_event(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

#endif
