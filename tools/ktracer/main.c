// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "command/command.h"
#include "control.h"
#include "events.h"
#include "line_check.h"
#include "listing.h"
#include "members.h"
#include "modprobe.h"
#include "options.h"
#include "report/hints.h"
#include "self_test.h"
#include "service.h"
#include "session_commands.h"
#include "snapshots.h"
#include "status.h"
#include "workload.h"

static bool kt_line_reports(const struct kt_command_line *line)
{
	return kt_line_is_timed(line) || line->command || line->follow ||
	       line->report_options.count;
}

static void kt_override(char **text, const char *value)
{
	if (!value)
		return;
	free(*text);
	*text = kt_format("%s", value);
}

static bool kt_line_has_scope(const struct kt_command_line *line)
{
	kt_vec_for_each(clause, &line->clauses.all) {
		if (clause->kind == KT_CLAUSE_UNDER)
			return true;
	}
	return false;
}

/* The report of a one-shot line is a timeline or a tree, unless -D has chosen another form. */
static void kt_choose_one_shot_report(struct kt_report *report, const struct kt_command_line *line)
{
	kt_override(&report->output, line->output);
	kt_override(&report->save, line->save);
	if (line->command && !report->save)
		kt_override(&report->save, KT_DEFAULT_CAPTURE);
	report->of_command = line->command;
	if (report->save && !kt_may_discard(report->save))
		kt_hints_set_one_shot(report->save);
	else
		kt_hints_set_one_shot(NULL);
	if (line->why) {
		report->questions |= BIT(KT_SHAPE_WHY);
		report->why_error = line->why_error;
	}
	if (line->follow)
		report->follow = true;
	if (line->follow && report->save && !report->output)
		return;
	if (report->tree || report->timeline || report->questions || report->slice.only_open ||
	    report->grouping || report->sort_name || report->no_records ||
	    report->table.style != KT_STYLE_TEXT)
		return;
	if (line->command && kt_line_has_scope(line))
		report->tree = true;
	else
		report->timeline = true;
}

/* Applies KTRACEDUMP_OPTS, and then -D. */
static int kt_parse_report(struct kt_report *report, const struct kt_command_line *line)
{
	int err = kt_report_init(report);

	if (err)
		return err;
	/* These two defaults are meant for ktracedump: they would take the place of ktracer's own. */
	free(report->session);
	report->session = NULL;
	if (kt_line_is_one_shot(line)) {
		free(report->sort_name);
		report->sort_name = NULL;
	}
	kt_vec_for_each(options, &line->report_options) {
		err = kt_report_parse_text(report, *options, "-D");
		if (err)
			return err;
	}
	return 0;
}

static bool kt_line_asks_for_returns(const struct kt_command_line *line)
{
	kt_vec_for_each(clause, &line->clauses.all) {
		if (clause->kind == KT_CLAUSE_RETURNS || clause->kind == KT_CLAUSE_UNDER)
			return true;
		if (clause->kind == KT_CLAUSE_FETCH &&
		    kt_field_of_name(clause->fetched.base) == KT_TERM_RET)
			return true;
	}
	return line->why;
}

static bool kt_line_names_events(const struct kt_command_line *line)
{
	kt_vec_for_each(step, &line->steps) {
		if (step->value && kt_begins(step->value, KT_EVENT_PREFIX))
			return true;
	}
	kt_vec_for_each(clause, &line->clauses.all) {
		if (kt_begins(clause->glob, KT_EVENT_PREFIX))
			return true;
	}
	return kt_line_has(line, "e");
}

/* A one-shot line has only its own options, so it is known before the command runs what its trace lacks. */
static int kt_check_question(const struct kt_report *report, const struct kt_command_line *line)
{
	u32 conditions = BIT(KT_CLAUSE_WHEN) | BIT(KT_CLAUSE_STOP_WHEN);

	/* A condition can add the scheduler's events, or returns. */
	if (!kt_line_is_one_shot(line) || line->clauses.kinds & conditions)
		return 0;
	if (report->shape == KT_SHAPE_WAITS && !kt_line_has(line, (char[]){ KT_SCHED_STEP, 0 }))
		return kt_fail(EINVAL, "--waits needs the switches and wakeups; add --sched");
	if (kt_line_asks_for_returns(line))
		return 0;
	if (report->slice.only_open)
		return kt_fail(EINVAL, "--open needs returns; add --returns");
	/* An event can have a field called ret. */
	if (kt_where_tests_returns(&report->slice.where) && !kt_line_names_events(line))
		return kt_fail(EINVAL,
			       "--where tests ret or dur, which need returns; add --returns");
	return 0;
}

static int kt_prepare_report(struct kt_report *report, const struct kt_command_line *line)
{
	int err = kt_parse_report(report, line);

	if (err)
		return err;
	if (report->input || report->from_dump || report->session || report->help ||
	    report->version)
		return kt_fail(
			EINVAL,
			"-D reports the live trace; for -i, -m, --session, --help or --version, run ktracedump");
	if (kt_line_is_one_shot(line))
		kt_choose_one_shot_report(report, line);
	if (report->follow && (kt_line_is_timed(line) || line->command || line->wait))
		return kt_fail(EINVAL, "this report comes after the recording; leave out --follow");
	if ((line->workload || line->command) && report->save && !strcmp(report->save, "-"))
		return kt_fail(
			EINVAL,
			"the command's output would mix with the capture; give --save a file");
	err = kt_report_check(report);
	if (!err)
		err = kt_check_question(report, line);
	if (err)
		return err;
	return kt_report_check_files(report);
}

