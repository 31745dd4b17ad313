// SPDX-License-Identifier: GPL-2.0-only
/*
 * A return is a record of its own, perhaps on another CPU than its call. This
 * rewrites a capture so that each call's row has its return. It also puts held
 * calls where they began, and finds the callers that return hooks have hidden.
 */
#include <unistd.h>

#include "base/large.h"
#include "capture/threads.h"
#include "symbols/symbolizer.h"

/* Far more than a kernel stack holds. Calls whose return was lost fill it. */
#define MAX_OPEN 1024
#define MATCH_FIELDS                                                                            \
	(KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | KT_FIELD(SP) | KT_FIELD(IDS) | \
	 KT_RETURN_FIELDS)

enum kt_fate { KT_STAYS, KT_AWAITED, KT_RETURNED, KT_MOVES, KT_JOINED };

struct kt_open {
	u64 time; /* 0 for a held call, whose own time is that of its return */
	u64 sp;
	u64 caller;
	u32 index;
	bool owes_return; /* if none comes, it is still running */
};

struct kt_opens {
	KT_VEC(struct kt_open) calls;
};

struct kt_moved {
	u64 fields[KT_FIELDS];
	u32 cpu;
};

struct kt_pairer {
	struct kt_capture *capture;
	struct kt_symbolizer symbolizer;
	struct kt_thread_numbers thread_numbers;
	KT_VEC(struct kt_opens) threads;
	struct kt_moved *moved;
	u64 stopper; /* the call whose return ended the trace, plus 1 */
	u64 whole_from; /* no return of a later call is lost */
	size_t nr_moves;
	size_t nr_moved; /* those of them that have been collected */
	size_t next_moved;

	/* By a record's index. Pages that are never written take no memory. */
	u8 *fates;
	u64 *values;
	u64 *durations;
	u64 *callers;
	u32 *cpus;

	struct kt_capture fresh; /* only collects the new chunks */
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
	kt_free_large(pairer->fates);
	kt_free_large(pairer->values);
	kt_free_large(pairer->durations);
	kt_free_large(pairer->callers);
	kt_free_large(pairer->cpus);
	free(pairer->fresh.chunks.items);
	kt_thread_numbers_destroy(&pairer->thread_numbers);
	kt_symbolizer_destroy(&pairer->symbolizer);
	kt_output_destroy(&pairer->out);
	kt_block_destroy(&pairer->block);
}

static struct kt_opens *kt_opens_of(struct kt_pairer *pairer, const struct kt_cursor *record,
				    const struct kt_thread **thread)
{
	u32 number = kt_thread_number(&pairer->thread_numbers, record, thread);

	if (number > pairer->threads.count)
		kt_vec_push(&pairer->threads, (struct kt_opens){});
	return &pairer->threads.items[number - 1];
}

static bool kt_is_diverted(const struct kt_pairer *pairer, u64 caller, u64 time)
{
	const struct kt_place *place = kt_symbolize(&pairer->symbolizer, caller, time);

	return place && place->entry == KT_RETURN_DIVERTED;
}

static bool kt_owes_return(const struct kt_capture *capture, const struct kt_cursor *record,
			   const struct kt_thread *thread)
{
	u64 tag = kt_field(record, KT_FIELD_TAG);
	u32 tid = kt_field(record, KT_FIELD_IDS);

	if (tag & KT_TAG_HELD)
		return false;
	/* The module counts what kretprobes have missed when it takes a pair of clocks. */
	if (capture->origin.flags & KT_ORIGIN_DUMP && tag & KT_TAG_KPROBE &&
	    (!capture->pairs.count ||
	     record->time > capture->pairs.items[capture->pairs.count - 1].ticks))
		return false;
	/* An idle task drops its stack when its CPU powers down. */
	if (!tid)
		return kt_context_of(record) != KT_IN_TASK;
	if (thread && thread->born)
		return true;
	/* The call may have been its thread's exit, and the number another's since. */
	if (capture->trace.lost_tasks && (!thread || !thread->comm[0]))
		return false;
	return thread == kt_capture_thread(capture, tid, KT_NEVER);
}

