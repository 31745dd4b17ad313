// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>

#include "base/clock.h"
#include "base/clock_pairs.h"
#include "base/desc.h"
#include "base/lock.h"

#define MAX_PAIRS 1024
/* The notifier runs under the timekeeper's lock and cannot evict, so it has spare entries. */
#define SPARE_PAIRS 64
#define PAIR_TRIES 4
/* A larger error than this can only come from evicting a step. */
#define TOLERATED_ERROR_NS NSEC_PER_MSEC

static struct {
	/* Nests inside the timekeeper's lock. To remove a pair, hold kt_lock as well. */
	raw_spinlock_t lock;
	struct kt_clock_pair pairs[MAX_PAIRS];
	unsigned int count;
	unsigned int steps; /* how often the kernel's time has ever been stepped */
	u64 end_time; /* when the recording ended, or KT_NEVER while it runs */
	bool overflowed;
	bool lost_steps;
	bool counter_drifted;
} table = { .lock = __RAW_SPIN_LOCK_UNLOCKED(table.lock) };

static void kt_pairs_publish(void)
{
	kt_desc_publish_region(KT_REGION_CLOCK, table.pairs, table.count * sizeof(*table.pairs));
}

void kt_clock_pairs_wipe(void)
{
	raw_spin_lock_irq(&table.lock);
	table.count = 0;
	table.overflowed = false;
	table.lost_steps = false;
	table.counter_drifted = false;
	kt_pairs_publish();
	raw_spin_unlock_irq(&table.lock);
}

static void kt_pairs_append(struct kt_clock_pair pair)
{
	lockdep_assert_held(&table.lock);
	if (kt_clock.id == KT_CLOCK_KERNEL)
		pair.ticks = pair.boot_ns;
	if (table.count == MAX_PAIRS) {
		WRITE_ONCE(table.overflowed, true);
		table.count--;
	}
	table.pairs[table.count] = pair;
	/* Pairs with kt_pairs_evict(), which reads the table without the spinlock. */
	smp_store_release(&table.count, table.count + 1);
	kt_pairs_publish();
}

/* Whether some record may be later than the last pair. */
static bool kt_pairs_lag(void)
{
	lockdep_assert_held(&table.lock);
	return table.count && table.pairs[table.count - 1].ticks < READ_ONCE(table.end_time);
}

void kt_clock_pairs_note_end(u64 time)
{
	WRITE_ONCE(table.end_time, time);
}

void kt_clock_pairs_add_step(struct kt_clock_pair pair)
{
	raw_spin_lock(&table.lock);
	WRITE_ONCE(table.steps, table.steps + 1);
	if (kt_pairs_lag())
		kt_pairs_append(pair);
	raw_spin_unlock(&table.lock);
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
static void kt_pairs_evict(void)
{
	/* Pairs with kt_pairs_append(). */
	unsigned int count = min(smp_load_acquire(&table.count), MAX_PAIRS - 1U), victim = 1;
	u64 least = U64_MAX;

	for (unsigned int i = 1; i + 1 < count; i++) {
		u64 error = kt_error_without(&table.pairs[i]);

		if (error < least) {
			least = error;
			victim = i;
		}
	}
	if (least > TOLERATED_ERROR_NS || READ_ONCE(table.overflowed))
		table.lost_steps = true;

	raw_spin_lock_irq(&table.lock);
	memmove(&table.pairs[victim], &table.pairs[victim + 1],
		(table.count - victim - 1) * sizeof(*table.pairs));
	table.count--;
	kt_pairs_publish();
	raw_spin_unlock_irq(&table.lock);
}

/* Takes the quickest of several tries, which interrupts or a hypervisor delayed least. */
static struct kt_clock_pair kt_pair_measure(void)
{
	struct kt_clock_pair pair = {};
	u64 best = U64_MAX;

	for (int try = 0; try < PAIR_TRIES; try++) {
		u64 before = kt_clock_now();
		ktime_t mono = ktime_get();
		u64 spread = kt_clock_now() - before;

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
static bool kt_counter_is_steady(const struct kt_clock_pair *from, const struct kt_clock_pair *to)
{
	u64 real = to->boot_ns - from->boot_ns;
	u64 counted;

	if (!kt_arch_counter_hz() || to->ticks < from->ticks)
		return false;
	counted = mul_u64_u64_div_u64(to->ticks - from->ticks, NSEC_PER_SEC, kt_clock.hz);
	return kt_distance(real, counted) < real / 64 + 10 * NSEC_PER_MSEC;
}

static void kt_pairs_add(bool check_rate)
{
	struct kt_clock_pair pair, last = {};
	unsigned int steps;
	bool added = false;

	lockdep_assert_held(&kt_lock);
	while (READ_ONCE(table.count) >= MAX_PAIRS - SPARE_PAIRS)
		kt_pairs_evict();

	/* A pair that was measured before a step must not land after the step's pair, so retry. */
	while (!added) {
		steps = READ_ONCE(table.steps);
		pair = kt_pair_measure();
		raw_spin_lock_irq(&table.lock);
		added = steps == table.steps;
		if (added && table.count)
			last = table.pairs[table.count - 1];
		if (added)
			kt_pairs_append(pair);
		raw_spin_unlock_irq(&table.lock);
	}

	if (check_rate && kt_clock.id == KT_CLOCK_COUNTER && last.ticks &&
	    !kt_counter_is_steady(&last, &pair))
		table.counter_drifted = true;
}

/* The rate since the last pair is not checked: no record was made while the trace was halted. */
void kt_clock_pairs_start(void)
{
	WRITE_ONCE(table.end_time, KT_NEVER);
	kt_pairs_add(false);
}

void kt_clock_pairs_catch_up(void)
{
	bool lag;

	raw_spin_lock_irq(&table.lock);
	lag = kt_pairs_lag();
	raw_spin_unlock_irq(&table.lock);
	if (lag)
		kt_pairs_add(true);
}

void kt_clock_pairs_describe(struct kt_trace *trace)
{
	lockdep_assert_held(&kt_lock);
	trace->clock_hz = kt_clock.hz;
	trace->clock_read_ns = kt_clock.read_ns;
	trace->clock_suspect = table.counter_drifted;
	if (table.lost_steps)
		trace->flags |= KT_TRACE_LOST_CLOCK_STEPS;
}
