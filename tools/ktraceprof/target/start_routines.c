// SPDX-License-Identifier: GPL-2.0-only
/*
 * glibc stores a thread's start routine in its struct pthread. The head of the robust mutex list is
 * in the same structure, and get_robust_list() returns its address for any thread. The distance
 * between the two fields is measured once, in a thread of the profiler itself.
 */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktraceprof/os/memory.h"
#include "ktraceprof/target/start_routines.h"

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
	return kt_remote_peek(KT_MEMORY_OF(tid), (unsigned long)from, to, sizeof(*to));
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

/* Returns the distance in words from the list head to the start routine, or 0 if it is unknown. */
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

static bool kt_starts_read(struct kt_capture *capture, const struct kt_pending_start *thread)
{
	struct kt_sideband_event event = { kt_clock_ns(CLOCK_MONOTONIC), KT_SIDEBAND_START,
					   thread->pid, thread->tid };
	void **head = kt_robust_list((pid_t)thread->tid);
	pid_t tid = (pid_t)thread->tid;
	void *routine;

	if (!head || !kt_read_pointer(tid, head + kt_start_distance(), &routine))
		return false;
	/*
	 * On ia64 a function pointer points to a descriptor, whose first word is the code's
	 * address.
	 */
	if (capture->system.arch == KT_ARCH_IA64 && !kt_read_pointer(tid, routine, &routine))
		return false;
	event.start = (unsigned long)routine;
	kt_profile_add_sideband(&capture->profile, &event);
	return true;
}

/* A new thread registers its robust list only once it runs, so each thread gets several tries. */
void kt_starts_poll(struct kt_start_routines *starts, struct kt_capture *capture)
{
	size_t kept = 0;

	kt_vec_for_each(thread, &starts->pending) {
		if (kt_start_distance() && !kt_starts_read(capture, thread) &&
		    ++thread->tries < MAX_TRIES)
			starts->pending.items[kept++] = *thread;
	}
	starts->pending.count = kept;
}
