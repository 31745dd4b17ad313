/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of chunk kinds: what each kind holds, and where that lies in struct kt_capture. */
#ifndef KT_CAPTURE_CHUNK_KINDS_H
#define KT_CAPTURE_CHUNK_KINDS_H

#include "capture/capture.h"

enum kt_chunk_content {
	KT_CONTENT_UNKNOWN,
	KT_CONTENT_END,
	KT_CONTENT_RECORDS,
	KT_CONTENT_OBJECTS, /* symbol tables, each of its own size */
	KT_CONTENT_STRUCT, /* one structure, which replaces any earlier one */
	KT_CONTENT_VECTOR, /* items of a KT_VEC */
	KT_CONTENT_BYTES, /* bytes of a KT_VEC, counted in the file in larger units */
};

struct kt_items {
	const void *data;
	size_t count;
	size_t size; /* of one item */
};

/* Accepts any number. */
enum kt_chunk_content kt_chunk_content_of(u32 kind);

/*
 * The next two functions take only the kinds that hold a structure, a vector or bytes.
 *
 * kt_capture_items() returns what the capture has for a chunk of that kind, and
 * kt_capture_store_items() adds what was read from one. The items of a file may be longer
 * or shorter than this version's, because structures grow at their end.
 */
struct kt_items kt_capture_items(const struct kt_capture *capture, enum kt_chunk_kind kind);
void kt_capture_store_items(struct kt_capture *capture, const struct kt_chunk *header,
			    struct kt_items items);

#endif
