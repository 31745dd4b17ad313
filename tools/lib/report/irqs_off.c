// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/masked_spans.h"
#include "capture/store.h"
#include "report/call_paths.h"
#include "report/irqs_off.h"
#include "report/timeline.h"

/* Text shows the first of these numbers of spans, and the other formats the second. */
#define SHOWN_SPANS 10
#define KEPT_SPANS 1000
#define SHOWN_CALLS 5
#define SHOWN_FRAMES 5

/* The records of one function within a span. Each is charged the time until the next record or its return. */
struct kt_span_part {
	u32 function;
	u64 count;
	u64 time;
};

struct kt_irqs_off {
	struct kt_printer *printer;
	struct kt_span_finder finder;
	KT_VEC(struct kt_masked_span) spans;
	u64 shortest; /* no shorter span can still be among those that are kept */
	u64 nr_spans;
	bool has_any_span; /* before the filters */
	struct kt_store store;
	struct kt_call_paths paths;
	/* The span that is being printed. Its first record is the printer's row. */
	const struct kt_masked_span *span;
	KT_VEC(struct kt_span_part) parts;
};

enum { LEAST, MOST, GAP, COUNT, CPU, SECONDS, CTX, TASK, FROM, PATH, WITHIN, COLUMNS };

static u64 kt_span_length(const struct kt_masked_span *span)
{
	return span->end - span->start;
}

static int kt_span_compare(const void *left, const void *right)
{
	const struct kt_masked_span *a = left, *b = right;

	if (kt_span_length(a) != kt_span_length(b))
		return KT_COMPARE(kt_span_length(b), kt_span_length(a));
	return KT_COMPARE(a->first_node, b->first_node);
}

static void kt_keep_longest(struct kt_irqs_off *report)
{
	kt_vec_sort(&report->spans, kt_span_compare);
	if (report->spans.count < KEPT_SPANS)
		return;
	report->spans.count = KEPT_SPANS;
	report->shortest = kt_span_length(&report->spans.items[KEPT_SPANS - 1]);
}

static void kt_take_span(void *data, const struct kt_masked_span *span)
{
	struct kt_irqs_off *report = data;

	report->has_any_span = true;
	if (!span->is_wanted)
		return;
	report->nr_spans++;
	if (kt_span_length(span) > report->shortest)
		kt_vec_push(&report->spans, *span);
	if (report->spans.count == 4 * KEPT_SPANS)
		kt_keep_longest(report);
}

static int kt_scan_stream(struct kt_irqs_off *report, const struct kt_stream *stream, u32 needs)
{
	KT_CLEANUP(kt_cursor_destroy) struct kt_cursor cursor = {};
	int more;

	kt_cursor_init(&cursor, report->printer->capture, stream, needs);
	while ((more = kt_cursor_next(&cursor)) > 0)
		kt_span_finder_add(&report->finder, &cursor,
				   kt_printer_select(report->printer, &cursor));
	kt_span_finder_end_cpu(&report->finder);
	report->printer->row.record = NULL;
	return more;
}

static int kt_part_compare(const void *left, const void *right)
{
	const struct kt_span_part *a = left, *b = right;

	return a->time != b->time ? KT_COMPARE(b->time, a->time) :
				    KT_COMPARE(a->function, b->function);
}

/* Adds up the span's records by function, and leaves the first of them in the printer's row. */
static int kt_load_span(struct kt_irqs_off *report, const struct kt_masked_span *span)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map by_function = {};
	struct kt_row *row = &report->printer->row;
	u64 until = span->end;

	report->span = span;
	report->parts.count = 0;
	row->record = &report->store.record;
	for (u32 node = span->last_node + 1; node-- > span->first_node;) {
		int err = kt_store_fetch(&report->store, node);
		u64 *number, time, length;

		if (err)
			return err;
		if (!kt_has_field(row->record, KT_FIELD_PSR))
			continue;
		number = kt_map_at(&by_function, kt_row_node(row).function);
		if (!*number) {
			kt_vec_push(&report->parts,
				    (struct kt_span_part){ kt_row_node(row).function });
			*number = report->parts.count;
		}
		time = KT_MIN(kt_clock_boot_ns(&row->clock, row->record->time), until);
		length = until - time;
		if (kt_row_node(row).flags & KT_NODE_EXACT)
			length = KT_MIN(length, kt_row_node(row).min_ns);
		report->parts.items[*number - 1].count++;
		report->parts.items[*number - 1].time += length;
		until = time;
	}
	kt_vec_sort(&report->parts, kt_part_compare);
	return 0;
}

