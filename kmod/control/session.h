/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session is one trace: its settings, its function list, its hooks and its state.
 * docs/concepts.md describes the states, and the operations that lead between them.
 *
 * The operations that install or halt may drop kt_lock, so that modules can load and unload,
 * and other sessions can work. The session's ioctl mutex keeps its other operations out.
 */
#ifndef KT_CONTROL_SESSION_H
#define KT_CONTROL_SESSION_H

#include <linux/workqueue.h>

#include "control/selection.h"
#include "control/settings.h"
#include "control/storage.h"
#include "meta/descriptions.h"
#include "meta/module_btf.h"
#include "source/calls.h"
#include "source/events.h"
#include "source/traps.h"

/**
 * struct kt_session - a trace and all that belongs to it
 * @recorder: what the writers use, including the settings in force
 * @ioctl_mutex: serializes the operations; kt_lock cannot, because a slow install drops it
 * @config: the settings that the user has asked for
 * @next_config: scratch space for a change of @config, which is too large for the stack
 * @modules: the symbol tables of modules
 * @module_btf: the BTF of traced modules that have been unloaded
 * @filtered: the processes in the filter, or in it when the recording ended
 * @live_pids: how many processes of @filtered were alive when the filter was set
 * @workload_flag: if @filtered came with the start, KT_TRACE_WORKLOAD or KT_TRACE_COMMAND; else 0
 * @selection: the function list
 * @descriptions: what the keys in the records stand for
 * @calls: the hooks on functions
 * @events: the hooks on kernel events
 * @event_flags: the KT_TRACE_ flags that tell what the trace may have lost
 * @start_flags: the KT_REQ_ flags of the last start
 * @traps: the hooks on traps
 * @has_task_events: the session uses the probes on forks, renames and exits
 * @refuses_marks: the session was created with KT_REQ_NO_MARKS
 * @armed_events: the stop events whose probes the session needs
 * @trace: the counts and times for readers; kt_session_publish() adds the rest
 * @misses_counted_at: the end time of the last freeze whose misses have been counted
 * @unfollowed_modules: loaded modules that have no symbol table, and so cannot be listed
 * @tick: publishes fresh counts each second while recording
 *
 * kt_lock protects all members but @recorder, which has rules of its own.
 */
struct kt_session {
	struct kt_recorder recorder;
	struct mutex ioctl_mutex;
	struct kt_config config;
	struct kt_config next_config;
	struct kt_module_symbols modules;
	struct kt_btf_copies module_btf;
	struct kt_processes filtered;
	u32 live_pids;
	u32 workload_flag;
	struct kt_selection selection;
	struct kt_descriptions descriptions;
	struct kt_calls calls;
	struct kt_events events;
	u32 event_flags;
	u32 start_flags;
	struct kt_traps traps;
	bool has_task_events;
	bool refuses_marks;
	u32 armed_events;
	struct kt_trace trace;
	u64 misses_counted_at;
	u32 unfollowed_modules;
	struct delayed_work tick;
};

/* The caller holds kt_lock. */
#define kt_for_each_session(session) hlist_for_each_entry(session, &kt_recorders, recorder.node)

/**
 * kt_session_create() - allocate a session that is free, and publish it
 * @model: a session whose symbol tables of modules are copied, or NULL
 *
 * Context: Process context, with kt_lock held.
 * Return: The session, or an error pointer.
 */
struct kt_session *kt_session_create(const struct kt_session *model);

/**
 * kt_session_destroy() - free the memory of a session
 * @session: a session that is free, and that nothing else uses
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_destroy(struct kt_session *session);

/**
 * kt_session_publish() - bring the descriptor up to date, after any change
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_publish(struct kt_session *session);

/**
 * kt_session_catch_up() - update and publish what changes by itself: clock pairs, exits and misses
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_catch_up(struct kt_session *session);

/**
 * kt_session_set_list() - halt, and replace the function list
 * @session: the session
 * @request: the new list
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 * Return: 0, or a negative error code with nothing changed.
 */
int kt_session_set_list(struct kt_session *session, const struct kt_list_request *request);

/**
 * kt_session_check_list() - check a trial list
 * @session: the session
 * @request: the list
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_session_check_list(const struct kt_session *session, const struct kt_list_request *request);

/**
 * kt_session_install() - attach all hooks, without recording
 * @session: the session
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 * Return: 0, or a negative error code with no function or trap hooked.
 */
int kt_session_install(struct kt_session *session);

/**
 * kt_session_start() - install if need be, and start recording
 * @session: the session
 * @request: how to start
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 * Return: 0, or a negative error code. The records are kept after an error.
 */
int kt_session_start(struct kt_session *session, const struct kt_start_request *request);

/**
 * kt_session_halt() - stop recording, and detach the hooks
 * @session: the session
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 */
void kt_session_halt(struct kt_session *session);

/**
 * kt_session_abort() - end the recording because the hooks are in doubt or in the way, and detach them
 * @session: the session
 * @reason: why the recording ends
 *
 * Context: Process context, with kt_lock held. It keeps the lock, so a module notifier may call it.
 */
void kt_session_abort(struct kt_session *session, enum kt_end reason);

/**
 * kt_session_wipe() - halt, and discard the records
 * @session: the session
 * @flags: may have KT_REQ_FORCE
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 * Return: 0, or -EBUSY if a frozen trace is unread.
 */
int kt_session_wipe(struct kt_session *session, u32 flags);

/**
 * kt_session_free() - wipe, free the memory, and restore all defaults
 * @session: the session
 * @flags: may have KT_REQ_FORCE
 *
 * Context: Process context, with kt_lock held. It may drop the lock now and then.
 * Return: 0, or -EBUSY if a frozen trace is unread.
 */
int kt_session_free(struct kt_session *session, u32 flags);

/**
 * kt_session_is_free() - test whether a session is as kt_session_free() leaves it
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 * Return: True if the session is free.
 */
bool kt_session_is_free(const struct kt_session *session);

/* The steps that control/configure.c shares with the operations above. */

/**
 * kt_session_arm_events() - choose the stop events whose probes the session needs
 * @session: the session
 * @events: the set of events; the probes that no session needs any more are detached
 *
 * Context: Process context, with kt_lock held.
 * Return: As kt_stop_events_arm().
 */
int kt_session_arm_events(struct kt_session *session, u32 events);

/**
 * kt_session_may_overwrite() - check that no unread frozen trace would be lost
 * @session: the session
 * @flags: KT_REQ_FORCE allows the loss
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -EBUSY.
 */
int kt_session_may_overwrite(const struct kt_session *session, u32 flags);

/**
 * kt_session_stop_to_overwrite() - stop recording, unless an unread frozen trace would be lost
 * @session: the session
 * @flags: KT_REQ_FORCE allows the loss
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -EBUSY.
 */
int kt_session_stop_to_overwrite(struct kt_session *session, u32 flags);

/**
 * kt_session_renew() - begin an empty trace with the current settings
 * @session: the session
 * @storage: new memory, which is taken over; if it is NULL or empty, the session keeps its own
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_session_renew(struct kt_session *session, const struct kt_storage *storage);

/**
 * kt_session_apply_processes() - put the process filter in force, also while recording
 * @session: the session
 * @workload: if not NULL, trace this process and its descendants in place of the settings' PIDs
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_apply_processes(struct kt_session *session, const struct kt_processes *workload);

/**
 * kt_session_apply_cpus() - put the choice of CPUs in force, also while recording
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_apply_cpus(struct kt_session *session);

#endif
