// SPDX-License-Identifier: GPL-2.0-only
/* The tracer's states and the ways between them. */
#include <linux/pid_namespace.h>
#include <linux/uaccess.h>
#include <linux/utsname.h>
#include <linux/workqueue.h>

#include "clock.h"
#include "clock_pairs.h"
#include "control.h"
#include "freeze.h"
#include "functions.h"
#include "module_btf.h"
#include "modules.h"
#include "objects.h"
#include "settings.h"
#include "task_events.h"
#include "tasks.h"
#include "traps.h"
#include "tripwires.h"
#include "watch.h"

/* The memory of a trace. Empty means: go on with what there is. */
struct kt_storage {
	struct kt_buffers *buffers;
	struct kt_task_table *tasks;
	u32 capacity;
};

static struct kt_config config;
/* The processes that the trace's filter has, or had when the recording ended. */
static struct kt_processes traced;

static void kt_control_tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick, kt_control_tick);

void kt_control_catch_up(void)
{
	kt_clock_pairs_catch_up();
	kt_tasks_check_exits();
	kt_functions_count_misses();
}

int kt_control_translate_pids(struct kt_desc __user *desc)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	u32 pids[KT_MAX_PIDS];

	kt_processes_number(&config.processes, ns, pids);
	if (copy_to_user(desc->settings.pids, pids, sizeof(pids)))
		return -EFAULT;
	kt_processes_number(&traced, ns, pids);
	if (copy_to_user(desc->trace.settings.pids, pids, sizeof(pids)))
		return -EFAULT;
	return 0;
}

/* Keeps the clock pairs and counts fresh enough for a crash dump. */
static void kt_control_tick(struct work_struct *work)
{
	/* A slow install must not hold up a shared workqueue. */
	if (mutex_trylock(&kt_lock)) {
		kt_control_catch_up();
		mutex_unlock(&kt_lock);
	}
	if (kt_state() == KT_STATE_ON)
		schedule_delayed_work(&tick, HZ);
}

static int kt_control_may_overwrite(u32 flags)
{
	return READ_ONCE(kt_desc->status.unread) && !(flags & KT_REQ_FORCE) ? -EBUSY : 0;
}

static void kt_control_stop(void)
{
	struct kt_trace *trace = &kt_desc->trace;
	u64 halted;
	u32 was;

	if (kt_state() == KT_STATE_OFF)
		return;
	kt_functions_count_misses();
	/* A call may return unrecorded from now on, well before the writers have been waited for. */
	halted = kt_clock_now();
	was = xchg(&kt_desc->status.state, KT_STATE_OFF);
	kt_tasks_unfollow();
	kt_rings_wait_for_writers();
	if (was == KT_STATE_ON) {
		trace->last_open_time = halted;
		trace->end_time = kt_clock_now();
		trace->end_reason = KT_END_HALT;
	}
	kt_clock_pairs_catch_up();
	kt_tasks_check_exits();
}

/* A freeze can land between the first look and the stop, so look again. */
static int kt_control_stop_to_overwrite(u32 flags)
{
	int err = kt_control_may_overwrite(flags);

	if (err)
		return err;
	kt_control_stop();
	return kt_control_may_overwrite(flags);
}

static void kt_control_unhook(void)
{
	kt_traps_unhook();
	kt_task_events_unhook();
	kt_functions_uninstall();
}

void kt_control_halt(void)
{
	kt_control_stop();
	kt_functions_thin_out();
	kt_control_unhook();
}

/* A module's notifier keeps no command out, so it must hold on to the lock. */
void kt_control_hook_failed(void)
{
	kt_freeze(KT_END_HOOK_FAILED, 0);
	kt_control_stop();
	kt_control_unhook();
}

