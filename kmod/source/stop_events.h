/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Freezes the trace at the first sign of an event, such as a warning or an oops. The kernel calls its
 * notifiers only after it has printed its report, and that printing is enough to fill a ring. Under
 * kdump it calls no panic notifier at all. A set of events has a bit for each enum kt_end.
 */
#ifndef KT_SOURCE_STOP_EVENTS_H
#define KT_SOURCE_STOP_EVENTS_H

#include <ktracer/abi.h>

#define KT_FATAL_EVENTS (BIT(KT_END_OOPS) | BIT(KT_END_PANIC))

/**
 * kt_stop_events_arm() - attach the probes for events that have none yet
 * @events: the set of events
 *
 * Context: Process context, with kt_lock held.
 * Return: 0; -ENOENT if the kernel lacks some of the events, with all others armed; or -ENOMEM
 * with nothing changed.
 */
int kt_stop_events_arm(u32 events);

/**
 * kt_stop_events_disarm() - detach the probes for events
 * @events: the set of events, which need not be armed
 *
 * Context: Process context, with kt_lock held.
 */
void kt_stop_events_disarm(u32 events);

#endif
