/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning the kernel calls that the module recorded into rows of a thread's call tree, and arcs. */
#ifndef KT_PROF_ITRACE_KERNEL_CALLS_H
#define KT_PROF_ITRACE_KERNEL_CALLS_H

#include "capture/cursor.h"
#include "ktraceprof/itrace/emit.h"
#include "ktraceprof/itrace/itrace.h"

#define KT_ENTRY_FIELDS (BIT(KT_FIELD_ARG) - 1)

/* One entry of a thread into the kernel, with the calls made until its return to user mode. */
struct kt_kernel_entry {
	/*
	 * KT_BY_TRACER is for a kernel entry that the tracing itself has caused, which is
	 * discarded.
	 */
	enum kt_entry_cause { KT_BY_TRACER, KT_BY_SYSCALL, KT_BY_FAULT, KT_BY_INTERRUPT } cause;
	KT_VEC(struct kt_kernel_call {
		u64 fields[KT_FIELD_ARG];
		enum kt_context context;
	}) records;

	/* The remaining members are set only for a fault or an interrupt. */
	u64 time, addr, detail; /* from the trap's record */
	u32 kind;
	/* this many of the first @records cannot belong to the next kernel entry */
	size_t nr_certain;
	bool classified; /* @point has been looked up, and @cause is final */
	struct kt_state_point point;
};

/*
 * Whether @call, a call of the function @name, may be one that an interrupt makes before it raises
 * the preempt count.
 */
bool kt_opens_interrupt(const struct kt_kernel_call *call, const char *name);

/* Inserts the kernel calls of @entry under tree node @hit. Clobbers @entry. */
int kt_attach_kernel_calls(struct kt_traced_thread *thread, struct kt_kernel_entry *entry, u32 hit,
			   const struct kt_capture *live);

#endif
