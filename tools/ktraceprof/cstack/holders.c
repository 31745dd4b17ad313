// SPDX-License-Identifier: GPL-2.0-only
#include "ktraceprof/cstack/hits.h"
#include "ktraceprof/cstack/holders.h"
#include "ktraceprof/cstack/running.h"
#include "ktraceprof/cstack/threads.h"
#include "ktraceprof/os/proc.h"

/* A lock stores its holder's TID in the holder's PID namespace, which may not be the profiler's. */
static struct kt_cstack_thread *kt_find_thread(struct kt_cstack_collector *collector,
					       struct kt_cstack_thread *waiter, pid_t inner)
{
	struct kt_cstack_thread *found = (void *)(unsigned long)kt_map_get(&collector->by_tid,
									   inner);

	waiter->inner_tid = waiter->inner_tid ?: (pid_t)kt_status_number(waiter->tid, "NSpid:");
	if (waiter->inner_tid == waiter->tid || waiter->inner_tid < 0)
		return found;
	kt_vec_for_each(thread, &collector->threads) {
		if ((*thread)->pid != waiter->pid)
			continue;
		(*thread)->inner_tid = (*thread)->inner_tid ?:
					       (pid_t)kt_status_number((*thread)->tid, "NSpid:");
		if ((*thread)->inner_tid == inner)
			return *thread;
	}
	return NULL;
}

static pid_t kt_read_holder(struct kt_cstack_collector *collector,
			    const struct kt_cstack_thread *waiter)
{
	const struct kt_process_view view = kt_view_of(collector, waiter);
	pid_t inner = (pid_t)waiter->wait.joined;

	if (waiter->wait.holder_at)
		kt_remote_read(&view.memory, waiter->wait.holder_at, &inner, sizeof(inner));
	return inner;
}

static void kt_find_holder(struct kt_cstack_collector *collector, struct kt_cstack_thread *waiter)
{
	pid_t inner = waiter->state == KT_ASLEEP ? kt_read_holder(collector, waiter) : 0;

	waiter->holder = inner > 0 ? kt_find_thread(collector, waiter, inner) : NULL;
	/* A private lock whose holder is in another process is a copy that fork() has made. */
	if (waiter->holder && waiter->wait.private && waiter->holder->pid != waiter->pid)
		waiter->holder = NULL;
	waiter->holder_tid = waiter->holder ? waiter->holder->tid : KT_MAX(inner, 0);
}

static void kt_resample(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread)
{
	kt_thread_poll(collector, thread);
	kt_thread_snapshot(collector, thread);
	kt_thread_count(collector, thread, 0);
}

/*
 * Returns true once for each lock in each sampling round, so that the lock's holder is counted
 * once, however many threads wait for the lock.
 */
static bool kt_is_first_hold(struct kt_cstack_collector *collector,
			     const struct kt_cstack_thread *waiter)
{
	u64 *round = kt_map_at(&collector->held_in, waiter->wait.primitive), last = *round;

	*round = collector->round;
	return waiter->wait.primitive && last != collector->round;
}

/*
 * The holder's stack is counted only if the lock had the same holder before and after it was read.
 */
static void kt_add_holder(struct kt_cstack_collector *collector, struct kt_cstack_thread *waiter,
			  u64 weight)
{
	pid_t inner = kt_read_holder(collector, waiter);
	struct kt_cstack_thread *holder;
	struct kt_hold hold;

	kt_find_holder(collector, waiter);
	holder = waiter->holder;
	hold = (struct kt_hold){ weight, waiter->wait.primitive, 0, waiter->holder_tid };
	if (!hold.tid || holder == waiter || !kt_is_first_hold(collector, waiter))
		return;
	if (holder)
		kt_resample(collector, holder);
	if (kt_read_holder(collector, waiter) != inner)
		return;
	/* The lock has been handed to a waiter that has not woken up yet. */
	if (holder && holder->state == KT_ASLEEP && holder->wait.primitive == hold.primitive)
		return;
	if (holder && holder->state == KT_RUNNING) {
		kt_vec_push(&holder->pending_holds, hold);
		kt_request_stack(collector, holder);
		return;
	}
	hold.hit = holder && holder->state == KT_ASLEEP ? holder->hit : 0;
	kt_count_hold(collector, hold);
}

static bool kt_is_blocked_for_good(const struct kt_cstack_collector *collector,
				   const struct kt_cstack_thread *thread)
{
	return thread && thread->state == KT_ASLEEP && thread->ran_in != collector->round &&
	       !thread->wait.timed;
}

/*
 * Walks from @thread to its lock's holder, and onwards, and records a cycle as a deadlock. A thread
 * waits for at most one other, so the walk either ends, reaches an earlier walk of this sampling
 * round, or closes a cycle. Walks numbered up to @before belong to earlier rounds.
 */
static void kt_detect_deadlock(struct kt_cstack_collector *collector,
			       struct kt_cstack_thread *thread, u64 before, u64 weight)
{
	u64 walk = ++collector->visits;
	struct kt_cstack_thread *member;
	pid_t lowest_tid;

	for (; kt_is_blocked_for_good(collector, thread) && thread->visit <= before;
	     thread = thread->holder)
		thread->visit = walk;
	if (!thread || thread->visit != walk)
		return;
	lowest_tid = thread->tid;
	member = thread;
	/* The cycle is real only if none of its threads ran while the locks were being read. */
	do {
		kt_resample(collector, member);
		if (!kt_is_blocked_for_good(collector, member))
			return;
		lowest_tid = KT_MIN(lowest_tid, member->tid);
		member = member->holder;
	} while (member != thread);
	do {
		if (kt_is_first_hold(collector, member))
			kt_count_hold(collector,
				      (struct kt_hold){ weight, member->wait.primitive,
							member->holder->hit, member->holder_tid,
							lowest_tid });
		member = member->holder;
	} while (member != thread);
}

void kt_count_holders(struct kt_cstack_collector *collector, u64 weight)
{
	u64 before = collector->visits;
	bool any = false;

	kt_vec_for_each(thread, &collector->threads) {
		kt_find_holder(collector, *thread);
		if ((*thread)->holder_tid)
			any = true;
	}
	if (!weight || !any)
		return;
	kt_vec_for_each(thread, &collector->threads)
		kt_detect_deadlock(collector, *thread, before, weight);
	/*
	 * Consume the stacks delivered so far, as they may date from before the holder took the
	 * lock.
	 */
	kt_cstack_sync(collector);
	kt_vec_for_each(thread, &collector->threads) {
		if ((*thread)->holder_tid && (*thread)->state == KT_ASLEEP)
			kt_add_holder(collector, *thread, weight);
	}
}
