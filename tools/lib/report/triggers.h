/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describing what decides which calls are recorded and when the trace stops: --returns,
 * conditions, --stop-on and traps.
 */
#ifndef KT_REPORT_TRIGGERS_H
#define KT_REPORT_TRIGGERS_H

#include "capture/capture.h"
#include "report/notes.h"

/* The names that --stop-on takes, in the order of enum kt_end from KT_END_WARN on, then NULL. */
extern const char *const kt_event_names[];

void kt_describe_watch(const struct kt_notes *notes, const struct kt_capture *capture);
/* The option of the condition that stopped the trace. */
struct kt_text kt_end_condition(const struct kt_capture *capture);

#endif
