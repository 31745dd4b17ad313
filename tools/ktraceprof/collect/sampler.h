/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf events that deliver sideband events (forks, execs, names and mappings) and, optionally,
 * ticks. There is one ring for each CPU, and one event for each pair of CPU and target thread.
 */
#ifndef KT_PROF_COLLECT_SAMPLER_H
#define KT_PROF_COLLECT_SAMPLER_H

#include <linux/perf_event.h>

#include "ktraceprof/collect/run_state.h"

/* Sets run->sampler. @ticks is the event to sample, or NULL to collect only sideband events. */
int kt_sampler_start(struct kt_run *run, const struct perf_event_attr *ticks);
/* Moves the records from all rings into the capture. */
void kt_sampler_drain(struct kt_run *run);
/* Starts to sample the CPUs that have come online. Rate-limited unless this is the @last call. */
void kt_sampler_poll(struct kt_run *run, bool last);
/* Disables the events, drains the rings, and records the losses. */
void kt_sampler_finish(struct kt_run *run);
void kt_sampler_destroy(struct kt_sampler *sampler);

#endif
