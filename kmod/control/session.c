// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid_namespace.h>

#include "base/clock_pairs.h"
#include "base/lock.h"
#include "control/session.h"
#include "meta/module_btf.h"
#include "meta/module_symbols.h"
#include "source/stop_events.h"
#include "source/task_events.h"

void kt_session_publish(struct kt_session *session)
{
	const struct kt_status status = {
		.installed = session->calls.installed,
		.live_pids = session->live_pids,
		.max_returns = kt_calls_max_returns(),
	};
	struct kt_trace *trace = &session->trace;

	trace->flags = session->selection.flags;
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		trace->flags |= KT_TRACE_PREEMPT_RT;
	if (session->for_workload)
		trace->flags |= KT_TRACE_WORKLOAD;
	trace->lost_modules = kt_module_symbols_evicted();
	kt_clock_pairs_describe(trace);
	kt_desc_publish_session(&status, &session->config.settings, trace, &kt_recorder.settings);
}

void kt_session_count_misses(struct kt_session *session)
{
	struct kt_misses fresh = kt_conditions_take_misses();
	struct kt_trace *trace = &session->trace;
	enum kt_state state;

	lockdep_assert_held(&kt_lock);
	if (!session->calls.installed)
		return;
	fresh.calls += kt_traps_take_misses() + kt_calls_take_misses(&session->calls);
	state = kt_state();
	if (state != KT_STATE_OFF) {
		trace->return_misses += fresh.returns;
		trace->untested_calls += fresh.untested;
	}
	if (state == KT_STATE_ON) {
		trace->probe_misses += fresh.calls;
	} else if (state == KT_STATE_FROZEN &&
		   session->misses_counted_at != kt_recorder.ending.time) {
		/* The first count after a freeze has misses from both before and after it. */
		trace->late_misses += fresh.calls;
		session->misses_counted_at = kt_recorder.ending.time;
	}
	if (state == KT_STATE_ON &&
	    (kt_traps_are_silenced(&session->traps) || kt_calls_are_silenced(&session->calls))) {
		pr_warn("the kernel's probes were switched off under a trace\n");
		kt_freeze(KT_END_HOOK_FAILED, 0, NULL, 0);
	}
}

void kt_session_count_refusals(struct kt_session *session)
{
	const struct kt_function_list *list = &session->selection.active;
	struct kt_trace *trace = &session->trace;

	lockdep_assert_held(&kt_lock);
	trace->refused = max(trace->refused, kt_list_count(list, KT_FUNC_REFUSED));
	trace->no_returns = max(trace->no_returns, kt_list_count(list, KT_FUNC_NO_RETURN));
}

void kt_session_catch_up(struct kt_session *session)
{
	kt_clock_pairs_catch_up();
	kt_tasks_check_exits();
	kt_session_count_misses(session);
	kt_session_publish(session);
}

/* Keeps the clock pairs and the counts fresh enough for a crash dump. */
static void kt_session_tick(struct work_struct *work)
{
	struct kt_session *session = container_of(work, struct kt_session, tick.work);

	/*
	 * A slow install holds the lock for long. Skip this tick rather than block the workqueue.
	 */
	if (mutex_trylock(&kt_lock)) {
		kt_session_catch_up(session);
		mutex_unlock(&kt_lock);
	}
	if (kt_state() == KT_STATE_ON)
		schedule_delayed_work(&session->tick, HZ);
}

int kt_session_may_overwrite(u32 flags)
{
	return READ_ONCE(kt_recorder.unread) && !(flags & KT_REQ_FORCE) ? -EBUSY : 0;
}

static void kt_session_stop(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	if (kt_state() == KT_STATE_OFF)
		return;
	kt_session_count_misses(session);
	/*
	 * Task events are ignored while the state is FROZEN, but not once it is OFF. So stop
	 * tracking first, to keep the frozen trace's names.
	 */
	if (kt_state() == KT_STATE_FROZEN)
		kt_tasks_stop();
	kt_recorder_stop();
	kt_tasks_stop();
	kt_clock_pairs_catch_up();
	kt_tasks_check_exits();
	kt_session_publish(session);
}

