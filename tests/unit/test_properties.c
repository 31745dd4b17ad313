// SPDX-License-Identifier: GPL-2.0-only
/* Checks random sequences of writes against a simple model. A failure prints its seed. */
#include "capture/cursor.h"
#include "capture/load.h"
#include "capture/save.h"
#include "sample.h"

#define SEEDS 150
#define MAX_NESTING 3
#define MAX_CPUS 4
#define UNKNOWN_TYPE KT_TAG_TYPE

enum outcome { WHOLE, OPEN, DROPPED };

/* A call, or else a record of another type and of any size. */
struct call {
	enum outcome outcome;
	bool is_other;
	u64 block; /* the number of the block that took it */
	u64 time;
	u64 fields[KT_FIELD_ARG + SAMPLE_ARGS];
};

/* A ring, and its model: every record that was offered to it since the last wipe. */
struct history {
	struct kt_ring ring;
	KT_VEC(struct call) calls;
	u64 blocks; /* how many were begun */
	u32 space; /* the bytes that are left in the last one */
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

static bool has_open_record(const struct history *history, u64 block)
{
	kt_vec_for_each(call, &history->calls) {
		if (call->outcome == OPEN && call->block == block)
			return true;
	}
	return false;
}

/*
 * Takes space in the model. A record is dropped if it needs a new block, and either a linear ring is
 * full or the block to be overwritten has an unfinished record.
 */
static bool take_space(struct history *history, u32 size)
{
	const struct kt_geometry *geometry = &history->ring.geometry;

	if (size > history->space) {
		history->space = 0;
		if (history->blocks >= geometry->nr_blocks &&
		    (history->ring.linear ||
		     has_open_record(history, history->blocks + 1 - geometry->nr_blocks)))
			return false;
		history->blocks++;
		history->space = geometry->block_size - KT_BLOCK_UNUSED_BYTES;
	}
	history->space -= size;
	return true;
}

static void fill_call(struct kt_call_record *record, struct call *call)
{
	u64 *fields = call->fields;

	for (size_t i = KT_FIELD_FUNCTION; i < ARRAY_SIZE(call->fields); i++)
		fields[i] = any_word();
	record->function = fields[KT_FIELD_FUNCTION];
	record->caller = fields[KT_FIELD_CALLER];
	record->sp = fields[KT_FIELD_SP];
	record->psr = fields[KT_FIELD_PSR];
	record->ids = (struct kt_record_ids){ fields[KT_FIELD_IDS], fields[KT_FIELD_IDS] >> 32 };
	record->preempt = fields[KT_FIELD_STATE];
	record->aux = fields[KT_FIELD_STATE] >> 32;
	memcpy(record->values, &fields[KT_FIELD_ARG], SAMPLE_ARGS * sizeof(u64));
}

/*
 * Writes a record, which others may interrupt. Returns false after a simulated crash, which
 * leaves the interrupted writers unfinished.
 */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static bool write_call(struct history *history, int nesting, bool may_crash)
{
	bool is_other = !random_below(3);
	u32 size = is_other ? kt_record_round(KT_MIN_RECORD_BYTES + random_below(4096)) :
			      SAMPLE_CALL_BYTES;
	bool taken = take_space(history, size);
	size_t number = history->calls.count;
	struct kt_claim claim = {};
	struct call *call;

	assert_int_equal(sample_claim(&history->ring, &claim,
				      is_other ? UNKNOWN_TYPE : KT_RECORD_CALL, size),
			 taken);
	kt_vec_push(&history->calls,
		    (struct call){ taken ? OPEN : DROPPED, is_other, history->blocks });
	if (!taken || !claim.record.header)
		return true;
	for (u64 left = nesting < MAX_NESTING && !random_below(12) ? random_below(20) : 0; left;
	     left--) {
		if (!write_call(history, nesting + 1, may_crash))
			return false;
	}
	if (may_crash && !random_below(200))
		return false;

	call = &history->calls.items[number];
	call->outcome = WHOLE;
	call->time = claim.record.header->time;
	if (is_other)
		memset(claim.record.header + 1, (u8)any_word(), size - KT_MIN_RECORD_BYTES);
	else
		fill_call(claim.record.call, call);
	kt_ring_commit(&history->ring, &claim);
	return true;
}

static void make_history(struct history *history, u32 capacity)
{
	struct kt_ring *ring = &history->ring;
	bool may_crash = !random_below(4);

	*history = (struct history){};
	sample_ring_init(ring, capacity);
	/* Fill the blocks and wipe the ring. These stale records must never be read. */
	for (u64 left = random_below(2) * random_below(400); left; left--)
		sample_write(ring, left);
	kt_ring_rewind(ring, &ring->geometry);
	ring->linear = !random_below(4);
	for (u64 left = random_below(capacity / 4 + 40); left && write_call(history, 0, may_crash);)
		left--;
}

static void check_record(const struct kt_cursor *cursor, const struct call *call, u64 number)
{
	assert_int_equal(kt_field(cursor, KT_FIELD_SEQ), number);
	assert_int_equal(cursor->time, call->time);
	assert_int_equal(kt_is_call(cursor), !call->is_other);
	for (size_t i = KT_FIELD_FUNCTION; i < ARRAY_SIZE(call->fields); i++)
		assert_int_equal(kt_field(cursor, i), call->fields[i]);
}

/*
 * Checks that the capture has the records of the newest blocks, with the right sequence
 * numbers, and that it counts all others.
 */
static void check_cpu(const struct kt_capture *capture, u32 cpu, const struct history *history)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	const struct kt_cpu *counts = &capture->cpus.items[cpu];
	u64 outcomes[DROPPED + 1] = {}, overwritten = 0;

	kt_vec_for_each(stream, &capture->streams) {
		if (stream->cpu == cpu)
			kt_cursor_init(&cursor, capture, stream, KT_ALL_FIELDS);
	}
	kt_vec_for_each(call, &history->calls) {
		if (call->outcome != DROPPED &&
		    call->block + history->ring.geometry.nr_blocks <= history->blocks) {
			overwritten++;
			continue;
		}
		outcomes[call->outcome]++;
		if (call->outcome != WHOLE)
			continue;
		assert_int_equal(kt_cursor_next(&cursor), 1);
		check_record(&cursor, call, call - history->calls.items);
	}
	assert_true(!cursor.stream || !kt_cursor_next(&cursor));
	assert_int_equal(counts->overwritten, overwritten);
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
		capacity = seed % 75 ? 1 + random_below(300) : 8 * KT_CHUNK_RECORDS;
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
