// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>

#include "base/clock.h"
#include "base/desc.h"
#include "base/lock.h"

/* The notifier runs under the timekeeper's lock and cannot evict, so it has spare entries. */
#define SPARE_PAIRS 64
#define PAIR_TRIES 4
/* A larger error than this can only come from evicting a step. */
#define TOLERATED_ERROR_NS NSEC_PER_MSEC

static void kt_pairs_publish(struct kt_clock *clock)
{
	kt_desc_publish_region(clock->pairs.desc, KT_REGION_CLOCK, clock->pairs.items,
			       clock->pairs.count * sizeof(*clock->pairs.items));
}

void kt_clock_pairs_wipe(struct kt_clock *clock)
{
	raw_spin_lock_irq(&clock->pairs.lock);
	clock->pairs.count = 0;
	clock->pairs.overflowed = false;
	clock->pairs.lost_steps = false;
	clock->pairs.counter_drifted = false;
	kt_pairs_publish(clock);
	raw_spin_unlock_irq(&clock->pairs.lock);
}

static void kt_pairs_append(struct kt_clock *clock, struct kt_clock_pair pair)
{
	lockdep_assert_held(&clock->pairs.lock);
	if (clock->id == KT_CLOCK_KERNEL)
		pair.ticks = pair.boot_ns;
	if (clock->pairs.count == KT_MAX_PAIRS) {
		WRITE_ONCE(clock->pairs.overflowed, true);
		clock->pairs.count--;
	}
	clock->pairs.items[clock->pairs.count] = pair;
	/* Pairs with kt_pairs_evict(), which reads the table without the spinlock. */
	smp_store_release(&clock->pairs.count, clock->pairs.count + 1);
	kt_pairs_publish(clock);
}

/* Whether some record may be later than the last pair. */
static bool kt_pairs_lag(struct kt_clock *clock)
{
	lockdep_assert_held(&clock->pairs.lock);
	return clock->pairs.count &&
	       clock->pairs.items[clock->pairs.count - 1].ticks < READ_ONCE(clock->pairs.end_time);
}

void kt_clock_pairs_note_end(struct kt_clock *clock, u64 time)
{
	WRITE_ONCE(clock->pairs.end_time, time);
}

void kt_clock_pairs_add_step(struct kt_clock *clock, struct kt_clock_pair pair)
{
	raw_spin_lock(&clock->pairs.lock);
	WRITE_ONCE(clock->pairs.steps, clock->pairs.steps + 1);
	if (kt_pairs_lag(clock))
		kt_pairs_append(clock, pair);
	raw_spin_unlock(&clock->pairs.lock);
}

static u64 kt_distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

/* The error, in nanoseconds, that a reader would make at this pair without it. */
static u64 kt_error_without(const struct kt_clock_pair *pair)
{
	const struct kt_clock_pair *before = pair - 1, *after = pair + 1;
	u64 boot_ns = before->boot_ns;

	if (before->ticks < pair->ticks && pair->ticks <= after->ticks)
		boot_ns += mul_u64_u64_div_u64(after->boot_ns - before->boot_ns,
					       pair->ticks - before->ticks,
					       after->ticks - before->ticks);
	return kt_distance(boot_ns, pair->boot_ns) +
	       kt_distance(pair->utc_ns - pair->boot_ns, before->utc_ns - before->boot_ns);
}

/*
 * Evicts the pair whose loss causes the least error. The search runs without the spinlock.
 * Meanwhile the notifier can only append a pair or replace the last slot, which we do not read.
 */
static void kt_pairs_evict(struct kt_clock *clock)
{
	/* Pairs with kt_pairs_append(). */
	unsigned int count = min(smp_load_acquire(&clock->pairs.count), KT_MAX_PAIRS - 1U),
		     victim = 1;
	u64 least = U64_MAX;

	for (unsigned int i = 1; i + 1 < count; i++) {
		u64 error = kt_error_without(&clock->pairs.items[i]);

		if (error < least) {
			least = error;
			victim = i;
		}
	}
	if (least > TOLERATED_ERROR_NS || READ_ONCE(clock->pairs.overflowed))
		clock->pairs.lost_steps = true;

	raw_spin_lock_irq(&clock->pairs.lock);
	memmove(&clock->pairs.items[victim], &clock->pairs.items[victim + 1],
		(clock->pairs.count - victim - 1) * sizeof(*clock->pairs.items));
	clock->pairs.count--;
	kt_pairs_publish(clock);
	raw_spin_unlock_irq(&clock->pairs.lock);
}

