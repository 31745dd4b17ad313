/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the names that are nearest to one that the user has mistyped. */
#ifndef KT_BASE_SUGGEST_H
#define KT_BASE_SUGGEST_H

#include "base/base.h"

#define KT_MAX_SUGGESTIONS 3

/* The candidates seen so far that have the smallest edit distance from the wanted name. */
struct kt_suggestions {
	const char *wanted;
	size_t distance;
	size_t count;
	const char *names[KT_MAX_SUGGESTIONS];
};

struct kt_suggestions kt_suggestions_for(const char *wanted);
/* @name must outlast @best. Its part from a dot on does not count. */
void kt_suggestions_consider(struct kt_suggestions *best, const char *name);
/* The same, for a name whose distance the caller knows. */
void kt_suggestions_add(struct kt_suggestions *best, const char *name, size_t distance);
/* Returns @advice with the suggestions appended. Takes ownership of @advice. */
char *kt_suggestions_append(const struct kt_suggestions *best, char *advice);

#endif