int kt_control_install(void)
{
	int err;

	if (kt_desc->status.installed)
		return 0;
	if (kt_functions_empty() && !kt_desc->trace.traps)
		return -ENODATA;
	/* These stay until we are unloaded: only a dying kernel comes by them. */
	if (kt_tripwires_arm(KT_DEATHS) == -ENOMEM)
		return -ENOMEM;
	err = kt_functions_install();
	if (!err)
		err = kt_task_events_hook();
	if (!err)
		err = kt_traps_hook();
	if (err) {
		kt_task_events_unhook();
		kt_functions_uninstall();
	}
	return err;
}

static void kt_storage_destroy(struct kt_storage *storage)
{
	kt_task_table_destroy(storage->tasks);
	kt_buffers_destroy(storage->buffers);
}

static int kt_storage_create(struct kt_storage *storage, u32 capacity,
			     const struct kt_settings *settings)
{
	u32 size = sizeof(struct kt_record) +
		   (kt_settings_args(settings) + settings->nr_globals) * sizeof(u64);

	*storage = (struct kt_storage){};
	if (!capacity || (capacity == kt_desc->trace.capacity &&
			  size == kt_record_size(&kt_desc->trace.settings)))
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

static void kt_storage_use(const struct kt_storage *storage)
{
	kt_rings_replace(storage->buffers);
	kt_tasks_replace(storage->tasks);
	kt_desc->trace.capacity = storage->capacity;
}

/* Begins an empty trace under the present settings. Recording is off. */
static void kt_control_renew(const struct kt_storage *storage)
{
	struct kt_trace *trace = &kt_desc->trace;

	if (storage && storage->capacity)
		kt_storage_use(storage);

	trace->epoch++;
	trace->start_time = 0;
	trace->end_time = 0;
	trace->end_function = 0;
	trace->probe_misses = 0;
	trace->starts = 0;
	trace->end_reason = KT_END_NONE;
	trace->clock_suspect = 0;
	trace->lost_modules = 0;
	trace->lost_tasks = 0;
	trace->late_misses = 0;
	trace->return_misses = 0;
	trace->reader_hidden = 0;
	trace->untested_calls = 0;
	trace->evicted_until = 0;
	trace->nothing_tested = 1;
	trace->last_open_time = 0;
	trace->end_subject = (struct kt_subject){};
	trace->flags = IS_ENABLED(CONFIG_PREEMPT_RT) ? KT_TRACE_PREEMPT_RT : 0;
	trace->trap_kinds = 0;
	trace->unarmed_modules = kt_modules_unarmed();
	trace->settings = config.settings;
	trace->settings.args = kt_settings_args(&config.settings);
	kt_desc->status.unread = 0;
	kt_processes_put(&traced);
	kt_processes_copy(&traced, &config.processes);

	kt_clock_reset();
	kt_record_configure();
	kt_watch_renew();
	kt_functions_note_wipe();
	kt_rings_wipe(&config.settings);
	kt_tasks_wipe();
	kt_objects_wipe();
	kt_module_btf_wipe();
}

/* The process filter, like the choice of CPUs, can change without a wipe. */
static void kt_control_apply_processes(const struct kt_processes *workload)
{
	struct kt_settings *in_force = &kt_desc->trace.settings;

	kt_processes_put(&traced);
	kt_processes_copy(&traced, workload ?: &config.processes);
	kt_processes_number(&traced, &init_pid_ns, in_force->pids);
	in_force->nr_pids = traced.count;
	in_force->children = workload || config.settings.children;
	if (workload)
		kt_desc->trace.flags |= KT_TRACE_WORKLOAD;
	else
		kt_desc->trace.flags &= ~KT_TRACE_WORKLOAD;
	kt_filter_apply(&traced, in_force->children);
}

static void kt_control_apply_cpus(void)
{
	struct kt_settings *in_force = &kt_desc->trace.settings;

	in_force->linear = config.settings.linear;
	memcpy(in_force->cpus, config.settings.cpus, sizeof(in_force->cpus));
	kt_rings_select(in_force);
}

static int kt_control_prepare(const struct kt_configure_request *request,
			      const struct kt_settings *next, struct kt_storage *storage)
{
	u32 capacity = kt_desc->trace.capacity;
	int err;

	if (request->which & KT_SET_RECORDS)
		capacity = next->records ?: KT_DEFAULT_RECORDS;
	err = kt_control_may_overwrite(request->head.flags);
	if (!err)
		err = kt_storage_create(storage, capacity, next);
	if (!err && !storage->capacity)
		err = kt_rings_extend(next);
	if (err)
		return err;
	err = kt_control_stop_to_overwrite(request->head.flags);
	if (err)
		kt_storage_destroy(storage);
	return err;
}

static bool kt_control_changes_traps(const struct kt_configure_request *request)
{
	return request->which & KT_SET_TRAPS &&
	       (request->traps != kt_desc->trace.traps ||
		request->trap_jitter != kt_desc->trace.trap_jitter);
}

static int kt_control_change_settings(const struct kt_configure_request *request)
{
	static struct kt_config next; /* too large for the stack */
	struct kt_storage storage;
	bool renew, new_processes, new_cpus;
	int err;

	err = kt_config_init(&next, &config, &request->settings,
			     request->which & ~(KT_SET_STOP_ON | KT_SET_TRAPS));
	if (err)
		return err;
	renew = request->which & KT_SET_RECORDS || kt_control_changes_traps(request) ||
		!kt_settings_same_records(&next.settings, &config.settings);
	new_processes = request->which & KT_SET_PIDS ||
			next.settings.children != config.settings.children;
	new_cpus = next.settings.linear != config.settings.linear ||
		   memcmp(next.settings.cpus, config.settings.cpus, sizeof(next.settings.cpus));
	if (renew)
		err = kt_control_prepare(request, &next.settings, &storage);
	else
		err = kt_rings_extend(&next.settings);
	if (err) {
		kt_config_reset(&next);
		return err;
	}

	if (next.settings.hook != config.settings.hook || kt_control_changes_traps(request))
		kt_control_halt();
	if (request->which & KT_SET_TRAPS) {
		kt_desc->trace.traps = request->traps;
		kt_desc->trace.trap_jitter = request->trap_jitter;
	}
	kt_config_reset(&config);
	config = next;
	kt_desc->settings = config.settings;
	if (renew)
		kt_control_renew(&storage);
	if (kt_state() != KT_STATE_ON || !(new_processes || new_cpus))
		return 0;

	if (new_processes)
		kt_control_apply_processes(NULL);
	kt_control_apply_cpus();
	kt_desc->trace.starts++;
	return 0;
}

int kt_control_configure(const struct kt_configure_request *request)
{
	u64 stop_on = request->which & KT_SET_STOP_ON ? request->stop_on : kt_desc->trace.stop_on;
	int err;

	if (stop_on & ~(u64)KT_STOP_ON_ALL || request->traps > KT_MAX_TRAP_RATE ||
	    request->trap_jitter > 100)
		return -EINVAL;
	err = kt_tripwires_arm(stop_on) ?: kt_control_change_settings(request);
	if (!err)
		kt_desc->trace.stop_on = stop_on;
	kt_tripwires_disarm(KT_STOP_ON_ALL & ~kt_desc->trace.stop_on);
	return err;
}

/* All that can fail comes before the halt. */
int kt_control_set_list(const struct kt_list_request *request)
{
	struct kt_list list;
	int err = kt_list_create(&list, request, false);

	if (err)
		return err;
	kt_functions_stage(&list);
	kt_control_halt();
	kt_functions_replace(&list);
	return 0;
}

static void kt_control_open_gate(void)
{
	struct kt_trace *trace = &kt_desc->trace;

	strscpy(kt_desc->system.host, init_utsname()->nodename, sizeof(kt_desc->system.host));
	kt_tasks_follow();
	WRITE_ONCE(trace->end_reason, KT_END_NONE);
	kt_clock_start();
	kt_functions_count_misses();
	kt_functions_note_start();
	kt_traps_note_start();
	if (!trace->start_time)
		trace->start_time = kt_clock_now();
	trace->end_time = 0;
	trace->end_function = 0;
	trace->last_open_time = 0;
	trace->end_subject = (struct kt_subject){};
	trace->settings.hook = kt_desc->status.installed;
	trace->reader_hidden |= kt_filter_has_readers();
	trace->starts++;
	kt_desc->status.unread = 0;

	/* No writer may pair a head from before the changes with "on". */
	kt_rings_wait_for_writers();
	WRITE_ONCE(kt_desc->status.state, KT_STATE_ON);
	schedule_delayed_work(&tick, HZ);
}

static int kt_control_run(const struct kt_start_request *request,
			  const struct kt_processes *workload)
{
	bool renew = request->head.flags & KT_REQ_WIPE || !kt_desc->trace.starts;
	u32 capacity = config.settings.records ?: request->records ?: KT_DEFAULT_RECORDS;
	bool was_installed = kt_desc->status.installed;
	struct kt_storage storage;
	int err;

	err = kt_storage_create(&storage, renew ? capacity : 0, &config.settings);
	if (err)
		return err;
	err = kt_control_install();
	if (!err)
		err = kt_control_stop_to_overwrite(request->head.flags);
	if (err) {
		if (!was_installed)
			kt_control_halt();
		kt_storage_destroy(&storage);
		return err;
	}

	if (renew)
		kt_control_renew(&storage);
	WRITE_ONCE(kt_choosing_interrupts, request->head.flags & KT_REQ_INTERRUPTS);
	kt_control_apply_processes(request->workload ? workload : NULL);
	kt_control_apply_cpus();
	kt_control_open_gate();
	return 0;
}

int kt_control_start(const struct kt_start_request *request)
{
	static struct kt_processes workload;
	int err;

	if (request->records > KT_MAX_RECORDS)
		return -EINVAL;
	if (kt_state() == KT_STATE_ON && !(request->head.flags & KT_REQ_WIPE) && !request->workload)
		return 0;

	err = kt_control_may_overwrite(request->head.flags);
	if (!err)
		err = kt_processes_get(&workload, &request->workload, !!request->workload);
	if (!err)
		err = kt_control_run(request, &workload);
	kt_processes_put(&workload);
	return err;
}

int kt_control_wipe(u32 flags)
{
	int err = kt_control_stop_to_overwrite(flags);

	if (err)
		return err;
	kt_control_halt();
	kt_control_renew(NULL);
	return 0;
}

int kt_control_free(u32 flags)
{
	int err = kt_control_stop_to_overwrite(flags);

	if (err)
		return err;
	kt_control_halt();
	kt_functions_replace(&(struct kt_list){});
	kt_tripwires_disarm(KT_STOP_ON_ALL);
	kt_desc->trace.stop_on = 0;
	kt_desc->trace.traps = 0;
	kt_desc->trace.trap_jitter = 0;
	kt_config_reset(&config);
	kt_desc->settings = config.settings;
	kt_storage_use(&(struct kt_storage){});
	kt_control_renew(NULL);
	return 0;
}

bool kt_control_is_free(void)
{
	const struct kt_trace *trace = &kt_desc->trace;
	static const struct kt_settings defaults = { .args = KT_ALL_ARGS };

	return !trace->capacity && !trace->stop_on && !trace->traps && kt_functions_empty() &&
	       !memcmp(&config.settings, &defaults, sizeof(defaults));
}

void kt_control_reset(void)
{
	kt_mutex_lock(&kt_lock);
	kt_control_free(KT_REQ_FORCE);
	kt_tripwires_disarm(KT_DEATHS);
	mutex_unlock(&kt_lock);
	cancel_delayed_work_sync(&tick);
}
