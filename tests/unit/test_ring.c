// SPDX-License-Identifier: GPL-2.0-only
/* The module's writer against the tools' reader. Signals stand in for NMIs. */
#include <pthread.h>
#include <signal.h>

#include "capture/cursor.h"
#include "kmod/ring/ring.h"
#include "sample.h"

#define RACE_ROUNDS 3000

static const u32 on = KT_STATE_ON;
static struct kt_ring ring;

/* Returns the ring's counts, after checking each record that it holds. */
static struct kt_cpu check_ring(void)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	u64 next = 0;

	sample_capture_init(&capture, &ring, 1);
	kt_merge_init(&merge, &capture, KT_ALL_FIELDS);
	while (kt_merge_next(&merge, &record) > 0) {
		u64 n = kt_field(record, KT_FIELD_SP);

		assert_int_equal(kt_field(record, KT_FIELD_FUNCTION),
				 SAMPLE_TEXT + n % 7 * SAMPLE_FUNCTION_SIZE);
		for (int i = 0; i < SAMPLE_ARGS; i++)
			assert_int_equal(kt_field(record, KT_FIELD_ARG + i), n + i);
		assert_true(kt_field(record, KT_FIELD_SEQ) >= next);
		assert_true(record->time >= record->previous_time);
		next = kt_field(record, KT_FIELD_SEQ) + 1;
	}
	assert_int_equal(capture.nr_records, capture.cpus.items->kept);
	return *capture.cpus.items;
}

static u64 calls_of(struct kt_cpu counts)
{
	return counts.kept + counts.overwritten + counts.unfinished + kt_cpu_dropped(&counts);
}

static void assert_rows(const char *wanted)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_AUTO_FREE char *rows = NULL;

	sample_capture_init(&capture, &ring, 1);
	rows = sample_report(&capture, "-j0 -JSeqNum%u -Jarg0%u");
	assert_string_equal(strstr(rows, "SeqNum arg0\n") + strlen("SeqNum arg0\n"), wanted);
}

static void any_size_keeps_the_newest(void **state)
{
	for (u32 capacity = 1; capacity < 40; capacity++) {
		sample_ring_init(&ring, capacity);
		for (u64 n = 1; n < 3ULL * capacity + 2; n++) {
			struct kt_cpu counts;

			assert_true(sample_write(&ring, n));
			counts = check_ring();
			assert_int_equal(counts.kept, KT_MIN(n, capacity));
			assert_int_equal(calls_of(counts), n);
		}
		sample_ring_destroy(&ring);
	}
}

static void nested_writer_never_takes_an_open_slot(void **state)
{
	struct kt_claim outer = {};

	sample_ring_init(&ring, 3);
	assert_true(kt_ring_claim(&ring, &outer, &on, sample_clock));
	for (u64 n = 1; n <= 4; n++)
		assert_int_equal(sample_write(&ring, n), n <= 2);
	assert_int_equal(check_ring().unfinished, 1);
	assert_rows("1 1\n2 2\n");

	sample_fill(outer.call, 0);
	kt_ring_commit(&outer, KT_RECORD_CALL);
	assert_rows("0 0\n1 1\n2 2\n");
	assert_true(sample_write(&ring, 5));
	assert_rows("1 1\n2 2\n5 5\n");
	assert_int_equal(check_ring().dropped[KT_DROP_LAPPED], 2);
	sample_ring_destroy(&ring);
}

static u64 interrupted_clock(void)
{
	static int interruptions;
	u64 time = sample_clock();

	if (interruptions++ < 2)
		sample_write(&ring, interruptions);
	return time;
}

static void time_rises_when_a_claim_is_interrupted(void **state)
{
	struct kt_claim claim = {};

	sample_ring_init(&ring, 8);
	assert_true(kt_ring_claim(&ring, &claim, &on, interrupted_clock));
	sample_fill(claim.call, 3);
	kt_ring_commit(&claim, KT_RECORD_CALL);
	assert_int_equal(check_ring().kept, 3);
	assert_rows("0 1\n1 2\n2 3\n");
	sample_ring_destroy(&ring);
}

static void limits(void **state)
{
	static const u32 frozen = KT_STATE_FROZEN;
	struct kt_claim claim;

	sample_ring_init(&ring, 3);
	ring.limit = 0;
	assert_false(sample_write(&ring, 0));
	ring.limit = ring.mask + 1;
	assert_false(kt_ring_claim(&ring, &claim, &frozen, sample_clock));
	assert_int_equal(calls_of(check_ring()), 0);

	for (u64 n = 0; n < 5; n++)
		sample_write(&ring, n);
	assert_int_equal(check_ring().dropped[KT_DROP_FULL], 2);
	assert_rows("0 0\n1 1\n2 2\n");
	ring.limit = KT_NEVER;
	sample_write(&ring, 5);
	assert_rows("1 1\n2 2\n5 5\n");
	sample_ring_destroy(&ring);
}

static u64 nested_calls;
static bool enough;

static void write_nested(int number)
{
	for (int i = 0; i < 100; i++)
		sample_write(&ring, nested_calls++ << 32);
}

static void *write_on(void *calls)
{
	u64 *count = calls;

	while (!__atomic_load_n(&enough, __ATOMIC_RELAXED))
		sample_write(&ring, (*count)++);
	return NULL;
}

static void reader_races_nested_writers(void **state)
{
	pthread_t writer;
	u64 calls = 0, seen = 0;

	sample_ring_init(&ring, 50);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = write_nested }, NULL);
	assert_int_equal(pthread_create(&writer, NULL, write_on, &calls), 0);
	for (int round = 0;
	     round < RACE_ROUNDS || !READ_ONCE(ring.dropped[KT_DROP_LAPPED]) || !seen; round++) {
		pthread_kill(writer, SIGUSR1);
		seen += check_ring().kept;
	}
	__atomic_store_n(&enough, true, __ATOMIC_RELAXED);
	pthread_join(writer, NULL);
	assert_int_equal(calls_of(check_ring()), calls + nested_calls);
	sample_ring_destroy(&ring);
}

static void snapshot_holds_still(void **state)
{
	struct kt_ring_image image;
	KT_AUTO_FREE u8 *copy = NULL;
	struct kt_ring_walk walk;
	u64 words[32];

	sample_ring_init(&ring, 5);
	for (u64 n = 0; n < 5; n++)
		sample_write(&ring, n);
	image = sample_image(&ring, 0);
	sample_write(&ring, 5);
	copy = kt_alloc(ring.capacity, ring.slot_size);
	walk = kt_ring_walk(&image);
	assert_false(kt_ring_copy_step(&walk, copy));
	for (u64 n = 6; n < 20; n++)
		sample_write(&ring, n);

	image.slots = copy;
	for (u64 pos = 0; pos < 5; pos++)
		assert_int_equal(kt_ring_copy(&image, pos, (void *)words),
				 pos ? KT_SLOT_WHOLE : KT_SLOT_OVERWRITTEN);
	sample_ring_destroy(&ring);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_size_keeps_the_newest),
		cmocka_unit_test(nested_writer_never_takes_an_open_slot),
		cmocka_unit_test(time_rises_when_a_claim_is_interrupted),
		cmocka_unit_test(limits),
		cmocka_unit_test(reader_races_nested_writers),
		cmocka_unit_test(snapshot_holds_still),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
