/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes an instruction's length, its effect on control flow, and its memory operand. capstone 4
 * is not used for this because it cannot decode much of AVX-512, which glibc uses.
 */
#ifndef KT_DECODE_H
#define KT_DECODE_H

#include "code/arm64.h"
#include "code/x86.h"

#ifdef __aarch64__
#define KT_ON_ARM64 true
#else
#define KT_ON_ARM64 false
#endif

/*
 * Decodes the instruction in the @size bytes at @code, whose address in the program is @addr.
 * Returns false if @code is NULL, or the instruction is unknown or incomplete.
 */
bool kt_decode_for(u32 arch, struct kt_instruction *insn, const u8 *code, size_t size, u64 addr);

/* Like kt_decode_for(), for the architecture of this machine. */
static inline bool kt_decode(struct kt_instruction *insn, const u8 *code, size_t size, u64 addr)
{
	if (!code)
		return false;
	if (KT_ON_ARM64)
		return kt_decode_arm64(insn, code, size, addr);
	return kt_decode_x86(insn, code, size, addr);
}

/* Returns the address of the GOT entry through which a PLT stub jumps, or 0. */
u64 kt_decode_stub(u32 arch, const u8 *code, size_t size, u64 addr);

#endif
