// SPDX-License-Identifier: GPL-2.0-only
/*
 * In a ring, a return is a record of its own, which may be on another CPU than its call.
 * Pairing rewrites the capture so that the record of each call has the return value and
 * duration and the return's data, and drops the returns that were matched.
 *
 * It also repairs two things. A call whose condition depends on its return is deferred: the module
 * writes the call's record just before the return, and pairing moves it to the time and CPU at
 * which it began. And where a return hook had replaced a return address with its trampoline,
 * pairing restores the true caller, in the records of calls and of events.
 */
#include <unistd.h>

#include "base/large.h"
#include "capture/complete.h"
#include "capture/event_callers.h"
#include "capture/pair.h"
#include "capture/threads.h"
#include "symbols/symbolizer.h"

/*
 * Open calls per thread. A kernel stack holds far fewer, so only calls whose return was
 * lost reach this limit, and then the older half is dropped.
 */
#define MAX_OPEN 1024
#define MATCH_FIELDS                                                                            \
	(KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | KT_FIELD(SP) | KT_FIELD(IDS) | \
	 KT_RETURN_FIELDS)

/* What pairing does with a record. */
enum kt_pair_state {
	KT_PAIR_UNMATCHED, /* copy it */
	KT_PAIR_IN_PROGRESS, /* a call that has certainly not returned: mark it */
	KT_PAIR_RETURNED, /* a call: add its return */
	KT_PAIR_DEFERRED, /* a deferred call: add its return, and move it */
	KT_PAIR_JOINED, /* a return that was added to its call: drop it */
	KT_PAIR_ENCLOSED, /* an event within an open call: restore the caller that it may report */
};

struct kt_open_call {
	u64 time; /* 0 for a deferred call, whose record has the time of its return */
	u64 sp;
	u64 caller;
	u32 index;
	bool expects_return; /* the lack of a return proves that the call is still running */
	/* These two are set only if events get their callers restored. */
	bool delivers_event;
	bool may_pass_on_stub;
};

/* The calls of one thread that have not returned yet, outermost first. */
struct kt_open_stack {
	KT_VEC(struct kt_open_call) calls;
};

/* A deferred call, with the time and CPU at which it began. */
struct kt_moved {
	u64 fields[KT_FIELDS];
	u32 cpu;
};

struct kt_pairer {
	struct kt_capture *capture;
	struct kt_symbolizer symbolizer;
	struct kt_thread_serials thread_serials;
	KT_VEC(struct kt_open_stack) threads;
	struct kt_moved *moved;
	u64 stop_call; /* index plus 1 of the call whose return stopped the trace */
	u64 complete_from; /* no call that began at this time or later has lost its return */
	u64 stub; /* see kt_restorable_stub(); 0 once a return has been found missing */
	size_t nr_deferred;
	size_t nr_moved; /* deferred calls that have been collected in @moved */
	size_t next_moved;

	/* Arrays by record index. Pages that are never written take no memory. */
	u8 *states;
	u64 *values; /* a call's result, or the caller for KT_PAIR_ENCLOSED */
	u64 *durations;
	u64 *callers; /* the restored caller, or 0; for a deferred call, its start time */
	u32 *cpus; /* where a deferred call began */
	u64 *returned_data; /* a reference to the data of the call's return */
	kt_data_heap data; /* of those returns, and of the deferred calls in @moved */

	struct kt_capture rewritten; /* only its list of chunks is used */
	struct kt_output out;
	struct kt_block block;
	u32 capacity;
	u64 seq;
};

static void kt_pairer_destroy(struct kt_pairer *pairer)
{
	kt_vec_for_each(thread, &pairer->threads)
		free(thread->calls.items);
	free(pairer->threads.items);
	kt_free_large(pairer->moved);
	kt_free_large(pairer->states);
	kt_free_large(pairer->values);
	kt_free_large(pairer->durations);
	kt_free_large(pairer->callers);
	kt_free_large(pairer->cpus);
	kt_free_large(pairer->returned_data);
	free(pairer->data.items);
	free(pairer->rewritten.chunks.items);
	kt_thread_serials_destroy(&pairer->thread_serials);
	kt_symbolizer_destroy(&pairer->symbolizer);
	kt_output_destroy(&pairer->out);
	kt_block_destroy(&pairer->block);
}

