/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace's settings and counts as lines of text, for a report's header and for the status. */
#ifndef KT_DESCRIBE_H
#define KT_DESCRIBE_H

#include "capture/capture.h"
#include "report/notes.h"

/* True with a clock source such as HPET or the ACPI timer. The counter takes about 5 ns. */
static inline bool kt_clock_is_slow(const struct kt_trace *trace)
{
	return trace->clock_read_ns >= 500;
}

const char *kt_hook_name(u32 hook);
void kt_describe_kernel(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_sessions(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_system(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_buffers(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_filters(const struct kt_notes *notes, const struct kt_settings *settings);
void kt_describe_list(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_counts(const struct kt_notes *notes, const struct kt_capture *capture);
/* Everything that a report's header says about the trace, except its losses. */
void kt_describe_trace(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_status_word(const struct kt_notes *notes, const struct kt_capture *capture);

/* Whether the list holds no function, and no rule that would add one at a module's load. */
bool kt_list_is_empty(const struct kt_capture *capture);

#include "report/losses.h" /* re-exported */
#include "report/no_records.h" /* re-exported */
#include "report/times.h" /* re-exported */
#include "report/triggers.h" /* re-exported */

#endif
