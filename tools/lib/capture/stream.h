/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a capture round after round, so that it can be opened at any time. */
#ifndef KT_STREAM_H
#define KT_STREAM_H

#include "base/map.h"
#include "capture/stream_threads.h"

struct kt_streamer {
	struct kt_writer writer;
	struct kt_map written; /* the hashes of the tables' items */
	u64 state; /* a hash of what is written whole */
	struct kt_stream_threads threads;
	struct kt_clock_pair last_pair;
	u64 destroyed; /* records that another program overwrote in the file */
	u32 origin_flags;
	bool begun;
};

void kt_streamer_destroy(struct kt_streamer *streamer);
/*
 * Appends the capture's records and gaps, after what is new in its tables. If the
 * file has been deleted, replaced or overwritten, the stream moves to another.
 */
int kt_streamer_put(struct kt_streamer *streamer, const struct kt_capture *capture,
		    bool tables_changed);
int kt_streamer_end(struct kt_streamer *streamer, const struct kt_capture *capture);

#endif
