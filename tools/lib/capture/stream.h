/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing a capture file during the recording, one batch of --follow's records at a time. The file
 * can be read after any batch.
 */
#ifndef KT_STREAM_H
#define KT_STREAM_H

#include "base/map.h"
#include "capture/stream_threads.h"

struct kt_streamer {
	struct kt_writer writer;
	struct kt_map written; /* hashes of the symbol tables and types that are in the file */
	u64 state; /* hash of the TRACE, CPU and ORIGIN chunks that were written last */
	struct kt_stream_threads threads;
	struct kt_clock_pair last_pair;
	u64 lost_records; /* records that another program overwrote in the file */
	u32 origin_flags;
	bool begun;
};

void kt_streamer_destroy(struct kt_streamer *streamer);
/*
 * Appends what is new in the capture's tables, and then its gaps and records. If the file
 * has been deleted, replaced or overwritten, the stream continues in another file.
 */
int kt_streamer_put(struct kt_streamer *streamer, const struct kt_capture *capture,
		    bool tables_changed);
int kt_streamer_end(struct kt_streamer *streamer, const struct kt_capture *capture);

#endif
