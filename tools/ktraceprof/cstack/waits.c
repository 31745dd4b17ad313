// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include "base/syscalls.h"
#include "ktraceprof/cstack/locks.h"
#include "ktraceprof/cstack/waits.h"
#include "ktraceprof/os/proc.h"

/* arm64 lacks these three system calls, and has only their successors. */
#ifndef __NR_poll
#define __NR_poll __NR_ppoll
#define __NR_select __NR_pselect6
#define __NR_epoll_wait __NR_epoll_pwait
#endif

#define IS_AMONG(number, ...)                              \
	kt_is_among(number, (const long[]){ __VA_ARGS__ }, \
		    sizeof((const long[]){ __VA_ARGS__ }) / sizeof(long))

static bool kt_is_among(long number, const long *all, size_t count)
{
	while (count--) {
		if (all[count] == number)
			return true;
	}
	return false;
}

static u32 kt_primitive_of(struct kt_cstack_collector *collector, u32 type, u64 value, u32 symbol)
{
	return kt_add_primitive(&collector->paths,
				(struct kt_primitive){
					.value = value,
					.symbol = symbol,
					.pid = kt_view_process(&collector->stack.view)->pid,
					.type = type,
				});
}

u32 kt_primitive_at(struct kt_cstack_collector *collector, u32 type, u64 addr, u32 flags)
{
	const struct kt_process_view *view = &collector->stack.view;
	const u64 key = kt_key((u64)view->process << 32 | type, kt_view_process(view)->ranges.count,
			       addr);
	struct kt_primitive primitive = { addr, .pid = kt_view_process(view)->pid, .type = type,
					  .flags = flags | KT_PRIMITIVE_ADDRESS };
	u32 id = kt_map_get(&collector->primitives, key);

	if (id)
		return id;
	primitive.symbol = kt_add_text(&collector->paths,
				       kt_locate_variable(view, addr, &primitive.offset));
	id = kt_add_primitive(&collector->paths, primitive);
	if (id)
		*kt_map_at(&collector->primitives, key) = id;
	return id;
}

/* AT_STATX_DONT_SYNC avoids a request to a network or FUSE server, which may be what is hanging. */
static u32 kt_descriptor(struct kt_cstack_collector *collector, int fd)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/fd/%d", collector->stack.view.memory.tid, fd);
	struct statx status;
	u32 type = KT_ON_FILE;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		return 0;
	if (S_ISFIFO(status.stx_mode))
		type = KT_ON_PIPE;
	else if (S_ISSOCK(status.stx_mode))
		type = KT_ON_SOCKET;
	else if (S_ISCHR(status.stx_mode))
		type = KT_ON_CHARACTER_DEVICE;
	else if (S_ISBLK(status.stx_mode))
		type = KT_ON_BLOCK_DEVICE;
	return kt_primitive_of(collector, type, fd, 0);
}

/*
 * Returns the primitive of a system call, or 0. poll() and select() on no descriptors just sleep.
 */
static u32 kt_waited_on(struct kt_cstack_collector *collector, long number, const u64 *args)
{
	if (IS_AMONG(number, __NR_read, __NR_write, __NR_readv, __NR_writev, __NR_pread64,
		     __NR_pwrite64, __NR_preadv, __NR_pwritev, __NR_preadv2, __NR_pwritev2,
		     __NR_recvfrom, __NR_recvmsg, __NR_recvmmsg, __NR_sendto, __NR_sendmsg,
		     __NR_sendmmsg, __NR_accept, __NR_accept4, __NR_connect, __NR_fsync,
		     __NR_fdatasync, __NR_flock, __NR_fcntl, __NR_ioctl, __NR_sendfile, __NR_splice,
		     __NR_tee, __NR_vmsplice, __NR_copy_file_range, __NR_sync_file_range,
		     __NR_fallocate, __NR_ftruncate, __NR_getdents64))
		return kt_descriptor(collector, (int)args[0]);
	if (IS_AMONG(number, __NR_semop, __NR_semtimedop))
		return kt_primitive_of(collector, KT_ON_SEMAPHORE_ID, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_msgrcv, __NR_msgsnd, __NR_mq_timedreceive, __NR_mq_timedsend))
		return kt_primitive_of(collector, KT_ON_QUEUE_ID, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_epoll_wait, __NR_epoll_pwait, __NR_epoll_pwait2,
		     __NR_io_uring_enter))
		return kt_primitive_of(collector, KT_ON_MANY_FILES, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_poll, __NR_ppoll) && args[1])
		return kt_primitive_at(collector, KT_ON_MANY_FILES, args[0], 0);
	if (IS_AMONG(number, __NR_select, __NR_pselect6) && (int)args[0]) {
		for (int set = 1; set <= 3; set++) {
			if (args[set])
				return kt_primitive_at(collector, KT_ON_MANY_FILES, args[set], 0);
		}
	}
	return number == __NR_futex_waitv ? kt_primitive_at(collector, KT_ON_FUTEX, args[0], 0) : 0;
}

/*
 * If the thread is in an uninterruptible sleep, returns the pool offset of its wchan. Otherwise 0.
 */
static u32 kt_wait_channel(struct kt_cstack_collector *collector)
{
	pid_t tid = collector->stack.view.memory.tid;
	KT_AUTO_FREE char *stat_path = kt_format("task/%d/stat", tid),
			  *stat = kt_read_proc(tid, stat_path), *name = NULL;
	const char *state = stat ? strrchr(stat, ')') : NULL;

	if (!state || strncmp(state, ") D", 3) != 0)
		return 0;
	name = kt_read_proc(tid, "wchan");
	return kt_add_text(&collector->paths, name && strlen(name) > 1 ? name : KT_UNKNOWN_FRAME);
}

static bool kt_has_timeout(long number, const u64 *args)
{
	if (number == __NR_ppoll)
		return args[2];
	if (number == __NR_poll)
		return (int)args[2] >= 0;
	if (IS_AMONG(number, __NR_select, __NR_pselect6))
		return args[4];
	if (IS_AMONG(number, __NR_epoll_wait, __NR_epoll_pwait))
		return (int)args[3] >= 0;
	if (number == __NR_epoll_pwait2)
		return args[3];
	return IS_AMONG(number, __NR_nanosleep, __NR_clock_nanosleep);
}

struct kt_wait_target kt_recognise_wait(struct kt_cstack_collector *collector,
					const struct kt_blocked_syscall *call)
{
	const struct kt_location leaf = kt_locate(&collector->stack.view,
						  collector->stack.registers.pc);
	struct kt_wait_target wait = {};
	long number = call->number;

	/* A 32-bit program has different system call numbers, which are not decoded. */
	if (leaf.binary && gelf_getclass(leaf.binary->file) != ELFCLASS64)
		number = -1;
	/*
	 * After a stop signal, a system call with a timeout resumes as restart_syscall. The stack
	 * shows which call it was.
	 */
	if (number == __NR_restart_syscall && !kt_is_called_from(collector, "sleep"))
		number = kt_is_called_from(collector, "poll") ? __NR_poll : __NR_futex;
	if (number == __NR_futex)
		return kt_recognise_futex(collector, call);
	wait.primitive = kt_waited_on(collector, number, call->args);
	wait.timed = kt_has_timeout(number, call->args);
	wait.channel = kt_wait_channel(collector);
	if (wait.channel && !wait.primitive)
		wait = (struct kt_wait_target){ kt_primitive_of(collector, KT_ON_KERNEL, 0,
								wait.channel) };
	return wait;
}
