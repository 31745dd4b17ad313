/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading one block of a ring. The module's writer may be running at the same time. */
#ifndef KT_SOURCE_RING_BLOCK_H
#define KT_SOURCE_RING_BLOCK_H

#include <ktracer/abi.h>

#include "base/base.h"

#define KT_MAX_BLOCK_RECORDS (KT_MAX_BLOCK_BYTES / KT_MIN_RECORD_BYTES)
/* A dump may lack any of these pieces of a block. One word has a bit for each of them. */
#define KT_PIECE_BYTES (KT_MAX_BLOCK_BYTES / 64)
#define KT_RECORD_MISSING 0xffff

/* The memory of a ring: mapped, copied, or in a dump. */
struct kt_ring_memory {
	struct kt_geometry geometry;
	const struct kt_ring_block *table;
	const u8 *data;
	/*
	 * If set, used instead of @data. Copies the block with @index to @to, and returns a bit for
	 * each piece that is missing.
	 */
	u64 (*fetch)(void *source, u32 index, u8 *to);
	void *source;
};

/* The first records of a block, as they were copied. An unfinished record has the tag 0. */
struct kt_block_copy {
	struct kt_ring_block entry;
	u32 count;
	u16 offsets[KT_MAX_BLOCK_RECORDS]; /* of each record, or KT_RECORD_MISSING */
};

static inline u32 kt_block_index(const struct kt_ring_memory *memory, u64 number)
{
	return (number - 1) % memory->geometry.nr_blocks;
}

/* Reads the table entry of block @number. Returns false if that block has been overwritten. */
bool kt_ring_read_entry(const struct kt_ring_memory *memory, u64 number, struct kt_ring_block *to);
/*
 * Copies block @number to @to, up to where the ring had taken @end records. Returns false if the
 * block has been overwritten, or its table entry is damaged.
 */
bool kt_ring_read_block(const struct kt_ring_memory *memory, u64 number, u64 end, u8 *to,
			struct kt_block_copy *copy);

#endif
