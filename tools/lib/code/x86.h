/* SPDX-License-Identifier: GPL-2.0-only */
/* The decoder for x86-64. */
#ifndef KT_CODE_X86_H
#define KT_CODE_X86_H

#include "code/instruction.h"

/* Returns false if the instruction is unknown, or longer than the @size bytes at @code. */
bool kt_decode_x86(struct kt_instruction *insn, const u8 *code, size_t size, u64 addr);

#endif
