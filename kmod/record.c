// SPDX-License-Identifier: GPL-2.0-only
/* The writer for all but the common case: see record.h. */
#include <linux/trace_recursion.h>
#include <linux/uaccess.h>

#include "clock.h"
#include "freeze.h"
#include "record.h"

unsigned long kt_record_extras __read_mostly;

DEFINE_PER_CPU(u32, kt_writing);
const u32 kt_always_on = KT_STATE_ON;

void kt_record_configure(void)
{
	const struct kt_settings *settings = &kt_desc->trace.settings;

	/* Only this writer leaves out the calls that finding a trap's registers makes. */
	kt_record_extras = settings->nr_globals || !kt_clock_is_raw_counter() ||
			   kt_desc->trace.traps;
}

/*
 * The preempt count without the tracers' share. ftrace disables preemption
 * once for each recursion bit that it sets, when it dispatches to several
 * tracers or to a kprobe.
 */
u32 kt_record_preempt_count(void)
{
	u32 count = kt_preempt_count();

#ifdef CONFIG_FUNCTION_TRACER
	unsigned long held = kt_ftrace_holds();

	for (held &= BIT(TRACE_BRANCH_BIT) - 1; held; held &= held - 1) {
		if (count & PREEMPT_MASK)
			count -= PREEMPT_OFFSET;
	}
#endif
	return count;
}

static u64 kt_read_global(const struct kt_global *global)
{
	const void *addr = (const void *)global->addr;
	union {
		u8 byte;
		u16 half;
		u32 word;
		u64 whole;
	} value = { .whole = 0 };

	pagefault_disable();
	if (global->size == 1)
		__get_kernel_nofault(&value.byte, addr, u8, out);
	else if (global->size == 2)
		__get_kernel_nofault(&value.half, addr, u16, out);
	else if (global->size == 4)
		__get_kernel_nofault(&value.word, addr, u32, out);
	else
		__get_kernel_nofault(&value.whole, addr, u64, out);
out:
	pagefault_enable();
	return value.whole;
}

void kt_record_gather(const struct kt_call *call, u8 tag, u64 args[KT_ARCH_ARGS])
{
	if (kt_is_wrapper(tag)) {
		kt_syscall_args(args, KT_ARCH_ARGS);
		return;
	}
#pragma GCC unroll 8
	for (u32 i = 0; i < KT_ARCH_ARGS; i++)
		args[i] = kt_arch_arg(call->regs, i);
}

u64 kt_record_write(const struct kt_call *call, const u64 *args, u8 tag, const u32 *state)
{
	const struct kt_settings *settings = &kt_desc->trace.settings;
	struct kt_claim claim;
	u64 time;

	if (!kt_ring_claim(raw_cpu_read(kt_this_ring), &claim, state, kt_clock_now))
		return 0;
	kt_record_fill(claim.record, call);
	/* A trap's may be an address in userspace. */
	if ((tag & KT_TAG_TYPE) == KT_RECORD_TRAP)
		claim.record->caller = call->caller;
	if (args) {
		for (u32 i = 0; i < settings->args; i++)
			claim.record->values[i] = args[i];
	} else if (kt_is_wrapper(tag)) {
		kt_syscall_args(claim.record->values, settings->args);
	} else if (call->regs) {
		kt_record_args(claim.record, call->regs);
	}
	for (u32 i = 0; i < settings->nr_globals; i++)
		claim.record->values[settings->args + i] = kt_read_global(&settings->globals[i]);
	time = claim.record->time;
	kt_ring_commit(&claim, tag);
	return time;
}

void kt_record_any(const struct kt_call *call, u8 tag)
{
	u32 outer;

	if (!kt_record_begin(&outer))
		return;
	if (!(tag & KT_TAG_STOP)) {
		kt_record_write(call, NULL, tag, &kt_desc->status.state);
	} else if (kt_freeze_begin()) {
		kt_record_write(call, NULL, tag, &kt_always_on);
		kt_freeze_end(KT_END_STOP_FUNCTION, call->function);
	}
	kt_record_end(outer);
}
