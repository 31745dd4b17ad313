/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel as a source. */
#ifndef KT_LIVE_H
#define KT_LIVE_H

#include "capture/capture.h"
#include "source/device.h"

/* All of the trace; if typed, with the prototypes of its functions. */
int kt_live_read(struct kt_device *device, struct kt_capture *capture, bool typed);
/* The state, the list and the counts, but no records, names or symbols. */
int kt_live_read_outline(struct kt_device *device, struct kt_capture *capture);
/* Adds the symbols of vmlinux and of the modules. */
int kt_live_read_symbols(struct kt_device *device, struct kt_capture *capture);
/* Lets frozen records be overwritten from now on. */
void kt_live_mark_read(const struct kt_device *device, const struct kt_capture *capture);

/* The parts of the above, for a reader that keeps up with them. */
void kt_live_describe(const struct kt_device *device, struct kt_capture *capture);
int kt_live_read_clock(const struct kt_device *device, struct kt_capture *capture);
int kt_live_read_list(const struct kt_device *device, struct kt_capture *capture);
/* The list as it was traced, which kt_live_read_list() gives only until it is changed. */
int kt_live_read_traced_list(const struct kt_device *device, struct kt_capture *capture);
int kt_live_read_modules(const struct kt_device *device, struct kt_capture *capture);
int kt_live_read_threads(const struct kt_device *device, struct kt_capture *capture);
int kt_live_read_watch(const struct kt_device *device, enum kt_region_id region,
		       struct kt_capture *capture);

#endif
