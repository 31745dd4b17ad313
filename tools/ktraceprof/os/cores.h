/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kinds of CPU core. A hybrid Intel processor has two kinds and big.LITTLE up to four, each
 * with its own PMU. A hardware event belongs to one PMU, and counts only while its thread runs on a
 * core of that kind.
 */
#ifndef KT_CORES_H
#define KT_CORES_H

#include <linux/perf_event.h>

#include "base/cpus.h"

#define KT_MAX_CORE_KINDS 4

struct kt_core_kinds {
	u32 count; /* 0 or 1 if all cores are alike */
	struct kt_core_kind {
		u32 pmu;
		struct kt_cpus cpus;
	} all[KT_MAX_CORE_KINDS];
};

const struct kt_core_kinds *kt_core_kinds(void);
/* Returns @attr adapted to the PMU of core kind @kind. Only a hardware event is changed. */
struct perf_event_attr kt_event_for_kind(struct perf_event_attr attr, u32 kind);
/* Returns @attr adapted to the PMU of @cpu. */
struct perf_event_attr kt_event_for_cpu(struct perf_event_attr attr, int cpu);

#endif