int kt_session_stop_to_overwrite(struct kt_session *session, u32 flags)
{
	int err = kt_session_may_overwrite(flags);

	if (err)
		return err;
	kt_session_stop(session);
	/* The trace may have frozen between the first check and the stop. */
	return kt_session_may_overwrite(flags);
}

static void kt_session_unhook(struct kt_session *session)
{
	kt_traps_unhook(&session->traps);
	kt_task_events_unhook();
	kt_calls_uninstall(&session->calls);
}

void kt_session_halt(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	kt_session_stop(session);
	kt_calls_remove_in_batches(&session->calls);
	kt_session_unhook(session);
}

void kt_session_abort(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	kt_freeze(KT_END_HOOK_FAILED, 0, NULL, 0);
	kt_session_stop(session);
	kt_session_unhook(session);
}

int kt_session_install(struct kt_session *session)
{
	const struct kt_trace *trace = &session->trace;
	int err;

	lockdep_assert_held(&kt_lock);
	if (session->calls.installed)
		return 0;
	if (kt_list_is_empty(&session->selection.active) && !trace->traps)
		return -ENODATA;
	/*
	 * These probes stay until the module unloads. They cost nothing until the kernel crashes.
	 */
	if (kt_stop_events_arm(KT_FATAL_EVENTS) == -ENOMEM)
		return -ENOMEM;
	err = kt_calls_install(&session->calls, session->config.settings.hook, trace->traps);
	if (!err)
		err = kt_task_events_hook();
	if (!err && trace->traps)
		err = kt_traps_hook(&session->traps, trace->traps, trace->trap_jitter);
	if (err)
		kt_session_unhook(session);
	return err;
}

void kt_storage_destroy(struct kt_storage *storage)
{
	kt_task_table_destroy(storage->tasks);
	kt_buffers_destroy(storage->buffers);
}

int kt_storage_create(struct kt_storage *storage, const struct kt_session *session, u32 capacity,
		      const struct kt_settings *settings)
{
	u32 size = sizeof(struct kt_call_record) +
		   (kt_settings_args(settings) + settings->nr_globals) * sizeof(u64);

	*storage = (struct kt_storage){};
	if (!capacity ||
	    (capacity == session->trace.capacity && size == kt_record_size(&kt_recorder.settings)))
		return 0;

	storage->capacity = capacity;
	storage->buffers = kt_buffers_create(capacity, size, settings);
	if (storage->buffers)
		storage->tasks = kt_task_table_create(capacity);
	if (storage->tasks)
		return 0;
	kt_storage_destroy(storage);
	return -ENOMEM;
}

static void kt_storage_use(struct kt_session *session, const struct kt_storage *storage)
{
	kt_rings_replace(storage->buffers);
	kt_tasks_replace(storage->tasks);
	session->trace.capacity = storage->capacity;
}

static void kt_session_reset_counts(struct kt_session *session)
{
	struct kt_trace *trace = &session->trace;

	trace->start_time = 0;
	trace->starts = 0;
	trace->probe_misses = 0;
	trace->late_misses = 0;
	trace->return_misses = 0;
	trace->untested_calls = 0;
	trace->refused = 0;
	trace->no_returns = 0;
	trace->reader_hidden = 0;
	trace->trap_kinds = 0;
	trace->unarmed_modules = session->unfollowed_modules;
}

