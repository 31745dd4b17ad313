/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that end a run, and the exit status of a command. */
#ifndef KT_SIGNALS_H
#define KT_SIGNALS_H

#include <signal.h>
#include <sys/wait.h>

#include "base/base.h"

/* A shell reports a command that a signal killed as this value plus the signal's number. */
#define KT_SIGNAL_STATUS 128

/* The signals that end a run. SIGHUP is left out if it is ignored, as it is under nohup. */
static inline sigset_t kt_ending_signals(void)
{
	struct sigaction hang_up;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hang_up) && hang_up.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

/* Converts a status from waitpid() to the exit status that a shell would report. */
static inline int kt_shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : KT_SIGNAL_STATUS + WTERMSIG(status);
}

#endif
