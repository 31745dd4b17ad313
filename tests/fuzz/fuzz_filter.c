// SPDX-License-Identifier: GPL-2.0-only
/* The input is one byte that selects the kind of report, and then the argument of -f. */
#include <ctype.h>

#include "fuzz.h"

#define MAX_OPERATORS 3

/*
 * regcomp() can take exponential time on nested repetitions and on runs of anchors. Such inputs
 * would only test the C library, so allow few operators and one small interval.
 */
static bool is_cheap_to_compile(const char *spec)
{
	bool after_brace = false;
	int operators = 0;

	for (const char *at = spec; *at; at++) {
		if (strchr("*+?{^$\\", *at))
			operators++;
		if (after_brace && (*at == '{' || (isdigit((u8)at[0]) && isdigit((u8)at[1]))))
			return false;
		if (*at == '{')
			after_brace = true;
	}
	return operators <= MAX_OPERATORS;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	KT_AUTO_FREE char *text = kt_copy(data, size);
	const char *spec = size ? text + 1 : text;

	fuzz_report_init(&report, *text);
	if (is_cheap_to_compile(spec) && !kt_table_add_filter(&report.table, spec))
		fuzz_print(&report, fuzz_sample());
	return 0;
}
