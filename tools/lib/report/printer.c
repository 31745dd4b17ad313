// SPDX-License-Identifier: GPL-2.0-only
#include "base/large.h"
#include "report/open_calls.h"
#include "report/printer.h"
#include "report/summary.h"
#include "report/timeline.h"

/* A column that is "-" in every row need not be wider than its name. */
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

/* A tree shows Args anyway, and that has the fetched values too. */
static void kt_suggest_data_columns(struct kt_report *report, const struct kt_capture *capture)
{
	const struct kt_descriptions *descriptions = &capture->descriptions;
	struct kt_table *table = &report->table;

	if (table->style != KT_STYLE_TEXT || report->timeline || report->shape == KT_SHAPE_TREE)
		kt_columns_keep_spaces(table);
	kt_table_suggest(table, KT_COL_STACK, kt_capture_has_option(capture, "--stack"));
	if (kt_describes(descriptions, KT_DESCRIBES_EVENT))
		kt_table_suggest(table, KT_COL_ARGS, true);
	if (kt_describes(descriptions, KT_DESCRIBES_VALUE) &&
	    (report->all_columns || !table->slots[KT_COL_ARGS].shown))
		kt_table_suggest(table, KT_COL_FETCHED, true);
}

static bool kt_report_needs_lines(const struct kt_report *report)
{
	const struct kt_slot *line = &report->table.slots[KT_COL_LINE];

	for (size_t i = 0; report->summary && i < report->summary->nr_by; i++) {
		if (report->summary->by[i].column == line->column)
			return true;
	}
	return report->shape == KT_SHAPE_WHY || report->table.needs & KT_NEEDS_LINES ||
	       report->sort == line || report->debug_files.count;
}

static bool kt_has_brief_header(const struct kt_report *report)
{
	if (report->shape == KT_SHAPE_TREE || report->shape == KT_SHAPE_SUMMARY)
		return report->of_command || report->slice.only_open;
	return report->timeline || report->shape >= KT_SHAPE_WHY || report->slice.only_open;
}

int kt_printer_init(struct kt_printer *printer, struct kt_report *report,
		    const struct kt_capture *capture)
{
	bool returns = capture->origin.flags & KT_ORIGIN_RETURNS;
	bool has_waits = !report->follow && !kt_why_no_schedule(capture);
	struct kt_table *table = &report->table;

	*printer = (struct kt_printer){
		.report = report,
		.table = table,
		.capture = capture,
		.decorated = !report->bare && table->style == KT_STYLE_TEXT,
		.brief = kt_has_brief_header(report),
	};
	kt_slice_begin(&report->slice, capture);
	kt_narrow_absent_columns(table, &capture->trace.settings);
	kt_table_suggest(table, KT_COL_RET_VAL, returns);
	kt_table_suggest(table, KT_COL_DUR_USEC, returns && report->shape == KT_SHAPE_RECORDS);
	kt_suggest_data_columns(report, capture);
	for (u32 i = KT_COL_SLEEP_USEC; has_waits && report->all_columns && i <= KT_COL_WAKER; i++)
		kt_table_suggest(table, i, true);
	kt_table_prepare(table);
	if (report->timeline)
		kt_timeline_arrange(table, kt_capture_has_option(capture, "--stack"),
				    has_waits && returns);
	if (kt_report_needs_lines(report)) {
		int err = kt_kernel_lines_create(&printer->lines, capture,
						 report->debug_files.items,
						 report->debug_files.count,
						 report->shape == KT_SHAPE_WHY);

		if (err)
			return err;
	}
	if (report->of_command && !report->output)
		return kt_output_open_standard_error(&printer->out);
	return kt_output_open(&printer->out, report->output);
}

void kt_printer_reset(struct kt_printer *printer)
{
	kt_row_destroy(&printer->row);
	kt_tree_destroy(&printer->tree);
	kt_schedule_destroy(&printer->schedule);
	kt_free_large(printer->ranks);
	printer->ranks = NULL;
}

