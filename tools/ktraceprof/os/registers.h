/* SPDX-License-Identifier: GPL-2.0-only */
/* The general registers of a thread that ptrace has stopped. */
#ifndef KT_PROF_REGISTERS_H
#define KT_PROF_REGISTERS_H

#include <sys/types.h>

#include "code/decode.h"

/* The size of the NT_PRSTATUS register set in 64-bit words, and indexes into that set. */
#define KT_CPU_WORDS (KT_ON_ARM64 ? 34 : 27)
#define KT_CPU_PC (KT_ON_ARM64 ? 32 : 16)
#define KT_CPU_SP (KT_ON_ARM64 ? 31 : 19)
#define KT_CPU_RESULT (KT_ON_ARM64 ? 0 : 10)
#define KT_CPU_NUMBER (KT_ON_ARM64 ? 8 : 10) /* holds the number of a system call */
#define KT_X86_ORIGINAL_NUMBER 15
#define KT_A64_LR 30
#define KT_A64_PSTATE 33
#define KT_SYSCALL_BYTES (KT_ON_ARM64 ? 4 : 2)
#define KT_SYSCALL_CODE (KT_ON_ARM64 ? "\x01\x00\x00\xd4" : "\x0f\x05")

struct kt_cpu_state {
	u64 word[34];
};

/* Returns the index in kt_cpu_state.word of a system call's argument number @index. */
static inline u32 kt_argument_word(u32 index)
{
	static const u8 on_x86[] = { 14, 13, 12, 7, 9, 8 };

	return KT_ON_ARM64 ? index : on_x86[index];
}

/* Returns false if the thread has exited, or is not a 64-bit thread. */
bool kt_get_registers(pid_t tid, struct kt_cpu_state *cpu);
void kt_set_registers(pid_t tid, const struct kt_cpu_state *cpu);

#endif
