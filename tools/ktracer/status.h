/* SPDX-License-Identifier: GPL-2.0-only */
/* -t and --wait. */
#ifndef KT_STATUS_H
#define KT_STATUS_H

#include "source/device.h"

int kt_print_status(struct kt_device *device);
/*
 * Waits until recording stops, and prints the reason. The caller holds the device's lock, which is
 * released during the wait. @started_here says whether this command started the trace.
 */
int kt_wait_for_stop(struct kt_device *device, bool started_here);

#endif
