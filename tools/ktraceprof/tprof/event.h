/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the perf event that produces tprof's ticks. */
#ifndef KT_PROF_TPROF_EVENT_H
#define KT_PROF_TPROF_EVENT_H

#include <linux/perf_event.h>

#include "ktraceprof/collect/run_state.h"

/* Fills in @attr according to -s, -event and -c, and describes the choice in the capture. */
int kt_choose_tick_event(const struct kt_run *run, struct perf_event_attr *attr);

#endif
