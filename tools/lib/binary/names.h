/* SPDX-License-Identifier: GPL-2.0-only */
/* Demangling function names, and matching them against the names that users type. */
#ifndef KT_BINARY_NAMES_H
#define KT_BINARY_NAMES_H

#include "binary/binary.h"

/* Also removes a symbol version, which follows an @. The caller frees the result. */
char *kt_demangle(const char *name);
/*
 * Whether @wanted names the demangled function @name. @wanted may omit the "module::" prefix, the
 * return type, the template arguments and the parameters.
 */
bool kt_function_matches(const char *module, const char *name, const char *wanted);
/* Like kt_function_matches(), for the name and all aliases of @span. */
bool kt_span_matches(const struct kt_binary *binary, const struct kt_span *span,
		     const char *wanted);

#endif
