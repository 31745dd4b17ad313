/* SPDX-License-Identifier: GPL-2.0-only */
/* Ticks and changes from the kernel's perf rings. */
#ifndef KT_PROF_SAMPLER_H
#define KT_PROF_SAMPLER_H

#include "run.h"

int kt_sampler_start(struct kt_run *run);
void kt_sampler_drain(struct kt_run *run);
/* Takes up the CPUs that have come online. Unless it is the @last call, it looks now and then. */
void kt_sampler_poll(struct kt_run *run, bool last);
void kt_sampler_finish(struct kt_run *run);
void kt_sampler_destroy(struct kt_sampler *sampler);

#endif
