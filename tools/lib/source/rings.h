/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's rings, mapped read-only. */
#ifndef KT_TOOLS_RINGS_H
#define KT_TOOLS_RINGS_H

#include "source/device.h"
#include "source/ring.h"

struct kt_live_ring {
	struct kt_ring_image image;
	struct kt_mapping mapping;
	struct kt_geometry geometry; /* of @mapping */
};

struct kt_live_rings {
	struct kt_mapping headers;
	struct kt_live_ring *rings;
	u32 count;
};

int kt_live_rings_init(struct kt_live_rings *live, const struct kt_device *device);
void kt_live_rings_destroy(struct kt_live_rings *live);
/*
 * Maps the CPU's ring if it is not mapped yet, and sets its image's end to the current head. With
 * @table_only, the image is good only for counts. Returns -EAGAIN if the ring was reallocated after
 * the descriptor was read.
 */
int kt_live_ring_update(const struct kt_live_rings *live, const struct kt_device *device, u32 cpu,
			bool table_only);

#endif
