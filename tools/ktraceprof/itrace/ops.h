/* SPDX-License-Identifier: GPL-2.0-only */
/* itrace, which counts every instruction and call of a program exactly. */
#ifndef KT_PROF_ITRACE_OPS_H
#define KT_PROF_ITRACE_OPS_H

#include "ktraceprof/report/measurement.h"

struct kt_itrace_options {
	const char *function;
	bool between_marks; /* --marks */
	bool no_kernel;
	u64 max_arcs;
	bool arcs; /* -arc */
	bool merge_arcs; /* -c */
	bool instructions; /* -ss or -ssx */
	bool bytes; /* -ssx */
};

extern const struct kt_measurement_ops kt_itrace_ops;

#endif
