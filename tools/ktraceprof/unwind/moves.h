/* SPDX-License-Identifier: GPL-2.0-only */
/* How instructions move the stack and frame pointers. */
#ifndef KT_MOVES_H
#define KT_MOVES_H

#include "unwind.h"

struct kt_move {
	enum {
		KT_MOVE_OTHER,
		KT_MOVE_ADD,
		KT_MOVE_PUSH_RECORD, /* saves the frame pointer and the return address */
		KT_MOVE_POP_RECORD, /* restores the frame pointer, and on arm64 the return address */
		KT_MOVE_SET_FP,
	} kind;
	s64 bytes; /* that it adds to the stack pointer */
};

struct kt_move kt_move_of(const struct kt_instruction *insn, const u8 *code);
/*
 * Turns the registers into the caller's, if the next few instructions either return or make
 * the frame. @exact tells that the thread was interrupted there, and did not call from there.
 * Clobbers the registers when it fails.
 */
bool kt_step_by_code(struct kt_stack *stack, bool exact, struct kt_registers *registers);

#endif
