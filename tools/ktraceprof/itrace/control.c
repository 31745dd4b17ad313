// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <ktracer/pmu.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktraceprof/collect/marks.h"
#include "ktraceprof/itrace/cache.h"
#include "ktraceprof/itrace/calls.h"
#include "ktraceprof/itrace/control.h"
#include "ktraceprof/itrace/kernel_entries.h"
#include "ktraceprof/itrace/limits.h"
#include "ktraceprof/itrace/stacks.h"
#include "ktraceprof/itrace/tracee.h"
#include "ktraceprof/os/compat.h"

/* The kernel's own errors, for a system call that it may restart. */
#define ERESTARTSYS 512
#define ERESTART_RESTARTBLOCK 516
#define TRAP_OF_PERF 6

#define FIRST_PROGRESS_NS (2 * NSEC_PER_SEC)
#define LONGEST_PROGRESS_NS (30 * NSEC_PER_SEC)

static bool kt_is_restart(long result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

static void kt_resume(struct kt_traced_thread *thread, enum kt_mode mode, int signal)
{
	kt_allow_traps(thread, mode != KT_NATIVE);
	kt_entries_resume(thread);
	thread->mode = mode;
	thread->tracee->needs_release = mode != KT_NATIVE;
	kt_ptrace(mode == KT_STEPPING ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, thread->tracee->tid, 0,
		  signal);
}

static void kt_arrive(struct kt_traced_thread *thread)
{
	u64 pc = thread->cpu.word[KT_CPU_PC];
	u32 code = kt_find_traced_func(thread, pc);

	if (!kt_stacks_arrive(thread, code))
		kt_calls_arrive(thread, pc, code, thread->cpu.word[KT_CPU_SP]);
}

/*
 * Counts what the thread has run, and sets thread->cpu to the state of the original code. The
 * caller must write those registers back. Returns false if the thread has gone.
 */
static bool kt_sync_thread(struct kt_traced_thread *thread)
{
	enum kt_mode mode = thread->mode;

	if (!kt_cpu_read(thread))
		return false;
	thread->mode = KT_STOPPED;
	if (mode == KT_CACHED)
		kt_cache_leave(thread);
	if (mode == KT_STEPPING)
		kt_attach_all_entries(thread);
	if (mode == KT_STEPPING && thread->cpu.word[KT_CPU_PC] != thread->stepped.start) {
		kt_calls_run(thread, &thread->stepped);
		kt_stacks_note_step(thread);
	}
	return true;
}

/*
 * If @code is the stop in the routine of a <ktracer/pmu.h> mark, handles an ENABLE or DISABLE mark.
 * That instruction cannot be relocated, so the thread always stops there.
 */
static void kt_note_mark(struct kt_traced_thread *thread, const u8 *code, size_t available)
{
	u32 number = thread->cpu.word[KT_A64_MARK_NUMBER];

	if (!thread->itrace->options->between_marks || !kt_is_mark_stop(code, available))
		return;
	if (!KT_ON_ARM64 &&
	    !kt_remote_peek(&thread->tracee->view.memory, thread->cpu.word[KT_CPU_SP] + sizeof(u64),
			    &number, sizeof(number)))
		return;
	if (number >= KTRACE_PMU_OFF)
		kt_calls_switch(thread, number == KTRACE_PMU_ON);
}

/*
 * Prepares to run the next instruction in place. Returns whether that instruction is a system call.
 */
static bool kt_prepare_step(struct kt_traced_thread *thread)
{
	u64 pc = thread->cpu.word[KT_CPU_PC];
	u8 code[KT_MAX_INSTRUCTION];
	size_t available = kt_remote_read(&thread->tracee->view.memory, pc, code, sizeof(code));
	struct kt_instruction insn;

	if (!kt_decode(&insn, code, available, pc))
		insn = (struct kt_instruction){};
	kt_arrive(thread);
	kt_attach_all_entries(thread);
	kt_note_mark(thread, code, available);
	thread->stacks.sp_before_load = insn.loads_sp ? thread->cpu.word[KT_CPU_SP] : 0;
	thread->stepped = (struct kt_insn_run){ pc,
						pc,
						pc + insn.size,
						.count = 1,
						.func = thread->calls.last.func,
						.flow = insn.flow };
	return insn.flow == KT_FLOW_SYSCALL;
}

static void kt_abandon_thread(struct kt_traced_thread *thread, const char *untraceable)
{
	if (untraceable)
		kt_set_error("thread %d was let go: %s", thread->tracee->tid, untraceable);
	kt_ptracer_note_failure(thread->itrace->tracer);
	kt_cpu_write(thread);
	kt_allow_traps(thread, false);
	/*
	 * The cache stays mapped during a restartable sequence, as injecting munmap() would clear
	 * rseq_cs.
	 */
	kt_cache_destroy(thread, untraceable == thread->untraceable && !thread->interrupted);
	kt_ptracer_drop(thread->itrace->tracer, thread->tracee, 0);
}

static void kt_continue(struct kt_traced_thread *thread)
{
	u64 *word = thread->cpu.word, copy;
	const char *untraceable;
	int err;

	/* If the kernel may restart a system call, the thread's registers must stay as they are. */
	if (thread->restarting || (!thread->cache && kt_prepare_step(thread))) {
		kt_resume(thread, KT_NATIVE, 0);
		return;
	}
	untraceable = kt_untraceable_reason(thread);
	err = untraceable || thread->cache ? 0 : kt_cache_create(thread);
	if (untraceable || (err && err != -ESRCH))
		kt_abandon_thread(thread, untraceable);
	if (untraceable || err)
		return;
	if (thread->stacks.stale)
		kt_arrive(thread);
	copy = thread->stacks.steps_left ? 0 : kt_cache_enter(thread);
	word[KT_CPU_PC] = copy ?: word[KT_CPU_PC];
	kt_cpu_write(thread);
	if (copy || !kt_prepare_step(thread)) {
		kt_resume(thread, copy ? KT_CACHED : KT_STEPPING, 0);
		return;
	}
	/*
	 * Unmap the cache before exit or exec, as other threads or a vfork() parent may keep the
	 * address space.
	 */
	if (word[KT_CPU_NUMBER] == __NR_exit || word[KT_CPU_NUMBER] == __NR_exit_group ||
	    word[KT_CPU_NUMBER] == __NR_execve || word[KT_CPU_NUMBER] == __NR_execveat)
		kt_cache_destroy(thread, true);
	kt_resume(thread, KT_NATIVE, 0);
}

static bool kt_overlaps_code(const struct kt_traced_thread *thread, u64 start, u64 size)
{
	kt_vec_for_each(range, &kt_view_process(&thread->tracee->view)->ranges) {
		if (range->start < start + size && start < range->end)
			return true;
	}
	return false;
}

/* After a system call that may have changed code, flushes each code cache that has a copy of it. */
static void kt_forget_code(const struct kt_traced_thread *thread)
{
	u64 start = thread->args[0], size = thread->args[1];

	if ((thread->number != __NR_munmap && thread->number != __NR_mprotect &&
	     thread->number != __NR_mremap &&
	     (thread->number != __NR_mmap || !(thread->args[3] & MAP_FIXED))) ||
	    !kt_overlaps_code(thread, start, size))
		return;
	kt_vec_for_each(tracee, &thread->itrace->tracer->tracees) {
		struct kt_traced_thread *other = (*tracee)->priv;

		if (!other || (*tracee)->pid != thread->tracee->pid)
			continue;
		other->areas.all.count = 0;
		if (!kt_cache_has_copied(other->cache, start, size))
			continue;
		other->stale = true;
		if (other->mode == KT_CACHED)
			kt_ptrace(PTRACE_INTERRUPT, (*tracee)->tid, 0, 0);
	}
}

static void kt_enter_call(struct kt_traced_thread *thread, const struct kt_syscall_info *info)
{
	thread->in_call = true;
	thread->number = (long)info->number;
	memcpy(thread->args, info->args, sizeof(thread->args));
	if (!thread->restarting)
		thread->tracee->restart.began = kt_clock_ns(CLOCK_MONOTONIC);
	if (!thread->restarting && thread->stepped.flow == KT_FLOW_SYSCALL)
		kt_calls_run(thread, &thread->stepped);
	thread->restarting = false;
	kt_syscall_begin(thread);
}

/*
 * Returns the system call's result. An EINTR that only the tracing has caused is first replaced, so
 * that the system call restarts or times out.
 */
static long kt_fix_up_result(struct kt_traced_thread *thread)
{
	struct kt_restart *restart = &thread->tracee->restart;
	u64 *result = &thread->cpu.word[KT_CPU_RESULT];

	restart->deadline = 0;
	if ((long)*result != -EINTR || thread->number == __NR_rt_sigreturn)
		return (long)*result;
	restart->call.number = thread->number;
	memcpy(restart->call.args, thread->args, sizeof(thread->args));
	*result = kt_restart_result(restart, thread->tracee->tid);
	kt_cpu_write(thread);
	return (long)*result;
}

static void kt_leave_call(struct kt_traced_thread *thread)
{
	bool from_signal = thread->number == __NR_rt_sigreturn;
	bool interrupted = (long)thread->cpu.word[KT_CPU_RESULT] == -EINTR;
	long result = kt_fix_up_result(thread);

	kt_syscall_end(thread);
	kt_forget_code(thread);
	thread->in_call = false;
	thread->restarting = !from_signal && kt_is_restart(result);
	thread->interrupted = !from_signal && interrupted && !thread->restarting;
	if (thread->number == __NR_munmap &&
	    thread->cpu.word[KT_CPU_SP] - thread->args[0] < thread->args[1])
		thread->stackless = true;
	thread->calls.from_signal = from_signal;
	if (from_signal) {
		thread->calls.last.flow = KT_FLOW_RETURN;
		kt_stacks_leave_handler(thread);
	}
	kt_note_tracee_state(thread);
}

static void kt_note_syscall(struct kt_traced_thread *thread)
{
	struct kt_syscall_info info = {};

	kt_ptrace(PTRACE_GET_SYSCALL_INFO, thread->tracee->tid, sizeof(info), (unsigned long)&info);
	if (info.op == KT_AT_ENTRY)
		kt_enter_call(thread, &info);
	else
		kt_leave_call(thread);
}

/*
 * Returns the signal to deliver, or 0 for a SIGTRAP from the cache's breakpoints or a single step.
 */
static int kt_take_signal(struct kt_traced_thread *thread, int signal, bool was_stepping)
{
	pid_t tid = thread->tracee->tid;
	siginfo_t info = {};

	kt_ptrace(PTRACE_GETSIGINFO, tid, 0, (unsigned long)&info);
	if (signal == SIGTRAP && info.si_code > 0 && info.si_code != TRAP_OF_PERF &&
	    !(was_stepping && thread->stepped.flow == KT_FLOW_TRAP && info.si_code != TRAP_TRACE))
		return 0;
	if ((signal == SIGILL || signal == SIGFPE) && info.si_code > 0 &&
	    kt_cache_holds(thread->cache, (unsigned long)info.si_addr)) {
		info.si_addr = (void *)(unsigned long)thread->cpu.word[KT_CPU_PC];
		kt_ptrace(PTRACE_SETSIGINFO, tid, 0, (unsigned long)&info);
	}
	return signal;
}

/*
 * Delivers @signal. PTRACE_INTERRUPT stops the thread again before its next instruction, which is
 * the first of the handler if there is one.
 */
static void kt_deliver(struct kt_traced_thread *thread, int signal)
{
	kt_cpu_write(thread);
	kt_arrive(thread);
	thread->signal_sp = thread->cpu.word[KT_CPU_SP];
	thread->stacks.signal_pc = thread->cpu.word[KT_CPU_PC];
	thread->interrupted = false;
	if (signal == SIGTRAP && thread->trap_unblocked)
		thread->untraceable = "it holds a SIGTRAP back, which tracing would deliver";
	kt_ptrace(PTRACE_INTERRUPT, thread->tracee->tid, 0, 0);
	kt_resume(thread, KT_NATIVE, signal);
}

static void kt_note_handler(struct kt_traced_thread *thread)
{
	u64 return_addr = thread->cpu.word[KT_A64_LR];

	if (thread->signal_sp && thread->signal_sp != thread->cpu.word[KT_CPU_SP]) {
		if (!KT_ON_ARM64)
			kt_remote_peek(&thread->tracee->view.memory, thread->cpu.word[KT_CPU_SP],
				       &return_addr, sizeof(return_addr));
		kt_calls_interrupt(thread, return_addr);
		kt_stacks_enter_handler(thread);
		thread->tracee->restart.deadline = 0;
		thread->restarting = false;
	}
	thread->signal_sp = 0;
}

/*
 * Does the work common to all stops. Returns the signal to deliver, 0 for none, or -1 if the thread
 * has gone.
 */
static int kt_take_stop(struct kt_traced_thread *thread, int status)
{
	bool was_stepping = thread->mode == KT_STEPPING;
	int event = kt_stop_event(status);

	if (!kt_sync_thread(thread))
		return -1;
	kt_note_handler(thread);
	if (kt_is_syscall_stop(status))
		kt_note_syscall(thread);
	else if (event)
		thread->in_call = event <= PTRACE_EVENT_EXEC;
	else
		return kt_take_signal(thread, WSTOPSIG(status), was_stepping);
	return 0;
}

static void kt_trace_stop(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status)
{
	struct kt_traced_thread *thread = tracee->priv;
	int signal = kt_take_stop(thread, status);

	if (signal < 0)
		return;
	if (signal) {
		kt_deliver(thread, signal);
	} else if (thread->in_call) {
		kt_resume(thread, KT_NATIVE, 0);
	} else if (kt_is_group_stop(status)) {
		kt_cpu_write(thread);
		kt_ptrace(PTRACE_LISTEN, tracee->tid, 0, 0);
	} else {
		kt_continue(thread);
	}
}

/* Rewinds the thread to repeat a system call that only the tracer's own interrupt has ended. */
static void kt_repeat_call(struct kt_traced_thread *thread)
{
	u64 *word = thread->cpu.word;
	bool resumes = (long)word[KT_CPU_RESULT] == -ERESTART_RESTARTBLOCK;

	word[KT_CPU_PC] -= KT_SYSCALL_BYTES;
	word[KT_CPU_RESULT] = thread->args[0];
	word[KT_CPU_NUMBER] = resumes ? __NR_restart_syscall : thread->number;
	thread->restarting = thread->interrupted = false;
}

static bool kt_trace_release(struct kt_ptracer *tracer, struct kt_tracee *tracee, int status,
			     int *signal)
{
	struct kt_traced_thread *thread = tracee->priv;
	bool exits = kt_stop_event(status) == PTRACE_EVENT_EXIT;

	*signal = kt_take_stop(thread, status);
	if (*signal < 0 || exits) {
		*signal = 0;
		return true;
	}
	if (kt_is_syscall_stop(status) && !thread->in_call && thread->restarting &&
	    !kt_has_deliverable_signal(tracee->tid))
		kt_repeat_call(thread);
	if (!thread->in_call)
		kt_cpu_write(thread);
	/*
	 * After the detach, a pending SIGTRAP from tracing would kill the process, so consume it
	 * first.
	 */
	if (!*signal && !thread->in_call && kt_has_trap_pending(thread)) {
		kt_ptrace(PTRACE_SYSCALL, tracee->tid, 0, 0);
		return false;
	}
	kt_allow_traps(thread, false);
	tracee->needs_release = false;
	if (thread->in_call && thread->cache) {
		kt_ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
		kt_resume(thread, KT_NATIVE, 0);
		return false;
	}
	kt_cache_destroy(thread, !*signal && !thread->restarting && !thread->interrupted &&
					 !kt_untraceable_reason(thread) &&
					 !kt_is_group_stop(status));
	return true;
}

static void *kt_trace_begin(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	const struct kt_itrace_options *options = tracer->run->options->priv;
	struct kt_traced_thread *thread = kt_alloc(1, sizeof(*thread));

	*thread = (struct kt_traced_thread){ tracer->priv, tracee, .number = -1,
					     .stacks.stale = true };
	tracee->view.memory.fd = kt_open_proc(tracee->tid, "mem", O_RDWR);
	if (tracee->view.memory.fd < 0 || !kt_cpu_read(thread)) {
		kt_set_error(
			"thread %d is not a 64-bit thread, or its memory cannot be accessed; run as root",
			tracee->tid);
		kt_close_pointer(&tracee->view.memory.fd);
		free(thread);
		return NULL;
	}
	thread->restarting = !KT_ON_ARM64 && (long)thread->cpu.word[KT_X86_ORIGINAL_NUMBER] >= 0 &&
			     kt_is_restart((long)thread->cpu.word[KT_CPU_RESULT]);
	tracee->restart.deadline = 0;
	thread->calls.on = !options->function && !options->between_marks;
	tracee->steps.nr_values = KT_RUN_VALUES;
	kt_note_tracee_state(thread);
	return thread;
}

static void kt_trace_end(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	struct kt_traced_thread *thread = tracee->priv;

	if (thread->mode == KT_CACHED)
		thread->itrace->cut_short++;
	kt_syscall_end(thread);
	kt_calls_switch(thread, false);
	kt_cache_destroy(thread, false);
	close(tracee->view.memory.fd);
	kt_entry_queue_destroy(&thread->entries);
	free(thread->calls.stack.items);
	free(thread->areas.all.items);
	free(thread);
	tracee->priv = NULL;
}

static void kt_trace_finish(struct kt_ptracer *tracer)
{
	const struct kt_itrace_options *options = tracer->run->options->priv;
	struct kt_itrace *itrace = tracer->priv;

	kt_kernel_tracer_finish(itrace);
	if (itrace->indirect)
		kt_remark(
			tracer->run,
			"%s only picks a variant for this processor; find that in a whole trace, and name it",
			options->function);
	else if (options->function && !itrace->has_begun)
		kt_remark(tracer->run,
			  "No function %s was called; check with nm, as it may have been inlined",
			  options->function);
	if (options->between_marks && !itrace->has_begun)
		kt_remark(
			tracer->run,
			"No region began; include <ktracer/pmu.h>, and write KTRACE_PMU_ENABLE()");
	if (itrace->cut_short)
		kt_remark(tracer->run,
			  "%llu thread%s killed at once, and may lack the last 4,096 blocks",
			  itrace->cut_short, itrace->cut_short == 1 ? " was" : "s were");
}

static void kt_trace_destroy(struct kt_ptracer *tracer)
{
	struct kt_itrace *itrace = tracer->priv;

	kt_kernel_tracer_destroy(itrace->kernel);
	kt_map_destroy(&itrace->by_place);
	kt_map_destroy(&itrace->children);
	kt_map_destroy(&itrace->local_loads);
	kt_unwinder_destroy(&itrace->unwinder);
	free(itrace->funcs.items);
	free(itrace);
}

/*
 * Progress is printed in whole lines at growing intervals, because the program shares the terminal.
 */
static void kt_show_progress(struct kt_itrace *itrace)
{
	u64 elapsed = kt_clock_ns(CLOCK_MONOTONIC) - itrace->tracer->run->start_ns;

	if (elapsed < KT_MAX(itrace->next_progress, FIRST_PROGRESS_NS))
		return;
	itrace->next_progress = elapsed + KT_MIN(elapsed, LONGEST_PROGRESS_NS);
	if (isatty(STDERR_FILENO))
		kt_info("%llu instructions traced in %llu s; Ctrl-C ends the run and reports",
			itrace->instructions, elapsed / NSEC_PER_SEC);
}

static void kt_trace_poll(struct kt_ptracer *tracer)
{
	struct kt_itrace *itrace = tracer->priv;

	kt_kernel_tracer_poll(itrace);
	kt_show_progress(itrace);
}

int kt_itrace_start(struct kt_run *run)
{
	static const struct kt_ptracer_ops ops = {
		.begin = kt_trace_begin,
		.stop = kt_trace_stop,
		.release = kt_trace_release,
		.end = kt_trace_end,
		.poll = kt_trace_poll,
		.finish = kt_trace_finish,
		.destroy = kt_trace_destroy,
	};
	struct kt_ptracer *tracer = kt_ptracer_create(run, &ops);
	struct kt_itrace *itrace = tracer->priv = kt_alloc(1, sizeof(*itrace));

	itrace->tracer = tracer;
	itrace->options = run->options->priv;
	if (itrace->options->between_marks || itrace->options->function)
		run->capture->profile.run.flags |= KT_PROFILE_REGIONS;
	kt_kernel_tracer_start(itrace);
	return kt_ptracer_attach(tracer);
}
