// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "base/clock.h"
#include "base/clock_pairs.h"
#include "base/lock.h"

#define COST_TRIES 4
#define COST_READS 16

struct kt_clock kt_clock;
unsigned long kt_slow_path __read_mostly;

static void kt_clock_choose_writer(void)
{
	assign_bit(KT_SLOW_FOR_CLOCK, &kt_slow_path,
		   kt_clock.id != KT_CLOCK_COUNTER || kt_clock.may_restart || kt_clock.offset);
}

/*
 * The TSC starts again from 0 after S3 and after hibernation. Only one CPU runs
 * during the resume. The notifier also calls this at each tick, on any CPU. So we
 * load kt_clock.latest before we read the counter, or else another CPU's later store
 * could make the counter seem to have fallen.
 */
u64 kt_clock_keep_rising(void)
{
	u64 latest = READ_ONCE(kt_clock.latest);
	u64 tolerance = kt_clock.hz / MSEC_PER_SEC;
	u64 counter = kt_arch_counter_ordered();
	u64 ticks = counter + READ_ONCE(kt_clock.offset);

	if (ticks + tolerance < latest) {
		ticks = latest;
		WRITE_ONCE(kt_clock.offset, ticks - counter);
	}
	WRITE_ONCE(kt_clock.latest, ticks);
	return ticks;
}

/* This runs inside an update of the timekeeper, so it must use the fast accessor of the time. */
static void kt_clock_note_offsets(u64 ticks, ktime_t to_boot, ktime_t to_real)
{
	u64 mono = ktime_get_mono_fast_ns();

	kt_clock_pairs_add_step((struct kt_clock_pair){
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
	const struct timekeeper *keeper = data;
	bool suspending = system_state == SYSTEM_SUSPEND;
	bool slept = keeper->offs_boot != kt_clock.boot_offset;
	u64 offset = kt_clock.offset, ticks = 0;

	if (kt_clock.id == KT_CLOCK_COUNTER)
		ticks = kt_clock_keep_rising();
	if (suspending != kt_clock.may_restart || offset != kt_clock.offset) {
		WRITE_ONCE(kt_clock.may_restart, suspending);
		kt_clock_choose_writer();
	}

	/* A sleep takes two pairs with the same ticks, so that no record is placed within it. */
	if (kt_clock.listening && (suspending || slept))
		kt_clock_note_offsets(ticks, kt_clock.boot_offset, kt_clock.real_offset);
	if (kt_clock.listening && (slept || keeper->offs_real != kt_clock.real_offset))
		kt_clock_note_offsets(ticks, keeper->offs_boot, keeper->offs_real);
	kt_clock.boot_offset = keeper->offs_boot;
	kt_clock.real_offset = keeper->offs_real;
	kt_clock.listening = true;
	return NOTIFY_DONE;
}

static struct notifier_block update_notifier = { .notifier_call = kt_clock_updated };

/* Registering calls the notifier once, which sets @listening. */
void kt_clock_start(void)
{
	lockdep_assert_held(&kt_lock);
	if (!kt_clock.listening)
		pvclock_gtod_register_notifier(&update_notifier);
	kt_clock_pairs_start();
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

void kt_clock_reset(enum kt_clock_id wanted)
{
	u64 hz = kt_arch_counter_hz();

	lockdep_assert_held(&kt_lock);
	if (kt_clock.listening)
		pvclock_gtod_unregister_notifier(&update_notifier);
	kt_clock.listening = false;
	kt_clock.offset = 0;
	kt_clock.may_restart = false;
	kt_clock.latest = 0;

	if (hz && wanted != KT_CLOCK_KERNEL) {
		kt_clock.id = KT_CLOCK_COUNTER;
		kt_clock.hz = hz;
		kt_clock.read_ns = 0;
	} else {
		kt_clock.id = KT_CLOCK_KERNEL;
		kt_clock.hz = NSEC_PER_SEC;
		kt_clock.read_ns = kt_kernel_clock_cost();
	}
	kt_clock_choose_writer();
	kt_clock_pairs_wipe();
}
