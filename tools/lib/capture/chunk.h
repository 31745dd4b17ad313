/* SPDX-License-Identifier: GPL-2.0-only */
/* Packing and unpacking the chunks of a capture. */
#ifndef KT_CHUNK_H
#define KT_CHUNK_H

#include "base/file.h"
#include "capture/capture.h"

#define KT_FIELD(name) ((u32)BIT(KT_FIELD_##name))
#define KT_ALL_FIELDS (BIT(KT_FIELDS) - 1)

/* Records of one CPU, unpacked. A field that was never asked for is NULL. */
struct kt_block {
	u32 count;
	u64 *fields[KT_FIELDS];
};

/* A merge holds a chunk of each CPU, so large machines get small chunks. */
static inline u32 kt_chunk_capacity(const struct kt_capture *capture)
{
	return capture->system.nr_cpus > 32 ? KT_CHUNK_RECORDS / 8 : KT_CHUNK_RECORDS;
}

void kt_block_init(struct kt_block *block, u32 fields, u32 room);
void kt_block_destroy(struct kt_block *block);
/* Fills the fields that the block has. */
int kt_block_read(struct kt_block *block, const struct kt_capture *capture,
		  const struct kt_chunk_ref *chunk);
/* Appends a chunk to the capture, whose file is out. It spoils the block. */
void kt_block_write(struct kt_block *block, u32 cpu, struct kt_capture *capture,
		    struct kt_output *out);

u64 kt_chunk_check(const struct kt_chunk *header);
void kt_chunk_write(struct kt_output *out, struct kt_chunk header, const void *payload);
/* The header gives the kind, the flags and the count. */
void kt_chunk_write_items(struct kt_output *out, struct kt_chunk header, const void *items,
			  size_t item_size);
/* The payload lasts until the next call of a function here. */
int kt_chunk_read(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
		  const u8 **payload);
/* The caller frees the data. */
int kt_chunk_read_items(const struct kt_capture *capture, const struct kt_chunk_ref *chunk,
			u8 **data, size_t *size);

#endif
