/* SPDX-License-Identifier: GPL-2.0-only */
/* A command line, checked against the kernel and turned into requests. */
#ifndef KT_PLAN_H
#define KT_PLAN_H

#include "line.h"
#include "selection.h"
#include "source/device.h"

enum kt_deed {
	KT_DO_CONFIGURE,
	KT_DO_SET_LIST,
	KT_DO_RESUME,
	KT_DO_BEGIN,
	KT_DO_HALT,
	KT_DO_INSTALL,
	KT_DO_WIPE,
	KT_DO_FREE,
	KT_DO_STATUS,
};

struct kt_action {
	enum kt_deed verb;
	u64 which; /* of the settings to configure */
	struct kt_list list;
};

struct kt_plan {
	KT_VEC(struct kt_action) actions;
	struct kt_settings settings;
	u32 stop_on;
	bool traps;
	u32 flags; /* KT_REQ_FORCE */
};

int kt_plan_create(struct kt_plan *plan, const struct kt_command_line *line,
		   struct kt_device *device);
void kt_plan_destroy(struct kt_plan *plan);
/* --list */
int kt_print_matches(const struct kt_command_line *line, struct kt_device *device);

/* In control.c. */
int kt_plan_run(const struct kt_plan *plan, struct kt_device *device);
int kt_start(struct kt_device *device, struct kt_start_request request);

/* A trace is the same one until it is wiped, whoever halts or resumes it. */
struct kt_running_trace {
	bool exists;
	u64 epoch;
};

/* As of the last kt_device_refresh(). */
struct kt_running_trace kt_running_trace(const struct kt_device *device);
/* Tells the user if this line has ended that trace. */
void kt_tell_if_ended(const struct kt_running_trace *earlier, struct kt_device *device);
/* Takes the lock again, and fails if another command has replaced this line's trace. */
int kt_reclaim_trace(const struct kt_running_trace *own, struct kt_device *device);

/* In status.c. */
int kt_print_status(struct kt_device *device);
/* Like kt_run_timed(), it has the device's lock except while it waits. */
int kt_wait_for_stop(struct kt_device *device, bool started_here);

/* In workload.c. Runs -w or -g, and returns the status to exit with. */
int kt_run_timed(const struct kt_command_line *line, struct kt_device *device);

#endif
