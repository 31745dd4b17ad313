/* SPDX-License-Identifier: GPL-2.0-only */
/* ktracedump's options and its live reports, which "ktracer -D" shares. */
#ifndef KT_COMMAND_H
#define KT_COMMAND_H

#include "report/report.h"
#include "source/device.h"

/* In options.c. Starts from KTRACEDUMP_OPTS. */
int kt_report_init(struct kt_report *report);
void kt_report_destroy(struct kt_report *report);
int kt_report_parse(struct kt_report *report, int argc, char *const argv[]);
int kt_report_parse_text(struct kt_report *report, const char *text, const char *origin);
/* Whether the word is one of its long options, as in "--tree". */
bool kt_is_report_option(const char *word);

/* In check.c. After all options: refuses those that do not go together. */
int kt_report_check(struct kt_report *report);
/* Refuses an output that is this dump, which may have been found in a folder. */
int kt_report_check_not_dump(const struct kt_report *report, const char *dump);
/* Makes a redirected output private now, before a warning or a workload writes to that file. */
void kt_report_protect_output(const struct kt_report *report);
/* Fails now if a file could not be created later, after a long workload. */
int kt_report_check_files(const struct kt_report *report);

/* Whether frozen records count as read after it. The reader of a pipe may drop a report. */
bool kt_report_takes_all(const struct kt_report *report);

/* In live.c and follow.c. */
int kt_report_live(struct kt_report *report, struct kt_device *device);
int kt_report_follow(struct kt_report *report, struct kt_device *device);

#endif
