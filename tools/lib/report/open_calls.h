/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that each CPU, or a hung task, was in when the kernel failed. */
#ifndef KT_REPORT_OPEN_CALLS_H
#define KT_REPORT_OPEN_CALLS_H

#include "report/printer.h"

/*
 * Prints the open calls of one stream's CPU, and nothing unless a failure ended the trace, or a
 * dump caught it recording.
 */
int kt_print_open_calls(struct kt_printer *printer, size_t stream);
void kt_open_calls_destroy(struct kt_open_calls *calls);

#endif