static void kt_match_call(struct kt_pairer *pairer, const struct kt_cursor *record)
{
	u64 tag = kt_field(record, KT_FIELD_TAG);
	struct kt_open call = {
		.time = tag & KT_TAG_HELD ? 0 : record->time,
		.sp = kt_field(record, KT_FIELD_SP),
		.caller = kt_field(record, KT_FIELD_CALLER),
		.index = record->index,
	};
	bool diverted = kt_is_diverted(pairer, call.caller, record->time);
	const struct kt_thread *thread;
	struct kt_opens *open;

	if (!diverted && !(tag & KT_TAG_OPEN))
		return;
	open = kt_opens_of(pairer, record, &thread);
	/* A tail call finds the stack as the call before it did, but for the hook's mark. */
	if (diverted && open->calls.count &&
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
	call.owes_return = kt_owes_return(pairer->capture, record, thread);
	kt_vec_push(&open->calls, call);
}

/* How many of the thread's open calls there are up to the one that began then, or 0. */
static size_t kt_find_open(const struct kt_opens *open, u64 start)
{
	size_t at = open->calls.count;

	while (at && open->calls.items[at - 1].time != start)
		at--;
	return at;
}

/* A return has no stack pointer, so during an execve() it may be either thread's. */
static struct kt_opens *kt_opens_of_return(struct kt_pairer *pairer, const struct kt_cursor *record,
					   u64 start)
{
	const struct kt_thread *thread;
	struct kt_opens *open = kt_opens_of(pairer, record, &thread);
	u32 other = kt_thread_number_of(&pairer->thread_numbers,
					kt_thread_swapped_with(pairer->capture, thread));

	if (other && !kt_find_open(open, start))
		return &pairer->threads.items[other - 1];
	return open;
}

/* A thread's calls nest, so those above the one that returns have lost theirs. */
static void kt_match_return(struct kt_pairer *pairer, const struct kt_cursor *record)
{
	bool held = kt_field(record, KT_FIELD_TAG) & KT_TAG_HELD;
	u64 duration = kt_field(record, KT_FIELD_DURATION);
	u64 start = held ? 0 : kt_field(record, KT_FIELD_SP);
	struct kt_opens *open = kt_opens_of_return(pairer, record, start);
	size_t at = kt_find_open(open, start);
	const struct kt_open *call;

	/* A call or a return is missing, though no count says so. */
	if (!held && (!at || at < open->calls.count) && start >= pairer->whole_from)
		pairer->whole_from = KT_NEVER;
	if (!at)
		return;
	open->calls.count = at - 1;
	call = &open->calls.items[at - 1];

	pairer->fates[record->index] = KT_JOINED;
	pairer->fates[call->index] = held ? KT_MOVES : KT_RETURNED;
	pairer->values[call->index] = kt_field(record, KT_FIELD_RETVAL);
	pairer->durations[call->index] = duration;
	if (kt_field(record, KT_FIELD_TAG) & KT_TAG_STOP)
		pairer->stopper = call->index + 1ULL;
	if (kt_is_diverted(pairer, call->caller, record->time))
		pairer->callers[call->index] = kt_field(record, KT_FIELD_CALLER);
	if (held) {
		pairer->callers[call->index] = kt_field(record, KT_FIELD_SP);
		pairer->cpus[call->index] = kt_field(record, KT_FIELD_STATE) >> 32;
		pairer->nr_moves++;
	}
}

static u64 kt_first_time(const struct kt_capture *capture, u32 cpu)
{
	kt_vec_for_each(chunk, &capture->chunks) {
		if (chunk->header.cpu == cpu)
			return chunk->header.first_time;
	}
	return KT_NEVER;
}

/* A call may return on any CPU, so each must have been recording. */
u64 kt_capture_returns_from(const struct kt_capture *capture)
{
	const struct kt_cpu total = kt_capture_totals(capture);
	const struct kt_trace *trace = &capture->trace;
	u64 from = capture->gaps.count ? capture->gaps.items[capture->gaps.count - 1].time : 0;

	if (total.missing || total.unfinished || kt_cpu_dropped(&total) || trace->return_misses ||
	    trace->starts != 1 || capture->origin.flags & KT_ORIGIN_CUT || capture->damage)
		return KT_NEVER;
	for (size_t i = 0; i < ARRAY_SIZE(trace->settings.cpus); i++) {
		if (trace->settings.cpus[i])
			return KT_NEVER;
	}
	kt_vec_for_each(cpu, &capture->cpus) {
		if (cpu->overwritten)
			from = KT_MAX(from, kt_first_time(capture, cpu->cpu));
	}
	return from;
}

/* The calls that are left over were still running when the trace ended. */
static void kt_mark_awaited(struct kt_pairer *pairer)
{
	kt_vec_for_each(thread, &pairer->threads) {
		kt_vec_for_each(call, &thread->calls) {
			if (call->owes_return && call->time >= pairer->whole_from)
				pairer->fates[call->index] = KT_AWAITED;
		}
	}
}

static int kt_match(struct kt_pairer *pairer)
{
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	u64 done = 0;
	int more;

	kt_merge_init(&merge, pairer->capture, MATCH_FIELDS | KT_FIELD(STATE));
	pairer->whole_from = kt_capture_returns_from(pairer->capture);
	while ((more = kt_merge_next(&merge, &record)) > 0) {
		if (kt_is_return(record))
			kt_match_return(pairer, record);
		else if (!kt_is_trap(record))
			kt_match_call(pairer, record);
		if (!(++done % KT_CHUNK_RECORDS))
			kt_progress("pairing returns", done, 2 * pairer->capture->nr_records);
	}
	kt_mark_awaited(pairer);
	return more;
}

/* A moving call's entry in "callers" is the time at which it began. */
static void kt_take_fields(const struct kt_pairer *pairer, const struct kt_cursor *record,
			   u64 fields[KT_FIELDS])
{
	u64 index = record->index;
	enum kt_fate fate = pairer->fates[index];

	for (int field = 0; field < KT_FIELDS; field++)
		fields[field] = record->block.fields[field] ? kt_field(record, field) : 0;
	if (pairer->callers[index])
		fields[fate == KT_MOVES ? KT_FIELD_TIME : KT_FIELD_CALLER] = pairer->callers[index];
	if (fate == KT_AWAITED)
		fields[KT_FIELD_TAG] |= KT_TAG_AWAITED;
	if (fate < KT_RETURNED)
		return;
	fields[KT_FIELD_TAG] = (fields[KT_FIELD_TAG] & ~KT_TAG_OPEN) | KT_TAG_RETURNED;
	if (index + 1 == pairer->stopper)
		fields[KT_FIELD_TAG] |= KT_TAG_STOP;
	fields[KT_FIELD_RETVAL] = pairer->values[index];
	fields[KT_FIELD_DURATION] = pairer->durations[index];
}

static int kt_moved_compare(const void *left, const void *right)
{
	const struct kt_moved *a = left, *b = right;

	/* Of two that began in one tick, the outer lasted longer. */
	return KT_COMPARE(a->cpu, b->cpu)					      ?:
		       KT_COMPARE(a->fields[KT_FIELD_TIME], b->fields[KT_FIELD_TIME]) ?:
		       KT_COMPARE(b->fields[KT_FIELD_DURATION], a->fields[KT_FIELD_DURATION]);
}

static int kt_collect_moved(struct kt_pairer *pairer, u32 fields)
{
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	int more;

	pairer->moved = kt_alloc_large(pairer->nr_moves, sizeof(*pairer->moved));
	kt_merge_init(&merge, pairer->capture, fields);
	while ((more = kt_merge_next(&merge, &record)) > 0) {
		struct kt_moved *moved = &pairer->moved[pairer->nr_moved];

		if (pairer->fates[record->index] != KT_MOVES)
			continue;
		moved->cpu = KT_MIN(pairer->cpus[record->index], KT_MAX_CPUS - 1);
		kt_take_fields(pairer, record, moved->fields);
		pairer->nr_moved++;
	}
	qsort(pairer->moved, pairer->nr_moved, sizeof(*pairer->moved), kt_moved_compare);
	return more;
}

static void kt_flush_rows(struct kt_pairer *pairer, u32 cpu)
{
	if (pairer->block.count)
		kt_block_write(&pairer->block, cpu, &pairer->fresh, &pairer->out);
	pairer->block.count = 0;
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

static u64 kt_put_moved(struct kt_pairer *pairer, u32 cpu, u64 until)
{
	size_t first = pairer->next_moved;

	while (pairer->next_moved < pairer->nr_moved) {
		struct kt_moved *moved = &pairer->moved[pairer->next_moved];

		if (moved->cpu != cpu || moved->fields[KT_FIELD_TIME] > until)
			break;
		kt_put_row(pairer, cpu, moved->fields);
		pairer->next_moved++;
	}
	return pairer->next_moved - first;
}

/* Rows are numbered anew, so that only a loss makes SeqNum jump. */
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
		if (pairer->fates[cursor.index] >= KT_MOVES)
			continue;
		rows += kt_put_moved(pairer, stream->cpu, cursor.time) + 1;
		kt_take_fields(pairer, &cursor, row);
		kt_put_row(pairer, stream->cpu, row);
	}
	rows += kt_put_moved(pairer, stream->cpu, KT_NEVER);
	kt_flush_rows(pairer, stream->cpu);
	kt_capture_cpu(pairer->capture, stream->cpu)->joined += (s64)(stream->count - rows);
	return more;
}

