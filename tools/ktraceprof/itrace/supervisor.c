// SPDX-License-Identifier: GPL-2.0-only
#include <sys/prctl.h>
#include <unistd.h>

#include "base/signals.h"
#include "ktraceprof/itrace/supervisor.h"

#define TRACER_NAME "kt-itrace"

static pid_t supervisor;

bool kt_supervisor_is_gone(void)
{
	return supervisor && getppid() != supervisor;
}

static __attribute__((noreturn)) void kt_supervise(pid_t child, const sigset_t *signals,
						   bool shares_terminal)
{
	siginfo_t info;
	int status;

	while (waitpid(child, &status, WNOHANG) != child) {
		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    !(shares_terminal && info.si_code == SI_KERNEL))
			kill(child, info.si_signo);
	}
	_exit(kt_shell_status(status));
}

/*
 * With -p, the target must outlive whatever kills ktraceprof. So the tracer leaves the job's
 * session, opts out of the OOM killer, and changes its command line.
 */
static void kt_shield_tracer(void)
{
	KT_AUTO_FCLOSE FILE *score = fopen("/proc/self/oom_score_adj", "we");
	char *name = program_invocation_name;
	size_t size = strlen(name);

	setsid();
	if (score)
		fputs("-1000", score);
	program_invocation_name = program_invocation_short_name =
		kt_format("%s", program_invocation_short_name);
	snprintf(memset(name, 0, size), size + 1, TRACER_NAME);
}

int kt_fork_supervisor(const struct kt_run_options *options)
{
	sigset_t signals = kt_ending_signals(), old;
	pid_t child;

	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &old);
	supervisor = getpid();
	child = fork();
	if (child > 0)
		kt_supervise(child, &signals, !options->pid);
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (child < 0)
		return kt_fail_errno("cannot start the tracing process");
	/* Rename the tracer, so that "pkill ktraceprof" reaches only the supervisor. */
	prctl(PR_SET_NAME, TRACER_NAME);
	if (options->pid)
		kt_shield_tracer();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	return kt_supervisor_is_gone() ? kt_fail(EINTR, "killed before the start") : 0;
}
