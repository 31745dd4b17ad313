/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of pmu_trace and itrace, of type KT_RECORD_STEP. All threads share one stream, in
 * which each thread's records are contiguous.
 */
#ifndef KT_STEPS_H
#define KT_STEPS_H

#include "capture/cursor.h"

struct kt_step_record {
	enum kt_step_kind kind;
	u32 number; /* a pmu.h mark's number, or the count of records lost in a gap */
	u64 time;
	u64 addr;
	u32 frame; /* the ID of the frame that locates @addr */
	u32 hit; /* the ID of the kt_hit that identifies the thread */
	u32 cpu;
	/* For pmu_trace, each counter's total since the thread began. For itrace, see below. */
	u64 values[KT_MAX_COUNTERS];
};

/* An arc's values: its number of instructions, and the bytes from its first to its last. */
enum { KT_RUN_INSTRUCTIONS, KT_RUN_BYTES, KT_RUN_VALUES };

/* Writes the records of one thread. */
struct kt_step_writer {
	struct kt_capture *capture;
	struct kt_output *out;
	u32 hit;
	u32 nr_values;
	u64 count;
	struct kt_block block;
};

void kt_steps_put(struct kt_step_writer *writer, const struct kt_step_record *step);
void kt_steps_close(struct kt_step_writer *writer);

void kt_steps_open(struct kt_cursor *cursor, const struct kt_capture *capture);
/* Returns 1 for a record, whose IDs have been validated, 0 at the end, or a negative errno. */
int kt_steps_next(struct kt_cursor *cursor, struct kt_step_record *step);

#endif
