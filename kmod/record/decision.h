/* SPDX-License-Identifier: GPL-2.0-only */
/* What calls, returns and events share when they test their conditions and act on them. */
#ifndef KT_RECORD_DECISION_H
#define KT_RECORD_DECISION_H

#include "record/writer.h"

/* The current writer's buffer, emptied; or NULL in an NMI within an NMI's writer. */
static __always_inline struct kt_data *kt_data_begin(const struct kt_recorder *recorder)
{
	struct kt_data *data = raw_cpu_ptr(recorder->data.buffers);
	unsigned long writers = raw_cpu_read(kt_writing), outer = writers & (writers - 1);

	BUILD_BUG_ON(KT_DATA_LEVELS != 2);
	if (unlikely(outer)) {
		if (outer & (outer - 1))
			return NULL;
		data++;
	}
	data->size = 0;
	data->has_absent = false;
	return data;
}

/* A call or an event on a CPU that is not selected must not stop the trace either. */
static __always_inline bool kt_cpu_records(const struct kt_recorder *recorder)
{
	return READ_ONCE(kt_this_ring(&recorder->rings)->selected);
}

/* Notes that something has reached a condition, so that a report can tell why it has no records. */
static __always_inline void kt_note_tested(struct kt_recorder *recorder)
{
	if (unlikely(!READ_ONCE(recorder->tested))) {
		WRITE_ONCE(recorder->tested, true);
		kt_desc_publish_tested(recorder->desc, true);
	}
}

/*
 * Nanoseconds from @time until now, without the time for which the machine has slept. Another CPU's
 * counter may be a little ahead of this one's.
 */
static __always_inline u64 kt_ns_since(struct kt_recorder *recorder, u64 time)
{
	u64 now = kt_clock_now(&recorder->clock);
	s64 ticks = now - time;

	if (unlikely(time < READ_ONCE(recorder->clock.sleeps[0].end)))
		ticks = kt_clock_awake_between(&recorder->clock, time, now);
	return mul_u64_u32_shr(max(ticks, 0LL), recorder->ns_mult, recorder->ns_shift);
}

/* The conditions among @met that freeze the trace. */
static __always_inline u8 kt_freezing(const struct kt_conditions *conditions, u8 met)
{
	return met & conditions->stop_mask & ~conditions->snapshot_mask;
}

/**
 * kt_test_fetched() - evaluate the terms whose values have been fetched
 * @recorder: the recorder, which counts a value that cannot be read
 * @conditions: the conditions
 * @data: the values; a term whose value is not among them is skipped
 * @pending: the conditions that have not failed yet
 * @absent: if not NULL, gets the conditions that wait for a string that was not paged in
 *
 * Context: Between kt_record_begin() and kt_record_end().
 * Return: @pending without the conditions of which a term fails.
 */
u8 kt_test_fetched(struct kt_recorder *recorder, const struct kt_conditions *conditions,
		   struct kt_data *data, u8 pending, u8 *absent);

/**
 * kt_freeze_on_condition() - complete a freeze that a condition has begun
 * @recorder: the recorder
 * @conditions: the conditions of the function or event
 * @met: the conditions that hold
 *
 * Context: The context in which kt_freeze_begin() returned true.
 */
void kt_freeze_on_condition(struct kt_recorder *recorder, const struct kt_conditions *conditions,
			    u8 met);

/**
 * kt_note_incident() - ask for a snapshot, after the records of its cause have been written
 * @recorder: the recorder
 * @conditions: the conditions of the function or event
 * @met: the conditions that hold, of which some are in &kt_conditions.snapshot_mask
 *
 * Context: Between kt_record_begin() and kt_record_end().
 */
void kt_note_incident(struct kt_recorder *recorder, const struct kt_conditions *conditions, u8 met);

#endif
