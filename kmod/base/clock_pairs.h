/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of pairs that tie the trace's clock to boot time and UTC. A reader interpolates boot
 * time between two pairs, and takes the offset of UTC from the earlier pair. So each step of the
 * wall clock needs a pair of its own.
 */
#ifndef KT_BASE_CLOCK_PAIRS_H
#define KT_BASE_CLOCK_PAIRS_H

#include <ktracer/abi.h>

/**
 * kt_clock_pairs_wipe() - empty the table
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_wipe(void);

/**
 * kt_clock_pairs_start() - add the pair at the start of a recording
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_start(void);

/**
 * kt_clock_pairs_note_end() - tell the table that the recording has ended
 * @time: no record is later than this
 *
 * Context: Any context, including NMI.
 */
void kt_clock_pairs_note_end(u64 time);

/**
 * kt_clock_pairs_catch_up() - add a pair, unless the last one is already later than every record
 *
 * A finished trace gets no more pairs, so that its times never change.
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_catch_up(void);

/**
 * kt_clock_pairs_add_step() - add the pair at a step of the kernel's time
 * @pair: the times just before or just after the step
 *
 * Context: The timekeeper's notifier, with interrupts masked.
 */
void kt_clock_pairs_add_step(struct kt_clock_pair pair);

/**
 * kt_clock_pairs_describe() - fill in a trace's facts about its clock
 * @trace: gets the rate, the cost of a read, @clock_suspect and KT_TRACE_LOST_CLOCK_STEPS
 *
 * Context: Process context, with kt_lock held.
 */
void kt_clock_pairs_describe(struct kt_trace *trace);

#endif
