/* SPDX-License-Identifier: GPL-2.0-only */
/* pmu_trace's collector. It uses ptrace only to give each thread its counters before it runs. */
#ifndef KT_PROF_PMU_COLLECT_H
#define KT_PROF_PMU_COLLECT_H

#include "ktraceprof/collect/run_state.h"

int kt_pmu_trace_start(struct kt_run *run);

#endif
