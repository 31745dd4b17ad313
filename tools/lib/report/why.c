// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/args.h"
#include "capture/store.h"
#include "report/data_columns.h"
#include "report/hints.h"
#include "report/deliveries.h"
#include "report/routine.h"
#include "report/timeline.h"
#include "report/why.h"
#include "types/value.h"

/* Chains are printed in full until they have taken this many lines. The others get one line each. */
#define FULL_LINES 24
/* How many other names a group lists, and at how many of its deliveries it looks for them. */
#define MAX_NAMES 2
#define MAX_SEARCHED 64

struct kt_why {
	struct kt_printer *printer;
	struct kt_notes lines;
	struct kt_deliveries deliveries;
	struct kt_store store;
	u32 printed; /* lines of chains */
	bool is_complete; /* no failing call is missing, as far as the kernel can be traced */
	bool has_guess;
	bool has_line;
	int err; /* of the first record that could not be read */
};

int kt_parse_errno(const char *text, u32 *error)
{
	KT_AUTO_FREE char *name = kt_format("%s", *text == '-' ? text + 1 : text);
	u64 number;

	for (char *at = name; *at; at++)
		*at = (char)toupper((u8)*at);
	*error = kt_errno_by_name(name);
	if (*error)
		return 0;
	if (kt_parse_number(name, "--why", 1, KT_MAX_ERRNO, &number))
		return kt_fail(EINVAL,
			       "--why takes an error such as ENOENT or 2, not '%s'; see errno(3)",
			       text);
	*error = number;
	return 0;
}

/* Makes a record the current row. Returns false after an error. */
static bool kt_load_row(struct kt_why *why, u32 node)
{
	if (!why->err)
		why->err = kt_store_fetch(&why->store, node);
	why->printer->row.record = &why->store.record;
	return !why->err;
}

static struct kt_text kt_error_name(u32 error)
{
	struct kt_text name;

	if (kt_errno_name((int)error))
		snprintf(name.text, sizeof(name.text), "%s", kt_errno_name((int)error));
	else
		snprintf(name.text, sizeof(name.text), "error %u", error);
	return name;
}

static struct kt_text kt_place_name(const struct kt_place *place)
{
	return place ? kt_escaped(place->name, place->length) : (struct kt_text){ "?" };
}

/* The function that made the error: the last of the chain, or else the caller of netlink_ack(). */
static struct kt_text kt_origin_of(struct kt_why *why, const struct kt_delivery *delivery,
				   bool *is_sure)
{
	const struct kt_failures *failures = &why->deliveries.failures;
	const struct kt_failure *failure = kt_failure_of(failures, delivery->failure);
	struct kt_row *row = &why->printer->row;

	*is_sure = !delivery->is_guess;
	if (!failure)
		return kt_place_name(kt_load_row(why, delivery->node) ? kt_row_caller(row) : NULL);
	while (failure->cause) {
		failure = kt_failure_of(failures, failure->cause);
		*is_sure = *is_sure && failure->is_direct;
	}
	*is_sure = *is_sure && failure->is_certain;
	return kt_place_name(kt_load_row(why, failure->node) ? kt_row_function(row) : NULL);
}

/* Prints the distinct names, such as paths, that the group's deliveries have, except for @known. */
static void kt_print_names(struct kt_why *why, FILE *to, const struct kt_delivery_group *group,
			   const char *known, const char *intro)
{
	char names[MAX_NAMES + 1][KT_MAX_STRING + 1];
	u32 count = 0, next = group->first + 1;

	for (u32 searched = 0; next && searched < MAX_SEARCHED && count <= MAX_NAMES; searched++) {
		const struct kt_delivery *delivery = &why->deliveries.all.items[next - 1];
		u32 same = 0;

		next = delivery->next;
		if (!kt_load_row(why, delivery->node))
			return;
		kt_row_first_string(&why->printer->row, names[count]);
		while (strcmp(names[same], names[count]) != 0)
			same++;
		if (same == count && *names[count] && strcmp(names[count], known) != 0)
			count++;
	}
	for (u32 i = 0; i < KT_MIN(count, MAX_NAMES); i++)
		fprintf(to, "%s\"%s\"", i ? ", " : intro, kt_phrase(names[i], -1).text);
	if (count <= MAX_NAMES && !(count && next))
		return;
	/* A search ends with the name that it has given up on. */
	fputs(", ...", to);
	if (!kt_load_row(why, why->deliveries.all.items[group->last].node))
		return;
	kt_row_first_string(&why->printer->row, names[0]);
	if (*names[0] && strcmp(names[0], known) != 0)
		fprintf(to, ", \"%s\"", kt_phrase(names[0], -1).text);
}

