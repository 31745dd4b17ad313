// SPDX-License-Identifier: GPL-2.0-only
/* The pairs that tie the trace's clock to boot time and UTC. */
#include <linux/math64.h>

#include "clock.h"

#define MAX_PAIRS 1024
#define PAIR_TRIES 4

static struct kt_clock_pair pairs[MAX_PAIRS];
static unsigned int nr_pairs;

/* Chooses the clock of a new trace. */
void kt_clock_reset(void)
{
	struct kt_trace *trace = &kt_desc->trace;
	u64 hz = kt_arch_counter_hz();

	if (hz && kt_desc->settings.clock != KT_CLOCK_KERNEL) {
		trace->settings.clock = KT_CLOCK_COUNTER;
		trace->clock_hz = hz;
	} else {
		trace->settings.clock = KT_CLOCK_KERNEL;
		trace->clock_hz = NSEC_PER_SEC;
	}
	nr_pairs = 0;
	kt_desc_publish(KT_REGION_CLOCK, pairs, 0);
}

/* Of several tries, the one least stretched by interrupts or a hypervisor. */
static struct kt_clock_pair kt_clock_measure(void)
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
	if (kt_desc->trace.settings.clock == KT_CLOCK_KERNEL)
		pair.ticks = pair.boot_ns;
	return pair;
}

/* A suspend or a migration of the machine shows as a change of rate. */
static bool kt_clock_is_steady(const struct kt_clock_pair *from, const struct kt_clock_pair *to)
{
	u64 real = to->boot_ns - from->boot_ns;
	u64 counted;

	if (kt_desc->trace.settings.clock == KT_CLOCK_KERNEL)
		return true;
	if (!kt_arch_counter_hz() || to->ticks < from->ticks)
		return false;
	counted = mul_u64_u64_div_u64(to->ticks - from->ticks, NSEC_PER_SEC,
				      kt_desc->trace.clock_hz);
	return max(real, counted) - min(real, counted) < real / 64 + 10 * NSEC_PER_MSEC;
}

void kt_clock_add_pair(void)
{
	struct kt_clock_pair pair = kt_clock_measure();

	lockdep_assert_held(&kt_lock);
	if (nr_pairs && !kt_clock_is_steady(&pairs[nr_pairs - 1], &pair))
		kt_desc->trace.clock_suspect = 1;

	/* Thinning keeps the first pair, and more of the recent ones. */
	if (nr_pairs == MAX_PAIRS) {
		for (nr_pairs = 1; nr_pairs < MAX_PAIRS / 2; nr_pairs++)
			pairs[nr_pairs] = pairs[2 * nr_pairs];
	}
	pairs[nr_pairs++] = pair;
	kt_desc_publish(KT_REGION_CLOCK, pairs, nr_pairs * sizeof(pair));
}

/* Has a pair follow every record, but leaves a finished trace's times alone. */
void kt_clock_catch_up(void)
{
	if (kt_state() == KT_STATE_ON ||
	    (nr_pairs && pairs[nr_pairs - 1].ticks < kt_desc->trace.end_time))
		kt_clock_add_pair();
}