static struct kt_open_stack *kt_open_stack_of(struct kt_pairer *pairer,
					      const struct kt_cursor *record,
					      const struct kt_thread **thread)
{
	u32 serial = kt_thread_serial(&pairer->thread_serials, record, thread);

	if (serial > pairer->threads.count)
		kt_vec_push(&pairer->threads, (struct kt_open_stack){});
	return &pairer->threads.items[serial - 1];
}

static bool kt_is_trampoline(const struct kt_pairer *pairer, u64 caller, u64 time)
{
	const struct kt_place *place = kt_symbolize(&pairer->symbolizer, caller, time);

	return place && place->entry == KT_RETURN_DIVERTED;
}

static bool kt_is_in_delivery(const struct kt_pairer *pairer, u64 addr, u64 time)
{
	const struct kt_place *place = kt_symbolize(&pairer->symbolizer, addr, time);

	return place && kt_delivers_to_perf(place->name);
}

/* Whether the return of this call is certain to be recorded, provided that no ring lost it. */
static bool kt_expects_return(const struct kt_capture *capture, const struct kt_cursor *record,
			      const struct kt_thread *thread)
{
	u64 tag = kt_field(record, KT_FIELD_TAG);
	u32 tid = kt_field(record, KT_FIELD_IDS);

	if (tag & KT_TAG_DEFERRED)
		return false;
	/*
	 * The module collects the kretprobes' miss counts only with each clock sample. In a dump,
	 * a call after the last sample may have an uncounted miss.
	 */
	if (capture->origin.flags & KT_ORIGIN_DUMP && tag & KT_TAG_KPROBE &&
	    (!capture->pairs.count ||
	     record->time > capture->pairs.items[capture->pairs.count - 1].ticks))
		return false;
	/* An idle task abandons its stack when its CPU powers down. */
	if (!tid)
		return kt_context_of(record) != KT_IN_TASK;
	if (thread && thread->born)
		return true;
	/*
	 * Without a lifetime for the thread, the call may have been its exit, and the TID may have
	 * been reused since.
	 */
	if (capture->trace.lost_tasks && (!thread || !thread->comm[0]))
		return false;
	return thread == kt_capture_thread(capture, tid, KT_NEVER);
}

static void kt_match_call(struct kt_pairer *pairer, const struct kt_cursor *record)
{
	u64 tag = kt_field(record, KT_FIELD_TAG);
	struct kt_open_call call = {
		.time = tag & KT_TAG_DEFERRED ? 0 : record->time,
		.sp = kt_field(record, KT_FIELD_SP),
		.caller = kt_field(record, KT_FIELD_CALLER),
		.index = record->index,
	};
	bool trampoline = kt_is_trampoline(pairer, call.caller, record->time);
	const struct kt_thread *thread;
	struct kt_open_stack *open;

	if (!trampoline && !(tag & KT_TAG_OPEN))
		return;
	open = kt_open_stack_of(pairer, record, &thread);
	/*
	 * A tail call has the same stack pointer as the call that it replaces, and inherits that
	 * call's return address, which is now the trampoline.
	 */
	if (trampoline && open->calls.count &&
	    open->calls.items[open->calls.count - 1].sp == call.sp) {
		call.caller = open->calls.items[open->calls.count - 1].caller;
		pairer->callers[call.index] = call.caller;
	}
	if (!(tag & KT_TAG_OPEN))
		return;
	if (open->calls.count == MAX_OPEN) {
		open->calls.count /= 2;
		memcpy(open->calls.items, open->calls.items + MAX_OPEN / 2,
		       MAX_OPEN / 2 * sizeof(call));
	}
	call.expects_return = kt_expects_return(pairer->capture, record, thread);
	if (pairer->stub) {
		call.delivers_event = kt_is_in_delivery(pairer, kt_field(record, KT_FIELD_FUNCTION),
							record->time);
		call.may_pass_on_stub = kt_call_may_pass_on(record, pairer->stub);
	}
	kt_vec_push(&open->calls, call);
}

