/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines of prose about a trace, which go to a report, to a file or to standard error. */
#ifndef KT_REPORT_NOTES_H
#define KT_REPORT_NOTES_H

#include "base/file.h"
#include "base/text.h"

/* A character array from a capture, as a string that is safe to print. */
#define KT_ESCAPED(array) kt_escaped(array, sizeof(array)).text

/* Where lines go: to @out, else to @file, else to standard error. */
struct kt_notes {
	struct kt_output *out;
	const char *prefix; /* for each line in @out */
	FILE *file;
	bool informs; /* on standard error, print the lines as INFO and not as warnings */
};

void kt_note(const struct kt_notes *notes, const char *format, ...) KT_PRINTF(2);

/* A note that is built in parts, by printing to @file. */
struct kt_note_builder {
	FILE *file;
	char *text;
	size_t size;
};

void kt_note_begin(struct kt_note_builder *line);
/* Emits the note, unless it is empty, and frees it. */
void kt_note_end(struct kt_note_builder *line, const struct kt_notes *notes);

#endif
