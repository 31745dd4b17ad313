/* SPDX-License-Identifier: GPL-2.0-only */
/* Row filters, which match the text of a cell against a regular expression. */
#ifndef KT_TABLE_FILTER_H
#define KT_TABLE_FILTER_H

#include <regex.h>

#include "table/columns.h"

struct kt_filter {
	const struct kt_slot *slot;
	regex_t *regex;
	bool invert;
	char *pattern;
	struct kt_cached_match *cache;
};

/* @spec is COLUMN:FLAGS:REGEX. */
int kt_table_add_filter(struct kt_table *table, const char *spec);
void kt_filter_destroy(struct kt_filter *filter);
/* Whether @row passes all of the table's filters. */
bool kt_table_passes(const struct kt_table *table, void *row);

#endif
