// SPDX-License-Identifier: GPL-2.0-only
#include <linux/clocksource.h>
#include <linux/random.h>

#include "base/lock.h"
#include "probe/misses.h"
#include "record/conditions.h"
#include "record/terms.h"

struct kt_miss_counts {
	unsigned long calls;
	unsigned long returns;
	unsigned long untested;
};

static struct {
	/*
	 * @generation is random, because a call that sleeps in a return hook can outlive this
	 * module.
	 */
	u32 generation;
	u32 ns_mult, ns_shift; /* from ticks to nanoseconds */
	struct kt_miss_counts counted;
} shared __read_mostly;

static DEFINE_PER_CPU(struct kt_misses, kt_missed);

void kt_conditions_reset(void)
{
	lockdep_assert_held(&kt_lock);
	shared.generation = get_random_u32();
	clocks_calc_mult_shift(&shared.ns_mult, &shared.ns_shift, kt_clock.hz / MSEC_PER_SEC,
			       NSEC_PER_MSEC, 0);
}

/* Without its return, a deferred call is not recorded at all, so it counts as a missed call. */
static void kt_count_missed_return(u8 tag)
{
	struct kt_misses *misses = raw_cpu_ptr(&kt_missed);

	kt_ring_count(tag & KT_TAG_DEFERRED ? &misses->calls : &misses->returns);
}

static void kt_count_untested(void)
{
	kt_ring_count(&raw_cpu_ptr(&kt_missed)->untested);
}

struct kt_misses kt_conditions_take_misses(void)
{
	struct kt_miss_counts total = {};
	unsigned int cpu;

	lockdep_assert_held(&kt_lock);
	for_each_possible_cpu(cpu) {
		total.calls += READ_ONCE(per_cpu(kt_missed, cpu).calls);
		total.returns += READ_ONCE(per_cpu(kt_missed, cpu).returns);
		total.untested += READ_ONCE(per_cpu(kt_missed, cpu).untested);
	}
	return (struct kt_misses){
		.calls = kt_take_misses(&total.calls, &shared.counted.calls),
		.returns = kt_take_misses(&total.returns, &shared.counted.returns),
		.untested = kt_take_misses(&total.untested, &shared.counted.untested),
	};
}

/*
 * A CPU that suspends leaves some calls without returning, and resumes in their callers. A return
 * hook would then jump to the wrong address. The kernel announces this only to function_graph, so
 * test that tracer's flag.
 */
static __always_inline bool kt_may_never_return(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (atomic_read(&current->tracing_graph_pause))
		return true;
#endif
	return system_state == SYSTEM_SUSPEND;
}

static void kt_freeze_on_condition(const struct kt_conditions *conditions, u8 met)
{
	kt_recorder.ending.condition = __ffs(met);
	kt_freeze_end(KT_END_CONDITION, conditions->entry);
}

static void kt_defer_entry(struct kt_open_call *open, const struct kt_call *call, const u64 *args)
{
	struct kt_deferred_entry *deferred = open->deferred;

	deferred->psr = call->psr;
	deferred->sp = call->sp;
	deferred->preempt = call->preempt;
	deferred->aux = call->aux;
#pragma GCC unroll 8
	for (u32 i = 0; i < KT_ARCH_ARGS; i++)
		deferred->args[i] = args[i];
	open->tag |= KT_TAG_DEFERRED;
}

static __always_inline bool kt_handle_call(const struct kt_conditions *conditions,
					   const struct kt_call *call, u8 tag,
					   struct kt_open_call *open)
{
	u8 pending = conditions->record_mask | conditions->stop_mask, decided;
	u64 args[KT_ARCH_ARGS], start = 0;
	bool record = !conditions->record_mask, return_wanted = tag & KT_TAG_OPEN;

