/* SPDX-License-Identifier: GPL-2.0-only */
/* Carrying out a plan, by sending its requests to the module. */
#ifndef KT_CONTROL_H
#define KT_CONTROL_H

#include "plan.h"

/* Identifies a trace. Halting and resuming keep its epoch; only wiping changes the epoch. */
struct kt_running_trace {
	bool exists;
	u64 epoch;
};

int kt_plan_run(const struct kt_plan *plan, struct kt_device *device);
int kt_start(struct kt_device *device, struct kt_start_request request);
/* Starts a trace that is read while it runs, and so needs buffers only for a window of time. */
int kt_start_window(struct kt_device *device);

/* Returns the trace that was recording at the last kt_device_refresh(). */
struct kt_running_trace kt_running_trace(const struct kt_device *device);
/* Tells the user if this command has halted or wiped the trace @earlier. */
void kt_notify_if_ended(const struct kt_running_trace *earlier, struct kt_device *device);
/* Takes the device's lock again. Fails if another command has wiped the trace @own meanwhile. */
int kt_reclaim_trace(const struct kt_running_trace *own, struct kt_device *device);

#endif
