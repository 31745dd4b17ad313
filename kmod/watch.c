// SPDX-License-Identifier: GPL-2.0-only
/* Testing conditions at a call and at its return, and recording both. */
#include <linux/clocksource.h>
#include <linux/err.h>
#include <linux/random.h>
#include <linux/swab.h>

#include "clock.h"
#include "freeze.h"
#include "watch.h"

/* Random, as a call that is asleep in a return hook can outlive this module. */
static u32 generation __read_mostly;
static u32 ns_mult __read_mostly, ns_shift __read_mostly;
static DEFINE_PER_CPU(struct kt_misses, kt_watch_misses);

void kt_watch_renew(void)
{
	generation = get_random_u32();
	clocks_calc_mult_shift(&ns_mult, &ns_shift, kt_desc->trace.clock_hz / MSEC_PER_SEC,
			       NSEC_PER_MSEC, 0);
}

static void kt_watch_miss(u8 tag)
{
	struct kt_misses *misses = raw_cpu_ptr(&kt_watch_misses);

	kt_ring_count(tag & KT_TAG_HELD ? &misses->calls : &misses->returns);
}

static void kt_watch_miss_test(void)
{
	kt_ring_count(&raw_cpu_ptr(&kt_watch_misses)->untested);
}

struct kt_misses kt_watch_take_misses(void)
{
	static struct kt_misses taken;
	struct kt_misses before = taken;
	unsigned int cpu;

	taken = (struct kt_misses){};
	for_each_possible_cpu(cpu) {
		taken.calls += READ_ONCE(per_cpu(kt_watch_misses, cpu).calls);
		taken.returns += READ_ONCE(per_cpu(kt_watch_misses, cpu).returns);
		taken.untested += READ_ONCE(per_cpu(kt_watch_misses, cpu).untested);
	}
	return (struct kt_misses){
		.calls = taken.calls - before.calls,
		.returns = taken.returns - before.returns,
		.untested = taken.untested - before.untested,
	};
}

/*
 * A suspend leaves calls that never return, and resumes in their callers. A return
 * hook would then jump to the wrong address. The kernel warns only function_graph.
 */
static __always_inline bool kt_may_never_return(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (atomic_read(&current->tracing_graph_pause))
		return true;
#endif
	return system_state == SYSTEM_SUSPEND;
}

/* As numbers, so that -1 is below 0 and both are below any unsigned value. */
static bool kt_term_holds(const struct kt_term *term, u64 field)
{
	unsigned int unused = BITS_PER_LONG - term->size * BITS_PER_BYTE;
	bool negative;

	if (term->flags & KT_TERM_BIG_ENDIAN)
		field = swab64(field) >> unused;
	if (term->flags & KT_TERM_INT_ERRNO && field >= (u32)-MAX_ERRNO && field <= U32_MAX)
		field = (s32)field;
	if (term->flags & KT_TERM_SIGNED) {
		field = (s64)(field << unused) >> unused;
		negative = (s64)field < 0;
	} else {
		field = field << unused >> unused;
		negative = term->flags & KT_TERM_POINTER && field >= (u64)-MAX_ERRNO;
	}
	if (term->op & KT_OP_SHARES_BITS && field & term->value)
		return true;
	if (field == term->value &&
	    (term->flags & KT_TERM_POINTER || negative == !!(term->flags & KT_TERM_NEGATIVE)))
		return term->op & KT_OP_EQUAL;
	if (negative != !!(term->flags & KT_TERM_NEGATIVE))
		return term->op & (negative ? KT_OP_BELOW : KT_OP_ABOVE);
	return term->op & (field < term->value ? KT_OP_BELOW : KT_OP_ABOVE);
}

/* Strikes the conditions that fail on the fields given, which begin at first. */
static u8 kt_watch_test(const struct kt_watch *watch, u8 alive, const u64 *fields, u32 first,
			u32 count)
{
	const struct kt_term *term = watch->terms;

	do {
		u32 at = term->field - first;

		if (at < count && !kt_term_holds(term, fields[at]))
			alive &= ~BIT(term->condition);
	} while (alive && !(term++->flags & KT_TERM_LAST));
	return alive;
}

static void kt_watch_stop(const struct kt_watch *watch, u8 conditions)
{
	kt_desc->trace.end_condition = __ffs(conditions);
	kt_freeze_end(KT_END_CONDITION, watch->entry);
}

static void kt_watch_hold(struct kt_open_call *open, const struct kt_call *call, const u64 *args)
{
	struct kt_held_call *held = open->held;

	held->psr = call->psr;
	held->sp = call->sp;
	held->preempt = call->preempt;
	held->aux = call->aux;
#pragma GCC unroll 8
	for (u32 i = 0; i < KT_ARCH_ARGS; i++)
		held->args[i] = args[i];
	open->tag |= KT_TAG_HELD;
}

