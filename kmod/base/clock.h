/* SPDX-License-Identifier: GPL-2.0-only */
/* The trace's clock: the processor's cycle counter, or else the kernel's boot time. */
#ifndef KT_BASE_CLOCK_H
#define KT_BASE_CLOCK_H

#include <linux/ktime.h>
#include <linux/notifier.h>

#include "arch/arch.h"
#include "base/clock_pairs.h"

/* Bits of &kt_clock.slow_path. */
enum { KT_SLOW_FOR_CLOCK, KT_SLOW_FOR_SETTINGS, KT_SLOW_FOR_OTHERS };

#define KT_CLOCK_SLEEPS 4

/* A suspend or a hibernation of the machine, in ticks. */
struct kt_sleep {
	u64 start;
	u64 end;
};

/* The kernel's clock stands at @time for as long as the timekeeper's clock_was_set_seq is unchanged. */
struct kt_hold {
	u64 time;
	const unsigned int *was_set_seq;
	unsigned int seq_before;
};

/**
 * struct kt_clock - the clock of a session
 * @slow_path: the reasons why calls cannot take the plain writers, which read the raw counter; they
 *             share one word, so that a writer needs one test; change it with atomic bit operations
 * @id: KT_CLOCK_COUNTER or KT_CLOCK_KERNEL
 * @read_ns: the cost of one read of the kernel's clock, or 0 for the counter
 * @hz: ticks per second
 * @offset: added to the counter, to make up for its restarts after a suspend
 * @may_restart: the machine is suspending or resuming
 * @sleeps: the machine's last sleeps, with the latest first; unused ones are zero
 * @latest: the highest time that the counter has shown at an update, or during a suspend
 * @hold: where the kernel's clock has stopped; it is valid while @may_restart is set
 * @listening: the timekeeper's notifier is registered, and has been called
 * @updated: the counter's time at the timekeeper's last update
 * @boot_offset: the timekeeper's offset of boot time, at its last update
 * @real_offset: the timekeeper's offset of UTC, at its last update
 * @notifier: the timekeeper's notifier
 * @pairs: ties this clock to boot time and UTC
 *
 * @id, @read_ns and @hz change under kt_lock with recording off. The timekeeper's lock protects
 * @updated, @boot_offset and @real_offset, and changes to @sleeps and @hold.
 */
struct kt_clock {
	unsigned long slow_path;
	u32 id;
	u32 read_ns;
	u64 hz;
	u64 offset;
	bool may_restart;
	struct kt_sleep sleeps[KT_CLOCK_SLEEPS];

	u64 latest ____cacheline_aligned;
	struct kt_hold hold;
	bool listening;
	u64 updated;
	ktime_t boot_offset;
	ktime_t real_offset;
	struct notifier_block notifier;
	struct kt_clock_pairs pairs;
};

/**
 * kt_clock_init() - initialize a zeroed clock; kt_clock_reset() must follow
 * @clock: the clock
 * @desc: the session's descriptor
 *
 * Context: Process context.
 */
void kt_clock_init(struct kt_clock *clock, struct kt_desc *desc);

/**
 * kt_clock_read_in_suspend() - read the trace's clock while the machine suspends or resumes
 * @clock: the clock
 *
 * Context: Any context, including NMI.
 * Return: The time in ticks.
 */
u64 kt_clock_read_in_suspend(struct kt_clock *clock);

/**
 * kt_clock_now() - read the trace's clock
 * @clock: the clock
 *
 * Context: Any context, including NMI. The kernel's clock may call traced functions.
 * Return: The time in ticks.
 */
static __always_inline u64 kt_clock_now(struct kt_clock *clock)
{
	if (unlikely(READ_ONCE(clock->may_restart)))
		return kt_clock_read_in_suspend(clock);
	if (clock->id != KT_CLOCK_COUNTER)
		return ktime_get_boot_fast_ns();
	return kt_arch_counter_ordered() + READ_ONCE(clock->offset);
}

/**
 * kt_clock_awake_between() - measure a span without the machine's sleeps within it
 * @clock: the clock
 * @from: the start of the span
 * @to: the end of the span, which is after the latest sleep
 *
 * Context: Any context, including NMI.
 * Return: The length in ticks. A wake of less than a second between two sleeps counts as sleep. If
 * the span has KT_CLOCK_SLEEPS sleeps or more, the time before the oldest one that is known is left
 * out too.
 */
u64 kt_clock_awake_between(const struct kt_clock *clock, u64 from, u64 to);

/**
 * kt_clock_reset() - choose the clock of a new trace, and stop noting steps of the kernel's time
 * @clock: the clock
 * @wanted: the user's setting
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_clock_reset(struct kt_clock *clock, enum kt_clock_id wanted);

/**
 * kt_clock_start() - from now on, note each step of the kernel's time
 * @clock: the clock
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_start(struct kt_clock *clock);

#endif
