// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fprobe hook, for returns. An fprobe's functions are fixed, so there is one
 * for each group that goes at one time: vmlinux, a module's init, its rest.
 */
#include <linux/fprobe.h>
#include <linux/slab.h>

#include "area.h"
#include "errand.h"
#include "filter.h"
#include "hook.h"
#include "pool.h"
#include "watch.h"

/* Open calls in a group, where the kernel wants a number. */
#define INIT_CALLS 256U
#define CALLS_EACH 64U
#define MIN_CALLS 8192U
#define MAX_CALLS 32768U
/* Many groups share this number by their functions, but none gets less than its minimum. */
#define CALLS_IN_ALL 262144ULL
#define MIN_SHARED_CALLS 1024U
#define MIN_CALLS_PER_CPU 4

struct kt_fprobe {
	struct fprobe fprobe;
	struct list_head node;
	unsigned long first; /* any of its functions stands for the group */
	unsigned long misses_counted;
};

struct kt_placement {
	struct fprobe *fprobe;
	unsigned long *sites;
	u32 count;
};

static LIST_HEAD(probes);

/* How often the kernel disables preemption around us, beside ftrace's share. */
static u32 depth __read_mostly;

/* Not 0 declines the return. */
static int kt_fprobe_enter(struct fprobe *fprobe, unsigned long ip, unsigned long caller,
			   kt_fprobe_regs *regs, void *open)
{
	const struct kt_watch *watch;
	unsigned long flags;
	bool wanted = false;

	if (kt_filter_rejects())
		return 1;
	raw_local_irq_save(flags);
	watch = kt_watch_find(ip);
	if (unlikely(kt_fprobe_stack_is_full()))
		open = NULL;
	if (watch)
		wanted = kt_watch_enter(watch,
					KT_FTRACE_CALL(ip, caller, flags,
						       (struct ftrace_regs *)regs,
						       kt_record_preempt_count() - depth),
					KT_TAG_OPEN, open);
	raw_local_irq_restore(flags);
	return !wanted;
}

static void kt_fprobe_leave(struct fprobe *fprobe, unsigned long ip, unsigned long caller,
			    kt_fprobe_regs *regs, void *open)
{
	const struct kt_watch *watch;
	unsigned long flags;

	raw_local_irq_save(flags);
	watch = kt_watch_find(ip);
	if (watch)
		kt_watch_leave(watch, open, caller, kt_fprobe_return_value(regs));
	raw_local_irq_restore(flags);
}

/* These two run as errands. */
static int kt_fprobe_register(void *data)
{
	const struct kt_placement *placement = data;

	return register_fprobe_ips(placement->fprobe, placement->sites, placement->count);
}

static int kt_fprobe_unregister(void *fprobe)
{
	return unregister_fprobe(fprobe);
}

/* It measures the depth, and shows whether kernel.ftrace_enabled has silenced us. */
static struct fprobe canary;
static u32 canary_count;
static bool canary_sang;

static int kt_canary_enter(struct fprobe *fprobe, unsigned long ip, unsigned long caller,
			   kt_fprobe_regs *regs, void *data)
{
	canary_count = kt_record_preempt_count();
	canary_sang = true;
	return 1;
}

static bool kt_fprobes_work(void)
{
	WRITE_ONCE(canary_sang, false);
	kt_canary_call(0);
	return READ_ONCE(canary_sang);
}

static int kt_canary_create(void)
{
	unsigned long site = kt_arch_site(kt_canary_entry());
	int err;

	/* Without an exit handler it would take another way through the kernel. */
	canary = (struct fprobe){ .entry_handler = kt_canary_enter,
				  .exit_handler = kt_fprobe_leave };
	err = kt_errand(kt_fprobe_register, &(struct kt_placement){ &canary, &site, 1 });
	if (err) {
		canary.entry_handler = NULL;
		return kt_ftrace_error(err);
	}
	if (!kt_fprobes_work())
		return -EOPNOTSUPP;
	depth = canary_count - kt_preempt_count();
	return 0;
}

