// SPDX-License-Identifier: GPL-2.0-only
#include "sample.h"
#include "symbols/symbolizer.h"

static struct kt_object *objects[3];
static struct kt_symbolizer symbolizer;

static void add(struct kt_object_builder *builder, u64 addr, u32 size, u32 flags, const char *name)
{
	kt_object_add(builder, (struct kt_symbol){ .addr = addr, .size = size, .flags = flags },
		      name);
}

static int set_up(void **state)
{
	struct kt_object_builder builder = {};

	add(&builder, 0x10, 8, KT_SYM_PERCPU, "per_cpu");
	add(&builder, 0x1000, 0x20, KT_SYM_TEXT, "first");
	add(&builder, 0x1000, 0x20, KT_SYM_TEXT, "alias");
	add(&builder, 0x1020, 0x20, KT_SYM_TEXT, "second");
	add(&builder, 0x1040, 0x20, KT_SYM_TEXT, "ret_from_fork");
	add(&builder, 0x1060, 0x20, KT_SYM_TEXT, "return_to_handler");
	add(&builder, 0x2000, 0x100, KT_SYM_UNSIZED, "data");
	objects[0] = kt_object_finish(&builder, &(struct kt_object){ .unload_time = KT_NEVER });

	add(&builder, 0x5000, 0x20, KT_SYM_TEXT, "old");
	add(&builder, 0x6000, 0x20, KT_SYM_TEXT | KT_SYM_INIT, "old_init");
	objects[1] = kt_object_finish(&builder, &(struct kt_object){ .load_time = 10,
								     .init_freed_time = 20,
								     .unload_time = 30 });
	add(&builder, 0x5000, 0x20, KT_SYM_TEXT, "new");
	objects[2] = kt_object_finish(&builder, &(struct kt_object){ .load_time = 40,
								     .unload_time = KT_NEVER });

	kt_symbolizer_init(&symbolizer, objects, ARRAY_SIZE(objects));
	return 0;
}

static int tear_down(void **state)
{
	kt_symbolizer_destroy(&symbolizer);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		free(objects[i]);
	return 0;
}

static const char *name_of(const struct kt_place *place)
{
	return place ? place->name : "-";
}

#define assert_name(addr, time, name) \
	assert_string_equal(name_of(kt_symbolize(&symbolizer, addr, time)), name)
#define assert_caller(addr, name) \
	assert_string_equal(name_of(kt_symbolize_return(&symbolizer, addr, 0)), name)

static void gaps_between_symbols_have_no_name(void **state)
{
	assert_name(0x10, 0, "-");
	assert_name(0xfff, 0, "-");
	assert_name(0x101f, 0, "first");
	assert_name(0x1080, 0, "-");
	assert_name(0x2000, 0, "data");
	assert_name(0x2008, 0, "-");
	assert_name(0x5020, 15, "-");
}

static void a_reused_address_resolves_by_time(void **state)
{
	for (int i = 0; i < 1000; i++) {
		u64 time = sample_random() % 50;
		const char *expected = "-";

		if (time >= 40)
			expected = "new";
		else if (time >= 10 && time < 30)
			expected = "old";
		assert_name(0x5004, time, expected);
		assert_name(0x6004, time, time >= 10 && time < 20 ? "old_init" : "-");
	}
}

static void return_addresses(void **state)
{
	assert_caller(0x1025, "second");
	assert_caller(0x1020, "first");
	assert_caller(0x1040, "ret_from_fork");
	assert_caller(0x1080, "return_to_handler");
	assert_caller(0x2001, "-");
	assert_int_equal(kt_symbolize_return(&symbolizer, 0x1060, 0)->entry, KT_RETURN_DIVERTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gaps_between_symbols_have_no_name),
		cmocka_unit_test(a_reused_address_resolves_by_time),
		cmocka_unit_test(return_addresses),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
