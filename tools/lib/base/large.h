/* SPDX-License-Identifier: GPL-2.0-only */
/* Arrays whose size grows with the trace. Those that memory cannot hold go to a scratch file. */
#ifndef KT_LARGE_H
#define KT_LARGE_H

#include "base/base.h"

/* Zeroed. Ends the program if there is space neither in memory nor on disk. */
KT_NONNULL void *kt_alloc_large(size_t count, size_t size);
/* NULL is allowed. */
void kt_free_large(void *array);
/* Whether an array of this many bytes would be kept in memory. */
bool kt_large_fits_memory(u64 size);

#endif
