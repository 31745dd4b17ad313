/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that fail with EINTR where most are restarted, and their timeouts. */
#ifndef KT_TIMEOUTS_H
#define KT_TIMEOUTS_H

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

/* False unless @call of thread @tid is one that may be made again after it failed with EINTR. */
bool kt_find_timeout(pid_t tid, const struct kt_system_call *call, struct kt_timeout *timeout);

#endif
