/* SPDX-License-Identifier: GPL-2.0-only */
/* --summary: the table of groups, and histograms for the first few. */
#ifndef KT_REPORT_SUMMARY_ROWS_H
#define KT_REPORT_SUMMARY_ROWS_H

#include "report/printer.h"

int kt_print_summary(struct kt_printer *printer);

#endif
