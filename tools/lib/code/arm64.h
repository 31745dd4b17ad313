/* SPDX-License-Identifier: GPL-2.0-only */
/* The decoder for arm64. */
#ifndef KT_CODE_ARM64_H
#define KT_CODE_ARM64_H

#include "code/instruction.h"

/* Returns false if @addr is misaligned, or @size is less than one instruction. */
bool kt_decode_arm64(struct kt_instruction *insn, const u8 *code, size_t size, u64 addr);

#endif
