// SPDX-License-Identifier: GPL-2.0-only
#include "ktraceprof/itrace/x86.h"

enum { AX, CX, DX, BX, SP, BP, SI, DI };

#define EMIT(text) kt_emit(emitter, text, sizeof(text) - 1)
#define LOAD 0x8b
#define STORE 0x89
#define ADDRESS 0x8d

/* Emits the 32-bit displacement to cache offset @to, as the last field of an instruction. */
static void kt_emit_distance(struct kt_emitter *emitter, u32 to)
{
	kt_emit32(emitter, to - (kt_here(emitter) + sizeof(u32)));
}

static u32 kt_slot(u32 number)
{
	return KT_SLOTS_AT + number * sizeof(u64);
}

static void kt_move(struct kt_emitter *emitter, u8 opcode, u8 reg, u32 at)
{
	kt_emit(emitter, (const u8[]){ 0x48, opcode, reg << 3 | 5 }, 3);
	kt_emit_distance(emitter, at);
}

static void kt_load_constant(struct kt_emitter *emitter, u8 reg, u64 value)
{
	kt_emit(emitter, (const u8[]){ 0x48, 0xb8 + reg }, 2);
	kt_emit(emitter, &value, sizeof(value));
}

static void kt_jump(struct kt_emitter *emitter, u32 to)
{
	EMIT("\xe9");
	kt_emit_distance(emitter, to);
}

static void kt_lookup(struct kt_emitter *emitter)
{
	kt_state_point(emitter, KT_BLOCK_DONE, KT_IN_SLOT);
	for (u32 reg = AX; reg <= DX; reg++)
		kt_move(emitter, STORE, reg, kt_slot(reg));
	kt_state_point(emitter, KT_BLOCK_DONE, KT_IN_SLOT, BIT(AX) | BIT(CX) | BIT(DX), KT_LOOKUP);
	kt_move(emitter, LOAD, CX, kt_slot(KT_SLOT_TARGET));
	kt_move(emitter, ADDRESS, AX, KT_TABLE_AT);
	EMIT("\x0f\xb7\xd1"); /* movzwl %cx, %edx */
	EMIT("\x48\x8d\x04\xd0\x48\x8d\x04\xd0"); /* lea (%rax,%rdx,8), %rax; twice */
	EMIT("\x48\x8b\x10"); /* mov (%rax), %rdx */
	EMIT("\x48\x8d\x0c\x11"); /* lea (%rcx,%rdx), %rcx */
	EMIT("\xe3\x01\xcc"); /* jrcxz over int3 */
	EMIT("\x48\x8b\x40\x08"); /* mov 8(%rax), %rax */
	kt_move(emitter, STORE, AX, kt_slot(KT_SLOT_JUMP));
	for (u32 reg = AX; reg <= DX; reg++)
		kt_move(emitter, LOAD, reg, kt_slot(reg));
	EMIT("\xff\x25"); /* jmp *slot */
	kt_emit_distance(emitter, kt_slot(KT_SLOT_JUMP));
}

/* %rcx points into the log. */
static void kt_log_time(struct kt_emitter *emitter, u64 addr)
{
	kt_move(emitter, STORE, AX, kt_slot(AX));
	kt_move(emitter, STORE, DX, kt_slot(DX));
	kt_state_point(emitter, KT_BLOCK_DONE, addr, BIT(AX) | BIT(CX) | BIT(DX));
	EMIT("\x0f\x31\x89\x81"); /* rdtsc; mov %eax, ...(%rcx) */
	kt_emit32(emitter, KT_TIMES_AT);
	EMIT("\x89\x91"); /* the same for %edx */
	kt_emit32(emitter, KT_TIMES_AT + sizeof(u32));
	kt_move(emitter, LOAD, AX, kt_slot(AX));
	kt_move(emitter, LOAD, DX, kt_slot(DX));
}

static void kt_prologue(struct kt_emitter *emitter, u32 block, u64 addr)
{
	kt_state_point(emitter, KT_BLOCK_DONE, addr);
	kt_move(emitter, STORE, CX, kt_slot(CX));
	kt_state_point(emitter, KT_BLOCK_DONE, addr, BIT(CX));
	kt_move(emitter, LOAD, CX, kt_slot(KT_SLOT_LOG));
	if (emitter->timed)
		kt_log_time(emitter, addr);
	EMIT("\xc7\x01"); /* movl $block, (%rcx) */
	kt_emit32(emitter, block);
	EMIT("\x48\x89\x61\x08"); /* mov %rsp, 8(%rcx) */
	EMIT("\x48\x8d\x49\x10"); /* lea 16(%rcx), %rcx */
	kt_move(emitter, STORE, CX, kt_slot(KT_SLOT_LOG));
	kt_state_point(emitter, 0, addr, BIT(CX));
	EMIT("\x0f\xb7\xc9"); /* movzwl %cx, %ecx */
	EMIT("\xe3\x02\xeb\x01\xcc"); /* int3 if that is 0: the log is full */
	kt_move(emitter, LOAD, CX, kt_slot(CX));
}

