// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kprobe hook. It is slower than ftrace, but it sees the whole status word. Together with
 * kretprobe_returns.c it is also a return hook.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/area.h"
#include "probe/kprobe.h"
#include "record/filter.h"
#include "source/hook.h"
#include "source/kretprobe_returns.h"

#define INSTALL_BATCH 16

struct kt_function_kprobe {
	struct kt_kprobe probe;
	struct list_head node;
	unsigned long function;
	const struct kt_conditions *conditions;
	u8 tag;
	bool hooks_return;
};

static __always_inline struct kt_function_kprobe *kt_owner_of(struct kprobe *kprobe)
{
	return container_of(kprobe, struct kt_function_kprobe, probe.kprobe);
}

static int kt_function_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct kt_function_kprobe *own = kt_owner_of(kprobe);
	struct kt_call call;
	unsigned long flags;

	if (!(own->tag & KT_TAG_STOP) && kt_filter_rejects())
		goto out;
	raw_local_irq_save(flags);
	call.function = own->function;
	call.caller = kt_arch_kprobe_caller(regs);
	call.psr = kt_arch_kprobe_psr(regs);
	call.sp = kt_arch_kprobe_sp(regs);
	call.regs = kt_arch_kprobe_args(regs);
	call.preempt = kt_hooked_preempt_count();
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		call.preempt -= KT_ARCH_KPROBE_DEPTH;
	call.aux = kt_arch_kprobe_aux(regs);
	if (IS_ENABLED(CONFIG_KRETPROBES) && own->hooks_return)
		kt_kretprobe_returns_enter(own->conditions, &call, regs);
	else if (own->conditions)
		kt_conditions_enter(own->conditions, &call, own->tag, NULL);
	else
		kt_record_slow(&call, own->tag);
	raw_local_irq_restore(flags);
out:
	kt_arch_kprobe_done(kprobe, regs);
	return 0;
}
NOKPROBE_SYMBOL(kt_function_hit);

/* Only a lack of memory is an error. A function that the kernel refuses is marked instead. */
static int kt_hook_function(struct kt_calls *calls, struct kt_function *function)
{
	struct kt_function_kprobe *own = kzalloc(sizeof(*own), KT_GFP);
	u32 refusal = kt_wants_return(function) ? KT_FUNC_NO_RETURN : KT_FUNC_REFUSED;
	int err = 0;

	if (!own)
		return -ENOMEM;
	own->probe = KT_KPROBE(kt_arch_kprobe_site(function->addr), kt_function_hit);
	own->function = function->addr;
	own->tag = kt_record_tag(function->flags) | KT_TAG_KPROBE;
	if (function->flags & KT_FUNC_CONDITIONAL)
		own->conditions = kt_condition_table_find(function->addr);
	own->hooks_return = kt_wants_return(function);
	if (IS_ENABLED(CONFIG_KRETPROBES) && own->hooks_return)
		err = kt_kretprobe_returns_prepare();

	if (!err)
		err = kt_kprobe_attach(&own->probe);
	if (!err) {
		list_add_tail(&own->node, &calls->kprobes);
		return 0;
	}
	kfree(own);
	if (err == -ENOMEM)
		return err;
	function->flags |= refusal;
	return 0;
}

static int kt_hook_functions(struct kt_calls *calls, struct kt_function *functions, u32 count,
			     bool with_returns)
{
	/* Otherwise we run in a process that loads a module, whose signals are not meant for us. */
	bool installing = !calls->installed;

	for (u32 i = 0; i < count; i++) {
		int err;

		if (kt_wants_return(&functions[i]) != with_returns)
			continue;
		if (installing && signal_pending(current))
			return -EINTR;
		err = kt_kprobe_selftest_attach();
		if (!err)
			err = kt_hook_function(calls, &functions[i]);
		if (err)
			return err;
		if (installing)
			kt_desc_publish_progress(++calls->progress);
		cond_resched();
	}
	return 0;
}

static int kt_hook_add_entries(struct kt_calls *calls, struct kt_function *functions, u32 count)
{
	return kt_hook_functions(calls, functions, count, false);
}

static int kt_hook_add_returns(struct kt_calls *calls, struct kt_function *functions, u32 count)
{
	return kt_hook_functions(calls, functions, count, true);
}

static u64 kt_hook_take_misses(struct kt_calls *calls)
{
	struct kt_function_kprobe *own;
	u64 misses = 0;

	list_for_each_entry(own, &calls->kprobes, node)
		misses += kt_kprobe_take_misses(&own->probe);
	return misses;
}

static void kt_destroy_probes(struct list_head *list)
{
	/* Static, because it is too large for the stack. kt_lock protects it. */
	static struct kprobe *batch[KT_REMOVAL_BATCH];

	while (!list_empty(list)) {
		int count = 0;

		while (count < KT_REMOVAL_BATCH && !list_empty(list)) {
			struct kt_function_kprobe *own =
				list_first_entry(list, struct kt_function_kprobe, node);

			list_del(&own->node);
			batch[count++] = &own->probe.kprobe;
		}
		kt_kprobes_detach(batch, count);
		for (int i = 0; i < count; i++) {
			if (batch[i])
				kfree(kt_owner_of(batch[i]));
		}
	}
}

static int kt_hook_remove(struct kt_calls *calls, const struct kt_function *functions, u32 count)
{
	struct kt_function_kprobe *own, *next;
	LIST_HEAD(removed);

	list_for_each_entry_safe(own, next, &calls->kprobes, node) {
		if (kt_functions_contain(functions, count, own->function))
			list_move_tail(&own->node, &removed);
	}
	kt_destroy_probes(&removed);
	return 0;
}

static void kt_hook_clear(struct kt_calls *calls)
{
	kt_destroy_probes(&calls->kprobes);
	if (IS_ENABLED(CONFIG_KRETPROBES))
		kt_kretprobe_returns_release_if_idle();
	kt_kprobe_selftest_detach();
}

/*
 * The next two hooks share one list of probes, so an operation on either covers the probes of both.
 */
const struct kt_hook kt_kprobe_hook = {
	.batch = INSTALL_BATCH,
	.add = kt_hook_add_entries,
	.remove = kt_hook_remove,
	.clear = kt_hook_clear,
	.take_misses = kt_hook_take_misses,
	.is_silenced = kt_kprobes_are_silenced,
};

const struct kt_hook kt_kretprobe_hook = {
	.batch = INSTALL_BATCH,
	.add = kt_hook_add_returns,
	.remove = kt_hook_remove,
	.clear = kt_hook_clear,
	.take_misses = kt_hook_take_misses,
	.is_silenced = kt_kprobes_are_silenced,
};
