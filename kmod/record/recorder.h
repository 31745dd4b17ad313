/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the writers record, with which settings, and how the recording ended. */
#ifndef KT_RECORD_RECORDER_H
#define KT_RECORD_RECORDER_H

#include "base/desc.h"

struct task_struct;

/**
 * struct kt_recorder - the part of the session that writers use
 * @state: an enum kt_state
 * @tested: some call has passed the filters and reached a condition
 * @settings: the settings that the records are made with, with the defaults resolved
 * @unread: the trace is frozen, and nobody has read it
 * @ending: written by whoever takes @state away from KT_STATE_ON
 *
 * The layout of records changes only with recording off. The structure is static, and not a member
 * of struct kt_session, so that a writer needs no instruction to find it.
 */
struct kt_recorder {
	u32 state;
	bool tested;
	struct kt_settings settings;
	bool unread;
	struct kt_ending ending;
};

extern struct kt_recorder kt_recorder;

static inline enum kt_state kt_state(void)
{
	return READ_ONCE(kt_recorder.state);
}

/**
 * kt_recorder_reset() - prepare for an empty trace
 * @settings: the user's settings; the clock must have been chosen already
 * @traps: whether traps will be recorded
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_recorder_reset(const struct kt_settings *settings, bool traps);

/**
 * kt_recorder_start() - switch recording on
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_recorder_start(void);

/**
 * kt_recorder_stop() - switch recording off, and wait for the writers
 *
 * Context: Process context, with kt_lock held.
 */
void kt_recorder_stop(void);

/**
 * kt_recorder_mark_read() - note that the frozen trace has been read
 * @end_time: the end of the recording that the reader has seen
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or -ESTALE if the trace is recording or has ended at another time.
 */
int kt_recorder_mark_read(u64 end_time);

/**
 * kt_freeze_begin() - switch from KT_STATE_ON to KT_STATE_FROZEN
 *
 * Context: Any context, including NMI, with interrupts masked.
 * Return: True for exactly one caller, which must call kt_freeze_end() before it enables
 * interrupts. Meanwhile it may write last records, and fill in kt_recorder.ending.
 */
bool kt_freeze_begin(void);

/**
 * kt_freeze_end() - complete a freeze, and publish it
 * @reason: why the trace froze
 * @function: the function that froze the trace, or 0
 *
 * Context: The context in which kt_freeze_begin() returned true.
 */
void kt_freeze_end(enum kt_end reason, unsigned long function);

/**
 * kt_freeze() - freeze the trace, if it is recording
 * @reason: why the trace freezes
 * @function: an address in the function that reported the event, or 0
 * @subject: the thread that the event is about, or NULL
 * @addr: an address in the subject's code that goes with the event, or 0
 *
 * Context: Any context, including NMI.
 */
void kt_freeze(enum kt_end reason, unsigned long function, const struct task_struct *subject,
	       unsigned long addr);

#endif
