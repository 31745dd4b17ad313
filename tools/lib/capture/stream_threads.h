/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing the thread table of a stream, for only the threads that have records. */
#ifndef KT_STREAM_THREADS_H
#define KT_STREAM_THREADS_H

#include "capture/writer.h"

/* Zero-initialized. This table never holds more entries than the module's table does. */
struct kt_stream_threads {
	struct kt_map births; /* kt_thread.born of each thread that has records */
	KT_VEC(struct kt_thread) written; /* sorted like kt_capture.threads */
};

void kt_stream_threads_destroy(struct kt_stream_threads *threads);
/*
 * Writes the thread entries that the capture's current records need, and those that have changed.
 */
int kt_stream_threads_put(struct kt_stream_threads *threads, struct kt_writer *writer,
			  const struct kt_capture *capture);

#endif
