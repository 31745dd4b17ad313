/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state of cstack's collector, which never stops a thread. A round samples every thread once:
 * the stack of a blocked thread is read through /proc, and a running thread is asked for a single
 * perf sample.
 */
#ifndef KT_PROF_CSTACK_COLLECTOR_H
#define KT_PROF_CSTACK_COLLECTOR_H

#include "ktraceprof/collect/run_state.h"
#include "ktraceprof/cstack/ops.h"
#include "ktraceprof/unwind/unwind.h"
#include "profile/paths.h"

#define KT_SYSCALL_ARGS 6
#define KT_LINE_BYTES 192

struct kt_blocked_syscall {
	long number; /* negative if the thread is blocked outside a system call */
	u64 args[KT_SYSCALL_ARGS];
};

/* What a blocked or spinning thread waits for. */
struct kt_wait_target {
	u32 primitive;
	u32 channel; /* in the pool: the kernel function of an uninterruptible sleep */
	u64 holder_at; /* the address at which the lock stores its holder's TID, or 0 */
	u32 joined; /* the TID that pthread_join() waits for, or 0 */
	bool timed; /* the wait has a timeout */
	bool private; /* FUTEX_PRIVATE_FLAG */
};

struct kt_cstack_thread {
	pid_t pid, tid;
	pid_t inner_tid; /* the TID in the thread's own PID namespace; 0 until it is needed */
	u32 thread_index;
	u64 since; /* when the collector learned of the thread */
	int syscall_fd, schedstat_fd, memory_fd;
	u64 first_awake_ns; /* the scheduler's account of the time running or runnable, at @since */
	u64 sampled_awake_ns; /* @first_awake_ns plus the periods of the running samples */

	/* The result of the last sampling round. */
	enum { KT_STATE_UNKNOWN, KT_RUNNING, KT_ASLEEP, KT_GONE } state;
	char line[KT_LINE_BYTES]; /* the contents of /proc/TID/syscall, or empty */
	u64 signature; /* a hash that changes whenever the thread runs */
	u64 ran_in; /* the last sampling round that found that the thread had run */
	struct kt_stack_snapshot *snapshot; /* a copy of the stack that has not been unwound yet */
	u32 hit;
	struct kt_wait_target wait;
	struct kt_cstack_thread *holder; /* the holder of the lock that this thread waits for */
	u32 holder_tid;
	bool was_running; /* in the last round, even if that sample was counted for a wait */
	u64 visit; /* the last walk of the deadlock search that reached this thread */

	/*
	 * Samples taken while the thread runs stay pending until its clock event delivers a stack.
	 */
	int event_fd;
	struct perf_event_mmap_page *ring;
	bool requested; /* a stack has been requested, and has not been unwound yet */
	bool enabled; /* the clock event is enabled */
	u64 pending_samples;
	KT_VEC(struct kt_hold) pending_holds;
};

struct kt_cstack_collector {
	struct kt_run *run;
	const struct kt_cstack_options *options;
	struct kt_address_spaces spaces;
	struct kt_unwinder unwinder;
	struct kt_path_builder paths;
	struct kt_stack stack; /* the stack that was unwound last */
	struct kt_symbolizer kernel;

	KT_VEC(struct kt_cstack_thread *) threads;
	struct kt_map by_tid;
	size_t nr_known_threads; /* how many threads of the process table have been examined */
	u64 origin; /* the start of the first period */
	u64 round, visits;
	u64 weight; /* the number of periods that the last sampling round counted for */
	struct kt_map primitives, libraries; /* caches for kt_primitive_at() and kt_library() */
	struct kt_map held_in; /* from a primitive to the last @round that counted its holder */
	bool user_only;
	int epoll_fd; /* an epoll descriptor for the clock events of all threads */

	u64 unreadable; /* threads whose files in /proc could not be read */
	u64 unseen; /* samples that never got a stack */
	u64 unmeasured; /* periods that were skipped because the collector stalled */
	int unreadable_errno, unseen_errno;
};

static inline struct kt_profile_tables *kt_tables(const struct kt_cstack_collector *collector)
{
	return &collector->run->capture->profile;
}

static inline struct kt_process_view kt_view_of(struct kt_cstack_collector *collector,
						const struct kt_cstack_thread *thread)
{
	u32 process = collector->spaces.process_table.threads.items[thread->thread_index].process;

	return (struct kt_process_view){ &collector->spaces,
					 process,
					 { thread->tid, thread->memory_fd } };
}

static inline bool kt_needs_stack(const struct kt_cstack_thread *thread)
{
	return thread->pending_samples || thread->pending_holds.count;
}

#endif
