// SPDX-License-Identifier: GPL-2.0-only
/* What is done at each stop of a thread. Signals and system calls find it in its own code. */
#include <fcntl.h>
#include <ktracer/pmu.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../compat.h"
#include "../marks.h"
#include "itrace.h"
#include "stacks.h"

/* The kernel's own errors, for a call that it may restart. */
#define ERESTARTSYS 512
#define ERESTART_RESTARTBLOCK 516
#define TRAP_OF_PERF 6

#define FIRST_PROGRESS_NS (2 * NSEC_PER_SEC)
#define LONGEST_PROGRESS_NS (30 * NSEC_PER_SEC)

static bool kt_is_restart(long result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

static void kt_resume(struct kt_traced *thread, enum kt_mode mode, int signal)
{
	kt_allow_traps(thread, mode != KT_NATIVE);
	kt_passes_resume(thread);
	thread->mode = mode;
	thread->tracee->needs_release = mode != KT_NATIVE;
	kt_ptrace(mode == KT_STEPPING ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, thread->tracee->tid, 0,
		  signal);
}

static void kt_arrive(struct kt_traced *thread)
{
	u64 pc = thread->cpu.word[KT_CPU_PC];
	u32 code = kt_find_code(thread, pc);

	if (!kt_stacks_arrive(thread, code))
		kt_calls_arrive(thread, pc, code, thread->cpu.word[KT_CPU_SP]);
}

/* Leaves thread->cpu as the program would have it. The caller writes that back. */
static bool kt_settle(struct kt_traced *thread)
{
	enum kt_mode mode = thread->mode;

	if (!kt_cpu_read(thread))
		return false;
	thread->mode = KT_STOPPED;
	if (mode == KT_CACHED)
		kt_cache_leave(thread);
	if (mode == KT_STEPPING)
		kt_passes_take_all(thread);
	if (mode == KT_STEPPING && thread->cpu.word[KT_CPU_PC] != thread->step.start) {
		kt_calls_run(thread, &thread->step);
		kt_stacks_note_step(thread);
	}
	return true;
}

/* A mark's routine has one instruction that cannot be copied, so that the thread stops there. */
static void kt_note_mark(struct kt_traced *thread, const u8 *code, size_t room)
{
	u32 number = thread->cpu.word[KT_A64_MARK_NUMBER];

	if (!thread->itrace->tracer->marks || !kt_is_mark_stop(code, room))
		return;
	if (!KT_ON_ARM64 &&
	    !kt_peek(thread, thread->cpu.word[KT_CPU_SP] + sizeof(u64), &number, sizeof(number)))
		return;
	if (number >= KTRACE_PMU_OFF)
		kt_calls_switch(thread, number == KTRACE_PMU_ON);
}

/* Returns whether it is a system call. */
static bool kt_prepare_step(struct kt_traced *thread)
{
	u64 pc = thread->cpu.word[KT_CPU_PC];
	u8 code[KT_MAX_INSTRUCTION];
	size_t room = kt_read_memory(&thread->tracee->target, pc, code, sizeof(code));
	struct kt_instruction insn;

	if (!kt_decode(&insn, code, room, pc))
		insn = (struct kt_instruction){};
	kt_arrive(thread);
	kt_passes_take_all(thread);
	kt_note_mark(thread, code, room);
	thread->stacks.sp_before_load = insn.loads_sp ? thread->cpu.word[KT_CPU_SP] : 0;
	thread->step = (struct kt_stretch){ pc,
					    pc,
					    pc + insn.size,
					    .count = 1,
					    .code = thread->calls.last.code,
					    .flow = insn.flow };
	return insn.flow == KT_FLOW_SYSCALL;
}

static void kt_give_up(struct kt_traced *thread, const char *refusal)
{
	if (refusal)
		kt_set_error("thread %d was let go: %s", thread->tracee->tid, refusal);
	kt_ptracer_note_failure(thread->itrace->tracer);
	kt_cpu_write(thread);
	kt_allow_traps(thread, false);
	/* A system call would disarm a restartable sequence. */
	kt_cache_destroy(thread, refusal == thread->refusal && !thread->interrupted);
	kt_ptracer_drop(thread->itrace->tracer, thread->tracee, 0);
}

static void kt_go_on(struct kt_traced *thread)
{
	u64 *word = thread->cpu.word, copy;
	const char *refusal;
	int err;

	/* One that the kernel has set back to a call must stay as it is. */
	if (thread->restarting || (!thread->cache && kt_prepare_step(thread))) {
		kt_resume(thread, KT_NATIVE, 0);
		return;
	}
	refusal = kt_refusal(thread);
	err = refusal || thread->cache ? 0 : kt_cache_create(thread);
	if (refusal || (err && err != -ESRCH))
		kt_give_up(thread, refusal);
	if (refusal || err)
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
	/* The memory may live on, in other threads or in the parent of vfork(). */
	if (word[KT_CPU_NUMBER] == __NR_exit || word[KT_CPU_NUMBER] == __NR_exit_group ||
	    word[KT_CPU_NUMBER] == __NR_execve || word[KT_CPU_NUMBER] == __NR_execveat)
		kt_cache_destroy(thread, true);
	kt_resume(thread, KT_NATIVE, 0);
}

static bool kt_overlaps_code(const struct kt_traced *thread, u64 start, u64 size)
{
	kt_vec_for_each(range, &kt_target_process(&thread->tracee->target)->ranges) {
		if (range->start < start + size && start < range->end)
			return true;
	}
	return false;
}

static void kt_forget_code(const struct kt_traced *thread)
{
	u64 start = thread->args[0], size = thread->args[1];

	if ((thread->number != __NR_munmap && thread->number != __NR_mprotect &&
	     thread->number != __NR_mremap &&
	     (thread->number != __NR_mmap || !(thread->args[3] & MAP_FIXED))) ||
	    !kt_overlaps_code(thread, start, size))
		return;
	kt_vec_for_each(tracee, &thread->itrace->tracer->tracees) {
		struct kt_traced *other = (*tracee)->own;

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

static void kt_enter_call(struct kt_traced *thread, const struct kt_call_info *info)
{
	thread->in_call = true;
	thread->number = (long)info->number;
	memcpy(thread->args, info->args, sizeof(thread->args));
	if (!thread->restarting)
		thread->tracee->restart.began = kt_clock_ns(CLOCK_MONOTONIC);
	if (!thread->restarting && thread->step.flow == KT_FLOW_SYSCALL)
		kt_calls_run(thread, &thread->step);
	thread->restarting = false;
	kt_syscall_begin(thread);
}

/* Returns the call's result, which it replaces if only the tracing has interrupted the call. */
static long kt_mend_result(struct kt_traced *thread)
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

static void kt_leave_call(struct kt_traced *thread)
{
	bool from_signal = thread->number == __NR_rt_sigreturn;
	bool interrupted = (long)thread->cpu.word[KT_CPU_RESULT] == -EINTR;
	long result = kt_mend_result(thread);

	kt_syscall_end(thread);
	kt_forget_code(thread);
	thread->in_call = false;
	thread->restarting = !from_signal && kt_is_restart(result);
	thread->interrupted = !from_signal && interrupted && !thread->restarting;
	thread->stackless |= thread->number == __NR_munmap &&
			     thread->cpu.word[KT_CPU_SP] - thread->args[0] < thread->args[1];
	thread->calls.from_signal = from_signal;
	if (from_signal) {
		thread->calls.last.flow = KT_FLOW_RETURN;
		kt_stacks_leave_handler(thread);
	}
	kt_note_habits(thread);
}

static void kt_note_syscall(struct kt_traced *thread)
{
	struct kt_call_info info = {};

	kt_ptrace(PTRACE_GET_SYSCALL_INFO, thread->tracee->tid, sizeof(info), (unsigned long)&info);
	if (info.op == KT_AT_ENTRY)
		kt_enter_call(thread, &info);
	else
		kt_leave_call(thread);
}

/* Returns the signal, or 0 if it is a trap of ours. */
static int kt_take_signal(struct kt_traced *thread, int signal, bool was_stepping)
{
	pid_t tid = thread->tracee->tid;
	siginfo_t info = {};

	kt_ptrace(PTRACE_GETSIGINFO, tid, 0, (unsigned long)&info);
	if (signal == SIGTRAP && info.si_code > 0 && info.si_code != TRAP_OF_PERF &&
	    !(was_stepping && thread->step.flow == KT_FLOW_TRAP && info.si_code != TRAP_TRACE))
		return 0;
	if ((signal == SIGILL || signal == SIGFPE) && info.si_code > 0 &&
	    kt_cache_holds(thread->cache, (unsigned long)info.si_addr)) {
		info.si_addr = (void *)(unsigned long)thread->cpu.word[KT_CPU_PC];
		kt_ptrace(PTRACE_SETSIGINFO, tid, 0, (unsigned long)&info);
	}
	return signal;
}

/* The interruption stops it again before it has run anything, so at the handler if there is one. */
static void kt_deliver(struct kt_traced *thread, int signal)
{
	kt_cpu_write(thread);
	kt_arrive(thread);
	thread->signal_sp = thread->cpu.word[KT_CPU_SP];
	thread->stacks.signal_pc = thread->cpu.word[KT_CPU_PC];
	thread->interrupted = false;
	if (signal == SIGTRAP && thread->trap_unblocked)
		thread->refusal = "it holds a SIGTRAP back, which tracing would deliver";
	kt_ptrace(PTRACE_INTERRUPT, thread->tracee->tid, 0, 0);
	kt_resume(thread, KT_NATIVE, signal);
}

static void kt_note_handler(struct kt_traced *thread)
{
	u64 back = thread->cpu.word[KT_A64_LR];

	if (thread->signal_sp && thread->signal_sp != thread->cpu.word[KT_CPU_SP]) {
		if (!KT_ON_ARM64)
			kt_peek(thread, thread->cpu.word[KT_CPU_SP], &back, sizeof(back));
		kt_calls_interrupt(thread, back);
		kt_stacks_enter_handler(thread);
		thread->tracee->restart.deadline = 0;
		thread->restarting = false;
	}
	thread->signal_sp = 0;
}

/* What holds for any stop. Returns the signal that it is for, or -1 if the thread has gone. */
static int kt_take_stop(struct kt_traced *thread, int status)
{
	bool was_stepping = thread->mode == KT_STEPPING;
	int event = kt_stop_event(status);

	if (!kt_settle(thread))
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
	struct kt_traced *thread = tracee->own;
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
		kt_go_on(thread);
	}
}

/* For a call that has ended only because we wanted the thread to stop. */
static void kt_repeat_call(struct kt_traced *thread)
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
	struct kt_traced *thread = tracee->own;
	bool exits = kt_stop_event(status) == PTRACE_EVENT_EXIT;

	*signal = kt_take_stop(thread, status);
	if (*signal < 0 || exits) {
		*signal = 0;
		return true;
	}
	if (kt_is_syscall_stop(status) && !thread->in_call && thread->restarting &&
	    !kt_has_signal_due(tracee->tid))
		kt_repeat_call(thread);
	if (!thread->in_call)
		kt_cpu_write(thread);
	/* A trap of ours that is on its way would kill it. */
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
					 !kt_refusal(thread) && !kt_is_group_stop(status));
	return true;
}

