/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * itrace's collector. A thread runs a copy of its code, in memory of its own, that
 * logs each block that it enters. The program's own code is never changed. System
 * calls, and the few instructions that work only in their place, run there.
 */
#ifndef KT_ITRACE_H
#define KT_ITRACE_H

#include "../proc.h"
#include "../ptracer.h"
#include "../unwind/unwind.h"
#include "pass.h"

/* A function of one process, or without a symbol, any address. Links count from 1. */
struct kt_code {
	u64 addr;
	u64 end; /* 0 without a symbol */
	u64 offset;
	u32 image;
	bool stub; /* of a linkage table */
	bool hidden; /* the routine of pmu.h */
	bool chosen; /* by --function */
};

/* Instructions that run one after the other, within one function. */
struct kt_stretch {
	u64 start, last, end;
	u64 hash; /* not 0 if its memory can be written at any time */
	u32 count;
	u32 code;
	u32 at; /* in the cache */
	enum kt_flow flow; /* of the last */
};

struct kt_open_call {
	u64 sp; /* at its entry */
	u64 back;
	u32 code;
	u32 hit; /* 0 outside what is traced */
	bool jumped; /* it returns for the one below it too */
	bool unwound; /* it was found on the stack, so sp may be inexact */
};

/* What a thread has run. */
struct kt_calls {
	KT_VEC(struct kt_open_call) stack;
	bool on;
	size_t base; /* the first of the stack that is in the tree */
	struct kt_stretch last;
	bool from_signal; /* the last was the return of a handler */
	/* Since the last arc. */
	u64 run_start, run_count;
	u64 cpu_time;
	u32 cpu;
};

/* Whether the thread's open calls are still those of the stack that it runs on. */
struct kt_stack_tracking {
	bool stale; /* the real stack must be read at the next arrival */
	u64 sp_before_load; /* not 0 while an instruction that loads the stack pointer is stepped */
	u32 steps_left; /* not 0 between such a load and the next transfer of control */
	u64 signal_pc; /* where the last signal came */
	u64 paused_pc; /* where a signal came while steps_left was not 0 */
};

enum kt_mode { KT_STOPPED, KT_CACHED, KT_STEPPING, KT_NATIVE };

struct kt_traced {
	struct kt_itrace *itrace;
	struct kt_tracee *tracee;

	struct kt_cpu_state cpu;
	enum kt_mode mode;
	struct kt_cache *cache;
	bool stale; /* some code of the cache is gone */
	struct kt_areas areas; /* as far as they are known */
	bool stackless; /* it has unmapped its stack, which arm64's copies need */
	u64 rseq;
	const char *refusal;
	struct kt_stretch step;
	struct kt_calls calls;
	struct kt_stack_tracking stacks;

	bool in_call; /* between the two stops of a system call */
	bool restarting; /* the kernel has yet to decide whether that is over */
	bool interrupted;
	long number;
	u64 args[6];
	u64 signal_sp; /* not 0 while a signal is being delivered */

	bool knows_mask, trap_unblocked;
	u64 mask;
	struct kt_pass_queue passes;
	bool timed; /* its log has times, and so its faults and interrupts are shown */
	bool knows_counter;
};

struct kt_itrace {
	struct kt_ptracer *tracer;
	KT_VEC(struct kt_code) codes;
	struct kt_map by_place, children;
	struct kt_map local_loads; /* of the stack pointer, that stay within their frame */
	struct kt_unwinder unwinder;
	struct kt_stack stack;
	u64 instructions; /* within the regions or not */
	u64 next_progress; /* from the start of the run */
	struct kt_passes *passes; /* NULL without the module */
	bool timed; /* the module's times are the counter's */
	bool has_begun; /* a region */
	bool indirect; /* --function names a resolver */
	u64 cut_short, untimed;
};

static inline struct kt_profile_tables *kt_traced_tables(const struct kt_traced *thread)
{
	return thread->itrace->tracer->paths.to;
}

static inline const struct kt_code *kt_code_of(const struct kt_traced *thread, u32 code)
{
	return &thread->itrace->codes.items[code - 1];
}

