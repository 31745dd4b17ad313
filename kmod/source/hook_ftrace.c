// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ftrace hook. Each class of function has its own ftrace_ops, and no two share a function. So
 * the callback need not look up its function. The kernel calls it straight from a trampoline, unless
 * another session or tracer has the function too.
 */
#include <linux/slab.h>

#include "base/area.h"
#include "source/hook.h"
#include "source/kretprobe_returns.h"

enum { PLAIN, SYSCALL, STOP, STOP_SYSCALL, WITH_TERMS };

static int kt_class_of(const struct kt_function *function)
{
	if (function->flags & KT_FUNC_TERMS)
		return WITH_TERMS;
	if (function->flags & KT_FUNC_STOP)
		return function->flags & KT_FUNC_SYSCALL ? STOP_SYSCALL : STOP;
	return function->flags & KT_FUNC_SYSCALL ? SYSCALL : PLAIN;
}

static __always_inline struct kt_ftrace_class *kt_class_with(struct ftrace_ops *ops)
{
	return container_of(ops, struct kt_ftrace_class, probe.ops);
}

static void kt_ftrace_conditional(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				  struct ftrace_regs *fregs)
{
	struct kt_recorder *recorder = kt_class_with(ops)->recorder;
	const struct kt_conditions *conditions;
	unsigned long flags;

	if (kt_filter_rejects(&recorder->filter))
		return;
	if (KT_KRETPROBES_PRECEDE_FTRACE)
		parent_ip = kt_true_caller(parent_ip);
	raw_local_irq_save(flags);
	conditions = kt_condition_table_find(&recorder->conditions, ip);
	if (conditions)
		kt_conditions_enter(recorder, conditions,
				    KT_FTRACE_CALL(ip, parent_ip, flags, fregs,
						   kt_hooked_preempt_count()),
				    0, NULL);
	raw_local_irq_restore(flags);
}

/* @recorder takes the place of the ops, so that the other arguments stay in their registers. */
static noinline __noclone void kt_ftrace_slow(unsigned long ip, unsigned long parent_ip,
					      struct kt_recorder *recorder,
					      struct ftrace_regs *fregs, u8 tag)
{
	unsigned long flags;

	if (KT_KRETPROBES_PRECEDE_FTRACE)
		parent_ip = kt_true_caller(parent_ip);
	raw_local_irq_save(flags);
	kt_record_slow(recorder,
		       KT_FTRACE_CALL(ip, parent_ip, flags, fregs, kt_hooked_preempt_count()), tag);
	raw_local_irq_restore(flags);
}

/* A stop function freezes the trace whichever process calls it, so the filter does not apply. */
static void kt_ftrace_stop(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	const struct kt_ftrace_class *class = kt_class_with(ops);

	kt_ftrace_slow(ip, parent_ip, class->recorder, fregs, class->stop_tag);
}

/* @ops is unused. It keeps the callback's arguments in their registers. */
static noinline __noclone void kt_ftrace_fast(unsigned long ip, unsigned long parent_ip,
					      struct ftrace_ops *ops, struct ftrace_regs *fregs,
					      struct kt_recorder *recorder)
{
	unsigned long flags;

	/* Mask interrupts before reading the settings, which could otherwise change meanwhile. */
	raw_local_irq_save(flags);
	if (likely(kt_record_fast(recorder, ip, parent_ip, flags, fregs, KT_RECORD_CALL))) {
		raw_local_irq_restore(flags);
		return;
	}
	raw_local_irq_restore(flags);
	kt_ftrace_slow(ip, parent_ip, recorder, fregs, KT_RECORD_CALL);
}

/* The writer is a function of its own, so that a rejected call saves no registers. */
static void kt_ftrace_plain(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	struct kt_recorder *recorder = kt_class_with(ops)->recorder;

	if (!kt_filter_rejects(&recorder->filter))
		kt_ftrace_fast(ip, parent_ip, ops, fregs, recorder);
}

static void kt_ftrace_syscall(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			      struct ftrace_regs *fregs)
{
	struct kt_recorder *recorder = kt_class_with(ops)->recorder;
	unsigned long flags;
	bool done;

	if (kt_filter_rejects(&recorder->filter))
		return;
	raw_local_irq_save(flags);
	done = kt_record_fast(recorder, ip, parent_ip, flags, fregs, KT_RECORD_SYSCALL);
	raw_local_irq_restore(flags);
	if (unlikely(!done))
		kt_ftrace_slow(ip, parent_ip, recorder, fregs, KT_RECORD_SYSCALL);
}

static const ftrace_func_t callbacks[KT_FTRACE_CLASSES] = {
	[PLAIN] = kt_ftrace_plain,
	[SYSCALL] = kt_ftrace_syscall,
	[STOP] = kt_ftrace_stop,
	[STOP_SYSCALL] = kt_ftrace_stop,
	[WITH_TERMS] = kt_ftrace_conditional,
};

static int kt_class_add(struct kt_calls *calls, int id, unsigned long *sites, u32 count)
{
	struct kt_ftrace_class *class = &calls->ftrace[id];
	int err;

	if (!class->probe.nr_sites) {
		class->recorder = calls->recorder;
		class->stop_tag = KT_TAG_STOP |
				  (id == STOP_SYSCALL ? KT_RECORD_SYSCALL : KT_RECORD_CALL);
		kt_arch_set_callback(&class->probe.ops, callbacks[id]);
	}
	err = kt_ftrace_add_sites(&class->probe, sites, count);
	if (err)
		return err;
	return kt_ftrace_enable(&class->probe, true);
}

static int kt_class_remove(struct kt_calls *calls, int id, unsigned long *sites, u32 count)
{
	return kt_ftrace_remove_sites(&calls->ftrace[id].probe, sites, count);
}

/* Calls @change for each class, with the sites of the functions that belong to it. */
static int kt_change_classes(struct kt_calls *calls, const struct kt_function *functions, u32 count,
			     int (*change)(struct kt_calls *, int, unsigned long *, u32))
{
	unsigned long *sites = kvmalloc_array(count, sizeof(*sites), KT_GFP);
	int err = 0;

	if (!sites)
		return -ENOMEM;
	for (int id = 0; !err && id < KT_FTRACE_CLASSES; id++) {
		u32 found = 0;

		for (u32 i = 0; i < count; i++) {
			if (kt_class_of(&functions[i]) == id && !kt_wants_return(&functions[i]))
				sites[found++] = kt_arch_site(functions[i].addr);
		}
		if (found)
			err = change(calls, id, sites, found);
	}
	kvfree(sites);
	return err;
}

static int kt_hook_add(struct kt_calls *calls, struct kt_function *functions, u32 count)
{
	return kt_change_classes(calls, functions, count, kt_class_add);
}

static int kt_hook_remove(struct kt_calls *calls, const struct kt_function *functions, u32 count)
{
	return kt_change_classes(calls, functions, count, kt_class_remove);
}

static void kt_hook_clear(struct kt_calls *calls)
{
	for (int id = 0; id < KT_FTRACE_CLASSES; id++)
		kt_ftrace_detach(&calls->ftrace[id].probe);
}

const struct kt_hook kt_ftrace_hook = {
	.add = kt_hook_add,
	.remove = kt_hook_remove,
	.clear = kt_hook_clear,
};
