// SPDX-License-Identifier: GPL-2.0-only
#include "ktraceprof/itrace/arm64.h"

#define LR 30
#define SP 31
#define PAIR (BIT(16) | BIT(17))

#define BRK 0xd4200000
#define STP 0xa9000000
#define LDP 0xa9400000
#define LDUR 0xf8400000
#define STR 0xf9000000
#define LDR 0xf9400000
#define MOVZ 0xd2800000
#define MOVK 0xf2800000
#define CBZ 0xb4000000
#define CBNZ 0xb5000000
#define OVER_ONE (2 << 5)

static u32 kt_below(u32 slot)
{
	return slot * sizeof(u64) - KT_A64_SLOTS_BELOW;
}

static void kt_pair(struct kt_emitter *emitter, u32 opcode, u32 first, u32 second, u32 slot)
{
	kt_emit32(emitter,
		  opcode | (kt_below(slot) >> 3 & 0x7f) << 15 | second << 10 | SP << 5 | first);
}

static void kt_fetch(struct kt_emitter *emitter, u32 reg, u32 slot)
{
	kt_emit32(emitter, LDUR | (kt_below(slot) & 0x1ff) << 12 | SP << 5 | reg);
}

static void kt_page(struct kt_emitter *emitter, u32 reg, u32 at)
{
	u32 pages = (at >> 12) - (kt_here(emitter) >> 12);

	kt_emit32(emitter, 0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | reg);
}

static void kt_load_constant(struct kt_emitter *emitter, u32 reg, u64 value)
{
	for (u32 part = 0; !part || (part < 4 && value >> 16 * part); part++)
		kt_emit32(emitter, (part ? MOVK : MOVZ) | part << 21 |
					   (value >> 16 * part & 0xffff) << 5 | reg);
}

static void kt_jump(struct kt_emitter *emitter, u32 to)
{
	kt_emit32(emitter, 0x14000000 | ((to - kt_here(emitter)) >> 2 & 0x3ffffff));
}

/*
 * Looks up an indirect branch's destination. x15 to x17 are already in their slots, so this enters
 * the block just after the instruction that saves x16 and x17.
 */
static void kt_lookup(struct kt_emitter *emitter)
{
	kt_state_point(emitter, KT_BLOCK_DONE, KT_IN_SLOT, BIT(15) | PAIR, KT_LOOKUP);
	kt_fetch(emitter, 16, KT_SLOT_TARGET);
	kt_page(emitter, 15, KT_TABLE_AT);
	kt_emit32(emitter, 0xd3424611); /* ubfx x17, x16, #2, #16 */
	kt_emit32(emitter, 0x8b1111f1); /* add x17, x15, x17, lsl #4 */
	kt_emit32(emitter, 0xa940462f); /* ldp x15, x17, [x17] */
	kt_emit32(emitter, 0x8b1001ef); /* add x15, x15, x16 */
	kt_emit32(emitter, CBZ | OVER_ONE | 15);
	kt_emit32(emitter, BRK);
	kt_fetch(emitter, 15, 15);
	kt_emit32(emitter, 0xd61f0220); /* br x17 */
}

/* x17 points into the log. */
static void kt_log_time(struct kt_emitter *emitter)
{
	const u32 operands = KT_TIMES_AT >> 12 << 10 | 17 << 5 | 17;

	kt_emit32(emitter, 0xd53be050); /* mrs x16, cntvct_el0 */
	kt_emit32(emitter, 0x91400000 | operands); /* add, in pages */
	kt_emit32(emitter, STR | 17 << 5 | 16);
	kt_emit32(emitter, 0xd1400000 | operands); /* sub */
}

