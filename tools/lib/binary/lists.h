/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbols that are in no ELF file. The names point into the list, which these may change. */
#ifndef KT_LISTS_H
#define KT_LISTS_H

#include "binary/spans.h"

/* Below this, "since" is only an entry's place in its list. */
#define KT_UNTIMED 100000000

/* From the start of a file: the process that wrote this jitdump, or 0 if it is no jitdump. */
u32 kt_jitdump_pid(const char *start, size_t size);
/* Whether text that begins so is a perf map. */
bool kt_is_perf_map(const char *start);

/* The list ends with a NUL behind its size. */
void kt_jit_add_symbols(char *list, size_t size, struct kt_spans *spans);
void kt_system_map_add_symbols(char *list, struct kt_spans *spans);

#endif
