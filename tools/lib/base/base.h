/* SPDX-License-Identifier: GPL-2.0-only */
/* What every file of the tools uses: integers, memory, errors and messages. */
#ifndef KT_BASE_H
#define KT_BASE_H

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
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define KT_VERSION "0.1.0"
#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define KT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define KT_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define KT_NONNULL __attribute__((returns_nonnull))
#define KT_CLEANUP(function) __attribute__((cleanup(function)))
#define KT_AUTO_FREE KT_CLEANUP(kt_free_pointer)
#define KT_AUTO_CLOSE KT_CLEANUP(kt_close_pointer)
#define KT_AUTO_FCLOSE KT_CLEANUP(kt_fclose_pointer)

static inline void kt_free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

void kt_close_pointer(const int *fd);
void kt_fclose_pointer(FILE **file);

/* These end the program when memory runs out. New memory is zeroed, but for kt_grow()'s. */
KT_NONNULL void *kt_check_alloc(void *memory);
KT_NONNULL void *kt_alloc(size_t count, size_t size);
KT_NONNULL void *kt_copy(const void *data, size_t size);
KT_NONNULL void *kt_grow(void *items, size_t *room, size_t wanted, size_t size);
KT_NONNULL char *kt_format(const char *format, ...) KT_PRINTF(1);

#define KT_VEC(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define kt_vec_reserve(vec, wanted)                                     \
	((vec)->items = kt_grow((vec)->items, &(vec)->capacity, wanted, \
				sizeof(__typeof__(*(vec)->items))))

#define kt_vec_push(vec, ...)                               \
	do {                                                \
		kt_vec_reserve(vec, (vec)->count + 1);      \
		(vec)->items[(vec)->count] = (__VA_ARGS__); \
		(vec)->count++;                             \
	} while (0)

#define kt_vec_sort(vec, compare)                                                            \
	do {                                                                                 \
		if ((vec)->count)                                                            \
			qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), \
			      compare);                                                      \
	} while (0)

#define kt_vec_for_each(item, vec)                                                             \
	for (__auto_type(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; \
	     (item)++)

/* How many of the first "count" indexes pass the test. All that pass must come first. */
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

/*
 * A function that fails returns a negative errno, and leaves a message with
 * cause and remedy. main() prints it through kt_exit_status().
 */
void kt_set_error(const char *format, ...) KT_PRINTF(1);
#define kt_fail(code, ...) (kt_set_error(__VA_ARGS__), -(code))
/* Fails with errno, whose text goes behind the message. */
int kt_set_errno_error(const char *format, ...) KT_PRINTF(1);
#define kt_fail_errno(...) kt_negative(kt_set_errno_error(__VA_ARGS__))

static inline int kt_negative(int code)
{
	return -code < 0 ? -code : -EIO;
}

const char *kt_error(void);
int kt_exit_status(int err);

void kt_warn(const char *format, ...) KT_PRINTF(1);
void kt_info(const char *format, ...) KT_PRINTF(1);

/* Shown on a terminal, once the work has taken half a second. */
void kt_progress(const char *what, u64 done, u64 total);
void kt_progress_end(void);
/* For good: the work has no end, or the terminal is in other use. */
void kt_progress_mute(void);

static inline u64 kt_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline const char *kt_plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
