// SPDX-License-Identifier: GPL-2.0-only
/* Recording traps, faults, interrupts and system calls. The architecture says where they show. */
#include <linux/tracepoint.h>

#include "filter.h"
#include "hook.h"
#include "objects.h"
#include "record.h"
#include "traps.h"

/* A hook's site lies within this of its function's entry. */
#define SITE_REACH 16

struct kt_trap_sieve {
	u32 left; /* to pass over */
	u32 random;
};

static DEFINE_PER_CPU(struct kt_trap_sieve, kt_trap_sieve);
static DEFINE_PER_CPU(const struct irqaction *, kt_next_action);
static u64 hooked_kinds;
static bool hooked, functions_started;

/* The distances are spread evenly about the rate, so that no loop keeps step with them. */
static bool kt_trap_is_kept(void)
{
	struct kt_trap_sieve *sieve = raw_cpu_ptr(&kt_trap_sieve);
	u32 rate = kt_desc->trace.traps, spread;

	if (likely(rate == 1))
		return true;
	if (sieve->left) {
		sieve->left--;
		return false;
	}
	spread = min(DIV_ROUND_UP(rate * kt_desc->trace.trap_jitter, 100), rate - 1);
	sieve->random = sieve->random * 1664525 + 1013904223;
	sieve->left = rate - 1 - spread + reciprocal_scale(sieve->random, 2 * spread + 1);
	return true;
}

static void kt_trap_write(u32 kind, unsigned long detail, struct pt_regs *regs, u32 back)
{
	const u64 args[KT_ARCH_ARGS] = { detail };
	struct kt_call call = { .function = kind, .preempt = kt_preempt_count() & ~PREEMPT_MASK };

	if (regs) {
		call.function |= user_mode(regs) ? KT_TRAP_USER : 0;
		call.caller = instruction_pointer(regs) - back;
		call.psr = kt_arch_kprobe_psr(regs);
		call.sp = user_mode(regs) ? user_stack_pointer(regs) : kt_arch_kprobe_sp(regs);
		call.aux = kt_arch_kprobe_aux(regs);
	}
	kt_record_write(&call, args, KT_RECORD_TRAP | KT_TAG_KPROBE, &kt_desc->status.state);
}

/* What is called from here is left out of the trace, by kt_record_begin(). */
void kt_trap(u32 kind, unsigned long detail, struct pt_regs *regs, u32 back)
{
	unsigned long flags;
	u32 outer;

	if (kt_filter_rejects_trap())
		return;
	raw_local_irq_save(flags);
	if (kt_record_begin(&outer)) {
		if (kt_trap_is_kept())
			kt_trap_write(kind, detail, regs ?: kt_arch_interrupted(), back);
		kt_record_end(outer);
	}
	raw_local_irq_restore(flags);
}

/* The tracepoint comes for each handler of a shared interrupt. */
bool kt_is_first_action(const struct irqaction *action)
{
	bool first = action != raw_cpu_read(kt_next_action);

	raw_cpu_write(kt_next_action, action->next);
	return first;
}

#if KT_ARCH_TRAPS_BY_FTRACE
static void kt_traps_called(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (ip - source->entry < SITE_REACH) {
			source->called(fregs);
			return;
		}
	}
}

/* One for all, as some kernels try every ops on each hooked call. */
static struct ftrace_ops ops;

static int kt_traps_hook_function(struct kt_trap_source *source)
{
	return ftrace_set_filter_ip(&ops, kt_arch_site(source->entry), 0, 0);
}

static int kt_traps_start_functions(void)
{
	ops.func = kt_traps_called;
	ops.flags |= FTRACE_OPS_FL_PERMANENT;
	return kt_ftrace_error(register_ftrace_function(&ops));
}

static bool kt_traps_functions_work(void)
{
	return true;
}

static void kt_traps_unhook_functions(void)
{
	if (ops.flags & FTRACE_OPS_FL_ENABLED && unregister_ftrace_function(&ops)) {
		kt_hook_stuck();
		return;
	}
	ftrace_free_filter(&ops);
	memset(&ops, 0, sizeof(ops));
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++)
		source->entry = 0;
}
#else
static int kt_traps_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const void *args = kt_arch_kprobe_args(regs);
	unsigned long flags;

	/* What we call may be probed, and the kernel has room for only two nested hits. */
	raw_local_irq_save(flags);
	container_of(kprobe, struct kt_trap_source, kprobe)->called(args);
	raw_local_irq_restore(flags);
	kt_arch_kprobe_done(kprobe, regs);
	return 0;
}
NOKPROBE_SYMBOL(kt_traps_hit);

