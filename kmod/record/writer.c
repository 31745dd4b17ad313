// SPDX-License-Identifier: GPL-2.0-only
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "base/lock.h"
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

/* This fits in two registers, so that no writer needs its claim on the stack. */
struct kt_slow_claim {
	union kt_record_pointer record;
	u32 stamp;
	enum kt_claim_result result;
};

/* Not inlined, so that the writers stay small. A new block is its most common reason. */
static noinline struct kt_slow_claim kt_claim_slowly(struct kt_ring *ring, u64 head, u64 step,
						     const u32 *state)
{
	struct kt_claim claim = {};
	enum kt_claim_result result = kt_ring_claim_slow(ring, &claim, head, step, state);

	return (struct kt_slow_claim){ claim.record, claim.stamp, result };
}

static __always_inline enum kt_claim_result kt_try_claim(struct kt_ring *ring,
							 struct kt_claim *claim, u64 head, u64 step,
							 const u32 *state)
{
	enum kt_claim_result result = kt_ring_claim_fast(ring, claim, head, step, state);
	struct kt_slow_claim slow;

	if (likely(result != KT_CLAIM_RETRY))
		return result;
	slow = kt_claim_slowly(ring, head, step, state);
	claim->record = slow.record;
	claim->stamp = slow.stamp;
	return slow.result;
}

/* Claims space and sets its time. Returns false if the record is unwanted, or has been dropped. */
static __always_inline bool kt_record_claim(struct kt_recorder *recorder, struct kt_ring *ring,
					    struct kt_claim *claim, u64 step, const u32 *state)
{
	enum kt_claim_result result;
	u64 head, time;

	do {
		head = kt_ring_head(ring);
		time = kt_clock_now(&recorder->clock);
		result = kt_try_claim(ring, claim, head, step, state);
	} while (unlikely(result == KT_CLAIM_RETRY));
	if (unlikely(result != KT_CLAIMED))
		return false;
	claim->record.header->time = time;
	return true;
}

/* kt_ring_step() for a record with a fixed part of @size bytes, and then @values words. */
static __always_inline u64 kt_step_with_values(u8 tag, u32 size, u32 values)
{
	return kt_ring_step(tag, size) +
	       values * (kt_ring_step(0, sizeof(u64)) - kt_ring_step(0, 0));
}

static __always_inline void kt_record_globals(const struct kt_settings *settings, u64 *values)
{
	for (u32 i = 0; i < settings->nr_globals; i++)
		values[i] = kt_read_global(&settings->globals[i]);
}

static noinline __noclone u64 kt_record_any_call(struct kt_recorder *recorder,
						 const struct kt_call *call, const u64 *args,
						 u8 tag, const u32 *state)
{
	const struct kt_settings *settings = &recorder->settings;
	struct kt_ring *ring = kt_this_ring(&recorder->rings);
	u64 step = recorder->call_step + tag - KT_RECORD_CALL, time, *values;
	bool is_short = kt_fits_short_form(call->caller);
	struct kt_claim claim;

	if (KT_ARCH_SHORT_RECORDS && unlikely(!is_short))
		step = kt_step_with_values(tag, sizeof(struct kt_call_record),
					   settings->args + settings->nr_globals);
	if (!kt_record_claim(recorder, ring, &claim, step, state))
		return 0;
	values = kt_record_fill(claim.record, is_short, call);
	if (args) {
		for (u32 i = 0; i < settings->args; i++)
			values[i] = args[i];
	} else if (kt_is_wrapper(tag)) {
		kt_syscall_args(values, settings->args);
	} else {
		kt_record_args(values, &settings->args, call->regs);
	}
	kt_record_globals(settings, values + settings->args);
	time = claim.record.header->time;
	kt_ring_commit(ring, &claim);
	return time;
}

/*
 * This function and kt_record_return() handle the common case without calling another function, so
 * they save few registers. They leave every other case to a general writer.
 */