/* The first path of such a call need not be the one that the error is about. */
static bool kt_has_two_paths(const struct kt_row *row)
{
	static const char *const calls[] = { "link",	   "symlink",	 "rename", "mount",
					     "move_mount", "pivot_root", NULL };

	return kt_syscall_of(row) && kt_begins_any(kt_syscall_of(row), calls);
}

/* Prints a line such as "ENOENT from openat to cat/412, made in step_into; 2 times". */
static void kt_print_headline(struct kt_why *why, const struct kt_delivery_group *group,
			      bool is_folded)
{
	const struct kt_delivery *delivery = &why->deliveries.all.items[group->last];
	char known[KT_MAX_STRING + 1] = "", scratch[KT_MAX_LONG_TEXT];
	struct kt_builder task = kt_builder_on(scratch, KT_MAX_TEXT);
	struct kt_row *row = &why->printer->row;
	struct kt_note_builder line;
	bool is_sure;
	const struct kt_text origin = kt_origin_of(why, delivery, &is_sure);

	if (!kt_load_row(why, delivery->node))
		return;
	kt_note_begin(&line);
	fputs(kt_error_name(delivery->error).text, line.file);
	if (delivery->by_netlink)
		fputs(" in a netlink reply", line.file);
	else if (kt_syscall_of(row))
		fprintf(line.file, " from %s", kt_escaped(kt_syscall_of(row), -1).text);
	else
		fprintf(line.file, " from %s", kt_place_name(kt_row_function(row)).text);
	kt_append_task(&task, row);
	if (group->has_other_threads)
		kt_append_word(&task, " and others of that name");
	fprintf(line.file, " to %.*s, made %s %s%s", (int)kt_built_length(&task), scratch,
		why->is_complete ? "in" : "in or below", origin.text, is_sure ? "" : "?");
	if (group->count > 1)
		fprintf(line.file, "; %llu times", group->count);
	if (!is_folded)
		kt_row_first_string(row, known);
	if (!kt_has_two_paths(row))
		kt_print_names(why, line.file, group, known, is_folded ? ", for " : ", also for ");
	kt_note_end(&line, &why->lines);
	if (!is_sure)
		why->has_guess = true;
}

/* Appends the source line of the call, or else the offset of its return address. */
static void kt_append_site(struct kt_why *why, struct kt_builder *to)
{
	struct kt_row *row = &why->printer->row;
	char scratch[KT_MAX_LONG_TEXT];
	struct kt_cell cell = { .scratch = scratch };
	const struct kt_place *caller;

	if (kt_get_line(row, 0, &cell)) {
		kt_append_word(to, "  at ");
		kt_append_phrase(to, cell.text, cell.length);
		why->has_line = true;
		return;
	}
	caller = kt_row_caller(row);
	if (!caller || caller->entry == KT_RETURN_DIVERTED)
		return;
	kt_append_word(to, "  at ");
	kt_append_phrase(to, caller->name, caller->length);
	kt_append_word(to, "+");
	kt_append_hex(to, kt_field(row->record, KT_FIELD_CALLER) - caller->addr + caller->offset);
}

static void kt_print_link(struct kt_why *why, u32 node, u32 depth, bool is_guess, bool is_tail_call)
{
	char scratch[KT_MAX_LONG_TEXT];
	struct kt_builder text = kt_builder_on(scratch, sizeof(scratch));
	struct kt_row *row = &why->printer->row;

	if (!kt_load_row(why, node))
		return;
	kt_append_call(&text, row);
	/* A tail call has the return address of its caller, and so no place of its own. */
	if (is_tail_call)
		kt_append_word(&text, "  as a tail call");
	else if (!kt_record_info(row->record)->syscall)
		kt_append_site(why, &text);
	kt_note(&why->lines, "%*s%.*s", (int)depth + 2, is_guess ? "?" : "",
		(int)kt_built_length(&text), scratch);
	why->printed++;
}

