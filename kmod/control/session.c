// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "control/counts.h"
#include "control/session.h"
#include "meta/vmlinux.h"
#include "probe/stuck.h"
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
	trace->flags |= session->workload_flag | session->event_flags;
	if (session->selection.active.has_stale_types)
		trace->flags |= KT_TRACE_TYPES_STALE;
	if (session->recorder.others_wrapped)
		trace->flags |= KT_TRACE_OTHERS_WRAPPED;
	trace->nr_events = session->selection.active.nr_events;
	trace->lost_modules = session->modules.evicted;
	kt_clock_pairs_describe(&session->recorder.clock, trace);
	kt_desc_publish_session(session->recorder.desc, &status, &session->config.settings, trace,
				&session->recorder.settings);
}

void kt_session_catch_up(struct kt_session *session)
{
	kt_clock_pairs_catch_up(&session->recorder.clock);
	kt_tasks_check_exits(&session->recorder.tasks);
	kt_session_count_misses(session);
	kt_session_publish(session);
}

/* Keeps the clock pairs and the counts fresh enough for a crash dump. */
static void kt_session_tick(struct work_struct *work)
{
	struct kt_session *session = container_of(work, struct kt_session, tick.work);
	unsigned long delay = HZ / 10;

	/* A slow install holds the lock for long. Try again soon, rather than block the workqueue. */
	if (mutex_trylock(&kt_lock)) {
		kt_session_catch_up(session);
		kt_deadlines_tend(&session->recorder);
		mutex_unlock(&kt_lock);
		delay = HZ;
	}
	if (kt_state(&session->recorder) == KT_STATE_ON)
		schedule_delayed_work(&session->tick, delay);
}

int kt_session_arm_events(struct kt_session *session, u32 events)
{
	int err = kt_stop_events_arm(events);
	const struct kt_session *any;
	u32 needed = 0;

	if (!err)
		session->armed_events = events;
	kt_for_each_session(any)
		needed |= any->armed_events;
	kt_stop_events_disarm(KT_STOP_ON_ALL & ~needed);
	return err;
}

int kt_session_may_overwrite(const struct kt_session *session, u32 flags)
{
	return READ_ONCE(session->recorder.unread) && !(flags & KT_REQ_FORCE) ? -EBUSY : 0;
}

static void kt_session_stop(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	if (kt_state(&session->recorder) == KT_STATE_OFF)
		return;
	kt_session_count_misses(session);
	/*
	 * Task events are ignored while the state is FROZEN, but not once it is OFF. So stop
	 * tracking first, to keep the frozen trace's names.
	 */
	if (kt_state(&session->recorder) == KT_STATE_FROZEN)
		kt_tasks_stop(&session->recorder.tasks);
	kt_recorder_stop(&session->recorder);
	kt_tasks_stop(&session->recorder.tasks);
	kt_clock_pairs_catch_up(&session->recorder.clock);
	kt_tasks_check_exits(&session->recorder.tasks);
	kt_session_publish(session);
}

int kt_session_stop_to_overwrite(struct kt_session *session, u32 flags)
{
	int err = kt_session_may_overwrite(session, flags);

	if (err)
		return err;
	kt_session_stop(session);
	/* The trace may have frozen between the first check and the stop. */
	return kt_session_may_overwrite(session, flags);
}

static void kt_session_unhook(struct kt_session *session)
{
	kt_traps_unhook(&session->traps);
	kt_events_unhook(&session->events);
	kt_task_events_put(&session->has_task_events);
	kt_calls_uninstall(&session->calls);
}

void kt_session_halt(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	kt_session_stop(session);
	kt_events_detach_slowly(&session->events);
	kt_calls_remove_in_batches(&session->calls);
	kt_session_unhook(session);
}

void kt_session_abort(struct kt_session *session, enum kt_end reason)
{
	lockdep_assert_held(&kt_lock);
	kt_freeze(&session->recorder, reason);
	kt_session_stop(session);
	kt_session_unhook(session);
}

int kt_session_install(struct kt_session *session)
{
	struct kt_trace *trace = &session->trace;
	int err;

	lockdep_assert_held(&kt_lock);
	if (session->calls.installed)
		return 0;
	trace->refused_event = 0;
	if (kt_list_is_empty(&session->selection.active) && !trace->traps)
		return -ENODATA;
	/*
	 * These probes stay until the module unloads. They cost nothing until the kernel crashes.
	 */
	if (kt_stop_events_arm(KT_FATAL_EVENTS) == -ENOMEM)
		return -ENOMEM;
	err = kt_calls_install(&session->calls, session->config.settings.hook, trace->traps);
	if (!err)
		err = kt_task_events_get(&session->has_task_events);
	if (!err)
		err = kt_events_hook(&session->events, &session->recorder,
				     &session->selection.active, &trace->refused_event);
	if (!err && trace->traps)
		err = kt_traps_hook(&session->traps, &session->recorder, trace->traps,
				    trace->trap_jitter);
	if (err)
		kt_session_unhook(session);
	return err;
}

