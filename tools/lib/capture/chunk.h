/* SPDX-License-Identifier: GPL-2.0-only */
/* Compressing and decompressing the chunks of a capture. */
#ifndef KT_CHUNK_H
#define KT_CHUNK_H

#include "base/file.h"
#include "capture/capture.h"

#define KT_FIELD(name) ((u32)BIT(KT_FIELD_##name))
#define KT_ARG_FIELDS (KT_FIELD(GLOBAL) - KT_FIELD(ARG))
#define KT_ALL_FIELDS (BIT(KT_FIELDS) - 1)

#define KT_DATA_LENGTH_BITS 16

/* A sequence of struct kt_item. It may come from a damaged file. */
struct kt_item_list {
	const u8 *bytes;
	size_t size;
};

/*
 * A heap of such sequences. A reference to one has its offset above its length, and is 0 for an empty
 * one.
 */
typedef KT_VEC(u8) kt_data_heap;

/*
 * The decompressed records of one chunk: an array for each field, or NULL if it is not wanted. Here
 * KT_FIELD_DATA holds references into @data.
 */
struct kt_block {
	u32 count;
	u64 *fields[KT_FIELDS];
	kt_data_heap data;
};

static inline struct kt_item_list kt_data_at(const kt_data_heap *heap, u64 reference)
{
	if (!reference)
		return (struct kt_item_list){};
	return (struct kt_item_list){ heap->items + (reference >> KT_DATA_LENGTH_BITS),
				      reference % BIT(KT_DATA_LENGTH_BITS) };
}

/* Copies two sequences into the heap as one, and returns its reference. Neither may lie there. */
u64 kt_data_add(kt_data_heap *heap, struct kt_item_list first, struct kt_item_list second);

/* Takes the next whole item off a sequence. Returns NULL at the end. */
static inline const struct kt_item *kt_next_item(struct kt_item_list *list)
{
	const struct kt_item *item = (const void *)list->bytes;

	if (list->size < sizeof(*item) || item->kind == KT_ITEM_END ||
	    kt_item_size(item->length) > list->size)
		return NULL;
	list->bytes += kt_item_size(item->length);
	list->size -= kt_item_size(item->length);
	return item;
}

/*
 * Records per chunk. A merge keeps one chunk of each CPU in memory, so a machine with many
 * CPUs gets smaller chunks.
 */
static inline u32 kt_chunk_capacity(const struct kt_capture *capture)
{
	return capture->system.nr_cpus > 32 ? KT_CHUNK_RECORDS / 8 : KT_CHUNK_RECORDS;
}

void kt_block_init(struct kt_block *block, u32 fields, u32 capacity);
void kt_block_destroy(struct kt_block *block);
/*
 * Decompresses the fields that @block has arrays for. A field that the chunk lacks reads as zeros.
 */
int kt_block_read(struct kt_block *block, const struct kt_capture *capture,
		  const struct kt_chunk_ref *chunk);
/* Writes @block to @out as a chunk, and adds it to the capture's chunks. Clobbers @block. */
void kt_block_write(struct kt_block *block, u32 cpu, struct kt_capture *capture,
		    struct kt_output *out);
/*
 * Copies a chunk of records to @out, but takes the fields in the mask @changed from @block, which was
 * read from that chunk. Those must not be the sequence number or the time. Clobbers @block.
 */
int kt_chunk_copy(struct kt_output *out, const struct kt_capture *capture,
		  const struct kt_chunk_ref *chunk, struct kt_block *block, u32 changed);

u64 kt_chunk_check(const struct kt_chunk *header);
void kt_chunk_write(struct kt_output *out, struct kt_chunk header, const void *payload);
/* Compresses and writes a table. The caller sets the kind, flags and count in @header. */
void kt_chunk_write_items(struct kt_output *out, struct kt_chunk header, const void *items,
			  size_t item_size);
/* Reads the compressed payload into a buffer that the next call of any function here reuses. */
int kt_chunk_read(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
		  const u8 **payload);
/* Reads and decompresses a table. The caller frees *data, also after an error. */
int kt_chunk_read_items(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
			u8 **data, size_t *size);

#endif
