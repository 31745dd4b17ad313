/* SPDX-License-Identifier: GPL-2.0-only */
/* What the decoders find out about one machine instruction. */
#ifndef KT_CODE_INSTRUCTION_H
#define KT_CODE_INSTRUCTION_H

#include "base/base.h"

#define KT_MAX_INSTRUCTION 15
#define KT_NO_REGISTER (-1)

enum kt_flow {
	KT_FLOW_ON, /* execution continues with the next instruction */
	KT_FLOW_BRANCH, /* conditional */
	KT_FLOW_JUMP,
	KT_FLOW_CALL,
	KT_FLOW_RETURN,
	KT_FLOW_SYSCALL,
	KT_FLOW_TRAP,
};

struct kt_instruction {
	u64 addr;
	u64 target; /* the address of a direct branch's destination, or of a PC-relative operand */
	s64 displacement;
	s64 immediate;
	enum kt_flow flow;
	int base; /* the DWARF number of the memory operand's base register, or KT_NO_REGISTER */
	u32 opcode; /* arm64: the whole instruction; x86: opcode map << 8 | opcode byte */
	u8 size;
	bool indirect;
	bool relative; /* an operand is PC-relative */
	bool bound; /* the instruction cannot be relocated, and must run at its own address */
	/*
	 * The instruction sets the stack pointer from memory, or from a register other than the
	 * frame pointer
	 */
	bool loads_sp;

	/* x86 only. */
	u8 prefixes; /* the number of prefix bytes */
	u8 modrm_at; /* the offset of the ModRM byte, or 0 if there is none */
	u8 vector_register; /* the vvvv field of a VEX or EVEX prefix */
};

static inline s64 kt_sign_extend(u64 value, u32 bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

#endif
