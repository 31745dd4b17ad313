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

int kt_live_ring_update(const struct kt_live_rings *live, const struct kt_device *device, u32 cpu,
			bool table_only)
{
	const struct kt_ring *header = (const struct kt_ring *)live->headers.data + cpu;
	const struct kt_geometry *geometry = &device->desc.trace.geometry;
	struct kt_live_ring *ring = &live->rings[cpu];
	struct kt_ring_image *image = &ring->image;

	*image = (struct kt_ring_image){ .cpu = cpu };
	/* Pairs with the module's release store, when a hotplugged CPU gets its ring. */
	if (!__atomic_load_n(&header->geometry.nr_blocks, __ATOMIC_ACQUIRE)) {
		kt_ring_read_drops(image, header);
		return 0;
	}
	if (memcmp(&header->geometry, geometry, sizeof(*geometry)) != 0)
		return -EAGAIN;
	if (!ring->mapping.data) {
		size_t size = table_only ? kt_geometry_table_bytes(geometry) :
					   kt_geometry_bytes(geometry);
		int err = kt_device_map(device, KT_REGION_BLOCKS + cpu, size, &ring->mapping);

		if (err)
			return err == -ENXIO ? -EAGAIN : err;
		ring->geometry = *geometry;
	}
	if (memcmp(&ring->geometry, geometry, sizeof(*geometry)) != 0)
		return -EAGAIN;
	image->memory.geometry = *geometry;
	kt_ring_use_memory(image, ring->mapping.data);
	return kt_ring_read_head(image, header) ? 0 : -EAGAIN;
}
