// SPDX-License-Identifier: GPL-2.0-only
#include <linux/clocksource.h>
#include <linux/random.h>

#include "base/lock.h"
#include "record/conditions.h"
#include "record/terms.h"

void kt_conditions_reset(struct kt_recorder *recorder)
{
	lockdep_assert_held(&kt_lock);
	recorder->generation = get_random_u32();
	clocks_calc_mult_shift(&recorder->ns_mult, &recorder->ns_shift,
			       recorder->clock.hz / MSEC_PER_SEC, NSEC_PER_MSEC, 0);
}

/* Without its return, a deferred call is not recorded at all, so it counts as a missed call. */
static void kt_count_missed_return(struct kt_recorder *recorder, u8 tag)
{
	struct kt_misses *misses = raw_cpu_ptr(recorder->missed);

	kt_ring_count(tag & KT_TAG_DEFERRED ? &misses->calls : &misses->returns);
}

static void kt_count_untested(struct kt_recorder *recorder)
{
	kt_ring_count(&raw_cpu_ptr(recorder->missed)->untested);
}

struct kt_misses kt_conditions_take_misses(struct kt_recorder *recorder)
{
	struct kt_misses total = {}, before = recorder->counted;
	unsigned int cpu;

	lockdep_assert_held(&kt_lock);
	for_each_possible_cpu(cpu) {
		const struct kt_misses *missed = per_cpu_ptr(recorder->missed, cpu);

		total.calls += READ_ONCE(missed->calls);
		total.returns += READ_ONCE(missed->returns);
		total.untested += READ_ONCE(missed->untested);
	}
	recorder->counted = total;
	return (struct kt_misses){
		.calls = total.calls - before.calls,
		.returns = total.returns - before.returns,
		.untested = total.untested - before.untested,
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

static void kt_freeze_on_condition(struct kt_recorder *recorder,
				   const struct kt_conditions *conditions, u8 met)
{
	recorder->ending.condition = __ffs(met);
	kt_freeze_end(recorder, KT_END_CONDITION, conditions->entry);
}

/* The caller has written the call's records, so that they are earlier than the incident. */
static void kt_note_incident(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			     u8 met)
{
	const struct kt_incident incident = {
		.time = kt_clock_now(&recorder->clock),
		.function = conditions->entry,
		.cpu = raw_smp_processor_id(),
		.condition = __ffs(met),
	};

	kt_incidents_note(&recorder->incidents, &incident);
}

static __always_inline enum kt_context kt_context_of(u32 preempt)
{
	if (likely(!(preempt & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET))))
		return KT_IN_TASK;
	if (preempt & NMI_MASK)
		return KT_IN_NMI;
	return preempt & HARDIRQ_MASK ? KT_IN_IRQ : KT_IN_SOFTIRQ;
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

static __always_inline bool kt_handle_call(struct kt_recorder *recorder,
					   const struct kt_conditions *conditions,
					   const struct kt_call *call, u8 tag,
					   struct kt_open_call *open)
{
	u8 pending = conditions->record_mask | conditions->stop_mask, incidents = 0;
	u64 args[KT_ARCH_ARGS] __uninitialized, start = 0;
	bool record = !conditions->record_mask, return_wanted = tag & KT_TAG_OPEN;

	tag &= ~KT_TAG_OPEN;
	if (unlikely(kt_may_never_return()))
		open = NULL;
	if (pending) {
		u8 decided, stops;

		if (unlikely(!READ_ONCE(recorder->tested))) {
			WRITE_ONCE(recorder->tested, true);
			kt_desc_publish_tested(recorder->desc, true);
		}
		kt_record_read_args(call, tag, args);
		pending = kt_terms_test(conditions->terms, pending, args, 0, KT_ARCH_ARGS);
		decided = pending & ~conditions->exit_mask;
		if (decided) {
			incidents = decided & conditions->snapshot_mask;
			stops = decided & conditions->stop_mask & ~incidents;
			if (stops && kt_freeze_begin(recorder)) {
				kt_record_call(recorder, call, NULL, tag | KT_TAG_STOP,
					       &kt_always_on);
				kt_freeze_on_condition(recorder, conditions, stops);
				return false;
			}
			record = true;
		}
		pending &= conditions->exit_mask;
	}

	if (record)
		start = kt_record_call(recorder, call, NULL, tag | (open ? KT_TAG_OPEN : 0),
				       &recorder->state);
	if (unlikely(incidents))
		kt_note_incident(recorder, conditions, incidents);
	if (!(start || pending))
		return false;
	if (!open) {
		if (start && return_wanted)
			kt_count_missed_return(recorder, tag);
		if (pending && (!record || pending & conditions->stop_mask))
			kt_count_untested(recorder);
		return false;
	}
	open->generation = recorder->generation;
	open->place = raw_smp_processor_id() * KT_CONTEXTS + kt_context_of(call->preempt);
	open->pending = pending;
	open->tag = tag;
	if (!record)
		kt_defer_entry(open, call, args);
	open->start = start ?: kt_clock_now(&recorder->clock);
	return true;
}

bool kt_conditions_enter(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			 const struct kt_call *call, u8 tag, struct kt_open_call *open)
{
	bool wanted;
	u32 outer;

	/* A call on a CPU that is not selected must not stop the trace either. */
	if (!READ_ONCE(kt_this_ring(&recorder->rings)->selected) ||
	    !kt_record_begin(recorder, &outer))
		return false;
	wanted = kt_handle_call(recorder, conditions, call, tag | conditions->tag, open);
	kt_record_end(outer);
	return wanted;
}

static void kt_write_deferred(struct kt_recorder *recorder, const struct kt_conditions *conditions,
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

	kt_record_call(recorder, &call, deferred->args, open->tag | KT_TAG_OPEN, state);
}

static __always_inline void kt_handle_return(struct kt_recorder *recorder,
					     const struct kt_conditions *conditions,
					     const struct kt_open_call *open, unsigned long caller,
					     unsigned long value)
{
	const struct kt_return ret = {
		.function = conditions->entry,
		.caller = caller,
		.value = value,
		.call_time = open->start,
		.call_cpu = open->place / KT_CONTEXTS,
		.context = open->place % KT_CONTEXTS,
	};
	u8 pending = open->pending, tag = KT_RECORD_RETURN | (open->tag & KT_TAG_DEFERRED);
	const u32 *state = &recorder->state;

	if (pending) {
		s64 ticks = kt_clock_now(&recorder->clock) - open->start;
		const u64 operands[] = { value, mul_u64_u32_shr(max(ticks, 0LL), recorder->ns_mult,
								recorder->ns_shift) };

		pending = kt_terms_test(conditions->terms, pending, operands, KT_TERM_RET,
					ARRAY_SIZE(operands));
		if (pending & conditions->stop_mask & ~conditions->snapshot_mask &&
		    kt_freeze_begin(recorder)) {
			state = &kt_always_on;
			tag |= KT_TAG_STOP;
		}
	}
	if (tag & KT_TAG_DEFERRED) {
		if (!pending)
			return;
		kt_write_deferred(recorder, conditions, open, caller, state);
	}
	/*
	 * The task may have moved to a CPU that is not selected, where the return counts as missed.
	 */
	if (!kt_record_return(recorder, &ret, tag, state) &&
	    !kt_this_ring(&recorder->rings)->selected)
		kt_count_missed_return(recorder, tag);
	if (likely(!(pending & conditions->stop_mask)))
		return;
	if (tag & KT_TAG_STOP)
		kt_freeze_on_condition(recorder, conditions,
				       pending & conditions->stop_mask &
					       ~conditions->snapshot_mask);
	else if (pending & conditions->snapshot_mask)
		kt_note_incident(recorder, conditions, pending & conditions->snapshot_mask);
}

void kt_conditions_leave(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			 const struct kt_open_call *open, unsigned long caller, unsigned long value)
{
	u32 outer;

	if (open->generation != recorder->generation || !kt_record_begin(recorder, &outer))
		return;
	kt_handle_return(recorder, conditions, open, caller, value);
	kt_record_end(outer);
}
