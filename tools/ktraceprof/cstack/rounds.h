/* SPDX-License-Identifier: GPL-2.0-only */
/* Scheduling cstack's rounds, each of which samples every thread once. */
#ifndef KT_PROF_CSTACK_ROUNDS_H
#define KT_PROF_CSTACK_ROUNDS_H

#include "ktraceprof/collect/run_state.h"

int kt_cstack_start(struct kt_run *run);
int kt_cstack_drain(struct kt_run *run, bool last);
void kt_cstack_destroy(struct kt_run *run);

#endif