static int kt_traps_hook_function(struct kt_trap_source *source)
{
	source->misses_counted = 0;
	source->kprobe = (struct kprobe){
		.addr = (kprobe_opcode_t *)kt_arch_kprobe_site(source->entry),
		.pre_handler = kt_traps_hit,
	};
	return source->kprobe.addr ? register_kprobe(&source->kprobe) : -EINVAL;
}

static int kt_traps_start_functions(void)
{
	return kt_canary_need();
}

static bool kt_traps_functions_work(void)
{
	return kt_state() != KT_STATE_ON || kt_probes_work();
}

static void kt_traps_unhook_functions(void)
{
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (source->entry)
			unregister_kprobe(&source->kprobe);
		if (source->entry && !source->kprobe.addr)
			kt_hook_stuck();
		source->entry = 0;
	}
	kt_canary_release();
}
#endif

static void kt_traps_match(struct tracepoint *tracepoint, void *data)
{
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (source->probe && !strcmp(tracepoint->name, source->tracepoint_name))
			source->tracepoint = tracepoint;
	}
}

static int kt_traps_hook_tracepoints(void)
{
	int err = 0;

	for_each_kernel_tracepoint(kt_traps_match, NULL);
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (source->tracepoint && !err)
			err = tracepoint_probe_register(source->tracepoint, source->probe, source);
		if (err)
			source->tracepoint = NULL;
		if (source->tracepoint)
			hooked_kinds |= source->kinds;
	}
	return err;
}

/* A kind is not claimed if one of the functions that show it can take no hook. */
static int kt_traps_hook_functions(void)
{
	u64 kinds = 0, unfit = 0;
	int err;

	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		source->entry = source->function ? kt_objects_find_function(source->function) : 0;
		if (!source->entry)
			continue;
		err = kt_traps_hook_function(source);
		*(err ? &unfit : &kinds) |= source->kinds;
		if (err)
			source->entry = 0;
		if (err == -ENOMEM)
			return err;
	}
	/* An ops without a filter would hook everything. */
	if (!kinds)
		return 0;
	err = kt_traps_start_functions();
	functions_started = !err;
	hooked_kinds |= kinds & ~unfit;
	return err;
}

static u64 kt_traps_unhooked_kinds(void)
{
	u64 kinds = 0;

	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (source->function && !source->entry)
			kinds |= source->kinds;
	}
	return kinds;
}

int kt_traps_hook(void)
{
	int err;

	if (!kt_desc->trace.traps)
		return 0;
	hooked = true;
	hooked_kinds = kt_arch_traps_hook();
	err = kt_traps_hook_functions();
	if (!err && IS_ENABLED(CONFIG_TRACEPOINTS))
		err = kt_traps_hook_tracepoints();
	hooked_kinds &= ~kt_arch_traps_hidden(kt_traps_unhooked_kinds());
	if (err)
		kt_traps_unhook();
	return err;
}

void kt_traps_unhook(void)
{
	if (!hooked)
		return;
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		if (IS_ENABLED(CONFIG_TRACEPOINTS) && source->tracepoint)
			tracepoint_probe_unregister(source->tracepoint, source->probe, source);
		source->tracepoint = NULL;
	}
	kt_traps_unhook_functions();
	kt_arch_traps_unhook();
	hooked_kinds = 0;
	functions_started = false;
	hooked = false;
}

/* Recording is off. */
void kt_traps_note_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(kt_trap_sieve, cpu).left = 0;
	kt_desc->trace.trap_kinds |= hooked_kinds;
}

bool kt_traps_check(u64 *misses)
{
	for (struct kt_trap_source *source = kt_arch_trap_sources; source->kinds; source++) {
		unsigned long missed = READ_ONCE(source->kprobe.nmissed);

		*misses += missed - min(source->misses_counted, missed);
		source->misses_counted = max(source->misses_counted, missed);
	}
	return !functions_started || kt_traps_functions_work();
}