static void *kt_trace_begin(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/task/%d/mem", tracee->tid, tracee->tid);
	const struct kt_options *options = tracer->run->options;
	struct kt_traced *thread = kt_alloc(1, sizeof(*thread));

	*thread = (struct kt_traced){ tracer->own, tracee, .number = -1, .stacks.stale = true };
	tracee->target.memory = open(path, O_RDWR | O_CLOEXEC);
	if (tracee->target.memory < 0 || !kt_cpu_read(thread)) {
		kt_set_error("thread %d is no 64-bit one whose memory may be read; run as root",
			     tracee->tid);
		kt_close_pointer(&tracee->target.memory);
		free(thread);
		return NULL;
	}
	thread->restarting = !KT_ON_ARM64 && (long)thread->cpu.word[KT_X86_ORIGINAL_NUMBER] >= 0 &&
			     kt_is_restart((long)thread->cpu.word[KT_CPU_RESULT]);
	tracee->restart.deadline = 0;
	thread->calls.on = !options->function && !options->between_marks;
	tracee->steps.nr_values = KT_RUN_VALUES;
	kt_note_habits(thread);
	return thread;
}

static void kt_trace_end(struct kt_ptracer *tracer, struct kt_tracee *tracee)
{
	struct kt_traced *thread = tracee->own;

	thread->itrace->cut_short += thread->mode == KT_CACHED;
	kt_syscall_end(thread);
	kt_calls_switch(thread, false);
	kt_cache_destroy(thread, false);
	close(tracee->target.memory);
	kt_pass_queue_destroy(&thread->passes);
	free(thread->calls.stack.items);
	free(thread->areas.all.items);
	free(thread);
	tracee->own = NULL;
}

