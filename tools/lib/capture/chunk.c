// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records are stored field by field. That compresses better than record by record, and
 * lets a report decompress only the fields that it shows.
 */
#include <zstd.h>

#include "capture/chunk.h"

/*
 * Below this level zstd makes a match for every value of a field that hardly changes. That is larger,
 * no faster to write, and slower to read.
 */
#define DEFAULT_LEVEL 3
/* At this level zstd searches in steps of eight bytes, which is the size of a field's values. */
#define FAST_LEVEL (-7)
#define MAX_CONSTANT_FRAME 64
#define DELTA_FIELDS (BIT(KT_FIELD_SEQ) | BIT(KT_FIELD_TIME))

/* The payload of the chunk that is being read or written. */
static KT_VEC(u8) compressed;

static void kt_append_compressed(const u8 *frame, size_t length)
{
	kt_vec_reserve(&compressed, compressed.count + length);
	memcpy(compressed.items + compressed.count, frame, length);
	compressed.count += length;
}

static void kt_compress_frame(const void *data, size_t size, int level)
{
	static ZSTD_CCtx *context;
	size_t bound = ZSTD_compressBound(size), length;

	if (!context) {
		context = kt_check_alloc(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	}
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
	kt_vec_reserve(&compressed, compressed.count + bound);
	length = ZSTD_compress2(context, compressed.items + compressed.count, bound, data, size);
	/*
	 * The buffer is large enough for the worst case, so zstd can only have run out of memory.
	 */
	if (ZSTD_isError(length))
		kt_check_alloc(NULL);
	compressed.count += length;
}

/*
 * A field often has the same value in all records of a chunk, and again in the next chunk. Testing for
 * that is far cheaper than compressing, so each field caches the zstd frame of its last constant chunk.
 */
static void kt_compress_field(int field, const u64 *values, u32 count, int level)
{
	static struct kt_constant_frame {
		u64 value;
		u32 count;
		u32 length;
		u8 bytes[MAX_CONSTANT_FRAME];
	} frames[KT_FIELDS];
	struct kt_constant_frame *frame = &frames[field];
	bool is_constant = !memcmp(values, values + 1, (count - 1) * sizeof(*values));
	size_t start = compressed.count;

	if (is_constant && frame->count == count && frame->value == *values) {
		kt_append_compressed(frame->bytes, frame->length);
		return;
	}
	kt_compress_frame(values, count * sizeof(*values), level);
	if (!is_constant || compressed.count - start > sizeof(frame->bytes))
		return;
	*frame = (struct kt_constant_frame){ *values, count, compressed.count - start };
	memcpy(frame->bytes, compressed.items + start, frame->length);
}

static bool kt_decompress_frame(void *to, size_t size, const u8 *frame, size_t length)
{
	static ZSTD_DCtx *context;

	if (!context)
		context = kt_check_alloc(ZSTD_createDCtx());
	return ZSTD_decompressDCtx(context, to, size, frame, length) == size;
}

static int kt_chunk_damaged(const struct kt_capture *capture, const struct kt_chunk_ref *chunk)
{
	KT_AUTO_FREE char *what = kt_format("the chunk at byte %llu fails its check",
					    chunk->offset - sizeof(chunk->header));

	return kt_negative(-kt_capture_damaged(capture, what));
}

u64 kt_chunk_check(const struct kt_chunk *header)
{
	return kt_hash(header, offsetof(struct kt_chunk, check));
}

void kt_chunk_write(struct kt_output *out, struct kt_chunk header, const void *payload)
{
	header.check = kt_chunk_check(&header);
	kt_output_write(out, &header, sizeof(header));
	kt_output_write(out, payload, header.size);
}

int kt_chunk_read(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
		  const u8 **payload)
{
	*payload = kt_vec_reserve(&compressed, chunk->header.size);
	return kt_read_at(capture->fd, compressed.items, chunk->header.size, chunk->offset,
			  capture->name);
}

void kt_chunk_write_items(struct kt_output *out, struct kt_chunk header, const void *items,
			  size_t item_size)
{
	compressed.count = 0;
	kt_compress_frame(items, header.count * item_size, DEFAULT_LEVEL);
	header.size = compressed.count;
	kt_chunk_write(out, header, compressed.items);
}

int kt_chunk_read_items(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
			u8 **data, size_t *size)
{
	const u8 *payload;
	int err = kt_chunk_read(capture, chunk, &payload);

	if (err)
		return err;
	*size = ZSTD_getFrameContentSize(payload, chunk->header.size);
	if (*size > KT_MAX_CHUNK_BYTES)
		return kt_chunk_damaged(capture, chunk);
	*data = kt_alloc(*size, 1);
	if (!kt_decompress_frame(*data, *size, payload, chunk->header.size))
		return kt_chunk_damaged(capture, chunk);
	return 0;
}

void kt_block_init(struct kt_block *block, u32 fields, u32 capacity)
{
	*block = (struct kt_block){};
	for (int field = 0; field < KT_FIELDS; field++) {
		if (fields & BIT(field))
			block->fields[field] = kt_alloc(capacity, sizeof(u64));
	}
}

void kt_block_destroy(struct kt_block *block)
{
	for (int field = 0; field < KT_FIELDS; field++)
		free(block->fields[field]);
	free(block->data.items);
	*block = (struct kt_block){};
}

u64 kt_data_add(kt_data_heap *heap, struct kt_item_list first, struct kt_item_list second)
{
	size_t offset = heap->count;

	if (first.size + second.size >= BIT(KT_DATA_LENGTH_BITS))
		second.size = 0;
	if (!first.size && !second.size)
		return 0;
	kt_vec_reserve(heap, offset + first.size + second.size);
	if (first.size)
		memcpy(heap->items + offset, first.bytes, first.size);
	if (second.size)
		memcpy(heap->items + offset + first.size, second.bytes, second.size);
	heap->count += first.size + second.size;
	return offset << KT_DATA_LENGTH_BITS | (first.size + second.size);
}

/* Appends the frames of the lengths and of the items. Returns false if no record has any. */
static bool kt_compress_data(struct kt_block *block, int level)
{
	u64 *lengths = block->fields[KT_FIELD_DATA];
	kt_data_heap ordered = {};

	for (u32 i = 0; lengths && i < block->count; i++) {
		const struct kt_item_list list = kt_data_at(&block->data, lengths[i]);

		kt_data_add(&ordered, list, (struct kt_item_list){});
		lengths[i] = list.size;
	}
	if (!ordered.count)
		return false;
	kt_compress_frame(lengths, block->count * sizeof(*lengths), level);
	kt_compress_frame(ordered.items, ordered.count, level);
	free(ordered.items);
	return true;
}

/* Turns the lengths into references. @frame is the rest of the chunk. */
static bool kt_decompress_data(struct kt_block *block, const u8 *frame, size_t length)
{
	u64 *references = block->fields[KT_FIELD_DATA];
	size_t size = 0;

	for (u32 i = 0; i < block->count; i++) {
		u64 own = references[i];

		if (own >= BIT(KT_DATA_LENGTH_BITS) || own % sizeof(u64))
			return false;
		if (own)
			references[i] |= size << KT_DATA_LENGTH_BITS;
		size += own;
	}
	if (size > KT_MAX_CHUNK_BYTES || size != ZSTD_getFrameContentSize(frame, length))
		return false;
	block->data.count = size;
	return kt_decompress_frame(kt_vec_reserve(&block->data, size), size, frame, length);
}

void kt_block_write(struct kt_block *block, u32 cpu, struct kt_capture *capture,
		    struct kt_output *out)
{
	struct kt_chunk header = {
		.kind = KT_CHUNK_RECORD,
		.count = block->count,
		.cpu = cpu,
		.first_seq = block->fields[KT_FIELD_SEQ][0],
		.first_time = block->fields[KT_FIELD_TIME][0],
		.last_time = block->fields[KT_FIELD_TIME][block->count - 1],
	};
	int level = capture->fast_compression ? FAST_LEVEL : DEFAULT_LEVEL;

	compressed.count = 0;
	for (int field = 0; field < KT_FIELD_DATA; field++) {
		u64 *values = block->fields[field];

		if (!values)
			continue;
		for (u32 i = block->count - 1; i && DELTA_FIELDS & BIT(field); i--)
			values[i] -= values[i - 1];
		kt_compress_field(field, values, block->count, level);
		header.fields |= BIT(field);
	}
	if (kt_compress_data(block, level))
		header.fields |= KT_FIELD(DATA);
	header.size = compressed.count;
	kt_chunk_write(out, header, compressed.items);
	kt_vec_push(&capture->chunks,
		    (struct kt_chunk_ref){ header, kt_output_offset(out) - header.size });
}

int kt_chunk_copy(struct kt_output *out, const struct kt_capture *capture,
		  const struct kt_chunk_ref *chunk, struct kt_block *block, u32 changed)
{
	int level = capture->fast_compression ? FAST_LEVEL : DEFAULT_LEVEL;
	struct kt_chunk header = chunk->header;
	KT_AUTO_FREE u8 *original = NULL;
	size_t at = 0, length;
	const u8 *payload;
	int err = kt_chunk_read(capture, chunk, &payload);

	if (err)
		return err;
	original = kt_copy(payload, header.size);
	compressed.count = 0;
	for (int field = 0; at < header.size; field++) {
		if (field < KT_FIELD_DATA && !(header.fields & BIT(field)))
			continue;
		length = header.size - at;
		if (field < KT_FIELD_DATA && changed)
			length = ZSTD_findFrameCompressedSize(original + at, length);
		if (ZSTD_isError(length))
			return kt_chunk_damaged(capture, chunk);
		if (!(changed & BIT(field))) {
			kt_append_compressed(original + at, length);
		} else if (field == KT_FIELD_DATA) {
			kt_compress_data(block, level);
		} else {
			kt_compress_frame(block->fields[field], block->count * sizeof(u64), level);
		}
		at += length;
	}
	header.size = compressed.count;
	kt_chunk_write(out, header, compressed.items);
	return 0;
}

int kt_block_read(struct kt_block *block, const struct kt_capture *capture,
		  const struct kt_chunk_ref *chunk)
{
	size_t size = chunk->header.count * sizeof(u64), left = chunk->header.size;
	const u8 *frame;
	int err = kt_chunk_read(capture, chunk, &frame);

	block->count = chunk->header.count;
	for (int field = 0; !err && field < KT_FIELDS; field++) {
		u64 *values = block->fields[field];
		size_t length;

		if (!(chunk->header.fields & BIT(field))) {
			if (values)
				memset(values, 0, size);
			continue;
		}
		length = ZSTD_findFrameCompressedSize(frame, left);
		if (ZSTD_isError(length) ||
		    (values && !kt_decompress_frame(values, size, frame, length)))
			return kt_chunk_damaged(capture, chunk);
		frame += length;
		left -= length;

		if (values && DELTA_FIELDS & BIT(field)) {
			for (u32 i = 1; i < block->count; i++)
				values[i] += values[i - 1];
		}
		if (values && field == KT_FIELD_DATA && !kt_decompress_data(block, frame, left))
			return kt_chunk_damaged(capture, chunk);
	}
	return err;
}
