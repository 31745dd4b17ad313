/* SPDX-License-Identifier: GPL-2.0-only */
/* The ring's reader. The module's writer may be running at the same time. */
#ifndef KT_TOOLS_RING_H
#define KT_TOOLS_RING_H

#include "source/ring_block.h"
#include "source/ring_records.h"

/* A ring, and the range of its records that is to be read. Records are counted from the wipe. */
struct kt_ring_image {
	u32 cpu;
	struct kt_ring_memory memory;
	u64 dropped[KT_DROP_SLOTS];
	u64 newest; /* the number of the block that holds the last record before @end, or 0 */
	u64 end;
	bool open; /* one more record, after @end, was being written */
	/* A follower sets the remaining members. */
	u64 start;
	u64 first_seq; /* added to each sequence number */
	u32 hidden_pid; /* this process's records in task context are left out */
};

/* Whether a ring can have this geometry. */
bool kt_geometry_is_valid(const struct kt_geometry *geometry);
/* Copies the ring's counts of dropped records. This needs no memory of the ring. */
void kt_ring_read_drops(struct kt_ring_image *image, const struct kt_ring *ring);
/*
 * Sets the image's end to the ring's head. The caller has set the geometry and the table of
 * image->memory. Returns false if the head is invalid for them.
 */
bool kt_ring_read_head(struct kt_ring_image *image, const struct kt_ring *ring);

/* The counts that follow from the table, which assume that every record before the end is whole. */
struct kt_cpu kt_ring_counts(const struct kt_ring_image *image);
/* Moves the image's end back until its newest record is whole and earlier than @time. */
void kt_ring_trim(struct kt_ring_image *image, u64 time);

/*
 * A walk through a ring, newest record first, so that a writer that overtakes the reader
 * destroys only the oldest records. It proceeds in steps, so that the rings of all CPUs
 * can take turns.
 */
struct kt_ring_walk {
	const struct kt_ring_image *image;
	u64 number; /* of the block that holds the last record before @end */
	u64 end; /* the records from here on have been visited */
	u64 oldest; /* the walk ends here */
	u64 first_seq;
	struct kt_cpu counts;
};

struct kt_ring_walk kt_ring_walk(const struct kt_ring_image *image);
/*
 * Copies the next blocks to the same places in @to, which is zeroed memory of kt_geometry_bytes().
 * Returns false when the walk is over.
 */
bool kt_ring_copy_step(struct kt_ring_walk *walk, u8 *to);
/* Makes the image read the ring's memory at @base, which may be a copy. */
void kt_ring_use_memory(struct kt_ring_image *image, const u8 *base);
/*
 * Writes the next records as one chunk. Returns false when the walk is over, and walk->counts are
 * final.
 */
bool kt_ring_encode_step(struct kt_ring_walk *walk, struct kt_chunk_filler *filler);
/* Encodes a whole ring, and returns its counts. */
struct kt_cpu kt_ring_encode(const struct kt_ring_image *image, struct kt_capture *capture,
			     struct kt_output *out);

#endif
