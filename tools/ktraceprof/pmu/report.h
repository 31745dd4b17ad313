/* SPDX-License-Identifier: GPL-2.0-only */
/* pmu_trace's report: each thread's samples, and statistics for each pair of consecutive marks. */
#ifndef KT_PROF_PMU_REPORT_H
#define KT_PROF_PMU_REPORT_H

#include "ktraceprof/report/report.h"

int kt_print_pmu_trace(struct kt_profile_report *report);

#endif
