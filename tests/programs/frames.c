// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames MODE: spins under call chains that unwinding tables do not describe.
 *
 *   deep N        N frames of recursion
 *   chain         main, outer, padded, inner and spin
 *   trampoline    twice through generated code that keeps no frame pointer, as Python's does
 *   signal        within a signal's handler
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile long sink;
static void (*trampoline)(long, long, long, void (*)(long));

static KEPT void spin(void)
{
	for (long i = 0; i < 1000000; i++)
		sink = i;
}

static void __twirl(void) __attribute__((alias("spin"), used));

static KEPT void inner(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
		spin();
}

static KEPT void padded(void)
{
	volatile char padding[600];

	padding[0] = 1;
	inner();
	sink = padding[0];
}

static KEPT void outer(void)
{
	padded();
	sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static KEPT void descend(long levels)
{
	if (levels)
		descend(levels - 1);
	else
		inner();
	sink++;
}

static KEPT void evaluate(long levels)
{
	if (levels) {
		trampoline(levels - 1, 0, 0, evaluate);
	} else {
		inner();
		usleep(100000);
	}
	sink++;
}

static void handler(int number)
{
	outer();
	sink++;
}

int main(int argc, char *argv[])
{
	/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
	static const char code[] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";

	if (!strcmp(argv[1], "deep"))
		descend(strtol(argv[2], NULL, 10));
	if (!strcmp(argv[1], "chain"))
		outer();
	if (!strcmp(argv[1], "trampoline")) {
		trampoline = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(trampoline, code, sizeof(code));
		evaluate(2);
	}
	if (!strcmp(argv[1], "signal")) {
		signal(SIGUSR1, handler);
		raise(SIGUSR1);
	}
	return 0;
}
