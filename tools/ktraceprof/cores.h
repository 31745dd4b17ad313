/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kinds of core. A hybrid Intel processor has two and big.LITTLE up to four, each with
 * its own PMU. A hardware event counts only while its thread runs on the kind that it is for.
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
/* The same event for the PMU of that kind. Any but a hardware event stays as it is. */
struct perf_event_attr kt_event_for_kind(struct perf_event_attr attr, u32 kind);
/* The same for the kind of that CPU. */
struct perf_event_attr kt_event_for_cpu(struct perf_event_attr attr, int cpu);

#endif
