// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kretprobe has a fixed number of instances for open calls, and without one
 * it calls no handler at all. So a plain kprobe records the entry, and offers
 * the open call to the kretprobe, which runs next on the same CPU.
 */
#include <linux/slab.h>

#include "area.h"
#include "compat.h"
#include "errand.h"
#include "hook.h"
#include "kretprobe.h"

#define MIN_INSTANCES 64
#define MAX_INSTANCES 4096

struct kt_offer {
	const struct kt_kretprobe *to;
	struct kt_misses untaken; /* of the offers before */
	u64 open[KT_MAX_OPEN_CALL / sizeof(u64)];
};

static DEFINE_PER_CPU(struct kt_offer, kt_offer);
static bool shortage;
static u64 bytes_taken;

/* A held call is lost whole. */
static void kt_offer_count(const struct kt_offer *offer, struct kt_misses *misses)
{
	const struct kt_open_call *open = (void *)offer->open;
	u64 *count = open->tag & KT_TAG_HELD ? &misses->calls : &misses->returns;

	WRITE_ONCE(*count, *count + !!READ_ONCE(offer->to));
}

void kt_kretprobe_pass(void)
{
	struct kt_offer *offer = raw_cpu_ptr(&kt_offer);

	if (unlikely(offer->to))
		kt_offer_count(offer, &offer->untaken);
	offer->to = NULL;
}

void kt_kretprobe_enter(const struct kt_kretprobe *probe, const struct kt_call *call)
{
	struct kt_offer *offer = raw_cpu_ptr(&kt_offer);

	kt_kretprobe_pass();
	if (kt_watch_enter(probe->watch, call, KT_TAG_KPROBE | KT_TAG_OPEN, (void *)offer->open))
		offer->to = probe;
}
NOKPROBE_SYMBOL(kt_kretprobe_enter);

static const struct kt_kretprobe *kt_kretprobe_of(struct kretprobe_instance *instance)
{
	const struct kretprobe *kretprobe = get_kretprobe(instance);

	return kretprobe ? container_of(kretprobe, struct kt_kretprobe, kretprobe) : NULL;
}

/* Not 0 declines the return. */
static int kt_kretprobe_take(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kt_kretprobe *probe = kt_kretprobe_of(instance);
	struct kt_offer *offer = raw_cpu_ptr(&kt_offer);
	u64 *to = (void *)instance->data;

	/* For a moment at each end, it is there without the entry's kprobe. */
	if (probe)
		kt_arch_kprobe_done(&probe->kretprobe.kp, regs);
	if (!probe || offer->to != probe)
		return 1;
	offer->to = NULL;
	for (size_t i = 0; i < probe->kretprobe.data_size / sizeof(u64); i++)
		to[i] = READ_ONCE(offer->open[i]);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_take);

/* The instruction pointer is the true return address, behind a tail call too. */
static int kt_kretprobe_hit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kt_kretprobe *probe = kt_kretprobe_of(instance);
	unsigned long flags;

	raw_local_irq_save(flags);
	if (probe)
		kt_watch_leave(probe->watch, (void *)instance->data, instruction_pointer(regs),
			       kt_arch_return_value(regs));
	raw_local_irq_restore(flags);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_hit);

/* False if memory is too short: all together take at most half of what can be spared. */
static bool kt_kretprobe_size(struct kt_kretprobe *probe)
{
	size_t each = kt_open_call_cost(probe->kretprobe.data_size);
	u64 budget = kt_hook_return_budget(), instances;

	budget -= min(budget, kt_pool_overhead());
	instances = rounddown_pow_of_two(clamp_t(u64, budget / each, MIN_INSTANCES, MAX_INSTANCES));
	probe->kretprobe.maxactive = instances;
	probe->bytes = instances * each + kt_pool_overhead();
	return bytes_taken + probe->bytes <= (bytes_taken + kt_area_limit()) / 2;
}

static int kt_kretprobe_register(void *kretprobe)
{
	return register_kretprobe(kretprobe);
}

struct kt_kretprobe *kt_kretprobe_create(const struct kt_watch *watch)
{
	struct kt_kretprobe *probe = kzalloc(sizeof(*probe), KT_GFP);
	int err;

	if (!probe)
		return ERR_PTR(-ENOMEM);
	probe->watch = watch;
	probe->kretprobe.kp.addr = (kprobe_opcode_t *)kt_arch_kprobe_site(watch->entry);
	probe->kretprobe.entry_handler = kt_kretprobe_take;
	probe->kretprobe.handler = kt_kretprobe_hit;
	probe->kretprobe.data_size = kt_open_call_size(watch);
	err = kt_kretprobe_size(probe) ? kt_errand(kt_kretprobe_register, &probe->kretprobe) :
					 -ENOSPC;
	if (err) {
		kfree(probe);
		return ERR_PTR(err);
	}
	bytes_taken += probe->bytes;
	return probe;
}

void kt_kretprobe_free(struct kt_kretprobe *probe)
{
	bytes_taken -= probe->bytes;
	kfree(probe);
}

void kt_kretprobe_note_misses(struct kt_kretprobe *probe)
{
	int misses = READ_ONCE(probe->kretprobe.nmissed);

	shortage |= misses != probe->misses_counted;
	probe->misses_counted = misses;
}

/*
 * The kernel's own count is racy, and includes calls that we did not want. It only
 * tells whether an offer that still stands can have been left, or is about to be taken.
 */
void kt_kretprobes_take_misses(struct kt_misses *fresh)
{
	static struct kt_misses taken;
	struct kt_misses all = {};
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct kt_offer *offer = per_cpu_ptr(&kt_offer, cpu);

		all.calls += READ_ONCE(offer->untaken.calls);
		all.returns += READ_ONCE(offer->untaken.returns);
		if (shortage)
			kt_offer_count(offer, &all);
	}
	shortage = false;
	all.calls = max(all.calls, taken.calls);
	all.returns = max(all.returns, taken.returns);
	fresh->calls += all.calls - taken.calls;
	fresh->returns += all.returns - taken.returns;
	taken = all;
}
