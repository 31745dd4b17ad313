// SPDX-License-Identifier: GPL-2.0-only
/* The threads that are watched, and a look at one through /proc. */
#include <fcntl.h>
#include <unistd.h>

#include "stacker.h"

#define FIRST_COPY_BYTES 8192

struct kt_glimpse {
	struct kt_syscall call;
	struct kt_registers registers;
	bool torn;
	size_t size;
	u8 stack[FIRST_COPY_BYTES];
};

static int kt_open_proc(pid_t tid, const char *name)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/task/%d/%s", tid, tid, name);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool kt_read_line(int fd, char line[KT_LINE_BYTES])
{
	ssize_t size = pread(fd, line, KT_LINE_BYTES - 1, 0);

	line[KT_MAX(size, 0)] = 0;
	return size > 0;
}

int kt_thread_check(pid_t tid)
{
	KT_AUTO_CLOSE int fd = kt_open_proc(tid, "syscall");
	char line[KT_LINE_BYTES];

	if (fd >= 0 && kt_read_line(fd, line))
		return 0;
	return kt_fail(
		EPERM,
		"cannot read the threads of process %d: %s; that takes what a debugger needs: root, or the same user with kernel.yama.ptrace_scope at 0",
		tid, strerror(errno));
}

static void kt_thread_end(struct kt_stacker *stacker, struct kt_watched *thread, int why)
{
	if (why != ESRCH && why != ENOENT) {
		stacker->unwatched++;
		stacker->why_unwatched = why;
	}
	thread->state = KT_GONE;
}

static void kt_thread_add(struct kt_stacker *stacker, u32 index)
{
	const struct kt_history *history = &stacker->scene.history;
	const struct kt_worker *worker = &history->workers.items[index];
	struct kt_watched *known = (void *)(unsigned long)kt_map_get(&stacker->by_tid, worker->tid);
	pid_t pid = (pid_t)history->processes.items[worker->process].pid;
	struct kt_watched *thread;

	/* It has made an exec, or its number has gone to another. */
	if (known)
		known->state = KT_GONE;
	if (pid == getpid())
		return;
	thread = kt_alloc(1, sizeof(*thread));
	*thread = (struct kt_watched){ pid,
				       (pid_t)worker->tid,
				       .worker = index,
				       .since = stacker->scene.time,
				       .schedstat_fd = -1,
				       .memory_fd = -1,
				       .event_fd = -1 };
	thread->syscall_fd = kt_open_proc(thread->tid, "syscall");
	if (thread->syscall_fd >= 0)
		thread->schedstat_fd = kt_open_proc(thread->tid, "schedstat");
	if (thread->schedstat_fd >= 0)
		thread->memory_fd = kt_open_proc(thread->tid, "mem");
	if (thread->memory_fd < 0)
		kt_thread_end(stacker, thread, errno);
	kt_vec_push(&stacker->threads, thread);
	*kt_map_at(&stacker->by_tid, thread->tid) = (unsigned long)thread;
}

void kt_threads_update(struct kt_stacker *stacker)
{
	const struct kt_history *history = &stacker->scene.history;

	for (; stacker->nr_workers < history->workers.count; stacker->nr_workers++) {
		if (kt_map_get(&history->by_tid, history->workers.items[stacker->nr_workers].tid) ==
		    stacker->nr_workers + 1)
			kt_thread_add(stacker, stacker->nr_workers);
	}
}

void kt_threads_forget(struct kt_stacker *stacker, bool all)
{
	size_t kept = 0;

	kt_vec_for_each(item, &stacker->threads) {
		struct kt_watched *thread = *item;

		if (!all && thread->state != KT_GONE) {
			stacker->threads.items[kept++] = thread;
			continue;
		}
		if (kt_map_get(&stacker->by_tid, thread->tid) == (unsigned long)thread)
			*kt_map_at(&stacker->by_tid, thread->tid) = 0;
		kt_tick_close(stacker, thread);
		kt_close_pointer(&thread->syscall_fd);
		kt_close_pointer(&thread->schedstat_fd);
		kt_close_pointer(&thread->memory_fd);
		free(thread->glimpse);
		free(thread->owed_holds.items);
		free(thread);
	}
	stacker->threads.count = kept;
}

