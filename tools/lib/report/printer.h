/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kinds of report share while they print. */
#ifndef KT_PRINTER_H
#define KT_PRINTER_H

#include "report/columns.h"
#include "report/describe.h"
#include "report/report.h"

struct kt_printer {
	struct kt_report *report;
	const struct kt_table *table;
	const struct kt_capture *capture;
	struct kt_output out;
	struct kt_row row;
	struct kt_tree tree;
	struct kt_open_calls *open_calls;
	u32 *ranks;
	bool decorated; /* with header, legends and comments */
	bool section_open;
	size_t next_gap;
	u64 seen;
	u64 shown;
};

/* Settles the columns for the capture, and opens the output. */
int kt_printer_init(struct kt_printer *printer, struct kt_report *report,
		    const struct kt_capture *capture);
void kt_printer_destroy(struct kt_printer *printer);
/* Readies the row for the capture's records, with what these columns need. */
int kt_printer_prepare(struct kt_printer *printer, u32 needs);

/* Lines of the given type. With H hidden, the letters go. */
struct kt_notes kt_lines(struct kt_printer *printer, const char *prefix);
void kt_print_legend(struct kt_printer *printer, const struct kt_table *table);
void kt_print_heading(struct kt_printer *printer, const struct kt_table *table);

/* Whether the record passes the filters. It becomes the row. */
static inline bool kt_take_record(struct kt_printer *printer, const struct kt_cursor *record)
{
	printer->row.record = record;
	if (!(++printer->seen % KT_CHUNK_RECORDS) &&
	    (!printer->out.terminal || !printer->out.flushed))
		kt_progress("reporting", printer->seen, printer->capture->nr_records);
	if (printer->table->filters.count && !kt_table_passes(printer->table, &printer->row))
		return false;
	printer->shown++;
	return true;
}

static inline char *kt_render_record(struct kt_printer *printer)
{
	return kt_table_row(printer->table, &printer->row, kt_output_cursor(&printer->out));
}

/* Prepares the row, and hands on each record that passes, in the order of time. */
typedef int kt_visit_fn(struct kt_printer *printer, void *data);
int kt_visit_records(struct kt_printer *printer, u32 needs, kt_visit_fn *visit, void *data);

/* In open_calls.c. Prints nothing unless the kernel failed. */
int kt_print_open_calls(struct kt_printer *printer, size_t stream);
void kt_open_calls_destroy(struct kt_open_calls *calls);

/* The kinds, each in a file of its own. */
int kt_print_records(struct kt_printer *printer);
int kt_print_timeline(struct kt_printer *printer);
int kt_print_trees(struct kt_printer *printer);
int kt_print_summary(struct kt_printer *printer);
int kt_print_chrome(struct kt_printer *printer);
int kt_print_folded(struct kt_printer *printer);

#endif
