// SPDX-License-Identifier: GPL-2.0-only
#include "capture/load.h"
#include "capture/record_types.h"
#include "capture/save.h"
#include "capture/scrub.h"
#include "sample.h"

#define ENTRY_BYTES 48
#define PATCH_SITE_REACH 8 /* the most bytes from a function's entry to its patch site */

/* Counts the values that are not 0 in the registers after the last argument of a known prototype. */
static u64 count_stale_registers(const struct kt_capture *capture)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};
	u64 count = 0;

	kt_block_init(&block, KT_ALL_FIELDS, KT_CHUNK_RECORDS);
	kt_vec_for_each(chunk, &capture->chunks) {
		assert_int_equal(kt_block_read(&block, capture, chunk), 0);
		for (u32 i = 0; i < block.count; i++) {
			u64 type = block.fields[KT_FIELD_TAG][i] & KT_TAG_TYPE;
			u64 function = block.fields[KT_FIELD_FUNCTION][i];

			kt_vec_for_each(prototype, &capture->prototypes) {
				bool is_known = type == KT_RECORD_CALL && !prototype->flags;

				if (type == KT_RECORD_SYSCALL && prototype->nr_args)
					is_known = prototype->flags == KT_PROTOTYPE_SYSCALL;
				if (!is_known || function - prototype->addr > PATCH_SITE_REACH)
					continue;
				for (u32 n = prototype->nr_args; n < KT_MAX_ARGS; n++) {
					if (block.fields[KT_FIELD_ARG + n][i])
						count++;
				}
			}
		}
	}
	return count;
}

static void saving_clears_unused_registers_and_changes_no_report(void **state)
{
	static const char *const paths[] = { "tests/captures/x86-64-returns-v1.ktr",
					     "tests/captures/x86-64-data-v1.ktr",
					     "tests/captures/x86-64-syscalls-v1.ktr" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		KT_CLEANUP(kt_capture_destroy) struct kt_capture old = {};
		KT_CLEANUP(kt_capture_destroy) struct kt_capture saved = {};
		KT_AUTO_FREE char *before = NULL, *after = NULL;

		assert_int_equal(kt_capture_load(&old, paths[i]), 0);
		assert_int_equal(kt_capture_save(&old, sample_path()), 0);
		assert_int_equal(kt_capture_load(&saved, sample_path()), 0);
		assert_int_not_equal(count_stale_registers(&old), 0);
		assert_int_equal(count_stale_registers(&saved), 0);
		before = sample_report(&old, "-AH");
		after = sample_report(&saved, "-AH");
		assert_string_equal(before, after);
	}
}

/* Scrubs an entry whose stale bytes are "#", of an event that prints in this way. */
static void assert_scrubbed(const char *print, const char wanted[ENTRY_BYTES])
{
	static const char fields[] =
		"name: e\nID: 1\nformat:\n"
		"\tfield:unsigned short common_type; offset:0; size:2; signed:0;\n"
		"\tfield:int common_pid; offset:4; size:4; signed:1;\n\n"
		"\tfield:char name[6]; offset:8; size:6; signed:0;\n"
		"\tfield:u8 bytes[4]; offset:16; size:4; signed:0;\n"
		"\tfield:__data_loc char[] near; offset:20; size:4; signed:0;\n"
		"\tfield:__rel_loc char[] far; offset:24; size:4; signed:0;\n"
		"\tfield:__data_loc char[] wild; offset:28; size:4; signed:0;\n";
	static const char entry[ENTRY_BYTES] = "common..ab\0#####x\0yz\x20\0\x08\0\x0c\0\x08\0"
					       "\x28\0\xff\xffnear\0###far\0###";
	KT_AUTO_FREE char *payload = kt_format("s:e%c%s\nprint fmt: %s\n", 0, fields, print);
	KT_AUTO_FREE struct kt_item *item = kt_alloc(1, kt_item_size(ENTRY_BYTES));
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_CLEANUP(kt_scrubber_destroy) struct kt_scrubber scrubber = {};
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};

	*item = (struct kt_item){ .length = ENTRY_BYTES, .kind = KT_ITEM_ENTRY };
	memcpy(item->payload, entry, ENTRY_BYTES);
	kt_block_init(&block, KT_SCRUB_FIELDS, 1);
	block.count = 1;
	*block.fields[KT_FIELD_TAG] = KT_RECORD_EVENT;
	*block.fields[KT_FIELD_FUNCTION] =
		kt_descriptions_add(&capture.descriptions, NULL, KT_DESCRIBES_EVENT, payload,
				    sizeof("s:e") + strlen(payload + sizeof("s:e")));
	*block.fields[KT_FIELD_DATA] =
		kt_data_add(&block.data,
			    (struct kt_item_list){ (const u8 *)item, kt_item_size(ENTRY_BYTES) },
			    (struct kt_item_list){});

	kt_scrubber_init(&scrubber, &capture);
	assert_int_equal(kt_scrub_block(&scrubber, &block), KT_FIELD(DATA));
	assert_memory_equal(block.data.items + sizeof(*item), wanted, ENTRY_BYTES);
	assert_int_equal(kt_scrub_block(&scrubber, &block), 0);
}

static void padding_and_the_rest_of_strings_are_cleared(void **state)
{
	assert_scrubbed("\"%pM %% %.*s %s\", REC->bytes, 3, REC->name, __get_str(near)",
			"common..ab\0\0\0\0\0\0x\0yz\x20\0\x08\0\x0c\0\x08\0"
			"\x28\0\xff\xffnear\0\0\0\0far\0\0\0\0");
}

static void arrays_that_print_as_binary_stay(void **state)
{
	static const char *const prints[] = { "\"%pM\", REC->name",
					      "\"%s %6ph\", REC->name, REC->name",
					      "\"%s\", __print_hex(REC->name, 6)" };

	for (size_t i = 0; i < ARRAY_SIZE(prints); i++)
		assert_scrubbed(prints[i], "common..ab\0###\0\0x\0yz\x20\0\x08\0\x0c\0\x08\0"
					   "\x28\0\xff\xffnear\0\0\0\0far\0\0\0\0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saving_clears_unused_registers_and_changes_no_report),
		cmocka_unit_test(padding_and_the_rest_of_strings_are_cleared),
		cmocka_unit_test(arrays_that_print_as_binary_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
