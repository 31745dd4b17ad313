// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/suggest.h"
#include "base/text.h"

#define MAX_COMPARED 64
#define MAX_DISTANCE 3

/* Returns the Levenshtein distance, ignoring case. */
static size_t kt_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t row[MAX_COMPARED + MAX_DISTANCE + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			bool same = tolower((u8)a[i - 1]) == tolower((u8)b[j - 1]);
			size_t changed = same ? diagonal : diagonal + 1;
			size_t shifted = KT_MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = KT_MIN(changed, shifted);
		}
	}
	return row[b_length];
}

struct kt_suggestions kt_suggestions_for(const char *wanted)
{
	return (struct kt_suggestions){
		.wanted = wanted,
		.distance = KT_MIN(strlen(wanted) / 4 + 1, MAX_DISTANCE),
	};
}

void kt_suggestions_add(struct kt_suggestions *best, const char *name, size_t distance)
{
	if (distance < best->distance) {
		best->distance = distance;
		best->count = 0;
	}
	for (size_t i = 0; i < best->count; i++) {
		if (!strcmp(best->names[i], name))
			return;
	}
	if (distance == best->distance && best->count < KT_MAX_SUGGESTIONS)
		best->names[best->count++] = name;
}

void kt_suggestions_consider(struct kt_suggestions *best, const char *name)
{
	size_t wanted = strlen(best->wanted), length = strcspn(name, ".");

	if (wanted > MAX_COMPARED || length > wanted + best->distance ||
	    wanted > length + best->distance)
		return;
	kt_suggestions_add(best, name, kt_edit_distance(best->wanted, wanted, name, length));
}

char *kt_suggestions_append(const struct kt_suggestions *best, char *advice)
{
	for (size_t i = 0; i < best->count; i++) {
		KT_AUTO_FREE char *before = advice;

		advice = kt_format("%s%s%s%s", before, i ? ", " : ". Did you mean ",
				   kt_escaped(best->names[i], -1).text,
				   i + 1 == best->count ? "?" : "");
	}
	return advice;
}