static void kt_match_event(struct kt_pairer *pairer, const struct kt_cursor *record)
{
	const struct kt_thread *thread;
	const struct kt_open_stack *open = kt_open_stack_of(pairer, record, &thread);
	const struct kt_open_call *call;
	size_t at = open->calls.count;

	while (at && open->calls.items[at - 1].delivers_event)
		at--;
	if (!at)
		return;
	call = &open->calls.items[at - 1];
	if (call->time < pairer->complete_from || call->may_pass_on_stub ||
	    kt_is_trampoline(pairer, call->caller, record->time))
		return;
	/* Another kernel may deliver events through a function whose name we do not know. */
	if (kt_is_in_delivery(pairer, call->caller, record->time))
		return;
	pairer->states[record->index] = KT_PAIR_ENCLOSED;
	pairer->values[record->index] = call->caller;
}

/* The index plus 1 of the innermost open call that began at @start, or 0. */
static size_t kt_find_open(const struct kt_open_stack *open, u64 start)
{
	size_t at = open->calls.count;

	while (at && open->calls.items[at - 1].time != start)
		at--;
	return at;
}

/*
 * While execve() swaps the TIDs of two threads, only the stack pointer tells them apart. A
 * return has none, so look for its call in both threads.
 */
static struct kt_open_stack *kt_open_stack_of_return(struct kt_pairer *pairer,
						     const struct kt_cursor *record, u64 start)
{
	const struct kt_thread *thread;
	struct kt_open_stack *open = kt_open_stack_of(pairer, record, &thread);
	u32 other = kt_thread_serial_of(&pairer->thread_serials,
					kt_thread_swapped_with(pairer->capture, thread));

	if (other && !kt_find_open(open, start))
		return &pairer->threads.items[other - 1];
	return open;
}

/* A thread's calls nest, so any open calls within the one that returns have lost their returns. */
static void kt_match_return(struct kt_pairer *pairer, const struct kt_cursor *record)
{
	bool deferred = kt_field(record, KT_FIELD_TAG) & KT_TAG_DEFERRED;
	u64 duration = kt_field(record, KT_FIELD_DURATION);
	u64 start = deferred ? 0 : kt_return_call_time(record);
	struct kt_open_stack *open = kt_open_stack_of_return(pairer, record, start);
	size_t at = kt_find_open(open, start);
	const struct kt_open_call *call;

	/* A call or a return is missing although no loss was counted, so trust no open call. */
	if (!deferred && (!at || at < open->calls.count) && start >= pairer->complete_from)
		pairer->complete_from = KT_NEVER;
	if (!at)
		return;
	/* Earlier events may have been matched to a call that had returned already. */
	if (at < open->calls.count && pairer->complete_from == KT_NEVER)
		pairer->stub = 0;
	open->calls.count = at - 1;
	call = &open->calls.items[at - 1];

	pairer->states[record->index] = KT_PAIR_JOINED;
	pairer->states[call->index] = deferred ? KT_PAIR_DEFERRED : KT_PAIR_RETURNED;
	pairer->values[call->index] = kt_field(record, KT_FIELD_RETVAL);
	pairer->durations[call->index] = duration;
	if (kt_field(record, KT_FIELD_DATA))
		pairer->returned_data[call->index] = kt_data_add(&pairer->data,
								 kt_record_items(record),
								 (struct kt_item_list){});
	if (kt_field(record, KT_FIELD_TAG) & KT_TAG_STOP)
		pairer->stop_call = call->index + 1ULL;
	if (kt_is_trampoline(pairer, call->caller, record->time))
		pairer->callers[call->index] = kt_field(record, KT_FIELD_CALLER);
	if (deferred) {
		pairer->callers[call->index] = kt_return_call_time(record);
		pairer->cpus[call->index] = kt_return_call_cpu(record);
		pairer->nr_deferred++;
	}
}