/* Takes the quickest of several tries, which interrupts or a hypervisor delayed least. */
static struct kt_clock_pair kt_pair_measure(struct kt_clock *clock)
{
	struct kt_clock_pair pair = {};
	u64 best = U64_MAX;

	for (int try = 0; try < PAIR_TRIES; try++) {
		u64 before = kt_clock_now(clock);
		ktime_t mono = ktime_get();
		u64 spread = kt_clock_now(clock) - before;

		if (spread > best)
			continue;
		best = spread;
		pair.ticks = before + spread / 2;
		pair.boot_ns = ktime_mono_to_any(mono, TK_OFFS_BOOT);
		pair.utc_ns = ktime_mono_to_real(mono);
	}
	return pair;
}

/*
 * The counter's rate can change when a virtual machine migrates to another host, so compare the
 * counter with boot time between two pairs.
 */
static bool kt_counter_is_steady(struct kt_clock *clock, const struct kt_clock_pair *from,
				 const struct kt_clock_pair *to)
{
	u64 real = to->boot_ns - from->boot_ns;
	u64 counted;

	if (!kt_arch_counter_hz() || to->ticks < from->ticks)
		return false;
	counted = mul_u64_u64_div_u64(to->ticks - from->ticks, NSEC_PER_SEC, clock->hz);
	return kt_distance(real, counted) < real / 64 + 10 * NSEC_PER_MSEC;
}

static void kt_pairs_add(struct kt_clock *clock, bool check_rate)
{
	struct kt_clock_pair pair, last = {};
	unsigned int steps;
	bool added = false;

	lockdep_assert_held(&kt_lock);
	while (READ_ONCE(clock->pairs.count) >= KT_MAX_PAIRS - SPARE_PAIRS)
		kt_pairs_evict(clock);

	/* A pair that was measured before a step must not land after the step's pair, so retry. */
	while (!added) {
		steps = READ_ONCE(clock->pairs.steps);
		pair = kt_pair_measure(clock);
		raw_spin_lock_irq(&clock->pairs.lock);
		added = steps == clock->pairs.steps;
		if (added && clock->pairs.count)
			last = clock->pairs.items[clock->pairs.count - 1];
		if (added)
			kt_pairs_append(clock, pair);
		raw_spin_unlock_irq(&clock->pairs.lock);
	}

	if (check_rate && clock->id == KT_CLOCK_COUNTER && last.ticks &&
	    !kt_counter_is_steady(clock, &last, &pair))
		clock->pairs.counter_drifted = true;
}

/* The rate since the last pair is not checked: no record was made while the trace was halted. */
void kt_clock_pairs_start(struct kt_clock *clock)
{
	WRITE_ONCE(clock->pairs.end_time, KT_NEVER);
	kt_pairs_add(clock, false);
}

void kt_clock_pairs_catch_up(struct kt_clock *clock)
{
	bool lag;

	raw_spin_lock_irq(&clock->pairs.lock);
	lag = kt_pairs_lag(clock);
	raw_spin_unlock_irq(&clock->pairs.lock);
	if (lag)
		kt_pairs_add(clock, true);
}

void kt_clock_pairs_describe(struct kt_clock *clock, struct kt_trace *trace)
{
	lockdep_assert_held(&kt_lock);
	trace->clock_hz = clock->hz;
	trace->clock_read_ns = clock->read_ns;
	trace->clock_suspect = clock->pairs.counter_drifted;
	if (clock->pairs.lost_steps)
		trace->flags |= KT_TRACE_LOST_CLOCK_STEPS;
}
