/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading all rings as they were at one instant, while they may be written. */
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

/* Maps and allocates all that the reading needs, so that nothing delays it later. */
int kt_snapshot_prepare(struct kt_snapshot *snapshot, const struct kt_device *device);
/* Adds the records up to the capture's read_time, or all if it is not recording. Or -EAGAIN. */
int kt_snapshot_take(struct kt_snapshot *snapshot, const struct kt_device *device,
		     struct kt_capture *capture);
void kt_snapshot_destroy(struct kt_snapshot *snapshot);

#endif
