// SPDX-License-Identifier: GPL-2.0-only
/* A stopped thread's registers, memory and signal mask. */
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../proc.h"
#include "itrace.h"

#define MAX_VDSO_BYTES (64 << 10)
#define MAX_PENDING 64
#define NAP_US 10
#define NAPS_PER_CHECK 100

bool kt_cpu_read(struct kt_traced *thread)
{
	return kt_get_registers(thread->tracee->tid, &thread->cpu);
}

void kt_cpu_write(const struct kt_traced *thread)
{
	kt_set_registers(thread->tracee->tid, &thread->cpu);
}

bool kt_peek(const struct kt_traced *thread, u64 addr, void *to, size_t size)
{
	return kt_read_memory(&thread->tracee->target, addr, to, size) == size;
}

/* This way, the kernel sees to the instruction cache. */
bool kt_poke(const struct kt_traced *thread, u64 addr, const void *from, size_t size)
{
	return pwrite(thread->tracee->target.memory, from, size, (off_t)addr) == (ssize_t)size;
}

static void kt_set_mask(const struct kt_traced *thread, u64 mask)
{
	kt_ptrace(PTRACE_SETSIGMASK, thread->tracee->tid, sizeof(mask), (unsigned long)&mask);
}

static u64 kt_get_mask(const struct kt_traced *thread)
{
	u64 mask = 0;

	kt_ptrace(PTRACE_GETSIGMASK, thread->tracee->tid, sizeof(mask), (unsigned long)&mask);
	return mask;
}

void kt_allow_traps(struct kt_traced *thread, bool allow)
{
	if (allow && !thread->knows_mask)
		thread->mask = kt_get_mask(thread);
	thread->knows_mask = allow;
	/* A mask that an interrupted call has set must last until its signal has come. */
	allow &= thread->mask & BIT(SIGTRAP - 1) && !thread->interrupted;
	if (allow != thread->trap_unblocked)
		kt_set_mask(thread, allow ? thread->mask & ~BIT(SIGTRAP - 1) : thread->mask);
	thread->trap_unblocked = allow;
}

bool kt_has_trap_pending(const struct kt_traced *thread)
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

/* The vDSO has one, for the clocks that it leaves to the kernel. */
static u64 kt_find_syscall(const struct kt_traced *thread)
{
	const struct kt_profile_tables *tables = kt_traced_tables(thread);
	static u8 code[MAX_VDSO_BYTES];

	kt_vec_for_each(range, &kt_target_process(&thread->tracee->target)->ranges) {
		size_t size = KT_MIN(range->end - range->start, sizeof(code));

		if (strcmp(kt_pooled(tables, tables->images.items[range->image].path), "[vdso]") !=
			    0 ||
		    !kt_peek(thread, range->start, code, size))
			continue;
		for (size_t at = 0; at + KT_SYSCALL_BYTES <= size; at += KT_ON_ARM64 ? 4 : 1) {
			if (!memcmp(code + at, KT_SYSCALL_CODE, KT_SYSCALL_BYTES))
				return range->start + at;
		}
	}
	return 0;
}

/* A leader that has been killed tells nothing until its threads have been dealt with. */
static bool kt_await_stop(pid_t tid, siginfo_t *info)
{
	*info = (siginfo_t){};
	for (u32 naps = 1;
	     !waitid(P_PID, tid, info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) &&
	     !info->si_pid;
	     naps++) {
		if (!(naps % NAPS_PER_CHECK) && kt_status_number(tid, "VmSize:") < 0)
			break;
		usleep(NAP_US);
	}
	return info->si_code == CLD_TRAPPED;
}

/* Any other stop is left for the tracer's own loop. */
static bool kt_run_to_syscall(pid_t tid, bool *was_stopped)
{
	siginfo_t info;

	while (!kt_ptrace(PTRACE_SYSCALL, tid, 0, 0) && kt_await_stop(tid, &info)) {
		if (info.si_status == (SIGTRAP | 0x80))
			return waitpid(tid, NULL, WNOHANG | __WALL) == tid;
		if (info.si_status != SIGSTOP && info.si_status >> 8 != PTRACE_EVENT_STOP)
			break;
		*was_stopped |= (info.si_status & 0xff) != SIGTRAP;
	}
	return false;
}

long kt_inject(struct kt_traced *thread, long number, const u64 args[6])
{
	const struct kt_cpu_state own = thread->cpu;
	pid_t tid = thread->tracee->tid;
	u64 mask = kt_get_mask(thread);
	struct kt_cpu_state call = own;
	bool was_stopped = false, entered;
	long result = -ESRCH;

	call.word[KT_CPU_PC] = kt_find_syscall(thread);
	if (!call.word[KT_CPU_PC])
		return -ENOEXEC;
	if (kt_has_own_filter(tid) &&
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
	thread->cpu = own;
	kt_cpu_write(thread);
	kt_set_mask(thread, mask);
	if (was_stopped)
		syscall(__NR_tkill, tid, SIGSTOP);
	return result;
}
