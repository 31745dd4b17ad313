// SPDX-License-Identifier: GPL-2.0-only
/* A run from its start to its end: the command, the signals and the time. */
#include <ktracer/pmu.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/child.h"
#include "base/syscalls.h"
#include "base/text.h"
#include "events.h"
#include "images.h"
#include "kernel.h"
#include "proc.h"
#include "sampler.h"
#include "trapper.h"

/* Rounds come quickly while processes change, whose files may soon be out of reach. */
#define BUSY_ROUND_NS 5000000
#define CALM_ROUND_NS 80000000

enum { WAIT_SIGNALS, WAIT_PROCESS };

void kt_remark(struct kt_run *run, const char *format, ...)
{
	struct kt_profile_tables *profile = &run->capture->profile;
	KT_AUTO_FREE char *all = NULL;
	struct kt_text line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line.text, sizeof(line.text), format, arguments);
	va_end(arguments);
	all = kt_format("%s%s\n", kt_pooled(profile, profile->run.remarks) ?: "", line.text);
	profile->run.remarks = kt_pool_add_text(profile, all) ?: profile->run.remarks;
}

static int kt_run_fork(struct kt_run *run, struct kt_child *child)
{
	int err = kt_child_create(child, run->options->command);

	run->child = child->pid;
	if (err || child->pid)
		return err;
	if (run->options->verb == KT_PMU_TRACE || run->options->between_marks)
		setenv(KTRACE_PMU_VARIABLE, "1", true);
	kt_child_exec(child);
}

void kt_note_exit(struct kt_run *run, pid_t pid, int status)
{
	if (pid != run->child)
		return;
	run->status = kt_shell_status(status);
	run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	run->child = 0;
}

static void kt_child_reap(struct kt_run *run)
{
	int status;

	if (run->child > 0 && waitpid(run->child, &status, WNOHANG) == run->child)
		kt_note_exit(run, run->child, status);
}

static int kt_run_listen(struct kt_run *run, sigset_t *old)
{
	pid_t pid = run->child ?: run->options->pid;
	sigset_t signals = kt_ending_signals();
	int process = pid ? (int)syscall(__NR_pidfd_open, pid, 0) : -1;

	if (pid && process < 0)
		return kt_fail_errno("cannot watch process %d", pid);
	sigprocmask(SIG_BLOCK, &signals, old);
	kt_vec_push(&run->waits,
		    (struct pollfd){ signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN });
	kt_vec_push(&run->waits, (struct pollfd){ process, POLLIN });
	return 0;
}

static int kt_run_drain(struct kt_run *run, bool last)
{
	int err = run->trapper && last ? kt_trapper_drain(run, true) : 0;

	if (run->stacker)
		kt_stacker_drain(run, last);
	if (run->tracer)
		kt_ptracer_drain(run, last);
	if (run->sampler && last) {
		kt_sampler_finish(run);
	} else if (run->sampler) {
		kt_sampler_drain(run);
		kt_sampler_poll(run, false);
	}
	kt_starts_poll(run);
	if (!run->trapper)
		kt_kernel_poll(run, last);
	else if (!last)
		err = kt_trapper_drain(run, false);
	return err ?: run->records.err;
}

static int kt_run_measure(struct kt_run *run)
{
	u64 end = run->options->duration ? kt_clock_ns(CLOCK_MONOTONIC) + run->options->duration :
					   KT_NEVER;
	u64 round = BUSY_ROUND_NS, now;
	int err = 0;

	while (!err && !run->options->once && (now = kt_clock_ns(CLOCK_MONOTONIC)) < end) {
		size_t changes = run->capture->profile.changes.count;
		u64 rest = run->due ? KT_MIN(run->due - KT_MIN(run->due, now), CALM_ROUND_NS) :
				      round;

		ppoll(run->waits.items, run->waits.count,
		      &(struct timespec){ .tv_nsec = (long)KT_MIN(rest, end - now) }, NULL);
		if (run->waits.items[WAIT_SIGNALS].revents ||
		    run->waits.items[WAIT_PROCESS].revents)
			break;
		err = kt_run_drain(run, false);
		/* The module's rings wake nobody, nor do those of threads. */
		round = run->trapper || run->tracer ||
					changes != run->capture->profile.changes.count ?
				BUSY_ROUND_NS :
				KT_MIN(2 * round, CALM_ROUND_NS);
	}
	return err ?: kt_run_drain(run, true);
}

/* A terminal's signal has reached the command already, but kill's has not. Nor has the end of -e. */
static int kt_run_end(struct kt_run *run)
{
	struct signalfd_siginfo info = {}, later;
	bool ours;

	if (read(run->waits.items[WAIT_SIGNALS].fd, &info, sizeof(info)) > 0 && run->child)
		kt_info("interrupted; reporting what was recorded");
	kt_child_reap(run);
	ours = run->child && !info.ssi_signo;
	if (run->child && info.ssi_code != SI_KERNEL)
		kill(run->child, (int)info.ssi_signo ?: SIGTERM);
	if (run->child)
		poll(&run->waits.items[WAIT_PROCESS], 1, KT_GRACE_NS / 1000000);
	kt_child_reap(run);
	if (run->child)
		kt_warn("the command is still running, as process %d", run->child);
	while (read(run->waits.items[WAIT_SIGNALS].fd, &later, sizeof(later)) > 0)
		continue;
	if (!ours && !info.ssi_signo && run->signal)
		kt_remark(run, "The command was ended by a signal: %s", strsignal(run->signal));
	return ours ? 0 : run->status;
}

