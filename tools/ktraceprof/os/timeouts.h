/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Most system calls restart after a signal that runs no handler. The ones known here fail with
 * EINTR instead. This file finds the timeout with which such a system call was made.
 */
#ifndef KT_TIMEOUTS_H
#define KT_TIMEOUTS_H

#include <ktracer/abi.h>
#include <sys/types.h>

#include "base/base.h"

struct kt_system_call {
	long number;
	u64 args[6];
};

struct kt_timeout {
	u64 ns; /* KT_NEVER if the call waits without a limit */
	long result; /* what the call returns when its time is up */
};

/* Fills in @timeout and returns true if @call of thread @tid may be repeated after EINTR. */
bool kt_find_timeout(pid_t tid, const struct kt_system_call *call, struct kt_timeout *timeout);

#endif