static void kt_prologue(struct kt_emitter *emitter, u32 block, u64 addr)
{
	kt_state_point(emitter, KT_BLOCK_DONE, addr);
	kt_pair(emitter, STP, 16, 17, 16);
	kt_state_point(emitter, KT_BLOCK_DONE, addr, PAIR);
	kt_page(emitter, 16, KT_SLOTS_AT);
	kt_emit32(emitter, LDR | KT_SLOT_LOG << 10 | 16 << 5 | 17);
	if (emitter->timed)
		kt_log_time(emitter);
	kt_load_constant(emitter, 16, block);
	kt_emit32(emitter, 0xf8008630); /* str x16, [x17], #8 */
	kt_emit32(emitter, 0x910003f0); /* mov x16, sp */
	kt_emit32(emitter, 0xf8008630);
	kt_page(emitter, 16, KT_SLOTS_AT);
	kt_emit32(emitter, STR | KT_SLOT_LOG << 10 | 16 << 5 | 17);
	kt_state_point(emitter, 0, addr, PAIR);
	kt_emit32(emitter, 0x92403e31); /* and x17, x17, #0xffff */
	kt_emit32(emitter, CBNZ | OVER_ONE | 17);
	kt_emit32(emitter, BRK);
	kt_pair(emitter, LDP, 16, 17, 16);
}

static void kt_exit(struct kt_emitter *emitter, u64 target)
{
	kt_state_point(emitter, KT_BLOCK_DONE, target, 0, KT_EXIT);
	kt_emit32(emitter, BRK);
}

/* Emits conditional branch @word with a new destination, so that it skips one instruction. */
static void kt_skip_if(struct kt_emitter *emitter, u32 word)
{
	bool tests_bit = (word & 0x7e000000) == 0x36000000;

	kt_emit32(emitter, (word & ~((tests_bit ? 0x3fffU : 0x7ffffU) << 5)) | OVER_ONE);
}

static void kt_side_exit(struct kt_emitter *emitter, const struct kt_instruction *insn)
{
	kt_state_point(emitter, emitter->done, insn->addr);
	kt_skip_if(emitter, insn->opcode);
	kt_state_point(emitter, emitter->done + 1, insn->addr + insn->size);
	kt_jump(emitter, kt_here(emitter) + 2 * sizeof(u32));
	kt_state_point(emitter, emitter->done + 1, insn->target, 0, KT_SIDE_EXIT);
	kt_emit32(emitter, BRK);
}

static void kt_copy_relative(struct kt_emitter *emitter, const struct kt_instruction *insn)
{
	/* The loads for a 32-bit, a 64-bit and a sign-extended 32-bit literal. */
	static const u32 loads[] = { 0xb9400000, LDR, 0xb9800000, 0 };
	u32 reg = insn->opcode & 31;

	kt_load_constant(emitter, reg, insn->target);
	if (insn->opcode & BIT(27))
		kt_emit32(emitter, loads[insn->opcode >> 30] | reg << 5 | reg);
}

static void kt_copy_transfer(struct kt_emitter *emitter, const struct kt_instruction *insn)
{
	u64 return_addr = insn->addr + insn->size;

	if (insn->indirect) {
		kt_pair(emitter, STP, 16, 17, 16);
		kt_pair(emitter, STP, insn->opcode >> 5 & 31, 15, KT_SLOT_TARGET);
	}
	/* ldr x30 with the return address, which is stored after the jump */
	if (insn->flow == KT_FLOW_CALL)
		kt_emit32(emitter, 0x58000000 | OVER_ONE | LR);
	if (insn->indirect) {
		kt_state_point(emitter, KT_BLOCK_DONE, KT_IN_SLOT);
		kt_jump(emitter, KT_CODE_AT);
	} else {
		kt_exit(emitter, insn->target);
	}
	if (insn->flow == KT_FLOW_CALL)
		kt_emit(emitter, &return_addr, sizeof(return_addr));
}

static bool kt_copy_instruction(struct kt_emitter *emitter, const struct kt_instruction *insn,
				const u8 *code)
{
	kt_state_point(emitter, emitter->done, insn->addr);
	if (insn->flow == KT_FLOW_BRANCH) {
		kt_skip_if(emitter, insn->opcode);
		kt_exit(emitter, insn->addr + insn->size);
		kt_exit(emitter, insn->target);
	} else if (insn->flow != KT_FLOW_ON) {
		kt_copy_transfer(emitter, insn);
	} else if (insn->relative) {
		kt_copy_relative(emitter, insn);
	} else {
		kt_emit32(emitter, insn->opcode);
	}
	return true;
}

const struct kt_backend kt_arm64_backend = {
	.lookup = kt_lookup,
	.prologue = kt_prologue,
	.copy = kt_copy_instruction,
	.side_exit = kt_side_exit,
	.exit = kt_exit,
	.jump = kt_jump,
	.indirect_entry = 4,
	.index_shift = 2,
};
