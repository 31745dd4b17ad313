/* SPDX-License-Identifier: GPL-2.0-only */
/* How much memory this process can take without triggering the OOM killer. */
#ifndef KT_SPARE_H
#define KT_SPARE_H

#include "base/base.h"

/* Allocations and files are checked against the spare memory in steps of this size. */
#define KT_SPARE_STEP (4ULL << 20)

/*
 * Returns the bytes available on the machine and in each memory cgroup that contains this process,
 * whichever is least, minus a reserve.
 */
u64 kt_spare_memory(void);

#endif
