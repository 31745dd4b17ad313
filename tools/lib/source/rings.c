// SPDX-License-Identifier: GPL-2.0-only
#include "source/rings.h"

void kt_live_rings_destroy(struct kt_live_rings *live)
{
	for (u32 cpu = 0; cpu < live->count; cpu++)
		kt_mapping_destroy(&live->rings[cpu].mapping);
	free(live->rings);
	kt_mapping_destroy(&live->headers);
}

int kt_live_rings_init(struct kt_live_rings *live, const struct kt_device *device)
{
	live->count = device->desc.system.nr_cpus;
	live->rings = kt_alloc(live->count, sizeof(*live->rings));
	return kt_device_map(device, KT_REGION_RINGS, live->count * sizeof(struct kt_ring),
			     &live->headers);
}

struct kt_ring_image *kt_live_ring_header(const struct kt_live_rings *live, u32 cpu)
{
	struct kt_ring_image *image = &live->rings[cpu].image;

	image->cpu = cpu;
	kt_ring_read_header(&image->header, (const struct kt_ring *)live->headers.data + cpu);
	return image;
}

int kt_live_ring_map(const struct kt_live_rings *live, const struct kt_device *device, u32 cpu)
{
	const struct kt_trace *trace = &device->desc.trace;
	size_t size = (size_t)trace->capacity * kt_record_size(&trace->settings);
	struct kt_ring_image *image = kt_live_ring_header(live, cpu);
	struct kt_live_ring *ring = &live->rings[cpu];

	if (!image->header.capacity)
		return 0;
	if (!ring->mapping.data) {
		int err;

		if (!size)
			return -EAGAIN;
		err = kt_device_map(device, KT_REGION_SLOTS + cpu, size, &ring->mapping);
		if (err)
			return err == -ENXIO ? -EAGAIN : err;
	}
	if (!kt_ring_fits(&image->header, trace))
		return -EAGAIN;
	image->slots = ring->mapping.data;
	return 0;
}
