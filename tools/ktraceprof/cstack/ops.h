/* SPDX-License-Identifier: GPL-2.0-only */
/* cstack, which samples the call stacks of all threads, running or blocked, by wall-clock time. */
#ifndef KT_PROF_CSTACK_OPS_H
#define KT_PROF_CSTACK_OPS_H

#include "ktraceprof/report/measurement.h"

enum kt_sample_class { KT_ALL_SAMPLES, KT_RUNNING_SAMPLES, KT_BLOCKED_SAMPLES };

struct kt_cstack_options {
	u64 depth; /* --frame-depth */
	bool kernel_stack;
	struct kt_cutoff path_cutoff;
	struct kt_cutoff primitive_cutoff;
	enum kt_sample_class sort_by;
	const char *skipped; /* --skip-functions */
	bool each_thread; /* --thread all */
};

extern const struct kt_measurement_ops kt_cstack_ops;

#endif
