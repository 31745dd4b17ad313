/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring's reader. The module's writer may be running at the same time.
 *
 * Only ring.c knows the layout of a record in a ring. It converts records to the fields of
 * capture/format.h, which all other code reads.
 */
#ifndef KT_TOOLS_RING_H
#define KT_TOOLS_RING_H

#include "capture/chunk.h"

/* A copy of a ring's header, and its slots or a copy of them. */
struct kt_ring_image {
	u32 cpu;
	struct kt_ring header;
	const u8 *slots;
	/* A follower sets @first_seq and @hidden_pid. */
	u64 first_seq; /* added to each sequence number */
	u32 hidden_pid; /* this process's records in task context are left out */
	/* If set, used instead of @slots, for a ring in a dump. Returns NULL for a missing slot. */
	const u8 *(*fetch)(void *source, u64 index);
	void *source;
};

/* A copy of one slot. The tag in its stamp tells which member applies. */
union kt_ring_record {
	struct kt_record_header header;
	struct kt_call_record call;
	struct kt_return_record ret;
	struct kt_trap_record trap;
	u64 words[sizeof(struct kt_call_record) / sizeof(u64) + KT_MAX_ARGS + KT_MAX_GLOBALS];
};

enum kt_slot_state { KT_SLOT_WHOLE, KT_SLOT_UNFINISHED, KT_SLOT_OVERWRITTEN, KT_SLOT_MISSING };

/* Copies a ring's header so that its head and its counts of drops are consistent. */
void kt_ring_read_header(struct kt_ring *to, const struct kt_ring *live);
/* Copies the record at @pos. Unless the result is KT_SLOT_WHOLE, only its stamp is valid. */
enum kt_slot_state kt_ring_copy(const struct kt_ring_image *image, u64 pos,
				union kt_ring_record *to);

/* Whether the ring's geometry is valid, and is the one that @trace describes. */
bool kt_ring_fits(const struct kt_ring *ring, const struct kt_trace *trace);
/* The counts that follow from the header, which assume that every slot holds a whole record. */
struct kt_cpu kt_ring_counts(const struct kt_ring_image *image);
/* Moves the image's head back until its newest record is whole and earlier than @time. */
void kt_ring_trim(struct kt_ring_image *image, u64 time);

/*
 * A walk through a ring, newest record first, so that a writer that overtakes the reader
 * destroys only the oldest records. It proceeds in steps, so that the rings of all CPUs
 * can take turns.
 */
struct kt_ring_walk {
	const struct kt_ring_image *image;
	u64 pos; /* of the record that was visited last */
	u64 left; /* records written before the record at @pos, overwritten ones included */
	u64 first_seq;
	struct kt_cpu counts;
};

struct kt_ring_walk kt_ring_walk(const struct kt_ring_image *image);
/* Copies the next slots to the same offsets in @to. Returns false when the walk is over. */
bool kt_ring_copy_step(struct kt_ring_walk *walk, u8 *to);
/* Initializes a block with the fields that kt_ring_encode_step() needs. */
void kt_ring_block_init(struct kt_block *block, const struct kt_capture *capture);
/*
 * Writes the next records to @out as one chunk of @capture. Returns false when the walk is
 * over, and walk->counts are final.
 */
bool kt_ring_encode_step(struct kt_ring_walk *walk, const struct kt_block *block,
			 struct kt_capture *capture, struct kt_output *out);
/* Encodes a whole ring, and returns its counts. */
struct kt_cpu kt_ring_encode(const struct kt_ring_image *image, struct kt_capture *capture,
			     struct kt_output *out);

#endif
