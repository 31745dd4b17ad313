// SPDX-License-Identifier: GPL-2.0-only
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ktraceprof/itrace/limits.h"
#include "ktraceprof/itrace/tracee.h"

#define MAX_VDSO_BYTES (64 << 10)
#define MAX_PENDING 64
#define SLEEP_US 10
#define SLEEPS_PER_CHECK 100

bool kt_cpu_read(struct kt_traced_thread *thread)
{
	return kt_get_registers(thread->tracee->tid, &thread->cpu);
}

void kt_cpu_write(const struct kt_traced_thread *thread)
{
	kt_set_registers(thread->tracee->tid, &thread->cpu);
}

static void kt_set_mask(const struct kt_traced_thread *thread, u64 mask)
{
	kt_ptrace(PTRACE_SETSIGMASK, thread->tracee->tid, sizeof(mask), (unsigned long)&mask);
}

static u64 kt_get_mask(const struct kt_traced_thread *thread)
{
	u64 mask = 0;

	kt_ptrace(PTRACE_GETSIGMASK, thread->tracee->tid, sizeof(mask), (unsigned long)&mask);
	return mask;
}

void kt_allow_traps(struct kt_traced_thread *thread, bool allow)
{
	if (allow && !thread->knows_mask)
		thread->mask = kt_get_mask(thread);
	thread->knows_mask = allow;
	/*
	 * A system call such as sigsuspend() sets a temporary mask, which must stay until its
	 * signal is delivered.
	 */
	allow = allow && thread->mask & BIT(SIGTRAP - 1) && !thread->interrupted;
	if (allow != thread->trap_unblocked)
		kt_set_mask(thread, allow ? thread->mask & ~BIT(SIGTRAP - 1) : thread->mask);
	thread->trap_unblocked = allow;
}

bool kt_has_trap_pending(const struct kt_traced_thread *thread)
{
	siginfo_t pending[MAX_PENDING];
	long count =
		kt_ptrace(PTRACE_PEEKSIGINFO, thread->tracee->tid,
			  (unsigned long)&(struct __ptrace_peeksiginfo_args){ .nr = MAX_PENDING },
			  (unsigned long)pending);

	while (count-- > 0) {
		if (pending[count].si_signo == SIGTRAP && pending[count].si_code > 0)
			return true;
	}
	return false;
}

/*
 * Returns the address of a system call instruction, or 0. The vDSO has one, for its fallback paths.
 */
static u64 kt_find_syscall(const struct kt_traced_thread *thread)
{
	const struct kt_profile_tables *tables = kt_traced_tables(thread);
	static u8 code[MAX_VDSO_BYTES];

	kt_vec_for_each(range, &kt_view_process(&thread->tracee->view)->ranges) {
		size_t size = KT_MIN(range->end - range->start, sizeof(code));

		if (strcmp(kt_pooled(tables, tables->images.items[range->image].path), "[vdso]") !=
			    0 ||
		    !kt_remote_peek(&thread->tracee->view.memory, range->start, code, size))
			continue;
		for (size_t at = 0; at + KT_SYSCALL_BYTES <= size; at += KT_ON_ARM64 ? 4 : 1) {
			if (!memcmp(code + at, KT_SYSCALL_CODE, KT_SYSCALL_BYTES))
				return range->start + at;
		}
	}
	return 0;
}

/*
 * Waits for a stop without consuming it. This polls, because waitid() does not report the death of
 * a group leader until its other threads have been reaped.
 */
static bool kt_await_stop(pid_t tid, siginfo_t *info)
{
	*info = (siginfo_t){};
	for (u32 sleeps = 1;
	     !waitid(P_PID, tid, info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) &&
	     !info->si_pid;
	     sleeps++) {
		if (!(sleeps % SLEEPS_PER_CHECK) && kt_status_number(tid, "VmSize:") < 0)
			break;
		usleep(SLEEP_US);
	}
	return info->si_code == CLD_TRAPPED;
}

/*
 * Runs the thread to its next system call stop, passing over group stops, which set *was_stopped.
 * Any other stop is left for the main ptrace loop.
 */
static bool kt_run_to_syscall(pid_t tid, bool *was_stopped)
{
	siginfo_t info;

	while (!kt_ptrace(PTRACE_SYSCALL, tid, 0, 0) && kt_await_stop(tid, &info)) {
		if (info.si_status == (SIGTRAP | 0x80))
			return waitpid(tid, NULL, WNOHANG | __WALL) == tid;
		if (info.si_status != SIGSTOP && info.si_status >> 8 != PTRACE_EVENT_STOP)
			break;
		if ((info.si_status & 0xff) != SIGTRAP)
			*was_stopped = true;
	}
	return false;
}

long kt_inject_syscall(struct kt_traced_thread *thread, long number, const u64 args[6])
{
	const struct kt_cpu_state saved = thread->cpu;
	pid_t tid = thread->tracee->tid;
	u64 mask = kt_get_mask(thread);
	struct kt_cpu_state call = saved;
	bool was_stopped = false, entered;
	long result = -ESRCH;

	call.word[KT_CPU_PC] = kt_find_syscall(thread);
	if (!call.word[KT_CPU_PC])
		return -ENOEXEC;
	if (kt_has_own_seccomp_filter(tid) &&
	    kt_ptrace(PTRACE_SETOPTIONS, tid, 0, KT_TRACE_OPTIONS | PTRACE_O_SUSPEND_SECCOMP))
		return -EPERM;
	for (u32 i = 0; i < 6; i++)
		call.word[kt_argument_word(i)] = args[i];
	call.word[KT_CPU_NUMBER] = number;
	kt_set_mask(thread, ~0ULL);
	kt_set_registers(tid, &call);
	entered = kt_run_to_syscall(tid, &was_stopped);
	if (entered && kt_run_to_syscall(tid, &was_stopped) && kt_cpu_read(thread))
		result = (long)thread->cpu.word[KT_CPU_RESULT];
	kt_ptrace(PTRACE_SETOPTIONS, tid, 0, KT_TRACE_OPTIONS);
	thread->cpu = saved;
	kt_cpu_write(thread);
	kt_set_mask(thread, mask);
	if (was_stopped)
		syscall(__NR_tkill, tid, SIGSTOP);
	return result;
}
