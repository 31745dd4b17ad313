// SPDX-License-Identifier: GPL-2.0-only
#include <sys/prctl.h>
#include <unistd.h>

#include "base/child.h"
#include "control.h"
#include "service.h"
#include "space.h"
#include "workload.h"

/* What a shell exits with if it cannot find a command, or cannot run it. */
#define NOT_FOUND_STATUS 127
#define NOT_RUN_STATUS 126

/* Reaps all children that have exited. Returns true if @child is among them, and sets *@status. */
static bool kt_reap(struct kt_child *child, int *status)
{
	bool exited = false;
	int raw_status;
	pid_t pid;

	while ((pid = waitpid(-1, &raw_status, WNOHANG)) > 0) {
		if (pid != child->pid)
			continue;
		child->pid = 0;
		*status = kt_shell_status(raw_status);
		exited = true;
	}
	return exited;
}

static bool kt_has_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/*
 * Waits until @child exits, @ns have passed (0 means no limit) or one of @signals arrives. Returns
 * the status to exit with. @info describes the signal if one ended the wait; else si_signo is 0.
 */
static int kt_wait(struct kt_child *child, const sigset_t *signals, u64 ns, siginfo_t *info)
{
	u64 deadline = kt_clock_ns(CLOCK_MONOTONIC) + ns;
	int status = 0;

	/* SIGSTOP and SIGCONT interrupt sigtimedwait(), so wait against a fixed deadline. */
	for (;;) {
		u64 now = kt_clock_ns(CLOCK_MONOTONIC), left = deadline - KT_MIN(now, deadline);
		const struct timespec time = { (time_t)(left / NSEC_PER_SEC),
					       (long)(left % NSEC_PER_SEC) };
		int number = sigtimedwait(signals, info, ns ? &time : NULL);
		bool expired = number < 0 && errno == EAGAIN;

		if (number > 0 && number != SIGCHLD)
			return KT_SIGNAL_STATUS + number;
		info->si_signo = 0;
		if (kt_reap(child, &status))
			return status;
		if (expired)
			return 0;
	}
}

/*
 * Like kt_wait(), for "-- COMMAND". The terminal sends the signals of Ctrl-C and Ctrl-\ to the
 * command too, and how the command reacts belongs in the trace. So only a second signal ends the wait.
 */
static int kt_wait_for_command(struct kt_child *child, const sigset_t *signals, siginfo_t *info)
{
	int status = kt_wait(child, signals, 0, info);

	if ((info->si_signo != SIGINT && info->si_signo != SIGQUIT) || info->si_code != SI_KERNEL)
		return status;
	status = kt_wait(child, signals, KT_GRACE_NS, info);
	if (!child->pid || info->si_signo)
		return status;
	kt_info("recording goes on until the command exits; press Ctrl-C again to stop now");
	return kt_wait(child, signals, 0, info);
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
	kt_notify_ready();

	/* Release the lock, because the command may itself run ktracer. */
	kt_device_unlock(device);
	err = child->pid ? kt_child_release(child) : 0;
	if (err && line->why)
		kt_info("to see why the command cannot be run, put 'env' before it");
	if (err && line->command)
		return err == -ENOENT ? -NOT_FOUND_STATUS : -NOT_RUN_STATUS;
	if (err)
		kt_warn("%s", kt_error());
	if (line->command)
		status = kt_wait_for_command(child, &signals, &info);
	else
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
	int status, err = kt_device_refresh(device);
	bool adopts_orphans;
	sighandler_t on_pipe;

	if (err)
		return err;
	/*
	 * As a subreaper we inherit the descendants that outlive the command. They cannot be told
	 * from children that this process had before its exec.
	 */
	adopts_orphans = line->command && !kt_has_children() && !prctl(PR_SET_CHILD_SUBREAPER, 1);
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
	/*
	 * Ctrl-C also kills a reader of our messages, such as tee, and the trace must still be saved.
	 * The child has been forked already, so it keeps the original action.
	 */
	on_pipe = signal(SIGPIPE, SIG_IGN);
	status = kt_record(line, device, &child);
	if (!line->command)
		signal(SIGPIPE, on_pipe);
	/* If a signal has ended the command, its descendants are probably exiting too. */
	if (adopts_orphans && status >= 0 && status < KT_SIGNAL_STATUS && kt_has_children())
		kt_info("the command has left processes running; their later calls are not recorded");
	return status;
}
