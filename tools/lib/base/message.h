/* SPDX-License-Identifier: GPL-2.0-only */
/* Errors, warnings and the progress indicator: everything that goes to standard error. */
#ifndef KT_BASE_MESSAGE_H
#define KT_BASE_MESSAGE_H

#include "base/defs.h"

/*
 * A function that fails returns a negative errno, and stores a message that gives the cause and the
 * remedy. main() prints the last such message through kt_exit_status().
 */
void kt_set_error(const char *format, ...) KT_PRINTF(1);
#define kt_fail(code, ...) (kt_set_error(__VA_ARGS__), -(code))
/* Like kt_fail() with the current errno, whose description is appended to the message. */
int kt_set_errno_error(const char *format, ...) KT_PRINTF(1);
#define kt_fail_errno(...) kt_negative(kt_set_errno_error(__VA_ARGS__))

/* Returns -@code. The result is always negative, so that a failure never looks like success. */
static inline int kt_negative(int code)
{
	return -code < 0 ? -code : -EIO;
}

const char *kt_error(void);
int kt_exit_status(int err);

void kt_warn(const char *format, ...) KT_PRINTF(1);
void kt_info(const char *format, ...) KT_PRINTF(1);

/* Shows a percentage if standard error is a terminal and the work has taken half a second. */
void kt_progress(const char *what, u64 done, u64 total);
void kt_progress_end(void);
/* Turns the indicator off permanently, for work with no end or a full-screen program. */
void kt_progress_mute(void);

static inline const char *kt_plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
