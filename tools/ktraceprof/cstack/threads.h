/* SPDX-License-Identifier: GPL-2.0-only */
/* The list of sampled threads, and sampling a thread through /proc. */
#ifndef KT_PROF_CSTACK_THREADS_H
#define KT_PROF_CSTACK_THREADS_H

#include "ktraceprof/cstack/collector.h"

/* Fails unless this user may read /proc/@tid/syscall. */
int kt_thread_check(pid_t tid);
/* Starts to sample the threads that are new in the process table. */
void kt_threads_update(struct kt_cstack_collector *collector);
/* Frees the threads that have exited, or @all threads. */
void kt_threads_release(struct kt_cstack_collector *collector, bool all);

/* A thread is sampled in three phases. The first reads /proc/TID/syscall. */
void kt_thread_poll(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread);
/* The second phase copies the stack, if the thread is blocked and has run since its last copy. */
void kt_thread_snapshot(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread);
/* The third phase unwinds that copy and counts @weight samples. It needs up-to-date mappings. */
void kt_thread_count(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread,
		     u64 weight);

#endif
