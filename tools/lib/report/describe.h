/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace in sentences, for a report's header and for the status. */
#ifndef KT_DESCRIBE_H
#define KT_DESCRIBE_H

#include "base/file.h"
#include "capture/capture.h"

/* Where lines go. Without an output or a file, they become warnings. */
struct kt_notes {
	struct kt_output *out;
	const char *prefix;
	FILE *file;
	bool informs; /* INFO lines, rather than warnings */
};

void kt_note(const struct kt_notes *notes, const char *format, ...) KT_PRINTF(2);

/* As --stop-on has them, from KT_END_WARN on, and then NULL. */
extern const char *const kt_event_names[];

/* As with HPET or the ACPI timer. The counter takes a hundredth of this. */
static inline bool kt_clock_is_slow(const struct kt_trace *trace)
{
	return trace->clock_read_ns >= 500;
}

const char *kt_hook_name(u32 hook);
void kt_describe_kernel(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_system(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_buffers(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_filters(const struct kt_notes *notes, const struct kt_settings *settings);
void kt_describe_list(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_watch(const struct kt_notes *notes, const struct kt_capture *capture);
/* The moment and the cause. */
void kt_describe_stop(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_times(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_counts(const struct kt_notes *notes, const struct kt_capture *capture);
/* All of the above that a report's header has. */
void kt_describe_trace(const struct kt_notes *notes, const struct kt_capture *capture);
/* Says nothing if the trace is complete. */
void kt_describe_losses(const struct kt_notes *notes, const struct kt_capture *capture);
void kt_describe_status_word(const struct kt_notes *notes, const struct kt_capture *capture);
/* Why there are no records, and what to type. The caller frees it. */
char *kt_explain_empty(const struct kt_capture *capture);

/* Whether the list holds nothing, now or at a module's next load. */
bool kt_list_is_empty(const struct kt_capture *capture);

#endif
