/* SPDX-License-Identifier: GPL-2.0-only */
/* How much memory this process can take without waking the OOM killer. */
#ifndef KT_SPARE_H
#define KT_SPARE_H

#include "base/base.h"

/* Allocations and files are checked against the spare memory in steps of this size. */
#define KT_SPARE_STEP (4ULL << 20)

/* Bytes, by the machine's memory and each memory cgroup above us, less a reserve. */
u64 kt_spare_memory(void);

#endif
