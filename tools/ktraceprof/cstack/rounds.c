// SPDX-License-Identifier: GPL-2.0-only
/* When the threads are looked at, and what each look weighs. */
#include <sched.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "../events.h"
#include "../kernel.h"
#include "../proc.h"
#include "../sampler.h"
#include "stacker.h"

#define DEFAULT_INTERVAL_NS 10000000
#define STALL_FACTOR 3
#define LAST_TICKS_MS 100
#define ONLY_TICKS_MS 2000

#ifdef KT_WITH_LIBDW
#define CAN_UNWIND true
#else
#define CAN_UNWIND false
#endif

static int kt_check_machine(const struct kt_run *run)
{
	if (!CAN_UNWIND)
		return kt_fail(ENOSYS,
			       "this build has no cstack; install libdw-dev, and build again");
	if (access("/proc/self/schedstat", R_OK))
		return kt_fail(
			ENOSYS,
			"cstack needs /proc/PID/schedstat; use a kernel with CONFIG_SCHED_INFO");
	return run->options->system ? 0 : kt_thread_check(run->child ?: run->options->pid);
}

int kt_stacker_start(struct kt_run *run)
{
	struct kt_stacker *stacker = run->stacker = kt_alloc(1, sizeof(*stacker));
	struct kt_profile *profile = &run->capture->profile.run;
	int err;

	stacker->run = stacker->scene.run = run;
	stacker->ticks_fd = epoll_create1(EPOLL_CLOEXEC);
	if (stacker->ticks_fd < 0)
		return kt_fail_errno("cannot create an epoll descriptor");
	kt_vec_push(&run->waits, (struct pollfd){ stacker->ticks_fd, POLLIN });
	stacker->paths.to = &run->capture->profile;
	profile->interval = run->options->interval ?: DEFAULT_INTERVAL_NS;
	profile->depth = run->options->depth;
	profile->flags |= run->options->once ? KT_PROFILE_ONCE : 0;
	kt_kernel_describe(run);
	err = kt_check_machine(run) ?: kt_sampler_start(run);
	if (err)
		return err;
	stacker->user_only = !kt_may_see_kernel();
	if (run->options->kernel_stack) {
		KT_AUTO_FREE char *own = kt_read_proc(getpid(), "stack");

		if (!own)
			return kt_fail(
				EPERM,
				"--kernel-stack reads /proc/PID/stack, which takes root; run this with sudo, or leave it out");
		kt_kernel_poll(run, true);
	}
	kt_set_urgent(true);
	kt_ticks_defer_suspension(true);
	run->due = stacker->origin = kt_clock_ns(CLOCK_MONOTONIC);
	srand48((long)run->due);
	return 0;
}

/* A thread that wakes while we work may have to wait for us, so the states are taken first. */
static void kt_round(struct kt_stacker *stacker, u64 weight)
{
	stacker->round++;
	kt_keep_up(stacker);
	kt_vec_for_each(thread, &stacker->threads)
		kt_thread_poll(stacker, *thread);
	kt_vec_for_each(thread, &stacker->threads)
		kt_thread_glimpse(stacker, *thread);
	kt_catch_up(stacker);
	kt_vec_for_each(thread, &stacker->threads)
		kt_thread_count(stacker, *thread, weight);
	kt_vec_for_each(thread, &stacker->threads)
		kt_tick_ask(stacker, *thread);
	kt_count_holders(stacker, weight);
	kt_threads_forget(stacker, false);
}

/*
 * Each period has one round, at a time of chance, so that no rhythm of the program
 * can hide from it. A late round stands for the periods since the last, unless
 * that was a stall, of which one look can say nothing.
 */