void kt_printer_destroy(struct kt_printer *printer)
{
	kt_printer_reset(printer);
	kt_kernel_lines_destroy(printer->lines);
	kt_open_calls_destroy(printer->open_calls);
	kt_output_destroy(&printer->out);
}

static u32 kt_tree_parts(u32 needs)
{
	return (needs & KT_NEEDS_PARENTS ? KT_TREE_PARENTS : 0) |
	       (needs & KT_NEEDS_RUNS ? KT_TREE_RUNS : 0);
}

int kt_printer_prepare(struct kt_printer *printer, u32 needs)
{
	int err = 0;

	kt_printer_reset(printer);
	kt_row_init(&printer->row, printer->capture);
	printer->next_gap = 0;
	if (needs & KT_NEEDS_RANKS)
		err = kt_capture_ranks(printer->capture, &printer->ranks);
	if (!err && needs & KT_NEEDS_TREE)
		err = kt_tree_build(&printer->tree, printer->capture, kt_tree_parts(needs));
	if (!err && needs & KT_NEEDS_SCHEDULE) {
		err = kt_schedule_build(&printer->schedule, printer->capture);
		printer->row.schedule = &printer->schedule;
	}
	printer->row.lines = printer->lines;
	printer->row.ranks = printer->ranks;
	printer->row.first_rank = printer->seen;
	printer->row.tree = &printer->tree;
	printer->row.first_ns = &printer->first_ns;
	return err;
}

struct kt_notes kt_lines(struct kt_printer *printer, const char *prefix)
{
	if (printer->report->timeline || printer->report->shape >= KT_SHAPE_WHY)
		return (struct kt_notes){ .out = &printer->out, .prefix = "# " };
	return (struct kt_notes){
		.out = &printer->out,
		.prefix = printer->table->slots[KT_COL_H].shown ? prefix : "",
	};
}

void kt_print_legend(struct kt_printer *printer, const struct kt_table *table)
{
	const struct kt_notes fields = kt_lines(printer, "F ");

	for (size_t i = 0; i < table->nr_shown; i++) {
		const struct kt_slot *slot = table->shown[i];
		KT_AUTO_FREE char *format = kt_slot_format(slot);
		const char *meaning = slot->column->meaning;

		if (printer->capture->trace.flags & KT_TRACE_PREEMPT_RT &&
		    !strcmp(slot->column->name, kt_record_columns[KT_COL_SPN_D].name))
			meaning =
				"Depth of raw spinlocks; on PREEMPT_RT it does not count sleeping spinlocks";
		kt_note(&fields, "%zu %s - %s - %s", i + 1, slot->column->name, meaning, format);
	}
}

void kt_print_heading(struct kt_printer *printer, const struct kt_table *table)
{
	if (!printer->report->bare)
		kt_put_heading(&printer->out, table);
}

static int kt_visit(struct kt_printer *printer, u32 needs, bool selects, kt_visit_fn *visit,
		    void *data)
{
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	int err = 0, more = 0;

	kt_merge_init(&merge, printer->capture, needs);
	while (!err && (more = kt_merge_next(&merge, &record)) > 0) {
		printer->row.record = record;
		if (selects && !kt_printer_select(printer, record))
			continue;
		err = visit(printer, data);
		if (!err)
			err = printer->out.err;
	}
	printer->row.record = NULL;
	if (err)
		return err;
	return more;
}

int kt_visit_prepared(struct kt_printer *printer, u32 needs, kt_visit_fn *visit, void *data)
{
	return kt_visit(printer, needs, true, visit, data);
}

int kt_visit_unfiltered(struct kt_printer *printer, u32 needs, kt_visit_fn *visit, void *data)
{
	return kt_visit(printer, needs, false, visit, data);
}

int kt_visit_records(struct kt_printer *printer, u32 needs, kt_visit_fn *visit, void *data)
{
	int err = kt_printer_prepare(printer, needs);

	if (err)
		return err;
	return kt_visit_prepared(printer, needs, visit, data);
}