static void kt_storage_use(struct kt_session *session, const struct kt_storage *storage)
{
	kt_rings_replace(&session->recorder.rings, storage->buffers);
	kt_tasks_replace(&session->recorder.tasks, storage->tasks);
	session->trace.geometry = storage->geometry;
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
	session->workload_flag = 0;
	session->event_flags = 0;

	kt_recorder_reset(&session->recorder, settings);
	kt_conditions_reset(&session->recorder);
	kt_selection_note_wipe(&session->selection);
	kt_descriptions_note_wipe(&session->descriptions, session->recorder.desc);
	kt_rings_wipe(&session->recorder.rings, settings);
	kt_tasks_wipe(&session->recorder.tasks);
	kt_module_symbols_wipe(&session->modules);
	kt_module_btf_wipe(&session->module_btf);
	kt_session_publish(session);
}

void kt_session_renew(struct kt_session *session, const struct kt_storage *storage)
{
	kt_session_reset(session, storage && storage->buffers ? storage : NULL);
}

void kt_session_apply_processes(struct kt_session *session, const struct kt_processes *workload)
{
	struct kt_settings *in_force = &session->recorder.settings;

	lockdep_assert_held(&kt_lock);
	kt_processes_put(&session->filtered);
	kt_processes_copy(&session->filtered, workload ?: &session->config.processes);
	kt_processes_number(&session->filtered, &init_pid_ns, in_force->pids);
	in_force->nr_pids = session->filtered.count;
	in_force->children = workload || session->config.settings.children;
	if (!workload)
		session->workload_flag = 0;
	kt_filter_set_contexts(&session->recorder.filter, session->start_flags,
			       session->trace.softirqs);
	/* Publish the new filter before it takes effect, in case the kernel crashes in between. */
	kt_session_publish(session);
	session->live_pids = kt_filter_apply(&session->recorder.filter, &session->filtered,
					     in_force->children);
}

void kt_session_apply_cpus(struct kt_session *session)
{
	struct kt_settings *in_force = &session->recorder.settings;

	lockdep_assert_held(&kt_lock);
	in_force->linear = session->config.settings.linear;
	memcpy(in_force->cpus, session->config.settings.cpus, sizeof(in_force->cpus));
	kt_session_publish(session);
	kt_rings_select(&session->recorder.rings, in_force);
}

static int kt_create_list(const struct kt_session *session, struct kt_function_list *list,
			  const struct kt_list_request *request, bool trial)
{
	int err = kt_list_create(list, &session->modules, request, trial);

	if (err)
		return err;
	if (kt_list_count(list, KT_FUNC_RETURN) > kt_calls_max_returns() &&
	    !kt_list_uses(list, KT_FUNC_WRAP)) {
		kt_list_destroy(list);
		return -E2BIG;
	}
	return 0;
}

int kt_session_check_list(const struct kt_session *session, const struct kt_list_request *request)
{
	struct kt_function_list list;
	int err;

	if (request->descriptions_length > KT_MAX_DESCRIPTION_BYTES)
		return -EFBIG;
	err = kt_create_list(session, &list, request, true);
	kt_list_destroy(&list);
	return err;
}

/* Every step that can fail comes before the halt. */
int kt_session_set_list(struct kt_session *session, const struct kt_list_request *request)
{
	struct kt_descriptions descriptions;
	struct kt_function_list list;
	int err = kt_create_list(session, &list, request, false);

	lockdep_assert_held(&kt_lock);
	if (!err)
		err = kt_descriptions_prepare(&descriptions, &session->descriptions, request);
	if (err) {
		kt_list_destroy(&list);
		return err;
	}
	session->selection.staged = &list;
	kt_session_halt(session);
	kt_selection_replace(&session->selection, &list);
	kt_descriptions_replace(&session->descriptions, &descriptions, session->recorder.desc);
	return 0;
}

static void kt_session_begin_recording(struct kt_session *session)
{
	struct kt_trace *trace = &session->trace;

	kt_desc_publish_host(session->recorder.desc);
	kt_tasks_start(&session->recorder.tasks);
	kt_clock_start(&session->recorder.clock);
	/* Recording is off, so this discards the misses since the install. */
	kt_session_count_misses(session);
	kt_events_add_cpus(&session->events);
	kt_events_forget_losses(&session->events);
	kt_thread_filter_restart(&session->recorder.threads);
	kt_selection_note_start(&session->selection);
	kt_descriptions_note_start(&session->descriptions);
	kt_session_count_refusals(session);
	kt_traps_restart_sampling(&session->traps);
	trace->trap_kinds |= session->traps.kinds;
	if (!trace->start_time)
		trace->start_time = kt_clock_now(&session->recorder.clock);
	if (kt_filter_has_readers(&session->recorder.filter))
		trace->reader_hidden = 1;
	trace->starts++;
	session->recorder.settings.hook = session->calls.installed;
	kt_session_publish(session);
	kt_recorder_start(&session->recorder);
	kt_deadlines_tend(&session->recorder);
	schedule_delayed_work(&session->tick, HZ);
}

/* The processes that a struct kt_start_request names. Each set has one process, or none. */
struct kt_start_processes {
	struct kt_processes workload;
	struct kt_processes hidden;
};

