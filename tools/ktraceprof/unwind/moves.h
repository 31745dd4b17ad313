/* SPDX-License-Identifier: GPL-2.0-only */
/* How instructions move the stack and frame pointers. */
#ifndef KT_MOVES_H
#define KT_MOVES_H

#include "ktraceprof/unwind/stack.h"

struct kt_move {
	enum {
		KT_MOVE_OTHER,
		KT_MOVE_ADD,
		KT_MOVE_PUSH_RECORD, /* saves the frame pointer and the return address */
		/* Restores the frame pointer, and on arm64 the return address. */
		KT_MOVE_POP_RECORD,
		KT_MOVE_SET_FP,
	} kind;
	s64 bytes; /* the amount that the instruction adds to the stack pointer */
};

struct kt_move kt_move_of(const struct kt_instruction *insn, const u8 *code);
/*
 * Turns @registers into those of the caller by emulating the next few instructions, if they are an
 * epilogue or a prologue. @exact means that the thread was interrupted at registers->pc, rather
 * than that a call returns there. Clobbers @registers on failure.
 */
bool kt_unwind_by_code(struct kt_stack *stack, bool exact, struct kt_registers *registers);

#endif
