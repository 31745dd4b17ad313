// SPDX-License-Identifier: GPL-2.0-only
#include "capture/chunk_kinds.h"
#include "capture/clock.h"
#include "capture/load.h"
#include "capture/save.h"
#include "capture/writer.h"
#include "sample.h"

#define CPUS 3

static void make_capture(struct kt_capture *capture, u32 records)
{
	struct kt_ring rings[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++)
		sample_ring_init(&rings[cpu], records);
	for (u64 n = 0; n < 2ULL * records; n++)
		sample_write(&rings[sample_random() % CPUS], n);
	sample_capture_init(capture, rings, CPUS);
	for (int cpu = 0; cpu < CPUS; cpu++)
		sample_ring_destroy(&rings[cpu]);
}

/* Returns the file's bytes, and the report of what was saved. */
static char *make_file(u32 records, size_t *size, char **report)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};

	make_capture(&capture, records);
	assert_int_equal(kt_capture_save(&capture, sample_path()), 0);
	*report = sample_report(&capture, "-A");
	return sample_slurp(sample_path(), size);
}

/* NULL after an error. */
static char *report_bytes(const char *bytes, size_t size)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	FILE *file = fopen(sample_path(), "we");

	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fclose(file);
	return kt_capture_load(&capture, sample_path()) ? NULL : sample_report(&capture, "-A");
}

static void saved_capture_gives_the_same_report(void **state)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture loaded = {};
	KT_AUTO_FREE char *before = NULL, *bytes = NULL, *after = NULL;
	size_t size;

	bytes = make_file(3 * KT_CHUNK_RECORDS, &size, &before);
	after = report_bytes(bytes, size);
	assert_string_equal(before, after);

	assert_int_equal(kt_capture_load(&loaded, sample_path()), 0);
	assert_int_equal(loaded.objects.items[0]->nr_symbols, 7 + 5);
	assert_int_equal(loaded.threads.count, 1);
}

static void every_truncation_is_noticed(void **state)
{
	KT_AUTO_FREE char *whole = NULL, *bytes = NULL;
	size_t size;

	bytes = make_file(4, &size, &whole);
	while (size--) {
		assert_null(report_bytes(bytes, size));
		assert_non_null(strstr(kt_error(), size ? "truncated" : "empty"));
	}
}

static void no_damaged_byte_changes_a_report(void **state)
{
	KT_AUTO_FREE char *whole = NULL, *bytes = NULL;
	size_t size, refused = 0;

	bytes = make_file(4, &size, &whole);
	for (size_t at = 0; at < size; at++) {
		KT_AUTO_FREE char *report = NULL;
		u8 flip = sample_random() | 1;

		((u8 *)bytes)[at] ^= flip;
		report = report_bytes(bytes, size);
		((u8 *)bytes)[at] ^= flip;
		if (report)
			assert_string_equal(report, whole);
		else
			refused++;
	}
	assert_true(refused > size * 9 / 10);
}

static char *report_with_unknown_chunk(const char *bytes, size_t size, u32 flags)
{
	struct kt_chunk chunks[2] = { { .kind = 1000, .flags = flags } };
	KT_AUTO_FREE char *longer = kt_alloc(size + sizeof(chunks), 1);

	size -= sizeof(*chunks);
	memcpy(&chunks[1], bytes + size, sizeof(*chunks));
	chunks[1].count++;
	for (int i = 0; i < 2; i++)
		chunks[i].check = kt_chunk_check(&chunks[i]);
	memcpy(mempcpy(longer, bytes, size), chunks, sizeof(chunks));
	return report_bytes(longer, size + sizeof(chunks));
}

static void unknown_chunk_is_skipped_only_if_optional(void **state)
{
	KT_AUTO_FREE char *whole = NULL, *bytes = NULL, *report = NULL;
	size_t size;

	bytes = make_file(4, &size, &whole);
	report = report_with_unknown_chunk(bytes, size, KT_CHUNK_OPTIONAL);
	assert_string_equal(report, whole);
	assert_null(report_with_unknown_chunk(bytes, size, 0));
	assert_non_null(strstr(kt_error(), "newer"));
}

