/* SPDX-License-Identifier: GPL-2.0-only */
/* Describing when a trace started, and when and why it stopped. */
#ifndef KT_REPORT_TIMES_H
#define KT_REPORT_TIMES_H

#include "capture/capture.h"
#include "report/notes.h"

void kt_describe_stop(const struct kt_notes *notes, const struct kt_capture *capture);
/* The start, and then kt_describe_stop(). */
void kt_describe_times(const struct kt_notes *notes, const struct kt_capture *capture);

#endif
