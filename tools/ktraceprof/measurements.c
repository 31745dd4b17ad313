// SPDX-License-Identifier: GPL-2.0-only
#include "ktraceprof/measurements.h"

#define DECLARE(name) extern const struct kt_measurement_ops kt_##name##_ops;
#define ADDRESS(name) &kt_##name##_ops,

KT_MEASUREMENT_LIST(DECLARE)

const struct kt_measurement_ops *const kt_measurements[] = { KT_MEASUREMENT_LIST(ADDRESS) };

int kt_measurement_of(const struct kt_capture *capture)
{
	u32 id = capture->profile.run.measurement;

	/* A trace from "ktracer --traps" can be reported as a profile of traps. */
	if (!id && capture->trace.trap_kinds)
		id = KT_MEASURE_TRAPS;
	if (!id)
		return kt_fail(
			EINVAL,
			"%s holds calls, and no profile; read it with 'ktracedump -i', or add -showx",
			capture->name);
	for (int i = 0; i < KT_NR_MEASUREMENTS; i++) {
		if (kt_measurements[i]->id == id)
			return i;
	}
	return kt_fail(
		EINVAL,
		"%s holds a measurement that this ktraceprof does not know; use a newer version",
		capture->name);
}
