// SPDX-License-Identifier: GPL-2.0-only
#include "sample.h"
#include "table/sorter.h"
#include "table/table.h"

static bool get_cell(void *row, u32 is_text, struct kt_cell *cell)
{
	const struct kt_cell *given = row;

	*cell = (struct kt_cell){ .number = given->number };
	if (is_text)
		*cell = (struct kt_cell){ .text = given->text, .length = strlen(given->text) };
	return true;
}

static const struct kt_column columns[] = {
	{ "Number", "", KT_KIND_SIGNED, 4, get_cell },
	{ "Time", "", KT_KIND_MICRO, 8, get_cell },
	{ "Text", "", KT_KIND_TEXT, -6, get_cell, true },
	{ "End", "", KT_KIND_TEXT, 0, get_cell, true },
};

static void assert_shown(const char *spec, s64 number, const char *wanted)
{
	KT_AUTO_FREE char *line = kt_alloc(KT_OUTPUT_RESERVE, 1);
	struct kt_cell row = { .number = number, .text = "word" };
	struct kt_table table;

	kt_table_init(&table, columns, ARRAY_SIZE(columns));
	assert_int_equal(kt_table_show(&table, spec), 0);
	assert_int_equal(kt_table_show(&table, "end"), 0);
	kt_table_prepare(&table);
	*(kt_table_row(&table, &row, line) - strlen(" word\n")) = 0;
	assert_string_equal(line, wanted);
}

#define assert_as_printf(column, format, number, value)             \
	do {                                                        \
		KT_AUTO_FREE char *text = kt_format(format, value); \
		assert_shown(column format, number, text);          \
	} while (0)

static void formats_equal_printf(void **state)
{
	for (s64 n = -100000; n < 100000; n += 9973) {
		assert_as_printf("number", "%lld", n, n);
		assert_as_printf("1", "%-40lld", n, n);
		assert_as_printf("1", "%40lld", n, n);
		assert_as_printf("1", "%+09lld", n, n);
		assert_as_printf("1", "%#018llx", n, n);
		assert_as_printf("1", "%12.8llX", n, n);
		assert_as_printf("1", "%llo", n, n);
		assert_as_printf("TIME", "%12.3f", llabs(n), (double)llabs(n) / 1000);
		assert_as_printf("TIME", "%012.5f", llabs(n), (double)llabs(n) / 1000);
	}
	assert_as_printf("text", "%-11s", 0, "word");
	assert_as_printf("text", "%7.2s", 0, "word");
	assert_shown("number%d", 1LL << 40, "1099511627776");
	assert_shown("number%s", -1, "-1");
}

static void cells_at_the_edge_of_their_width_equal_printf(void **state)
{
	for (s64 power = 1; power <= 100000000000; power *= 10) {
		for (s64 n = power - 1; n <= power; n++) {
			KT_AUTO_FREE char *number = kt_format("%4lld", n);
			KT_AUTO_FREE char *negative = kt_format("%4lld", -n);
			KT_AUTO_FREE char *time = kt_format("%8.3f", (double)n / 1000);

			assert_shown("number", n, number);
			assert_shown("number", -n, negative);
			assert_shown("time", n, time);
		}
	}
}

static void unsafe_formats_are_refused(void **state)
{
	static const char *const specs[] = {
		"1%n",	"1%",	  "1%*d",    "1%2$d", "1%d%d",
		"1%dx", "1%999d", "1%.999d", "1%f",   "1%m",
		"3%d",	"3%S",	  "2%d",     "1% d",  "1%00000000000000000000000000000000001d",
		"5",	"0",	  "",	     "%d",
	};
	struct kt_table table;

	kt_table_init(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		assert_int_equal(kt_table_show(&table, specs[i]), -EINVAL);
}

static bool passes(const char *spec, const char *text)
{
	KT_CLEANUP(kt_table_destroy) struct kt_table table = {};
	struct kt_cell row = { .text = text };
	bool passed;

	kt_table_init(&table, columns, ARRAY_SIZE(columns));
	assert_int_equal(kt_table_add_filter(&table, spec), 0);
	passed = kt_table_passes(&table, &row);
	assert_int_equal(kt_table_passes(&table, &row), passed);
	return passed;
}

static void long_filters_and_back_references_are_refused(void **state)
{
	KT_AUTO_FREE char *longest = kt_format("text:v:%04096d", 0);
	KT_AUTO_FREE char *too_long = kt_format("%s0", longest);
	KT_CLEANUP(kt_table_destroy) struct kt_table table = {};

	kt_table_init(&table, columns, ARRAY_SIZE(columns));
	assert_true(passes(longest, "0"));
	assert_int_equal(kt_table_add_filter(&table, too_long), -EINVAL);
	assert_int_equal(kt_table_add_filter(&table, "text:w:(a)\\1"), -EINVAL);
	assert_false(passes("text::\\\\1", "1"));
}

static void filter_flags_work_as_in_grep(void **state)
{
	assert_true(passes("text::a:b", "xa:by"));
	assert_false(passes("text:v:a", "xa"));
	assert_false(passes("text::A", "a"));
	assert_true(passes("text:i:A", "a"));
	assert_true(passes("text:w:read", "read.isra"));
	assert_false(passes("text:w:read", "vfs_read"));
	assert_true(passes("text:x:a|b", "b"));
	assert_false(passes("text:x:a|b", "ab"));
	assert_true(passes("text:x:-", ""));
}

static void sorter_is_stable_across_runs(void **state)
{
	for (size_t budget = 64; budget < kt_sort_budget(); budget *= 32) {
		KT_CLEANUP(kt_sorter_destroy) struct kt_sorter sorter = { .budget = budget };
		KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
		const u32 count = KT_MIN(budget, 50000) + 500;
		KT_AUTO_FREE u32 *lines = NULL;
		size_t size;

		assert_int_equal(kt_output_open(&out, sample_path()), 0);
		for (u32 i = 0; i < count; i++) {
			const char key = (char)(sample_random() % 100);
			const u32 line = (u32)key << 24 | i;

			assert_int_equal(kt_sorter_add(&sorter, &key, 1, (const char *)&line,
						       sizeof(line)),
					 0);
		}
		assert_int_equal(kt_sorter_finish(&sorter, &out), 0);
		assert_int_equal(kt_output_commit(&out), 0);
		lines = (u32 *)sample_slurp(sample_path(), &size);
		assert_int_equal(size, count * sizeof(*lines));
		for (u32 i = 1; i < count; i++)
			assert_true(lines[i - 1] < lines[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_equal_printf),
		cmocka_unit_test(cells_at_the_edge_of_their_width_equal_printf),
		cmocka_unit_test(unsafe_formats_are_refused),
		cmocka_unit_test(filter_flags_work_as_in_grep),
		cmocka_unit_test(long_filters_and_back_references_are_refused),
		cmocka_unit_test(sorter_is_stable_across_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
