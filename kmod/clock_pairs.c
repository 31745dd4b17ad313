// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reader interpolates boot time between two pairs, and takes the offset of UTC
 * from the earlier one. So a step of the wall clock needs a pair of its own.
 */
#include <linux/math64.h>

#include "clock.h"
#include "clock_pairs.h"

#define MAX_PAIRS 1024
/* The notifier runs under the timekeeper's lock and cannot evict, so entries are kept for it. */
#define SPARE_PAIRS 64
#define PAIR_TRIES 4
/* A larger error than this can only come from evicting a step. */
#define TOLERATED_ERROR_NS NSEC_PER_MSEC

/* Nests inside the timekeeper's lock. Pairs are removed only under kt_lock as well. */
static DEFINE_RAW_SPINLOCK(kt_pairs_lock);
static struct kt_clock_pair pairs[MAX_PAIRS];
static unsigned int nr_pairs;
static unsigned int nr_steps;
static bool overflowed;

static void kt_pairs_publish(void)
{
	kt_desc_publish(KT_REGION_CLOCK, pairs, nr_pairs * sizeof(*pairs));
}

void kt_clock_pairs_wipe(void)
{
	raw_spin_lock_irq(&kt_pairs_lock);
	nr_pairs = 0;
	overflowed = false;
	kt_pairs_publish();
	raw_spin_unlock_irq(&kt_pairs_lock);
}

static void kt_pairs_append(struct kt_clock_pair pair)
{
	lockdep_assert_held(&kt_pairs_lock);
	if (kt_desc->trace.settings.clock == KT_CLOCK_KERNEL)
		pair.ticks = pair.boot_ns;
	if (nr_pairs == MAX_PAIRS) {
		WRITE_ONCE(overflowed, true);
		nr_pairs--;
	}
	pairs[nr_pairs] = pair;
	/* Pairs with kt_pairs_thin(), which reads the table without the spinlock. */
	smp_store_release(&nr_pairs, nr_pairs + 1);
	kt_pairs_publish();
}

/* Whether the last pair is earlier than some record may be. */
static bool kt_pairs_lag(void)
{
	lockdep_assert_held(&kt_pairs_lock);
	/* A start clears end_reason before it takes its pair, and well before the state is ON. */
	return nr_pairs && (!READ_ONCE(kt_desc->trace.end_reason) ||
			    pairs[nr_pairs - 1].ticks < kt_desc->trace.end_time);
}

void kt_clock_pairs_add_step(struct kt_clock_pair pair)
{
	raw_spin_lock(&kt_pairs_lock);
	WRITE_ONCE(nr_steps, nr_steps + 1);
	if (kt_pairs_lag())
		kt_pairs_append(pair);
	raw_spin_unlock(&kt_pairs_lock);
}

static u64 kt_distance(u64 a, u64 b)
{
	return max(a, b) - min(a, b);
}

/* The error, in nanoseconds, that a reader would make at this pair without it. */
static u64 kt_pair_worth(const struct kt_clock_pair *pair)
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
 * Evicts the pair that matters least. The search runs with interrupts on. Meanwhile
 * a step can only append a pair or replace the table's last, which we do not read.
 */
static void kt_pairs_thin(void)
{
	/* Pairs with kt_pairs_append(). */
	unsigned int count = min(smp_load_acquire(&nr_pairs), MAX_PAIRS - 1U), victim = 1;
	u64 least = U64_MAX;

	for (unsigned int i = 1; i + 1 < count; i++) {
		u64 worth = kt_pair_worth(&pairs[i]);

		if (worth < least) {
			least = worth;
			victim = i;
		}
	}
	if (least > TOLERATED_ERROR_NS || READ_ONCE(overflowed))
		kt_desc->trace.flags |= KT_TRACE_LOST_CLOCK_STEPS;

	raw_spin_lock_irq(&kt_pairs_lock);
	memmove(&pairs[victim], &pairs[victim + 1], (nr_pairs - victim - 1) * sizeof(*pairs));
	nr_pairs--;
	kt_pairs_publish();
	raw_spin_unlock_irq(&kt_pairs_lock);
}

/* Of several tries, the one least stretched by interrupts or a hypervisor. */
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

/* A migration of the machine shows as a change of rate. */
static bool kt_counter_is_steady(const struct kt_clock_pair *from, const struct kt_clock_pair *to)
{
	u64 real = to->boot_ns - from->boot_ns;
	u64 counted;

	if (!kt_arch_counter_hz() || to->ticks < from->ticks)
		return false;
	counted = mul_u64_u64_div_u64(to->ticks - from->ticks, NSEC_PER_SEC,
				      kt_desc->trace.clock_hz);
	return kt_distance(real, counted) < real / 64 + 10 * NSEC_PER_MSEC;
}

void kt_clock_pairs_add(void)
{
	struct kt_trace *trace = &kt_desc->trace;
	struct kt_clock_pair pair, last = {};
	unsigned int steps;
	bool added = false;

	lockdep_assert_held(&kt_lock);
	while (READ_ONCE(nr_pairs) >= MAX_PAIRS - SPARE_PAIRS)
		kt_pairs_thin();

	/* A pair that was measured before a step must not land after the step's own. */
	while (!added) {
		steps = READ_ONCE(nr_steps);
		pair = kt_pair_measure();
		raw_spin_lock_irq(&kt_pairs_lock);
		added = steps == nr_steps;
		if (added && nr_pairs)
			last = pairs[nr_pairs - 1];
		if (added)
			kt_pairs_append(pair);
		raw_spin_unlock_irq(&kt_pairs_lock);
	}

	/* The machine may have slept while the trace was halted, which does no harm. */
	if (trace->settings.clock == KT_CLOCK_COUNTER && last.ticks &&
	    (kt_state() == KT_STATE_ON || last.ticks < trace->end_time) &&
	    !kt_counter_is_steady(&last, &pair))
		trace->clock_suspect = 1;
}

void kt_clock_pairs_catch_up(void)
{
	bool lag;

	raw_spin_lock_irq(&kt_pairs_lock);
	lag = kt_pairs_lag();
	raw_spin_unlock_irq(&kt_pairs_lock);
	if (lag)
		kt_clock_pairs_add();
}
