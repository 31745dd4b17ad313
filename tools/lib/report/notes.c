// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "report/notes.h"

void kt_note(const struct kt_notes *notes, const char *format, ...)
{
	KT_AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = kt_check_alloc(NULL);
	va_end(args);
	if (notes->out)
		kt_output_printf(notes->out, "%s%s\n", notes->prefix, text);
	else if (notes->file)
		fprintf(notes->file, "%s\n", text);
	else if (notes->informs)
		kt_info("%s", text);
	else
		kt_warn("%s", text);
}

void kt_note_begin(struct kt_note_builder *line)
{
	line->file = kt_check_alloc(open_memstream(&line->text, &line->size));
}

void kt_note_end(struct kt_note_builder *line, const struct kt_notes *notes)
{
	fclose(line->file);
	if (line->size)
		kt_note(notes, "%s", line->text);
	free(line->text);
}
