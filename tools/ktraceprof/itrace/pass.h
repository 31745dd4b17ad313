/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread's way into the kernel and back, as the module has recorded it. */
#ifndef KT_PASS_H
#define KT_PASS_H

#include "capture/cursor.h"
#include "emit.h"

#define KT_PASS_FIELDS (BIT(KT_FIELD_ARG) - 1)
#define KT_INTERRUPT_ENTRY "irq_enter_rcu"

struct kt_pass {
	enum kt_cause { KT_BY_TRACER, KT_BY_SYSCALL, KT_BY_FAULT, KT_BY_INTERRUPT } cause;
	KT_VEC(struct kt_pass_call {
		u64 fields[KT_FIELD_ARG];
		enum kt_context context;
	}) records;

	/* Of the trap, but for a system call. */
	u64 time, addr, detail;
	u32 kind;
	size_t opening; /* its first records, that are surely its own */
	bool located;
	struct kt_point point;
};

/* Those of one thread that have yet to get their place in its tree. */
struct kt_pass_queue {
	KT_VEC(struct kt_pass) all;
	size_t first;
	size_t records;
	u32 caller; /* the hit of the system call that is under way, or 0 */
	bool gathered; /* since the thread has last run */
	bool blind; /* some may be from where nothing is counted */
};

struct kt_traced;

/* In graft.c. Adds its calls below that hit, and spoils it. */
int kt_graft(struct kt_traced *thread, struct kt_pass *pass, u32 hit,
	     const struct kt_capture *live);

#endif
