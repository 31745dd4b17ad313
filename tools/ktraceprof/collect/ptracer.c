// SPDX-License-Identifier: GPL-2.0-only
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ktraceprof/collect/marks.h"
#include "ktraceprof/collect/ptracer.h"
#include "ktraceprof/collect/sampler.h"
#include "ktraceprof/os/proc.h"

#define STOPS_PER_DRAIN 64
#define DEADLINE_ROUND_NS 5000000
/* How long to wait for threads to stop at the end. The kernel detaches the rest when we exit. */
#define DETACH_TIMEOUT_NS (2 * NSEC_PER_SEC)

struct kt_ptracer *kt_ptracer_create(struct kt_run *run, const struct kt_ptracer_ops *ops)
{
	struct kt_ptracer *tracer = run->priv = kt_alloc(1, sizeof(*tracer));

	*tracer = (struct kt_ptracer){ run, ops, .spaces.images = &run->targets.images,
				       .paths.to = &run->capture->profile, .stops = -1 };
	run->poll_often = true;
	kt_kernel_describe(run->capture, run->start_ns);
	return tracer;
}

static struct kt_tracee *kt_tracee_find(const struct kt_ptracer *tracer, pid_t tid)
{
	return (void *)(unsigned long)kt_map_get(&tracer->by_tid, tid);
}

static struct kt_tracee *kt_tracee_add(struct kt_ptracer *tracer, pid_t tid)
{
	struct kt_tracee *tracee = kt_alloc(1, sizeof(*tracee));

	tracee->tid = tid;
	kt_vec_push(&tracer->tracees, tracee);
	*kt_map_at(&tracer->by_tid, tid) = (unsigned long)tracee;
	return tracee;
}

static void kt_tracee_remove(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	size_t kept = 0;

	if (!tracee)
		return;
	if (tracee->priv)
		tracer->ops->end(tracer, tracee);
	kt_steps_close(&tracee->steps);
	*kt_map_at(&tracer->by_tid, tracee->tid) = 0;
	kt_vec_for_each(item, &tracer->tracees) {
		if (*item != tracee)
			tracer->tracees.items[kept++] = *item;
	}
	tracer->tracees.count = kept;
	free(tracee);
}

void kt_ptracer_note_failure(struct kt_ptracer *tracer)
{
	if (!tracer->left_out++)
		tracer->why_left_out = kt_format("%s", kt_error());
}

void kt_ptracer_drop(struct kt_ptracer *tracer, struct kt_tracee *tracee, int signal)
{
	pid_t tid = tracee->tid;

	kt_tracee_remove(tracer, tracee);
	kt_ptrace(PTRACE_DETACH, tid, 0, signal);
}

static bool kt_is_traced_by_us(pid_t tid)
{
	return kt_status_number(tid, "TracerPid:") == getpid();
}

static int kt_ptracer_seize(struct kt_ptracer *tracer, pid_t tid)
{
	if (!kt_ptrace(PTRACE_SEIZE, tid, 0, KT_TRACE_OPTIONS)) {
		kt_tracee_add(tracer, tid)->before_exec = tid == tracer->run->child;
		if (tid != tracer->run->child)
			kt_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		return 0;
	}
	kt_set_error(
		"cannot attach to thread %d: %s; no other debugger may be attached, and ptrace needs root, or the same user with kernel.yama.ptrace_scope at 0",
		tid, strerror(errno));
	/*
	 * The failure is harmless if the thread has exited, or was attached automatically at its
	 * clone.
	 */
	return kt_status_number(tid, "VmSize:") < 0 || kt_is_traced_by_us(tid) ? 0 : -EPERM;
}

