// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/args.h"
#include "cores.h"
#include "events.h"

#define DEFAULT_INTERVAL_NS 1000000
#define SHORT_SLICE_NS 100000
#define CALIBRATION_NS 5000000
#define LEAST_CLOCK_PERIOD_NS 10000

/* The kernel numbers each kind in this order. */
static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};
static const char *const software[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults",
};

static long kt_sysctl(const char *name)
{
	KT_AUTO_FREE char *path = kt_format("/proc/sys/kernel/%s", name), *text = NULL;

	return kt_read_text(path, 64, &text) ? 0 : strtol(text, NULL, 10);
}

static int kt_event_error(int code, pid_t pid)
{
	long level = kt_sysctl("perf_event_paranoid");

	if ((code == EACCES || code == EPERM) && level > 2)
		return kt_fail(
			EPERM,
			"kernel.perf_event_paranoid is %ld, which lets only root profile; run this with sudo, or have it set to 2, which allows one's own programs, and everything with CAP_PERFMON",
			level);
	if (code == EACCES || code == EPERM)
		return kt_fail(
			EPERM,
			"kernel.perf_event_paranoid is %ld, and profiling %s is not allowed; run this as root or with CAP_PERFMON%s",
			level, pid < 0 ? "the whole system" : "that process",
			pid < 0 ? ", or have it set to 0" :
				  ", and outside a sandbox that forbids perf_event_open");
	if (code == EMFILE)
		return kt_fail(
			EMFILE,
			"each thread takes a descriptor for each CPU, and there are too few; raise 'ulimit -Hn', or use -a");
	kt_set_error("perf_event_open failed: %s; it takes Linux 6.0 or later", strerror(code));
	return kt_negative(code);
}

int kt_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct perf_event_attr own = kt_event_for_cpu(*attr, cpu);
	int fd = (int)syscall(__NR_perf_event_open, &own, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? kt_event_error(errno, pid) : fd;
}

int kt_event_join(struct perf_event_attr *attr, pid_t tid, int leader)
{
	int fd = (int)syscall(__NR_perf_event_open, attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && attr->type == PERF_TYPE_BREAKPOINT && (errno == ENOSPC || errno == ENOENT))
		return kt_fail(
			EBUSY,
			"marks take a hardware watchpoint, and none is free; end the debuggers and profilers that use them, or have the hypervisor provide some");
	if (fd < 0 && errno == EINVAL && leader >= 0)
		return kt_fail(EINVAL,
			       "the processor cannot count all these at once; name fewer with -m");
	return fd < 0 ? kt_event_error(errno, tid) : fd;
}

struct perf_event_attr kt_event_dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
}

bool kt_has_perf_events(void)
{
	struct perf_event_attr attr = kt_event_dummy();
	KT_AUTO_CLOSE int fd = kt_event_open(&attr, 0, -1);

	return fd != -ENOSYS;
}

struct kt_cpus kt_online_cpus(void)
{
	struct kt_cpus cpus;

	if (kt_cpus_read(&cpus, "/sys/devices/system/cpu/online"))
		return cpus;
	/* A container may have no sysfs. */
	sched_getaffinity(0, sizeof(cpus.bits), (cpu_set_t *)cpus.bits);
	return cpus;
}

struct kt_cpus kt_possible_cpus(void)
{
	struct kt_cpus cpus;

	if (kt_cpus_read(&cpus, "/sys/devices/system/cpu/possible"))
		return cpus;
	return kt_online_cpus();
}

bool kt_event_works(struct perf_event_attr attr)
{
	const struct kt_cpus online = kt_online_cpus();

	for (int cpu = 0; cpu < KT_MAX_CPUS; cpu++) {
		KT_AUTO_CLOSE int fd = -1;

		if (!kt_cpus_have(&online, cpu))
			continue;
		fd = kt_event_open(&attr, 0, cpu);
		if (fd < 0 && fd != -ENODEV)
			return false;
	}
	return true;
}

bool kt_may_see_kernel(void)
{
	struct perf_event_attr attr = kt_event_dummy();

	attr.exclude_kernel = false;
	return kt_event_works(attr);
}

/*
 * A fixed number of cycles, so that all ticks weigh the same. The kernel's way
 * of keeping a rate begins each process with a burst of them. Returns 0 if no number
 * would do: the kinds of core run at different speeds, or other users have the counters.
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

/* Time in a guest counts too, except on a PMU that cannot count there, such as Apple's. */
static bool kt_can_sample(struct perf_event_attr *attr)
{
	if (kt_event_works(*attr))
		return true;
	attr->exclude_guest = true;
	return kt_event_works(*attr);
}

