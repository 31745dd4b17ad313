/* SPDX-License-Identifier: GPL-2.0-only */
/* itrace's -arc report: a line for each taken branch, function or instruction. */
#ifndef KT_PROF_ITRACE_ARCS_H
#define KT_PROF_ITRACE_ARCS_H

#include "ktraceprof/report/report.h"

int kt_print_arcs(struct kt_profile_report *report);

#endif
