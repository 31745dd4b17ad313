/* SPDX-License-Identifier: GPL-2.0-only */
/* The file tprof.micro, which lists each function's ticks beside its source lines and code. */
#ifndef KT_PROF_TPROF_MICRO_H
#define KT_PROF_TPROF_MICRO_H

#include "ktraceprof/report/report.h"

int kt_write_micro(struct kt_profile_report *report, const char *path);

#endif
