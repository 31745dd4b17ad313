// SPDX-License-Identifier: GPL-2.0-only
/*
 * A library to preload into ktraceprof, which gives this machine two kinds of core. A hardware
 * event becomes the task clock, and its group runs on CPU 0 only.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

long syscall(long number, ...);

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;
	long args[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (number != __NR_perf_event_open)
		return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	attr = *(const struct perf_event_attr *)args[0];
	if (attr.type == PERF_TYPE_BREAKPOINT || (int)args[3] >= 0)
		args[2] = 0;
	if (attr.type == PERF_TYPE_HARDWARE) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_TASK_CLOCK;
	}
	return real(number, &attr, args[1], args[2], args[3], args[4]);
}
