// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded into ktraceprof, this prints what each perf event has counted when it is disabled. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, unsigned long argument);

int ioctl(int fd, unsigned long request, unsigned long argument)
{
	int result = (int)syscall(SYS_ioctl, fd, request, argument);
	unsigned long count;

	if (request == PERF_EVENT_IOC_DISABLE && read(fd, &count, sizeof(count)) == sizeof(count)) {
		dprintf(STDOUT_FILENO, "clock ran for %lu\n", count);
		syscall(SYS_ioctl, fd, PERF_EVENT_IOC_RESET, 0);
	}
	return result;
}
