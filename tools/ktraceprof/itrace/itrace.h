/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state of itrace's collector, which works by dynamic binary translation. Each thread runs
 * copies of its basic blocks from a private code cache, and each copy logs its own execution. The
 * program's code is never modified. System calls, and instructions that cannot be relocated, run at
 * their original address.
 */
#ifndef KT_PROF_ITRACE_ITRACE_H
#define KT_PROF_ITRACE_ITRACE_H

#include "ktraceprof/collect/ptracer.h"
#include "ktraceprof/itrace/ops.h"
#include "ktraceprof/os/proc.h"
#include "ktraceprof/unwind/unwind.h"

/*
 * A function, or a single address that has no symbol. Its ID is its index in kt_itrace.funcs plus
 * 1.
 */
struct kt_traced_function {
	u64 addr;
	u64 end; /* 0 without a symbol */
	u64 offset; /* of @addr in the image's file */
	u32 image;
	bool stub; /* a PLT section */
	bool hidden; /* the helper of <ktracer/pmu.h>'s marks, which is not counted */
	bool selected; /* --function names it */
};

/*
 * Consecutive instructions within one function: a basic block, a prefix of one, or a single step.
 */
struct kt_insn_run {
	u64 start, last, end; /* @last is the address of the last instruction */
	u64 hash; /* of the instructions if their memory is writable or shared, and otherwise 0 */
	u32 count;
	u32 func;
	u32 at; /* the offset of the copy in the code cache */
	enum kt_flow flow; /* of the last instruction */
};

struct kt_active_call {
	u64 sp; /* at the function's entry */
	u64 return_addr;
	u32 func;
	u32 hit; /* the kt_hit that counts this call; 0 outside the traced region */
	bool tail_call; /* entered by a jump, so its return also ends the call below it */
	bool unwound; /* found by unwinding, so @sp may be inexact */
};

/* A thread's shadow call stack. */
struct kt_call_stack {
	KT_VEC(struct kt_active_call) stack;
	bool on; /* the thread is inside the traced region */
	size_t base; /* the index of the outermost call that appears in the tree */
	struct kt_insn_run last; /* the instructions that ran last */
	bool from_signal; /* those instructions ended with rt_sigreturn() */
	u64 run_start, run_count; /* the instructions since the last arc */
	u64 cpu_time; /* when @cpu was read */
	u32 cpu;
};

/* Whether the shadow call stack still describes the stack that the thread runs on. */
struct kt_stack_tracking {
	bool stale; /* the real stack must be unwound before the next instruction is counted */
	bool jumped; /* @stale was set by a jump that ended a switch of stacks */
	bool deferred; /* unwinding failed there, and is tried again at the next transfer of control */
	u64 sp_before_load; /* not 0 while an instruction that loads the stack pointer is stepped */
	u32 steps_left; /* not 0 between such a load and the next transfer of control */
	u64 signal_pc; /* the address that the last signal interrupted */
	u64 paused_pc; /* the address that a signal interrupted while @steps_left was not 0 */
};

/*
 * A thread's entries into the kernel (system calls, faults and interrupts) that have not been
 * attached to its call tree yet.
 */
struct kt_entry_queue {
	KT_VEC(struct kt_kernel_entry) all;
	size_t first; /* the index of the oldest kernel entry in @all */
	size_t records; /* the number of kernel function calls in @all */
	u32 caller; /* the kt_hit of the function whose system call is in progress, or 0 */
	bool up_to_date; /* the module's rings have been read since the thread last ran */
	bool has_untraced; /* some kernel entries may come from outside the traced region */
};

/* How the thread was last resumed: in the code cache, for a single step, or in its own code. */
enum kt_mode { KT_STOPPED, KT_CACHED, KT_STEPPING, KT_NATIVE };

struct kt_traced_thread {
	struct kt_itrace *itrace;
	struct kt_tracee *tracee;

	struct kt_cpu_state cpu;
	enum kt_mode mode;
	bool stale; /* the code cache must be flushed before it is entered again */
	bool stackless; /* the thread has unmapped its stack, which copied code needs on arm64 */
	struct kt_code_cache *cache;
	struct kt_code_areas areas; /* cached from /proc/TID/maps */
	u64 rseq; /* the address of the thread's struct rseq, or 0 */
	const char *untraceable; /* why the thread must be detached, or NULL */
	struct kt_insn_run stepped; /* the last instruction that ran at its original address */
	struct kt_call_stack calls;
	struct kt_stack_tracking stacks;

	bool in_call; /* between the entry stop and the exit stop of a system call */
	/* the system call returned an ERESTART error, so the kernel may repeat it */
	bool restarting;
	/* the system call returned EINTR, and its signal has not been delivered yet */
	bool interrupted;
	long number; /* of the last system call, or -1 */
	u64 args[6];
	u64 signal_sp; /* the interrupted stack pointer while a signal is being delivered, else 0 */

	bool timed; /* the log has timestamps, without which faults and interrupts are not shown */
	bool knows_counter; /* kt_check_counter() has set @timed */
	bool knows_mask, trap_unblocked;
	u64 mask; /* the signal mask that the program has set */
	struct kt_entry_queue entries;
};

struct kt_itrace {
	struct kt_ptracer *tracer;
	const struct kt_itrace_options *options;
	KT_VEC(struct kt_traced_function) funcs;
	struct kt_map by_place; /* from a function's address and file to its ID */
	struct kt_map children; /* from a caller's kt_hit and a function to the callee's kt_hit */
	struct kt_map local_loads; /* the loads of the stack pointer that do not switch stacks */
	struct kt_unwinder unwinder;
	struct kt_stack stack;
	u64 instructions; /* inside and outside the traced regions */
	u64 next_progress; /* the time of the next progress line, from the start of the run */
	struct kt_kernel_tracer *kernel; /* NULL without the module */
	bool timed; /* the module's timestamps come from the same CPU counter as the log's */
	bool has_begun; /* some thread has entered a traced region */
	bool indirect; /* --function names an ifunc resolver */
	u64 cut_short; /* threads that died before their log could be read */
	u64 untimed; /* threads that may not read the CPU counter */
};

static inline struct kt_profile_tables *kt_traced_tables(const struct kt_traced_thread *thread)
{
	return thread->itrace->tracer->paths.to;
}

static inline const struct kt_traced_function *kt_traced_func(const struct kt_traced_thread *thread,
							      u32 id)
{
	return &thread->itrace->funcs.items[id - 1];
}

#endif
