// SPDX-License-Identifier: GPL-2.0-only
#include <sys/wait.h>

#include "ktraceprof/collect/restart.h"
#include "ktraceprof/os/compat.h"
#include "ktraceprof/os/memory.h"
#include "ktraceprof/os/proc.h"
#include "ktraceprof/os/ptrace.h"

long kt_restart_result(struct kt_restart *restart, pid_t tid)
{
	struct kt_timeout timeout;

	restart->deadline = 0;
	if (!kt_find_timeout(tid, &restart->call, &timeout) || kt_has_deliverable_signal(tid))
		return -EINTR;
	if (timeout.ns == KT_NEVER)
		return -KT_ERESTARTNOHAND;
	if (kt_clock_ns(CLOCK_MONOTONIC) - restart->began >= timeout.ns)
		return timeout.result;
	restart->deadline = restart->began + timeout.ns;
	return -KT_ERESTARTNOHAND;
}

/*
 * On arm64 the result has overwritten the first argument in x0. The kernel keeps the original, but
 * PTRACE_GET_SYSCALL_INFO reports arguments only at a system call's entry or at a seccomp stop. It
 * recognises the latter by the stop's si_code, so that code is changed for the duration of the read.
 */
static bool kt_read_original_x0(pid_t tid, u64 *x0)
{
	struct kt_syscall_info info = {};
	siginfo_t real, seccomp;

	if (kt_ptrace(PTRACE_GETSIGINFO, tid, 0, (unsigned long)&real))
		return false;
	seccomp = real;
	seccomp.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
	kt_ptrace(PTRACE_SETSIGINFO, tid, 0, (unsigned long)&seccomp);
	kt_ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), (unsigned long)&info);
	kt_ptrace(PTRACE_SETSIGINFO, tid, 0, (unsigned long)&real);
	*x0 = info.args[0];
	return info.op == KT_AT_SECCOMP;
}

/* arm64 clears the system call's number before it handles signals, so the code must tell. */
static bool kt_read_arm64_call(pid_t tid, const struct kt_cpu_state *cpu,
			       struct kt_system_call *call)
{
	char code[4];

	if (!kt_remote_peek(KT_MEMORY_OF(tid), cpu->word[KT_CPU_PC] - KT_SYSCALL_BYTES, code,
			    sizeof(code)) ||
	    memcmp(code, KT_SYSCALL_CODE, KT_SYSCALL_BYTES) != 0)
		return false;
	call->number = (long)cpu->word[KT_CPU_NUMBER];
	return kt_read_original_x0(tid, &call->args[0]);
}

/* Fills in @call. Returns false unless the signal stop is on the return from a system call. */
static bool kt_read_call(pid_t tid, const struct kt_cpu_state *cpu, struct kt_system_call *call)
{
	for (u32 i = 0; i < ARRAY_SIZE(call->args); i++)
		call->args[i] = cpu->word[kt_argument_word(i)];
	if (KT_ON_ARM64)
		return kt_read_arm64_call(tid, cpu, call);
	call->number = (long)cpu->word[KT_X86_ORIGINAL_NUMBER];
	return call->number >= 0;
}

/*
 * Restarts, times out or fails a system call that returned EINTR without a signal that the program
 * handles.
 */
static void kt_restart_decide(struct kt_restart *restart, pid_t tid, struct kt_cpu_state *cpu)
{
	long result = kt_restart_result(restart, tid);

	restart->pc = cpu->word[KT_CPU_PC];
	restart->sp = cpu->word[KT_CPU_SP];
	restart->state = result == -EINTR ? KT_RESTART_KEEP_EINTR : KT_RESTART_NONE;
	cpu->word[KT_CPU_RESULT] = result;
	if (result == -KT_ERESTARTNOHAND) {
		cpu->word[KT_CPU_PC] -= KT_SYSCALL_BYTES;
		cpu->word[kt_argument_word(0)] = restart->call.args[0];
		cpu->word[KT_CPU_NUMBER] = restart->call.number;
		restart->state = KT_RESTART_REWOUND;
	}
	kt_set_registers(tid, cpu);
}

