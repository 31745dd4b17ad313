/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * cstack's collector. It never stops a thread: one that sleeps is read through
 * /proc, and one that runs is asked for a single perf sample.
 */
#ifndef KT_STACKER_H
#define KT_STACKER_H

#include "profile/paths.h"
#include "../unwind/unwind.h"

#define KT_SYSCALL_ARGS 6
#define KT_LINE_BYTES 192

struct kt_syscall {
	long number; /* negative outside one */
	u64 args[KT_SYSCALL_ARGS];
};

/* What holds a thread up. */
struct kt_wait {
	u32 primitive;
	u32 channel;
	u64 holder_at; /* where a lock keeps its holder's id */
	u32 joined; /* the thread whose end it waits for */
	bool timed;
	bool private; /* to its process */
};

struct kt_watched {
	pid_t pid, tid;
	pid_t inner_tid; /* as it knows itself; 0 until that is needed */
	u32 worker;
	u64 since;
	int syscall_fd, schedstat_fd, memory_fd;

	/* The last look. */
	enum { KT_UNSETTLED, KT_RUNNING, KT_ASLEEP, KT_GONE } state;
	char line[KT_LINE_BYTES]; /* of its /proc/TID/syscall, or empty */
	u64 signature;
	u64 ran_in; /* the last round in which it was found to have run */
	struct kt_glimpse *glimpse; /* that has yet to be unwound */
	u32 hit;
	struct kt_wait wait;
	struct kt_watched *holder;
	u32 holder_tid;
	u64 visit;

	/* Samples that wait for its tick to tell their path. */
	int event_fd;
	struct perf_event_mmap_page *ring;
	bool armed; /* a sample has been asked for, and has not been unwound yet */
	bool ticking; /* its event is enabled */
	u64 owed;
	KT_VEC(struct kt_hold) owed_holds;
};

struct kt_stacker {
	struct kt_run *run;
	struct kt_scene scene;
	struct kt_unwinder unwinder;
	struct kt_path_builder paths;
	struct kt_stack stack;
	struct kt_symbolizer kernel;

	KT_VEC(struct kt_watched *) threads;
	struct kt_map by_tid;
	size_t nr_workers; /* that have been taken up */
	u64 origin;
	u64 round, visits;
	u64 weight; /* of the last round */
	struct kt_map primitives, libraries, held_in;
	bool user_only;
	int ticks_fd; /* an epoll descriptor for the events of all threads */

	/* For the remarks. */
	u64 unwatched, unseen, unmeasured;
	int why_unwatched, why_unseen;
};

static inline struct kt_profile_tables *kt_tables(const struct kt_stacker *stacker)
{
	return &stacker->run->capture->profile;
}

static inline struct kt_target kt_target_of(struct kt_stacker *stacker,
					    const struct kt_watched *thread)
{
	return (struct kt_target){ &stacker->scene,
				   stacker->scene.history.workers.items[thread->worker].process,
				   thread->tid, thread->memory_fd };
}

static inline bool kt_is_owed(const struct kt_watched *thread)
{
	return thread->owed || thread->owed_holds.count;
}

/* In threads.c. */
void kt_threads_update(struct kt_stacker *stacker);
void kt_threads_forget(struct kt_stacker *stacker, bool all);
/* The three steps of a look: its state; its stack, if that is new; and after kt_catch_up(), its count. */
void kt_thread_poll(struct kt_stacker *stacker, struct kt_watched *thread);
void kt_thread_glimpse(struct kt_stacker *stacker, struct kt_watched *thread);
void kt_thread_count(struct kt_stacker *stacker, struct kt_watched *thread, u64 weight);
/* Whether its state may be read. */
int kt_thread_check(pid_t tid);

/* In ticks.c. */
/* For what it is owed. */
void kt_tick_ask(struct kt_stacker *stacker, struct kt_watched *thread);
/* Disables the events that have delivered their sample. */
void kt_ticks_stop(struct kt_stacker *stacker);
/* While @defer is set, Ctrl-Z takes effect only in kt_ticks_stop(), with all events disabled. */
void kt_ticks_defer_suspension(bool defer);
/* Takes the ticks and changes up to now, in their order. */
void kt_catch_up(struct kt_stacker *stacker);
/* The same, but only if there are changes. */
void kt_keep_up(struct kt_stacker *stacker);
/* What it is still owed counts as not seen. */
void kt_tick_close(struct kt_stacker *stacker, struct kt_watched *thread);

/* In hits.c. Each returns a link. */
u32 kt_stack_frames(struct kt_stacker *stacker);
u32 kt_sleeping_kernel_frames(struct kt_stacker *stacker, u32 frame, pid_t tid);
u32 kt_running_kernel_frames(struct kt_stacker *stacker, u32 frame, const u64 *chain, u64 count,
			     u64 time);
u32 kt_thread_hit(struct kt_stacker *stacker, const struct kt_watched *thread, u32 frame,
		  const struct kt_wait *wait, u32 flags);
void kt_count_hit(struct kt_stacker *stacker, u32 hit, u64 weight);
void kt_count_hold(struct kt_stacker *stacker, struct kt_hold hold);

/* In waits.c and locks.c. They judge by the stack that was last unwound. */
struct kt_wait kt_recognise_wait(struct kt_stacker *stacker, const struct kt_syscall *call);
struct kt_wait kt_recognise_futex(struct kt_stacker *stacker, const struct kt_syscall *call);
struct kt_wait kt_recognise_spin(struct kt_stacker *stacker);
u32 kt_primitive_at(struct kt_stacker *stacker, u32 type, u64 addr, u32 flags);
/* Whether one of the innermost functions, or the one that its caller has called, has that in its name. */
bool kt_is_within(struct kt_stacker *stacker, const char *part);

/* In holders.c. After all threads have been looked at. */
void kt_count_holders(struct kt_stacker *stacker, u64 weight);

#endif
