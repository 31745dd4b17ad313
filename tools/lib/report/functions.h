/* SPDX-License-Identifier: GPL-2.0-only */
/* The function list as a table. */
#ifndef KT_REPORT_FUNCTIONS_H
#define KT_REPORT_FUNCTIONS_H

#include "report/report.h"

/* Uses the style of @report. If that is NULL, it prints plain text without the Mode column. */
void kt_report_functions(const struct kt_report *report, const struct kt_capture *capture,
			 struct kt_output *out);

#endif
