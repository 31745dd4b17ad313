// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinding code that has no CFI, by emulating its effect on the stack and frame pointers. The
 * frame pointer chain is not enough: a function has no frame record yet in its prologue and none
 * any more in its epilogue, and some never make one, such as the trampolines of Python's -X perf.
 */
#include "ktraceprof/unwind/moves.h"

#define MAX_EMULATED 12
#define EMULATED_BYTES 48

static struct kt_move kt_x86_move(const struct kt_instruction *insn, const u8 *code)
{
	bool extended = insn->prefixes && (code[insn->prefixes - 1] & 0xf1) == 0x41;
	u8 modrm = insn->modrm_at && *code == 0x48 ? code[insn->modrm_at] : 0;

	if (insn->opcode >= 0x50 && insn->opcode <= 0x57)
		return (struct kt_move){ KT_MOVE_ADD, -8 };
	if (insn->opcode == 0x5d && !extended)
		return (struct kt_move){ KT_MOVE_POP_RECORD, 8 };
	if (insn->opcode >= 0x58 && insn->opcode <= 0x5f && !insn->loads_sp)
		return (struct kt_move){ KT_MOVE_ADD, 8 };
	if ((insn->opcode == 0x81 || insn->opcode == 0x83) && modrm == 0xc4) /* add $n, %rsp */
		return (struct kt_move){ KT_MOVE_ADD, insn->immediate };
	if ((insn->opcode == 0x81 || insn->opcode == 0x83) && modrm == 0xec) /* sub $n, %rsp */
		return (struct kt_move){ KT_MOVE_ADD, -insn->immediate };
	if ((insn->opcode == 0x89 && modrm == 0xe5) || (insn->opcode == 0x8b && modrm == 0xec))
		return (struct kt_move){ KT_MOVE_SET_FP };
	if (insn->opcode == 0x90 || insn->opcode == 0x11e || insn->opcode == 0x11f) /* nop, endbr */
		return (struct kt_move){ KT_MOVE_ADD, 0 };
	return (struct kt_move){ KT_MOVE_OTHER };
}

static struct kt_move kt_arm64_move(u32 word)
{
	s64 pair_offset = 8 * kt_sign_extend(word >> 15, 7);
	s64 immediate = (s64)(word >> 10 & 0xfff) << (word & BIT(22) ? 12 : 0);

	if ((word & 0xffc07fff) == 0xa9807bfd) /* stp x29, x30, [sp, #n]! */
		return (struct kt_move){ KT_MOVE_PUSH_RECORD, pair_offset };
	if ((word & 0xffc07fff) == 0xa8c07bfd) /* ldp x29, x30, [sp], #n */
		return (struct kt_move){ KT_MOVE_POP_RECORD, pair_offset };
	if ((word & 0xff8003ff) == 0x910003ff) /* add sp, sp, #n */
		return (struct kt_move){ KT_MOVE_ADD, immediate };
	if ((word & 0xffc003ff) == 0x910003fd || word == 0xd10023fd) /* the second is Go's */
		return (struct kt_move){ KT_MOVE_SET_FP };
	if ((word & 0xfffff01f) == 0xd503201f) /* nop, bti, paciasp and other hints */
		return (struct kt_move){ KT_MOVE_ADD, 0 };
	return (struct kt_move){ KT_MOVE_OTHER };
}

struct kt_move kt_move_of(const struct kt_instruction *insn, const u8 *code)
{
	return KT_ON_ARM64 ? kt_arm64_move(insn->opcode) : kt_x86_move(insn, code);
}

/* Emulates a return instruction that runs with the stack pointer at @sp. */
static bool kt_emulate_return(struct kt_stack *stack, u64 sp, struct kt_registers *registers)
{
	if (KT_ON_ARM64) {
		registers->pc = registers->value[KT_RA];
		kt_set_register(registers, KT_SP, sp);
		return registers->known & BIT(KT_RA);
	}
	kt_set_register(registers, KT_SP, sp + sizeof(u64));
	return kt_stack_word(stack, sp, &registers->pc);
}

static bool kt_pop_record(struct kt_stack *stack, u64 sp, struct kt_registers *registers)
{
	u64 word;

	if (!kt_stack_word(stack, sp, &word))
		return false;
	kt_set_register(registers, KT_FP, word);
	if (!KT_ON_ARM64)
		return true;
	if (!kt_stack_word(stack, sp + sizeof(u64), &word))
		return false;
	kt_set_register(registers, KT_RA, word);
	return true;
}

bool kt_unwind_by_code(struct kt_stack *stack, bool exact, struct kt_registers *registers)
{
	u64 sp = registers->value[KT_SP], pc = registers->pc;
	struct kt_instruction insn;
	u8 code[EMULATED_BYTES];
	size_t size = kt_remote_read(&stack->view.memory, pc, code, sizeof(code)), at = 0;
	bool grew = false;

	for (u32 i = 0; i < MAX_EMULATED && kt_decode(&insn, code + at, size - at, pc + at); i++) {
		struct kt_move move = kt_move_of(&insn, code + at);

		at += insn.size;
		if (insn.flow == KT_FLOW_RETURN)
			return kt_emulate_return(stack, sp, registers);
		/*
		 * Skip a trampoline's indirect call, as the callee leaves the stack pointer
		 * unchanged.
		 */
		if (insn.flow == KT_FLOW_CALL && exact && (grew || i == 0) && insn.indirect &&
		    !KT_ON_ARM64)
			continue;
		switch (move.kind) {
		case KT_MOVE_PUSH_RECORD:
			return exact && kt_emulate_return(stack, sp, registers);
		case KT_MOVE_SET_FP:
			/*
			 * The record has just been pushed, and the registers are still the
			 * caller's.
			 */
			if (KT_ON_ARM64)
				return exact &&
				       kt_emulate_return(stack, sp + 2 * sizeof(u64), registers);
			return exact && kt_emulate_return(stack, sp + sizeof(u64), registers);
		case KT_MOVE_POP_RECORD:
			if (grew || !kt_pop_record(stack, sp, registers))
				return false;
			break;
		case KT_MOVE_ADD:
			grew |= move.bytes < 0;
			break;
		default:
			return false;
		}
		sp += move.bytes;
	}
	return false;
}
