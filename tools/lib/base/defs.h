/* SPDX-License-Identifier: GPL-2.0-only */
/* Integer types, and small macros and helpers that depend on nothing else. */
#ifndef KT_BASE_DEFS_H
#define KT_BASE_DEFS_H

#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "captures are read in place, and they are little-endian");

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define KT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define KT_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define KT_NONNULL __attribute__((returns_nonnull))
#define KT_CLEANUP(function) __attribute__((cleanup(function)))

/*
 * Binary search. Returns the first index below @count for which @test is false, or @count. @test is
 * an expression in the index variable @at, and must be true for a prefix of the indexes only.
 */
#define kt_bisect(at, count, test)                             \
	({                                                     \
		size_t low_ = 0, high_ = (count);              \
                                                               \
		while (low_ < high_) {                         \
			size_t at = low_ + (high_ - low_) / 2; \
                                                               \
			if (test)                              \
				low_ = (at) + 1;               \
			else                                   \
				high_ = (at);                  \
		}                                              \
		low_;                                          \
	})

static inline u64 kt_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
