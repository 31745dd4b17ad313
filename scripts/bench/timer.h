/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_BENCH_TIMER_H
#define KT_BENCH_TIMER_H

#include <time.h>

#include "base/base.h"

static inline double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The time of one of count repetitions. Noise only adds time, so this takes the minimum. */
static inline double least_ns(void (*repeat)(long), long count, int rounds)
{
	double least = 1e18;

	while (rounds--) {
		double start = now_ns(), each;

		repeat(count);
		each = (now_ns() - start) / (double)count;
		least = KT_MIN(least, each);
	}
	return least;
}

#endif
