/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's rings, mapped read-only. */
#ifndef KT_TOOLS_RINGS_H
#define KT_TOOLS_RINGS_H

#include "source/device.h"
#include "source/ring.h"

struct kt_live_ring {
	struct kt_ring_image image;
	struct kt_mapping mapping;
};

struct kt_live_rings {
	struct kt_mapping headers;
	struct kt_live_ring *rings;
	u32 count;
};

int kt_live_rings_init(struct kt_live_rings *live, const struct kt_device *device);
void kt_live_rings_destroy(struct kt_live_rings *live);
/* Copies the current header of the CPU's ring to its image, and returns that image. */
struct kt_ring_image *kt_live_ring_header(const struct kt_live_rings *live, u32 cpu);
/*
 * Copies the header, and maps the slots if they are not mapped yet. Returns -EAGAIN if the
 * ring was reallocated after the descriptor was read.
 */
int kt_live_ring_map(const struct kt_live_rings *live, const struct kt_device *device, u32 cpu);

#endif
