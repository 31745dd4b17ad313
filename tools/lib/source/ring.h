/* SPDX-License-Identifier: GPL-2.0-only */
/* The ring's reader. Its writer is kmod/ring.h, and may be running. */
#ifndef KT_TOOLS_RING_H
#define KT_TOOLS_RING_H

#include "capture/chunk.h"

/* A copy of a ring's header, and its slots or a copy of them. */
struct kt_ring_image {
	u32 cpu;
	struct kt_ring header;
	const u8 *slots;
	/* For a follower: what to add to each SeqNum, and its own process. */
	u64 first_seq;
	u32 hidden_pid;
	/* Stands in for slots, where a ring is not in memory. NULL if the slot is missing. */
	const u8 *(*fetch)(void *source, u64 index);
	void *source;
};

enum kt_slot_state { KT_SLOT_WHOLE, KT_SLOT_UNFINISHED, KT_SLOT_OVERWRITTEN, KT_SLOT_MISSING };

/* Copies a header so that head and counts belong together. */
void kt_ring_read_header(struct kt_ring *to, const struct kt_ring *live);
/* Copies the record at pos. Unless that is whole, only its stamp means anything. */
enum kt_slot_state kt_ring_copy(const struct kt_ring_image *image, u64 pos, struct kt_record *to);

/* Whether the ring is one that the descriptor speaks of. */
bool kt_ring_fits(const struct kt_ring *ring, const struct kt_trace *trace);
/* The counts by the header alone, as if no record changed while it is read. */
struct kt_cpu kt_ring_counts(const struct kt_ring_image *image);
/* Moves the image's head back before the records that are unfinished, or not before @time. */
void kt_ring_cut(struct kt_ring_image *image, u64 time);

/*
 * A walk through a ring, newest record first, so that a fast writer costs only the
 * oldest. It goes in steps, so that the rings of all CPUs can take turns.
 */
struct kt_ring_walk {
	const struct kt_ring_image *image;
	u64 pos; /* of the last record that was passed */
	u64 left; /* how many were written before that one */
	u64 first_seq;
	struct kt_cpu counts;
};

struct kt_ring_walk kt_ring_walk(const struct kt_ring_image *image);
/* Copies some slots to their places in "to". False once the walk is over. */
bool kt_ring_copy_step(struct kt_ring_walk *walk, u8 *to);
/* A block for kt_ring_encode_step(). */
void kt_ring_block_init(struct kt_block *block, const struct kt_capture *capture);
/* Adds a chunk to the capture, whose file is out. False once walk->counts are final. */
bool kt_ring_encode_step(struct kt_ring_walk *walk, const struct kt_block *block,
			 struct kt_capture *capture, struct kt_output *out);
/* All the steps for one ring. */
struct kt_cpu kt_ring_encode(const struct kt_ring_image *image, struct kt_capture *capture,
			     struct kt_output *out);

#endif
