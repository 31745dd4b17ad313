/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of CPUs, as the kernel lists them: 0,2-3. */
#ifndef KT_CPUS_H
#define KT_CPUS_H

#include <ktracer/abi.h>

#include "base/base.h"

struct kt_cpus {
	u64 bits[KT_MAX_CPUS / 64];
};

/* False if the text is no such list, or names a CPU past KT_MAX_CPUS. */
bool kt_cpus_parse(struct kt_cpus *cpus, const char *text);
/* From a file of sysfs. False, and no CPUs, if that has no list. */
bool kt_cpus_read(struct kt_cpus *cpus, const char *path);

static inline bool kt_cpus_have(const struct kt_cpus *cpus, u32 cpu)
{
	return cpu < KT_MAX_CPUS && cpus->bits[cpu / 64] & BIT(cpu % 64);
}

#endif
