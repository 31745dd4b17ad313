// SPDX-License-Identifier: GPL-2.0-only
#include "capture/threads.h"

struct kt_numbered_thread {
	u64 born; /* 0 until one of its records has an entry */
	u64 last_time;
};

/* The answer for a CPU's previous record. It holds for that key until the time given. */
struct kt_last_thread {
	u64 key;
	u64 until;
	const struct kt_thread *entry;
	u32 number;
};

struct kt_thread kt_thread_of_task(const struct kt_task *task)
{
	struct kt_thread thread = {
		.since = task->since,
		.id = task->ids[0].tid,
		.tid = task->ids[0].tid,
		.pid = task->ids[0].pid,
		.former_id = task->former_tid,
		.born = task->born,
		.process = task->process,
		.until = KT_MAX(task->outdated, task->seen),
		.stack = task->stack,
		.stack_end = task->stack + task->stack_size,
	};

	memcpy(thread.comm, task->comm, sizeof(thread.comm));
	return thread;
}

static int kt_thread_compare(const void *left, const void *right)
{
	const struct kt_thread *a = left, *b = right;

	if (a->id != b->id)
		return KT_COMPARE(a->id, b->id);
	if (a->since != b->since)
		return KT_COMPARE(a->since, b->since);
	return KT_COMPARE(a->until, b->until);
}

/* A stream writes an entry again when its end becomes known. The last copy stands. */
static void kt_threads_drop_copies(struct kt_capture *capture)
{
	struct kt_thread *threads = capture->threads.items;
	size_t kept = 0;

	kt_vec_for_each(thread, &capture->threads) {
		if (kept && thread->born && threads[kept - 1].born == thread->born &&
		    threads[kept - 1].id == thread->id && threads[kept - 1].since == thread->since)
			kept--;
		threads[kept++] = *thread;
	}
	capture->threads.count = kept;
}

/* @renumbered is the first entry of a thread under the number that its leader had. */
static void kt_threads_note_swap(struct kt_capture *capture, const struct kt_thread *renumbered)
{
	const struct kt_thread *threads = capture->threads.items, *leader, *caller;

	leader = kt_capture_thread(capture, renumbered->id, renumbered->since - 1);
	caller = kt_capture_thread(capture, renumbered->former_id, renumbered->since - 1);
	if (!leader || !caller || caller->born != renumbered->born)
		return;
	*kt_map_at(&capture->swapped_entries, leader - threads) = caller - threads + 1;
	*kt_map_at(&capture->swapped_entries, caller - threads) = leader - threads + 1;
}

void kt_threads_index(struct kt_capture *capture)
{
	const struct kt_thread *threads = capture->threads.items;

	kt_vec_sort(&capture->threads, kt_thread_compare);
	kt_threads_drop_copies(capture);
	kt_map_destroy(&capture->last_entries);
	kt_map_destroy(&capture->swapped_entries);
	kt_vec_for_each(thread, &capture->threads) {
		u64 *last;

		if (!thread->born)
			continue;
		last = kt_map_at(&capture->last_entries, thread->born);
		if (!*last || threads[*last - 1].since <= thread->since)
			*last = thread - threads + 1;
		if (thread->former_id)
			kt_threads_note_swap(capture, thread);
	}
}

const struct kt_thread *kt_thread_swapped_with(const struct kt_capture *capture,
					       const struct kt_thread *thread)
{
	u64 other;

	if (!thread || !capture->swapped_entries.count)
		return NULL;
	other = kt_map_get(&capture->swapped_entries, thread - capture->threads.items);
	return other ? &capture->threads.items[other - 1] : NULL;
}

/*
 * The module hears of a swap only later in the execve(). Until then, we identify
 * the thread by the kernel stack that holds the record's stack pointer.
 */
const struct kt_thread *kt_record_thread(const struct kt_cursor *record)
{
	const struct kt_thread *thread =
		kt_capture_thread(record->capture, kt_field(record, KT_FIELD_IDS), record->time);
	const struct kt_thread *other = kt_thread_swapped_with(record->capture, thread);
	u64 sp;

	if (!other || kt_is_return(record))
		return thread;
	sp = kt_field(record, KT_FIELD_SP);
	return sp >= other->stack && sp < other->stack_end ? other : thread;
}

u64 kt_thread_end(const struct kt_capture *capture, const struct kt_thread *thread)
{
	u64 last = kt_map_get(&capture->last_entries, thread->born);

	if (!last)
		return KT_NEVER;
	return capture->threads.items[last - 1].until ?: KT_NEVER;
}

void kt_thread_numbers_destroy(struct kt_thread_numbers *numbers)
{
	kt_map_destroy(&numbers->by_birth);
	kt_map_destroy(&numbers->by_key);
	free(numbers->threads.items);
	free(numbers->lasts);
	*numbers = (struct kt_thread_numbers){};
}

u32 kt_thread_number_of(const struct kt_thread_numbers *numbers, const struct kt_thread *thread)
{
	return thread && thread->born ? kt_map_get(&numbers->by_birth, thread->born) : 0;
}

/*
 * A thread's oldest entries may have been evicted, so that its first records have none.
 * But where a known thread's entry is followed by none, the number may have been reused.
 */
static bool kt_may_be_same(const struct kt_numbered_thread *earlier, u64 born)
{
	return !earlier->born && earlier->last_time >= born;
}

static u32 kt_thread_number_find(struct kt_thread_numbers *numbers, u64 key,
				 const struct kt_thread *entry)
{
	u32 number = kt_thread_number_of(numbers, entry);
	u64 *by_key = kt_map_at(&numbers->by_key, key);
	u64 born = entry ? entry->born : 0;

	if (!number && *by_key && kt_may_be_same(&numbers->threads.items[*by_key - 1], born))
		number = *by_key;
	if (!number) {
		kt_vec_push(&numbers->threads, (struct kt_numbered_thread){});
		number = numbers->threads.count;
	}
	*by_key = number;
	if (born) {
		numbers->threads.items[number - 1].born = born;
		*kt_map_at(&numbers->by_birth, born) = number;
	}
	return number;
}

/* The time at which the cached entry for the record's number expires. 0 means: do not cache. */
static u64 kt_entry_holds_until(const struct kt_cursor *record, const struct kt_thread *entry)
{
	const struct kt_capture *capture = record->capture;
	const struct kt_thread *next;

	if (!entry)
		return kt_capture_thread(capture, kt_field(record, KT_FIELD_IDS), KT_NEVER) ?
			       0 :
			       KT_NEVER;
	if (kt_thread_swapped_with(capture, entry))
		return 0;
	next = entry + 1;
	if (next == capture->threads.items + capture->threads.count || next->id != entry->id)
		return KT_NEVER;
	return next->since;
}

u32 kt_thread_number(struct kt_thread_numbers *numbers, const struct kt_cursor *record,
		     const struct kt_thread **entry)
{
	const struct kt_capture *capture = record->capture;
	u64 key = kt_thread_key(record);
	struct kt_last_thread *last;

	if (!numbers->lasts)
		numbers->lasts = kt_alloc(capture->streams.count, sizeof(*numbers->lasts));
	last = &numbers->lasts[record->stream - capture->streams.items];
	if (last->key != key || record->time >= last->until) {
		last->key = key;
		last->entry = kt_record_thread(record);
		last->until = kt_entry_holds_until(record, last->entry);
		last->number = kt_thread_number_find(numbers, key, last->entry);
	}
	numbers->threads.items[last->number - 1].last_time = record->time;
	*entry = last->entry;
	return last->number;
}