static void kt_exit(struct kt_emitter *emitter, u64 target)
{
	kt_state_point(emitter, KT_BLOCK_DONE, target, 0, KT_EXIT);
	EMIT("\xcc\xcc\xcc\xcc\xcc");
}

/* Rewrites a RIP-relative operand to use a borrowed register that the instruction does not use. */
static bool kt_copy_relative(struct kt_emitter *emitter, const struct kt_instruction *insn,
			     const u8 *code)
{
	static const u8 in_dwarf[] = { [BP] = 6, [SI] = 4, [DI] = 5 };
	u8 bytes[KT_MAX_INSTRUCTION], modrm = code[insn->modrm_at], reg = DI;
	struct kt_instruction changed;

	while (reg > BP && (reg == (modrm >> 3 & 7) || reg == (insn->vector_register & 7)))
		reg--;
	memcpy(bytes, code, insn->size);
	bytes[insn->modrm_at] = 0x80 | (modrm & 0x38) | reg;
	memset(bytes + insn->modrm_at + 1, 0, sizeof(u32));
	if (!kt_decode_x86(&changed, bytes, insn->size, 0) || changed.base != in_dwarf[reg])
		return false;
	kt_state_point(emitter, emitter->done, insn->addr);
	kt_move(emitter, STORE, reg, kt_slot(reg));
	kt_state_point(emitter, emitter->done, insn->addr, BIT(reg));
	kt_load_constant(emitter, reg, insn->target);
	kt_emit(emitter, bytes, insn->size);
	kt_state_point(emitter, emitter->done + 1, insn->addr + insn->size, BIT(reg));
	kt_move(emitter, LOAD, reg, kt_slot(reg));
	return true;
}

/* Stores the destination of an indirect branch in KT_SLOT_TARGET. */
static void kt_fetch_target(struct kt_emitter *emitter, const struct kt_instruction *insn,
			    const u8 *code)
{
	u8 rex = insn->prefixes && code[insn->prefixes - 1] >> 4 == 4 ?
			 code[insn->prefixes - 1] & 3 :
			 0;

	kt_move(emitter, STORE, CX, kt_slot(CX));
	kt_state_point(emitter, emitter->done, insn->addr, BIT(CX));
	if (insn->relative)
		kt_load_constant(emitter, CX, insn->target);
	for (u32 i = 0; i < insn->prefixes; i++) {
		/* fs, gs, or a short address */
		if (code[i] == 0x64 || code[i] == 0x65 || code[i] == 0x67)
			kt_emit(emitter, code + i, 1);
	}
	if (insn->relative) {
		EMIT("\x48\x8b\x09"); /* mov (%rcx), %rcx */
	} else {
		kt_emit(emitter,
			(const u8[]){ 0x48 | rex, LOAD, (code[insn->modrm_at] & 0xc7) | CX << 3 },
			3);
		kt_emit(emitter, code + insn->modrm_at + 1, insn->size - insn->modrm_at - 1);
	}
	kt_move(emitter, STORE, CX, kt_slot(KT_SLOT_TARGET));
	kt_move(emitter, LOAD, CX, kt_slot(CX));
}

static void kt_copy_branch(struct kt_emitter *emitter, const struct kt_instruction *insn,
			   const u8 *code)
{
	/*
	 * Emit the branch's short form, which skips the first exit. With the prefix 0x67, "loop"
	 * counts in %ecx.
	 */
	if (memchr(code, 0x67, insn->prefixes))
		EMIT("\x67");
	kt_emit(emitter,
		(const u8[]){ insn->opcode > 0xff ? 0x70 | (insn->opcode & 15) : insn->opcode, 5 },
		2);
	kt_exit(emitter, insn->addr + insn->size);
	kt_exit(emitter, insn->target);
}

static void kt_copy_transfer(struct kt_emitter *emitter, const struct kt_instruction *insn,
			     const u8 *code)
{
	u64 return_addr = insn->addr + insn->size;

	if (insn->flow == KT_FLOW_RETURN) {
		EMIT("\x8f\x05"); /* pop slot */
		kt_emit_distance(emitter, kt_slot(KT_SLOT_TARGET));
	} else if (insn->indirect) {
		kt_fetch_target(emitter, insn, code);
	}
	if (insn->flow == KT_FLOW_CALL) {
		EMIT("\xff\x35"); /* push the return address, which is stored after the jump */
		kt_emit32(emitter, 5);
	}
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
	if (insn->flow == KT_FLOW_ON && insn->relative)
		return kt_copy_relative(emitter, insn, code);
	kt_state_point(emitter, emitter->done, insn->addr);
	if (insn->flow == KT_FLOW_ON)
		kt_emit(emitter, code, insn->size);
	else if (insn->flow == KT_FLOW_BRANCH)
		kt_copy_branch(emitter, insn, code);
	else
		kt_copy_transfer(emitter, insn, code);
	return true;
}

const struct kt_backend kt_x86_backend = {
	.lookup = kt_lookup,
	.prologue = kt_prologue,
	.copy = kt_copy_instruction,
	.exit = kt_exit,
	.jump = kt_jump,
};
