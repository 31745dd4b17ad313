/* SPDX-License-Identifier: GPL-2.0-only */
/* The entries of threads that a stream needs: only those of threads that have records. */
#ifndef KT_STREAM_THREADS_H
#define KT_STREAM_THREADS_H

#include "capture/writer.h"

/* All zero at first. It holds no more than the module's table does. */
struct kt_stream_threads {
	struct kt_map births; /* of the threads that have records */
	KT_VEC(struct kt_thread) written; /* in the order of a capture's table */
};

void kt_stream_threads_destroy(struct kt_stream_threads *threads);
/* Writes the entries that this round's records need, and those that have changed. */
int kt_stream_threads_put(struct kt_stream_threads *threads, struct kt_writer *writer,
			  const struct kt_capture *capture);

#endif