/* A call may return on any CPU, so the records of every CPU must be complete. */
u64 kt_capture_returns_complete_from(const struct kt_capture *capture)
{
	const struct kt_complete_part part = kt_capture_complete_part(capture);

	if (part.why_none || part.until != KT_NEVER || kt_capture_totals(capture).unfinished ||
	    capture->trace.return_misses)
		return KT_NEVER;
	return part.from;
}

/* Marks the unmatched calls that were certainly still running when the trace ended. */
static void kt_mark_in_progress(struct kt_pairer *pairer)
{
	kt_vec_for_each(thread, &pairer->threads) {
		kt_vec_for_each(call, &thread->calls) {
			if (call->expects_return && call->time >= pairer->complete_from)
				pairer->states[call->index] = KT_PAIR_IN_PROGRESS;
		}
	}
}

static int kt_match(struct kt_pairer *pairer)
{
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	u32 fields = MATCH_FIELDS | KT_FIELD(STATE) | KT_FIELD(DATA);
	u64 done = 0;
	int more;

	pairer->stub = kt_restorable_stub(pairer->capture);
	if (pairer->stub)
		fields |= KT_ARG_FIELDS;
	kt_merge_init(&merge, pairer->capture, fields);
	pairer->complete_from = kt_capture_returns_complete_from(pairer->capture);
	while ((more = kt_merge_next(&merge, &record)) > 0) {
		if (kt_is_return(record))
			kt_match_return(pairer, record);
		else if (kt_is_call(record))
			kt_match_call(pairer, record);
		else if (pairer->stub && kt_is_event(record))
			kt_match_event(pairer, record);
		if (!(++done % KT_CHUNK_RECORDS))
			kt_progress("pairing returns", done, 2 * pairer->capture->nr_records);
	}
	kt_mark_in_progress(pairer);
	return more;
}

/* Copies the record's fields, with the results of kt_match() applied. */
static void kt_paired_fields(const struct kt_pairer *pairer, const struct kt_cursor *record,
			     u64 fields[KT_FIELDS])
{
	u64 index = record->index;
	enum kt_pair_state state = pairer->states[index];

	for (int field = 0; field < KT_FIELDS; field++)
		fields[field] = record->block.fields[field] ? kt_field(record, field) : 0;
	if (pairer->callers[index])
		fields[state == KT_PAIR_DEFERRED ? KT_FIELD_TIME : KT_FIELD_CALLER] =
			pairer->callers[index];
	if (state == KT_PAIR_IN_PROGRESS)
		fields[KT_FIELD_TAG] |= KT_TAG_IN_PROGRESS;
	if (state != KT_PAIR_RETURNED && state != KT_PAIR_DEFERRED)
		return;
	fields[KT_FIELD_TAG] = (fields[KT_FIELD_TAG] & ~KT_TAG_OPEN) | KT_TAG_RETURNED;
	if (index + 1 == pairer->stop_call)
		fields[KT_FIELD_TAG] |= KT_TAG_STOP;
	fields[KT_FIELD_RETVAL] = pairer->values[index];
	fields[KT_FIELD_DURATION] = pairer->durations[index];
}

/* @fields come from kt_paired_fields(), so their data lies in the record's block. */
static struct kt_item_list kt_data_of_row(const struct kt_cursor *record,
					  const u64 fields[KT_FIELDS])
{
	return kt_data_at(&record->block.data, fields[KT_FIELD_DATA]);
}

