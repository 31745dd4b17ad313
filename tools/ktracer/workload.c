// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/child.h"
#include "control.h"
#include "space.h"
#include "workload.h"

/* What a shell exits with if it cannot find a command, or cannot run it. */
#define NOT_FOUND_STATUS 127
#define NOT_RUN_STATUS 126

/*
 * Waits until @child exits, @ns have passed (0 means no limit) or one of @signals arrives. Returns
 * the status to exit with. @info describes the signal if one ended the wait; else si_signo is 0.
 */
static int kt_wait(struct kt_child *child, const sigset_t *signals, u64 ns, siginfo_t *info)
{
	u64 deadline = kt_clock_ns(CLOCK_MONOTONIC) + ns;
	int status;

	/* SIGSTOP and SIGCONT interrupt sigtimedwait(), so wait against a fixed deadline. */
	for (;;) {
		u64 now = kt_clock_ns(CLOCK_MONOTONIC), left = deadline - KT_MIN(now, deadline);
		const struct timespec time = { (time_t)(left / NSEC_PER_SEC),
					       (long)(left % NSEC_PER_SEC) };
		int number = sigtimedwait(signals, info, ns ? &time : NULL);

		if (number > 0 && number != SIGCHLD)
			return KT_SIGNAL_STATUS + number;
		info->si_signo = 0;
		if (child->pid > 0 && waitpid(child->pid, &status, WNOHANG) == child->pid) {
			child->pid = 0;
			return kt_shell_status(status);
		}
		if (number < 0 && errno == EAGAIN)
			return 0;
	}
}

/*
 * Forwards a signal to the command, and gives it time to exit. A signal from the terminal
 * (SI_KERNEL) went to the whole process group, so the command has received it already.
 */
static void kt_child_interrupt(struct kt_child *child, const sigset_t *signals, siginfo_t info)
{
	if (info.si_code != SI_KERNEL)
		kill(child->pid, info.si_signo);
	kt_wait(child, signals, KT_GRACE_NS, &info);
	if (child->pid)
		kt_warn("the command is still running, as process %d", child->pid);
}

static int kt_halt_own_trace(const struct kt_running_trace *own, struct kt_device *device)
{
	int err = kt_reclaim_trace(own, device);

	if (err)
		return err;
	if (device->desc.trace.end_reason == KT_END_HALT)
		kt_warn("another command halted the trace early; the calls after that are missing");
	return kt_device_order(device, KT_IOC_HALT, 0);
}

static struct kt_start_request kt_start_request_for(const struct kt_command_line *line,
						    const struct kt_device *device, pid_t child)
{
	struct kt_start_request request = {
		.head.flags = KT_REQ_WIPE | (line->force ? KT_REQ_FORCE : 0),
		.records = kt_budget_records(device, KT_WHOLE_RUN_BYTES),
	};

	if (line->workload_only)
		request.workload = child;
	if (line->command)
		request.hidden_until_exec = child;
	if (line->command && !line->system_wide) {
		request.workload = child;
		request.head.flags |= KT_REQ_SOFTIRQS;
	}
	return request;
}

static int kt_record(const struct kt_command_line *line, struct kt_device *device,
		     struct kt_child *child)
{
	const struct kt_start_request request = kt_start_request_for(line, device, child->pid);
	sigset_t signals = kt_ending_signals(), old;
	struct kt_running_trace earlier = kt_running_trace(device), own;
	siginfo_t info = {};
	int status, err = kt_start(device, request);

	if (err)
		return err;
	own = (struct kt_running_trace){ true, device->desc.trace.epoch };
	kt_notify_if_ended(&earlier, device);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, &old);

	/* Release the lock, because the command may itself run ktracer. */
	kt_device_unlock(device);
	err = child->pid ? kt_child_release(child) : 0;
	if (err && line->command)
		return err == -ENOENT ? -NOT_FOUND_STATUS : -NOT_RUN_STATUS;
	if (err)
		kt_warn("%s", kt_error());
	status = kt_wait(child, &signals, line->duration_ns, &info);
	err = kt_halt_own_trace(&own, device);

	if (!err && info.si_signo)
		kt_info("interrupted; reporting what was recorded");
	if (child->pid)
		kt_child_interrupt(child, &signals, info);
	/*
	 * If Ctrl-C ended the command before we saw the signal, it is still pending here. Discard
	 * it, or it would kill us before the report.
	 */
	while (sigtimedwait(&signals, NULL, &(struct timespec){}) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (err)
		return err;
	return status;
}

int kt_run_timed(const struct kt_command_line *line, struct kt_device *device)
{
	char *const shell[] = { (char[]){ "/bin/sh" }, (char[]){ "-c" }, (char *)line->workload,
				NULL };
	KT_CLEANUP(kt_child_destroy) struct kt_child child = KT_NO_CHILD;
	int err = kt_device_refresh(device);

	if (err)
		return err;
	if (device->desc.settings.nr_pids && !line->settings.nr_pids && !line->workload_only)
		kt_info("only the processes of an earlier -p are traced; -p 0 lifts that filter");
	if (line->workload || line->command) {
		err = kt_child_create(&child, line->command ?: shell);
		if (err)
			return err;
		if (!child.pid) {
			close(device->fd);
			kt_child_exec(&child);
		}
	}
	return kt_record(line, device, &child);
}