static void kt_round_if_due(struct kt_stacker *stacker)
{
	struct kt_run *run = stacker->run;
	struct kt_profile *profile = &run->capture->profile.run;
	u64 now = kt_clock_ns(CLOCK_MONOTONIC), spent = kt_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	u64 periods = (now - stacker->origin) / profile->interval + 1;

	if (now < run->due)
		return;
	stacker->weight = KT_MIN(periods - profile->periods, (stacker->weight + 1) * STALL_FACTOR);
	stacker->unmeasured += periods - profile->periods - stacker->weight;
	kt_round(stacker, stacker->weight);
	profile->rounds++;
	profile->periods = periods;
	run->due = stacker->origin +
		   (u64)(((double)periods + drand48()) * (double)profile->interval);
	/* It takes half a CPU at most, as it goes ahead of all else. */
	spent = kt_clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent;
	if (2 * spent > profile->interval)
		run->due = KT_MAX(run->due, now + (u64)((1.5 + drand48()) * (double)spent));
}

static bool kt_awaits_ticks(const struct kt_stacker *stacker)
{
	kt_vec_for_each(thread, &stacker->threads) {
		if (kt_is_owed(*thread) && !sched_getparam((*thread)->tid, &(struct sched_param){}))
			return true;
	}
	return false;
}

static void kt_add_remarks(const struct kt_stacker *stacker)
{
	struct kt_run *run = stacker->run;

	if (stacker->unwatched)
		kt_remark(
			run,
			"%llu thread%s could not be read: %s; run as root, with a higher 'ulimit -Hn'",
			stacker->unwatched, kt_plural(stacker->unwatched),
			strerror(stacker->why_unwatched));
	if (stacker->why_unseen)
		kt_remark(
			run,
			"The kernel refused the stacks of some running threads: %s; run as root, or raise 'ulimit -l' and 'ulimit -Hn'",
			strerror(stacker->why_unseen));
	if (stacker->unseen)
		kt_remark(
			run,
			"%llu sample%s of running threads got no stack before the end, and show as " KT_UNSEEN,
			stacker->unseen, kt_plural(stacker->unseen));
	if (stacker->unmeasured * 100 > run->capture->profile.run.periods)
		kt_remark(run, "%llu of the periods are left out, as ktraceprof was held up",
			  stacker->unmeasured);
	if (stacker->user_only)
		kt_remark(
			run,
			"Time that runs in the kernel goes to the path that runs next; root, or CAP_PERFMON, sees the one that called");
}

static void kt_stacker_finish(struct kt_stacker *stacker)
{
	struct kt_profile *profile = &stacker->run->capture->profile.run;
	bool once = stacker->run->options->once;

	/* A deadlock takes two looks to prove. */
	if (once) {
		kt_round(stacker, 0);
		kt_round(stacker, 1);
		profile->rounds = profile->periods = 1;
	}
	kt_set_urgent(false);
	kt_catch_up(stacker);
	for (int i = 0; i < (once ? ONLY_TICKS_MS : LAST_TICKS_MS) && kt_awaits_ticks(stacker);
	     i++) {
		poll(&(struct pollfd){ stacker->ticks_fd, POLLIN }, 1, 1);
		kt_ticks_stop(stacker);
		kt_catch_up(stacker);
	}
	kt_threads_forget(stacker, true);
	kt_ticks_defer_suspension(false);
	kt_add_remarks(stacker);
}

void kt_stacker_drain(struct kt_run *run, bool last)
{
	kt_ticks_stop(run->stacker);
	if (last)
		kt_stacker_finish(run->stacker);
	else
		kt_round_if_due(run->stacker);
}

void kt_stacker_destroy(struct kt_stacker *stacker)
{
	if (!stacker)
		return;
	kt_threads_forget(stacker, true);
	kt_close_pointer(&stacker->ticks_fd);
	kt_unwinder_destroy(&stacker->unwinder);
	kt_scene_destroy(&stacker->scene);
	kt_path_builder_destroy(&stacker->paths);
	kt_symbolizer_destroy(&stacker->kernel);
	kt_map_destroy(&stacker->by_tid);
	kt_map_destroy(&stacker->primitives);
	kt_map_destroy(&stacker->libraries);
	kt_map_destroy(&stacker->held_in);
	free(stacker->threads.items);
	free(stacker);
}
