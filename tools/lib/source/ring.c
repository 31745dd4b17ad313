// SPDX-License-Identifier: GPL-2.0-only
#include "source/ring.h"

#define COPY_STEP_BLOCKS 4

#define load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

/* A private copy of a block. */
struct kt_loaded_block {
	struct kt_block_copy copy;
	u64 words[KT_MAX_BLOCK_BYTES / sizeof(u64)];
};

bool kt_geometry_is_valid(const struct kt_geometry *geometry)
{
	u32 size = geometry->block_size;

	return size >= KT_MIN_BLOCK_BYTES && size <= KT_MAX_BLOCK_BYTES && !(size & (size - 1)) &&
	       geometry->nr_blocks >= 2 && kt_geometry_block_bytes(geometry) <= KT_MAX_RING_BYTES &&
	       geometry->call_size >= KT_MIN_RECORD_BYTES;
}

void kt_ring_read_drops(struct kt_ring_image *image, const struct kt_ring *ring)
{
	for (int i = 0; i < KT_DROP_SLOTS; i++)
		image->dropped[i] = load_acquire(&ring->dropped[i]);
}

/*
 * The index of the block that holds the newest whole record. If the first record of a block is open,
 * the writer may not have filled in that block's table entry yet.
 */
static u32 kt_head_block(const struct kt_geometry *geometry, u64 head)
{
	u32 offset = head >> KT_HEAD_OFFSET_SHIFT, index = offset / geometry->block_size;

	if (head & KT_HEAD_OPEN_MASK && offset % geometry->block_size == kt_stamp_size(head))
		return (index ?: geometry->nr_blocks) - 1;
	return index;
}

/*
 * The head has only the low bits of the count, and no block number. So it is read between two reads
 * of its block's number, which must agree.
 */
bool kt_ring_read_head(struct kt_ring_image *image, const struct kt_ring *ring)
{
	const struct kt_ring_memory *memory = &image->memory;
	/* Pairs with the release in kt_ring_commit(). */
	u64 head = load_acquire(&ring->head), number, first;
	const struct kt_ring_block *entry;
	u32 index;

	do {
		index = kt_head_block(&memory->geometry, head);
		if (index >= memory->geometry.nr_blocks)
			return false;
		entry = &memory->table[index];
		number = load_acquire(&entry->number);
		head = load_acquire(&ring->head);
		first = load_acquire(&entry->first);
	} while (kt_head_block(&memory->geometry, head) != index ||
		 load_acquire(&entry->number) != number);

	image->open = head & KT_HEAD_OPEN_MASK;
	if (image->open)
		head -= 1 << KT_STAMP_COUNT_SHIFT;
	image->newest = number;
	image->end = kt_head_count(head, first);
	kt_ring_read_drops(image, ring);
	if (!number)
		return !image->end;
	return kt_block_index(memory, number) == index;
}

static bool kt_ring_is_dumped(const struct kt_ring_image *image)
{
	return image->memory.fetch;
}

/* The number of the oldest block that the ring has space for. */
static u64 kt_oldest_block(const struct kt_ring_image *image)
{
	return image->newest - KT_MIN(image->newest, image->memory.geometry.nr_blocks) + 1;
}

static u64 kt_max_block_records(const struct kt_ring_image *image)
{
	return image->memory.geometry.block_size / KT_MIN_RECORD_BYTES;
}

/* Reads the table entry of block @number. In a dump, its count of records must also be possible. */
static bool kt_read_valid_entry(const struct kt_ring_image *image, u64 number,
				struct kt_ring_block *entry)
{
	u64 most = kt_max_block_records(image), earlier_blocks = number - 1;

	if (!kt_ring_read_entry(&image->memory, number, entry))
		return false;
	if (!kt_ring_is_dumped(image))
		return true;
	return entry->first >= earlier_blocks && entry->first <= earlier_blocks * most &&
	       image->end - entry->first <= (image->newest - earlier_blocks) * most;
}

/*
 * How many records a dump has lost to damaged entries before block @number, the oldest with a valid
 * entry. @before records precede that block.
 */
