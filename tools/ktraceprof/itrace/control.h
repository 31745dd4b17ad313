/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Handling each ptrace stop of a traced thread. The thread is moved out of the code cache for
 * signals and system calls, so that the kernel and the program's handlers see only original
 * addresses.
 */
#ifndef KT_PROF_ITRACE_CONTROL_H
#define KT_PROF_ITRACE_CONTROL_H

#include "ktraceprof/collect/run_state.h"

int kt_itrace_start(struct kt_run *run);

#endif
