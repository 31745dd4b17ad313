/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of pairs that tie the trace's clock to boot time and UTC. A reader interpolates boot
 * time between two pairs, and takes the offset of UTC from the earlier pair. So each step of the
 * wall clock needs a pair of its own.
 */
#ifndef KT_BASE_CLOCK_PAIRS_H
#define KT_BASE_CLOCK_PAIRS_H

#include <linux/spinlock.h>

#include <ktracer/abi.h>

#define KT_MAX_PAIRS 1024

struct kt_clock;

/**
 * struct kt_clock_pairs - the table, which is a member of struct kt_clock
 * @lock: nests inside the timekeeper's lock; to remove a pair, hold kt_lock as well
 * @desc: where the table is published
 * @count: how many of @items are in use
 * @steps: how often the kernel's time has ever been stepped
 * @end_time: when the recording ended, or KT_NEVER while it runs
 * @overflowed: the notifier has found the table full
 * @lost_steps: the pair of a step has been evicted
 * @counter_drifted: the counter's rate has changed
 * @items: the pairs, oldest first
 */
struct kt_clock_pairs {
	raw_spinlock_t lock;
	struct kt_desc *desc;
	unsigned int count;
	unsigned int steps;
	u64 end_time;
	bool overflowed;
	bool lost_steps;
	bool counter_drifted;
	struct kt_clock_pair items[KT_MAX_PAIRS];
};

/**
 * kt_clock_pairs_wipe() - empty the table
 * @clock: the clock that has the table
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_wipe(struct kt_clock *clock);

/**
 * kt_clock_pairs_start() - add the pair at the start of a recording
 * @clock: the clock that has the table
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_start(struct kt_clock *clock);

/**
 * kt_clock_pairs_note_end() - tell the table that the recording has ended
 * @clock: the clock that has the table
 * @time: no record is later than this
 *
 * Context: Any context, including NMI.
 */
void kt_clock_pairs_note_end(struct kt_clock *clock, u64 time);

/**
 * kt_clock_pairs_catch_up() - add a pair, unless the last one is already later than every record
 * @clock: the clock that has the table
 *
 * A finished trace gets no more pairs, so that its times never change.
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_catch_up(struct kt_clock *clock);

/**
 * kt_clock_pairs_add_step() - add the pair at a step of the kernel's time
 * @clock: the clock that has the table
 * @pair: the times just before or just after the step
 *
 * Context: The timekeeper's notifier, with interrupts masked.
 */
void kt_clock_pairs_add_step(struct kt_clock *clock, struct kt_clock_pair pair);

/**
 * kt_clock_pairs_describe() - fill in a trace's facts about its clock
 * @clock: the clock that has the table
 * @trace: gets the rate, the cost of a read, @clock_suspect and KT_TRACE_LOST_CLOCK_STEPS
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_describe(struct kt_clock *clock, struct kt_trace *trace);

#endif
