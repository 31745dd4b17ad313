// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "ktraceprof/os/registers.h"

bool kt_get_registers(pid_t tid, struct kt_cpu_state *cpu)
{
	struct iovec words = { cpu->word, sizeof(cpu->word) };

	return !ptrace(PTRACE_GETREGSET, tid, (unsigned long)NT_PRSTATUS, &words) &&
	       words.iov_len == KT_CPU_WORDS * sizeof(u64);
}

void kt_set_registers(pid_t tid, const struct kt_cpu_state *cpu)
{
	struct iovec words = { (void *)cpu->word, KT_CPU_WORDS * sizeof(u64) };

	ptrace(PTRACE_SETREGSET, tid, (unsigned long)NT_PRSTATUS, &words);
}