u64 kt_record_call(struct kt_recorder *recorder, const struct kt_call *call, const u64 *args,
		   u8 tag, const u32 *state)
{
	struct kt_claim claim;
	struct kt_ring *ring;
	u64 head, time, *values;

	if (recorder->clock.slow_path || args || kt_is_wrapper(tag) ||
	    kt_fits_short_form(call->caller) != KT_ARCH_SHORT_RECORDS)
		return kt_record_any_call(recorder, call, args, tag, state);
	ring = kt_this_ring(&recorder->rings);
	head = kt_ring_head(ring);
	time = kt_arch_counter_ordered();
	if (unlikely(kt_ring_claim_fast(ring, &claim, head,
					recorder->call_step + tag - KT_RECORD_CALL,
					state) != KT_CLAIMED))
		return kt_record_any_call(recorder, call, NULL, tag, state);
	claim.record.header->time = time;
	values = kt_record_fill(claim.record, KT_ARCH_SHORT_RECORDS, call);
	kt_record_args(values, &recorder->settings.args, call->regs);
	kt_ring_commit(ring, &claim);
	return time;
}

static __always_inline bool kt_return_is_short(const struct kt_return *ret, u64 time)
{
	u64 biased = time - ret->call_time + KT_SHORT_DURATION_LIMIT;

	return kt_fits_short_form(ret->caller) && biased < 2 * KT_SHORT_DURATION_LIMIT;
}

/* The next two functions return where the globals go. */
static __always_inline u64 *kt_fill_short_return(struct kt_short_return_record *record,
						 const struct kt_return *ret, u8 tag)
{
	u64 duration = record->time - ret->call_time;

	BUILD_BUG_ON(BIT(KT_PACKED_ID_BITS) < PID_MAX_LIMIT);
	record->function = ret->function;
	record->value = ret->value;
	record->packed = (u32)current->pid | (u64)(u32)current->tgid << KT_PACKED_ID_BITS |
			 (u64)ret->context << KT_PACKED_CONTEXT_SHIFT |
			 duration >> 32 << KT_PACKED_DURATION_SHIFT;
	record->duration_low = duration;
	if (tag & KT_TAG_DEFERRED)
		record->call_cpu = ret->call_cpu;
	else
		record->caller = ret->caller;
	return record->globals;
}

static __always_inline u64 *kt_fill_return(struct kt_return_record *record,
					   const struct kt_return *ret)
{
	record->call_cpu = ret->call_cpu;
	record->context = ret->context;
	record->function = ret->function;
	record->caller = kt_arch_caller(ret->caller);
	record->call_time = ret->call_time;
	record->value = ret->value;
	kt_record_ids(&record->ids);
	return record->globals;
}

/* The form of the record depends on the call's duration, so this cannot use kt_record_claim(). */
static noinline __noclone bool kt_record_any_return(struct kt_recorder *recorder,
						    const struct kt_return *ret, u8 tag,
						    const u32 *state)
{
	const struct kt_settings *settings = &recorder->settings;
	struct kt_ring *ring = kt_this_ring(&recorder->rings);
	struct kt_claim claim;
	enum kt_claim_result result;
	bool is_short;
	u64 time;

	do {
		u64 head = kt_ring_head(ring), step;

		time = kt_clock_now(&recorder->clock);
		is_short = kt_return_is_short(ret, time);
		if (is_short)
			step = kt_step_with_values(tag, sizeof(struct kt_short_return_record),
						   settings->nr_globals);
		else
			step = kt_step_with_values(tag, sizeof(struct kt_return_record),
						   settings->nr_globals);
		result = kt_try_claim(ring, &claim, head, step, state);
	} while (unlikely(result == KT_CLAIM_RETRY));
	if (unlikely(result != KT_CLAIMED))
		return false;

	claim.record.header->time = time;
	if (is_short)
		kt_record_globals(settings, kt_fill_short_return(claim.record.short_ret, ret, tag));
	else
		kt_record_globals(settings, kt_fill_return(claim.record.ret, ret));
	kt_ring_commit(ring, &claim);
	return true;
}

