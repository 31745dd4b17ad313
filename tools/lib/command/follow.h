/* SPDX-License-Identifier: GPL-2.0-only */
/* --follow: printing and saving records while they are being recorded. */
#ifndef KT_COMMAND_FOLLOW_H
#define KT_COMMAND_FOLLOW_H

#include "report/report.h"
#include "source/device.h"

/* Runs until recording stops or a signal arrives. */
int kt_report_follow(struct kt_report *report, struct kt_device *device);

#endif
