// SPDX-License-Identifier: GPL-2.0-only
#include "base/heap.h"
#include "base/spare.h"
#include "table/sorter.h"

#define READ_AHEAD (32 << 10)
#define PROGRESS_LINES 4096
#define MIN_BUDGET (1ULL << 20)
#define MAX_BUDGET (24ULL << 20)
#define BUDGET_SHARE 8 /* the budget is the spare memory divided by this */

struct kt_entry {
	u32 key_length;
	u32 line_length;
	char bytes[]; /* the key, then the line */
};

struct kt_sorted_run {
	u64 offset; /* of the first byte in the scratch file that has not been read */
	u64 end;
	KT_VEC(char) buffer;
	size_t at;
};

size_t kt_sort_budget(void)
{
	u64 share = kt_spare_memory() / BUDGET_SHARE;

	return KT_MIN(KT_MAX(share, MIN_BUDGET), MAX_BUDGET);
}

static size_t kt_entry_size(const struct kt_entry *entry)
{
	return (sizeof(*entry) + entry->key_length + entry->line_length + 3) & ~3UL;
}

static int kt_entry_compare(const struct kt_entry *a, const struct kt_entry *b)
{
	int order = memcmp(a->bytes, b->bytes, KT_MIN(a->key_length, b->key_length));

	if (order)
		return order;
	return KT_COMPARE(a->key_length, b->key_length);
}

static int kt_offset_compare(const void *left, const void *right, void *arena)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	int order = kt_entry_compare((void *)((char *)arena + a), (void *)((char *)arena + b));

	if (order)
		return order;
	return KT_COMPARE(a, b);
}

static void kt_sorter_drain(struct kt_sorter *sorter, struct kt_output *out, bool with_keys)
{
	if (sorter->entries.count)
		qsort_r(sorter->entries.items, sorter->entries.count, sizeof(u32),
			kt_offset_compare, sorter->arena.items);
	kt_vec_for_each(offset, &sorter->entries) {
		const struct kt_entry *entry = (void *)(sorter->arena.items + *offset);

		if (with_keys)
			kt_output_write(out, entry, kt_entry_size(entry));
		else
			kt_output_write(out, entry->bytes + entry->key_length, entry->line_length);
	}
	sorter->arena.count = 0;
	sorter->entries.count = 0;
}

static int kt_sorter_spill(struct kt_sorter *sorter)
{
	if (!sorter->run_ends.count) {
		int err = kt_output_open_scratch(&sorter->runs, false);

		if (err)
			return err;
	}
	kt_sorter_drain(sorter, &sorter->runs, true);
	kt_vec_push(&sorter->run_ends, kt_output_offset(&sorter->runs));
	return kt_output_flush(&sorter->runs);
}

int kt_sorter_add(struct kt_sorter *sorter, const char *key, u32 key_length, const char *line,
		  u32 line_length)
{
	const struct kt_entry header = { key_length, line_length };
	size_t size = kt_entry_size(&header), offset = sorter->arena.count;
	char *to = kt_vec_reserve(&sorter->arena, offset + size) + offset;

	memset(to + size - sizeof(u32), 0, sizeof(u32));
	to = mempcpy(to, &header, sizeof(header));
	memcpy(mempcpy(to, key, key_length), line, line_length);
	kt_vec_push(&sorter->entries, offset);
	sorter->arena.count += size;
	sorter->count++;
	if (sorter->arena.count < sorter->budget)
		return 0;
	return kt_sorter_spill(sorter);
}

static const struct kt_entry *kt_run_entry(const struct kt_sorted_run *run)
{
	return (const void *)(run->buffer.items + run->at);
}

/* Reads until the buffer holds a whole entry. Returns 1, or 0 at the run's end, or an error. */
static int kt_run_fill(struct kt_sorted_run *run, const struct kt_output *file)
{
	for (;;) {
		size_t left = run->buffer.count - run->at;
		size_t more = KT_MIN(run->end - run->offset, READ_AHEAD);
		int err;

		if (left >= sizeof(struct kt_entry) && left >= kt_entry_size(kt_run_entry(run)))
			return 1;
		if (!more)
			return 0;
		kt_vec_reserve(&run->buffer, left + more);
		memmove(run->buffer.items, run->buffer.items + run->at, left);
		err = kt_read_at(file->fd, run->buffer.items + left, more, run->offset, file->name);
		if (err)
			return err;
		run->at = 0;
		run->buffer.count = left + more;
		run->offset += more;
	}
}

static bool kt_run_before(const void *a, const void *b)
{
	int order = kt_entry_compare(kt_run_entry(a), kt_run_entry(b));

	if (order)
		return order < 0;
	/* The runs lie in one array in the order of writing, so this keeps the sort stable. */
	return a < b;
}

static int kt_sorter_merge(const struct kt_sorter *sorter, struct kt_sorted_run *runs,
			   struct kt_output *out)
{
	KT_AUTO_FREE void **items = kt_alloc(sorter->run_ends.count, sizeof(void *));
	struct kt_heap heap = { .items = items };
	int more = 0;

	for (size_t i = 0; more >= 0 && i < sorter->run_ends.count; i++) {
		runs[i].offset = i ? runs[i - 1].end : 0;
		runs[i].end = sorter->run_ends.items[i];
		more = kt_run_fill(&runs[i], &sorter->runs);
		if (more > 0)
			items[heap.count++] = &runs[i];
	}
	kt_heap_build(&heap, kt_run_before);

	for (u64 done = 1; more >= 0 && heap.count && !out->err; done++) {
		struct kt_sorted_run *run = items[0];
		const struct kt_entry *entry = kt_run_entry(run);

		kt_output_write(out, entry->bytes + entry->key_length, entry->line_length);
		run->at += kt_entry_size(entry);
		more = kt_run_fill(run, &sorter->runs);
		kt_heap_update(&heap, more <= 0, kt_run_before);
		if (!(done % PROGRESS_LINES) && !out->terminal)
			kt_progress("merging", done, sorter->count);
	}
	return more < 0 ? more : 0;
}

int kt_sorter_finish(struct kt_sorter *sorter, struct kt_output *out)
{
	struct kt_sorted_run *runs;
	int err;

	if (!sorter->run_ends.count) {
		kt_sorter_drain(sorter, out, false);
		return 0;
	}
	err = kt_sorter_spill(sorter);
	if (err)
		return err;
	runs = kt_alloc(sorter->run_ends.count, sizeof(*runs));
	err = kt_sorter_merge(sorter, runs, out);
	for (size_t i = 0; i < sorter->run_ends.count; i++)
		free(runs[i].buffer.items);
	free(runs);
	return err;
}

void kt_sorter_destroy(struct kt_sorter *sorter)
{
	free(sorter->arena.items);
	free(sorter->entries.items);
	free(sorter->run_ends.items);
	kt_output_destroy(&sorter->runs);
}
