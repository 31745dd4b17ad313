/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread in its code cache crashes if its tracer dies. So ktraceprof forks: the child does the
 * tracing, and the process that the user started only forwards signals and waits. If that
 * supervisor is killed, even by SIGKILL, the child gets SIGTERM and detaches cleanly.
 */
#ifndef KT_PROF_ITRACE_SUPERVISOR_H
#define KT_PROF_ITRACE_SUPERVISOR_H

#include "ktraceprof/collect/run_state.h"

/* Returns only in the child, or if the fork fails. */
int kt_fork_supervisor(const struct kt_run_options *options);
bool kt_supervisor_is_gone(void);

#endif
