/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads one CPU's ring from a crash dump, in each layout that a release has had. */
#ifndef KT_DUMP_RINGS_H
#define KT_DUMP_RINGS_H

#include "capture/chunk.h"
#include "dump/memory.h"

/* The ring of one CPU in a dump. Its header has the same size in all layouts. */
struct kt_dumped_ring {
	const struct kt_memory *memory;
	u32 cpu;
	u64 header[sizeof(struct kt_ring) / sizeof(u64)];
};

/*
 * Each function writes the ring's records to @out, as chunks of @capture, and sets @counts. It
 * returns false if the ring's header is damaged, or its table is missing.
 */
bool kt_dump_encode_ring(const struct kt_dumped_ring *dumped, struct kt_capture *capture,
			 struct kt_output *out, struct kt_cpu *counts);
bool kt_dump_encode_ring_v1(const struct kt_dumped_ring *dumped, struct kt_capture *capture,
			    struct kt_output *out, struct kt_cpu *counts);

#endif
