/* SPDX-License-Identifier: GPL-2.0-only */
/* A register as a value of a C type. */
#ifndef KT_VALUE_H
#define KT_VALUE_H

#include "capture/capture.h"
#include "symbols/symbolizer.h"

#define KT_MAX_ERRNO 4095
/* The most that a writer needs for one value. A symbol that is too long for it shows in hex. */
#define KT_MAX_VALUE 128

/* Where the names of a record's values come from. */
struct kt_value_names {
	const struct kt_capture *capture; /* for its enumerators */
	const struct kt_symbolizer *symbolizer;
	u64 time;
};

extern const struct kt_type kt_unknown_type;

/* Cut to the type's width, put in host order, and extended by its sign. */
u64 kt_value_of(const struct kt_type *type, u64 bits);
/* All writers return the end, and add no NUL. */
char *kt_put_typed(char *to, const struct kt_value_names *names, const struct kt_type *type,
		   u64 bits);

/* In result.c. Whether a result is an errno for certain, and whether it could be one. */
bool kt_result_is_error(const struct kt_type *type, u64 bits);
/* Whether it shows as an errno, perhaps with a "?". */
bool kt_result_looks_like_error(const struct kt_type *type, u64 bits);
bool kt_result_may_be_error(const struct kt_type *type, u64 bits);
/* As kt_value_of(), but negative wherever the result shows as negative. */
u64 kt_result_value(const struct kt_type *type, u64 bits);
char *kt_put_result(char *to, const struct kt_value_names *names, const struct kt_type *type,
		    u64 bits);

/*
 * In arguments.c. Writes all of a call's arguments, of which count registers were recorded, in at
 * most size bytes. The prototype may be NULL.
 */
char *kt_put_arguments(char *to, size_t size, const struct kt_value_names *names,
		       const struct kt_prototype *prototype, const u64 *registers, u32 count);

/* In errno_names.c. "ENOENT", or NULL. The three architectures number them alike. */
const char *kt_errno_name(int number);

#endif
