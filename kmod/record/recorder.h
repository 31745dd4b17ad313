/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a session that runs in any context: its state, and all that its writers use. */
#ifndef KT_RECORD_RECORDER_H
#define KT_RECORD_RECORDER_H

#include <linux/rculist.h>

#include "base/clock.h"
#include "base/desc.h"
#include "meta/tasks.h"
#include "record/condition_table.h"
#include "record/data.h"
#include "record/deadlines.h"
#include "record/filter.h"
#include "record/globals.h"
#include "record/incidents.h"
#include "record/thread_filter.h"
#include "ring/buffers.h"

/* What the trace lacks because a probe did not run, or a return could not be hooked. */
struct kt_misses {
	u64 calls;
	u64 returns;
	u64 untested; /* calls whose conditions needed the missed return */
	/* The members of struct kt_trace with these names describe the others. */
	u64 event_misses;
	u64 unreadable;
	u64 lost_values;
	u64 lost_scopes;
	u64 unwatched;
};

enum kt_replacer { KT_BY_KRETPROBES, KT_BY_WRAPPER };

/**
 * struct kt_recorder - the part of a session that writers use
 * @node: links the structure into kt_recorders
 * @state: an enum kt_state
 * @generation: tells the open calls of this trace from those of all others; it is random, because a
 *              call that sleeps in a return hook can outlive its session, and this module
 * @call_step: kt_ring_step() for a call in the architecture's usual form
 * @stop_on: a bit for each enum kt_end that freezes the trace
 * @ns_mult: with @ns_shift, converts ticks to nanoseconds
 * @ns_shift: see @ns_mult
 * @tested: some call has passed the filters and reached a condition
 * @desc: the session's descriptor
 * @missed: each CPU's misses
 * @settings: the settings that the records are made with, with the defaults resolved
 * @globals: where the globals of @settings are
 * @clock: the clock
 * @filter: the process filter
 * @threads: the filters that come with the function list
 * @data: the memory for fetched values and stacks
 * @rings: the rings
 * @tasks: the names of threads
 * @incidents: the calls that have met a condition for snapshots
 * @conditions: the conditions of functions
 * @deadlines: the open calls that have a condition on their age
 * @counted: how many of @missed have been added to the trace's counts
 * @unread: the trace is frozen, and nobody has read it
 * @others_wrapped: another session has used the wrapper while this trace was recording
 * @replaces_callers: a bit for each enum kt_replacer whose trampoline the fast writers of other
 *                    sessions would record as a caller
 * @ending: written by whoever takes @state away from KT_STATE_ON
 *
 * The layout of records changes only with recording off.
 */
struct kt_recorder {
	struct hlist_node node;
	u32 state;
	u32 generation;
	u64 call_step;
	u32 stop_on;
	u32 ns_mult;
	u32 ns_shift;
	bool tested;
	struct kt_desc *desc;
	struct kt_misses __percpu *missed;
	struct kt_settings settings;
	struct kt_global_place globals[KT_MAX_GLOBALS];
	struct kt_clock clock;
	struct kt_filter filter;
	struct kt_thread_filter threads;
	struct kt_data_store data;
	struct kt_rings rings;
	struct kt_tasks tasks ____cacheline_aligned;
	struct kt_incidents incidents;
	struct kt_condition_table conditions;
	struct kt_deadlines deadlines;
	struct kt_misses counted;
	bool unread;
	bool others_wrapped;
	unsigned long replaces_callers;
	struct kt_ending ending;
};

extern struct hlist_head kt_recorders;

/* The caller must have interrupts masked, or hold the RCU read lock or kt_lock. */
#define kt_for_each_recorder(recorder) \
	hlist_for_each_entry_rcu_notrace(recorder, &kt_recorders, node)

static inline enum kt_state kt_state(const struct kt_recorder *recorder)
{
	return READ_ONCE(recorder->state);
}

/**
 * kt_recorder_init() - set up a zeroed recorder, and add it to kt_recorders
 * @recorder: the recorder; kt_recorder_reset() must follow
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_recorder_init(struct kt_recorder *recorder);

/**
 * kt_recorder_exit() - remove a recorder from kt_recorders, wait for its users, and free its parts
 * @recorder: a recorder that has no hooks
 *
 * Context: Process context, with kt_lock held.
 */
void kt_recorder_exit(struct kt_recorder *recorder);

/**
 * kt_recorder_reset() - prepare for an empty trace
 * @recorder: the recorder
 * @settings: the user's settings
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_recorder_reset(struct kt_recorder *recorder, const struct kt_settings *settings);

/**
 * kt_recorder_replaces_callers() - make the other sessions use the slow writer, or stop doing so
 * @recorder: the recorder of a session whose return hook changes what others see as a caller
 * @by: that hook
 * @replaces: false if the hook is gone
 *
 * Context: Process context, with kt_lock held.
 */
void kt_recorder_replaces_callers(struct kt_recorder *recorder, enum kt_replacer by, bool replaces);

/**
 * kt_recorder_start() - switch recording on
 * @recorder: the recorder
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_recorder_start(struct kt_recorder *recorder);

/**
 * kt_recorder_stop() - switch recording off, and wait for the writers
 * @recorder: the recorder
 *
 * Context: Process context, with kt_lock held.
 */
void kt_recorder_stop(struct kt_recorder *recorder);

/**
 * kt_recorder_mark_read() - note that the frozen trace has been read
 * @recorder: the recorder
 * @end_time: the end of the recording that the reader has seen
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or -ESTALE if the trace is recording or has ended at another time.
 */
int kt_recorder_mark_read(struct kt_recorder *recorder, u64 end_time);

/**
 * kt_freeze_begin() - switch from KT_STATE_ON to KT_STATE_FROZEN
 * @recorder: the recorder
 *
 * Context: Any context, including NMI, with interrupts masked.
 * Return: True for exactly one caller, which must call kt_freeze_end() before it enables
 * interrupts. Meanwhile it may write last records, and fill in @recorder->ending.
 */
bool kt_freeze_begin(struct kt_recorder *recorder);

/**
 * kt_freeze_end() - complete a freeze, and publish it
 * @recorder: the recorder
 * @reason: why the trace froze
 * @function: the function that froze the trace, or 0
 *
 * Context: The context in which kt_freeze_begin() returned true.
 */
void kt_freeze_end(struct kt_recorder *recorder, enum kt_end reason, unsigned long function);

/**
 * kt_freeze() - freeze the trace, if it is recording
 * @recorder: the recorder
 * @reason: why the trace freezes
 *
 * Context: Any context, including NMI.
 */
void kt_freeze(struct kt_recorder *recorder, enum kt_end reason);

/**
 * kt_freeze_all() - freeze each trace that is recording, and that this event concerns
 * @reason: the event; one of KT_STOP_ON_ALL concerns only the sessions that have chosen it
 * @function: an address in the function that reported the event, or 0
 * @subject: the thread that the event is about, or NULL
 * @addr: an address in the subject's code that goes with the event, or 0
 *
 * Context: Any context, including NMI.
 */
void kt_freeze_all(enum kt_end reason, unsigned long function, const struct task_struct *subject,
		   unsigned long addr);

#endif
