// SPDX-License-Identifier: GPL-2.0-only
#include "report/deliveries.h"
#include "types/value.h"

/* The kernel's own errors in this range restart a system call or become EINTR, except ENOIOCTLCMD. */
#define FIRST_RESTART 512
#define LAST_RESTART 516
#define NO_IOCTL_COMMAND 515
/* netlink_ack(in_skb, nlh, err, extack) */
#define ACK_ERROR_ARGUMENT 2

#define DELIVERY_FIELDS                                                           \
	(KT_NEEDS_TREE | KT_NEEDS_PARENTS | KT_FIELD(CALLER) | KT_FIELD(RETVAL) | \
	 KT_FIELD(FUNCTION))

void kt_deliveries_destroy(struct kt_deliveries *deliveries)
{
	kt_failures_destroy(&deliveries->failures);
	free(deliveries->last_failures.items);
	free(deliveries->all.items);
	free(deliveries->groups.items);
}

/* The error that the row's result could be, or 0. A plain -1 counts, as it may be -EPERM. */
static u32 kt_row_error(const struct kt_row *row)
{
	u32 error;

	if (kt_row_outcome(row) == KT_OUTCOME_SUCCESS)
		return 0;
	error = -(u32)kt_result_value(kt_row_result_type(row),
				      kt_field(row->record, KT_FIELD_RETVAL));
	return error <= KT_MAX_ERRNO ? error : 0;
}

/* Whether the call got the error as an argument, as link_path_walk() can. */
static bool kt_was_given(struct kt_row *row, u32 error)
{
	struct kt_cell argument;

	for (u32 n = 0; n < KT_MAX_ARGS && kt_get_arg(row, n, &argument); n++) {
		if (argument.number == -(u64)error || argument.number == -error)
			return true;
	}
	return false;
}

static u32 kt_add_failure(struct kt_deliveries *deliveries, struct kt_printer *printer, u32 error)
{
	const struct kt_cursor *record = printer->row.record;
	const struct kt_failure failure = {
		.node = record->index,
		.error = error,
		.return_address = kt_field(record, KT_FIELD_CALLER),
		.caller = kt_tree_caller_of(&printer->tree, record),
		.is_certain = kt_row_outcome(&printer->row) == KT_OUTCOME_ERROR,
		.was_given = kt_was_given(&printer->row, error),
	};

	return kt_failures_add(&deliveries->failures, failure);
}

static bool kt_is_named(const struct kt_place *place, const char *name)
{
	return place && !strcmp(place->name, name);
}

/* The type of a return's record does not tell whether it is that of a system call. */
const char *kt_syscall_of(const struct kt_row *row)
{
	const struct kt_place *place = kt_row_function(row);
	bool is_syscall = kt_record_info(row->record)->syscall;

	if (place && kt_is_return(row->record))
		is_syscall = kt_begins_any(place->name, row->arch->syscall_prefixes);
	return place && is_syscall ? kt_syscall_name(place->name) : NULL;
}

static bool kt_is_restart(u32 error)
{
	return error >= FIRST_RESTART && error <= LAST_RESTART && error != NO_IOCTL_COMMAND;
}

/* sigreturn() returns whatever the interrupted code had in the register for results. */
static bool kt_examine_syscall(struct kt_row *row, const char *syscall,
			       struct kt_delivery *delivery)
{
	if (kt_is_restart(delivery->error))
		delivery->routine = "a signal came, so the call was restarted or gave EINTR";
	else
		delivery->routine = kt_routine_failure(row, syscall, delivery->error);
	delivery->command = kt_missed_command(row, syscall, delivery->error);
	return !strstr(syscall, "sigreturn");
}

/*
 * netlink_rcv_skb() acknowledges each message as soon as its handler has returned. Netfilter's batches
 * are acknowledged only at their end.
 */
static bool kt_examine_reply(struct kt_printer *printer, struct kt_delivery *delivery)
{
	struct kt_cell argument;

	if (!kt_get_arg(&printer->row, ACK_ERROR_ARGUMENT, &argument))
		return false;
	delivery->by_netlink = true;
	delivery->error = -(u32)argument.number;
	delivery->caller = kt_tree_caller_of(&printer->tree, printer->row.record);
	delivery->is_guess = !kt_is_named(kt_row_caller(&printer->row), "netlink_rcv_skb");
	return delivery->error && delivery->error <= KT_MAX_ERRNO;
}

