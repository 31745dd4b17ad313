/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session is one trace: its settings, its function list, its hooks and its state. There is one
 * session for now. docs/concepts.md describes the states, and the operations that lead between them.
 *
 * The operations that install or halt may drop kt_lock, so that modules can load and unload
 * meanwhile. The device's ioctl mutex keeps other operations out.
 */
#ifndef KT_CONTROL_SESSION_H
#define KT_CONTROL_SESSION_H

#include <linux/workqueue.h>

#include "control/selection.h"
#include "control/settings.h"
#include "source/calls.h"
#include "source/traps.h"

/**
 * struct kt_session - a trace and all that belongs to it
 * @config: the settings that the user has asked for; kt_recorder has the settings in force
 * @filtered: the processes in the filter, or in it when the recording ended
 * @live_pids: how many processes of @filtered were alive when the filter was set
 * @for_workload: @filtered came with the start, and not from @config
 * @selection: the function list
 * @calls: the hooks on functions
 * @traps: the hooks on traps
 * @trace: the counts and times for readers; kt_session_publish() adds the rest
 * @misses_counted_at: the end time of the last freeze whose misses have been counted
 * @unfollowed_modules: loaded modules that have no symbol table, and so cannot be listed
 * @tick: publishes fresh counts each second while recording
 *
 * kt_lock protects all members.
 */
struct kt_session {
	struct kt_config config;
	struct kt_processes filtered;
	u32 live_pids;
	bool for_workload;
	struct kt_selection selection;
	struct kt_calls calls;
	struct kt_traps traps;
	struct kt_trace trace;
	u64 misses_counted_at;
	u32 unfollowed_modules;
	struct delayed_work tick;
};

/* The memory for a new trace. If it is all zero, the trace keeps the memory that it has. */
struct kt_storage {
	struct kt_buffers *buffers;
	struct kt_task_table *tasks;
	u32 capacity;
};

/**
 * kt_session_init() - set up a zeroed session, and publish it
 * @session: the session
 *
 * Context: Module init.
 */
void kt_session_init(struct kt_session *session);

/**
 * kt_session_exit() - unhook and free all that a session has
 * @session: the session
 *
 * Context: Module exit.
 */
void kt_session_exit(struct kt_session *session);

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
 * kt_session_count_misses() - add the probes' new misses, and freeze if the probes were switched off
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_count_misses(struct kt_session *session);

/**
 * kt_session_count_refusals() - note how many functions the hooks have refused
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_session_count_refusals(struct kt_session *session);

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
 * @request: the list
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_session_check_list(const struct kt_list_request *request);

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
 * kt_session_abort() - end the recording because the hooks are in doubt, and detach them
 * @session: the session
 *
 * Context: Process context, with kt_lock held. It keeps the lock, so a module notifier may call it.
 */
void kt_session_abort(struct kt_session *session);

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
 * kt_session_may_overwrite() - check that no unread frozen trace would be lost
 * @flags: KT_REQ_FORCE allows the loss
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -EBUSY.
 */
int kt_session_may_overwrite(u32 flags);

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
 * kt_storage_create() - allocate the memory for a new trace, unless the session's memory fits
 * @storage: gets the memory
 * @session: the session
 * @capacity: records per CPU; 0 allocates nothing
 * @settings: the settings of the new trace
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -ENOMEM.
 */
int kt_storage_create(struct kt_storage *storage, const struct kt_session *session, u32 capacity,
		      const struct kt_settings *settings);

/**
 * kt_storage_destroy() - free memory that was not used after all
 * @storage: the memory
 *
 * Context: Process context. May sleep.
 */
void kt_storage_destroy(struct kt_storage *storage);

/**
 * kt_session_renew() - begin an empty trace with the current settings
 * @session: the session
 * @storage: new memory, which is taken over; may be NULL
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
