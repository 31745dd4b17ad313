/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of trap, as --traps-reported names them and --list-traps shows them. */
#ifndef KT_PROF_TRAPS_KINDS_H
#define KT_PROF_TRAPS_KINDS_H

#include "ktraceprof/report/measurement.h"

#define KT_MAX_TRAP_COLUMNS 6

/* Parses the value of --traps-reported. Returns the number of @kinds, or a negative errno. */
int kt_parse_kinds(const char *text, u32 arch, u32 kinds[KT_MAX_TRAP_COLUMNS]);
int kt_list_traps(const struct kt_options *options);

#endif
