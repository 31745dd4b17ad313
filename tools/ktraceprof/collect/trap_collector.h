/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recording traps with the ktracer module. On a kernel without perf events, the timer's traps serve
 * as ticks, and the mappings are polled from /proc. The collector is stored in run->priv.
 */
#ifndef KT_PROF_COLLECT_TRAP_COLLECTOR_H
#define KT_PROF_COLLECT_TRAP_COLLECTOR_H

#include "ktraceprof/collect/run_state.h"

/* The default variation of a sampling rate, in percent. */
#define KT_DEFAULT_JITTER 5

int kt_trap_collector_start(struct kt_run *run, u32 rate, u32 jitter);
/* These two functions do nothing unless kt_trap_collector_start() has been called. */
int kt_trap_collector_drain(struct kt_run *run, bool last);
void kt_trap_collector_destroy(struct kt_run *run);

#endif
