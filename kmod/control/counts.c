// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "control/counts.h"

void kt_session_count_misses(struct kt_session *session)
{
	struct kt_misses fresh = kt_conditions_take_misses(&session->recorder);
	struct kt_trace *trace = &session->trace;
	bool has_just_frozen;
	enum kt_state state;
	u32 event_flags;

	lockdep_assert_held(&kt_lock);
	if (!session->calls.installed)
		return;
	fresh.calls += kt_traps_take_misses(&session->traps) +
		       kt_calls_take_misses(&session->calls);
	fresh.event_misses += kt_events_take_losses(&session->events, &event_flags);
	if (session->selection.active.has_stale_types)
		event_flags |= KT_TRACE_TYPES_STALE;
	if (kt_calls_take_pause(&session->calls))
		event_flags |= KT_TRACE_FPROBES_PAUSED;
	state = kt_state(&session->recorder);
	has_just_frozen = state == KT_STATE_FROZEN &&
			  session->misses_counted_at != session->recorder.ending.time;
	if (state != KT_STATE_OFF) {
		trace->return_misses += fresh.returns;
		trace->untested_calls += fresh.untested;
		trace->unreadable += fresh.unreadable;
		trace->lost_values += fresh.lost_values;
		trace->lost_scopes += fresh.lost_scopes;
		trace->unwatched += fresh.unwatched;
	}
	if (state == KT_STATE_ON || has_just_frozen) {
		trace->event_misses += fresh.event_misses;
		session->event_flags |= event_flags;
	}
	if (state == KT_STATE_ON) {
		trace->probe_misses += fresh.calls;
	} else if (has_just_frozen) {
		/* The first count after a freeze has misses from both before and after it. */
		trace->late_misses += fresh.calls;
		session->misses_counted_at = session->recorder.ending.time;
	}
	if (state == KT_STATE_ON &&
	    (kt_traps_are_silenced(&session->traps) || kt_calls_are_silenced(&session->calls) ||
	     kt_events_are_silenced(&session->events))) {
		pr_warn("the kernel's probes were switched off under a trace\n");
		kt_freeze(&session->recorder, KT_END_HOOK_FAILED);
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

void kt_session_reset_counts(struct kt_session *session)
{
	struct kt_trace *trace = &session->trace;

	trace->start_time = 0;
	trace->starts = 0;
	trace->probe_misses = 0;
	trace->late_misses = 0;
	trace->return_misses = 0;
	trace->untested_calls = 0;
	trace->event_misses = 0;
	trace->unreadable = 0;
	trace->lost_values = 0;
	trace->lost_scopes = 0;
	trace->unwatched = 0;
	trace->refused = 0;
	trace->no_returns = 0;
	trace->reader_hidden = 0;
	trace->trap_kinds = 0;
	trace->unarmed_modules = session->unfollowed_modules;
}
