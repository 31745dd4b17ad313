/* SPDX-License-Identifier: GPL-2.0-only */
/* Sizing the kernel's pools of open calls. */
#ifndef KT_POOL_H
#define KT_POOL_H

#include <linux/cpumask.h>
#include <linux/log2.h>

#include "base/area.h"
#include "compat/compat.h"

/* The kernel's own part of an open call. */
#define KT_POOL_NODE_BYTES (6 * sizeof(long))

/* An objpool has, for each possible CPU, whole pages with a pointer for each of its objects. */
static inline u64 kt_pool_bytes(u32 calls, size_t data_size)
{
	u64 bytes = (u64)calls * roundup_pow_of_two(KT_POOL_NODE_BYTES + data_size);

	if (KT_POOLS_ARE_PER_CPU)
		bytes += num_possible_cpus() * (u64)PAGE_ALIGN((calls + 8) * sizeof(void *));
	return bytes;
}

/*
 * Returns the largest power of two, up to @calls, that fits in a quarter of the
 * memory that can be spared, or 0. The kernel allocates a pool itself, and an
 * oversized one would wake the OOM killer.
 */
static inline u32 kt_pool_fit(u32 calls, size_t data_size)
{
	u64 limit = kt_area_limit() / 4;

	calls = rounddown_pow_of_two(calls);
	while (calls && kt_pool_bytes(calls, data_size) > limit)
		calls /= 2;
	return calls;
}

#endif
