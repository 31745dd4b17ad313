// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/sched.h>

#include "base/lock.h"
#include "probe/stuck.h"

static bool stuck;

void kt_probe_stuck(void)
{
	lockdep_assert_held(&kt_lock);
	if (stuck)
		return;
	pr_err("the kernel cannot remove our trace points; tracing needs a reboot\n");
	stuck = true;
	try_module_get(THIS_MODULE);
}

bool kt_probes_are_stuck(void)
{
	return stuck;
}

void kt_probes_wait_if_stuck(void)
{
	while (stuck)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}
