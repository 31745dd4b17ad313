// SPDX-License-Identifier: GPL-2.0-only
#include "report/timeline.h"

#define ELLIPSIS "..."
/* These limits leave space for some arguments within KT_MAX_TEXT. */
#define MAX_NAME 160
#define MAX_RESULT 160

enum { SECONDS, CPU, TASK, SY_MSK, USEC, CALL, TIMELINE_COLUMNS };

/* Writes at most @limit bytes of what one of kt_record_columns shows, without escapes. */
static char *kt_put_column(char *to, struct kt_row *row, enum kt_column_id id, size_t limit)
{
	const struct kt_column *column = &kt_record_columns[id];
	char scratch[KT_MAX_TEXT];
	struct kt_cell cell = { .scratch = scratch };

	if (!column->get(row, column->param, &cell))
		return to;
	if (cell.text)
		return mempcpy(to, cell.text, KT_MIN(cell.length, limit));
	if (column->kind == KT_KIND_SIGNED)
		return kt_put_signed(to, (s64)cell.number);
	return kt_put_hex(to, cell.number);
}

static bool kt_get_seconds(void *data, u32 param, struct kt_cell *cell)
{
	struct kt_row *row = data;
	u64 ns = kt_clock_boot_ns(&row->clock, row->record->time);

	if (!*row->first_ns)
		*row->first_ns = ns;
	/* Under --follow, a deferred call is printed when it returns, and so may be earlier. */
	if (ns < *row->first_ns) {
		char *end = kt_put_fixed(stpcpy(cell->scratch, "-"), (*row->first_ns - ns) / 1000,
					 6);

		return kt_cell_text(cell, cell->scratch, end - cell->scratch, true);
	}
	return kt_cell_number(cell, ns - *row->first_ns);
}

static bool kt_get_task(void *data, u32 param, struct kt_cell *cell)
{
	struct kt_row *row = data;
	char *end = kt_put_column(cell->scratch, row, KT_COL_COMM, MAX_NAME), *number;

	/* The name of an idle task ends in its CPU already. */
	if (kt_field(row->record, KT_FIELD_IDS)) {
		if (end == cell->scratch)
			*end++ = '-';
		number = stpcpy(end, "/");
		end = kt_put_column(number, row, KT_COL_TID, MAX_NAME);
		if (end == number)
			*end++ = '-';
	}
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, false);
}

/* Writes the arguments with a space after each comma, and stops short of @limit. */
static char *kt_put_spaced_args(char *to, const char *limit, struct kt_row *row)
{
	char args[KT_MAX_TEXT];
	const char *end = kt_put_column(args, row, KT_COL_ARGS, sizeof(args));

	for (const char *at = args; at < end; at++) {
		if (to + strlen(", " ELLIPSIS) > limit)
			return stpcpy(to, ELLIPSIS);
		*to++ = *at;
		if (*at == ',')
			*to++ = ' ';
	}
	return to;
}

/*
 * A call whose return is not in its row ends in "...", and a return whose call is not in its row
 * begins with that.
 */
static char *kt_put_call(char *to, const char *limit, struct kt_row *row)
{
	char result[KT_MAX_TEXT];
	size_t length = kt_put_column(result, row, KT_COL_RET_VAL, MAX_RESULT) - result;

	if (kt_is_return(row->record))
		to = stpcpy(to, ELLIPSIS " ");
	else if (kt_is_trap(row->record))
		to = stpcpy(to, "trap:");
	to = stpcpy(kt_put_column(to, row, KT_COL_FUNCTION, MAX_NAME), "(");
	to = stpcpy(kt_put_spaced_args(to, limit - length - sizeof(") " ELLIPSIS), row), ")");
	if (length)
		return mempcpy(stpcpy(to, " = "), result, length);
	if (kt_field(row->record, KT_FIELD_TAG) & KT_TAG_OPEN)
		return stpcpy(to, " " ELLIPSIS);
	return to;
}

static bool kt_get_call_text(void *data, u32 param, struct kt_cell *cell)
{
	struct kt_row *row = data;
	enum kt_context context = kt_context_of(row->record);
	char *end = cell->scratch;

	if (kt_record_info(row->record)->has_text) {
		end = kt_put_mark(end, row);
	} else if (kt_record_info(row->record)->role != KT_ROLE_OTHER) {
		if (context != KT_IN_TASK)
			end = stpcpy(stpcpy(stpcpy(end, "["), kt_context_names[context]), "] ");
		end = kt_put_call(end, cell->scratch + KT_MAX_TEXT, row);
	}
	return kt_cell_text(cell, cell->scratch, end - cell->scratch, false);
}

static bool kt_get_as(void *row, u32 id, struct kt_cell *cell)
{
	return kt_record_columns[id].get(row, kt_record_columns[id].param, cell);
}

static const struct kt_column columns[TIMELINE_COLUMNS] = {
	[SECONDS] = KT_COLUMN(kt_get_seconds, "SECONDS", SECONDS, 10, 0),
	[CPU] = KT_COLUMN(kt_get_as, "CPU", UNSIGNED, 3, KT_COL_CPU),
	[TASK] = KT_COLUMN(kt_get_task, "TASK", PHRASE, -20, 0),
	[SY_MSK] = KT_COLUMN(kt_get_as, "SyMsk", TEXT, -5, KT_COL_SY_MSK),
	[USEC] = KT_COLUMN(kt_get_as, "USEC", MICRO, 11, KT_COL_DUR_USEC),
	[CALL] = KT_COLUMN(kt_get_call_text, "CALL", PHRASE, -4, 0),
};

void kt_timeline_arrange(struct kt_table *table)
{
	static const u8 sources[] = { KT_COL_COMM,    KT_COL_TID,      KT_COL_CTX,
				      KT_COL_SY_MSK,  KT_COL_DUR_USEC, KT_COL_FUNCTION,
				      KT_COL_RET_VAL, KT_COL_ARGS };
	/* These slots lie past table->nr_slots, so no option can name them. */
	struct kt_slot *own = &table->slots[KT_COLUMNS];

	_Static_assert(KT_COLUMNS + TIMELINE_COLUMNS <= KT_MAX_COLUMNS, "too many columns");
	for (int i = 0; i < TIMELINE_COLUMNS; i++)
		own[i] = (struct kt_slot){ &columns[i], columns[i].width, .shown = true };
	if (table->style == KT_STYLE_TEXT) {
		own[SECONDS].conversion = 'f';
		stpcpy(own[SECONDS].format, "%.6Lf");
	}

	for (size_t i = 0; i < KT_COLUMNS; i++)
		kt_table_suggest(table, i, false);
	kt_table_prepare(table);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		table->needs |= kt_record_columns[sources[i]].needs;
	for (size_t i = table->nr_shown; i--;)
		table->shown[CALL + i] = table->shown[i];
	for (int i = 0; i < CALL; i++)
		table->shown[i] = &own[i];
	table->nr_shown += TIMELINE_COLUMNS;
	table->shown[table->nr_shown - 1] = &own[CALL];
}

void kt_print_timeline_header(struct kt_printer *printer)
{
	const struct kt_notes comments = kt_lines(printer, "");
	const struct kt_capture *capture = printer->capture;

	kt_describe_sessions(&comments, capture);
	if (capture->trace.end_reason > KT_END_HALT || capture->origin.flags & KT_ORIGIN_DUMP)
		kt_describe_stop(&comments, capture);
	kt_describe_losses(&comments, capture);
}