/* The targets can create threads during the scan, so it repeats until it finds no new one. */
static int kt_ptracer_seize_targets(struct kt_ptracer *tracer)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map tried = {};
	struct kt_run *run = tracer->run;
	size_t before = -1;
	int err = 0;

	while (!err && before != tracer->tracees.count) {
		before = tracer->tracees.count;
		err = kt_find_targets(&run->targets, run->options->pid);
		kt_vec_for_each(pid, &run->targets.pids) {
			struct kt_ids threads;

			kt_list_ids(&threads, *pid);
			kt_vec_for_each(tid, &threads.all) {
				if (err || (*kt_map_at(&tried, *tid))++ ||
				    !kt_ptracer_seize(tracer, *tid))
					continue;
				if (*pid == run->options->pid)
					err = -EPERM;
				else
					kt_ptracer_note_failure(tracer);
			}
			free(threads.all.items);
		}
	}
	return err;
}

int kt_ptracer_attach(struct kt_ptracer *tracer)
{
	struct kt_run *run = tracer->run;
	sigset_t signals;
	int err;

	/* If SIG_IGN was inherited for SIGCHLD, the kernel would send no signal for the stops. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	tracer->stops = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	kt_vec_push(&run->waits, (struct pollfd){ tracer->stops, POLLIN });
	err = kt_sampler_start(run, NULL);
	if (err)
		return err;
	if (run->child)
		return kt_ptracer_seize(tracer, run->child);
	return kt_ptracer_seize_targets(tracer);
}

void kt_ptracer_sync(struct kt_ptracer *tracer)
{
	u64 now = kt_clock_ns(CLOCK_MONOTONIC);

	if (tracer->ops->sync) {
		tracer->ops->sync(tracer);
		return;
	}
	kt_sampler_drain(tracer->run);
	kt_spaces_advance(&tracer->spaces, now);
}

static bool kt_tracee_begin(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	struct kt_process_table *process_table = &tracer->spaces.process_table;
	u32 thread_index;

	tracee->pid = (pid_t)kt_status_number(tracee->tid, "Tgid:");
	kt_ptracer_sync(tracer);
	thread_index = kt_process_table_thread(process_table, tracee->pid, tracee->tid);
	tracee->view = (struct kt_process_view){ &tracer->spaces,
						 process_table->threads.items[thread_index].process,
						 { tracee->tid, -1 } };
	tracee->steps = (struct kt_step_writer){ tracer->run->capture, &tracer->run->records };
	tracee->steps.hit = kt_add_hit(&tracer->paths,
				       (struct kt_hit){
					       .time = tracer->spaces.time,
					       .pid = tracee->pid,
					       .tid = tracee->tid,
					       .frame = kt_add_named_frame(&tracer->paths, 0,
									   KT_NO_MODULE, KT_THREAD),
				       });
	if (tracee->steps.hit)
		tracee->priv = tracer->ops->begin(tracer, tracee);
	else
		kt_set_error("the capture's tables are full; measure less at a time");
	if (!tracee->priv && kt_status_number(tracee->tid, "VmSize:") >= 0)
		kt_ptracer_note_failure(tracer);
	if (tracee->priv && tracer->run->options->marks && tracee->tid == tracee->pid)
		kt_switch_marks(tracer, tracee, true);
	return tracee->priv;
}

static int kt_pending_signal(int status)
{
	return kt_stop_event(status) || kt_is_syscall_stop(status) ? 0 : WSTOPSIG(status);
}

/*
 * Returns the parent of process @pid if the SIGCHLD from its exit could cause a spurious EINTR
 * there, and otherwise 0. That is the case for a traced parent that ignores SIGCHLD and has several
 * freely running threads. See kt_restart_protect().
 */
static pid_t kt_parent_at_risk(const struct kt_ptracer *tracer, pid_t pid)
{
	pid_t parent;

	if (tracer->ops->stop || kt_status_number(pid, "Tgid:") != pid)
		return 0;
	parent = (pid_t)kt_status_number(pid, "PPid:");
	if (!kt_tracee_find(tracer, parent) || kt_status_number(parent, "Threads:") < 2)
		return 0;
	return kt_ignored_signals(parent) & BIT(SIGCHLD - 1) ? parent : 0;
}

/*
 * Keeps an exiting process attached. Its parent then gets SIGCHLD only when the tracer reaps the
 * process, which lets kt_ptracer_wait() protect the parent first.
 */
static void kt_tracee_await_exit(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	pid_t tid = tracee->tid;

	kt_tracee_remove(tracer, tracee);
	kt_tracee_add(tracer, tid);
	kt_ptrace(PTRACE_CONT, tid, 0, 0);
}

static void kt_tracee_release(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status)
{
	int signal = kt_pending_signal(status);

	if (tracee->priv && tracer->ops->release &&
	    !tracer->ops->release(tracer, tracee, status, &signal))
		return;
	if (tracee->priv && tracer->run->options->marks && tracee->tid == tracee->pid) {
		const char *missed;

		kt_ptracer_sync(tracer);
		missed = kt_switch_marks(tracer, tracee,
					 kt_stop_event(status) == PTRACE_EVENT_EXIT);
		if (missed && !tracer->missed_marks++)
			kt_remark(
				tracer->run,
				"The marks of %s were off, as it was loaded later; start the program with KTRACE_PMU=1 in its environment",
				missed);
	}
	if (kt_stop_event(status) == PTRACE_EVENT_EXIT && !tracer->ending &&
	    kt_parent_at_risk(tracer, tracee->tid))
		kt_tracee_await_exit(tracer, tracee);
	else
		kt_ptracer_drop(tracer, tracee, signal);
}

/*
 * Returns the tracee for a stop of @tid, and adds the new thread of a clone or fork. An exec
 * replaces the tracee. If a thread other than the leader called exec, its former TID is removed
 * too.
 */
static struct kt_tracee *kt_tracee_for_stop(struct kt_ptracer *tracer, pid_t tid, int event)
{
	unsigned long other = 0;

	if (event && event <= PTRACE_EVENT_EXEC)
		kt_ptrace(PTRACE_GETEVENTMSG, tid, 0, (unsigned long)&other);
	if (event == PTRACE_EVENT_EXEC) {
		kt_tracee_remove(tracer, kt_tracee_find(tracer, (pid_t)other));
		kt_tracee_remove(tracer, kt_tracee_find(tracer, tid));
	} else if (other && !kt_tracee_find(tracer, (pid_t)other) &&
		   kt_is_traced_by_us((pid_t)other)) {
		kt_tracee_add(tracer, (pid_t)other);
	}
	return kt_tracee_find(tracer, tid) ?: kt_tracee_add(tracer, tid);
}

static void kt_tracee_continue(const struct kt_tracee *tracee, int status)
{
	enum __ptrace_request request = PTRACE_CONT;

	if (kt_is_group_stop(status))
		request = PTRACE_LISTEN;
	else if (kt_restart_needs_stops(&tracee->restart))
		request = PTRACE_SYSCALL;
	kt_ptrace(request, tracee->tid, 0, kt_pending_signal(status));
}

static void kt_ptracer_handle(struct kt_ptracer *tracer, pid_t tid, int status)
{
	int event = kt_stop_event(status);
	struct kt_tracee *tracee;

	if (!WIFSTOPPED(status)) {
		kt_tracee_remove(tracer, kt_tracee_find(tracer, tid));
		kt_note_exit(tracer->run, tid, status);
		return;
	}
	tracee = kt_tracee_for_stop(tracer, tid, event);
	if (!tracee->priv || !tracer->ops->stop)
		kt_restart_note_stop(&tracee->restart, tid, status);
	if (tracer->ending || event == PTRACE_EVENT_EXIT ||
	    (!tracee->priv && !tracee->before_exec && !kt_tracee_begin(tracer, tracee)))
		kt_tracee_release(tracer, tracee, status);
	else if (tracee->priv && tracer->ops->stop)
		tracer->ops->stop(tracer, tracee, status);
	else
		kt_tracee_continue(tracee, status);
}

/*
 * Like waitpid(), but before it reaps a process, it protects the parent from the resulting SIGCHLD.
 */
static pid_t kt_ptracer_wait(const struct kt_ptracer *tracer, int *status)
{
	siginfo_t info = {};
	pid_t parent = 0;

	if (tracer->ops->stop)
		return waitpid(-1, status, WNOHANG | __WALL);
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) || !info.si_pid)
		return 0;
	if (info.si_code != CLD_TRAPPED)
		parent = kt_parent_at_risk(tracer, info.si_pid);
	kt_vec_for_each(tracee, &tracer->tracees) {
		if (parent && (*tracee)->pid == parent)
			kt_restart_protect(&(*tracee)->restart, (*tracee)->tid);
	}
	return waitpid(info.si_pid, status, WNOHANG | __WALL);
}