/* Completes @delivery and returns true, if the row hands an error to a program. */
static bool kt_reaches_program(const struct kt_deliveries *deliveries, struct kt_printer *printer,
			       struct kt_delivery *delivery)
{
	struct kt_row *row = &printer->row;
	enum kt_outcome outcome = kt_row_outcome(row);

	if (kt_is_named(kt_row_function(row), "netlink_ack"))
		return kt_examine_reply(printer, delivery);
	if (!delivery->error)
		return false;
	if (kt_syscall_of(row))
		return kt_examine_syscall(row, kt_syscall_of(row), delivery);
	/* netlink_dump() sends its callback's error in NLMSG_DONE, unless the buffer is merely full. */
	if (kt_is_named(kt_row_caller(row), "netlink_dump")) {
		delivery->by_netlink = true;
		return delivery->error != EMSGSIZE && outcome == KT_OUTCOME_ERROR;
	}
	return !deliveries->has_syscalls && outcome != KT_OUTCOME_UNKNOWN;
}

static bool kt_is_wanted(u32 error, u32 wanted)
{
	return !wanted || error == wanted || (wanted == EINTR && kt_is_restart(error));
}

/* Each failure is needed for the chains, so the filters apply only to the deliveries. */
static void kt_examine_record(struct kt_deliveries *deliveries, struct kt_printer *printer,
			      const struct kt_cursor *record)
{
	bool passes = kt_printer_select(printer, record);
	struct kt_delivery delivery = { .node = record->index };
	u32 ctx = kt_row_node(&printer->row).ctx, wanted = printer->report->why_error;
	const struct kt_thread *thread;

	if (!kt_is_call(record) && !kt_is_return(record))
		return;
	while (deliveries->last_failures.count <= ctx)
		kt_vec_push(&deliveries->last_failures, 0);
	delivery.last_failure = deliveries->last_failures.items[ctx];
	delivery.error = kt_row_error(&printer->row);
	if (delivery.error) {
		delivery.failure = kt_add_failure(deliveries, printer, delivery.error);
		deliveries->last_failures.items[ctx] = delivery.failure;
	}
	if (!kt_reaches_program(deliveries, printer, &delivery) || !passes ||
	    !kt_is_wanted(delivery.error, wanted))
		return;

	thread = kt_record_thread(record);
	delivery.thread = kt_field(record, KT_FIELD_IDS);
	if (thread)
		delivery.program = kt_hash(thread->comm,
					   strnlen(thread->comm, sizeof(thread->comm)));
	if (wanted)
		delivery.routine = NULL;
	kt_vec_push(&deliveries->all, delivery);
}

/*
 * A reply's chain begins at the thread's last failure that has ended and lies within no other that has,
 * if that has the same error. It should be the message's handler, which the sender of the reply calls.
 */
static void kt_find_handler(const struct kt_deliveries *deliveries, const struct kt_tree *tree,
			    struct kt_delivery *reply)
{
	const struct kt_failures *failures = &deliveries->failures;
	const struct kt_failure *failure = kt_failure_of(failures, reply->last_failure);
	u32 number = reply->last_failure;

	while (failure && failure->outer &&
	       !kt_tree_contains(tree, kt_failure_of(failures, failure->outer)->node,
				 reply->node)) {
		number = failure->outer;
		failure = kt_failure_of(failures, number);
	}
	if (!failure || failure->error != reply->error ||
	    kt_tree_contains(tree, failure->node, reply->node)) {
		reply->is_guess = true;
		return;
	}
	reply->failure = number;
	if (failure->caller != reply->caller)
		reply->is_guess = true;
}

static void kt_note_start(struct kt_map *last_start, u64 key, const struct kt_thread *thread)
{
	u64 *start = kt_map_at(last_start, key);

	*start = KT_MAX(*start, thread->since);
}

/*
 * A thread searches PATH if it gets ENOENT for the same command in two folders in a row. The errors are
 * routine only if the search succeeds. Successful calls may not be recorded, so the evidence is that
 * a thread later has the command's name. After execve() that is the same thread. A shell searches with
 * stat() and leaves the execve() to a child, so then it may be any thread.
 */
