/* SPDX-License-Identifier: GPL-2.0-only */
/* Detecting what a thread does that tracing would break, so that it can be detached in time. */
#ifndef KT_PROF_ITRACE_LIMITS_H
#define KT_PROF_ITRACE_LIMITS_H

#include "ktraceprof/itrace/itrace.h"

/*
 * Updates what is known of rseq, SIGTRAP and the CPU counter. Call it at attach and after each
 * system call.
 */
void kt_note_tracee_state(struct kt_traced_thread *thread);
/* Sets thread->timed. May inject a system call, which writes to the thread's memory at @scratch. */
void kt_check_counter(struct kt_traced_thread *thread, u64 scratch);
/* Returns the reason why the thread cannot be traced any further, or NULL. */
const char *kt_untraceable_reason(const struct kt_traced_thread *thread);
/* Whether the thread has a seccomp filter that the profiler does not share. */
bool kt_has_own_seccomp_filter(pid_t tid);

#endif
