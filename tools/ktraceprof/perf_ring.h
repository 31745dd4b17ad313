/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's perf ring, whose records become the capture's ticks and changes. */
#ifndef KT_PROF_PERF_RING_H
#define KT_PROF_PERF_RING_H

#include <linux/perf_event.h>

#include "run.h"

struct kt_perf_ring {
	int cpu;
	int fd; /* of a dummy event of our own: a target's would hang up when its thread ends */
	struct perf_event_mmap_page *head; /* NULL until the CPU has been online */
	size_t mapped;
	struct kt_block block;
	u64 ticks;
};

int kt_perf_ring_open(struct kt_run *run, struct kt_perf_ring *ring);
void kt_perf_ring_close(struct kt_perf_ring *ring);
void kt_perf_drain(struct kt_run *run, struct kt_perf_ring *ring);
/* Writes the ticks that are still in the ring's block. */
void kt_perf_flush(struct kt_run *run, struct kt_perf_ring *ring);

#endif
