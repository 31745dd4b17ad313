// SPDX-License-Identifier: GPL-2.0-only
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/command.h"
#include "control.h"
#include "status.h"
#include "workload.h"

static bool kt_line_reports(const struct kt_command_line *line)
{
	return kt_line_is_timed(line) || line->report_options.count;
}

static int kt_prepare_report(struct kt_report *report, const struct kt_command_line *line)
{
	int err = kt_report_init(report);

	if (err)
		return err;
	kt_vec_for_each(options, &line->report_options) {
		err = kt_report_parse_text(report, *options, "-D");
		if (err)
			return err;
	}
	if (report->input || report->from_dump || report->help || report->version)
		return kt_fail(
			EINVAL,
			"-D reports the live trace; for -i, -m, --help or --version, run ktracedump");
	if (report->follow && (kt_line_is_timed(line) || line->wait))
		return kt_fail(EINVAL, "this report comes after the recording; leave out --follow");
	if (line->workload && report->save && !strcmp(report->save, "-"))
		return kt_fail(
			EINVAL,
			"the command's output would mix with the capture; give --save a file");
	err = kt_report_check(report);
	if (err)
		return err;
	return kt_report_check_files(report);
}

/* Prints a reminder if the line edited the list or halted as a side effect, and did not restart. */
static void kt_notify_if_off(const struct kt_command_line *line, struct kt_device *device)
{
	const struct kt_desc *desc = &device->desc;
	bool was_on = desc->status.state == KT_STATE_ON, changed = line->clauses.kinds;

	kt_vec_for_each(step, &line->steps) {
		if (strchr("armSz", step->letter))
			changed = true;
		else if (strchr("RLbBp", step->letter))
			changed = false;
		else if (step->letter == 'f')
			changed = line->clauses.kinds; /* clauses take effect after -f */
		if (strchr("RLbBpfhUZ", step->letter))
			was_on = false;
	}
	if (kt_line_is_timed(line) || !(changed || was_on) || kt_device_refresh(device) ||
	    desc->status.state == KT_STATE_ON)
		return;
	if (desc->regions[KT_REGION_FUNCTIONS].size || desc->regions[KT_REGION_RULES].size)
		kt_info("tracing is off; start it with 'ktracer -B', or with -b to keep the old records");
	else
		kt_info("tracing is off and the list is empty; add to it with -a or -m, and start with -B");
}

/*
 * Opens the device. Loads the module first, if the user is root and the line starts, installs,
 * lists or edits functions, or changes a setting.
 */
static int kt_open_or_load(const struct kt_command_line *line, struct kt_device *device)
{
	bool needed = line->list || line->which || line->clauses.kinds || kt_line_is_timed(line) ||
		      kt_line_has(line, "RLbBIarmSp");
	char *const command[] = { (char[]){ "/sbin/modprobe" }, (char[]){ KT_DEVICE_NAME }, NULL };
	int status = 0, err;
	pid_t child;

	if (needed && !geteuid() && access("/sys/module/" KT_DEVICE_NAME, F_OK) &&
	    !posix_spawn(&child, *command, NULL, NULL, command, environ))
		waitpid(child, &status, 0);
	err = kt_device_open(device);
	if (!status || device->fd >= 0)
		return err;
	err = kt_device_explain_lockdown();
	if (err)
		return err;
	return kt_fail(
		ENOSYS,
		"the ktracer module is not loaded, and modprobe could not load it; install it for this kernel with 'make install', or run 'insmod ktracer.ko' where it was built");
}

/* Returns a negative errno, or the exit status of the command of -w. */
static int kt_dispatch(const struct kt_command_line *line)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	KT_CLEANUP(kt_plan_destroy) struct kt_plan plan = {};
	int err = 0, status = 0;

	if (kt_line_reports(line))
		err = kt_prepare_report(&report, line);
	if (!err)
		err = kt_open_or_load(line, &device);
	if (err)
		return err;
	if (line->list)
		return kt_print_matches(line, &device);

	/* --wait polls, and its own calls must neither fill the rings nor satisfy a condition. */
	if (line->wait) {
		err = kt_device_hide(&device, NULL);
		if (err)
			return err;
	}
	kt_device_lock(&device);
	err = kt_plan_create(&plan, line, &device);
	if (!err)
		err = kt_plan_run(&plan, &device);
	if (err)
		return err;
	kt_notify_if_off(line, &device);

	if (kt_line_is_timed(line))
		status = kt_run_timed(line, &device);
	if (line->wait)
		status = kt_wait_for_stop(&device, kt_line_has(line, "RLbBp"));
	if (status >= 0 && kt_line_reports(line)) {
		err = kt_report_live(&report, &device);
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
