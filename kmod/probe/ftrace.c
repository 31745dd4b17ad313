// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "probe/ftrace.h"
#include "probe/stuck.h"

int kt_ftrace_add_sites(struct kt_ftrace_probe *probe, unsigned long *sites, u32 count)
{
	int err;

	lockdep_assert_held(&kt_lock);
	err = ftrace_set_filter_ips(&probe->ops, sites, count, 0, 0);
	if (!err)
		probe->nr_sites += count;
	return kt_ftrace_error(err);
}

int kt_ftrace_remove_sites(struct kt_ftrace_probe *probe, unsigned long *sites, u32 count)
{
	int err;

	lockdep_assert_held(&kt_lock);
	/* A filter that loses its last site would trace every function, so detach instead. */
	if (count == probe->nr_sites) {
		kt_ftrace_detach(probe);
		return 0;
	}
	err = ftrace_set_filter_ips(&probe->ops, sites, count, 1, 0);
	if (!err)
		probe->nr_sites -= count;
	return kt_ftrace_error(err);
}

int kt_ftrace_enable(struct kt_ftrace_probe *probe, bool permanent)
{
	lockdep_assert_held(&kt_lock);
	if (probe->ops.flags & FTRACE_OPS_FL_ENABLED)
		return 0;
	if (permanent)
		probe->ops.flags |= FTRACE_OPS_FL_PERMANENT;
	return kt_ftrace_error(register_ftrace_function(&probe->ops));
}

bool kt_ftrace_detach(struct kt_ftrace_probe *probe)
{
	lockdep_assert_held(&kt_lock);
	if (probe->ops.flags & FTRACE_OPS_FL_ENABLED && unregister_ftrace_function(&probe->ops)) {
		kt_probe_stuck();
		return false;
	}
	ftrace_free_filter(&probe->ops);
	/* On some kernels, ftrace_free_filter() leaves stale pointers in the ops, so clear them. */
	memset(probe, 0, sizeof(*probe));
	return true;
}

int kt_ftrace_check_sites(unsigned long *sites, u32 count)
{
	static struct kt_ftrace_probe scratch;
	int err = kt_ftrace_add_sites(&scratch, sites, count);

	kt_ftrace_detach(&scratch);
	return err == -EINVAL ? -ENXIO : err;
}
