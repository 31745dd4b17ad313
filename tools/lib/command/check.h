/* SPDX-License-Identifier: GPL-2.0-only */
/* Validating the options of a report as a whole, and deriving its layout from them. */
#ifndef KT_COMMAND_CHECK_H
#define KT_COMMAND_CHECK_H

#include "report/report.h"

/* Call after parsing. Rejects conflicting options, and sets the shape, columns and sort order. */
int kt_report_check(struct kt_report *report);
/* Fails if an output file is @dump. Call again once a dump has been located inside a folder. */
int kt_report_check_not_dump(const struct kt_report *report, const char *dump);
/*
 * If the report goes to a redirected standard output, makes that file private. Call this before
 * a warning or a workload can write to the file.
 */
void kt_report_protect_output(const struct kt_report *report);
/* Checks that the output files can be created, so that a long workload is not run in vain. */
int kt_report_check_files(const struct kt_report *report);

/*
 * Whether the report preserves every record, so that frozen records can be marked as read
 * afterwards. A report to a pipe does not, because the reader may discard it, but a capture always
 * does.
 */
bool kt_report_keeps_all_records(const struct kt_report *report);

#endif
