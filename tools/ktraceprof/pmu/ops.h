/* SPDX-License-Identifier: GPL-2.0-only */
/* pmu_trace, which reads a thread's counters at each mark of <ktracer/pmu.h>, and periodically. */
#ifndef KT_PROF_PMU_OPS_H
#define KT_PROF_PMU_OPS_H

#include "ktraceprof/report/measurement.h"

struct kt_pmu_options {
	const char *metrics; /* -m */
	/* The fields of -s. */
	u64 count;
	u32 jitter;
	const char *event;
	bool only_marks; /* there are no periodic samples */
};

extern const struct kt_measurement_ops kt_pmu_trace_ops;

#endif
