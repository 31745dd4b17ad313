// SPDX-License-Identifier: GPL-2.0-only
/* The trace's clock: choosing it, and keeping it rising across a suspend. */
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "clock.h"
#include "clock_pairs.h"
#include "record.h"

#define COST_TRIES 4
#define COST_READS 16

u64 kt_counter_offset __read_mostly;
bool kt_counter_may_restart __read_mostly;

static u64 latest_ticks;
static bool listening;
/* The timekeeper's offsets at its last update. Its lock guards them. */
static ktime_t boot_offset, real_offset;

/*
 * The TSC starts again from 0 after S3 and after hibernation. Only one CPU runs
 * during the resume. The notifier also calls this at each tick, on any CPU. So we
 * load latest_ticks before we read the counter, or else another CPU's later store
 * could make the counter seem to have fallen.
 */
u64 kt_counter_keep_rising(void)
{
	u64 latest = READ_ONCE(latest_ticks);
	u64 tolerance = kt_desc->trace.clock_hz / MSEC_PER_SEC;
	u64 counter = kt_arch_counter_ordered();
	u64 ticks = counter + READ_ONCE(kt_counter_offset);

	if (ticks + tolerance < latest) {
		ticks = latest;
		WRITE_ONCE(kt_counter_offset, ticks - counter);
	}
	WRITE_ONCE(latest_ticks, ticks);
	return ticks;
}

/* The fast accessor is the only one that works inside an update of the timekeeper. */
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
	bool slept = keeper->offs_boot != boot_offset;
	u64 offset = kt_counter_offset, ticks = 0;

	if (kt_desc->trace.settings.clock == KT_CLOCK_COUNTER)
		ticks = kt_counter_keep_rising();
	if (suspending != kt_counter_may_restart || offset != kt_counter_offset) {
		WRITE_ONCE(kt_counter_may_restart, suspending);
		kt_record_configure();
	}

	/* A sleep takes two pairs with the same ticks, so that no record is placed within it. */
	if (listening && (suspending || slept))
		kt_clock_note_offsets(ticks, boot_offset, real_offset);
	if (listening && (slept || keeper->offs_real != real_offset))
		kt_clock_note_offsets(ticks, keeper->offs_boot, keeper->offs_real);
	boot_offset = keeper->offs_boot;
	real_offset = keeper->offs_real;
	listening = true;
	return NOTIFY_DONE;
}

static struct notifier_block update_notifier = { .notifier_call = kt_clock_updated };

/* Registering calls the notifier once, which sets "listening". */
void kt_clock_start(void)
{
	lockdep_assert_held(&kt_lock);
	if (!listening)
		pvclock_gtod_register_notifier(&update_notifier);
	kt_clock_pairs_add();
}

/* Nanoseconds for one read. The best try is the one that no interrupt has stretched. */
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

void kt_clock_reset(void)
{
	struct kt_trace *trace = &kt_desc->trace;
	u64 hz = kt_arch_counter_hz();

	lockdep_assert_held(&kt_lock);
	if (listening)
		pvclock_gtod_unregister_notifier(&update_notifier);
	listening = false;
	kt_counter_offset = 0;
	kt_counter_may_restart = false;
	latest_ticks = 0;

	if (hz && kt_desc->settings.clock != KT_CLOCK_KERNEL) {
		trace->settings.clock = KT_CLOCK_COUNTER;
		trace->clock_hz = hz;
		trace->clock_read_ns = 0;
	} else {
		trace->settings.clock = KT_CLOCK_KERNEL;
		trace->clock_hz = NSEC_PER_SEC;
		trace->clock_read_ns = kt_kernel_clock_cost();
	}
	kt_clock_pairs_wipe();
}
