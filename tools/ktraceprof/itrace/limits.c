// SPDX-License-Identifier: GPL-2.0-only
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktraceprof/itrace/limits.h"
#include "ktraceprof/itrace/tracee.h"

#define GET_RSEQ_CONFIGURATION 0x420f
#define RSEQ_SECTION_AT 8

void kt_note_tracee_state(struct kt_traced_thread *thread)
{
	struct {
		u64 area;
		u32 other[4];
	} rseq = {};

	if (thread->number == __NR_seccomp ||
	    (thread->number == __NR_prctl &&
	     ((int)thread->args[0] == PR_SET_TSC || (int)thread->args[0] == PR_SET_SECCOMP)))
		thread->knows_counter = false;
	if (thread->number == -1 || thread->number == __NR_rseq) {
		kt_ptrace(GET_RSEQ_CONFIGURATION, thread->tracee->tid, sizeof(rseq),
			  (unsigned long)&rseq);
		thread->rseq = rseq.area;
	}
	if ((thread->number != -1 &&
	     (thread->number != __NR_rt_sigaction || (int)thread->args[0] != SIGTRAP)) ||
	    !(kt_signal_set(thread->tracee->tid, "SigIgn:") & BIT(SIGTRAP - 1)))
		return;
	thread->untraceable = "it ignores SIGTRAP, which tracing would undo";
	kt_vec_for_each(tracee, &thread->itrace->tracer->tracees) {
		struct kt_traced_thread *other = (*tracee)->priv;

		if (other && (*tracee)->pid == thread->tracee->pid)
			other->untraceable = thread->untraceable;
	}
}

/* On x86, PR_SET_TSC and strict seccomp mode make rdtsc fault. */
void kt_check_counter(struct kt_traced_thread *thread, u64 scratch)
{
	int mode = KT_ON_ARM64 ? PR_TSC_ENABLE : 0;
	bool was_timed = thread->timed;

	if (thread->knows_counter || !thread->itrace->timed)
		return;
	if (!mode && !kt_inject_syscall(thread, __NR_prctl, (const u64[6]){ PR_GET_TSC, scratch }))
		kt_remote_peek(&thread->tracee->view.memory, scratch, &mode, sizeof(mode));
	thread->knows_counter = true;
	thread->timed = mode == PR_TSC_ENABLE;
	if (thread->timed != was_timed)
		thread->stale = true;
	if (!thread->timed)
		thread->itrace->untimed++;
}

/*
 * The kernel aborts a restartable sequence by its address, so a copy of one would run unprotected.
 * A program sets rseq_cs before a branch, and a branch to new code stops the thread, so this check
 * comes in time.
 */
const char *kt_untraceable_reason(const struct kt_traced_thread *thread)
{
	u64 section = 0;

	if (thread->rseq)
		kt_remote_peek(&thread->tracee->view.memory, thread->rseq + RSEQ_SECTION_AT,
			       &section, sizeof(section));
	return section ?
		       "it uses restartable sequences, as tcmalloc does; set GLIBC_TUNABLES=glibc.pthread.rseq=0, or the like" :
		       thread->untraceable;
}

/*
 * A filter that the profiler has too, such as a container's, is assumed to allow the injected
 * system calls.
 */
bool kt_has_own_seccomp_filter(pid_t tid)
{
	return kt_status_number(tid, "Seccomp:") > 0 &&
	       (kt_status_number(tid, "Seccomp:") != kt_status_number(getpid(), "Seccomp:") ||
		kt_status_number(tid, "Seccomp_filters:") !=
			kt_status_number(getpid(), "Seccomp_filters:"));
}
