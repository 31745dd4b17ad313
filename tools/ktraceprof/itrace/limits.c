// SPDX-License-Identifier: GPL-2.0-only
/* What a thread may do that would not survive being traced. It is let go before any harm. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../proc.h"
#include "itrace.h"

#define GET_RSEQ_CONFIGURATION 0x420f
#define RSEQ_SECTION_AT 8

void kt_note_habits(struct kt_traced *thread)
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
	thread->refusal = "it ignores SIGTRAP, which tracing would undo";
	kt_vec_for_each(tracee, &thread->itrace->tracer->tracees) {
		struct kt_traced *other = (*tracee)->own;

		if (other && (*tracee)->pid == thread->tracee->pid)
			other->refusal = thread->refusal;
	}
}

/* On x86 a thread may forbid itself the counter, as strict seccomp does. */
void kt_check_counter(struct kt_traced *thread, u64 scratch)
{
	int mode = KT_ON_ARM64 ? PR_TSC_ENABLE : 0;
	bool was_timed = thread->timed;

	if (thread->knows_counter || !thread->itrace->timed)
		return;
	if (!mode && !kt_inject(thread, __NR_prctl, (const u64[6]){ PR_GET_TSC, scratch }))
		kt_peek(thread, scratch, &mode, sizeof(mode));
	thread->knows_counter = true;
	thread->timed = mode == PR_TSC_ENABLE;
	thread->stale |= thread->timed != was_timed;
	thread->itrace->untimed += !thread->timed;
}

/* The kernel would not restart a copy. A sequence is armed ahead of a branch, and so of a stop. */
const char *kt_refusal(const struct kt_traced *thread)
{
	u64 section = 0;

	if (thread->rseq)
		kt_peek(thread, thread->rseq + RSEQ_SECTION_AT, &section, sizeof(section));
	return section ?
		       "it uses restartable sequences, as tcmalloc does; set GLIBC_TUNABLES=glibc.pthread.rseq=0, or the like" :
		       thread->refusal;
}

/* A filter that we have too, as in a container, allows what we need. */
bool kt_has_own_filter(pid_t tid)
{
	return kt_status_number(tid, "Seccomp:") > 0 &&
	       (kt_status_number(tid, "Seccomp:") != kt_status_number(getpid(), "Seccomp:") ||
		kt_status_number(tid, "Seccomp_filters:") !=
			kt_status_number(getpid(), "Seccomp_filters:"));
}