/* In tracee.c. */
bool kt_cpu_read(struct kt_traced *thread);
void kt_cpu_write(const struct kt_traced *thread);
bool kt_peek(const struct kt_traced *thread, u64 addr, void *to, size_t size);
bool kt_poke(const struct kt_traced *thread, u64 addr, const void *from, size_t size);
/* Has it make a system call, and leaves it stopped behind that as it was. Returns the result. */
long kt_inject(struct kt_traced *thread, long number, const u64 args[6]);
/* Our traps would take the handler from a thread that blocks SIGTRAP. */
void kt_allow_traps(struct kt_traced *thread, bool allow);
bool kt_has_trap_pending(const struct kt_traced *thread);

/* In limits.c. The first is for a thread's start, and for the end of each system call. */
void kt_note_habits(struct kt_traced *thread);
/* Sets thread->timed. The thread must be able to make a system call. */
void kt_check_counter(struct kt_traced *thread, u64 scratch);
/* Why it cannot be traced any further, or NULL. */
const char *kt_refusal(const struct kt_traced *thread);
bool kt_has_own_filter(pid_t tid);

/* In cache.c. */
int kt_cache_create(struct kt_traced *thread);
/* If "unmap", the thread must be able to make a system call. */
void kt_cache_destroy(struct kt_traced *thread, bool unmap);
/* Among its code; anywhere in it. */
bool kt_cache_holds(const struct kt_cache *cache, u64 addr);
bool kt_cache_maps(const struct kt_cache *cache, u64 addr);
/* False if it does not hold the address. */
bool kt_cache_locate(const struct kt_cache *cache, u64 addr, struct kt_point *point);
bool kt_cache_has_copied(const struct kt_cache *cache, u64 start, u64 size);
/* Has the block at that address translated anew when it is next entered. */
void kt_cache_forget(struct kt_cache *cache, u64 addr);
/* Counts what has run, and makes thread->cpu what it would be in the program's own code. */
void kt_cache_leave(struct kt_traced *thread);
/* The copy of the code at thread->cpu's address, or 0 if that must run in its place. */
u64 kt_cache_enter(struct kt_traced *thread);

/* In calls.c. */
u32 kt_find_code(struct kt_traced *thread, u64 addr);
void kt_calls_arrive(struct kt_traced *thread, u64 addr, u32 code, u64 sp);
/* Whether a return to @addr, with that stack pointer, ends one of the open calls. */
bool kt_calls_expect(const struct kt_traced *thread, u64 addr, u64 sp);
/*
 * Arrives at @addr with these open calls, the innermost first. Unless @whole, their callers are
 * not known. Returns false, with nothing changed, if the thread's own open calls fit better.
 */
bool kt_calls_adopt(struct kt_traced *thread, u64 addr, const struct kt_open_call *real,
		    size_t count, bool whole);
void kt_calls_run(struct kt_traced *thread, const struct kt_stretch *stretch);
void kt_calls_pause(struct kt_traced *thread);
/* The next arrival is at a handler that returns there. */
void kt_calls_interrupt(struct kt_traced *thread, u64 back);
void kt_calls_switch(struct kt_traced *thread, bool on);
/* Where the running function is counted, or 0. */
u32 kt_calls_hit(const struct kt_traced *thread);
/* The hit for a callee. The frame's caller is filled in. */
u32 kt_child_hit(struct kt_traced *thread, u32 parent, struct kt_path_frame frame, u32 flags);
/* Fills in the time and the CPU. */
void kt_put_arc(struct kt_traced *thread, struct kt_step *step, struct kt_path_frame place);

/* In passes.c. */
int kt_passes_start(struct kt_itrace *itrace);
void kt_passes_poll(struct kt_itrace *itrace);
void kt_passes_resume(struct kt_traced *thread);
/* The oldest fault or interrupt before "until", or NULL. The running block began at "from". */
const struct kt_pass *kt_pass_due(struct kt_traced *thread, u64 from, u64 until);
/* Puts that one, or all, where the thread is. By "back", the program was running again. */
void kt_pass_take(struct kt_traced *thread, u64 back);
void kt_passes_take_all(struct kt_traced *thread);
void kt_syscall_begin(struct kt_traced *thread);
void kt_syscall_end(struct kt_traced *thread);
void kt_pass_queue_destroy(struct kt_pass_queue *queue);
void kt_passes_finish(struct kt_itrace *itrace);
void kt_passes_destroy(struct kt_passes *passes);

#endif