static struct kt_text kt_part_name(const struct kt_irqs_off *report,
				   const struct kt_span_part *part)
{
	return kt_function_name(&report->printer->tree, part->function);
}

static bool kt_get_number(void *data, u32 column, struct kt_cell *cell)
{
	const struct kt_masked_span *span = ((const struct kt_irqs_off *)data)->span;

	switch (column) {
	case LEAST:
		return kt_cell_number(cell, kt_span_length(span));
	case MOST:
		return span->earliest && span->latest != KT_NEVER &&
		       kt_cell_number(cell, span->latest - span->earliest);
	case GAP:
		return kt_cell_number(cell, span->longest_gap);
	case COUNT:
		return kt_cell_number(cell, span->nr_records);
	case CPU:
		return kt_cell_number(cell, span->cpu);
	default:
		return kt_cell_number(cell, span->start);
	}
}

static bool kt_get_text(void *data, u32 column, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);
	struct kt_irqs_off *report = data;
	struct kt_row *row = &report->printer->row;
	const struct kt_column *caller = &kt_record_columns[KT_COL_CALLER];

	switch (column) {
	case CTX:
		return kt_cell_word(cell, kt_context_names[report->span->context]);
	case FROM:
		return caller->get(row, caller->param, cell);
	case TASK:
		kt_append_task(&text, row);
		break;
	case PATH:
		kt_append_path(&text, &report->paths, kt_path_of_row(&report->paths, row));
		break;
	default:
		kt_vec_for_each(part, &report->parts) {
			kt_append_word(&text, part == report->parts.items ? "" : ";");
			kt_append_word(&text, kt_part_name(report, part).text);
		}
	}
	return kt_cell_built(cell, &text);
}

static const struct kt_column columns[COLUMNS] = {
	[LEAST] = KT_COLUMN(kt_get_number, "LeastUSec", MICRO, 11, LEAST),
	[MOST] = KT_COLUMN(kt_get_number, "MostUSec", MICRO, 11, MOST),
	[GAP] = KT_COLUMN(kt_get_number, "GapUSec", MICRO, 10, GAP),
	[COUNT] = KT_COLUMN(kt_get_number, "Calls", UNSIGNED, 5, COUNT),
	[CPU] = KT_COLUMN(kt_get_number, "Cpu", UNSIGNED, 3, CPU),
	[SECONDS] = KT_COLUMN(kt_get_number, "AbsSec", SECONDS, 14, SECONDS),
	[CTX] = KT_COLUMN(kt_get_text, "Ctx", TEXT, -7, CTX),
	[TASK] = KT_COLUMN(kt_get_text, "Thread", TEXT, -16, TASK),
	[FROM] = KT_COLUMN(kt_get_text, "Caller", TEXT, -6, FROM),
	[PATH] = KT_COLUMN(kt_get_text, "Path", TEXT, -4, PATH),
	[WITHIN] = KT_COLUMN(kt_get_text, "Within", TEXT, -6, WITHIN),
};

/* The time between a return and the next record belongs to no part. */
static u64 kt_time_outside_parts(const struct kt_irqs_off *report)
{
	u64 time = kt_span_length(report->span);

	kt_vec_for_each(part, &report->parts)
		time -= KT_MIN(part->time, time);
	return time;
}

