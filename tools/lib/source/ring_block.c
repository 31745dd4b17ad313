// SPDX-License-Identifier: GPL-2.0-only
#include "source/ring_block.h"

#define load_relaxed(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

/*
 * Pairs with the second smp_wmb() in kt_ring_begin_block(): if we have read anything of a newer
 * block, we also read its number.
 */
static bool kt_block_is_intact(const struct kt_ring_memory *memory, u64 number)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return load_relaxed(&memory->table[kt_block_index(memory, number)].number) == number;
}

bool kt_ring_read_entry(const struct kt_ring_memory *memory, u64 number, struct kt_ring_block *to)
{
	const struct kt_ring_block *entry = &memory->table[kt_block_index(memory, number)];

	to->number = number;
	to->first = load_relaxed(&entry->first);
	to->dropped = load_relaxed(&entry->dropped);
	return kt_block_is_intact(memory, number);
}

/* Whether @stamp suits the record that follows @before others, with @space bytes left for it. */
static bool kt_stamp_is_valid(u32 stamp, u64 before, u32 space)
{
	return stamp >> KT_STAMP_COUNT_SHIFT == (u16)(before + 1) &&
	       kt_stamp_size(stamp) >= KT_MIN_RECORD_BYTES && kt_stamp_size(stamp) < space;
}

/* A stamp can be invalid only if the block is being overwritten, and then the copy is not used. */
static void kt_copy_live_records(const u8 *from, u32 block_size, u8 *to, struct kt_block_copy *copy)
{
	u32 offset = 0;

	for (u32 i = 0; i < copy->count; i++) {
		/* Pairs with the release in kt_ring_commit(). */
		u32 stamp = load_acquire((const u32 *)(from + offset));

		copy->offsets[i] = KT_RECORD_MISSING;
		if (!kt_stamp_is_valid(stamp, copy->entry.first + i, block_size - offset))
			continue;
		memcpy(to + offset, from + offset, kt_stamp_size(stamp));
		/* An open record may have been completed during the copy, so keep the old stamp. */
		memcpy(to + offset, &stamp, sizeof(stamp));
		copy->offsets[i] = offset;
		offset += kt_stamp_size(stamp);
	}
}

/* A block from a dump. */
struct kt_dumped_block {
	const u8 *bytes;
	u32 size;
	u64 holes;
	const struct kt_block_copy *copy;
};

static bool kt_dump_has(const struct kt_dumped_block *block, u32 offset, u32 size)
{
	u32 first = offset / KT_PIECE_BYTES, last = (offset + size - 1) / KT_PIECE_BYTES;

	return !(block->holes >> first & ((2ULL << (last - first)) - 1));
}

/* The size of record @i of the block, if its stamp is at @offset; or else 0. */
static u32 kt_dumped_size(const struct kt_dumped_block *block, u32 offset, u32 i)
{
	u32 stamp = *(const u32 *)(block->bytes + offset);

	if (i >= block->copy->count || !kt_dump_has(block, offset, sizeof(stamp)) ||
	    !kt_stamp_is_valid(stamp, block->copy->entry.first + i, block->size - offset))
		return 0;
	return kt_stamp_size(stamp);
}

/*
 * Record *@i is damaged or missing, and so the place of the next is unknown. Searches for a later
 * stamp, and trusts it if it is the last one or leads to another. Returns false if there is none.
 */
static bool kt_find_next_record(const struct kt_dumped_block *block, u32 *offset, u32 *i)
{
	for (u32 at = *offset + KT_MIN_RECORD_BYTES; at < block->size; at += sizeof(u64)) {
		u32 stamp = *(const u32 *)(block->bytes + at);
		u32 found = (u16)((stamp >> KT_STAMP_COUNT_SHIFT) - 1 - block->copy->entry.first);
		u32 size = found > *i ? kt_dumped_size(block, at, found) : 0;

		if (!size || !(stamp & KT_TAG_TYPE))
			continue;
		if (found + 1 == block->copy->count ||
		    kt_dumped_size(block, at + size, found + 1)) {
			*offset = at;
			*i = found;
			return true;
		}
	}
	return false;
}

static void kt_index_dumped_records(const struct kt_dumped_block *block, struct kt_block_copy *copy)
{
	u32 offset = 0;

	for (u32 i = 0; i < copy->count; i++)
		copy->offsets[i] = KT_RECORD_MISSING;
	for (u32 i = 0; i < copy->count;) {
		u32 size = kt_dumped_size(block, offset, i);

		if (!size) {
			if (!kt_find_next_record(block, &offset, &i))
				return;
			continue;
		}
		if (kt_dump_has(block, offset, size))
			copy->offsets[i] = offset;
		offset += size;
		i++;
	}
}

bool kt_ring_read_block(const struct kt_ring_memory *memory, u64 number, u64 end, u8 *to,
			struct kt_block_copy *copy)
{
	u32 index = kt_block_index(memory, number), size = memory->geometry.block_size;

	if (!kt_ring_read_entry(memory, number, &copy->entry) ||
	    end - copy->entry.first > size / KT_MIN_RECORD_BYTES)
		return false;
	copy->count = end - copy->entry.first;
	if (memory->fetch) {
		const struct kt_dumped_block block = { to, size,
						       memory->fetch(memory->source, index, to),
						       copy };

		kt_index_dumped_records(&block, copy);
		return true;
	}
	kt_copy_live_records(memory->data + (size_t)index * size, size, to, copy);
	return kt_block_is_intact(memory, number);
}
