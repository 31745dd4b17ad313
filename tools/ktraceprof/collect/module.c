// SPDX-License-Identifier: GPL-2.0-only
#include "ktraceprof/collect/module.h"
#include "source/live.h"

#define BUDGET_PER_CPU (32ULL << 20)
/* All rings together use at most the module's memory limit divided by this. */
#define BUDGET_SHARE 6

int kt_module_open(struct kt_device *device, u32 rate, u32 jitter)
{
	struct kt_configure_request request = { .which = KT_SET_ARGS | KT_SET_TRAPS,
						.traps = rate,
						.trap_jitter = jitter };
	int err = kt_device_open(device);

	if (!err)
		err = kt_device_attach(device, NULL, KT_REQ_PRIVATE | KT_REQ_NO_MARKS);
	if (err)
		return err;
	err = kt_device_need_symbols(device);
	if (err)
		return err;
	err = kt_device_request(device, KT_IOC_CONFIGURE, &request);
	if (err)
		return err;
	return kt_device_refresh(device);
}

int kt_module_start(struct kt_device *device, struct kt_start_request request)
{
	int err = kt_device_request(device, KT_IOC_START, &request);

	if (err == -EOPNOTSUPP)
		return kt_fail(
			ENOSYS,
			"the kernel's probes are switched off; run 'sysctl kernel.ftrace_enabled=1', or on ia64 write 1 to /sys/kernel/debug/kprobes/enabled");
	if (err == -ESRCH)
		return kt_fail(EINVAL, "process %d has just ended; check with ps",
			       (int)request.workload);
	return err;
}

int kt_module_follow(const struct kt_run *run, struct kt_device *device,
		     struct kt_follower *follower, u32 flags)
{
	static const volatile sig_atomic_t never;
	u64 bytes = KT_MIN(device->info.memory_limit / BUDGET_SHARE / device->info.online_cpus,
			   BUDGET_PER_CPU);
	pid_t root = run->child ?: run->options->pid;
	const struct kt_start_request start = {
		.head.flags = flags,
		.records =
			KT_MAX(bytes / kt_call_size(&device->desc.system, &device->desc.settings),
			       KT_DEFAULT_RECORDS),
		.workload = run->options->system ? 0 : root,
	};
	int err = kt_device_hide(device, NULL);

	if (err)
		return err;
	err = kt_module_start(device, start);
	if (err)
		return err;
	err = kt_follower_init(follower, device, &never);
	follower->capture.fast_compression = true;
	return err;
}
