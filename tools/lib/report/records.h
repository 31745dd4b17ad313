/* SPDX-License-Identifier: GPL-2.0-only */
/* The report with a row for each record. */
#ifndef KT_REPORT_RECORDS_H
#define KT_REPORT_RECORDS_H

#include "report/printer.h"

/* A section for each CPU, or one list if the report is sorted. */
int kt_print_records(struct kt_printer *printer);
/* The records of all CPUs in time order. */
int kt_print_by_time(struct kt_printer *printer);

#endif
