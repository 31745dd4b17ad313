/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Choosing the events to count, and measuring how much a <ktracer/pmu.h> mark itself adds to each
 * count.
 */
#ifndef KT_PROF_PMU_PLAN_H
#define KT_PROF_PMU_PLAN_H

#include "ktraceprof/collect/run_state.h"
#include "ktraceprof/pmu/counters.h"

/* Fills in @plan, and the capture's table of counters. */
int kt_plan_counters(struct kt_run *run, struct kt_counter_plan *plan);

#endif
