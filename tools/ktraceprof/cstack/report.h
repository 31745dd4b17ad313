/* SPDX-License-Identifier: GPL-2.0-only */
/* The contents of each section of cstack's report. rows.h does the formatting. */
#ifndef KT_PROF_CSTACK_REPORT_H
#define KT_PROF_CSTACK_REPORT_H

#include "ktraceprof/report/report.h"

int kt_print_cstack(struct kt_profile_report *report);
/* Prints the notes of kt_print_caveats(), and cstack's own. */
void kt_print_stack_caveats(struct kt_profile_report *report);

#endif
