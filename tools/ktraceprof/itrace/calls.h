/* SPDX-License-Identifier: GPL-2.0-only */
/* Building a thread's call tree and arcs from the blocks that it has run. */
#ifndef KT_PROF_ITRACE_CALLS_H
#define KT_PROF_ITRACE_CALLS_H

#include "ktraceprof/itrace/itrace.h"

/* Returns the ID of the function that holds @addr. */
u32 kt_find_traced_func(struct kt_traced_thread *thread, u64 addr);
/* Updates the shadow stack for a transfer of control to @addr, which is in function @func. */
void kt_calls_arrive(struct kt_traced_thread *thread, u64 addr, u32 func, u64 sp);
/* Whether a return to @addr with stack pointer @sp ends one of the active calls. */
bool kt_calls_expect(const struct kt_traced_thread *thread, u64 addr, u64 sp);
/*
 * Like kt_calls_arrive(), but makes the shadow stack match the unwound calls in @real, innermost
 * first. Unless @whole, their callers are unknown. Returns false, with nothing changed, if the
 * existing shadow stack fits better.
 */
bool kt_calls_adopt(struct kt_traced_thread *thread, u64 addr, const struct kt_active_call *real,
		    size_t count, bool whole);
/* Counts @insns for the current function. */
void kt_calls_run(struct kt_traced_thread *thread, const struct kt_insn_run *insns);
/* Ends the current arc because the thread has entered the kernel. */
void kt_calls_pause(struct kt_traced_thread *thread);
/* Makes the next kt_calls_arrive() the call of a signal handler that returns to @return_addr. */
void kt_calls_interrupt(struct kt_traced_thread *thread, u64 return_addr);
/* Enters or leaves the traced region. */
void kt_calls_switch(struct kt_traced_thread *thread, bool on);
/*
 * Returns the ID of the struct kt_hit, a node of the call tree, that counts the thread's current
 * function, or 0 outside the traced region.
 */
u32 kt_calls_hit(const struct kt_traced_thread *thread);
/* Finds or adds the kt_hit for a call of @frame from tree node @parent. Ignores frame.caller. */
u32 kt_child_hit(struct kt_traced_thread *thread, u32 parent, struct kt_path_frame frame,
		 u32 flags);
/* Records an arc at @place, up to --max-arcs. Fills in the time, CPU and frame of @step. */
void kt_put_arc(struct kt_traced_thread *thread, struct kt_step_record *step,
		struct kt_path_frame place);

#endif