/* "NUMBER ARGUMENT... SP PC", without arguments outside a system call. */
static void kt_parse_syscall(char *line, struct kt_syscall *call, struct kt_registers *registers)
{
	static const u8 on_x86[] = { 5, 4, 1, 10, 8, 9 };

	*call = (struct kt_syscall){ strtol(line, &line, 10) };
	*registers = (struct kt_registers){};
	for (u32 i = 0; call->number >= 0 && i < KT_SYSCALL_ARGS; i++) {
		call->args[i] = strtoull(line, &line, 16);
		kt_set_register(registers, KT_ON_ARM64 ? i : on_x86[i], call->args[i]);
	}
	kt_set_register(registers, KT_SP, strtoull(line, &line, 16));
	registers->pc = strtoull(line, NULL, 16);
}

/* It changes whenever the thread has run. */
static u64 kt_signature(const struct kt_watched *thread, const char *line)
{
	char times[KT_LINE_BYTES];

	kt_read_line(thread->schedstat_fd, times);
	return kt_hash(line, strlen(line)) + 3 * kt_hash(times, strlen(times));
}

static bool kt_has_moved(const struct kt_watched *thread)
{
	char line[KT_LINE_BYTES];

	kt_read_line(thread->syscall_fd, line);
	return kt_signature(thread, line) != thread->signature;
}

void kt_thread_poll(struct kt_stacker *stacker, struct kt_watched *thread)
{
	const struct kt_target target = kt_target_of(stacker, thread);

	*thread->line = 0;
	/* Another thread's exec has ended it. */
	if (kt_map_get(&stacker->scene.history.by_pid, thread->pid) != target.process + 1)
		thread->state = KT_GONE;
	if (thread->state != KT_GONE && kt_target_process(&target)->ranges.count &&
	    !kt_read_line(thread->syscall_fd, thread->line))
		kt_thread_end(stacker, thread, errno);
}

void kt_thread_glimpse(struct kt_stacker *stacker, struct kt_watched *thread)
{
	const struct kt_target target = kt_target_of(stacker, thread);
	char *line = thread->line;
	struct kt_glimpse *glimpse;
	u64 signature;
	bool running;

	if (!*line)
		return;
	running = !strcmp(line, "running\n");
	signature = running ? 0 : kt_signature(thread, line);
	if (thread->state == KT_ASLEEP && signature == thread->signature)
		return;
	thread->signature = signature;
	thread->ran_in = stacker->round;
	thread->state = running ? KT_RUNNING : KT_UNSETTLED;
	if (running)
		return;
	glimpse = thread->glimpse = kt_check_alloc(malloc(sizeof(*glimpse)));
	kt_parse_syscall(line, &glimpse->call, &glimpse->registers);
	glimpse->size = kt_read_memory(&target, glimpse->registers.value[KT_SP], glimpse->stack,
				       sizeof(glimpse->stack));
	glimpse->torn = kt_has_moved(thread);
	thread->signature += glimpse->torn;
}

static void kt_thread_unwind(struct kt_stacker *stacker, struct kt_watched *thread,
			     const struct kt_glimpse *glimpse)
{
	struct kt_stack *stack = &stacker->stack;
	u32 frame;

	stack->target = kt_target_of(stacker, thread);
	stack->registers = glimpse->registers;
	stack->copy = (struct kt_stack_copy){ glimpse->stack, 0, sizeof(glimpse->stack) };
	stack->size = glimpse->size;
	stack->torn = glimpse->torn;
	kt_unwind(&stacker->unwinder, stack, stacker->run->options->depth);
	stack->copy.ring = NULL;
	if (stack->copied < stack->count && !kt_has_moved(thread))
		stack->copied = stack->count;
	thread->wait = kt_recognise_wait(stacker, &glimpse->call);
	frame = kt_stack_frames(stacker);
	if (stacker->run->options->kernel_stack)
		frame = kt_sleeping_kernel_frames(stacker, frame, thread->tid);
	thread->hit = kt_thread_hit(stacker, thread, frame, &thread->wait, KT_HIT_BLOCKED);
	thread->state = KT_ASLEEP;
}

void kt_thread_count(struct kt_stacker *stacker, struct kt_watched *thread, u64 weight)
{
	/* One that has ended, or works only for the kernel, has no stack. */
	if (thread->glimpse && thread->glimpse->size && thread->state != KT_GONE)
		kt_thread_unwind(stacker, thread, thread->glimpse);
	free(thread->glimpse);
	thread->glimpse = NULL;
	if (thread->state == KT_ASLEEP)
		kt_count_hit(stacker, thread->hit, weight);
	if (thread->state == KT_RUNNING)
		thread->owed += weight;
}
