/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's rings, mapped. */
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
/* Reads a ring's header afresh. */
struct kt_ring_image *kt_live_look(const struct kt_live_rings *live, u32 cpu);
/* The same with its slots. -EAGAIN if it is not the ring that the descriptor tells of. */
int kt_live_take_ring(const struct kt_live_rings *live, const struct kt_device *device, u32 cpu);

#endif
