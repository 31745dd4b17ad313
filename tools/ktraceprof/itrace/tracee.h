/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers, memory and signal mask of a stopped thread. */
#ifndef KT_PROF_ITRACE_TRACEE_H
#define KT_PROF_ITRACE_TRACEE_H

#include "ktraceprof/itrace/itrace.h"

/* These two functions copy registers between the thread and thread->cpu. */
bool kt_cpu_read(struct kt_traced_thread *thread);
void kt_cpu_write(const struct kt_traced_thread *thread);
/* Makes the thread run a system call, and returns the result. Its registers are then restored. */
long kt_inject_syscall(struct kt_traced_thread *thread, long number, const u64 args[6]);
/*
 * With @allow, unblocks SIGTRAP, and otherwise restores the program's mask. If a breakpoint hits
 * while SIGTRAP is blocked, the kernel resets the program's handler for that signal.
 */
void kt_allow_traps(struct kt_traced_thread *thread, bool allow);
/* Whether a SIGTRAP that the kernel has generated is pending. */
bool kt_has_trap_pending(const struct kt_traced_thread *thread);

#endif
