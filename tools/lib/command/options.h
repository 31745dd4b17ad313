/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing the options of a report. */
#ifndef KT_COMMAND_OPTIONS_H
#define KT_COMMAND_OPTIONS_H

#include "base/option_table.h"
#include "report/report.h"

extern const struct kt_option_table kt_report_options;
/* The choices of --format, which end with NULL. */
extern const char *const kt_report_formats[];

/* Sets the defaults, and then applies the options in $KTRACEDUMP_OPTS. */
int kt_report_init(struct kt_report *report);
void kt_report_destroy(struct kt_report *report);
int kt_report_parse(struct kt_report *report, int argc, char *const argv[]);
/* Splits @text into words and parses them. @origin names its source in error messages. */
int kt_report_parse_text(struct kt_report *report, const char *text, const char *origin);

#endif
