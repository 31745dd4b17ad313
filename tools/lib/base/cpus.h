/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of CPUs, parsed from the kernel's list format, such as "0,2-3". */
#ifndef KT_CPUS_H
#define KT_CPUS_H

#include <ktracer/abi.h>

#include "base/base.h"

struct kt_cpus {
	u64 bits[KT_MAX_CPUS / 64];
};

/* Returns false if @text is not a valid list, or has a CPU number of KT_MAX_CPUS or more. */
bool kt_cpus_parse(struct kt_cpus *cpus, const char *text);
/* Parses a sysfs file. Returns false, with an empty set, if the file is missing or empty. */
bool kt_cpus_read(struct kt_cpus *cpus, const char *path);

static inline bool kt_cpus_have(const struct kt_cpus *cpus, u32 cpu)
{
	return cpu < KT_MAX_CPUS && cpus->bits[cpu / 64] & BIT(cpu % 64);
}

#endif
