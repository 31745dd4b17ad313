// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kprobe hook: slower than ftrace, but it sees the whole status word. With
 * kretprobe.c, it is a return hook too.
 */
#include <linux/kprobes.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "area.h"
#include "errand.h"
#include "filter.h"
#include "hook.h"
#include "kretprobe.h"

#define INSTALL_BATCH 16

struct kt_probe {
	struct kprobe kprobe;
	struct list_head node;
	unsigned long function;
	const struct kt_watch *watch;
	unsigned long misses_counted;
	u8 tag;
	bool hooks_return;
};

/* Probes that leave together. */
struct kt_batch {
	struct kprobe *kprobes[KT_REMOVAL_BATCH];
	int count;
};

static LIST_HEAD(probes);

static int kt_probe_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct kt_probe *probe = container_of(kprobe, struct kt_probe, kprobe);
	struct kt_call call;
	unsigned long flags;

	if (!(probe->tag & KT_TAG_STOP) && kt_filter_rejects())
		goto out;
	raw_local_irq_save(flags);
	call.function = probe->function;
	call.caller = kt_arch_kprobe_caller(regs);
	call.psr = kt_arch_kprobe_psr(regs);
	call.sp = kt_arch_kprobe_sp(regs);
	call.regs = kt_arch_kprobe_args(regs);
	call.preempt = kt_record_preempt_count();
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		call.preempt -= KT_ARCH_KPROBE_DEPTH;
	call.aux = kt_arch_kprobe_aux(regs);
	if (IS_ENABLED(CONFIG_KRETPROBES) && probe->hooks_return)
		kt_kretprobe_enter(probe->watch, &call, regs);
	else if (probe->watch)
		kt_watch_enter(probe->watch, &call, probe->tag, NULL);
	else
		kt_record_any(&call, probe->tag);
	raw_local_irq_restore(flags);
out:
	kt_arch_kprobe_done(kprobe, regs);
	return 0;
}
NOKPROBE_SYMBOL(kt_probe_hit);

/* These three run as errands. */
static int kt_kprobe_register(void *kprobe)
{
	return register_kprobe(kprobe);
}

static int kt_kprobe_unregister(void *kprobe)
{
	unregister_kprobe(kprobe);
	return 0;
}

static int kt_batch_unregister(void *data)
{
	struct kt_batch *batch = data;

	unregister_kprobes(batch->kprobes, batch->count);
	return 0;
}

/*
 * kernel.ftrace_enabled and debugfs's kprobes/enabled can silence all kprobes,
 * and tell nobody. So we probe a function of our own, and call it to see.
 */
static struct kprobe canary;
static bool canary_sang;

static int kt_canary_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	canary_sang = true;
	return 0;
}
NOKPROBE_SYMBOL(kt_canary_hit);

bool kt_probes_work(void)
{
	WRITE_ONCE(canary_sang, false);
	kt_canary_call(0);
	return READ_ONCE(canary_sang);
}

int kt_canary_need(void)
{
	int err;

	if (canary.addr)
		return 0;
	canary = (struct kprobe){
		.addr = (kprobe_opcode_t *)kt_arch_kprobe_site(kt_canary_entry()),
		.pre_handler = kt_canary_hit,
	};
	err = kt_errand(kt_kprobe_register, &canary);
	if (err) {
		canary.addr = NULL;
		return err;
	}
	return kt_probes_work() ? 0 : -EOPNOTSUPP;
}

static int kt_probe_create(struct kt_function *function)
{
	struct kt_probe *probe = kzalloc(sizeof(*probe), KT_GFP);
	u32 refusal = kt_wants_return(function) ? KT_FUNC_NO_RETURN : KT_FUNC_REFUSED;
	int err = 0;

	if (!probe)
		return -ENOMEM;
	probe->function = function->addr;
	probe->tag = kt_record_tag(function->flags) | KT_TAG_KPROBE;
	probe->kprobe.addr = (kprobe_opcode_t *)kt_arch_kprobe_site(function->addr);
	probe->kprobe.pre_handler = kt_probe_hit;
	if (function->flags & KT_FUNC_WATCHES)
		probe->watch = kt_watch_find(function->addr);
	probe->hooks_return = kt_wants_return(function);
	if (IS_ENABLED(CONFIG_KRETPROBES) && probe->hooks_return)
		err = kt_kretprobes_need();

	if (!err)
		err = kt_errand(kt_kprobe_register, &probe->kprobe);
	if (!err) {
		list_add_tail(&probe->node, &probes);
		return 0;
	}
	kfree(probe);
	if (err == -ENOMEM)
		return err;
	function->flags |= refusal;
	return 0;
}

