/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of the ktracer module, for the measurements that record traps or kernel calls. */
#ifndef KT_PROF_COLLECT_MODULE_H
#define KT_PROF_COLLECT_MODULE_H

#include "ktraceprof/collect/run_state.h"
#include "source/follow.h"

/*
 * Opens @device, with a private session that lasts until the device is closed. The session
 * will record one trap in @rate, with the rate varied by @jitter percent.
 */
int kt_module_open(struct kt_device *device, u32 rate, u32 jitter);
int kt_module_start(struct kt_device *device, struct kt_start_request request);
/*
 * Starts to trace the run's targets, and sets up @follower to read the rings. @flags are the
 * KT_REQ_ flags of the start request.
 */
int kt_module_follow(const struct kt_run *run, struct kt_device *device,
		     struct kt_follower *follower, u32 flags);

#endif
