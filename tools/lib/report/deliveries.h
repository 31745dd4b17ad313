/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the errors that reached a program, and merging those that arose in the same way. */
#ifndef KT_REPORT_DELIVERIES_H
#define KT_REPORT_DELIVERIES_H

#include "analysis/failures.h"
#include "report/printer.h"
#include "report/routine.h"

/* A delivery is an error that reached a program, as a system call's result or in a netlink reply. */
struct kt_delivery {
	u32 node; /* the record of that system call, of netlink_ack(), or of a dump's callback */
	u32 error;
	u32 failure; /* the number of the failure that begins the chain, or 0 */
	u32 last_failure; /* for a reply: the number of its thread's last failure before it, or 0 */
	u32 caller; /* for a reply: the function that sent it, as an index in kt_tree.functions */
	bool is_guess; /* for a reply: the chain may belong to another message */
	bool by_netlink;
	u64 thread; /* the record's KT_FIELD_IDS */
	u64 program; /* a hash of the thread's name */
	const char *routine; /* see kt_routine_failure() */
	struct kt_missed_command command;
	u32 next; /* the index plus 1 of the next delivery in its group, or 0 */
};

/* Deliveries with the same program, error and chain of call sites, or with the same routine purpose. */
struct kt_delivery_group {
	u32 first; /* indexes of deliveries */
	u32 last;
	u64 count;
	bool has_other_threads; /* than that of the last delivery */
};

/* Initialize to zeros. */
struct kt_deliveries {
	/* If no system call's return is recorded, each outermost failure counts as a delivery. */
	bool has_syscalls;
	struct kt_failures failures;
	KT_VEC(u32) last_failures; /* for each execution context, the number of its last failure */
	KT_VEC(struct kt_delivery) all; /* in time order */
	KT_VEC(struct kt_delivery_group) groups; /* the one with the latest delivery comes first */
};

/* The name of the row's system call, or NULL. */
const char *kt_syscall_of(const struct kt_row *row);
/* Reads all records. This leaves printer->tree ready, with its parents. */
int kt_deliveries_find(struct kt_deliveries *deliveries, struct kt_printer *printer);
void kt_deliveries_destroy(struct kt_deliveries *deliveries);

#endif
