// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "base/clock.h"
#include "base/lock.h"

#define COST_TRIES 4
#define COST_READS 16

static void kt_clock_choose_writer(struct kt_clock *clock)
{
	assign_bit(KT_SLOW_FOR_CLOCK, &clock->slow_path,
		   clock->id != KT_CLOCK_COUNTER || clock->may_restart || clock->offset);
}

/*
 * The TSC starts again from 0 after S3 and after hibernation. Only one CPU runs
 * during the resume. The notifier also calls this at each tick, on any CPU. So we
 * load clock->latest before we read the counter, or else another CPU's later store
 * could make the counter seem to have fallen.
 */
static u64 kt_clock_keep_rising(struct kt_clock *clock)
{
	u64 latest = READ_ONCE(clock->latest);
	u64 tolerance = clock->hz / MSEC_PER_SEC;
	u64 counter = kt_arch_counter_ordered();
	u64 ticks = counter + READ_ONCE(clock->offset);

	if (ticks + tolerance < latest) {
		ticks = latest;
		WRITE_ONCE(clock->offset, ticks - counter);
	}
	WRITE_ONCE(clock->latest, ticks);
	return ticks;
}

/*
 * The kernel's time stands still from the timekeeper's update at a suspend to its update at the
 * resume. During the second update, the fast accessor subtracts a count of the clocksource from the
 * scheduler's clock, so its result is arbitrary. That update raises clock_was_set_seq at its end.
 * Newer kernels raise it in a copy of the timekeeper, so the accessor may lag for a moment longer.
 */
u64 kt_clock_read_in_suspend(struct kt_clock *clock)
{
	u64 held;

	if (clock->id == KT_CLOCK_COUNTER)
		return kt_clock_keep_rising(clock);
	/* This pairs with the store of @may_restart in kt_clock_updated(). */
	smp_rmb();
	held = READ_ONCE(clock->hold.time);
	if (READ_ONCE(*clock->hold.was_set_seq) == READ_ONCE(clock->hold.seq_before))
		return held;
	return max(held, ktime_get_boot_fast_ns());
}

