/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading all rings up to the same instant, while they may still be written. */
#ifndef KT_SNAPSHOT_H
#define KT_SNAPSHOT_H

#include "capture/chunk.h"
#include "source/rings.h"

struct kt_snapshot {
	struct kt_live_rings live;
	u8 **copies; /* for each CPU; NULL where its ring is read in place */
	u8 *memory; /* holds all the copies */
	struct kt_output out;
	u64 epoch;
};

/* Maps the rings and allocates all memory, so that nothing delays kt_snapshot_take(). */
int kt_snapshot_prepare(struct kt_snapshot *snapshot, const struct kt_device *device);
/*
 * Adds the records up to capture->origin.read_time, or all of them if tracing is off. Returns
 * -EAGAIN if the rings were wiped or reallocated after kt_snapshot_prepare().
 */
int kt_snapshot_take(struct kt_snapshot *snapshot, const struct kt_device *device,
		     struct kt_capture *capture);
void kt_snapshot_destroy(struct kt_snapshot *snapshot);

#endif
