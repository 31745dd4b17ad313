// SPDX-License-Identifier: GPL-2.0-only
#include "code/arm64.h"

#define IS(mask, value) ((word & (mask)) == (value))

/* The PC-relative address given by the signed word offset in @bits bits from bit @shift. */
static u64 kt_relative_target(const struct kt_instruction *insn, u32 shift, u32 bits)
{
	return insn->addr + 4 * kt_sign_extend(insn->opcode >> shift, bits);
}

static void kt_decode_flow(struct kt_instruction *insn, u32 word)
{
	if (IS(0x7c000000, 0x14000000)) { /* b, bl */
		insn->flow = word >> 31 ? KT_FLOW_CALL : KT_FLOW_JUMP;
		insn->target = kt_relative_target(insn, 0, 26);
	} else if (IS(0xff000000, 0x54000000) ||
		   IS(0x7c000000, 0x34000000)) { /* b.cond, cbz, tbz */
		insn->flow = KT_FLOW_BRANCH;
		insn->target = kt_relative_target(insn, 5, IS(0x7e000000, 0x36000000) ? 14 : 19);
	} else if (IS(0xfe000000, 0xd6000000)) { /* br, blr, ret, and their PAC variants */
		if (word & BIT(22))
			insn->flow = KT_FLOW_RETURN;
		else if (word & BIT(21))
			insn->flow = KT_FLOW_CALL;
		else
			insn->flow = KT_FLOW_JUMP;
		insn->indirect = true;
		insn->bound = !IS(0xff9ffc1f, 0xd61f0000);
	} else if (IS(0xff000000, 0xd4000000) || IS(0xffff0000, 0)) { /* svc, brk, udf */
		insn->flow = IS(0xffe0001f, 0xd4000001) ? KT_FLOW_SYSCALL : KT_FLOW_TRAP;
	}
}

static void kt_decode_operand(struct kt_instruction *insn, u32 word)
{
	if (IS(0x1f000000, 0x10000000)) { /* adr, adrp */
		u64 offset = kt_sign_extend((word >> 5) << 2 | (word >> 29 & 3), 21);

		insn->relative = true;
		insn->target = word >> 31 ? (insn->addr & ~0xfffULL) + (offset << 12) :
					    insn->addr + offset;
	} else if (IS(0x3b000000, 0x18000000)) { /* ldr, ldrsw or prfm of a literal */
		insn->relative = true;
		insn->target = kt_relative_target(insn, 5, 19);
		/* Loads into a vector register or xzr, and prefetches, are not relocated. */
		insn->bound = word & BIT(26) || word >> 30 == 3 || IS(31, 31);
	} else if (IS(0x0a000000, 0x08000000)) { /* any other load or store */
		insn->base = (int)(word >> 5 & 31);
		if (IS(0x3f000000, 0x39000000))
			insn->displacement = (word >> 10 & 0xfff) << (word >> 30);
	} else if (IS(0xffc00000, 0x91000000)) { /* add */
		insn->immediate = word >> 10 & 0xfff;
	}
}

/* Matches "add sp, xN, #n" and "sub sp, xN, #n", and so "mov sp, xN", unless xN is fp or sp. */
static bool kt_loads_sp(u32 word)
{
	u32 source = word >> 5 & 31;

	return IS(0xbf80001f, 0x9100001f) && source != 29 && source != 31;
}

bool kt_decode_arm64(struct kt_instruction *insn, const u8 *code, size_t size, u64 addr)
{
	*insn = (struct kt_instruction){ .addr = addr, .size = 4, .base = KT_NO_REGISTER };
	if (size < insn->size || addr % insn->size)
		return false;
	memcpy(&insn->opcode, code, insn->size);
	kt_decode_flow(insn, insn->opcode);
	kt_decode_operand(insn, insn->opcode);
	insn->loads_sp = kt_loads_sp(insn->opcode);
	return true;
}
