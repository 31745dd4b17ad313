/* SPDX-License-Identifier: GPL-2.0-only */
/* Walking through a capture's records. */
#ifndef KT_CURSOR_H
#define KT_CURSOR_H

#include "base/heap.h"
#include "capture/chunk.h"

/* One CPU's records, oldest first. It starts before the first. Any field brings the tag. */
struct kt_cursor {
	const struct kt_capture *capture;
	const struct kt_stream *stream;
	struct kt_block block;
	size_t next_chunk;
	u32 at;
	u64 index; /* of this record, counting through the CPUs */
	u64 time;
	u64 previous_time; /* the record's own if it is the first */
};

void kt_cursor_init(struct kt_cursor *cursor, const struct kt_capture *capture,
		    const struct kt_stream *stream, u32 fields);
void kt_cursor_destroy(struct kt_cursor *cursor);
int kt_cursor_refill(struct kt_cursor *cursor);

static inline u64 kt_field(const struct kt_cursor *cursor, u32 field)
{
	return cursor->block.fields[field][cursor->at];
}

static inline bool kt_is_return(const struct kt_cursor *cursor)
{
	return (kt_field(cursor, KT_FIELD_TAG) & KT_TAG_TYPE) == KT_RECORD_RETURN;
}

/* A profile's tick is laid out as one too. */
static inline bool kt_is_trap(const struct kt_cursor *cursor)
{
	u32 type = kt_field(cursor, KT_FIELD_TAG) & KT_TAG_TYPE;

	return type == KT_RECORD_TRAP || type == KT_RECORD_TICK;
}

enum kt_context { KT_IN_TASK, KT_IN_SOFTIRQ, KT_IN_IRQ, KT_IN_NMI, KT_CONTEXTS };

extern const char *const kt_context_names[KT_CONTEXTS];

static inline enum kt_context kt_context_of(const struct kt_cursor *cursor)
{
	const struct kt_system *system = &cursor->capture->system;
	u32 preempt = kt_field(cursor, KT_FIELD_STATE);

	if (preempt & system->nmi_mask)
		return KT_IN_NMI;
	if (preempt & system->hardirq_mask)
		return KT_IN_IRQ;
	return preempt & system->softirq_mask ? KT_IN_SOFTIRQ : KT_IN_TASK;
}

/* The record's two numbers, or its CPU for an idle task, which has none. See threads.h. */
static inline u64 kt_thread_key(const struct kt_cursor *cursor)
{
	return kt_field(cursor, KT_FIELD_IDS) ?: BIT(63) + cursor->stream->cpu;
}

/* 1 at a record, 0 at the end, or an error. */
static inline int kt_cursor_next(struct kt_cursor *cursor)
{
	if (++cursor->at >= cursor->block.count) {
		int more = kt_cursor_refill(cursor);

		if (more <= 0)
			return more;
	}
	cursor->index++;
	cursor->previous_time = cursor->time;
	cursor->time = kt_field(cursor, KT_FIELD_TIME);
	return 1;
}

/* All CPUs' records by time. Ties go by CPU. */
struct kt_merge {
	struct kt_cursor *cursors;
	size_t nr_cursors;
	struct kt_heap heap;
	bool started;
};

void kt_merge_init(struct kt_merge *merge, const struct kt_capture *capture, u32 fields);
void kt_merge_destroy(struct kt_merge *merge);
/* Returns as kt_cursor_next() does. */
int kt_merge_next(struct kt_merge *merge, const struct kt_cursor **record);

/* Each record's place in the merge, by its index. The caller frees it with kt_free_large(). */
int kt_capture_ranks(const struct kt_capture *capture, u32 **ranks);

#endif
