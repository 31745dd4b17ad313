// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/large.h"
#include "dump/flat.h"

#define HEADER_BYTES 4096
#define END_MARK (~0ULL)
#define MAX_LENGTH BIT(56)

#define MAX_SECTIONS 16384
#define MIN_SECTION_BYTES (1 << 20)
#define SECTION_RANGES 4

/* libkdumpfile caches the file by the host's pages, so a block is a multiple of any page size. */
#define BLOCK_BYTES (64 << 10)
#define LOADED_BLOCKS 32

/* The numbers in both of these headers are big-endian. */
struct kt_flat_header {
	char magic[16];
	u64 type;
	u64 version;
};

struct kt_flat_record {
	u64 offset;
	u64 size;
};

struct kt_flat_range {
	u64 start, end;
};

/*
 * A series of records. To keep the index at a fixed size, a section notes only a few ranges of the
 * ordinary dump that together contain its records. makedumpfile alternates between writing page
 * descriptors and page data, each in order, so these ranges are usually exact.
 */
struct kt_flat_section {
	u64 start, end; /* in the flattened file */
	u32 nr_ranges;
	struct kt_flat_range ranges[SECTION_RANGES];
};

struct kt_flat_block {
	u64 start;
	u64 last_use; /* 0 if no block is loaded here */
	bool covered[BLOCK_BYTES];
};

/*
 * Reads the header of the record at @at, and limits its size to what the file holds. If no valid
 * record begins there, the size is 0, and the offset is END_MARK if that is the file's end marker.
 */
static int kt_flat_read_record(const struct kt_flat *flat, u64 at, struct kt_flat_record *record)
{
	struct kt_flat_record stored;
	u64 offset, size;
	int err;

	*record = (struct kt_flat_record){};
	if (at + sizeof(stored) > flat->file_size)
		return 0;
	err = kt_read_at(flat->fd, &stored, sizeof(stored), at, flat->name);
	if (err)
		return err;
	offset = be64toh(stored.offset);
	size = be64toh(stored.size);
	if (offset == END_MARK && size == END_MARK) {
		record->offset = END_MARK;
	} else if (offset < MAX_LENGTH && size < MAX_LENGTH) {
		record->offset = offset;
		record->size = KT_MIN(size, flat->file_size - at - sizeof(stored));
	}
	return 0;
}

static u64 kt_flat_distance(struct kt_flat_range a, struct kt_flat_range b)
{
	u64 start = KT_MAX(a.start, b.start), end = KT_MIN(a.end, b.end);

	return start > end ? start - end : 0;
}

static void kt_flat_add_range(struct kt_flat_section *section, struct kt_flat_range added)
{
	struct kt_flat_range *nearest = section->ranges;
	u64 least = ~0ULL;

	for (u32 i = 0; i < section->nr_ranges; i++) {
		u64 distance = kt_flat_distance(section->ranges[i], added);

		if (distance < least) {
			least = distance;
			nearest = &section->ranges[i];
		}
	}
	if (least && section->nr_ranges < SECTION_RANGES) {
		section->ranges[section->nr_ranges++] = added;
		return;
	}
	nearest->start = KT_MIN(nearest->start, added.start);
	nearest->end = KT_MAX(nearest->end, added.end);
}

static int kt_flat_index(struct kt_flat *flat)
{
	u64 section_bytes = KT_MAX(flat->file_size / MAX_SECTIONS, MIN_SECTION_BYTES);
	struct kt_flat_section *section = NULL;
	struct kt_flat_record record;

	for (u64 at = HEADER_BYTES;; at = section->end) {
		int err = kt_flat_read_record(flat, at, &record);

		if (err)
			return err;
		if (!record.size)
			break;
		if (!section || at - section->start >= section_bytes) {
			kt_vec_push(&flat->sections, (struct kt_flat_section){ .start = at });
			section = &flat->sections.items[flat->sections.count - 1];
			kt_progress("indexing the dump", at, flat->file_size);
		}
		section->end = at + sizeof(record) + record.size;
		kt_flat_add_range(section, (struct kt_flat_range){ record.offset,
								   record.offset + record.size });
		flat->length = KT_MAX(flat->length, record.offset + record.size);
	}
	flat->truncated = record.offset != END_MARK;
	return 0;
}

int kt_flat_open(struct kt_flat *flat, int fd, const char *name)
{
	struct kt_flat_header header;
	int err;

	*flat = (struct kt_flat){ .fd = fd, .name = name, .file_size = lseek(fd, 0, SEEK_END) };
	if (pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    (be64toh(header.type) != 1 || be64toh(header.version) != 1))
		return kt_fail(
			EINVAL,
			"%s is in an unknown version of the flattened format; rearrange it with 'makedumpfile -R'",
			name);
	err = kt_flat_index(flat);
	kt_progress_end();
	if (err)
		return err;

	flat->blocks = kt_alloc(LOADED_BLOCKS, sizeof(*flat->blocks));
	/*
	 * The pinned headers can be most of a filtered dump, so use memory only if the whole file
	 * fits.
	 */
	err = kt_output_open_scratch(&flat->scratch, kt_large_fits_memory(flat->file_size));
	if (err)
		return err;
	if (ftruncate(flat->scratch.fd, (off_t)flat->length))
		return kt_fail_errno("cannot extend %s", flat->scratch.name);
	return 0;
}