static u64 kt_count_leading_damage(const struct kt_ring_image *image, u64 number, u64 before)
{
	const struct kt_ring_memory *memory = &image->memory;
	u64 oldest = kt_oldest_block(image);
	struct kt_ring_block entry;

	/* The crash may have stopped a writer that had just begun to reuse the oldest block. */
	if (image->newest >= memory->geometry.nr_blocks &&
	    kt_ring_read_entry(memory, image->newest + 1, &entry))
		oldest++;
	if (number <= oldest)
		return 0;
	if (oldest == 1)
		return before;
	/* Only the damaged entries told where the overwritten records end, so this is an estimate. */
	return KT_MIN(before, (number - oldest) * KT_MAX(kt_calls_per_block(&memory->geometry), 1));
}

/* Finds the oldest record that can be read, and counts those before it. */
static void kt_walk_find_oldest(struct kt_ring_walk *walk)
{
	const struct kt_ring_image *image = walk->image;
	u64 number = kt_oldest_block(image), lost;
	struct kt_ring_block entry;

	walk->oldest = image->end;
	for (u64 left = image->newest - number + 1; left; left--, number++) {
		if (kt_read_valid_entry(image, number, &entry)) {
			walk->oldest = KT_MIN(KT_MAX(entry.first, image->start), image->end);
			break;
		}
	}
	lost = walk->oldest - KT_MIN(image->start, walk->oldest);
	if (kt_ring_is_dumped(image))
		walk->counts.missing = kt_count_leading_damage(image, number, lost);
	walk->counts.overwritten = lost - walk->counts.missing;
}

struct kt_ring_walk kt_ring_walk(const struct kt_ring_image *image)
{
	const struct kt_geometry *geometry = &image->memory.geometry;
	struct kt_ring_walk walk = {
		.image = image,
		.number = image->newest,
		.end = image->end,
		.first_seq = image->first_seq,
		.counts = { .cpu = image->cpu, .capacity = geometry->capacity },
	};

	memcpy(walk.counts.dropped, image->dropped, sizeof(walk.counts.dropped));
	kt_walk_find_oldest(&walk);
	if (image->open)
		walk.counts.unfinished = 1;
	if (image->newest)
		walk.counts.filled = (image->newest - 1) * kt_calls_per_block(geometry);
	return walk;
}

struct kt_cpu kt_ring_counts(const struct kt_ring_image *image)
{
	struct kt_ring_walk walk = kt_ring_walk(image);

	walk.counts.kept = walk.end - walk.oldest + walk.counts.unfinished;
	walk.counts.unfinished = 0;
	return walk.counts;
}

static bool kt_walk_has_more(const struct kt_ring_walk *walk)
{
	return walk->end > walk->oldest;
}

/*
 * The table entry of the walk's block is damaged. Moves the walk to the next older block that has a
 * valid entry, and counts the records in between as missing. Returns false if there is no such block.
 */
static bool kt_walk_skip_damage(struct kt_ring_walk *walk, u8 *to, struct kt_block_copy *copy)
{
	const struct kt_ring_image *image = walk->image;
	struct kt_ring_block entry;

	while (walk->number > kt_oldest_block(image)) {
		u32 count = 0;
		u64 limit;

		walk->number--;
		if (!kt_read_valid_entry(image, walk->number, &entry) ||
		    entry.first < walk->oldest || entry.first >= walk->end)
			continue;
		limit = KT_MIN(walk->end, entry.first + kt_max_block_records(image));
		if (!kt_ring_read_block(&image->memory, walk->number, limit, to, copy))
			continue;
		/*
		 * The damaged entry told where this block ends. Trust only an unbroken run of records
		 * from the block's start, because stale ones from an earlier lap may follow.
		 */
		while (count < copy->count && copy->offsets[count] != KT_RECORD_MISSING)
			count++;
		copy->count = count;
		walk->counts.missing += walk->end - (entry.first + count);
		walk->end = entry.first + count;
		return true;
	}
	return false;
}

/*
 * Reads the walk's next block, or else ends the walk. If a live ring's block cannot be read, the
 * writer has overtaken us, so all older records are gone too. In a dump no writer runs, so the table
 * must be damaged, and older blocks may be intact.
 */
static bool kt_walk_read_block(struct kt_ring_walk *walk, u8 *to, struct kt_block_copy *copy)
{
	const struct kt_ring_image *image = walk->image;

	if (walk->number && kt_ring_read_block(&image->memory, walk->number, walk->end, to, copy))
		return true;
	if (!kt_ring_is_dumped(image))
		walk->counts.overwritten += walk->end - walk->oldest;
	else if (kt_walk_skip_damage(walk, to, copy))
		return true;
	else
		walk->counts.missing += walk->end - walk->oldest;
	walk->oldest = walk->end;
	return false;
}

