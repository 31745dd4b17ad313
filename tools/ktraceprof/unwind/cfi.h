/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinding one frame by DWARF call frame information (CFI). libdw finds the rules, and this file
 * applies them, because libdw's unwinder does not cache rules and fails if a register is unknown.
 */
#ifndef KT_PROF_UNWIND_CFI_H
#define KT_PROF_UNWIND_CFI_H

#include "ktraceprof/unwind/stack.h"

enum kt_unwind_result {
	KT_UNWOUND_CALL,
	KT_UNWOUND_SIGNAL, /* the registers are now those of the code that a signal interrupted */
	KT_UNWIND_OUTERMOST,
	KT_UNWIND_NO_RULE,
	KT_UNWIND_NO_FRAME, /* the frame's address depends on a register whose value is unknown */
	/* All is restored but the return address, which is in an unknown register. */
	KT_UNWIND_NO_RETURN,
	KT_UNWIND_FAILED,
};

/* Turns @registers into those of the caller, by the rule for the code at @addr. */
enum kt_unwind_result kt_unwind_by_cfi(struct kt_unwinder *unwinder, struct kt_stack *stack,
				       u64 addr, struct kt_registers *registers);
void kt_frame_table_destroy(struct kt_frame_table *table);

#endif
