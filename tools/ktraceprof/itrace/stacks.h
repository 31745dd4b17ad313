/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping a thread's open calls true when it starts within a call chain, or switches stacks. */
#ifndef KT_ITRACE_STACKS_H
#define KT_ITRACE_STACKS_H

#include "itrace.h"

/* Whether the thread must stop for this instruction, which may move it to another stack. */
bool kt_may_switch_stacks(const struct kt_traced *thread, const struct kt_instruction *insn);
/* After thread->step has run. */
void kt_stacks_note_step(struct kt_traced *thread);
/* At a signal handler's first instruction, and after its rt_sigreturn(). */
void kt_stacks_enter_handler(struct kt_traced *thread);
void kt_stacks_leave_handler(struct kt_traced *thread);
/*
 * If the open calls are stale, takes them from the real stack of the stopped thread, which is in
 * the function @code. Returns true if it has done so, in place of kt_calls_arrive().
 */
bool kt_stacks_arrive(struct kt_traced *thread, u32 code);

#endif
