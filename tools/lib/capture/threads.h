/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Telling threads apart. A number does not identify a thread: it passes to another
 * after an exit, and when a thread other than the leader calls execve(), the kernel
 * swaps the numbers of the two. The table of threads says who had a number when.
 */
#ifndef KT_THREADS_H
#define KT_THREADS_H

#include "capture/cursor.h"

/* What the functions here read of a record. */
#define KT_THREAD_FIELDS (KT_FIELD(IDS) | KT_FIELD(SP))

/* The module's entry, with the numbers of the root namespace. */
struct kt_thread kt_thread_of_task(const struct kt_task *task);
/* Sorts the table, and fills the capture's maps. */
void kt_threads_index(struct kt_capture *capture);

/* The entry of the thread that made the record, or NULL. */
const struct kt_thread *kt_record_thread(const struct kt_cursor *record);
/* If an execve() swapped this entry's number, the other thread's entry. Else NULL. */
const struct kt_thread *kt_thread_swapped_with(const struct kt_capture *capture,
					       const struct kt_thread *thread);
/* Until when the thread is known to have lived. KT_NEVER if it outlived the trace. */
u64 kt_thread_end(const struct kt_capture *capture, const struct kt_thread *thread);

/* Numbers the threads from 1 on, as their records come in the order of time. Starts as zeros. */
struct kt_thread_numbers {
	struct kt_map by_birth;
	struct kt_map by_key;
	KT_VEC(struct kt_numbered_thread) threads;
	struct kt_last_thread *lasts; /* for each stream */
};

void kt_thread_numbers_destroy(struct kt_thread_numbers *numbers);
/* Also sets *entry, to what kt_record_thread() would return. */
u32 kt_thread_number(struct kt_thread_numbers *numbers, const struct kt_cursor *record,
		     const struct kt_thread **entry);
/* 0 if no record of that thread has been seen. */
u32 kt_thread_number_of(const struct kt_thread_numbers *numbers, const struct kt_thread *thread);

#endif
