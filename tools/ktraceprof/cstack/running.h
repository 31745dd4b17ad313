/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Getting the stack of a thread that is running or waiting for a CPU. A clock event on the thread
 * delivers one sample as soon as the thread has run briefly, and that stack is used for all of the
 * thread's pending samples.
 *
 * The sample wakes the collector, which then disables the event. PERF_EVENT_IOC_REFRESH
 * would have the kernel do that, but on Linux 6.16 and 6.17, and wherever their change was
 * backported, a clock event that stops itself waits for its own timer and hangs the CPU.
 */
#ifndef KT_PROF_CSTACK_RUNNING_H
#define KT_PROF_CSTACK_RUNNING_H

#include "ktraceprof/cstack/collector.h"

/* If @thread has samples that are waiting for a stack, enables its clock event. */
void kt_request_stack(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread);
/* Closes the clock event, and attributes the pending samples to the frame KT_UNSEEN. */
void kt_cancel_stack_request(struct kt_cstack_collector *collector,
			     struct kt_cstack_thread *thread);
/* Disables the clock events that have delivered their sample. */
void kt_disable_fired_events(struct kt_cstack_collector *collector);
/*
 * While @defer is set, Ctrl-Z takes effect only in kt_disable_fired_events(), with all events
 * disabled.
 */
void kt_defer_suspension(bool defer);
/* Processes the delivered stacks and the sideband events up to now, in time order. */
void kt_cstack_sync(struct kt_cstack_collector *collector);
/* Calls kt_cstack_sync() only if there are new sideband events. */
void kt_cstack_sync_if_stale(struct kt_cstack_collector *collector);

#endif