static void kt_print_chain(struct kt_why *why, const struct kt_delivery *delivery)
{
	const struct kt_failures *failures = &why->deliveries.failures;
	const struct kt_failure *failure = kt_failure_of(failures, delivery->failure);

	if (!failure || failure->node != delivery->node)
		kt_print_link(why, delivery->node, 0, false, false);
	if (failure)
		kt_print_link(why, failure->node, 0, delivery->is_guess, false);
	for (u32 depth = 1; failure && failure->cause; depth++) {
		const struct kt_failure *cause = kt_failure_of(failures, failure->cause);

		kt_print_link(why, cause->node, depth, !cause->is_direct,
			      cause->return_address == failure->return_address);
		failure = cause;
	}
}

static void kt_print_routine(struct kt_why *why, const struct kt_delivery_group *group)
{
	const struct kt_delivery *delivery = &why->deliveries.all.items[group->last];
	struct kt_note_builder line;

	kt_note_begin(&line);
	fprintf(line.file, "Routine: %llu %s while %s", group->count,
		kt_error_name(delivery->error).text, delivery->routine);
	kt_print_names(why, line.file, group, "", ": ");
	kt_note_end(&line, &why->lines);
}

/* Returns whether some group was not printed in full. */
static bool kt_print_groups(struct kt_why *why)
{
	const struct kt_delivery *all = why->deliveries.all.items;
	bool has_folded = false;

	kt_vec_for_each(group, &why->deliveries.groups) {
		bool is_folded = why->printed >= FULL_LINES && !why->printer->report->why_error;

		if (is_folded || all[group->last].routine)
			has_folded = true;
		if (all[group->last].routine)
			continue;
		kt_print_headline(why, group, is_folded);
		if (is_folded)
			continue;
		kt_print_chain(why, &all[group->last]);
		kt_note(&why->lines, "%s", "");
		why->printed += 2;
	}
	kt_vec_for_each(group, &why->deliveries.groups) {
		if (all[group->last].routine)
			kt_print_routine(why, group);
	}
	return has_folded;
}

static void kt_explain_no_delivery(const struct kt_why *why)
{
	const struct kt_report *report = why->printer->report;

	kt_note(&why->lines, "No traced %s%s has reported %s.",
		why->deliveries.has_syscalls ? "system call or netlink reply" : "call",
		report->table.filters.count ? " that passes the filters" : "",
		report->why_error ? kt_error_name(report->why_error).text : "an error");
}

static void kt_print_deliveries(struct kt_why *why)
{
	const struct kt_notes comments = kt_lines(why->printer, "C ");
	bool has_folded = kt_print_groups(why);

	if (!why->deliveries.groups.count)
		kt_explain_no_delivery(why);
	if (!why->printer->decorated)
		return;
	if (why->has_guess)
		kt_note(&comments,
			"? marks a guess: the call has the same error, but was not made by the function above, or its result is uncertain");
	if (why->printed && !why->has_line)
		kt_note(&comments,
			"For source lines, install the kernel's debug package, set DEBUGINFOD_URLS, or give ktracedump -k");
	if (has_folded)
		kt_note(&comments, "%s prints all chains of one error",
			kt_hint_dump(why->printer->capture, "--why=ERRNO").text);
}

/* Only the wrapper can take so many returns, so a trace that has them covers most of the kernel. */
static bool kt_has_all_failures(const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;
	const struct kt_cpu total = kt_capture_totals(capture);
	u32 hooked = 0;

	if (total.overwritten || total.missing || kt_cpu_dropped(&total) || capture->gaps.count)
		return false;
	if (trace->no_returns || trace->refused || trace->flags & KT_TRACE_FPROBES_PAUSED)
		return false;
	if (kt_capture_has_option(capture, "--when") &&
	    !kt_capture_has_option(capture, "--when ret<0\n"))
		return false;
	kt_vec_for_each(function, &capture->functions) {
		if (function->flags & KT_FUNC_WRAPPED)
			hooked++;
	}
	return hooked > KT_MAX_RETURNS && !trace->return_misses && !trace->probe_misses;
}

int kt_print_why(struct kt_printer *printer)
{
	struct kt_why why = { .printer = printer, .lines = { .out = &printer->out, .prefix = "" } };

	why.is_complete = kt_has_all_failures(printer->capture);
	why.err = kt_deliveries_find(&why.deliveries, printer);
	if (!why.err) {
		kt_store_init(&why.store, printer->capture, KT_ALL_FIELDS);
		kt_print_deliveries(&why);
		printer->row.record = NULL;
		kt_store_destroy(&why.store);
	}
	kt_deliveries_destroy(&why.deliveries);
	return why.err;
}
