/* SPDX-License-Identifier: GPL-2.0-only */
/* A run from start to end: launching the command, the poll loop, and the signals that end it. */
#ifndef KT_PROF_RUN_H
#define KT_PROF_RUN_H

#include "ktraceprof/report/measurement.h"

/* Measures into @capture. Returns the status for ktraceprof to exit with, or a negative errno. */
int kt_collect(const struct kt_measurement_ops *ops, const struct kt_run_options *options,
	       struct kt_capture *capture);

#endif
