// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kretprobe owns a fixed pool of open calls, which in newer kernels takes pages
 * for each possible CPU. A kretprobe for each function would have a pool that is
 * too small, or all together would take gigabytes. So all functions share a pool.
 *
 * The pool belongs to a kretprobe that is registered but never armed. Registering
 * makes the kernel's hooking routine the pre_handler of its kprobe. That routine
 * takes the return address from the registers that it is given, and on our
 * architectures nothing from where its kprobe is. So the plain kprobe on each
 * traced function calls it. This bypasses kretprobe_blacklist, whose only entry,
 * x86's __switch_to(), is notrace on every kernel on which we hook returns.
 */
#include "errand.h"
#include "hook.h"
#include "kretprobe.h"
#include "pool.h"

#define MIN_CALLS 16384U
#define MAX_CALLS 65536U
#define CALLS_PER_CPU 256
/* A pool that is one free list would be contended, so such kernels get several. */
#define MAX_POOLS 32U

struct kt_instance {
	unsigned long entry;
	u64 open[KT_MAX_OPEN_CALL / sizeof(u64)];
};

/* What kt_kretprobe_enter() passes to kt_kretprobe_take(), through the kernel. */
struct kt_pending_entry {
	const struct kt_watch *watch;
	const struct kt_call *call;
	bool taken;
};

/* Kprobe handlers do not nest, so a CPU has at most one pending entry. */
static DEFINE_PER_CPU(struct kt_pending_entry *, kt_pending_entry);
/* Only the sum over all CPUs means anything. A call that never returns stays counted. */
static DEFINE_PER_CPU(long, kt_open_calls);
static struct kretprobe pools[MAX_POOLS];
static u32 nr_pools __read_mostly;

/* The kernel calls this once it has an instance for the call. Returns 0 to have it hook the return. */
static int kt_kretprobe_take(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kt_pending_entry *pending = raw_cpu_read(kt_pending_entry);
	struct kt_instance *data = (void *)instance->data;

	if (!pending)
		return 1;
	pending->taken = true;
	data->entry = pending->watch->entry;
	if (!kt_watch_enter(pending->watch, pending->call, KT_TAG_KPROBE | KT_TAG_OPEN,
			    (void *)data->open))
		return 1;
	raw_cpu_inc(kt_open_calls);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_take);

void kt_kretprobe_enter(const struct kt_watch *watch, const struct kt_call *call,
			struct pt_regs *regs)
{
	struct kt_pending_entry pending = { .watch = watch, .call = call };
	u32 first = raw_smp_processor_id(), count = READ_ONCE(nr_pools);

	raw_cpu_write(kt_pending_entry, &pending);
	for (u32 i = 0; i < count && !pending.taken; i++) {
		struct kprobe *kprobe = &pools[(first + i) & (count - 1)].kp;

		kprobe->pre_handler(kprobe, regs);
	}
	raw_cpu_write(kt_pending_entry, NULL);
	/* All pools are empty. The call is recorded, and its return is counted as missed. */
	if (!pending.taken)
		kt_watch_enter(watch, call, KT_TAG_KPROBE | KT_TAG_OPEN, NULL);
}
NOKPROBE_SYMBOL(kt_kretprobe_enter);

/* The instruction pointer is the true return address, behind a tail call too. */
static int kt_kretprobe_hit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct kt_instance *data = (void *)instance->data;
	const struct kt_watch *watch;
	unsigned long flags;

	raw_local_irq_save(flags);
	raw_cpu_dec(kt_open_calls);
	watch = kt_watch_find(data->entry);
	if (watch)
		kt_watch_leave(watch, (const void *)data->open, instruction_pointer(regs),
			       kt_arch_return_value(regs));
	raw_local_irq_restore(flags);
	return 0;
}
NOKPROBE_SYMBOL(kt_kretprobe_hit);

/* These two run as errands. */
static int kt_pool_register(void *pool)
{
	return register_kretprobe(pool);
}

static int kt_pools_unregister(void *data)
{
	const u32 *count = data;
	struct kretprobe *all[MAX_POOLS];

	for (u32 i = 0; i < *count; i++)
		all[i] = &pools[i];
	unregister_kretprobes(all, *count);
	return 0;
}

/* Clears nr_pools first: a kprobe that could not be unregistered may still call us. */
void kt_kretprobes_release(void)
{
	u32 count = nr_pools;

	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(nr_pools, 0);
	if (count)
		kt_errand(kt_pools_unregister, &count);
}

void kt_kretprobes_release_if_idle(void)
{
	unsigned int cpu;
	long open = 0;

	for_each_possible_cpu(cpu)
		open += READ_ONCE(per_cpu(kt_open_calls, cpu));
	if (!open)
		kt_kretprobes_release();
}

int kt_kretprobes_need(void)
{
	u32 calls = clamp(CALLS_PER_CPU * num_online_cpus(), MIN_CALLS, MAX_CALLS), wanted = 1;

	lockdep_assert_held(&kt_lock);
	if (nr_pools)
		return 0;
	if (!KT_POOLS_ARE_PER_CPU)
		wanted = rounddown_pow_of_two(min(num_online_cpus(), MAX_POOLS));
	calls = kt_pool_fit(calls, sizeof(struct kt_instance)) / wanted;
	if (!calls)
		return -ENOMEM;

	while (nr_pools < wanted) {
		int err;

		pools[nr_pools] = (struct kretprobe){
			.kp.addr = (kprobe_opcode_t *)kt_arch_kprobe_site(kt_canary_entry()),
			.kp.flags = KPROBE_FLAG_DISABLED,
			.entry_handler = kt_kretprobe_take,
			.handler = kt_kretprobe_hit,
			.maxactive = calls,
			.data_size = sizeof(struct kt_instance),
		};
		err = kt_errand(kt_pool_register, &pools[nr_pools]);
		if (err) {
			kt_kretprobes_release();
			return err;
		}
		nr_pools++;
	}
	return 0;
}