void kt_ring_use_memory(struct kt_ring_image *image, const u8 *base)
{
	image->memory.table = (const struct kt_ring_block *)base;
	image->memory.data = base + kt_geometry_table_bytes(&image->memory.geometry);
}

bool kt_ring_copy_step(struct kt_ring_walk *walk, u8 *to)
{
	const struct kt_ring_memory *memory = &walk->image->memory;
	u8 *data = to + kt_geometry_table_bytes(&memory->geometry);
	struct kt_block_copy copy;

	for (int i = 0; i < COPY_STEP_BLOCKS && kt_walk_has_more(walk); i++) {
		size_t index = kt_block_index(memory, walk->number);

		if (!kt_walk_read_block(walk, data + index * memory->geometry.block_size, &copy))
			break;
		((struct kt_ring_block *)to)[index] = copy.entry;
		walk->end = copy.entry.first;
		walk->number--;
	}
	return kt_walk_has_more(walk);
}

/* Returns NULL if the record is missing. */
static const struct kt_record_header *kt_loaded_record(const struct kt_loaded_block *block, u32 i)
{
	if (block->copy.offsets[i] == KT_RECORD_MISSING)
		return NULL;
	return (const void *)((const u8 *)block->words + block->copy.offsets[i]);
}

void kt_ring_trim(struct kt_ring_image *image, u64 time)
{
	struct kt_loaded_block block;

	image->open = false;
	while (image->newest && image->end > image->start &&
	       kt_ring_read_block(&image->memory, image->newest, image->end, (u8 *)block.words,
				  &block.copy)) {
		for (u32 i = block.copy.count; i--; image->end--) {
			const struct kt_record_header *record = kt_loaded_record(&block, i);

			if (image->end == image->start ||
			    (record && record->stamp & KT_TAG_MASK && record->time < time))
				return;
		}
		image->newest--;
	}
}

/* Visits the block's records until the walk is over or the chunk is full. */
static void kt_walk_encode_block(struct kt_ring_walk *walk, const struct kt_loaded_block *block,
				 struct kt_chunk_filler *filler)
{
	const struct kt_ring_image *image = walk->image;
	u32 left = block->copy.count;

	while (left && filler->first && kt_walk_has_more(walk)) {
		const struct kt_record_header *record = kt_loaded_record(block, --left);
		u64 seq = walk->first_seq + --walk->end - image->start + block->copy.entry.dropped;
		enum kt_fill_result result = KT_FILL_DAMAGED;

		if (record && !(record->stamp & KT_TAG_MASK)) {
			walk->counts.unfinished++;
			continue;
		}
		if (record)
			result = kt_chunk_filler_add(filler, record, image->cpu, seq,
						     image->hidden_pid);
		if (result == KT_FILL_ADDED)
			walk->counts.kept++;
		else if (result == KT_FILL_HIDDEN)
			walk->first_seq++; /* shifts the older numbers, so that no gap is left */
		else
			walk->counts.missing++;
	}
	if (!left)
		walk->number--;
}

bool kt_ring_encode_step(struct kt_ring_walk *walk, struct kt_chunk_filler *filler)
{
	struct kt_loaded_block block;

	while (filler->first && kt_walk_has_more(walk) &&
	       kt_walk_read_block(walk, (u8 *)block.words, &block.copy))
		kt_walk_encode_block(walk, &block, filler);
	kt_chunk_filler_flush(filler, walk->image->cpu);
	return kt_walk_has_more(walk) && !filler->out->err;
}

struct kt_cpu kt_ring_encode(const struct kt_ring_image *image, struct kt_capture *capture,
			     struct kt_output *out)
{
	KT_CLEANUP(kt_chunk_filler_destroy) struct kt_chunk_filler filler = {};
	struct kt_ring_walk walk = kt_ring_walk(image);
	u64 total = walk.end - walk.oldest;

	if (!kt_walk_has_more(&walk))
		return walk.counts;
	kt_chunk_filler_init(&filler, capture, out);
	while (kt_ring_encode_step(&walk, &filler)) {
		/* A live ring is read in rounds, while a command may be using the terminal. */
		if (kt_ring_is_dumped(image))
			kt_progress("reading the rings", image->cpu * total + walk.counts.kept,
				    capture->system.nr_cpus * total);
	}
	return walk.counts;
}