static int kt_moved_compare(const void *left, const void *right)
{
	const struct kt_moved *a = left, *b = right;

	if (a->cpu != b->cpu)
		return KT_COMPARE(a->cpu, b->cpu);
	if (a->fields[KT_FIELD_TIME] != b->fields[KT_FIELD_TIME])
		return KT_COMPARE(a->fields[KT_FIELD_TIME], b->fields[KT_FIELD_TIME]);
	/* Of two calls that began in the same tick, the longer one is the outer one. */
	return KT_COMPARE(b->fields[KT_FIELD_DURATION], a->fields[KT_FIELD_DURATION]);
}

static int kt_collect_moved(struct kt_pairer *pairer, u32 fields)
{
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	int more;

	pairer->moved = kt_alloc_large(pairer->nr_deferred, sizeof(*pairer->moved));
	kt_merge_init(&merge, pairer->capture, fields);
	while ((more = kt_merge_next(&merge, &record)) > 0) {
		struct kt_moved *moved = &pairer->moved[pairer->nr_moved];

		if (pairer->states[record->index] != KT_PAIR_DEFERRED)
			continue;
		moved->cpu = KT_MIN(pairer->cpus[record->index], KT_MAX_CPUS - 1);
		kt_paired_fields(pairer, record, moved->fields);
		moved->fields[KT_FIELD_DATA] = kt_data_add(&pairer->data,
							   kt_data_of_row(record, moved->fields),
							   (struct kt_item_list){});
		pairer->nr_moved++;
	}
	qsort(pairer->moved, pairer->nr_moved, sizeof(*pairer->moved), kt_moved_compare);
	return more;
}

static void kt_flush_rows(struct kt_pairer *pairer, u32 cpu)
{
	if (pairer->block.count)
		kt_block_write(&pairer->block, cpu, &pairer->rewritten, &pairer->out);
	pairer->block.count = 0;
	pairer->block.data.count = 0;
}

static void kt_put_row(struct kt_pairer *pairer, u32 cpu, u64 fields[KT_FIELDS])
{
	struct kt_block *block = &pairer->block;

	fields[KT_FIELD_SEQ] = pairer->seq++;
	for (int field = 0; field < KT_FIELDS; field++) {
		if (block->fields[field])
			block->fields[field][block->count] = fields[field];
	}
	if (++block->count == pairer->capacity)
		kt_flush_rows(pairer, cpu);
}

/* Writes the deferred calls of @cpu that began by @until, and returns their number. */
static u64 kt_put_moved(struct kt_pairer *pairer, u32 cpu, u64 until)
{
	size_t first = pairer->next_moved;

	while (pairer->next_moved < pairer->nr_moved) {
		struct kt_moved *moved = &pairer->moved[pairer->next_moved];

		if (moved->cpu != cpu || moved->fields[KT_FIELD_TIME] > until)
			break;
		moved->fields[KT_FIELD_DATA] =
			kt_data_add(&pairer->block.data,
				    kt_data_at(&pairer->data, moved->fields[KT_FIELD_DATA]),
				    (struct kt_item_list){});
		kt_put_row(pairer, cpu, moved->fields);
		pairer->next_moved++;
	}
	return pairer->next_moved - first;
}