static void kt_trace_finish(struct kt_ptracer *tracer)
{
	const struct kt_options *options = tracer->run->options;
	struct kt_itrace *itrace = tracer->own;

	kt_passes_finish(itrace);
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
	struct kt_itrace *itrace = tracer->own;

	kt_passes_destroy(itrace->passes);
	kt_map_destroy(&itrace->by_place);
	kt_map_destroy(&itrace->children);
	kt_map_destroy(&itrace->local_loads);
	kt_unwinder_destroy(&itrace->unwinder);
	free(itrace->codes.items);
	free(itrace);
}

/* In whole lines, and ever less often, because the program may write to the terminal too. */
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
	struct kt_itrace *itrace = tracer->own;

	kt_passes_poll(itrace);
	kt_show_progress(itrace);
}

int kt_itrace_start(struct kt_run *run)
{
	static const struct kt_tracing method = {
		.begin = kt_trace_begin,
		.stop = kt_trace_stop,
		.release = kt_trace_release,
		.end = kt_trace_end,
		.poll = kt_trace_poll,
		.finish = kt_trace_finish,
		.destroy = kt_trace_destroy,
	};
	struct kt_ptracer *tracer = kt_ptracer_create(run, &method);
	struct kt_itrace *itrace = tracer->own = kt_alloc(1, sizeof(*itrace));

	itrace->tracer = tracer;
	tracer->marks = run->options->between_marks;
	run->capture->profile.run.flags |= tracer->marks || run->options->function ?
						   KT_PROFILE_REGIONS :
						   0;
	return kt_passes_start(itrace) ?: kt_ptracer_attach(tracer);
}