static int kt_probes_create(struct kt_function *functions, u32 count, bool with_returns)
{
	/* A signal to someone who loads a module is not meant for us. */
	bool interruptible = !kt_desc->status.installed;
	int err = 0;

	for (u32 i = 0; !err && i < count; i++) {
		if (kt_wants_return(&functions[i]) != with_returns)
			continue;
		if (interruptible && signal_pending(current))
			return -EINTR;
		err = kt_canary_need() ?: kt_probe_create(&functions[i]);
		WRITE_ONCE(kt_desc->status.progress, kt_desc->status.progress + interruptible);
		cond_resched();
	}
	return err;
}

static int kt_kprobe_add(struct kt_function *functions, u32 count)
{
	return kt_probes_create(functions, count, false);
}

static int kt_kretprobe_add(struct kt_function *functions, u32 count)
{
	return kt_probes_create(functions, count, true);
}

static bool kt_kprobe_check(struct kt_misses *fresh)
{
	struct kt_probe *probe;

	list_for_each_entry(probe, &probes, node) {
		unsigned long misses = READ_ONCE(probe->kprobe.nmissed);

		fresh->calls += misses - probe->misses_counted;
		probe->misses_counted = misses;
	}
	return !canary.addr || kt_state() != KT_STATE_ON || kt_probes_work();
}

static void kt_probes_destroy(struct list_head *list)
{
	static struct kt_batch batch;

	while (!list_empty(list)) {
		batch.count = 0;
		while (batch.count < KT_REMOVAL_BATCH && !list_empty(list)) {
			struct kt_probe *probe = list_first_entry(list, struct kt_probe, node);

			list_del(&probe->node);
			batch.kprobes[batch.count++] = &probe->kprobe;
		}
		kt_errand(kt_batch_unregister, &batch);
		for (int i = 0; i < batch.count; i++) {
			struct kprobe *kprobe = batch.kprobes[i];

			/* A probe that could not be disarmed comes back without its address. */
			if (kprobe->addr)
				kfree(container_of(kprobe, struct kt_probe, kprobe));
			else
				kt_hook_stuck();
		}
	}
}

static int kt_kprobe_remove(const struct kt_function *functions, u32 count)
{
	struct kt_probe *probe, *next;
	LIST_HEAD(leaving);

	list_for_each_entry_safe(probe, next, &probes, node) {
		if (kt_function_find(functions, count, probe->function))
			list_move_tail(&probe->node, &leaving);
	}
	kt_probes_destroy(&leaving);
	return 0;
}

void kt_canary_release(void)
{
	if (!canary.addr)
		return;
	kt_errand(kt_kprobe_unregister, &canary);
	if (!canary.addr)
		kt_hook_stuck();
	canary.addr = NULL;
}

static void kt_kprobe_clear(void)
{
	kt_probes_destroy(&probes);
	if (IS_ENABLED(CONFIG_KRETPROBES))
		kt_kretprobes_release_if_idle();
	kt_canary_release();
}

/* The two share one list, so whichever is asked first answers for both. */
const struct kt_hook kt_kprobe_hook = {
	.batch = INSTALL_BATCH,
	.add = kt_kprobe_add,
	.remove = kt_kprobe_remove,
	.clear = kt_kprobe_clear,
	.check = kt_kprobe_check,
};

const struct kt_hook kt_kretprobe_hook = {
	.batch = INSTALL_BATCH,
	.add = kt_kretprobe_add,
	.remove = kt_kprobe_remove,
	.clear = kt_kprobe_clear,
	.check = kt_kprobe_check,
};
