// SPDX-License-Identifier: GPL-2.0-only
/*
 * The start routines of threads. glibc keeps one in the thread's descriptor, and
 * the kernel knows where that is, because the list of robust mutexes is in it too.
 * A thread of our own shows the distance between the two.
 */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc.h"

#define MAX_WORDS 160
#define MAX_TRIES 4

static void **kt_robust_list(pid_t tid)
{
	void **head = NULL;
	size_t size;

	return syscall(__NR_get_robust_list, tid, &head, &size) ? NULL : head;
}

static bool kt_read_pointer(pid_t tid, const void *from, void **to)
{
	return kt_read_process(tid, (unsigned long)from, to, sizeof(*to));
}

static void *kt_find_own_start(void *distance)
{
	void **head = kt_robust_list(0), *word;

	for (long i = 1; head && i < MAX_WORDS && kt_read_pointer(getpid(), head + i, &word); i++) {
		if (word == (void *)kt_find_own_start)
			*(long *)distance = i;
	}
	return NULL;
}

/* 0 if it cannot be told. */
static long kt_start_distance(void)
{
	static long distance;
	static bool tried;
	pthread_t thread;

	if (!tried && !pthread_create(&thread, NULL, kt_find_own_start, &distance))
		pthread_join(thread, NULL);
	tried = true;
	return distance;
}

static bool kt_starts_read(struct kt_run *run, const struct kt_pending_start *thread)
{
	struct kt_change change = { kt_clock_ns(CLOCK_MONOTONIC), KT_CHANGE_START, thread->pid,
				    thread->tid };
	void **head = kt_robust_list((pid_t)thread->tid);
	pid_t tid = (pid_t)thread->tid;
	void *routine;

	if (!head || !kt_read_pointer(tid, head + kt_start_distance(), &routine))
		return false;
	/* There a pointer to a function is one to its descriptor. */
	if (run->capture->system.arch == KT_ARCH_IA64 && !kt_read_pointer(tid, routine, &routine))
		return false;
	change.start = (unsigned long)routine;
	kt_profile_add_change(&run->capture->profile, &change);
	return true;
}

/* A new thread may not have run yet. */
void kt_starts_poll(struct kt_run *run)
{
	size_t kept = 0;

	kt_vec_for_each(thread, &run->starts) {
		if (kt_start_distance() && !kt_starts_read(run, thread) &&
		    ++thread->tries < MAX_TRIES)
			run->starts.items[kept++] = *thread;
	}
	run->starts.count = kept;
}
