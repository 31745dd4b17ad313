/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An instruction's length, its effect on the flow, and its operand in memory.
 * capstone 4 cannot tell these of much of AVX-512, which glibc uses.
 */
#ifndef KT_DECODE_H
#define KT_DECODE_H

#include "base/base.h"

#define KT_MAX_INSTRUCTION 15
#define KT_NO_REGISTER (-1)

enum kt_flow {
	KT_FLOW_ON,
	KT_FLOW_BRANCH, /* conditional */
	KT_FLOW_JUMP,
	KT_FLOW_CALL,
	KT_FLOW_RETURN,
	KT_FLOW_SYSCALL,
	KT_FLOW_TRAP,
};

struct kt_instruction {
	u64 addr;
	u64 target; /* of a direct branch, or what "relative" refers to */
	s64 displacement;
	s64 immediate;
	enum kt_flow flow;
	int base; /* of the operand in memory, as DWARF numbers it */
	u32 opcode; /* arm64's whole word; x86's last byte, and its map above that */
	u8 size;
	bool indirect;
	bool relative; /* it has an operand that depends on its address */
	bool bound; /* it works only where it is */
	bool loads_sp; /* from memory, or from a register other than the frame pointer */

	/* Where x86 has these; 0 for a missing ModRM byte. */
	u8 prefixes, modrm_at;
	u8 vector_register; /* the one that VEX or EVEX names */
};

/* False if the bytes are none that it knows, or too few. */
bool kt_decode_x86(struct kt_instruction *insn, const u8 *code, size_t room, u64 addr);
bool kt_decode_arm64(struct kt_instruction *insn, const u8 *code, size_t room, u64 addr);
bool kt_decode_for(u32 arch, struct kt_instruction *insn, const u8 *code, size_t room, u64 addr);
/* The entry of the global offset table through which a stub of a linkage table jumps, or 0. */
u64 kt_decode_stub(u32 arch, const u8 *code, size_t room, u64 addr);

#ifdef __aarch64__
#define KT_ON_ARM64 true
#else
#define KT_ON_ARM64 false
#endif

/* For this machine. */
static inline bool kt_decode(struct kt_instruction *insn, const u8 *code, size_t room, u64 addr)
{
	return code && (KT_ON_ARM64 ? kt_decode_arm64 : kt_decode_x86)(insn, code, room, addr);
}

static inline s64 kt_sign_extend(u64 value, u32 bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

#endif
