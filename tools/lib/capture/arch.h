/* SPDX-License-Identifier: GPL-2.0-only */
/* Architectures as data, so that any build reads any machine's capture. */
#ifndef KT_TOOLS_ARCH_H
#define KT_TOOLS_ARCH_H

#include <ktracer/abi.h>

#include "base/base.h"

#define KT_SYMSK_LETTERS "pQPDI"
#define KT_SYMSK_LENGTH 5
#define KT_SYMSK_INTERRUPTS 4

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
	const struct kt_psr_field *psr_fields; /* up to one without a name */
	struct kt_symsk_bit symsk[KT_SYMSK_LENGTH];
	u32 tpr_mask; /* the part of aux that is a task priority register */
	u32 nargs_mask; /* the part that counts the call's arguments */
	bool frameless_calls; /* a function can call another and leave the stack pointer alone */
	const char *syscall_glob; /* before a system call's name, finds its function */
	const char *const *syscall_prefixes; /* of any name of such a function */
	const char *syscall32_prefix; /* of those that take only 32 bits from each register */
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

/* NULL if the number is unknown. */
const struct kt_arch_info *kt_arch_of(u32 id);

#endif