	tag &= ~KT_TAG_OPEN;
	if (unlikely(kt_may_never_return()))
		open = NULL;
	if (pending) {
		if (unlikely(!READ_ONCE(kt_recorder.tested))) {
			WRITE_ONCE(kt_recorder.tested, true);
			kt_desc_publish_tested(true);
		}
		kt_record_read_args(call, tag, args);
		pending = kt_terms_test(conditions->terms, pending, args, 0, KT_ARCH_ARGS);
		decided = pending & ~conditions->exit_mask;
		if (decided & conditions->stop_mask && kt_freeze_begin()) {
			kt_record_call(call, NULL, tag | KT_TAG_STOP, &kt_always_on);
			kt_freeze_on_condition(conditions, decided & conditions->stop_mask);
			return false;
		}
		if (decided & conditions->record_mask)
			record = true;
		pending &= conditions->exit_mask;
	}

	if (record)
		start = kt_record_call(call, NULL, tag | (open ? KT_TAG_OPEN : 0),
				       &kt_recorder.state);
	if (!(start || pending))
		return false;
	if (!open) {
		if (start && return_wanted)
			kt_count_missed_return(tag);
		if (pending && (!record || pending & conditions->stop_mask))
			kt_count_untested();
		return false;
	}
	open->generation = shared.generation;
	open->cpu = raw_smp_processor_id();
	open->pending = pending;
	open->tag = tag;
	if (!record)
		kt_defer_entry(open, call, args);
	open->start = start ?: kt_clock_now();
	return true;
}

bool kt_conditions_enter(const struct kt_conditions *conditions, const struct kt_call *call, u8 tag,
			 struct kt_open_call *open)
{
	bool wanted;
	u32 outer;

	/* A call on a CPU that is not selected must not stop the trace either. */
	if (!READ_ONCE(raw_cpu_read(kt_this_ring)->limit) || !kt_record_begin(&outer))
		return false;
	wanted = kt_handle_call(conditions, call, tag | conditions->tag, open);
	kt_record_end(outer);
	return wanted;
}

static void kt_write_deferred(const struct kt_conditions *conditions,
			      const struct kt_open_call *open, unsigned long caller,
			      const u32 *state)
{
	const struct kt_deferred_entry *deferred = open->deferred;
	const struct kt_call call = {
		.function = conditions->entry,
		.caller = caller,
		.psr = deferred->psr,
		.sp = deferred->sp,
		.preempt = deferred->preempt,
		.aux = deferred->aux,
	};

	kt_record_call(&call, deferred->args, open->tag | KT_TAG_OPEN, state);
}

static __always_inline void kt_handle_return(const struct kt_conditions *conditions,
					     const struct kt_open_call *open, unsigned long caller,
					     unsigned long value)
{
	const struct kt_return ret = {
		.function = conditions->entry,
		.caller = caller,
		.value = value,
		.call_time = open->start,
		.call_cpu = open->cpu,
	};
	u8 pending = open->pending, tag = KT_RECORD_RETURN | (open->tag & KT_TAG_DEFERRED);
	const u32 *state = &kt_recorder.state;

	if (pending) {
		s64 ticks = kt_clock_now() - open->start;
		const u64 operands[] = { value, mul_u64_u32_shr(max(ticks, 0LL), shared.ns_mult,
								shared.ns_shift) };

		pending = kt_terms_test(conditions->terms, pending, operands, KT_TERM_RET,
					ARRAY_SIZE(operands));
		if (pending & conditions->stop_mask && kt_freeze_begin()) {
			state = &kt_always_on;
			tag |= KT_TAG_STOP;
		}
	}
	if (tag & KT_TAG_DEFERRED) {
		if (!pending)
			return;
		kt_write_deferred(conditions, open, caller, state);
	}
	/*
	 * The task may have moved to a CPU that is not selected, where the return counts as missed.
	 */
	if (!kt_record_return(&ret, tag, state) && !raw_cpu_read(kt_this_ring)->limit)
		kt_count_missed_return(tag);
	if (tag & KT_TAG_STOP)
		kt_freeze_on_condition(conditions, pending & conditions->stop_mask);
}

void kt_conditions_leave(const struct kt_conditions *conditions, const struct kt_open_call *open,
			 unsigned long caller, unsigned long value)
{
	u32 outer;

	if (open->generation != shared.generation || !kt_record_begin(&outer))
		return;
	kt_handle_return(conditions, open, caller, value);
	kt_record_end(outer);
}
