// SPDX-License-Identifier: GPL-2.0-only
#include "dump/rings.h"
#include "source/ring.h"

struct kt_block_source {
	const struct kt_memory *memory;
	const struct kt_ring *ring;
};

static u64 kt_fetch_block(void *data, u32 index, u8 *to)
{
	const struct kt_block_source *source = data;
	u32 size = source->ring->geometry.block_size;
	u64 addr = source->ring->data + (u64)index * size, holes = 0;

	if (!kt_memory_read(source->memory, addr, to, size, ""))
		return 0;
	for (u32 at = 0; at < size; at += KT_PIECE_BYTES) {
		if (!kt_memory_read(source->memory, addr + at, to + at, KT_PIECE_BYTES, ""))
			continue;
		memset(to + at, 0, KT_PIECE_BYTES);
		holes |= BIT(at / KT_PIECE_BYTES);
	}
	return holes;
}

bool kt_dump_encode_ring(const struct kt_dumped_ring *dumped, struct kt_capture *capture,
			 struct kt_output *out, struct kt_cpu *counts)
{
	const struct kt_ring *ring = (const struct kt_ring *)dumped->header;
	struct kt_block_source source = { dumped->memory, ring };
	struct kt_ring_image image = { .cpu = dumped->cpu };
	const struct kt_geometry *geometry = &ring->geometry;
	KT_AUTO_FREE struct kt_ring_block *table = NULL;

	kt_ring_read_drops(&image, ring);
	if (geometry->nr_blocks) {
		if (memcmp(geometry, &capture->trace.geometry, sizeof(*geometry)) != 0 ||
		    !kt_geometry_is_valid(geometry))
			return false;
		table = kt_alloc(geometry->nr_blocks, sizeof(*table));
		image.memory = (struct kt_ring_memory){ *geometry, table, .fetch = kt_fetch_block,
							.source = &source };
		if (kt_memory_read(dumped->memory, ring->table, table,
				   geometry->nr_blocks * sizeof(*table), "") ||
		    !kt_ring_read_head(&image, ring))
			return false;
	}
	*counts = kt_ring_encode(&image, capture, out);
	return true;
}
