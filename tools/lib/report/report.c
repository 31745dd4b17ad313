// SPDX-License-Identifier: GPL-2.0-only
/* Printing a report: header, sections and records. */
#include "report/columns.h"
#include "report/describe.h"
#include "report/report.h"
#include "source/live.h"
#include "table/sorter.h"

struct kt_printer {
	const struct kt_report *report;
	const struct kt_table *table;
	const struct kt_capture *capture;
	struct kt_output out;
	struct kt_row row;
	bool decorated; /* with header, legends and comments */
	bool section_open;
	u64 seen;
	u64 shown;
};

/* Lines of the given type. With H hidden, the letters go. */
static struct kt_notes kt_lines(struct kt_printer *printer, const char *prefix)
{
	return (struct kt_notes){
		.out = &printer->out,
		.prefix = printer->table->slots[KT_COL_H].shown ? prefix : "",
	};
}

static void kt_print_header(struct kt_printer *printer)
{
	const struct kt_notes comments = kt_lines(printer, "C "), total = kt_lines(printer, "Q ");
	const struct kt_capture *capture = printer->capture;
	const struct kt_slot *slots = printer->table->slots;

	kt_describe_system(&comments, capture);
	kt_describe_buffers(&comments, capture);
	kt_describe_filters(&comments, &capture->trace.settings);
	kt_describe_list(&comments, capture);
	kt_describe_times(&comments, capture);
	kt_describe_counts(&comments, capture);
	kt_describe_losses(&comments, capture);
	if (capture->damage)
		kt_note(&comments, "This capture is truncated, and holds only %llu of the records",
			capture->nr_records);
	if (!printer->report->no_records && (slots[KT_COL_SY_MSK].shown || slots[KT_COL_PSR].shown))
		kt_describe_status_word(&comments, capture);
	kt_note(&total, "total # of traces gathered = %llu", capture->nr_records);
}

static void kt_print_heading(struct kt_printer *printer)
{
	kt_output_advance(&printer->out,
			  kt_table_heading(printer->table, kt_output_room(&printer->out)));
}

static void kt_open_section(struct kt_printer *printer)
{
	const struct kt_notes comments = kt_lines(printer, "C "), fields = kt_lines(printer, "F ");
	const struct kt_stream *stream = printer->row.record->stream;
	const struct kt_slot *sort = printer->report->sort;

	printer->section_open = true;
	if (!printer->decorated)
		return;
	if (sort)
		kt_note(&comments,
			"All Spus by %s; %llu traces; The columns mean:", sort->column->name,
			printer->capture->nr_records);
	else
		kt_note(&comments, "Spu %u; %llu traces; The columns mean:", stream->cpu,
			stream->count);

	for (size_t i = 0; i < printer->table->nr_shown; i++) {
		const struct kt_slot *slot = printer->table->shown[i];
		KT_AUTO_FREE char *format = kt_slot_format(slot);

		kt_note(&fields, "%zu %s - %s - %s", i + 1, slot->column->name,
			slot->column->meaning, format);
	}
	kt_print_heading(printer);
}

/* Whether the record is to be shown. */
static inline bool kt_take_record(struct kt_printer *printer, const struct kt_cursor *record)
{
	printer->row.record = record;
	if (!(++printer->seen % KT_CHUNK_RECORDS) &&
	    (!printer->out.terminal || !printer->out.flushed))
		kt_progress("reporting", printer->seen, printer->capture->nr_records);
	if (printer->table->filters.count && !kt_table_passes(printer->table, &printer->row))
		return false;
	if (!printer->section_open)
		kt_open_section(printer);
	printer->shown++;
	return true;
}

static inline char *kt_render_record(struct kt_printer *printer)
{
	return kt_table_row(printer->table, &printer->row, kt_output_room(&printer->out));
}

static int kt_print_stream(struct kt_printer *printer, const struct kt_stream *stream)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	int more = 0;

	printer->section_open = false;
	kt_cursor_init(&cursor, printer->capture, stream, printer->table->needs);
	while (!printer->out.err && (more = kt_cursor_next(&cursor)) > 0) {
		if (kt_take_record(printer, &cursor))
			kt_output_advance(&printer->out, kt_render_record(printer));
	}
	printer->row.record = NULL;
	return printer->out.err ?: more;
}

static int kt_sort_record(struct kt_printer *printer, struct kt_sorter *sorter)
{
	char key[KT_MAX_CELL], *line = kt_output_room(&printer->out);
	size_t key_length = kt_slot_key(printer->report->sort, &printer->row, key) - key;

	return kt_sorter_add(sorter, key, key_length, line, kt_render_record(printer) - line);
}

