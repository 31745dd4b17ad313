/* SPDX-License-Identifier: GPL-2.0-only */
/* Architectures as data, so that any build reads any machine's capture. */
#ifndef KT_TOOLS_ARCH_H
#define KT_TOOLS_ARCH_H

#include <ktracer/abi.h>

#include "base/base.h"

/* The SyMsk column shows five bits of processor state, with a letter for each. */
#define KT_SYMSK_LETTERS "pQPDI"
#define KT_SYMSK_LENGTH 5
#define KT_SYMSK_INTERRUPTS 4 /* index of the letter for "interrupts enabled" */

enum kt_bit_source { KT_BIT_NONE, KT_BIT_PSR, KT_BIT_AUX, KT_BIT_NMI };

struct kt_symsk_bit {
	enum kt_bit_source source;
	bool inverted;
	u64 mask;
	const char *meaning;
};

struct kt_psr_field {
	const char *name;
	u8 shift;
	u8 bits;
};

struct kt_arch_info {
	const char *name;
	const char *psr_name;
	const struct kt_psr_field *psr_fields; /* terminated by an entry without a name */
	struct kt_symsk_bit symsk[KT_SYMSK_LENGTH];
	u32 tpr_mask; /* the bits of aux that hold the task priority register */
	u32 nargs_mask; /* the bits of aux that hold the call's argument count */
	bool frameless_calls; /* a function can call another without moving the stack pointer */
	const char *syscall_glob; /* prepended to a system call's name, matches its function */
	/* a function with any such name or alias is a system call */
	const char *const *syscall_prefixes;
	const char *syscall32_prefix; /* marks system calls whose arguments have 32 bits */
};

static inline enum kt_arch kt_own_arch(void)
{
#if defined(__aarch64__)
	return KT_ARCH_ARM64;
#elif defined(__ia64__)
	return KT_ARCH_IA64;
#else
	return KT_ARCH_X86_64;
#endif
}

/* Returns NULL unless @id is a known enum kt_arch. */
const struct kt_arch_info *kt_arch_of(u32 id);

#endif
