/* SPDX-License-Identifier: GPL-2.0-only */
/* The report of traps: totals by kind, then by thread, module, function and source line. */
#ifndef KT_PROF_TRAPS_REPORT_H
#define KT_PROF_TRAPS_REPORT_H

#include "ktraceprof/report/report.h"

int kt_print_traps(struct kt_profile_report *report);

#endif
