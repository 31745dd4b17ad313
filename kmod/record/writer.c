// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>

#include "record/writer.h"

DEFINE_PER_CPU(u32, kt_writing);
const u32 kt_always_on = KT_STATE_ON;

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

void kt_record_read_args(const struct kt_call *call, u8 tag, u64 args[KT_ARCH_ARGS])
{
	if (kt_is_wrapper(tag)) {
		kt_syscall_args(args, KT_ARCH_ARGS);
		return;
	}
#pragma GCC unroll 8
	for (u32 i = 0; i < KT_ARCH_ARGS; i++)
		args[i] = kt_arch_arg(call->regs, i);
}

static __always_inline bool kt_record_claim(struct kt_claim *claim, const u32 *state)
{
	return kt_ring_claim(raw_cpu_read(kt_this_ring), claim, state, kt_clock_now);
}

/* Every type of record has the globals at the same offset, after the space for arguments. */
static __always_inline void kt_record_globals(u64 *values)
{
	const struct kt_settings *settings = &kt_recorder.settings;

	for (u32 i = 0; i < settings->nr_globals; i++)
		values[settings->args + i] = kt_read_global(&settings->globals[i]);
}

u64 kt_record_call(const struct kt_call *call, const u64 *args, u8 tag, const u32 *state)
{
	struct kt_claim claim;
	u64 time;

	if (!kt_record_claim(&claim, state))
		return 0;
	kt_record_fill(claim.call, call);
	if (args) {
		for (u32 i = 0; i < kt_recorder.settings.args; i++)
			claim.call->values[i] = args[i];
	} else if (kt_is_wrapper(tag)) {
		kt_syscall_args(claim.call->values, kt_recorder.settings.args);
	} else {
		kt_record_args(claim.call, call->regs);
	}
	kt_record_globals(claim.call->values);
	time = claim.header->time;
	kt_ring_commit(&claim, tag);
	return time;
}

bool kt_record_return(const struct kt_return *ret, u8 tag, const u32 *state)
{
	struct kt_claim claim;

	if (!kt_record_claim(&claim, state))
		return false;
	claim.ret->function = ret->function;
	claim.ret->caller = kt_arch_caller(ret->caller);
	claim.ret->call_time = ret->call_time;
	claim.ret->value = ret->value;
	kt_record_ids(&claim.ret->ids);
	claim.ret->preempt = kt_preempt_count();
	claim.ret->call_cpu = ret->call_cpu;
	kt_record_globals(claim.ret->values);
	kt_ring_commit(&claim, tag);
	return true;
}

void kt_record_trap(u32 kind, unsigned long detail, struct pt_regs *regs, u32 back)
{
	struct kt_trap_record *record;
	struct kt_claim claim;

	if (!kt_record_claim(&claim, &kt_recorder.state))
		return;
	record = claim.trap;
	if (regs) {
		record->kind = user_mode(regs) ? kind | KT_TRAP_USER : kind;
		record->pc = instruction_pointer(regs) - back;
		record->sp = user_mode(regs) ? user_stack_pointer(regs) : kt_arch_kprobe_sp(regs);
		record->psr = kt_arch_kprobe_psr(regs);
		record->aux = kt_arch_kprobe_aux(regs);
	} else {
		record->kind = kind;
		record->pc = 0;
		record->sp = 0;
		record->psr = 0;
		record->aux = 0;
	}
	kt_record_ids(&record->ids);
	record->preempt = kt_preempt_count() & ~PREEMPT_MASK;
	for (u32 i = 0; i < kt_recorder.settings.args; i++)
		record->values[i] = i ? 0 : detail;
	kt_record_globals(record->values);
	kt_ring_commit(&claim, KT_RECORD_TRAP | KT_TAG_KPROBE);
}

void kt_record_slow(const struct kt_call *call, u8 tag)
{
	u32 outer;

	if (!kt_record_begin(&outer))
		return;
	if (!(tag & KT_TAG_STOP)) {
		kt_record_call(call, NULL, tag, &kt_recorder.state);
	} else if (kt_freeze_begin()) {
		kt_record_call(call, NULL, tag, &kt_always_on);
		kt_freeze_end(KT_END_STOP_FUNCTION, call->function);
	}
	kt_record_end(outer);
}
