// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpuhotplug.h>
#include <linux/suspend.h>

#include "base/lock.h"
#include "control/cpu_events.h"
#include "control/session.h"

static int hotplug_state;

static void kt_extend_sessions(struct work_struct *work)
{
	struct kt_session *session;

	kt_mutex_lock(&kt_lock);
	kt_for_each_session(session)
		kt_events_add_cpus(&session->events);
	mutex_unlock(&kt_lock);
}

static DECLARE_WORK(extension, kt_extend_sessions);

/* A hotplug can cost a trace some events, and some calls that fprobes hook. */
static int kt_note_cpu_change(unsigned int cpu)
{
#ifdef CONFIG_TRACEPOINTS
	atomic_inc(&kt_cpu_changes);
#endif
	atomic_inc(&kt_power_changes);
	return 0;
}

/* The locks that a new counter needs nest outside the hotplug lock, so a work item creates it. */
static int kt_cpu_is_online(unsigned int cpu)
{
	queue_work(system_long_wq, &extension);
	return kt_note_cpu_change(cpu);
}

static int kt_note_sleep(struct notifier_block *block, unsigned long action, void *unused)
{
	atomic_inc(&kt_power_changes);
	return NOTIFY_DONE;
}

static struct notifier_block sleep_notifier = { .notifier_call = kt_note_sleep };

static void kt_cpu_events_remove_hotplug(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&extension);
}

int kt_cpu_events_init(void)
{
	int err;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ktracer:online",
						  kt_cpu_is_online, kt_note_cpu_change);
	if (hotplug_state < 0)
		return hotplug_state;
	err = register_pm_notifier(&sleep_notifier);
	if (err)
		kt_cpu_events_remove_hotplug();
	return err;
}

void kt_cpu_events_exit(void)
{
	unregister_pm_notifier(&sleep_notifier);
	kt_cpu_events_remove_hotplug();
}
