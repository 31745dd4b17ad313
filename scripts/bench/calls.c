// SPDX-License-Identifier: GPL-2.0-only
/* Prints the nanoseconds of a getppid() call: the least of three rounds. */
#include <sys/syscall.h>
#include <unistd.h>

#include "timer.h"

#define CALLS 20000
#define ROUNDS 3

static void call(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

int main(void)
{
	printf("%.1f\n", least_ns(call, CALLS, ROUNDS));
	return 0;
}
