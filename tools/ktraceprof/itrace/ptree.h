/* SPDX-License-Identifier: GPL-2.0-only */
/* itrace's call tree, as a table or in folded form. */
#ifndef KT_PROF_ITRACE_PTREE_H
#define KT_PROF_ITRACE_PTREE_H

#include "ktraceprof/report/report.h"

int kt_print_itrace(struct kt_profile_report *report);
int kt_print_folded_calls(struct kt_profile_report *report);

#endif