/* Rows are renumbered, so that SeqNum jumps only where records were lost. */
static int kt_rewrite_stream(struct kt_pairer *pairer, const struct kt_stream *stream, u32 fields)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	u64 row[KT_FIELDS], expected = 0, rows = 0;
	int more;

	pairer->seq = 0;
	kt_cursor_init(&cursor, pairer->capture, stream, fields);
	while ((more = kt_cursor_next(&cursor)) > 0) {
		pairer->seq += kt_field(&cursor, KT_FIELD_SEQ) - expected;
		expected = kt_field(&cursor, KT_FIELD_SEQ) + 1;
		if (!cursor.at)
			kt_progress("pairing returns", pairer->capture->nr_records + cursor.index,
				    2 * pairer->capture->nr_records);
		if (pairer->states[cursor.index] == KT_PAIR_DEFERRED ||
		    pairer->states[cursor.index] == KT_PAIR_JOINED)
			continue;
		rows += kt_put_moved(pairer, stream->cpu, cursor.time) + 1;
		kt_paired_fields(pairer, &cursor, row);
		if (pairer->data.count || row[KT_FIELD_DATA])
			row[KT_FIELD_DATA] = kt_data_add(
				&pairer->block.data, kt_data_of_row(&cursor, row),
				kt_data_at(&pairer->data, pairer->returned_data[cursor.index]));
		if (pairer->stub && pairer->states[cursor.index] == KT_PAIR_ENCLOSED)
			kt_restore_event_caller(&pairer->block.data, row[KT_FIELD_DATA],
						pairer->stub, pairer->values[cursor.index]);
		kt_put_row(pairer, stream->cpu, row);
	}
	rows += kt_put_moved(pairer, stream->cpu, KT_NEVER);
	kt_flush_rows(pairer, stream->cpu);
	kt_capture_cpu(pairer->capture, stream->cpu)->joined += stream->count - rows;
	return more;
}

static int kt_rewrite(struct kt_pairer *pairer, u32 fields)
{
	const struct kt_capture *capture = pairer->capture;
	int err = kt_output_open_scratch(&pairer->out, !(capture->origin.flags & KT_ORIGIN_DUMP));
	size_t next = 0;

	if (err)
		return err;
	kt_block_init(&pairer->block, fields, pairer->capacity);
	while (next < capture->streams.count || pairer->next_moved < pairer->nr_moved) {
		/* A deferred call may move to a CPU that has no stream. */
		struct kt_stream empty = { .cpu = KT_MAX_CPUS };

		if (pairer->next_moved < pairer->nr_moved)
			empty.cpu = pairer->moved[pairer->next_moved].cpu;
		if (next < capture->streams.count && capture->streams.items[next].cpu <= empty.cpu)
			err = kt_rewrite_stream(pairer, &capture->streams.items[next++], fields);
		else
			err = kt_rewrite_stream(pairer, &empty, fields);
		if (err)
			return err;
	}
	return kt_output_flush(&pairer->out);
}

int kt_capture_pair(struct kt_capture *capture)
{
	KT_CLEANUP(kt_pairer_destroy) struct kt_pairer pairer = { .capture = capture };
	u32 fields = MATCH_FIELDS | KT_FIELD(SEQ) | KT_FIELD(TIME);
	u64 count = capture->nr_records;
	int err;

	if (!(capture->origin.flags & KT_ORIGIN_UNPAIRED))
		return 0;
	kt_vec_for_each(chunk, &capture->chunks)
		fields |= chunk->header.fields & KT_ALL_FIELDS;
	pairer.capacity = kt_chunk_capacity(capture);
	pairer.states = kt_alloc_large(count, sizeof(*pairer.states));
	pairer.values = kt_alloc_large(count, sizeof(*pairer.values));
	pairer.durations = kt_alloc_large(count, sizeof(*pairer.durations));
	pairer.callers = kt_alloc_large(count, sizeof(*pairer.callers));
	pairer.cpus = kt_alloc_large(count, sizeof(*pairer.cpus));
	pairer.returned_data = kt_alloc_large(count, sizeof(*pairer.returned_data));
	kt_symbolizer_init(&pairer.symbolizer, capture->objects.items, capture->objects.count);

	err = kt_match(&pairer);
	if (!err && pairer.nr_deferred)
		err = kt_collect_moved(&pairer, fields);
	if (!err)
		err = kt_rewrite(&pairer, fields);
	kt_progress_end();
	if (err)
		return err;

	kt_capture_drop_records(capture);
	kt_vec_for_each(chunk, &pairer.rewritten.chunks)
		kt_vec_push(&capture->chunks, *chunk);
	capture->origin.flags &= ~KT_ORIGIN_UNPAIRED;
	err = kt_capture_adopt(capture, &pairer.out);
	if (err)
		return err;
	return kt_capture_index(capture);
}
