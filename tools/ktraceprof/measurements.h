/* SPDX-License-Identifier: GPL-2.0-only */
/* The list of measurements. */
#ifndef KT_PROF_MEASUREMENTS_H
#define KT_PROF_MEASUREMENTS_H

#include "ktraceprof/report/measurement.h"

/* Each entry NAME stands for the kt_NAME_ops that one folder exports. */
#define KT_MEASUREMENT_LIST(entry) \
	entry(tprof) entry(traps) entry(cstack) entry(pmu_trace) entry(itrace)

#define KT_MEASUREMENT_INDEX(name) KT_INDEX_OF_##name,
enum { KT_MEASUREMENT_LIST(KT_MEASUREMENT_INDEX) KT_NR_MEASUREMENTS };

extern const struct kt_measurement_ops *const kt_measurements[KT_NR_MEASUREMENTS];

/*
 * Returns the index in kt_measurements of the measurement that made @capture, or a negative errno.
 */
int kt_measurement_of(const struct kt_capture *capture);

#endif
