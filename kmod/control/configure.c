// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "control/configure.h"
#include "source/stop_events.h"

/* Allocates the memory for a trace with the @next settings, and then stops the recording. */
static int kt_prepare_new_trace(struct kt_session *session,
				const struct kt_configure_request *request,
				const struct kt_settings *next, struct kt_storage *storage)
{
	u32 capacity = session->trace.capacity;
	int err;

	if (request->which & KT_SET_RECORDS)
		capacity = next->records ?: KT_DEFAULT_RECORDS;
	err = kt_session_may_overwrite(request->head.flags);
	if (!err)
		err = kt_storage_create(storage, session, capacity, next);
	if (!err && !storage->capacity)
		err = kt_rings_extend(next);
	if (err)
		return err;
	err = kt_session_stop_to_overwrite(session, request->head.flags);
	if (err)
		kt_storage_destroy(storage);
	return err;
}

static int kt_change_settings(struct kt_session *session,
			      const struct kt_configure_request *request)
{
	/* Static, because it is too large for the stack. The ioctl mutex protects it. */
	static struct kt_config next;
	const struct kt_settings *now = &session->config.settings;
	bool renew, new_traps, new_processes, new_cpus;
	struct kt_trace *trace = &session->trace;
	struct kt_storage storage;
	int err;

	err = kt_config_init(&next, &session->config, &request->settings,
			     request->which & ~(KT_SET_STOP_ON | KT_SET_TRAPS));
	if (err)
		return err;
	new_traps = request->which & KT_SET_TRAPS &&
		    (request->traps != trace->traps || request->trap_jitter != trace->trap_jitter);
	renew = request->which & KT_SET_RECORDS || new_traps ||
		!kt_settings_same_records(&next.settings, now);
	new_processes = request->which & KT_SET_PIDS || next.settings.children != now->children;
	new_cpus = next.settings.linear != now->linear ||
		   memcmp(next.settings.cpus, now->cpus, sizeof(now->cpus));
	if (renew)
		err = kt_prepare_new_trace(session, request, &next.settings, &storage);
	else
		err = kt_rings_extend(&next.settings);
	if (err) {
		kt_config_reset(&next);
		return err;
	}

	if (next.settings.hook != now->hook || new_traps)
		kt_session_halt(session);
	if (new_traps) {
		trace->traps = request->traps;
		trace->trap_jitter = request->trap_jitter;
	}
	kt_config_reset(&session->config);
	session->config = next;
	if (renew)
		kt_session_renew(session, &storage);
	if (kt_state() != KT_STATE_ON || !(new_processes || new_cpus))
		return 0;

	trace->starts++;
	if (new_processes)
		kt_session_apply_processes(session, NULL);
	kt_session_apply_cpus(session);
	return 0;
}

int kt_session_configure(struct kt_session *session, const struct kt_configure_request *request)
{
	u64 stop_on = request->which & KT_SET_STOP_ON ? request->stop_on : session->trace.stop_on;
	int err;

	lockdep_assert_held(&kt_lock);
	if (stop_on & ~(u64)KT_STOP_ON_ALL || request->traps > KT_MAX_TRAP_RATE ||
	    request->trap_jitter > 100)
		return -EINVAL;
	err = kt_stop_events_arm(stop_on);
	if (!err)
		err = kt_change_settings(session, request);
	if (!err)
		session->trace.stop_on = stop_on;
	kt_stop_events_disarm(KT_STOP_ON_ALL & ~session->trace.stop_on);
	return err;
}
