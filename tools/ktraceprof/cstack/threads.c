// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "ktraceprof/cstack/hits.h"
#include "ktraceprof/cstack/running.h"
#include "ktraceprof/cstack/threads.h"
#include "ktraceprof/unwind/frames.h"
#include "ktraceprof/unwind/java.h"
#include "ktraceprof/cstack/waits.h"
#include "ktraceprof/os/proc.h"

#define FIRST_COPY_BYTES 8192

struct kt_stack_snapshot {
	struct kt_blocked_syscall call;
	struct kt_registers registers;
	bool torn;
	size_t size;
	u8 stack[FIRST_COPY_BYTES];
};

static bool kt_read_line(int fd, char line[KT_LINE_BYTES])
{
	ssize_t size = pread(fd, line, KT_LINE_BYTES - 1, 0);

	line[KT_MAX(size, 0)] = 0;
	return size > 0;
}

/* The nanoseconds for which the scheduler says that the thread has run or waited for a CPU, or 0. */
static u64 kt_time_awake(const struct kt_cstack_thread *thread)
{
	char line[KT_LINE_BYTES], *rest;
	u64 running;

	kt_read_line(thread->schedstat_fd, line);
	running = strtoull(line, &rest, 10);
	return running + strtoull(rest, NULL, 10);
}

int kt_thread_check(pid_t tid)
{
	KT_AUTO_CLOSE int fd = kt_open_proc(tid, "syscall", O_RDONLY);
	char line[KT_LINE_BYTES];

	if (fd >= 0 && kt_read_line(fd, line))
		return 0;
	return kt_fail(
		EPERM,
		"cannot read the threads of process %d: %s; that needs ptrace access: root, or the same user with kernel.yama.ptrace_scope at 0",
		tid, strerror(errno));
}

static void kt_thread_end(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread,
			  int why)
{
	if (why != ESRCH && why != ENOENT) {
		collector->unreadable++;
		collector->unreadable_errno = why;
	}
	thread->state = KT_GONE;
}

static void kt_thread_add(struct kt_cstack_collector *collector, u32 index)
{
	const struct kt_process_table *process_table = &collector->spaces.process_table;
	const struct kt_profiled_thread *profiled = &process_table->threads.items[index];
	struct kt_cstack_thread *known = (void *)(unsigned long)kt_map_get(&collector->by_tid,
									   profiled->tid);
	pid_t pid = (pid_t)process_table->processes.items[profiled->process].pid;
	struct kt_cstack_thread *thread;

	/* The known thread with this TID has called exec, or has exited and its TID was reused. */
	if (known)
		known->state = KT_GONE;
	if (pid == getpid())
		return;
	thread = kt_alloc(1, sizeof(*thread));
	*thread = (struct kt_cstack_thread){ pid,
					     (pid_t)profiled->tid,
					     .thread_index = index,
					     .since = collector->spaces.time,
					     .schedstat_fd = -1,
					     .memory_fd = -1,
					     .event_fd = -1 };
	thread->syscall_fd = kt_open_proc(thread->tid, "syscall", O_RDONLY);
	if (thread->syscall_fd >= 0)
		thread->schedstat_fd = kt_open_proc(thread->tid, "schedstat", O_RDONLY);
	if (thread->schedstat_fd >= 0)
		thread->memory_fd = kt_open_proc(thread->tid, "mem", O_RDONLY);
	if (thread->memory_fd < 0)
		kt_thread_end(collector, thread, errno);
	else
		thread->first_awake_ns = kt_time_awake(thread);
	thread->sampled_awake_ns = thread->first_awake_ns;
	kt_vec_push(&collector->threads, thread);
	*kt_map_at(&collector->by_tid, thread->tid) = (unsigned long)thread;
}

void kt_threads_update(struct kt_cstack_collector *collector)
{
	const struct kt_process_table *process_table = &collector->spaces.process_table;

	for (; collector->nr_known_threads < process_table->threads.count;
	     collector->nr_known_threads++) {
		if (kt_map_get(&process_table->by_tid,
			       process_table->threads.items[collector->nr_known_threads].tid) ==
		    collector->nr_known_threads + 1)
			kt_thread_add(collector, collector->nr_known_threads);
	}
}

void kt_threads_release(struct kt_cstack_collector *collector, bool all)
{
	size_t kept = 0;

	kt_vec_for_each(item, &collector->threads) {
		struct kt_cstack_thread *thread = *item;

		if (!all && thread->state != KT_GONE) {
			collector->threads.items[kept++] = thread;
			continue;
		}
		if (kt_map_get(&collector->by_tid, thread->tid) == (unsigned long)thread)
			*kt_map_at(&collector->by_tid, thread->tid) = 0;
		kt_cancel_stack_request(collector, thread);
		kt_close_pointer(&thread->syscall_fd);
		kt_close_pointer(&thread->schedstat_fd);
		kt_close_pointer(&thread->memory_fd);
		free(thread->snapshot);
		free(thread->pending_holds.items);
		free(thread);
	}
	collector->threads.count = kept;
}

/* Parses "NUMBER ARGUMENT... SP PC". Outside a system call, the line has no arguments. */
static void kt_parse_syscall(char *line, struct kt_blocked_syscall *call,
			     struct kt_registers *registers)
{
	static const u8 on_x86[] = { 5, 4, 1, 10, 8, 9 };

	*call = (struct kt_blocked_syscall){ strtol(line, &line, 10) };
	*registers = (struct kt_registers){};
	for (u32 i = 0; call->number >= 0 && i < KT_SYSCALL_ARGS; i++) {
		call->args[i] = strtoull(line, &line, 16);
		kt_set_register(registers, KT_ON_ARM64 ? i : on_x86[i], call->args[i]);
	}
	kt_set_register(registers, KT_SP, strtoull(line, &line, 16));
	registers->pc = strtoull(line, NULL, 16);
}

