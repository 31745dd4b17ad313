// SPDX-License-Identifier: GPL-2.0-only
/* What a sleeping thread waits for, by its system call. */
#include <fcntl.h>
#include <sys/stat.h>

#include "../proc.h"
#include "base/syscalls.h"
#include "stacker.h"

/* arm64 has only the newer forms. */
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

static u32 kt_primitive_of(struct kt_stacker *stacker, u32 type, u64 value, u32 symbol)
{
	return kt_add_primitive(&stacker->paths,
				(struct kt_primitive){
					.value = value,
					.symbol = symbol,
					.pid = kt_target_process(&stacker->stack.target)->pid,
					.type = type,
				});
}

u32 kt_primitive_at(struct kt_stacker *stacker, u32 type, u64 addr, u32 flags)
{
	const struct kt_target *target = &stacker->stack.target;
	const u64 key = kt_key((u64)target->process << 32 | type,
			       kt_target_process(target)->ranges.count, addr);
	struct kt_primitive primitive = { addr, .pid = kt_target_process(target)->pid, .type = type,
					  .flags = flags | KT_PRIMITIVE_ADDRESS };
	u32 link = kt_map_get(&stacker->primitives, key);

	if (link)
		return link;
	primitive.symbol = kt_add_text(&stacker->paths,
				       kt_locate_variable(target, addr, &primitive.offset));
	link = kt_add_primitive(&stacker->paths, primitive);
	if (link)
		*kt_map_at(&stacker->primitives, key) = link;
	return link;
}

/* The file's server, which may be the very thing that hangs, is not asked. */
static u32 kt_descriptor(struct kt_stacker *stacker, int fd)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/fd/%d", stacker->stack.target.tid, fd);
	struct statx status;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		return 0;
	return kt_primitive_of(stacker,
			       S_ISFIFO(status.stx_mode) ? KT_ON_PIPE :
			       S_ISSOCK(status.stx_mode) ? KT_ON_SOCKET :
			       S_ISCHR(status.stx_mode)	 ? KT_ON_CHARACTER_DEVICE :
			       S_ISBLK(status.stx_mode)	 ? KT_ON_BLOCK_DEVICE :
							   KT_ON_FILE,
			       fd, 0);
}

/* Without a descriptor, poll and select are ways to sleep. */
static u32 kt_waited_on(struct kt_stacker *stacker, long number, const u64 *args)
{
	if (IS_AMONG(number, __NR_read, __NR_write, __NR_readv, __NR_writev, __NR_pread64,
		     __NR_pwrite64, __NR_preadv, __NR_pwritev, __NR_preadv2, __NR_pwritev2,
		     __NR_recvfrom, __NR_recvmsg, __NR_recvmmsg, __NR_sendto, __NR_sendmsg,
		     __NR_sendmmsg, __NR_accept, __NR_accept4, __NR_connect, __NR_fsync,
		     __NR_fdatasync, __NR_flock, __NR_fcntl, __NR_ioctl, __NR_sendfile, __NR_splice,
		     __NR_tee, __NR_vmsplice, __NR_copy_file_range, __NR_sync_file_range,
		     __NR_fallocate, __NR_ftruncate, __NR_getdents64))
		return kt_descriptor(stacker, (int)args[0]);
	if (IS_AMONG(number, __NR_semop, __NR_semtimedop))
		return kt_primitive_of(stacker, KT_ON_SEMAPHORE_ID, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_msgrcv, __NR_msgsnd, __NR_mq_timedreceive, __NR_mq_timedsend))
		return kt_primitive_of(stacker, KT_ON_QUEUE_ID, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_epoll_wait, __NR_epoll_pwait, __NR_epoll_pwait2,
		     __NR_io_uring_enter))
		return kt_primitive_of(stacker, KT_ON_MANY_FILES, (u32)args[0], 0);
	if (IS_AMONG(number, __NR_poll, __NR_ppoll) && args[1])
		return kt_primitive_at(stacker, KT_ON_MANY_FILES, args[0], 0);
	if (IS_AMONG(number, __NR_select, __NR_pselect6) && (int)args[0] &&
	    (args[1] | args[2] | args[3]))
		return kt_primitive_at(stacker, KT_ON_MANY_FILES, args[1] ?: args[2] ?: args[3], 0);
	return number == __NR_futex_waitv ? kt_primitive_at(stacker, KT_ON_FUTEX, args[0], 0) : 0;
}

/* Only a sleep that no signal ends is the kernel's own affair. */
static u32 kt_wait_channel(struct kt_stacker *stacker)
{
	pid_t tid = stacker->stack.target.tid;
	KT_AUTO_FREE char *own = kt_format("task/%d/stat", tid), *stat = kt_read_proc(tid, own),
			  *name = NULL;
	const char *state = stat ? strrchr(stat, ')') : NULL;

	if (!state || strncmp(state, ") D", 3) != 0)
		return 0;
	name = kt_read_proc(tid, "wchan");
	return kt_add_text(&stacker->paths, name && strlen(name) > 1 ? name : KT_SKIPPED);
}

struct kt_wait kt_recognise_wait(struct kt_stacker *stacker, const struct kt_syscall *call)
{
	const struct kt_location leaf = kt_locate(&stacker->stack.target,
						  stacker->stack.registers.pc);
	struct kt_wait wait = {};
	long number = call->number;

	/* A 32-bit program has other numbers. */
	if (leaf.binary && gelf_getclass(leaf.binary->file) != ELFCLASS64)
		number = -1;
	/* After a stop, a timed call goes on under this one. */
	if (number == __NR_restart_syscall && !kt_is_within(stacker, "sleep"))
		number = kt_is_within(stacker, "poll") ? __NR_poll : __NR_futex;
	if (number == __NR_futex)
		return kt_recognise_futex(stacker, call);
	wait.primitive = kt_waited_on(stacker, number, call->args);
	wait.channel = kt_wait_channel(stacker);
	if (wait.channel && !wait.primitive)
		wait = (struct kt_wait){ kt_primitive_of(stacker, KT_ON_KERNEL, 0, wait.channel) };
	return wait;
}
