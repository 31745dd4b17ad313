/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel discards a signal that a process ignores, unless ptrace is attached. Then the signal
 * wakes the thread, as do attaching and detaching, and a few system calls fail with EINTR where
 * the program alone would have gone on waiting. The tracer has the thread make such a call
 * again, and ends it when its timeout is due. Where the tracer has not seen the call begin, that
 * timeout counts from the first wake-up, so the call can end late, but never early.
 */
#ifndef KT_RESTART_H
#define KT_RESTART_H

#include "ktraceprof/os/registers.h"
#include "ktraceprof/os/timeouts.h"

/* The kernel's own error for a system call that it restarts unless a signal's handler runs. */
#define KT_ERESTARTNOHAND 514

struct kt_restart {
	struct kt_system_call call;
	u64 began; /* when the system call began, or when the tracer first saw it */
	u64 deadline; /* when the tracer must interrupt the restarted system call, or 0 */

	/* Used only for a thread that does not already stop at every system call. */
	enum {
		KT_RESTART_NONE,
		KT_RESTART_REWOUND, /* the thread is about to make the system call again */
		KT_RESTART_WAITING, /* the thread is inside the restarted system call */
		KT_RESTART_KEEP_EINTR, /* a real signal ended the system call, so EINTR stays */
	} state;
	u64 pc, sp; /* the registers just after the system call instruction */
};

/*
 * Returns the result that restart->call should have after it failed with EINTR. That is -EINTR if
 * the system call cannot be restarted or a signal is due, the call's timeout result if its time is
 * up, and otherwise -KT_ERESTARTNOHAND. In the last case a call with a timeout gets
 * restart->deadline.
 */
long kt_restart_result(struct kt_restart *restart, pid_t tid);

/*
 * Call this at each stop of a freely running thread. It rewinds an interrupted system call if
 * needed.
 */
void kt_restart_note_stop(struct kt_restart *restart, pid_t tid, int status);

/*
 * The kernel wakes one thread for a process-wide signal, but another thread can dequeue the signal
 * first. The woken thread then returns EINTR without a ptrace stop, so the tracer cannot restart
 * its system call. Call this just before an ignored signal is sent. If thread @tid sleeps in a
 * system call that would fail, this sends it PTRACE_INTERRUPT, which guarantees a stop.
 */
void kt_restart_protect(const struct kt_restart *restart, pid_t tid);

/* Whether the thread must be resumed so that it stops at its next system call. */
static inline bool kt_restart_needs_stops(const struct kt_restart *restart)
{
	return restart->state != KT_RESTART_NONE;
}

#endif
