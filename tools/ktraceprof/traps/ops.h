/* SPDX-License-Identifier: GPL-2.0-only */
/* traps, which records faults, system calls and interrupts with the ktracer module. */
#ifndef KT_PROF_TRAPS_OPS_H
#define KT_PROF_TRAPS_OPS_H

#include "ktraceprof/report/measurement.h"

struct kt_traps_options {
	u32 rate, jitter; /* -s */
	const char *traps_reported;
	struct kt_cutoff detail_cutoff;
};

extern const struct kt_measurement_ops kt_traps_ops;

#endif