static void every_chunk_kind_is_in_the_table(void **state)
{
	for (u32 kind = KT_CHUNK_END; kind < KT_CHUNK_KINDS; kind++)
		assert_int_not_equal(kt_chunk_content_of(kind), KT_CONTENT_UNKNOWN);
	assert_int_equal(kt_chunk_content_of(0), KT_CONTENT_UNKNOWN);
	assert_int_equal(kt_chunk_content_of(KT_CHUNK_KINDS), KT_CONTENT_UNKNOWN);
}

static void ranks_follow_time(void **state)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_AUTO_FREE char *rows = NULL;
	u64 count = 0;

	make_capture(&capture, 2 * KT_CHUNK_RECORDS);
	rows = sample_report(&capture, "-H -j0 -JZSeq -Jarg0");
	for (char *at = rows; at[0] && at[1]; count++) {
		u64 rank = strtoull(at, &at, 10);

		assert_int_equal(rank, strtoull(at, &at, 16));
	}
	assert_int_equal(count, 4 * KT_CHUNK_RECORDS);
}

static void clock_follows_the_pairs(void **state)
{
	struct kt_clock_pair pairs[] = { { 1000, 5000, 90000 },
					 { 3000, 6000, 91000 },
					 { 4000, 8000, 193000 } };
	struct kt_capture capture = { .trace.clock_hz = NSEC_PER_SEC, .pairs = { pairs, 3 } };
	struct kt_clock clock = { .capture = &capture };

	assert_int_equal(kt_clock_boot_ns(&clock, 2000), 5500);
	assert_int_equal(kt_clock_boot_ns(&clock, 3500), 7000);
	assert_int_equal(kt_clock_boot_ns(&clock, 900), 4900);
	assert_int_equal(kt_clock_boot_ns(&clock, 1000), 5000);
	assert_int_equal(kt_clock_utc_ns(&clock, 2000), 90500);
	assert_int_equal(kt_clock_utc_ns(&clock, 4100), 193100);
}

/*
 * Loads a file with @total bytes of tables, of which one part in @random_share is
 * incompressible. Each chunk replaces the previous one in memory, so the test needs little
 * of that.
 */
static int load_tables(size_t total, size_t random_share)
{
	const size_t each = 16 << 20;
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {}, loaded = {};
	KT_AUTO_FREE u64 *item = kt_alloc(each, 1);
	struct kt_writer writer = {};

	make_capture(&capture, 1);
	for (size_t i = 0; i < each / sizeof(*item) / random_share; i++)
		item[i] = sample_random();
	memcpy(item, &capture.system, sizeof(capture.system));
	assert_int_equal(kt_writer_open(&writer, sample_path()), 0);
	kt_writer_put_one(&writer, KT_CHUNK_TRACE, &capture.trace);
	for (size_t done = 0; done < total; done += each)
		kt_writer_put(&writer, KT_CHUNK_SYSTEM, 0, item, 1, each);
	kt_writer_put_end(&writer);
	assert_int_equal(kt_output_commit(&writer.out), 0);
	kt_output_destroy(&writer.out);
	return kt_capture_load(&loaded, sample_path());
}

static void tables_may_grow_with_the_file(void **state)
{
	assert_int_equal(load_tables(KT_MAX_TABLE_BYTES + (64 << 20), 32), 0);
	assert_int_equal(load_tables(KT_MAX_TABLE_BYTES + (64 << 20), 100000), -EINVAL);
}

static void semicolon_is_quoted_in_csv(void **state)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_AUTO_FREE char *csv = NULL;

	make_capture(&capture, 30);
	stpcpy(capture.threads.items[0].comm, "a;=1+1");
	csv = sample_report(&capture, "-H --format csv -j0 -JComm -fTID:x:1");
	assert_memory_equal(csv, "\"a;=1+1\"", strlen("\"a;=1+1\""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_capture_gives_the_same_report),
		cmocka_unit_test(every_truncation_is_noticed),
		cmocka_unit_test(no_damaged_byte_changes_a_report),
		cmocka_unit_test(unknown_chunk_is_skipped_only_if_optional),
		cmocka_unit_test(every_chunk_kind_is_in_the_table),
		cmocka_unit_test(tables_may_grow_with_the_file),
		cmocka_unit_test(semicolon_is_quoted_in_csv),
		cmocka_unit_test(ranks_follow_time),
		cmocka_unit_test(clock_follows_the_pairs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
