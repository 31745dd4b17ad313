/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Restoring the callers that events report, such as the location of skb:kfree_skb. A wrapped function
 * returns to the wrapper's stub, so it puts the stub's address into its event.
 *
 * That address stands for the caller of the innermost wrapped call above those that deliver the event,
 * unless that call has got it as an argument. An event keeps the address if the capture cannot prove which call is meant.
 */
#ifndef KT_CAPTURE_EVENT_CALLERS_H
#define KT_CAPTURE_EVENT_CALLERS_H

#include "capture/cursor.h"

/*
 * Returns the stub's address. Returns 0 if the capture has no events, or if it may lack a wrapped call
 * or its arguments even where no record was lost.
 */
u64 kt_restorable_stub(const struct kt_capture *capture);
/* Whether the function @name lies between a tracepoint and the module's handler. */
bool kt_delivers_to_perf(const char *name);
/* Whether a recorded register of @call holds @stub. The cursor must decode the arguments. */
bool kt_call_may_pass_on(const struct kt_cursor *call, u64 stub);
/* Replaces @stub with @caller in the entry of an event and, if that had it, in the fetched values. */
void kt_restore_event_caller(kt_data_heap *heap, u64 reference, u64 stub, u64 caller);

#endif