/* Prints a reminder if the line edited the list or halted as a side effect, and did not restart. */
static void kt_notify_if_off(const struct kt_command_line *line, struct kt_device *device)
{
	const struct kt_desc *desc = &device->desc;
	bool was_on = desc->status.state == KT_STATE_ON && !kt_line_has(line, "RLbBpfhUZ");
	bool changed = kt_line_ends_with_edit(line);

	if (kt_line_owns_trace(line) || !(changed || was_on) || kt_device_refresh(device) ||
	    desc->status.state == KT_STATE_ON)
		return;
	if (desc->regions[KT_REGION_FUNCTIONS].size || desc->regions[KT_REGION_RULES].size ||
	    desc->trace.nr_events)
		kt_info("tracing is off; start it with 'ktracer%s -B', or with -b to keep the old records",
			kt_session_option(device->session).text);
	else
		kt_info("tracing is off and the list is empty; add to it with -a or -m, and start with -B");
}

/* Whether the line starts, installs, edits functions or changes a setting. */
static bool kt_line_sets_up(const struct kt_command_line *line)
{
	return line->which || line->clauses.kinds || kt_line_owns_trace(line) ||
	       kt_line_has(line, KT_EDITING_STEPS "RLbBIp");
}

/*
 * Opens the device. Loads the module first, if the user is root and the line starts, installs,
 * lists or edits functions, or changes a setting.
 */
static int kt_open_or_load(const struct kt_command_line *line, struct kt_device *device)
{
	if (line->list || kt_line_sets_up(line))
		return kt_open_loading(device);
	return kt_device_open(device);
}

/* Only a line that sets something up creates its session. For any other, the name may be a typo. */
static int kt_attach_named(const struct kt_command_line *line, struct kt_device *device,
			   const char *name)
{
	struct kt_session_info info;

	if (kt_line_sets_up(line))
		return kt_device_attach(device, name, KT_REQ_CREATE);
	if (!kt_line_has(line, "f"))
		return kt_device_attach(device, name, 0);
	/* Scripts run -f to make sure that a session is gone, so a missing one is no error. */
	if (!kt_device_find_session(device, name, &info))
		kt_info("there is no session '%s' to remove; 'ktracer --sessions' lists them",
			name);
	return kt_device_attach(device, name, KT_REQ_CREATE);
}

/* A one-shot line ignores the session that the environment names. */
static int kt_open_session(const struct kt_command_line *line, struct kt_device *device)
{
	const char *name = kt_wanted_session(line->session);
	int err = 0;

	if (kt_line_is_one_shot(line))
		err = kt_device_attach(device, NULL, KT_REQ_PRIVATE);
	else if (name && kt_check_session_name(name))
		return kt_fail(EINVAL, "in " KT_SESSION_VARIABLE ": %s", kt_error());
	else if (name)
		err = kt_attach_named(line, device, name);
	if (err)
		return err;
	/* These lines wait or read, and their own calls must neither fill the rings nor meet a condition. */
	if (line->wait || kt_line_is_one_shot(line))
		return kt_device_hide(device, NULL);
	return 0;
}

/* Runs what comes after the line's steps. Returns a negative errno, or a command's exit status. */
static int kt_record(const struct kt_command_line *line, struct kt_device *device)
{
	if (kt_line_takes_snapshots(line))
		return kt_take_snapshots(line, device);
	if (kt_line_is_timed(line) || line->command)
		return kt_run_timed(line, device);
	if (line->follow) {
		int err = kt_start_window(device);

		if (err)
			return err;
	}
	kt_notify_ready();
	if (line->wait)
		return kt_wait_for_stop(device, kt_line_has(line, "RLbBp"));
	return 0;
}

/* Returns a negative errno, or the exit status of the line's command. */
static int kt_dispatch(const struct kt_command_line *line)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	KT_CLEANUP(kt_plan_destroy) struct kt_plan plan = {};
	int err = 0, status;

	if (line->self_test)
		return kt_self_test();
	if (line->list_events)
		return kt_print_events(line->operands.items, line->operands.count);
	if (line->list_members)
		return kt_print_members(line->list_members);
	if (kt_line_reports(line))
		err = kt_prepare_report(&report, line);
	if (!err)
		err = kt_open_or_load(line, &device);
	if (err)
		return err;
	if (line->list)
		return kt_print_matches(line, &device);
	if (line->list_sessions)
		return kt_print_sessions(&device);
	if (line->mark)
		return kt_put_mark_record(&device, kt_wanted_session(line->session), line->mark);

	err = kt_open_session(line, &device);
	if (err)
		return err;
	kt_device_lock(&device);
	err = kt_plan_create(&plan, line, &device);
	if (!err)
		err = kt_plan_run(&plan, &device);
	if (err)
		return err;
	kt_notify_if_off(line, &device);
	if (kt_line_has(line, "hU") && !kt_wanted_session(line->session))
		kt_notify_if_others_record(&device);

	status = kt_record(line, &device);
	if (status >= 0 && kt_line_reports(line)) {
		err = kt_report_live(&report, &device);
		/* The report's reader has gone, as head does. The command's status matters more. */
		if (err == -EPIPE && line->command)
			return status;
		if (err)
			return err;
	}
	return status;
}

int main(int argc, char *argv[])
{
	KT_CLEANUP(kt_line_destroy) struct kt_command_line line = {};
	int status;

	kt_hold_standard_descriptors();
	status = kt_line_parse(&line, argc, argv);
	if (!status && line.help)
		kt_print_usage();
	else if (!status && line.version)
		puts("ktracer " KT_VERSION);
	else if (!status)
		status = kt_dispatch(&line);
	/* HP-UX's ktracer never exits with EBUSY, so scripts that were written for it get EPERM. */
	return kt_exit_status(status == -EBUSY ? -EPERM : status);
}