static int kt_rewrite(struct kt_pairer *pairer, u32 fields)
{
	const struct kt_capture *capture = pairer->capture;
	int err = 0;

	kt_block_init(&pairer->block, fields, pairer->capacity);
	for (size_t i = 0;
	     !err && (i < capture->streams.count || pairer->next_moved < pairer->nr_moved);) {
		/* Held calls may be all that a CPU has. */
		struct kt_stream bare = { .cpu = KT_MAX_CPUS };

		if (pairer->next_moved < pairer->nr_moved)
			bare.cpu = pairer->moved[pairer->next_moved].cpu;
		if (i < capture->streams.count && capture->streams.items[i].cpu <= bare.cpu)
			err = kt_rewrite_stream(pairer, &capture->streams.items[i++], fields);
		else
			err = kt_rewrite_stream(pairer, &bare, fields);
	}
	return err ?: kt_output_flush(&pairer->out);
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
	pairer.fates = kt_alloc_large(count, sizeof(*pairer.fates));
	pairer.values = kt_alloc_large(count, sizeof(*pairer.values));
	pairer.durations = kt_alloc_large(count, sizeof(*pairer.durations));
	pairer.callers = kt_alloc_large(count, sizeof(*pairer.callers));
	pairer.cpus = kt_alloc_large(count, sizeof(*pairer.cpus));
	kt_symbolizer_init(&pairer.symbolizer, capture->objects.items, capture->objects.count);

	err = kt_match(&pairer);
	if (!err && pairer.nr_moves)
		err = kt_collect_moved(&pairer, fields);
	err = err ?:
		      kt_output_open_scratch(&pairer.out, !(capture->origin.flags & KT_ORIGIN_DUMP)) ?:
		      kt_rewrite(&pairer, fields);
	kt_progress_end();
	if (err)
		return err;

	kt_capture_drop_records(capture);
	kt_vec_for_each(chunk, &pairer.fresh.chunks)
		kt_vec_push(&capture->chunks, *chunk);
	capture->origin.flags &= ~KT_ORIGIN_UNPAIRED;
	return kt_capture_adopt(capture, &pairer.out) ?: kt_capture_index(capture);
}