void kt_flat_destroy(struct kt_flat *flat)
{
	kt_output_destroy(&flat->scratch);
	free(flat->sections.items);
	free(flat->blocks);
}

static bool kt_flat_section_overlaps(const struct kt_flat_section *section, u64 block_start)
{
	for (u32 i = 0; i < section->nr_ranges; i++) {
		if (section->ranges[i].start < block_start + BLOCK_BYTES &&
		    section->ranges[i].end > block_start)
			return true;
	}
	return false;
}

/* Copies into @data the parts of @block that the records of @section contain. */
static int kt_flat_replay(const struct kt_flat *flat, const struct kt_flat_section *section,
			  struct kt_flat_block *block, u8 *data)
{
	struct kt_flat_record record;

	for (u64 at = section->start; at < section->end; at += sizeof(record) + record.size) {
		int err = kt_flat_read_record(flat, at, &record);
		u64 start, end;

		if (err)
			return err;
		start = KT_MAX(record.offset, block->start);
		end = KT_MIN(record.offset + record.size, block->start + BLOCK_BYTES);
		if (start >= end)
			continue;
		err = kt_read_at(flat->fd, data + (start - block->start), end - start,
				 at + sizeof(record) + (start - record.offset), flat->name);
		if (err)
			return err;
		memset(block->covered + (start - block->start), true, end - start);
	}
	return 0;
}

/* The records are replayed in order, because a later one overwrites an earlier one. */
static int kt_flat_fill(const struct kt_flat *flat, struct kt_flat_block *block)
{
	KT_AUTO_FREE u8 *data = kt_alloc(BLOCK_BYTES, 1);
	size_t size = KT_MIN(flat->length - block->start, BLOCK_BYTES);

	memset(block->covered, false, sizeof(block->covered));
	kt_vec_for_each(section, &flat->sections) {
		int err;

		if (!kt_flat_section_overlaps(section, block->start))
			continue;
		err = kt_flat_replay(flat, section, block, data);
		if (err)
			return err;
	}
	if (!memchr(block->covered, true, size))
		return 0;
	/* A short write sets no errno. */
	errno = ENOSPC;
	if (pwrite(flat->scratch.fd, data, size, (off_t)block->start) != (ssize_t)size)
		return kt_fail_errno("cannot write to %s", flat->scratch.name);
	return 0;
}

static void kt_flat_evict(const struct kt_flat *flat, struct kt_flat_block *block)
{
	/* If the file system cannot punch holes, the block just keeps its space. */
	if (block->last_use && block->start >= flat->pinned)
		fallocate(flat->scratch.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)block->start, BLOCK_BYTES);
	block->last_use = 0;
}

static int kt_flat_get_block(struct kt_flat *flat, u64 start, struct kt_flat_block **found)
{
	struct kt_flat_block *oldest = flat->blocks;
	int err;

	for (int i = 0; i < LOADED_BLOCKS; i++) {
		struct kt_flat_block *block = &flat->blocks[i];

		if (block->last_use && block->start == start) {
			block->last_use = ++flat->uses;
			*found = block;
			return 0;
		}
		if (block->last_use < oldest->last_use)
			oldest = block;
	}
	kt_flat_evict(flat, oldest);
	oldest->start = start;
	err = kt_flat_fill(flat, oldest);
	if (err)
		return err;
	oldest->last_use = ++flat->uses;
	*found = oldest;
	return 0;
}

int kt_flat_load(struct kt_flat *flat, u64 offset, u64 size)
{
	if (offset > flat->length || size > flat->length - offset)
		return -ENODATA;
	while (size) {
		u64 skipped = offset % BLOCK_BYTES, part = KT_MIN(size, BLOCK_BYTES - skipped);
		struct kt_flat_block *block;
		int err = kt_flat_get_block(flat, offset - skipped, &block);

		if (err)
			return err;
		if (memchr(block->covered + skipped, false, part))
			return -ENODATA;
		offset += part;
		size -= part;
	}
	return 0;
}

int kt_flat_pin(struct kt_flat *flat, u64 size)
{
	/* Headers are never sparse, so valid ones cannot be larger than the flattened file. */
	size = KT_MIN(size, flat->file_size);
	flat->pinned = KT_MAX(flat->pinned, size);
	for (u64 start = 0; start < KT_MIN(size, flat->length); start += BLOCK_BYTES) {
		struct kt_flat_block *block;
		int err = kt_flat_get_block(flat, start, &block);

		if (err)
			return err;
	}
	return 0;
}
