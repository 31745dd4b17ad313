/* SPDX-License-Identifier: GPL-2.0-only */
/* What the reports share. */
#ifndef KT_PROFILE_REPORT_H
#define KT_PROFILE_REPORT_H

#include "options.h"
#include "report/describe.h"

struct kt_profile_report {
	const struct kt_options *options;
	const struct kt_capture *capture;
	struct kt_tally tally;
	struct kt_output out;
};

static inline bool kt_is_text(const struct kt_options *options)
{
	return options->style == KT_STYLE_TEXT && !options->folded;
}

/* Into a text's header, and else as warnings. */
static inline struct kt_notes kt_doubts_of(struct kt_profile_report *report)
{
	return kt_is_text(report->options) ?
		       (struct kt_notes){ .out = &report->out, .prefix = "Note: " } :
		       (struct kt_notes){};
}

/* In CSV and JSON, each table ends with these two columns. Their parameters are @first and the next. */
#define KT_THREAD_COLUMNS(getter, first)                   \
	KT_COLUMN(getter, "ThreadName", PHRASE, 0, first), \
		KT_COLUMN(getter, "Program", PHRASE, 0, (first) + 1)

/* The cell of the first of those, or of the second. @worker is -1 in a row of no one thread. */
static inline bool kt_get_thread_cell(const struct kt_tally *tally, long worker, bool program,
				      struct kt_cell *cell)
{
	if (worker < 0)
		return false;
	if (program)
		return kt_cell_phrase(cell, kt_worker_program(tally, worker));
	return kt_cell_phrase(cell, kt_worker_name(tally, worker));
}

/* In hundredths of a percent. */
static inline u64 kt_share(u64 count, u64 total)
{
	return total ? (count * 10000 + total / 2) / total : 0;
}

/* In header.c. */
/* Whether the report goes to standard error, because a launched command owns standard output. */
bool kt_reports_to_standard_error(const struct kt_options *options);
int kt_report_open(struct kt_output *out, const struct kt_options *options);
void kt_print_title(struct kt_profile_report *report, const char *measurement);
/* All that is missing or unsure. */
void kt_print_doubts(struct kt_profile_report *report);
u64 kt_count_lost(const struct kt_capture *capture);
/* "before" is the sum of the rows ahead of it, and "rank" their number. */
bool kt_is_cut(const struct kt_cutoff *cutoff, u64 samples, u64 before, u64 rank, u64 total);
void kt_tell_cut(struct kt_profile_report *report, const struct kt_cutoff *cutoff);

int kt_print_tprof(struct kt_profile_report *report);
int kt_print_folded_leaves(struct kt_profile_report *report);
int kt_write_micro(struct kt_profile_report *report, const char *path);
int kt_print_cstack(struct kt_profile_report *report);
int kt_print_folded_paths(struct kt_profile_report *report);
int kt_print_pmu_trace(struct kt_profile_report *report);
int kt_print_itrace(struct kt_profile_report *report);
int kt_print_folded_calls(struct kt_profile_report *report);
int kt_print_arcs(struct kt_profile_report *report);
int kt_print_traps(struct kt_profile_report *report);
/* The kinds that --traps-reported names. Returns their number. */
int kt_parse_kinds(const char *text, u32 arch, u32 kinds[KT_MAX_TRAP_COLUMNS]);
/* With no kinds that can be observed, that is not told. */
int kt_print_kinds(const struct kt_options *options, u32 arch, u64 observable);
int kt_print_raw(const struct kt_options *options, const struct kt_capture *capture);

#endif
