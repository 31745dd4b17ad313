/* SPDX-License-Identifier: GPL-2.0-only */
/* The latest calls that have met a condition for snapshots. Userspace polls them, and saves. */
#ifndef KT_RECORD_INCIDENTS_H
#define KT_RECORD_INCIDENTS_H

#include <linux/atomic.h>

#include <ktracer/abi.h>

struct kt_incidents {
	atomic64_t count;
	struct kt_incident latest[KT_MAX_INCIDENTS];
};

/**
 * kt_incidents_note() - count an incident, and store it in place of the oldest
 * @incidents: the session's incidents
 * @incident: the incident; its member @number is ignored
 *
 * Context: Any context, including NMI, with interrupts masked.
 */
void kt_incidents_note(struct kt_incidents *incidents, const struct kt_incident *incident);

#endif
