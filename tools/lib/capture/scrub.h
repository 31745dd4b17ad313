/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Clearing the stale bytes in records, before the records go into a file that users pass around.
 *
 * The module copies argument registers that a function does not use, and the kernel builds each
 * event's entry in a buffer that it never clears. No report shows those bytes, but they can hold
 * any data that the kernel has just handled.
 */
#ifndef KT_CAPTURE_SCRUB_H
#define KT_CAPTURE_SCRUB_H

#include "capture/chunk.h"

/* The fields that a block must have for kt_scrub_block(). */
#define KT_SCRUB_FIELDS \
	(KT_FIELD(TIME) | KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_ARG_FIELDS | KT_FIELD(DATA))

struct kt_scrubber {
	const struct kt_capture *capture;
	struct kt_symbolizer symbolizer;
	struct kt_map first_parts; /* from an event's key to the index of its first part, plus 1 */
	KT_VEC(struct kt_stale_part) parts;
};

/* Whether the capture has any prototype or format that tells which bytes are stale. */
bool kt_can_scrub(const struct kt_capture *capture);
void kt_scrubber_init(struct kt_scrubber *scrubber, const struct kt_capture *capture);
void kt_scrubber_destroy(struct kt_scrubber *scrubber);
/* Returns a bit for each field of @block that it has changed. */
u32 kt_scrub_block(struct kt_scrubber *scrubber, struct kt_block *block);

#endif
