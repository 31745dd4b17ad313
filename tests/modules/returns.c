// SPDX-License-Identifier: GPL-2.0-only
/* Calls whose results, durations and nesting the tests know in advance. */
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/wait.h>

#include "fixture.h"

#define MAX_DEPTH 150UL

static DECLARE_WAIT_QUEUE_HEAD(ktf_queue);
static atomic_t ktf_arrivals;
static DEFINE_MUTEX(ktf_busy_lock);
static DEFINE_MUTEX(ktf_quiet_lock);

static KTF_KEEP long ktf_echo(long value, long index)
{
	return value;
}

static KTF_KEEP void ktf_echoes(void)
{
	static const long values[] = {
		-ENOENT, -1, 0, 1, 4096, 4097, 0xffffffff, 1L << 40, LONG_MIN
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		ktf_echo(values[i], i);
}

static KTF_KEEP long ktf_sleep(ulong ms)
{
	/* msleep() can end early, when an emulator has let the tick fall behind. */
	if (ms)
		usleep_range(ms * USEC_PER_MSEC, (ms + 1) * USEC_PER_MSEC);
	return ms;
}

/* Sleeps until @tasks tasks have arrived here, and then moves to the other CPU. */
static KTF_KEEP long ktf_meet(ulong tasks)
{
	int cpu = raw_smp_processor_id();

	if (atomic_inc_return(&ktf_arrivals) >= tasks)
		wake_up_all(&ktf_queue);
	if (wait_event_killable(ktf_queue, atomic_read(&ktf_arrivals) >= tasks))
		return -EINTR;
	set_cpus_allowed_ptr(current, cpumask_of(!cpu));
	return current->pid;
}

static KTF_KEEP long ktf_recurse(ulong depth, ulong tasks)
{
	if (depth > 1)
		ktf_recurse(depth - 1, tasks);
	else if (tasks)
		ktf_meet(tasks);
	return 0x100 + depth;
}

static KTF_KEEP void ktf_tree_leaf(ulong id)
{
	barrier();
}

static KTF_KEEP notrace void ktf_hidden(void)
{
	ktf_tree_leaf(5);
	ktf_tree_leaf(6);
}

static KTF_KEEP void ktf_tree_twig(ulong id)
{
	ktf_tree_leaf(id + 1);
}

/* Its frame is larger than its sibling's whole subtree. */
static KTF_KEEP void ktf_tree_big(ulong id)
{
	char padding[512];

	barrier_data(padding);
	ktf_tree_twig(id + 1);
	ktf_hidden();
}

static KTF_KEEP void ktf_tree_root(ulong id)
{
	ktf_tree_leaf(1);
	ktf_tree_big(2);
	for (ulong i = 7; i < 10; i += 2)
		ktf_tree_twig(i);
	ktf_sleep(20);
	ktf_tree_leaf(11);
}

static KTF_KEEP void ktf_hold(struct mutex *lock, ulong ms)
{
	mutex_lock(lock);
	ktf_sleep(ms);
	mutex_unlock(lock);
}

/* Each argument gives one hex digit of the result. */
static KTF_KEEP long ktf_twelve(long a, long b, long c, long d, long e, long f, long g, long h,
				long i, long j, long k, long l)
{
	return a << 44 | b << 40 | c << 36 | d << 32 | e << 28 | f << 24 | g << 20 | h << 16 |
	       i << 12 | j << 8 | k << 4 | l;
}

/* Recurses until less than a quarter of the stack is left. Returns how deep it went. */
static KTF_KEEP long ktf_fill_stack(long depth)
{
	char padding[256];

	barrier_data(padding);
	if ((ulong)__builtin_frame_address(0) - (ulong)task_stack_page(current) < THREAD_SIZE / 4)
		return depth;
	return ktf_fill_stack(depth + 1);
}

int ktf_dispatch_returns(const char *verb, ulong a, ulong b)
{
	if (!strcmp(verb, "echoes")) {
		ktf_echoes();
	} else if (!strcmp(verb, "sleep")) {
		ktf_sleep(a);
	} else if (!strcmp(verb, "recurse")) { /* how deep, and how many tasks meet there */
		ktf_recurse(min(a, MAX_DEPTH), b);
	} else if (!strcmp(verb, "twelve")) {
		if (ktf_twelve(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) != 0x123456789abc)
			return -EIO;
	} else if (!strcmp(verb, "fill")) {
		ktf_fill_stack(1);
	} else if (!strcmp(verb, "overflow") && IS_ENABLED(CONFIG_VMAP_STACK)) {
		return READ_ONCE_NOCHECK(((ulong *)current->stack)[-1]);
	} else if (!strcmp(verb, "tail")) {
		ktf_tail_outer(0);
	} else if (!strcmp(verb, "tree")) {
		ktf_tree_root(0);
	} else if (!strcmp(verb, "hold")) { /* which lock, for how long */
		ktf_hold(a ? &ktf_quiet_lock : &ktf_busy_lock, b);
	} else if (!strcmp(verb, "part")) {
		atomic_set(&ktf_arrivals, 0);
	} else {
		return ktf_dispatch_latency(verb, a);
	}
	return 0;
}
