// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "ktraceprof/os/cores.h"
#include "ktraceprof/os/events.h"
#include "ktraceprof/tprof/event.h"
#include "ktraceprof/tprof/ops.h"

#define DEFAULT_INTERVAL_NS 1000000
#define CALIBRATION_NS 5000000
#define MIN_CLOCK_PERIOD_NS 10000

/*
 * Measures how many cycles pass in @interval nanoseconds. A fixed period gives every tick the same
 * weight, whereas perf's frequency mode starts each process with a burst of samples. Returns 0 if
 * no fixed period works, because the cores differ in speed or the counter is unavailable.
 */
static u64 kt_cycles_in(u64 interval)
{
	struct perf_event_attr attr = kt_event_dummy();
	struct {
		u64 cycles, enabled, running;
	} counted;
	KT_AUTO_CLOSE int fd = -1;
	u64 start, spent = 0;

	if (kt_core_kinds()->count > 1)
		return 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.disabled = false;
	fd = kt_event_open(&attr, 0, -1);
	start = kt_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	while (fd >= 0 && (spent = kt_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) < CALIBRATION_NS) {
		for (volatile int spin = 0; spin < 100000; spin++)
			continue;
	}
	if (read(fd, &counted, sizeof(counted)) != sizeof(counted) || !spent ||
	    counted.enabled - counted.running > KT_TIME_SLACK_NS)
		return 0;
	return (u64)((double)counted.cycles / (double)spent * (double)interval);
}

/* Guest time is sampled too, unless the PMU requires exclude_guest, as Apple's does. */
static bool kt_can_sample(struct perf_event_attr *attr)
{
	if (kt_event_works(*attr))
		return true;
	attr->exclude_guest = true;
	return kt_event_works(*attr);
}

static int kt_event_by_time(struct kt_profile *profile, struct perf_event_attr *attr)
{
	long max_rate = kt_sysctl("perf_event_max_sample_rate");

	/*
	 * The kernel lowers this limit by itself when samples are slow, so the default adapts to
	 * it.
	 */
	if (!profile->interval)
		profile->interval = KT_MAX(DEFAULT_INTERVAL_NS,
					   max_rate > 0 ? (NSEC_PER_SEC + max_rate - 1) / max_rate :
							  0);
	if (max_rate && NSEC_PER_SEC / profile->interval > (u64)max_rate)
		return kt_fail(
			EINVAL,
			"kernel.perf_event_max_sample_rate allows %ld ticks a second; give -s %lluus or more",
			max_rate, (999999ULL + max_rate) / max_rate);
	attr->type = PERF_TYPE_HARDWARE;
	attr->config = PERF_COUNT_HW_CPU_CYCLES;
	attr->sample_period = kt_cycles_in(profile->interval);
	if (attr->sample_period && kt_can_sample(attr))
		return 0;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->sample_period = profile->interval;
	return 0;
}

static int kt_event_by_name(const struct kt_tprof_options *options, struct perf_event_attr *attr)
{
	int err = kt_event_parse(options->event, "-event", attr);

	if (err)
		return err;
	attr->sample_period = options->count;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK &&
	    options->count < MIN_CLOCK_PERIOD_NS)
		return kt_fail(
			EINVAL,
			"%s counts nanoseconds, and the kernel ticks every %d at most; raise -c",
			kt_event_name(attr), MIN_CLOCK_PERIOD_NS);
	if (!kt_can_sample(attr))
		return kt_fail(
			ENOSYS,
			"this machine cannot sample %s, as most virtual ones cannot; use -s, or an event such as page-faults",
			kt_event_name(attr));
	return 0;
}

int kt_choose_tick_event(const struct kt_run *run, struct perf_event_attr *attr)
{
	const struct kt_tprof_options *options = run->options->priv;
	struct kt_profile *profile = &run->capture->profile.run;
	int err;

	*attr = kt_event_dummy();
	attr->exclude_kernel = !kt_may_profile_kernel();
	if (attr->exclude_kernel)
		profile->flags |= KT_PROFILE_USER_ONLY;
	profile->interval = run->options->interval;
	err = options->event ? kt_event_by_name(options, attr) : kt_event_by_time(profile, attr);
	if (err)
		return err;
	profile->period = attr->sample_period;
	snprintf(profile->event, sizeof(profile->event), "%s", kt_event_name(attr));
	return 0;
}
