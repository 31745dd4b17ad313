// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>

#include "base/file.h"
#include "code/decode.h"
#include "ktraceprof/os/cores.h"

#define PMU_TYPE_SHIFT 32

/* In sysfs, the PMUs of CPU cores are the event sources that have a file named "cpus". */
static void kt_find_core_kinds(struct kt_core_kinds *kinds)
{
	glob_t found = {};

	glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && kinds->count < KT_MAX_CORE_KINDS; i++) {
		struct kt_core_kind *kind = &kinds->all[kinds->count];
		const char *list = found.gl_pathv[i];
		KT_AUTO_FREE char *path = kt_format("%.*stype", (int)(basename(list) - list), list);
		KT_AUTO_FREE char *type = NULL;

		if (!kt_cpus_read(&kind->cpus, list) || kt_read_text(path, 64, &type))
			continue;
		kind->pmu = strtoul(type, NULL, 10);
		kinds->count++;
	}
	globfree(&found);
}

const struct kt_core_kinds *kt_core_kinds(void)
{
	static struct kt_core_kinds kinds;
	static bool known;

	if (!known)
		kt_find_core_kinds(&kinds);
	known = true;
	return &kinds;
}

struct perf_event_attr kt_event_for_kind(struct perf_event_attr attr, u32 kind)
{
	const struct kt_core_kinds *kinds = kt_core_kinds();

	if (attr.type == PERF_TYPE_HARDWARE && kinds->count > 1)
		attr.config |= (u64)kinds->all[kind].pmu << PMU_TYPE_SHIFT;
	return attr;
}

/*
 * On arm64 the event needs no change: the kernel picks the PMU by the CPU, and before Linux 6.6 it
 * rejects an event that names a PMU.
 */
struct perf_event_attr kt_event_for_cpu(struct perf_event_attr attr, int cpu)
{
	const struct kt_core_kinds *kinds = kt_core_kinds();

	for (u32 kind = 0; !KT_ON_ARM64 && cpu >= 0 && kind < kinds->count; kind++) {
		if (kt_cpus_have(&kinds->all[kind].cpus, cpu))
			return kt_event_for_kind(attr, kind);
	}
	return attr;
}
