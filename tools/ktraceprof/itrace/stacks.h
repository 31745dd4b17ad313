/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping the shadow call stack correct when tracing starts in mid-call, or the thread switches
 * stacks.
 */
#ifndef KT_ITRACE_STACKS_H
#define KT_ITRACE_STACKS_H

#include "ktraceprof/itrace/itrace.h"

/* Whether the thread must stop for this instruction, which may move it to another stack. */
bool kt_may_switch_stacks(const struct kt_traced_thread *thread, const struct kt_instruction *insn);
/* Call this after thread->stepped has run. */
void kt_stacks_note_step(struct kt_traced_thread *thread);
/* Call these at a signal handler's first instruction, and after its rt_sigreturn(). */
void kt_stacks_enter_handler(struct kt_traced_thread *thread);
void kt_stacks_leave_handler(struct kt_traced_thread *thread);
/*
 * If the shadow stack is stale, rebuilds it by unwinding the stopped thread, which is in function
 * @func. If this returns true, the caller must skip kt_calls_arrive().
 */
bool kt_stacks_arrive(struct kt_traced_thread *thread, u32 func);

#endif