/* Empties the trace. Unless @storage is NULL, it replaces the trace's memory. */
static void kt_session_reset(struct kt_session *session, const struct kt_storage *storage)
{
	const struct kt_settings *settings = &session->config.settings;

	lockdep_assert_held(&kt_lock);
	session->trace.epoch++;
	kt_session_publish(session);
	/*
	 * A follower reads the mapped rings without a lock, and then checks that the epoch has not
	 * changed. So the new epoch must be visible before the rings change.
	 */
	smp_wmb();
	if (storage)
		kt_storage_use(session, storage);
	kt_session_reset_counts(session);
	kt_processes_put(&session->filtered);
	kt_processes_copy(&session->filtered, &session->config.processes);
	session->for_workload = false;

	kt_clock_reset(settings->clock);
	kt_recorder_reset(settings, session->trace.traps);
	kt_conditions_reset();
	kt_selection_note_wipe(&session->selection);
	kt_rings_wipe(settings);
	kt_tasks_wipe();
	kt_module_symbols_wipe();
	kt_module_btf_wipe();
	kt_session_publish(session);
}

void kt_session_renew(struct kt_session *session, const struct kt_storage *storage)
{
	kt_session_reset(session, storage && storage->capacity ? storage : NULL);
}

void kt_session_apply_processes(struct kt_session *session, const struct kt_processes *workload)
{
	struct kt_settings *in_force = &kt_recorder.settings;

	lockdep_assert_held(&kt_lock);
	kt_processes_put(&session->filtered);
	kt_processes_copy(&session->filtered, workload ?: &session->config.processes);
	kt_processes_number(&session->filtered, &init_pid_ns, in_force->pids);
	in_force->nr_pids = session->filtered.count;
	in_force->children = workload || session->config.settings.children;
	session->for_workload = workload;
	/* Publish the new filter before it takes effect, in case the kernel crashes in between. */
	kt_session_publish(session);
	session->live_pids = kt_filter_apply(&session->filtered, in_force->children);
}

void kt_session_apply_cpus(struct kt_session *session)
{
	struct kt_settings *in_force = &kt_recorder.settings;

	lockdep_assert_held(&kt_lock);
	in_force->linear = session->config.settings.linear;
	memcpy(in_force->cpus, session->config.settings.cpus, sizeof(in_force->cpus));
	kt_session_publish(session);
	kt_rings_select(in_force);
}

static int kt_create_list(struct kt_function_list *list, const struct kt_list_request *request,
			  bool trial)
{
	int err = kt_list_create(list, request, trial);

	if (err)
		return err;
	if (kt_list_count(list, KT_FUNC_RETURN) > kt_calls_max_returns()) {
		kt_list_destroy(list);
		return -E2BIG;
	}
	return 0;
}

int kt_session_check_list(const struct kt_list_request *request)
{
	struct kt_function_list list;
	int err = kt_create_list(&list, request, true);

	kt_list_destroy(&list);
	return err;
}

/* Every step that can fail comes before the halt. */
int kt_session_set_list(struct kt_session *session, const struct kt_list_request *request)
{
	struct kt_function_list list;
	int err = kt_create_list(&list, request, false);

	lockdep_assert_held(&kt_lock);
	if (err)
		return err;
	session->selection.staged = &list;
	kt_session_halt(session);
	kt_selection_replace(&session->selection, &list);
	return 0;
}

static void kt_session_begin_recording(struct kt_session *session)
{
	struct kt_trace *trace = &session->trace;

	kt_desc_publish_host();
	kt_tasks_start();
	kt_clock_start();
	/* Recording is off, so this discards the misses since the install. */
	kt_session_count_misses(session);
	kt_selection_note_start(&session->selection);
	kt_session_count_refusals(session);
	kt_traps_restart_sampling();
	trace->trap_kinds |= session->traps.kinds;
	if (!trace->start_time)
		trace->start_time = kt_clock_now();
	if (kt_filter_has_readers())
		trace->reader_hidden = 1;
	trace->starts++;
	kt_recorder.settings.hook = session->calls.installed;
	kt_session_publish(session);
	kt_recorder_start();
	schedule_delayed_work(&session->tick, HZ);
}