static u32 kt_fprobe_pool(u32 group, u32 functions, size_t data_size)
{
	u32 wanted = clamp(functions * CALLS_EACH, MIN_CALLS, MAX_CALLS);
	u64 share = CALLS_IN_ALL * functions / max(kt_hook_nr_returns(), 1U);
	u32 least = max(MIN_SHARED_CALLS, MIN_CALLS_PER_CPU * num_online_cpus());

	if (group & 1)
		return kt_pool_fit(INIT_CALLS, data_size);
	return kt_pool_fit(max_t(u64, min_t(u64, wanted, share), least), data_size);
}

static int kt_fprobe_create(const struct kt_function *functions, u32 count, unsigned long *sites)
{
	struct kt_fprobe *probe;
	unsigned long first = 0;
	size_t size = 0;
	u32 found = 0;
	int err;

	for (const struct kt_function *function = functions; count--; function++) {
		if (!kt_wants_return(function))
			continue;
		first = first ?: function->addr;
		sites[found++] = kt_arch_site(function->addr);
		size = max(size, kt_open_call_size(kt_watch_find(function->addr)));
	}
	if (!found)
		return 0;
	err = canary.entry_handler ? 0 : kt_canary_create();
	if (err)
		return err;

	probe = kzalloc(sizeof(*probe), KT_GFP);
	if (!probe)
		return -ENOMEM;
	probe->first = first;
	probe->fprobe.entry_handler = kt_fprobe_enter;
	probe->fprobe.exit_handler = kt_fprobe_leave;
	probe->fprobe.entry_data_size = size;
	if (kt_fprobe_reserve(&probe->fprobe, kt_fprobe_pool(functions->group, found, size)))
		err = kt_errand(kt_fprobe_register,
				&(struct kt_placement){ &probe->fprobe, sites, found });
	else
		err = -ENOMEM;
	if (err)
		kfree(probe);
	else
		list_add_tail(&probe->node, &probes);
	return kt_ftrace_error(err);
}

static int kt_fprobe_add(struct kt_function *functions, u32 count)
{
	unsigned long *sites = kvmalloc_array(count, sizeof(*sites), KT_GFP);
	int err = sites ? 0 : -ENOMEM;

	for (u32 first = 0, end = 0; !err && first < count; first = end) {
		while (end < count && functions[end].group == functions[first].group)
			end++;
		err = kt_fprobe_create(functions + first, end - first, sites);
	}
	kvfree(sites);
	return err;
}

static void kt_fprobes_destroy(struct list_head *list)
{
	struct kt_fprobe *probe, *next;

	list_for_each_entry_safe(probe, next, list, node) {
		if (kt_errand(kt_fprobe_unregister, &probe->fprobe)) {
			kt_hook_stuck();
			list_del(&probe->node);
		}
	}
	/* Not every kernel waits for the handlers that are running. */
	if (!list_empty(list))
		synchronize_rcu();
	list_for_each_entry_safe(probe, next, list, node)
		kfree(probe);
	INIT_LIST_HEAD(list);
}

static int kt_fprobe_remove(const struct kt_function *functions, u32 count)
{
	struct kt_fprobe *probe, *next;
	LIST_HEAD(leaving);

	list_for_each_entry_safe(probe, next, &probes, node) {
		if (kt_function_find(functions, count, probe->first))
			list_move_tail(&probe->node, &leaving);
	}
	kt_fprobes_destroy(&leaving);
	return 0;
}

static void kt_fprobe_clear(void)
{
	if (canary.entry_handler && kt_errand(kt_fprobe_unregister, &canary))
		kt_hook_stuck();
	canary.entry_handler = NULL;
	kt_fprobes_destroy(&probes);
}

/* The kernel calls no handler for a call whose return it cannot hook. */
static bool kt_fprobe_check(struct kt_misses *fresh)
{
	struct kt_fprobe *probe;

	list_for_each_entry(probe, &probes, node) {
		unsigned long misses = READ_ONCE(probe->fprobe.nmissed);

		fresh->calls += misses - probe->misses_counted;
		probe->misses_counted = misses;
	}
	return !canary.entry_handler || kt_state() != KT_STATE_ON || kt_fprobes_work();
}

const struct kt_hook kt_fprobe_hook = {
	.add = kt_fprobe_add,
	.remove = kt_fprobe_remove,
	.clear = kt_fprobe_clear,
	.check = kt_fprobe_check,
};