static void kt_mark_path_searches(struct kt_deliveries *deliveries,
				  const struct kt_capture *capture)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map last_of_thread = {};
	KT_CLEANUP(kt_map_destroy) struct kt_map last_start = {};

	kt_vec_for_each(thread, &capture->threads) {
		u64 program = kt_program_key(thread->comm);
		u32 tid = thread->former_id ?: thread->id;

		kt_note_start(&last_start, kt_key_of_pair(program, KT_ANY_THREAD), thread);
		kt_note_start(&last_start, kt_key_of_pair(program, tid), thread);
	}
	for (u32 i = 0; i < deliveries->all.count; i++) {
		struct kt_delivery *delivery = &deliveries->all.items[i], *before;
		u64 *number = kt_map_at(&last_of_thread, delivery->thread);
		const struct kt_missed_command *command = &delivery->command;
		u64 key = kt_key_of_pair(command->program, command->tid);

		before = *number ? &deliveries->all.items[*number - 1] : NULL;
		*number = i + 1;
		if (!before || !command->program)
			continue;
		if (before->command.program != command->program ||
		    before->command.path == command->path)
			continue;
		if (kt_map_get(&last_start, key) < command->time)
			continue;
		before->routine = "searching PATH";
		delivery->routine = before->routine;
	}
}

static u64 kt_delivery_key(const struct kt_deliveries *deliveries, const struct kt_tree *tree,
			   const struct kt_delivery *delivery)
{
	const struct kt_failure *failure = kt_failure_of(&deliveries->failures, delivery->failure);
	u64 key = delivery->error;

	if (delivery->routine)
		return kt_key_of_pair(kt_hash(delivery->routine, strlen(delivery->routine)), key);
	key = kt_key_of_pair(delivery->program, key);
	key = kt_key_of_pair(delivery->caller, key);
	key = kt_key_of_pair(delivery->is_guess, key);
	for (; failure; failure = kt_failure_of(&deliveries->failures, failure->cause)) {
		key = kt_key_of_pair(kt_node_at(&tree->nodes, failure->node).function, key);
		key = kt_key_of_pair(failure->return_address, key);
	}
	return key;
}

static int kt_group_compare(const void *left, const void *right)
{
	const struct kt_delivery_group *a = left, *b = right;

	return KT_COMPARE(b->last, a->last);
}

static void kt_group_deliveries(struct kt_deliveries *deliveries, const struct kt_tree *tree)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map by_key = {};

	for (u32 i = 0; i < deliveries->all.count; i++) {
		struct kt_delivery *delivery = &deliveries->all.items[i];
		struct kt_delivery_group *group;
		u64 *number;

		if (!delivery->failure)
			kt_find_handler(deliveries, tree, delivery);
		else if (!deliveries->has_syscalls && !delivery->by_netlink &&
			 kt_failure_of(&deliveries->failures, delivery->failure)->outer)
			continue;
		number = kt_map_at(&by_key, kt_delivery_key(deliveries, tree, delivery));
		if (!*number) {
			kt_vec_push(&deliveries->groups, (struct kt_delivery_group){ i, i, 1 });
			*number = deliveries->groups.count;
			continue;
		}
		group = &deliveries->groups.items[*number - 1];
		deliveries->all.items[group->last].next = i + 1;
		if (deliveries->all.items[group->last].thread != delivery->thread)
			group->has_other_threads = true;
		group->last = i;
		group->count++;
	}
	kt_vec_sort(&deliveries->groups, kt_group_compare);
}

int kt_deliveries_find(struct kt_deliveries *deliveries, struct kt_printer *printer)
{
	u32 needs = DELIVERY_FIELDS | KT_THREAD_FIELDS | kt_record_columns[KT_COL_ARGS].needs |
		    kt_table_filter_needs(printer->table);
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;
	int more = kt_printer_prepare(printer, needs);

	if (more)
		return more;
	kt_vec_for_each(function, &printer->capture->functions) {
		if (function->flags & KT_FUNC_SYSCALL && function->flags & KT_FUNC_RETURN)
			deliveries->has_syscalls = true;
	}
	/* A scope leaves out the system call around it, although that is listed. */
	if (kt_capture_has_option(printer->capture, "--under"))
		deliveries->has_syscalls = false;
	kt_merge_init(&merge, printer->capture, needs);
	while ((more = kt_merge_next(&merge, &record)) > 0)
		kt_examine_record(deliveries, printer, record);
	printer->row.record = NULL;
	if (more)
		return more;
	kt_failures_link(&deliveries->failures, &printer->tree);
	if (!printer->report->why_error)
		kt_mark_path_searches(deliveries, printer->capture);
	kt_group_deliveries(deliveries, &printer->tree);
	return 0;
}
