/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Parsing perf maps, jitdumps and System.map. The parsers modify the text that they are given, and
 * the spans' names point into it.
 */
#ifndef KT_LISTS_H
#define KT_LISTS_H

#include "binary/spans.h"

/* A kt_span.since below this value is the entry's position in its file, not a timestamp. */
#define KT_UNTIMED 100000000

/* Returns the PID in the jitdump header at @start, or 0 if there is no such header. */
u32 kt_jitdump_pid(const char *start, size_t size);
/* Whether the text at @start looks like the first line of a perf map. */
bool kt_is_perf_map(const char *start);

/* list[size] must be a NUL. */
void kt_jit_add_symbols(char *list, size_t size, struct kt_spans *spans);
void kt_system_map_add_symbols(char *list, struct kt_spans *spans);

#endif