/* Records that tie keep the order of time, which some columns have anyway. */
static int kt_print_sorted(struct kt_printer *printer)
{
	KT_CLEANUP(kt_sorter_destroy) struct kt_sorter sorter = { .budget = KT_SORT_BUDGET };
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_slot *sort = printer->report->sort;
	long column = sort - printer->table->slots;
	bool by_time = column == KT_COL_ZSEQ || column == KT_COL_ABS_TIME ||
		       column == KT_COL_ABS_SEC;
	const struct kt_cursor *record;
	int more = 0, err = 0;

	kt_merge_init(&merge, printer->capture, printer->table->needs | sort->column->needs);
	while (!err && (more = kt_merge_next(&merge, &record)) > 0) {
		if (!kt_take_record(printer, record))
			continue;
		if (by_time)
			kt_output_advance(&printer->out, kt_render_record(printer));
		else
			err = kt_sort_record(printer, &sorter);
		err = err ?: printer->out.err;
	}
	return err ?: more ?: kt_sorter_finish(&sorter, &printer->out);
}

static void kt_explain_nothing_shown(struct kt_printer *printer)
{
	const struct kt_notes comments = kt_lines(printer, "C ");
	const struct kt_capture *capture = printer->capture;
	KT_AUTO_FREE char *reason = NULL;

	if (!capture->nr_records)
		reason = kt_explain_empty(capture);
	else
		reason = kt_format(
			"none of the %llu passes the filters; loosen -f%s", capture->nr_records,
			kt_capture_totals(capture).overwritten ?
				". The buffer wrapped too, so a larger 'ktracer -A' may keep what you seek" :
				"");
	if (printer->decorated)
		kt_note(&comments, "No records: %s", reason);
	if (!printer->decorated || !printer->out.terminal)
		kt_info("no records: %s", reason);
}

static int kt_print_records(struct kt_printer *printer)
{
	const struct kt_capture *capture = printer->capture;
	int err = 0;

	if (printer->table->style == KT_STYLE_CSV && !printer->report->bare)
		kt_print_heading(printer);
	if (printer->table->needs & KT_NEEDS_RANKS)
		err = kt_capture_ranks(capture, &printer->row.ranks);
	if (!err && printer->report->sort)
		err = kt_print_sorted(printer);
	for (size_t i = 0; !err && !printer->report->sort && i < capture->streams.count; i++)
		err = kt_print_stream(printer, &capture->streams.items[i]);
	kt_progress_end();
	if (!err && !printer->shown)
		kt_explain_nothing_shown(printer);
	return err;
}

/* A column that is "-" throughout needs no more room than its name. */
static void kt_narrow_absent_columns(struct kt_table *table, const struct kt_settings *settings)
{
	for (u32 i = KT_COL_ARG; i < KT_COL_PSR; i++) {
		struct kt_slot *slot = &table->slots[i];
		u32 recorded = i < KT_COL_GLOBAL ? settings->args : settings->nr_globals;
		int width = (int)strlen(slot->column->name);

		if (!slot->conversion && slot->column->param >= recorded && i != KT_COL_SYM_ARG)
			slot->width = slot->width < 0 ? -width : width;
	}
}

static int kt_print(struct kt_printer *printer)
{
	const struct kt_report *report = printer->report;
	int err = kt_output_open(&printer->out, report->output);

	if (err)
		return err;
	if (printer->decorated)
		kt_print_header(printer);
	else if (!report->no_records)
		kt_describe_losses(&(struct kt_notes){}, printer->capture);
	if (report->functions)
		kt_report_functions(report, printer->capture, &printer->out);
	if (!report->no_records)
		err = kt_print_records(printer);
	return err ?: kt_output_commit(&printer->out);
}

int kt_report_capture(struct kt_report *report, const struct kt_capture *capture)
{
	struct kt_printer printer = {
		.report = report,
		.table = &report->table,
		.capture = capture,
		.decorated = !report->bare && report->table.style == KT_STYLE_TEXT,
	};
	int err = report->save ? kt_capture_save(capture, report->save) : 0;

	if (!err && (!report->save || report->output)) {
		kt_narrow_absent_columns(&report->table, &capture->trace.settings);
		kt_row_init(&printer.row, capture);
		err = kt_print(&printer);
		kt_row_destroy(&printer.row);
		kt_output_destroy(&printer.out);
	} else if (!err) {
		kt_describe_losses(&(struct kt_notes){}, capture);
		kt_info("saved %llu record%s", capture->nr_records, kt_plural(capture->nr_records));
	}
	return err ?: capture->damage ? kt_fail(EINVAL, "%s", capture->damage) : 0;
}

int kt_report_live(struct kt_report *report, struct kt_device *device)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	int err = kt_live_read(device, &capture) ?: kt_report_capture(report, &capture);

	if (!err && (report->save || (!report->no_records && !report->table.filters.count)))
		kt_live_mark_read(device, &capture);
	return err;
}