static __always_inline bool kt_watch_call(const struct kt_watch *watch, const struct kt_call *call,
					  u8 tag, struct kt_open_call *open)
{
	u8 alive = watch->records | watch->stops, decided;
	u64 args[KT_ARCH_ARGS], start = 0;
	bool record = !watch->records, return_wanted = tag & KT_TAG_OPEN;

	tag &= ~KT_TAG_OPEN;
	if (unlikely(kt_may_never_return()))
		open = NULL;
	if (alive) {
		if (unlikely(READ_ONCE(kt_desc->trace.nothing_tested)))
			WRITE_ONCE(kt_desc->trace.nothing_tested, 0);
		kt_record_gather(call, tag, args);
		alive = kt_watch_test(watch, alive, args, 0, KT_ARCH_ARGS);
		decided = alive & ~watch->late;
		if (decided & watch->stops && kt_freeze_begin()) {
			kt_record_write(call, NULL, tag | KT_TAG_STOP, &kt_always_on);
			kt_watch_stop(watch, decided & watch->stops);
			return false;
		}
		if (decided & watch->records)
			record = true;
		alive &= watch->late;
	}

	if (record)
		start = kt_record_write(call, NULL, tag | (open ? KT_TAG_OPEN : 0),
					&kt_desc->status.state);
	if (!(start || alive))
		return false;
	if (!open) {
		if (start && return_wanted)
			kt_watch_miss(tag);
		if (alive && (!record || alive & watch->stops))
			kt_watch_miss_test();
		return false;
	}
	open->generation = generation;
	open->cpu = raw_smp_processor_id();
	open->alive = alive;
	open->tag = tag;
	if (!record)
		kt_watch_hold(open, call, args);
	open->start = start ?: kt_clock_now();
	return true;
}

bool kt_watch_enter(const struct kt_watch *watch, const struct kt_call *call, u8 tag,
		    struct kt_open_call *open)
{
	bool wanted;
	u32 outer;

	/* A call on a CPU that is not selected must not stop the trace either. */
	if (!READ_ONCE(raw_cpu_read(kt_this_ring)->limit) || !kt_record_begin(&outer))
		return false;
	wanted = kt_watch_call(watch, call, tag | watch->tag, open);
	kt_record_end(outer);
	return wanted;
}

static void kt_watch_write_held(const struct kt_watch *watch, const struct kt_open_call *open,
				unsigned long caller, const u32 *state)
{
	const struct kt_held_call *held = open->held;
	const struct kt_call call = {
		.function = watch->entry,
		.caller = caller,
		.psr = held->psr,
		.sp = held->sp,
		.preempt = held->preempt,
		.aux = held->aux,
	};

	kt_record_write(&call, held->args, open->tag | KT_TAG_OPEN, state);
}

static __always_inline void kt_watch_return(const struct kt_watch *watch,
					    const struct kt_open_call *open, unsigned long caller,
					    unsigned long value)
{
	const struct kt_call call = {
		.function = watch->entry,
		.caller = caller,
		.psr = value,
		.sp = open->start,
		.preempt = kt_preempt_count(),
		.aux = open->cpu,
	};
	u8 alive = open->alive, tag = KT_RECORD_RETURN | (open->tag & KT_TAG_HELD);
	const u32 *state = &kt_desc->status.state;

	if (alive) {
		s64 ticks = kt_clock_now() - open->start;
		const u64 fields[] = { value, mul_u64_u32_shr(max(ticks, 0LL), ns_mult, ns_shift) };

		alive = kt_watch_test(watch, alive, fields, KT_TERM_RET, ARRAY_SIZE(fields));
		if (alive & watch->stops && kt_freeze_begin()) {
			state = &kt_always_on;
			tag |= KT_TAG_STOP;
		}
	}
	if (tag & KT_TAG_HELD) {
		if (!alive)
			return;
		kt_watch_write_held(watch, open, caller, state);
	}
	/* The task may have moved to a CPU that is not selected. */
	if (!kt_record_write(&call, NULL, tag, state) && !raw_cpu_read(kt_this_ring)->limit)
		kt_watch_miss(tag);
	if (tag & KT_TAG_STOP)
		kt_watch_stop(watch, alive & watch->stops);
}

void kt_watch_leave(const struct kt_watch *watch, const struct kt_open_call *open,
		    unsigned long caller, unsigned long value)
{
	u32 outer;

	if (open->generation != generation || !kt_record_begin(&outer))
		return;
	kt_watch_return(watch, open, caller, value);
	kt_record_end(outer);
}