static void kt_ptracer_take_stops(struct kt_ptracer *tracer)
{
	struct signalfd_siginfo info;
	int status, left = STOPS_PER_DRAIN;
	pid_t tid;

	if (read(tracer->stops, &info, sizeof(info)) < 0 && !tracer->more_stops)
		return;
	while (left-- && (tid = kt_ptracer_wait(tracer, &status)) > 0)
		kt_ptracer_handle(tracer, tid, status);
	tracer->more_stops = left < 0;
}

/* Interrupts the restarted system calls whose timeout has expired, and schedules the next drain. */
static void kt_ptracer_keep_deadlines(struct kt_ptracer *tracer)
{
	u64 now = kt_clock_ns(CLOCK_MONOTONIC), next = KT_NEVER;

	kt_vec_for_each(tracee, &tracer->tracees) {
		u64 *deadline = &(*tracee)->restart.deadline;

		/*
		 * PTRACE_INTERRUPT has no effect if the thread has not entered the restarted system
		 * call yet, so set a new deadline to try again.
		 */
		if (*deadline && *deadline <= now) {
			kt_ptrace(PTRACE_INTERRUPT, (*tracee)->tid, 0, 0);
			*deadline = now + DEADLINE_ROUND_NS;
		}
		if (*deadline)
			next = KT_MIN(next, *deadline);
	}
	if (tracer->more_stops)
		tracer->run->due = now;
	else
		tracer->run->due = next - now < DEADLINE_ROUND_NS ? next : 0;
}

