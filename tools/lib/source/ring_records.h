/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Converts the records of a ring to the fields of capture/format.h, which all other code reads. No
 * other file of the tools knows the layout of those records.
 */
#ifndef KT_SOURCE_RING_RECORDS_H
#define KT_SOURCE_RING_RECORDS_H

#include "capture/chunk.h"

/* A chunk that is being filled from its end, because a ring is read from its newest record. */
struct kt_chunk_filler {
	struct kt_capture *capture;
	struct kt_output *out;
	struct kt_block block;
	u32 capacity;
	u32 first; /* the index of the oldest record so far */
};

enum kt_fill_result {
	KT_FILL_ADDED,
	KT_FILL_HIDDEN,
	KT_FILL_DAMAGED, /* the record's size does not suit its type */
};

void kt_chunk_filler_init(struct kt_chunk_filler *filler, struct kt_capture *capture,
			  struct kt_output *out);
void kt_chunk_filler_destroy(struct kt_chunk_filler *filler);
/*
 * Adds a whole record of @cpu before the others, and the text of a mark to the capture. There must
 * be space. A record that the process @hidden_pid made in task context is left out, unless that is 0.
 */
enum kt_fill_result kt_chunk_filler_add(struct kt_chunk_filler *filler,
					const struct kt_record_header *record, u32 cpu, u64 seq,
					u32 hidden_pid);
/* Writes the records as a chunk of @cpu, if there are any, and empties the filler. */
void kt_chunk_filler_flush(struct kt_chunk_filler *filler, u32 cpu);

#endif