static void kt_run_describe(struct kt_run *run)
{
	const struct kt_options *options = run->options;
	struct kt_profile *profile = &run->capture->profile.run;
	FILE *target = kt_check_alloc(fmemopen(profile->target, sizeof(profile->target) - 1, "w"));

	profile->measurement = KT_MEASURE_TPROF + options->verb;
	profile->flags = options->system ? KT_PROFILE_SYSTEM : 0;
	run->start_ns = kt_clock_ns(CLOCK_MONOTONIC);
	/* The time between two readings only ever takes away from it. */
	for (int i = 0; i < 3; i++) {
		u64 boot = kt_clock_ns(CLOCK_BOOTTIME), now = kt_clock_ns(CLOCK_MONOTONIC);

		profile->slept = KT_MAX(profile->slept, boot - KT_MIN(boot, now));
	}
	if (options->system)
		fputs(options->command ? "the whole system, during " : "the whole system", target);
	if (options->pid)
		fprintf(target, "process %d", options->pid);
	for (char *const *word = options->command; word && *word; word++)
		fprintf(target, "%s%s", *word, word[1] ? " " : "");
	fclose(target);
}

/* Without perf events, ticks are the timer's traps, and mappings are looked up in /proc. */
static int kt_run_start_polled(struct kt_run *run)
{
	struct kt_profile *profile = &run->capture->profile.run;
	struct timespec tick;

	if (run->options->interval || run->options->event)
		return kt_fail(
			ENOSYS,
			"this kernel has no perf events, so the ticks are its timer's; leave out -s and -event");
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	profile->flags |= KT_PROFILE_POLLED;
	profile->period = profile->interval = tick.tv_nsec;
	snprintf(profile->event, sizeof(profile->event), "timer-interrupts");
	return kt_trapper_prepare(run) ?: kt_trapper_start(run);
}

static int kt_run_start(struct kt_run *run)
{
	struct rlimit files;

	/* Each thread of -p takes a descriptor for each CPU. The child keeps its own limit. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	kt_run_describe(run);
	kt_images_begin(run);
	if (run->child)
		*kt_map_at(&run->parents, run->child) = getpid();
	if (run->options->verb > KT_TRAPS && kt_own_arch() == KT_ARCH_IA64)
		return kt_fail(ENOSYS,
			       "this measurement takes x86-64 or arm64; ia64 has tprof and traps");
	if (run->options->verb == KT_CSTACK)
		return kt_stacker_start(run);
	if (run->options->verb > KT_CSTACK)
		return run->options->verb == KT_ITRACE ? kt_itrace_start(run) :
							 kt_pmu_trace_start(run);
	if (!kt_has_perf_events())
		return kt_run_start_polled(run);
	if (run->options->verb == KT_TRAPS)
		return kt_trapper_prepare(run) ?: kt_sampler_start(run) ?: kt_trapper_start(run);
	kt_kernel_describe(run);
	return kt_sampler_start(run);
}

static void kt_run_destroy(struct kt_run *run)
{
	kt_ptracer_destroy(run->tracer);
	kt_stacker_destroy(run->stacker);
	kt_sampler_destroy(run->sampler);
	kt_trapper_destroy(run->trapper);
	kt_images_destroy(run);
	kt_output_destroy(&run->records);
	for (size_t i = 0; i <= WAIT_PROCESS && i < run->waits.count; i++)
		kt_close_pointer(&run->waits.items[i].fd);
	kt_vec_for_each(program, &run->programs)
		free(*program);
	free(run->programs.items);
	free(run->waits.items);
	free(run->targets.items);
	free(run->starts.items);
}

int kt_collect(const struct kt_options *options, struct kt_capture *capture)
{
	KT_CLEANUP(kt_run_destroy) struct kt_run run = { .options = options, .capture = capture };
	struct kt_child child = KT_NO_CHILD;
	int status = 0, err;
	sigset_t old;

	kt_capture_init(capture, "the profile");
	sigprocmask(SIG_BLOCK, NULL, &old);
	err = options->command ? kt_run_fork(&run, &child) : kt_find_targets(&run);
	err = err ?: kt_output_open_scratch(&run.records, false) ?: kt_run_listen(&run, &old);
	err = err ?: kt_run_start(&run) ?: options->command ? kt_child_release(&child) : 0;
	kt_child_destroy(&child);
	if (!err) {
		if (!options->command && !options->duration && !options->once &&
		    isatty(STDERR_FILENO))
			kt_info("measuring until Ctrl-C");
		err = kt_run_measure(&run);
		if (kt_cover_is_gone())
			return kt_fail(EINTR, "killed; the program runs on");
		status = kt_run_end(&run);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (err)
		return err;

	return kt_capture_adopt(capture, &run.records) ?:
		       kt_capture_index(capture)       ?:
		       kt_images_finish(&run)	       ?:
							 status;
}