/* Hashes the syscall line and the scheduler's statistics, which change whenever the thread runs. */
static u64 kt_signature(const struct kt_cstack_thread *thread, const char *line)
{
	char times[KT_LINE_BYTES];

	kt_read_line(thread->schedstat_fd, times);
	return kt_hash(line, strlen(line)) + 3 * kt_hash(times, strlen(times));
}

static bool kt_has_run(const struct kt_cstack_thread *thread)
{
	char line[KT_LINE_BYTES];

	kt_read_line(thread->syscall_fd, line);
	return kt_signature(thread, line) != thread->signature;
}

void kt_thread_poll(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread)
{
	const struct kt_process_view view = kt_view_of(collector, thread);

	*thread->line = 0;
	/*
	 * If the PID now belongs to a newer process, an exec by another thread has ended this one.
	 */
	if (kt_map_get(&collector->spaces.process_table.by_pid, thread->pid) != view.process + 1)
		thread->state = KT_GONE;
	if (thread->state != KT_GONE && kt_view_process(&view)->ranges.count &&
	    !kt_read_line(thread->syscall_fd, thread->line))
		kt_thread_end(collector, thread, errno);
}

/*
 * The timer interrupt that wakes the collector also ends each sleep that is within its timer slack. So
 * the collector finds a thread that takes short sleeps just awake, more often than chance would.
 *
 * Returns true if the last round found the thread in a wait with a timeout, and its running samples
 * exceed the scheduler's account by more than one standard deviation. The scheduler accounts a wait
 * for a CPU only at its end, so the account is too old for a thread that was running in that round.
 */
static bool kt_has_excess_wakeups(const struct kt_cstack_collector *collector,
				  const struct kt_cstack_thread *thread)
{
	u64 interval = kt_tables(collector)->run.interval, awake, excess;

	if (thread->state != KT_ASLEEP || thread->was_running || !thread->wait.timed)
		return false;
	awake = kt_time_awake(thread);
	if (!awake || thread->sampled_awake_ns <= awake)
		return false;
	excess = (thread->sampled_awake_ns - awake) / interval;
	return excess * excess > (awake - thread->first_awake_ns) / interval;
}

void kt_thread_snapshot(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread)
{
	const struct kt_process_view view = kt_view_of(collector, thread);
	char *line = thread->line;
	struct kt_stack_snapshot *snapshot;
	u64 signature;
	bool running, is_excess;

	if (!*line)
		return;
	running = !strcmp(line, "running\n");
	signature = running ? 0 : kt_signature(thread, line);
	if (!running && thread->state == KT_ASLEEP && signature == thread->signature)
		return;
	thread->ran_in = collector->round;
	is_excess = running && kt_has_excess_wakeups(collector, thread);
	thread->signature = signature;
	thread->was_running = running;
	/* The thread keeps its state, so this sample goes to the wait that has just ended. */
	if (is_excess)
		return;
	thread->state = running ? KT_RUNNING : KT_STATE_UNKNOWN;
	if (running)
		return;
	snapshot = thread->snapshot = kt_check_alloc(malloc(sizeof(*snapshot)));
	kt_parse_syscall(line, &snapshot->call, &snapshot->registers);
	snapshot->size = kt_remote_read(&view.memory, snapshot->registers.value[KT_SP],
					snapshot->stack, sizeof(snapshot->stack));
	snapshot->torn = kt_has_run(thread);
	/* Invalidate the signature, so that the next sampling round copies the stack again. */
	if (snapshot->torn)
		thread->signature++;
}

static void kt_thread_unwind(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread,
			     const struct kt_stack_snapshot *snapshot)
{
	struct kt_stack *stack = &collector->stack;
	u32 frame;

	stack->view = kt_view_of(collector, thread);
	stack->registers = snapshot->registers;
	stack->copy = (struct kt_stack_copy){ snapshot->stack, 0, sizeof(snapshot->stack) };
	stack->size = snapshot->size;
	stack->torn = snapshot->torn;
	kt_unwind(&collector->unwinder, stack, collector->run->options->depth);
	kt_drop_unsure_java_frames(&collector->unwinder, stack);
	stack->copy.ring = NULL;
	if (stack->copied < stack->count && !kt_has_run(thread))
		stack->copied = stack->count;
	thread->wait = kt_recognise_wait(collector, &snapshot->call);
	frame = kt_add_stack(&collector->paths, stack, 0);
	if (collector->options->kernel_stack)
		frame = kt_sleeping_kernel_frames(collector, frame, thread->tid);
	thread->hit = kt_thread_hit(collector, thread, frame, &thread->wait, KT_HIT_BLOCKED);
	thread->state = KT_ASLEEP;
}

void kt_thread_count(struct kt_cstack_collector *collector, struct kt_cstack_thread *thread,
		     u64 weight)
{
	/*
	 * A thread that has exited has no user stack, and neither has one that runs only in the
	 * kernel.
	 */
	if (thread->snapshot && thread->snapshot->size && thread->state != KT_GONE)
		kt_thread_unwind(collector, thread, thread->snapshot);
	free(thread->snapshot);
	thread->snapshot = NULL;
	if (thread->state == KT_ASLEEP)
		kt_count_hit(collector, thread->hit, weight);
	if (thread->state == KT_RUNNING) {
		thread->pending_samples += weight;
		thread->sampled_awake_ns += weight * kt_tables(collector)->run.interval;
	}
}
