// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is one byte that selects the kind of report, and then arguments of -J, which are split
 * into words as KTRACEDUMP_OPTS is.
 */
#include "base/args.h"
#include "fuzz.h"

/* Whether @format is one of the formats that are allowed to reach printf(). */
static bool is_harmless(const char *format)
{
	static regex_t harmless;

	if (!harmless.re_nsub)
		assert(!regcomp(&harmless,
				"^(%\\+?#?(0[0-9]{1,3})?(\\.[0-9]{1,3})?(ll[diuxXo]|L[feg]|s))?$",
				REG_EXTENDED));
	return !regexec(&harmless, format, 0, NULL, 0);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	KT_CLEANUP(kt_words_destroy) struct kt_words words = {};
	KT_AUTO_FREE char *text = kt_copy(data, size);
	int err = kt_words_split(&words, size ? text + 1 : text, "the input");

	fuzz_report_init(&report, *text);
	for (size_t i = 1; !err && i < words.list.count; i++)
		err = kt_table_show(&report.table, words.list.items[i]);
	for (size_t i = 0; i < report.table.nr_slots; i++)
		assert(is_harmless(report.table.slots[i].format));
	if (!err)
		fuzz_print(&report, fuzz_sample());
	return 0;
}