bool kt_record_return(struct kt_recorder *recorder, const struct kt_return *ret, u8 tag,
		      const u32 *state)
{
	const u32 size = KT_ARCH_SHORT_RECORDS ? sizeof(struct kt_short_return_record) :
						 sizeof(struct kt_return_record);
	struct kt_claim claim;
	struct kt_ring *ring;
	u64 head, time;

	if (recorder->clock.slow_path)
		return kt_record_any_return(recorder, ret, tag, state);
	ring = kt_this_ring(&recorder->rings);
	head = kt_ring_head(ring);
	time = kt_arch_counter_ordered();
	if (unlikely(kt_return_is_short(ret, time) != KT_ARCH_SHORT_RECORDS ||
		     kt_ring_claim_fast(ring, &claim, head, kt_ring_step(tag, size), state) !=
			     KT_CLAIMED))
		return kt_record_any_return(recorder, ret, tag, state);
	claim.record.header->time = time;
	if (KT_ARCH_SHORT_RECORDS)
		kt_fill_short_return(claim.record.short_ret, ret, tag);
	else
		kt_fill_return(claim.record.ret, ret);
	kt_ring_commit(ring, &claim);
	return true;
}

void kt_record_trap(struct kt_recorder *recorder, u32 kind, unsigned long detail,
		    struct pt_regs *regs, u32 back)
{
	const struct kt_settings *settings = &recorder->settings;
	struct kt_ring *ring = kt_this_ring(&recorder->rings);
	u32 details = min(settings->args, 1U);
	struct kt_claim claim;
	struct kt_trap_record *record;

	if (!kt_record_claim(recorder, ring, &claim,
			     kt_step_with_values(KT_RECORD_TRAP | KT_TAG_KPROBE, sizeof(*record),
						 details + settings->nr_globals),
			     &recorder->state))
		return;
	record = claim.record.trap;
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
	if (details)
		record->values[0] = detail;
	kt_record_globals(settings, record->values + details);
	kt_ring_commit(ring, &claim);
}

struct kt_pending_mark {
	struct kt_recorder *recorder;
	struct kt_record_ids ids;
	const char *text;
	u32 length;
	bool written;
};

/* Runs with interrupts masked, perhaps on another CPU than the thread that gave the mark. */
static void kt_write_mark(void *data)
{
	struct kt_pending_mark *mark = data;
	struct kt_recorder *recorder = mark->recorder;
	struct kt_ring *ring = kt_this_ring(&recorder->rings);
	u32 size = kt_record_round(sizeof(struct kt_mark_record) + mark->length), outer;
	struct kt_claim claim;

	if (!kt_record_begin(recorder, &outer))
		return;
	if (kt_record_claim(recorder, ring, &claim, kt_ring_step(KT_RECORD_MARK, size),
			    &recorder->state)) {
		claim.record.mark->length = mark->length;
		claim.record.mark->ids = mark->ids;
		memcpy(claim.record.mark->text, mark->text, mark->length);
		kt_ring_commit(ring, &claim);
		mark->written = true;
	}
	kt_record_end(outer);
}

bool kt_record_mark(struct kt_recorder *recorder, const char *text, u32 length)
{
	struct kt_pending_mark mark = { .recorder = recorder, .text = text, .length = length };

	lockdep_assert_held(&kt_lock);
	kt_record_ids(&mark.ids);
	smp_call_function_any(&recorder->rings.selected, kt_write_mark, &mark, true);
	return mark.written;
}

void kt_record_slow(struct kt_recorder *recorder, const struct kt_call *call, u8 tag)
{
	u32 outer;

	if (!kt_record_begin(recorder, &outer))
		return;
	if (!(tag & KT_TAG_STOP)) {
		kt_record_call(recorder, call, NULL, tag, &recorder->state);
	} else if (kt_freeze_begin(recorder)) {
		kt_record_call(recorder, call, NULL, tag, &kt_always_on);
		kt_freeze_end(recorder, KT_END_STOP_FUNCTION, call->function);
	}
	kt_record_end(outer);
}