static int kt_session_run(struct kt_session *session, const struct kt_start_request *request,
			  const struct kt_processes *workload)
{
	bool renew = request->head.flags & KT_REQ_WIPE || !session->trace.starts;
	const struct kt_settings *settings = &session->config.settings;
	bool was_installed = session->calls.installed;
	u32 capacity = settings->records ?: request->records;
	struct kt_storage storage;
	int err;

	if (!capacity)
		capacity = KT_DEFAULT_RECORDS;
	err = kt_storage_create(&storage, session, renew ? capacity : 0, settings);
	if (err)
		return err;
	err = kt_session_install(session);
	if (!err)
		err = kt_session_stop_to_overwrite(session, request->head.flags);
	if (err) {
		if (!was_installed)
			kt_session_halt(session);
		kt_storage_destroy(&storage);
		return err;
	}

	if (renew)
		kt_session_renew(session, &storage);
	WRITE_ONCE(kt_filter.with_interrupts, request->head.flags & KT_REQ_INTERRUPTS);
	kt_session_apply_processes(session, workload);
	kt_session_apply_cpus(session);
	kt_session_begin_recording(session);
	return 0;
}

int kt_session_start(struct kt_session *session, const struct kt_start_request *request)
{
	struct kt_processes workload;
	int err;

	lockdep_assert_held(&kt_lock);
	if (request->records > KT_MAX_RECORDS)
		return -EINVAL;
	if (kt_state() == KT_STATE_ON && !(request->head.flags & KT_REQ_WIPE) && !request->workload)
		return 0;
	err = kt_session_may_overwrite(request->head.flags);
	if (err)
		return err;
	if (!request->workload)
		return kt_session_run(session, request, NULL);

	err = kt_processes_get(&workload, &request->workload, 1);
	if (err)
		return err;
	err = kt_session_run(session, request, &workload);
	kt_processes_put(&workload);
	return err;
}

int kt_session_wipe(struct kt_session *session, u32 flags)
{
	int err = kt_session_stop_to_overwrite(session, flags);

	if (err)
		return err;
	kt_session_halt(session);
	kt_session_renew(session, NULL);
	return 0;
}

int kt_session_free(struct kt_session *session, u32 flags)
{
	int err = kt_session_stop_to_overwrite(session, flags);

	if (err)
		return err;
	kt_session_halt(session);
	kt_selection_replace(&session->selection, &(struct kt_function_list){});
	kt_stop_events_disarm(KT_STOP_ON_ALL);
	session->trace.stop_on = 0;
	session->trace.traps = 0;
	session->trace.trap_jitter = 0;
	kt_config_reset(&session->config);
	kt_session_reset(session, &(struct kt_storage){});
	return 0;
}

bool kt_session_is_free(const struct kt_session *session)
{
	static const struct kt_settings defaults = { .args = KT_ALL_ARGS };
	const struct kt_trace *trace = &session->trace;

	return !trace->capacity && !trace->stop_on && !trace->traps &&
	       kt_list_is_empty(&session->selection.active) &&
	       !memcmp(&session->config.settings, &defaults, sizeof(defaults));
}

void kt_session_init(struct kt_session *session)
{
	kt_calls_init(&session->calls, &session->selection.active);
	INIT_DELAYED_WORK(&session->tick, kt_session_tick);
	kt_config_reset(&session->config);
	kt_mutex_lock(&kt_lock);
	kt_session_renew(session, NULL);
	mutex_unlock(&kt_lock);
}

void kt_session_exit(struct kt_session *session)
{
	kt_mutex_lock(&kt_lock);
	if (READ_ONCE(kt_recorder.unread))
		pr_warn("unloading drops a frozen trace that nobody has read\n");
	kt_session_free(session, KT_REQ_FORCE);
	kt_stop_events_disarm(KT_FATAL_EVENTS);
	kt_calls_exit();
	mutex_unlock(&kt_lock);
	cancel_delayed_work_sync(&session->tick);
}
