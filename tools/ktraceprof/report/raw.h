/* SPDX-License-Identifier: GPL-2.0-only */
/* -showx, which prints every record and sideband event as it is stored, in time order. */
#ifndef KT_PROF_REPORT_RAW_H
#define KT_PROF_REPORT_RAW_H

#include "ktraceprof/report/report.h"

int kt_print_raw(const struct kt_report_options *options, const struct kt_capture *capture);

#endif
