/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting how often the kernel has skipped a probe's handler. */
#ifndef KT_PROBE_MISSES_H
#define KT_PROBE_MISSES_H

#include <linux/compiler.h>
#include <linux/minmax.h>

/**
 * kt_take_misses() - get the misses since this function last ran
 * @total: a counter that handlers increment without a lock, and so may even step back
 * @counted: the highest value of @total that has been seen
 *
 * Context: Process context, with kt_lock held.
 * Return: The number of new misses.
 */
static inline unsigned long kt_take_misses(const unsigned long *total, unsigned long *counted)
{
	unsigned long before = *counted;

	*counted = max(before, READ_ONCE(*total));
	return *counted - before;
}

#endif