static int kt_session_run(struct kt_session *session, const struct kt_start_request *request,
			  const struct kt_start_processes *processes)
{
	bool renew = request->head.flags & KT_REQ_WIPE || !session->trace.starts;
	const struct kt_settings *settings = &session->config.settings;
	bool was_installed = session->calls.installed;
	u32 capacity = settings->records ?: request->records;
	struct kt_storage storage = {};
	int err = 0;

	if (renew)
		err = kt_storage_create(&storage, &session->trace.geometry,
					capacity ?: KT_DEFAULT_RECORDS, session->trace.buffer_size,
					settings);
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
	session->start_flags = request->head.flags;
	kt_filter_hide_until_exec(&session->recorder.filter, &processes->hidden);
	session->workload_flag = request->hidden_until_exec ? KT_TRACE_COMMAND : KT_TRACE_WORKLOAD;
	kt_session_apply_processes(session, request->workload ? &processes->workload : NULL);
	kt_session_apply_cpus(session);
	kt_session_begin_recording(session);
	return 0;
}

int kt_session_start(struct kt_session *session, const struct kt_start_request *request)
{
	struct kt_start_processes *processes;
	int err;

	lockdep_assert_held(&kt_lock);
	if (request->records > KT_MAX_RECORDS || request->reserved)
		return -EINVAL;
	if (kt_state(&session->recorder) == KT_STATE_ON && !(request->head.flags & KT_REQ_WIPE) &&
	    !request->workload)
		return 0;
	err = kt_session_may_overwrite(session, request->head.flags);
	if (err)
		return err;

	processes = kzalloc(sizeof(*processes), KT_GFP);
	if (!processes)
		return -ENOMEM;
	if (request->workload)
		err = kt_processes_get(&processes->workload, &request->workload, 1);
	if (!err && request->hidden_until_exec)
		err = kt_processes_get(&processes->hidden, &request->hidden_until_exec, 1);
	if (!err)
		err = kt_session_run(session, request, processes);
	kt_processes_put(&processes->workload);
	kt_processes_put(&processes->hidden);
	kfree(processes);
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
	kt_session_arm_events(session, 0);
	WRITE_ONCE(session->recorder.stop_on, 0);
	session->trace.stop_on = 0;
	session->trace.buffer_size = 0;
	session->trace.softirqs = KT_SOFTIRQS_DEFAULT;
	session->trace.traps = 0;
	session->trace.trap_jitter = 0;
	kt_config_reset(&session->config);
	kt_session_reset(session, &(struct kt_storage){});
	kt_descriptions_replace(&session->descriptions, &(struct kt_descriptions){},
				session->recorder.desc);
	/* A filter that stayed in force would make every other session test its own. */
	kt_filter_apply(&session->recorder.filter, &session->config.processes, false);
	kt_filter_hide_until_exec(&session->recorder.filter, &session->config.processes);
	return 0;
}

bool kt_session_is_free(const struct kt_session *session)
{
	static const struct kt_settings defaults = { .args = KT_ALL_ARGS };
	const struct kt_trace *trace = &session->trace;

	return !trace->geometry.nr_blocks && !trace->stop_on && !trace->traps && !trace->softirqs &&
	       kt_list_is_empty(&session->selection.active) &&
	       !session->selection.active.text_length &&
	       !memcmp(&session->config.settings, &defaults, sizeof(defaults));
}

struct kt_session *kt_session_create(const struct kt_session *model)
{
	struct kt_session *session = kt_table_alloc(sizeof(*session));
	struct kt_recorder *recorder;
	int err;

	lockdep_assert_held(&kt_lock);
	if (!session)
		return ERR_PTR(-ENOMEM);
	recorder = &session->recorder;
	err = kt_recorder_init(recorder);
	if (err) {
		kvfree(session);
		return ERR_PTR(err);
	}
	mutex_init(&session->ioctl_mutex);
	INIT_DELAYED_WORK(&session->tick, kt_session_tick);
	kt_calls_init(&session->calls, recorder, &session->selection.active);
	kt_config_reset(&session->config);
	session->selection.recorder = recorder;
	session->modules.desc = recorder->desc;
	session->modules.clock = &recorder->clock;
	session->module_btf.desc = recorder->desc;
	if (model) {
		session->unfollowed_modules = model->unfollowed_modules;
		err = kt_module_symbols_copy(&session->modules, &model->modules);
		if (err) {
			kt_session_destroy(session);
			return ERR_PTR(err);
		}
	}
	kt_vmlinux_publish(recorder->desc);
	kt_session_renew(session, NULL);
	return session;
}

void kt_session_destroy(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	/* The tick never waits for kt_lock, so this cannot deadlock. */
	cancel_delayed_work_sync(&session->tick);
	/* A probe that is stuck may point into any session. This one stays in memory, and is idle. */
	if (kt_probes_are_stuck())
		return;
	kt_recorder_exit(&session->recorder);
	kt_module_symbols_exit(&session->modules);
	kt_list_destroy(&session->selection.active);
	kvfree(session->descriptions.bytes);
	kt_processes_put(&session->filtered);
	kvfree(session);
}