static bool kt_ptracer_must_wait(const struct kt_ptracer *tracer, u64 deadline)
{
	kt_vec_for_each(tracee, &tracer->tracees) {
		if ((*tracee)->needs_release || kt_clock_ns(CLOCK_MONOTONIC) < deadline)
			return true;
	}
	return false;
}

static void kt_ptracer_end(struct kt_ptracer *tracer)
{
	u64 deadline = kt_clock_ns(CLOCK_MONOTONIC) + DETACH_TIMEOUT_NS;

	tracer->ending = true;
	kt_vec_for_each(tracee, &tracer->tracees)
		kt_ptrace(PTRACE_INTERRUPT, (*tracee)->tid, 0, 0);
	while (kt_ptracer_must_wait(tracer, deadline)) {
		poll(&(struct pollfd){ tracer->stops, POLLIN }, 1, tracer->more_stops ? 0 : 100);
		kt_ptracer_take_stops(tracer);
	}
	while (tracer->tracees.count)
		kt_tracee_remove(tracer, tracer->tracees.items[0]);
}

int kt_ptracer_drain(struct kt_run *run, bool last)
{
	struct kt_ptracer *tracer = run->priv;

	kt_ptracer_take_stops(tracer);
	kt_ptracer_keep_deadlines(tracer);
	kt_ptracer_sync(tracer);
	if (tracer->ops->poll)
		tracer->ops->poll(tracer);
	if (!last)
		return 0;
	kt_ptracer_end(tracer);
	tracer->ops->finish(tracer);
	if (tracer->left_out)
		kt_remark(run, "%llu thread%s could not be measured to the end: %s",
			  tracer->left_out, kt_plural(tracer->left_out), tracer->why_left_out);
	return 0;
}

void kt_ptracer_destroy(struct kt_run *run)
{
	struct kt_ptracer *tracer = run->priv;

	if (!tracer)
		return;
	kt_ptracer_end(tracer);
	tracer->ops->destroy(tracer);
	kt_close_pointer(&tracer->stops);
	kt_spaces_destroy(&tracer->spaces);
	kt_path_builder_destroy(&tracer->paths);
	kt_map_destroy(&tracer->by_tid);
	free(tracer->tracees.items);
	free(tracer->why_left_out);
	free(tracer);
}
