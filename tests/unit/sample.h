/* SPDX-License-Identifier: GPL-2.0-only */
/* What the unit tests share: cmocka, and rings and captures to work on. */
#ifndef KT_SAMPLE_H
#define KT_SAMPLE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "capture/capture.h"
#include "kmod/ring/ring.h"
#include "source/ring.h"
#include "symbols/object.h"

#define SAMPLE_ARGS 6
#define SAMPLE_TEXT 0xffffffff81000000ULL
#define SAMPLE_FUNCTIONS 64
#define SAMPLE_FUNCTION_SIZE 0x100

/* A pseudo-random sequence that is the same in every run. */
u64 sample_random(void);
void sample_seed(u64 seed);

#define SAMPLE_CALL_BYTES (sizeof(struct kt_call_record) + SAMPLE_ARGS * sizeof(u64))
/* The calls in a block of a small ring. */
#define SAMPLE_PER_BLOCK ((KT_MIN_BLOCK_BYTES - KT_BLOCK_UNUSED_BYTES) / SAMPLE_CALL_BYTES)

void sample_ring_init(struct kt_ring *ring, u32 capacity);
void sample_ring_destroy(struct kt_ring *ring);
/* Derives every field from @n, so that a mix of two records can be detected. */
void sample_fill(struct kt_call_record *record, u64 n);
/* Claims space as the module does, and sets its time from @clock. */
bool sample_claim_at(struct kt_ring *ring, struct kt_claim *claim, u8 tag, u32 size,
		     u64 (*clock)(void));
bool sample_claim(struct kt_ring *ring, struct kt_claim *claim, u8 tag, u32 size);
bool sample_write(struct kt_ring *ring, u64 n);
/* Returns a later time at each call. */
u64 sample_clock(void);
struct kt_ring_image sample_image(const struct kt_ring *ring, u32 cpu);

void sample_capture_init(struct kt_capture *capture, const struct kt_ring *rings, u32 count);
/* The two steps of sample_capture_init(), for a test that changes the tables in between. */
void sample_capture_describe(struct kt_capture *capture, const struct kt_ring *rings, u32 count);
void sample_capture_read(struct kt_capture *capture, const struct kt_ring *rings, u32 hidden_pid);
/* The name of a temporary file, which is deleted at exit. */
const char *sample_path(void);
/* The report under these options, or NULL after an error. The caller frees it. */
char *sample_report(const struct kt_capture *capture, const char *options);
char *sample_slurp(const char *name, size_t *size);

#endif