static void kt_print_calls(struct kt_irqs_off *report)
{
	char scratch[KT_MAX_LONG_TEXT];
	struct kt_builder text = kt_builder_on(scratch, sizeof(scratch));
	struct kt_output *out = &report->printer->out;
	u64 outside = kt_time_outside_parts(report);

	kt_append_callers(&text, &report->paths,
			  kt_path_of_row(&report->paths, &report->printer->row), SHOWN_FRAMES);
	kt_output_printf(out, "%14sfirst: %.*s\n", "", (int)kt_built_length(&text), scratch);
	for (size_t i = 0; i < KT_MIN(report->parts.count, SHOWN_CALLS); i++) {
		const struct kt_span_part *part = &report->parts.items[i];

		/* The rest would only lengthen the list. */
		if (i && part->time < kt_span_length(report->span) / 50)
			break;
		kt_output_printf(out, "%14s%9.3f us from %llu x %s\n", "",
				 (double)part->time / 1000, part->count,
				 kt_part_name(report, part).text);
	}
	if (outside > kt_span_length(report->span) / 10)
		kt_output_printf(out, "%14s%9.3f us after traced calls had returned\n", "",
				 (double)outside / 1000);
}

static void kt_print_explanation(const struct kt_irqs_off *report, size_t shown)
{
	const struct kt_notes comments = kt_lines(report->printer, "C ");

	if (!report->has_any_span && !report->finder.sees_all_functions) {
		kt_note(&comments,
			"These records cannot measure the spans with interrupts off; record with -R, or with -L --returns for interrupt handlers alone");
		return;
	}
	if (!report->spans.count) {
		kt_note(&comments, "The records show no span with interrupts off");
	} else {
		kt_note(&comments,
			"The %zu longest of %llu spans with interrupts off, without idle", shown,
			report->nr_spans);
		kt_note(&comments,
			"LeastUSec runs from the first to the last sign of that; MostUSec between the nearest signs that they were on");
		kt_note(&comments,
			"Interrupts may have been on unseen, but never for longer than GapUSec, the longest time without a record");
	}
	if (!report->finder.sees_all_functions)
		kt_note(&comments,
			"Not all calls were recorded, so these are only spans within interrupt handlers; record with -R for those of threads");
	else if (!report->finder.sees_all_threads)
		kt_note(&comments,
			"The filter has left out other threads and interrupts, and their spans");
}

static int kt_print_spans(struct kt_irqs_off *report)
{
	struct kt_printer *printer = report->printer;
	const struct kt_notes comments = kt_lines(printer, "C ");
	bool is_text = printer->table->style == KT_STYLE_TEXT;
	size_t shown = KT_MIN(report->spans.count, is_text ? SHOWN_SPANS : KEPT_SPANS);
	struct kt_table table;

	kt_table_init(&table, columns, is_text ? PATH : COLUMNS);
	table.style = printer->table->style;
	kt_table_prepare(&table);
	if (printer->decorated && printer->shown)
		kt_print_explanation(report, shown);
	if (shown || !is_text)
		kt_print_heading(printer, &table);
	for (size_t i = 0; i < shown; i++) {
		int err = kt_load_span(report, &report->spans.items[i]);

		if (err)
			return err;
		kt_put_row(&printer->out, &table, report);
		if (is_text)
			kt_print_calls(report);
	}
	if (printer->decorated)
		kt_note_inferred_paths(&comments, &report->paths);
	else if (!report->finder.sees_all_functions)
		kt_warn("without -R, --irqs-off finds only the spans within interrupt handlers");
	return 0;
}

int kt_print_irqs_off(struct kt_printer *printer)
{
	struct kt_irqs_off report = { printer, .paths = { &printer->tree } };
	u32 needs = KT_PATH_NEEDS | kt_table_filter_needs(printer->table) | KT_SPAN_FIELDS;
	int err = kt_printer_prepare(printer, needs);

	if (err)
		return err;
	kt_span_finder_init(&report.finder, &printer->tree, kt_take_span, &report);
	kt_store_init(&report.store, printer->capture, KT_ALL_FIELDS);
	for (size_t i = 0; !err && i < printer->capture->streams.count; i++)
		err = kt_scan_stream(&report, &printer->capture->streams.items[i], needs);
	kt_keep_longest(&report);
	if (!err)
		err = kt_print_spans(&report);
	printer->row.record = NULL;
	kt_store_destroy(&report.store);
	kt_span_finder_destroy(&report.finder);
	kt_call_paths_destroy(&report.paths);
	free(report.spans.items);
	free(report.parts.items);
	return err;
}
