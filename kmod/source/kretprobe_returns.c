// SPDX-License-Identifier: GPL-2.0-only
#include "probe/kretprobe.h"
#include "source/kretprobe_returns.h"

struct kt_instance {
	unsigned long entry;
	u64 open[KT_MAX_OPEN_CALL / sizeof(u64)];
};

/* What kt_kretprobe_returns_enter() passes to kt_kretprobe_take(), through the kernel. */
struct kt_pending_entry {
	const struct kt_conditions *conditions;
	const struct kt_call *call;
	bool taken;
};

/* Kprobe handlers do not nest, so a CPU has at most one kt_pending_entry. */
static DEFINE_PER_CPU(struct kt_pending_entry *, kt_pending_entry);
/* Only the sum over all CPUs means anything. A call that never returns stays counted. */
static DEFINE_PER_CPU(long, kt_open_calls);
static struct kt_return_pools pools;

/* The kernel calls this once it has an instance for the call, and hooks the return on 0. */
static int kt_kretprobe_take(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kt_pending_entry *pending = raw_cpu_read(kt_pending_entry);
	struct kt_instance *data = (void *)instance->data;

	if (!pending)
		return 1;
	pending->taken = true;
	data->entry = pending->conditions->entry;
	if (!kt_conditions_enter(pending->conditions, pending->call, KT_TAG_KPROBE | KT_TAG_OPEN,
				 (void *)data->open))
		return 1;
	raw_cpu_inc(kt_open_calls);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_take);

void kt_kretprobe_returns_enter(const struct kt_conditions *conditions, const struct kt_call *call,
				struct pt_regs *regs)
{
	struct kt_pending_entry pending = { .conditions = conditions, .call = call };

	raw_cpu_write(kt_pending_entry, &pending);
	kt_return_pools_offer(&pools, regs, &pending.taken);
	raw_cpu_write(kt_pending_entry, NULL);
	/* All pools are exhausted. The call is recorded, and its return is counted as missed. */
	if (!pending.taken)
		kt_conditions_enter(conditions, call, KT_TAG_KPROBE | KT_TAG_OPEN, NULL);
}
NOKPROBE_SYMBOL(kt_kretprobe_returns_enter);

/* The instruction pointer is the true return address, also after a tail call. */
static int kt_kretprobe_hit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kt_instance *data = (void *)instance->data;
	const struct kt_conditions *conditions;
	unsigned long flags;

	raw_local_irq_save(flags);
	raw_cpu_dec(kt_open_calls);
	conditions = kt_condition_table_find(data->entry);
	if (conditions)
		kt_conditions_leave(conditions, (const void *)data->open, instruction_pointer(regs),
				    kt_arch_return_value(regs));
	raw_local_irq_restore(flags);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_hit);

int kt_kretprobe_returns_prepare(void)
{
	return kt_return_pools_create(&pools, kt_kretprobe_take, kt_kretprobe_hit,
				      sizeof(struct kt_instance));
}

void kt_kretprobe_returns_release(void)
{
	kt_return_pools_destroy(&pools);
}

void kt_kretprobe_returns_release_if_idle(void)
{
	unsigned int cpu;
	long open = 0;

	for_each_possible_cpu(cpu)
		open += READ_ONCE(per_cpu(kt_open_calls, cpu));
	if (!open)
		kt_kretprobe_returns_release();
}
