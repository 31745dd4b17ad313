/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing the values of ktraceprof's options. @what names the option in error messages. */
#ifndef KT_VALUES_H
#define KT_VALUES_H

#include "options.h"

int kt_parse_percent(const char *text, const char *what, double *percent);
/* Parses PCT[,CUM_PCT[,MIN_COUNT]]. A part that is empty or absent keeps its value. */
int kt_parse_cutoff(const char *text, const char *what, struct kt_cutoff *cutoff);
/* Parses -s for traps: RATE[,VARIATION%[,THRESHOLD]]. */
int kt_parse_rate(const char *text, struct kt_options *options);
/* Parses -s for pmu_trace: RATE,VARIATION%,EVENT. */
int kt_parse_period(const char *text, struct kt_options *options);
/* Adds the groupings that the digits of -rsel select. */
int kt_parse_selection(const char *text, struct kt_options *options);
/* Adds a grouping for each line of the file that -x names. */
int kt_parse_groupings(const char *path, struct kt_options *options);
/* Adds a grouping unless it is a duplicate. */
void kt_add_grouping(struct kt_options *options, const char *levels);

#endif
