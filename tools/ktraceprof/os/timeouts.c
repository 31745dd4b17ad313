// SPDX-License-Identifier: GPL-2.0-only
/* signal(7) lists the system calls that fail with EINTR even if no handler runs. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/syscalls.h"
#include "ktraceprof/os/memory.h"
#include "ktraceprof/os/proc.h"
#include "ktraceprof/os/timeouts.h"

/* Flags of io_uring_enter(): IORING_ENTER_EXT_ARG, then ABS_TIMER and EXT_ARG_REG. */
#define URING_EXTENDED BIT(3)
#define URING_ABSOLUTE_OR_REGISTERED (BIT(5) | BIT(6))
#define URING_TIMESPEC_AT 16

static u64 kt_to_ns(u64 seconds, u64 ns)
{
	return seconds >= KT_NEVER / NSEC_PER_SEC / 2 ? KT_NEVER : seconds * NSEC_PER_SEC + ns;
}

static u64 kt_read_timespec(pid_t tid, u64 addr)
{
	struct timespec time;

	if (!addr || !kt_remote_peek(KT_MEMORY_OF(tid), addr, &time, sizeof(time)))
		return KT_NEVER;
	return kt_to_ns(time.tv_sec, time.tv_nsec);
}

static u64 kt_uring_timeout(pid_t tid, const u64 *args)
{
	u64 addr = 0;

	if (args[3] & URING_EXTENDED && !(args[3] & URING_ABSOLUTE_OR_REGISTERED))
		kt_remote_peek(KT_MEMORY_OF(tid), args[4] + URING_TIMESPEC_AT, &addr, sizeof(addr));
	return kt_read_timespec(tid, addr);
}

static bool kt_get_socket_option(pid_t tid, u64 fd, int option, void *value, socklen_t size)
{
	KT_AUTO_CLOSE int process = (int)syscall(__NR_pidfd_open, kt_status_number(tid, "Tgid:"),
						 0);
	KT_AUTO_CLOSE int copy = (int)syscall(__NR_pidfd_getfd, process, (int)fd, 0);

	return !getsockopt(copy, SOL_SOCKET, option, value, &size);
}

/*
 * Without a handler, a system call on a descriptor fails with EINTR only on a socket with a
 * timeout.
 */
static bool kt_socket_timeout(pid_t tid, u64 fd, int option, long result,
			      struct kt_timeout *timeout)
{
	struct timeval time = {};

	if (!kt_get_socket_option(tid, fd, option, &time, sizeof(time)))
		return false;
	*timeout = (struct kt_timeout){ kt_to_ns(time.tv_sec, time.tv_usec * 1000), result };
	return timeout->ns;
}

/* Each family of sockets has its own error for a connect() that times out. */
static bool kt_connect_timeout(pid_t tid, u64 fd, struct kt_timeout *timeout)
{
	int family = AF_UNSPEC;

	kt_get_socket_option(tid, fd, SO_DOMAIN, &family, sizeof(family));
	if (family == AF_UNIX)
		return kt_socket_timeout(tid, fd, SO_SNDTIMEO, -EAGAIN, timeout);
	if (family == AF_INET || family == AF_INET6)
		return kt_socket_timeout(tid, fd, SO_SNDTIMEO, -EINPROGRESS, timeout);
	return false;
}

bool kt_find_timeout(pid_t tid, const struct kt_system_call *call, struct kt_timeout *timeout)
{
	const u64 *args = call->args;

	*timeout = (struct kt_timeout){ KT_NEVER };
	switch (call->number) {
#ifdef __NR_epoll_wait
	case __NR_epoll_wait:
#endif
	case __NR_epoll_pwait:
		if ((int)args[3] >= 0)
			timeout->ns = (int)args[3] * 1000000ULL;
		return true;
	case __NR_epoll_pwait2:
		timeout->ns = kt_read_timespec(tid, args[3]);
		return true;
	case __NR_io_getevents:
		timeout->ns = kt_read_timespec(tid, args[4]);
		return true;
	case __NR_io_uring_enter:
		*timeout = (struct kt_timeout){ kt_uring_timeout(tid, args), -ETIME };
		return true;
	case __NR_rt_sigtimedwait:
		*timeout = (struct kt_timeout){ kt_read_timespec(tid, args[2]), -EAGAIN };
		return true;
	case __NR_semtimedop:
		*timeout = (struct kt_timeout){ kt_read_timespec(tid, args[3]), -EAGAIN };
		return true;
	case __NR_semop:
		return true;
	case __NR_accept:
	case __NR_accept4:
	case __NR_read:
	case __NR_readv:
	case __NR_recvfrom:
	case __NR_recvmsg:
	case __NR_recvmmsg:
		return kt_socket_timeout(tid, args[0], SO_RCVTIMEO, -EAGAIN, timeout);
	case __NR_write:
	case __NR_writev:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
	case __NR_sendfile:
		return kt_socket_timeout(tid, args[0], SO_SNDTIMEO, -EAGAIN, timeout);
	case __NR_connect:
		return kt_connect_timeout(tid, args[0], timeout);
	default:
		return false;
	}
}
