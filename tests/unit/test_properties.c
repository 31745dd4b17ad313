// SPDX-License-Identifier: GPL-2.0-only
/* Random histories against a plain model. A failure names its seed. */
#include "capture/cursor.h"
#include "kmod/ring.h"
#include "sample.h"

#define SEEDS 150
#define MAX_NESTING 3
#define MAX_CPUS 4

enum fate { WHOLE, OPEN, DROPPED };

struct call {
	enum fate fate;
	u64 words[sizeof(struct kt_record) / sizeof(u64) + SAMPLE_ARGS];
};

/* A ring, and beside it every call that has reached it since the last wipe. */
struct history {
	struct kt_ring ring;
	KT_VEC(struct call) calls;
	u64 slots_taken;
};

static u64 seed;

static u64 below(u64 limit)
{
	return sample_random() % limit;
}

/* Numbers of every size, and so the extremes too. */
static u64 any_word(void)
{
	u64 word = sample_random() >> below(64);

	return below(4) ? word : ~word;
}

/* The slot is taken if the call a lap before is still open. */
static bool must_drop(const struct history *history, bool linear)
{
	u64 back = 0;

	if (linear && history->slots_taken == history->ring.capacity)
		return true;
	for (size_t i = history->calls.count; i--;) {
		back += history->calls.items[i].fate != DROPPED;
		if (back == history->ring.capacity)
			return history->calls.items[i].fate == OPEN;
	}
	return false;
}

/* A crash is a writer that never goes on. Returns false after one. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static bool write_call(struct history *history, int nesting, bool may_crash)
{
	static const u32 on = KT_STATE_ON;
	bool dropped = must_drop(history, history->ring.limit != KT_NEVER);
	size_t number = history->calls.count;
	struct kt_claim claim = {};
	struct call *call;

	assert_int_equal(kt_ring_claim(&history->ring, &claim, &on, sample_clock), !dropped);
	kt_vec_push(&history->calls, (struct call){ dropped ? DROPPED : OPEN });
	if (dropped || !claim.record)
		return true;
	history->slots_taken++;
	for (u64 left = nesting < MAX_NESTING && !below(12) ? below(12) : 0; left; left--) {
		if (!write_call(history, nesting + 1, may_crash))
			return false;
	}
	if (may_crash && !below(200))
		return false;

	call = &history->calls.items[number];
	call->fate = WHOLE;
	call->words[1] = claim.record->time;
	for (size_t i = 2; i < ARRAY_SIZE(call->words); i++)
		((u64 *)claim.record)[i] = call->words[i] = any_word();
	kt_ring_commit(&claim, KT_RECORD_CALL);
	return true;
}

static void make_history(struct history *history, u32 capacity)
{
	struct kt_ring *ring = &history->ring;
	bool may_crash = !below(4);

	*history = (struct history){};
	sample_ring_init(ring, capacity);
	/* What a wipe leaves in the slots must never show. */
	for (u64 left = below(2) * below(2ULL * capacity); left; left--)
		sample_write(ring, left);
	ring->tail = ring->head;
	if (!below(4))
		ring->limit = ring->tail + ring->mask + 1;
	for (u64 left = below(3ULL * capacity); left && write_call(history, 0, may_crash);)
		left--;
}

static void check_record(const struct kt_cursor *cursor, const struct call *call, u64 number)
{
	assert_int_equal(kt_field(cursor, KT_FIELD_SEQ), number);
	assert_int_equal(cursor->time, call->words[1]);
	for (size_t i = 2; i < ARRAY_SIZE(call->words); i++)
		assert_int_equal(kt_field(cursor, KT_FIELD_FUNCTION + i - 2), call->words[i]);
}

/* The newest calls that took a slot are there, all else is counted, and the numbers are true. */
static void check_cpu(const struct kt_capture *capture, u32 cpu, const struct history *history)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	const struct kt_cpu *counts = &capture->cpus.items[cpu];
	u64 overwritten = history->slots_taken - KT_MIN(history->slots_taken, counts->capacity);
	u64 fates[DROPPED + 1] = {};

	kt_vec_for_each(stream, &capture->streams) {
		if (stream->cpu == cpu)
			kt_cursor_init(&cursor, capture, stream, KT_ALL_FIELDS);
	}
	assert_int_equal(counts->overwritten, overwritten);
	kt_vec_for_each(call, &history->calls) {
		if (call->fate != DROPPED && overwritten) {
			overwritten--;
			continue;
		}
		fates[call->fate]++;
		if (call->fate != WHOLE)
			continue;
		assert_int_equal(kt_cursor_next(&cursor), 1);
		check_record(&cursor, call, call - history->calls.items);
	}
	assert_true(!cursor.stream || !kt_cursor_next(&cursor));
	assert_int_equal(counts->kept, fates[WHOLE]);
	assert_int_equal(counts->unfinished, fates[OPEN]);
	assert_int_equal(kt_cpu_dropped(counts), fates[DROPPED]);
}

static void with_each_seed(void (*check)(const struct kt_capture *, const struct history *))
{
	for (seed = 1; seed <= SEEDS; seed++) {
		KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
		struct history histories[MAX_CPUS];
		struct kt_ring rings[MAX_CPUS];
		u32 cpus, capacity;

		sample_seed(seed);
		cpus = 1 + below(MAX_CPUS);
		capacity = seed % 75 ? 1 + below(40) : KT_CHUNK_RECORDS + below(3);
		for (u32 cpu = 0; cpu < cpus; cpu++) {
			make_history(&histories[cpu], capacity);
			rings[cpu] = histories[cpu].ring;
		}
		sample_capture_init(&capture, rings, cpus);
		check(&capture, histories);
		for (u32 cpu = 0; cpu < cpus; cpu++) {
			sample_ring_destroy(&rings[cpu]);
			free(histories[cpu].calls.items);
		}
	}
}

static void check_cpus(const struct kt_capture *capture, const struct history *histories)
{
	for (u32 cpu = 0; cpu < capture->system.nr_cpus; cpu++)
		check_cpu(capture, cpu, &histories[cpu]);
}

/* A copy of the copy must be the same file. */
static void check_saved(const struct kt_capture *capture, const struct history *histories)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture loaded = {};
	KT_AUTO_FREE char *before = NULL, *after = NULL, *file = NULL, *copy = NULL;
	size_t size, copy_size;

	assert_int_equal(kt_capture_save(capture, sample_path()), 0);
	file = sample_slurp(sample_path(), &size);
	assert_int_equal(kt_capture_load(&loaded, sample_path()), 0);
	check_cpus(&loaded, histories);
	before = sample_report(capture, "-AF");
	after = sample_report(&loaded, "-AF");
	assert_string_equal(before, after);

	assert_int_equal(kt_capture_save(&loaded, sample_path()), 0);
	copy = sample_slurp(sample_path(), &copy_size);
	assert_int_equal(size, copy_size);
	assert_memory_equal(file, copy, size);
}

static void ring_keeps_or_counts_each_call(void **state)
{
	with_each_seed(check_cpus);
}

static void capture_keeps_every_field(void **state)
{
	with_each_seed(check_saved);
}

static int name_seed(void **state)
{
	if (seed <= SEEDS)
		print_error("the seed was %llu\n", seed);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(ring_keeps_or_counts_each_call, name_seed),
		cmocka_unit_test_teardown(capture_keeps_every_field, name_seed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
