/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Splitting the module's records into each thread's entries into the kernel: its system calls,
 * faults and interrupts. A system call is delimited by its two ptrace stops. A fault or an
 * interrupt is matched to a block in the thread's log by its timestamp, which comes from the same
 * CPU counter.
 */
#ifndef KT_PROF_ITRACE_KERNEL_ENTRIES_H
#define KT_PROF_ITRACE_KERNEL_ENTRIES_H

#include "ktraceprof/itrace/kernel_calls.h"

/* Sets itrace->kernel if the module is available. A failure only adds a remark to the report. */
void kt_kernel_tracer_start(struct kt_itrace *itrace);
void kt_kernel_tracer_poll(struct kt_itrace *itrace);
void kt_kernel_tracer_finish(struct kt_itrace *itrace);
void kt_kernel_tracer_destroy(struct kt_kernel_tracer *kernel);

/* Call this whenever the thread is resumed. */
void kt_entries_resume(struct kt_traced_thread *thread);
/*
 * Returns the oldest fault or interrupt before time @until, or NULL. The current block began at
 * time @from.
 */
const struct kt_kernel_entry *kt_next_entry(struct kt_traced_thread *thread, u64 from, u64 until);
/*
 * Attaches the fault or interrupt that kt_next_entry() returned, with its kernel calls, below the
 * thread's current function in the call tree. The thread was in user mode again by time @resumed.
 */
void kt_attach_next_entry(struct kt_traced_thread *thread, u64 resumed);
void kt_attach_all_entries(struct kt_traced_thread *thread);
void kt_syscall_begin(struct kt_traced_thread *thread);
void kt_syscall_end(struct kt_traced_thread *thread);
void kt_entry_queue_destroy(struct kt_entry_queue *queue);

#endif
