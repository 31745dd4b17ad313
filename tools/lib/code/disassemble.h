/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DISASSEMBLE_H
#define KT_DISASSEMBLE_H

#include "base/text.h"

struct kt_disassembler {
	u32 arch;
	size_t handle; /* 0 without capstone, and for ia64 */
};

void kt_disassembler_open(struct kt_disassembler *disassembler, u32 arch);
void kt_disassembler_close(struct kt_disassembler *disassembler);
/*
 * Writes one instruction to @text, as hex bytes if capstone does not know it. Returns the
 * instruction's size, or 0 if it cannot be decoded.
 */
u32 kt_disassemble(const struct kt_disassembler *disassembler, const u8 *code, size_t size,
		   u64 addr, struct kt_text *text);
struct kt_text kt_code_bytes(const u8 *code, u32 size);

#endif