static void kt_restart_note_call(struct kt_restart *restart, pid_t tid, struct kt_cpu_state *cpu)
{
	struct kt_syscall_info info = {};

	kt_ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), (unsigned long)&info);
	if (restart->state == KT_RESTART_REWOUND) {
		restart->state = KT_RESTART_WAITING;
	} else if (restart->state == KT_RESTART_WAITING) {
		restart->state = KT_RESTART_NONE;
		restart->deadline = 0;
		if ((long)cpu->word[KT_CPU_RESULT] == -EINTR)
			kt_restart_decide(restart, tid, cpu);
	} else if (info.op == KT_AT_ENTRY && cpu->word[KT_CPU_SP] >= restart->sp) {
		/*
		 * A new system call at or above the old stack pointer shows that the handler has
		 * returned, and that the program has seen its EINTR.
		 */
		restart->state = KT_RESTART_NONE;
	}
}

/* Whether the thread would have been interrupted without the tracer too. */
static bool kt_would_interrupt_untraced(pid_t tid, int status)
{
	if (kt_stop_event(status))
		return kt_is_group_stop(status);
	return !(kt_ignored_signals(tid) & BIT(WSTOPSIG(status) - 1));
}

static void kt_restart_keep_eintr(struct kt_restart *restart, const struct kt_cpu_state *cpu)
{
	restart->state = KT_RESTART_KEEP_EINTR;
	restart->deadline = 0;
	restart->pc = cpu->word[KT_CPU_PC];
	restart->sp = cpu->word[KT_CPU_SP];
}

static void kt_restart_note_signal(struct kt_restart *restart, pid_t tid, int status,
				   struct kt_cpu_state *cpu)
{
	if (restart->state == KT_RESTART_REWOUND) {
		if (!kt_would_interrupt_untraced(tid, status))
			return;
		cpu->word[KT_CPU_PC] = restart->pc;
		cpu->word[KT_CPU_RESULT] = -EINTR;
		kt_set_registers(tid, cpu);
		kt_restart_keep_eintr(restart, cpu);
		return;
	}
	if ((long)cpu->word[KT_CPU_RESULT] != -EINTR)
		return;
	if (restart->state == KT_RESTART_KEEP_EINTR && restart->pc == cpu->word[KT_CPU_PC] &&
	    restart->sp == cpu->word[KT_CPU_SP])
		return;
	if (!kt_read_call(tid, cpu, &restart->call))
		return;
	restart->began = kt_clock_ns(CLOCK_MONOTONIC);
	if (kt_would_interrupt_untraced(tid, status))
		kt_restart_keep_eintr(restart, cpu);
	else
		kt_restart_decide(restart, tid, cpu);
}

void kt_restart_protect(const struct kt_restart *restart, pid_t tid)
{
	KT_AUTO_FREE char *line = NULL;
	struct kt_system_call call;
	struct kt_timeout timeout;
	char *at;

	if (kt_restart_needs_stops(restart))
		return;
	line = kt_read_proc(tid, "syscall");
	if (!line)
		return;
	call.number = strtol(line, &at, 10);
	if (at == line)
		return;
	for (u32 i = 0; i < ARRAY_SIZE(call.args); i++)
		call.args[i] = strtoull(at, &at, 16);
	if (kt_find_timeout(tid, &call, &timeout))
		kt_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

void kt_restart_note_stop(struct kt_restart *restart, pid_t tid, int status)
{
	int event = kt_stop_event(status);
	struct kt_cpu_state cpu;

	if ((event && event != PTRACE_EVENT_STOP) || !kt_get_registers(tid, &cpu))
		return;
	if (kt_is_syscall_stop(status))
		kt_restart_note_call(restart, tid, &cpu);
	else
		kt_restart_note_signal(restart, tid, status, &cpu);
}
