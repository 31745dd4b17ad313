/* SPDX-License-Identifier: GPL-2.0-only */
/* Reporting the running kernel's trace. */
#ifndef KT_COMMAND_LIVE_H
#define KT_COMMAND_LIVE_H

#include "report/report.h"
#include "source/device.h"

/* Releases the device's lock, if the caller holds it, before printing. */
int kt_report_live(struct kt_report *report, struct kt_device *device);

#endif