static u64 kt_ticks_between(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

u64 kt_clock_awake_between(const struct kt_clock *clock, u64 from, u64 to)
{
	u64 awake = 0;

	for (int i = 0; i < KT_CLOCK_SLEEPS; i++) {
		u64 resumed = READ_ONCE(clock->sleeps[i].end);

		if (from >= resumed)
			return awake + kt_ticks_between(from, to);
		awake += kt_ticks_between(resumed, to);
		to = min_t(u64, to, READ_ONCE(clock->sleeps[i].start));
	}
	return awake;
}

/*
 * A suspend to idle can wake briefly any number of times, so sleeps within a second count as one.
 *
 * Usually no other CPU runs. Where the RTC's driver adds the time of a sleep, one may, and a span
 * that it measures during that update of the kernel's time can be wrong. Readers may be NMIs, and
 * so cannot wait for the update to end.
 */
static void kt_clock_note_sleep(struct kt_clock *clock, u64 start, u64 end)
{
	if (clock->sleeps[0].end && kt_ticks_between(clock->sleeps[0].end, start) < clock->hz) {
		WRITE_ONCE(clock->sleeps[0].end, end);
		return;
	}
	for (int i = KT_CLOCK_SLEEPS - 1; i > 0; i--) {
		WRITE_ONCE(clock->sleeps[i].end, clock->sleeps[i - 1].end);
		WRITE_ONCE(clock->sleeps[i].start, clock->sleeps[i - 1].start);
	}
	WRITE_ONCE(clock->sleeps[0].end, end);
	WRITE_ONCE(clock->sleeps[0].start, start);
}

/*
 * Reads the monotonic time inside an update of the timekeeper, where ktime_get() would deadlock.
 * At a resume, the fast accessor's result is arbitrary. But the kernel has then just brought the
 * timekeeper up to date, as it has at a suspend, and when it adds the time of a sleep later.
 */
static u64 kt_mono_in_update(const struct timekeeper *keeper, bool at_sleep)
{
	if (!at_sleep)
		return ktime_get_mono_fast_ns();
	return keeper->tkr_mono.base + (keeper->tkr_mono.xtime_nsec >> keeper->tkr_mono.shift);
}

/*
 * At a suspend, the fast accessor still works, and the latest records have its time. That is a little
 * later than the timekeeper's own, to which a resume that adds no sleep would otherwise fall back.
 */
static void kt_clock_hold(struct kt_clock *clock, const struct timekeeper *keeper, bool resuming)
{
	u64 time = kt_mono_in_update(keeper, resuming) + keeper->offs_boot;

	if (clock->may_restart)
		time = max(time, clock->hold.time);
	WRITE_ONCE(clock->hold.time, time);
	WRITE_ONCE(clock->hold.seq_before, keeper->clock_was_set_seq);
	WRITE_ONCE(clock->hold.was_set_seq, &keeper->clock_was_set_seq);
}

static void kt_clock_note_offsets(struct kt_clock *clock, u64 ticks, u64 mono, ktime_t to_boot,
				  ktime_t to_real)
{
	kt_clock_pairs_add_step(clock, (struct kt_clock_pair){
					       .ticks = ticks,
					       .boot_ns = mono + to_boot,
					       .utc_ns = mono + to_real,
				       });
}

/*
 * The kernel calls this at each update of its time, with the timekeeper's lock
 * held and interrupts masked: at each tick, when the clock is set, at a leap
 * second, and as the machine suspends and resumes.
 */
static int kt_clock_updated(struct notifier_block *block, unsigned long was_set, void *data)
{
	struct kt_clock *clock = container_of(block, struct kt_clock, notifier);
	const struct timekeeper *keeper = data;
	bool suspending = system_state == SYSTEM_SUSPEND;
	bool slept = keeper->offs_boot != clock->boot_offset;
	bool stepped = slept || keeper->offs_real != clock->real_offset;
	u64 offset = clock->offset, ticks = 0;

	if (clock->id == KT_CLOCK_COUNTER) {
		ticks = kt_clock_keep_rising(clock);
		/* The counter may have run on since the update that began this suspend. */
		if (suspending && clock->may_restart)
			kt_clock_note_sleep(clock, clock->updated, ticks);
		clock->updated = ticks;
	} else if (suspending) {
		/* The kernel marks the update of a resume as a step, but not that of a suspend. */
		kt_clock_hold(clock, keeper, was_set);
	}
	if (suspending != clock->may_restart || offset != clock->offset) {
		/* kt_clock_read_in_suspend() needs @hold as soon as it sees @may_restart. */
		smp_store_release(&clock->may_restart, suspending);
		kt_clock_choose_writer(clock);
	}
	if (clock->listening && (suspending || stepped)) {
		u64 mono = kt_mono_in_update(keeper, suspending || slept);

		if (slept && clock->id == KT_CLOCK_KERNEL)
			kt_clock_note_sleep(clock, mono + clock->boot_offset,
					    mono + keeper->offs_boot);
		/* A sleep takes two pairs with the same ticks, so that no record is placed within it. */
		if (suspending || slept)
			kt_clock_note_offsets(clock, ticks, mono, clock->boot_offset,
					      clock->real_offset);
		if (stepped)
			kt_clock_note_offsets(clock, ticks, mono, keeper->offs_boot,
					      keeper->offs_real);
	}
	clock->boot_offset = keeper->offs_boot;
	clock->real_offset = keeper->offs_real;
	clock->listening = true;
	return NOTIFY_DONE;
}

void kt_clock_init(struct kt_clock *clock, struct kt_desc *desc)
{
	clock->notifier.notifier_call = kt_clock_updated;
	raw_spin_lock_init(&clock->pairs.lock);
	clock->pairs.desc = desc;
}

/* Registering calls the notifier once, which sets @listening. */
void kt_clock_start(struct kt_clock *clock)
{
	lockdep_assert_held(&kt_lock);
	if (!clock->listening)
		pvclock_gtod_register_notifier(&clock->notifier);
	kt_clock_pairs_start(clock);
}

/* Returns the nanoseconds of one read, from the fastest try, which no interrupt has delayed. */
static u32 kt_kernel_clock_cost(void)
{
	u64 best = U32_MAX;

	for (int try = 0; try < COST_TRIES; try++) {
		u64 start = ktime_get_boot_fast_ns(), end = start;

		for (int i = 0; i < COST_READS; i++)
			end = ktime_get_boot_fast_ns();
		best = min(best, (end - start) / COST_READS);
	}
	return best;
}

void kt_clock_reset(struct kt_clock *clock, enum kt_clock_id wanted)
{
	u64 hz = kt_arch_counter_hz();

	lockdep_assert_held(&kt_lock);
	if (clock->listening)
		pvclock_gtod_unregister_notifier(&clock->notifier);
	clock->listening = false;
	clock->offset = 0;
	clock->may_restart = false;
	clock->latest = 0;
	memset(clock->sleeps, 0, sizeof(clock->sleeps));

	if (hz && wanted != KT_CLOCK_KERNEL) {
		clock->id = KT_CLOCK_COUNTER;
		clock->hz = hz;
		clock->read_ns = 0;
	} else {
		clock->id = KT_CLOCK_KERNEL;
		clock->hz = NSEC_PER_SEC;
		clock->read_ns = kt_kernel_clock_cost();
	}
	kt_clock_choose_writer(clock);
	kt_clock_pairs_wipe(clock);
}
