// SPDX-License-Identifier: GPL-2.0-only
/* Checks random sequences of writes against a simple model. A failure prints its seed. */
#include "capture/cursor.h"
#include "capture/load.h"
#include "capture/save.h"
#include "kmod/ring/ring.h"
#include "sample.h"

#define SEEDS 150
#define MAX_NESTING 3
#define MAX_CPUS 4

enum outcome { WHOLE, OPEN, DROPPED };

struct call {
	enum outcome outcome;
	u64 words[sizeof(struct kt_call_record) / sizeof(u64) + SAMPLE_ARGS];
};

/* A ring, and its model: every call that was offered to it since the last wipe. */
struct history {
	struct kt_ring ring;
	KT_VEC(struct call) calls;
	u64 slots_taken;
};

static u64 seed;

static u64 random_below(u64 limit)
{
	return sample_random() % limit;
}

/* Random numbers of every magnitude, so that the extremes occur too. */
static u64 any_word(void)
{
	u64 word = sample_random() >> random_below(64);

	return random_below(4) ? word : ~word;
}

/* A call is dropped if a linear ring is full, or if its slot's previous writer is unfinished. */
static bool must_drop(const struct history *history, bool linear)
{
	u64 back = 0;

	if (linear && history->slots_taken == history->ring.capacity)
		return true;
	for (size_t i = history->calls.count; i--;) {
		if (history->calls.items[i].outcome != DROPPED)
			back++;
		if (back == history->ring.capacity)
			return history->calls.items[i].outcome == OPEN;
	}
	return false;
}

/*
 * Writes a call, which others may interrupt. Returns false after a simulated crash, which
 * leaves the interrupted writers unfinished.
 */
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
	if (dropped || !claim.call)
		return true;
	history->slots_taken++;
	for (u64 left = nesting < MAX_NESTING && !random_below(12) ? random_below(12) : 0; left;
	     left--) {
		if (!write_call(history, nesting + 1, may_crash))
			return false;
	}
	if (may_crash && !random_below(200))
		return false;

	call = &history->calls.items[number];
	call->outcome = WHOLE;
	call->words[1] = claim.header->time;
	for (size_t i = 2; i < ARRAY_SIZE(call->words); i++)
		((u64 *)claim.call)[i] = call->words[i] = any_word();
	kt_ring_commit(&claim, KT_RECORD_CALL);
	return true;
}

static void make_history(struct history *history, u32 capacity)
{
	struct kt_ring *ring = &history->ring;
	bool may_crash = !random_below(4);

	*history = (struct history){};
	sample_ring_init(ring, capacity);
	/* Fill the slots and wipe the ring. These stale records must never be read. */
	for (u64 left = random_below(2) * random_below(2ULL * capacity); left; left--)
		sample_write(ring, left);
	ring->tail = ring->head;
	if (!random_below(4))
		ring->limit = ring->tail + ring->mask + 1;
	for (u64 left = random_below(3ULL * capacity); left && write_call(history, 0, may_crash);)
		left--;
}

static void check_record(const struct kt_cursor *cursor, const struct call *call, u64 number)
{
	assert_int_equal(kt_field(cursor, KT_FIELD_SEQ), number);
	assert_int_equal(cursor->time, call->words[1]);
	for (size_t i = 2; i < ARRAY_SIZE(call->words); i++)
		assert_int_equal(kt_field(cursor, KT_FIELD_FUNCTION + i - 2), call->words[i]);
}

/*
 * Checks that the capture has the newest calls that got a slot, with the right sequence
 * numbers, and that it counts all others.
 */
static void check_cpu(const struct kt_capture *capture, u32 cpu, const struct history *history)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	const struct kt_cpu *counts = &capture->cpus.items[cpu];
	u64 overwritten = history->slots_taken - KT_MIN(history->slots_taken, counts->capacity);
	u64 outcomes[DROPPED + 1] = {};

	kt_vec_for_each(stream, &capture->streams) {
		if (stream->cpu == cpu)
			kt_cursor_init(&cursor, capture, stream, KT_ALL_FIELDS);
	}
	assert_int_equal(counts->overwritten, overwritten);
	kt_vec_for_each(call, &history->calls) {
		if (call->outcome != DROPPED && overwritten) {
			overwritten--;
			continue;
		}
		outcomes[call->outcome]++;
		if (call->outcome != WHOLE)
			continue;
		assert_int_equal(kt_cursor_next(&cursor), 1);
		check_record(&cursor, call, call - history->calls.items);
	}
	assert_true(!cursor.stream || !kt_cursor_next(&cursor));
	assert_int_equal(counts->kept, outcomes[WHOLE]);
	assert_int_equal(counts->unfinished, outcomes[OPEN]);
	assert_int_equal(kt_cpu_dropped(counts), outcomes[DROPPED]);
}

static void with_each_seed(void (*check)(const struct kt_capture *, const struct history *))
{
	for (seed = 1; seed <= SEEDS; seed++) {
		KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
		struct history histories[MAX_CPUS];
		struct kt_ring rings[MAX_CPUS];
		u32 cpus, capacity;

		sample_seed(seed);
		cpus = 1 + random_below(MAX_CPUS);
		capacity = seed % 75 ? 1 + random_below(40) : KT_CHUNK_RECORDS + random_below(3);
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

/* The saved capture must give the same report, and saving it again the same file. */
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