static int kt_event_by_time(struct kt_profile *profile, struct perf_event_attr *attr)
{
	long most = kt_sysctl("perf_event_max_sample_rate");

	/* The kernel lowers that by itself where samples take long. */
	if (!profile->interval)
		profile->interval = KT_MAX(DEFAULT_INTERVAL_NS,
					   most > 0 ? (NSEC_PER_SEC + most - 1) / most : 0);
	if (most && NSEC_PER_SEC / profile->interval > (u64)most)
		return kt_fail(
			EINVAL,
			"kernel.perf_event_max_sample_rate allows %ld ticks a second; give -s %lluus or more",
			most, (999999ULL + most) / most);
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

int kt_event_parse(const char *name, const char *what, struct perf_event_attr *attr)
{
	const char *names[ARRAY_SIZE(hardware) + ARRAY_SIZE(software) + 1] = {};
	const int first_software = ARRAY_SIZE(hardware);
	int choice;

	memcpy(mempcpy(names, hardware, sizeof(hardware)), software, sizeof(software));
	choice = kt_parse_choice(name, what, names);
	if (choice < 0)
		return choice;
	attr->type = choice < first_software ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
	attr->config = choice < first_software ? choice : choice - first_software;
	return 0;
}

const char *kt_event_name(const struct perf_event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE ? hardware : software)[attr->config];
}

static int kt_event_by_name(const struct kt_options *options, struct perf_event_attr *attr)
{
	int err = kt_event_parse(options->event, "-event", attr);

	if (err)
		return err;
	attr->sample_period = options->count;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK &&
	    options->count < LEAST_CLOCK_PERIOD_NS)
		return kt_fail(
			EINVAL,
			"%s counts nanoseconds, and the kernel ticks every %d at most; raise -c",
			kt_event_name(attr), LEAST_CLOCK_PERIOD_NS);
	if (!kt_can_sample(attr))
		return kt_fail(
			ENOSYS,
			"this machine cannot sample %s, as most virtual ones cannot; use -s, or an event such as page-faults",
			kt_event_name(attr));
	return 0;
}

int kt_event_choose(const struct kt_run *run, struct perf_event_attr *attr)
{
	const struct kt_options *options = run->options;
	struct kt_profile *profile = &run->capture->profile.run;
	KT_AUTO_CLOSE int fd = -1;
	int err;

	*attr = kt_event_dummy();
	fd = kt_event_open(attr, 0, -1);
	if (fd < 0 || !kt_takes_ticks(run))
		return KT_MIN(fd, 0);
	attr->exclude_kernel = !kt_may_see_kernel();
	profile->flags |= attr->exclude_kernel ? KT_PROFILE_USER_ONLY : 0;
	profile->interval = options->interval;
	err = options->event ? kt_event_by_name(options, attr) : kt_event_by_time(profile, attr);
	if (err)
		return err;
	profile->period = attr->sample_period;
	snprintf(profile->event, sizeof(profile->event), "%s", kt_event_name(attr));
	return 0;
}

bool kt_perf_peek(const struct perf_event_mmap_page *ring, void *to)
{
	const u8 *data = (const u8 *)ring + ring->data_offset;
	u64 at = ring->data_tail & (ring->data_size - 1), size, first;

	if (ring->data_tail == __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
		return false;
	size = ((const struct perf_event_header *)(data + at))->size;
	first = KT_MIN(size, ring->data_size - at);
	memcpy(mempcpy(to, data + at, first), data, size - first);
	return true;
}

/*
 * A sampler that waits its turn gets the CPU when a thread goes to sleep, and so
 * sees too much of that. A short slice is what any user may have, from Linux 6.12.
 */
void kt_set_urgent(bool urgent)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 slice, deadline, period;
	} attr = { sizeof(attr), urgent ? SCHED_FIFO : SCHED_OTHER, .priority = urgent };

	prctl(PR_SET_TIMERSLACK, urgent);
	attr.nice = nice(0);
	if (!syscall(__NR_sched_setattr, 0, &attr, 0))
		return;
	attr.policy = SCHED_OTHER;
	attr.priority = 0;
	attr.slice = SHORT_SLICE_NS;
	syscall(__NR_sched_setattr, 0, &attr, 0);
}
