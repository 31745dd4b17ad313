// SPDX-License-Identifier: GPL-2.0-only
/*
 * Known work between marks. The tests also compile it as C++.
 *
 *   exact         2,001 instructions from mark 1 to 2, and none from 2 to 3, fifty times
 *   faults        mark n comes n page faults after the one before; in a thread and a child too
 *   regions       7 faults in a region, and marks outside it
 *   turns         50 pages, each written for fresh() and then for again(); a long loop
 *   timeless      faults, with the counter forbidden
 *   busy          a fifth of a second between two marks
 *   relay         three writes to a pipe, and three reads
 *   vectors       marks within a loop that the compiler vectorizes; prints a sum
 *   sandboxed     three marks under a seccomp filter that allows no system call but exit
 *   wander        marks 1 to 4, of which only the second is on CPU 1 and not on CPU 0
 *   flood N       N marks
 *   load FILE     calls mark() in that library
 *   forever       a mark each millisecond
 */
#include <dlfcn.h>
#include <ktracer/pmu.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

#ifdef __aarch64__
#define SEQUENCE() __asm__ volatile("mov x9, #1000; 1: subs x9, x9, #1; b.ne 1b" ::: "x9", "cc")
#elif defined(__x86_64__)
#define SEQUENCE() __asm__ volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "rcx", "cc")
#else
#define SEQUENCE()
#endif

static KEPT void exact(void)
{
	KTRACE_PMU_TAKE_SAMPLE(1);
	SEQUENCE();
	CALIPER_PMU_TAKE_SAMPLE_2();
	KTRACE_PMU_TAKE_SAMPLE(3);
}

static KEPT void touch(long count)
{
	long page = sysconf(_SC_PAGESIZE);
	char *pages = (char *)mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
				   0);

	for (long i = 0; i < count; i++)
		pages[i * page] = 1;
	munmap(pages, count * page);
}

static KEPT void *faults(void *unused)
{
	for (long n = 0; n <= 30; n += 10) {
		touch(n ? n : 1);
		KTRACE_PMU_TAKE_SAMPLE(n);
	}
	return unused;
}

static KEPT void regions(void)
{
	touch(1);
	KTRACE_PMU_TAKE_SAMPLE(9);
	KTRACE_PMU_ENABLE();
	touch(7);
	SEQUENCE();
	KTRACE_PMU_DISABLE();
	touch(100);
	KTRACE_PMU_TAKE_SAMPLE(9);
}

static KEPT int poke(char *byte)
{
	return *byte = 1;
}

static KEPT int fresh(char *byte)
{
	return poke(byte) + 1;
}

static KEPT int again(char *byte)
{
	return poke(byte) + 2;
}

/* Runs for several ticks of the timer. */
static KEPT void spin(void)
{
	for (int i = 0; i < 2000; i++)
		SEQUENCE();
}

static KEPT void turns(char *pages, long page)
{
	for (int i = 0; i < 50; i++) {
		fresh(pages + i * page);
		again(pages + i * page);
	}
	spin();
}

static KEPT void busy(void)
{
	KTRACE_PMU_TAKE_SAMPLE(1);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
		for (int i = 0; i < 1000; i++)
			SEQUENCE();
	}
	KTRACE_PMU_TAKE_SAMPLE(2);
}

static KEPT void relay(void)
{
	int ends[2];
	char byte = 0;

	if (pipe(ends))
		abort();
	for (int i = 0; i < 3; i++) {
		if (write(ends[1], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1)
			abort();
	}
}

#if defined(__aarch64__) && !defined(__clang__)
#define VECTORIZED __attribute__((optimize("O3"), target("cpu=neoverse-v1")))
#else
#define VECTORIZED
#endif

static KEPT VECTORIZED void scale(int *__restrict sums, const int *__restrict terms, int count,
				  int factor)
{
	for (int round = 0; round < 20; round++) {
		KTRACE_PMU_TAKE_SAMPLE(1);
		for (int i = 0; i < count; i++)
			sums[i] += factor * terms[i];
	}
}

static void vectors(void)
{
	static int sums[1000], terms[1000];
	long total = 0;

	for (int i = 0; i < 1000; i++)
		terms[i] = i;
	scale(sums, terms, 1000, 3);
	for (int i = 0; i < 1000; i++)
		total += sums[i];
	printf("%ld\n", total);
}

static void sandboxed(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		abort();
	KTRACE_PMU_ENABLE();
	KTRACE_PMU_TAKE_SAMPLE(1);
	SEQUENCE();
	KTRACE_PMU_DISABLE();
	_exit(0);
}

static void wander(void)
{
	for (int mark = 1; mark <= 4; mark++) {
		unsigned long cpus = mark == 2 ? 2 : 1;

		if (syscall(__NR_sched_setaffinity, 0, sizeof(cpus), &cpus))
			abort();
		spin();
		KTRACE_PMU_TAKE_SAMPLE(mark);
	}
}

int main(int argc, char *argv[])
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	for (int i = 0; !strcmp(mode, "exact") && i < 50; i++)
		exact();
	if (!strcmp(mode, "faults")) {
		pthread_create(&thread, NULL, faults, NULL);
		pthread_join(thread, NULL);
		if (fork())
			wait(NULL);
		faults(NULL);
	}
	if (!strcmp(mode, "regions"))
		regions();
	if (!strcmp(mode, "turns"))
		turns((char *)mmap(NULL, 50L * getpagesize(), PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		      getpagesize());
	if (!strcmp(mode, "timeless") && !prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		touch(3);
	if (!strcmp(mode, "busy"))
		busy();
	if (!strcmp(mode, "relay"))
		relay();
	if (!strcmp(mode, "vectors"))
		vectors();
	if (!strcmp(mode, "sandboxed"))
		sandboxed();
	if (!strcmp(mode, "wander"))
		wander();
	for (long left = strcmp(mode, "flood") ? 0 : strtol(argv[2], NULL, 10); left > 0; left--)
		KTRACE_PMU_TAKE_SAMPLE(1);
#ifndef __ia64__
	if (!strcmp(mode, "load"))
		((void (*)(void))dlsym(dlopen(argv[2], RTLD_NOW), "mark"))();
#endif
	while (!strcmp(mode, "forever") && !usleep(1000))
		KTRACE_PMU_TAKE_SAMPLE(5);
	return 0;
}
