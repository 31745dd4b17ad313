// SPDX-License-Identifier: GPL-2.0-only
#include "probe/kretprobe.h"
#include "source/kretprobe_returns.h"

struct kt_instance {
	unsigned long entry;
	u64 open[KT_MAX_OPEN_CALL / sizeof(u64)];
};

/* What kt_kretprobe_returns_enter() passes to kt_kretprobe_take(), through the kernel. */
struct kt_pending_entry {
	struct kt_recorder *recorder;
	const struct kt_conditions *conditions;
	const struct kt_call *call;
	bool taken;
};

/* Kprobe handlers do not nest, so a CPU has at most one kt_pending_entry. */
static DEFINE_PER_CPU(struct kt_pending_entry *, kt_pending_entry);
/* Only the sum over all CPUs means anything. A call that never returns stays counted. */
static DEFINE_PER_CPU(long, kt_open_calls);
static struct kt_return_pools pools;
static u32 pool_users;
unsigned long kt_kretprobe_trampoline __read_mostly;

unsigned long kt_kretprobe_return_address(void)
{
	const kt_hooked_return *hooked;

	llist_for_each_entry(hooked, kt_hooked_returns(current)->first, llist) {
		if ((unsigned long)hooked->ret_addr != kt_kretprobe_trampoline)
			return (unsigned long)hooked->ret_addr;
	}
	return kt_kretprobe_trampoline;
}

/* The kernel calls this once it has an instance for the call, and hooks the return on 0. */
static int kt_kretprobe_take(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kt_pending_entry *pending = raw_cpu_read(kt_pending_entry);
	struct kt_instance *data = (void *)instance->data;

	if (!pending)
		return 1;
	pending->taken = true;
	data->entry = pending->conditions->entry;
	if (!kt_conditions_enter(pending->recorder, pending->conditions, pending->call,
				 KT_TAG_KPROBE | KT_TAG_OPEN, (void *)data->open))
		return 1;
	raw_cpu_inc(kt_open_calls);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_take);

void kt_kretprobe_returns_enter(struct kt_recorder *recorder,
				const struct kt_conditions *conditions, const struct kt_call *call,
				struct pt_regs *regs)
{
	struct kt_pending_entry pending = { recorder, conditions, call };

	raw_cpu_write(kt_pending_entry, &pending);
	kt_return_pools_offer(&pools, regs, &pending.taken);
	raw_cpu_write(kt_pending_entry, NULL);
	if (unlikely(!READ_ONCE(kt_kretprobe_trampoline)) &&
	    kt_arch_kprobe_caller(regs) != call->caller)
		WRITE_ONCE(kt_kretprobe_trampoline, kt_arch_kprobe_caller(regs));
	/* All pools are exhausted. The call is recorded, and its return is counted as missed. */
	if (!pending.taken)
		kt_conditions_enter(recorder, conditions, call, KT_TAG_KPROBE | KT_TAG_OPEN, NULL);
}
NOKPROBE_SYMBOL(kt_kretprobe_returns_enter);

/* An open call can outlive its session, so it holds no pointer to the recorder. */
static __always_inline struct kt_recorder *kt_recorder_of(const struct kt_open_call *open)
{
	struct kt_recorder *recorder;

	kt_for_each_recorder(recorder) {
		if (recorder->generation == open->generation)
			return recorder;
	}
	return NULL;
}

/* The instruction pointer is the true return address, also after a tail call. */
static int kt_kretprobe_hit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kt_instance *data = (void *)instance->data;
	const struct kt_open_call *open = (const void *)data->open;
	const struct kt_conditions *conditions = NULL;
	struct kt_recorder *recorder;
	unsigned long flags;

	raw_local_irq_save(flags);
	raw_cpu_dec(kt_open_calls);
	recorder = kt_recorder_of(open);
	if (recorder)
		conditions = kt_condition_table_find(&recorder->conditions, data->entry);
	if (conditions)
		kt_conditions_leave(recorder, conditions, open, instruction_pointer(regs),
				    kt_arch_return_value(regs));
	raw_local_irq_restore(flags);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_hit);

int kt_kretprobe_returns_get(bool *held)
{
	int err = kt_return_pools_create(&pools, kt_kretprobe_take, kt_kretprobe_hit,
					 sizeof(struct kt_instance));

	if (err || *held)
		return err;
	pool_users++;
	*held = true;
	return 0;
}

void kt_kretprobe_returns_release(void)
{
	kt_return_pools_destroy(&pools);
}

void kt_kretprobe_returns_put(bool *held)
{
	unsigned int cpu;
	long open = 0;

	if (*held)
		pool_users--;
	*held = false;
	if (pool_users)
		return;
	for_each_possible_cpu(cpu)
		open += READ_ONCE(per_cpu(kt_open_calls, cpu));
	if (!open)
		kt_kretprobe_returns_release();
}
