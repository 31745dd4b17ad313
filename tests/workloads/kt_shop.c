// SPDX-License-Identifier: GPL-2.0-only
/*
 * kt_shop MS: threads that run, sleep, spin and wait on two mutexes. It times each of
 * these itself, and prints the sums, which cstack's shares must match.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline, noclone))

enum { WORK, NAP, ON_QUEUE, ON_TILL, ON_SPINLOCK, REFILL, COUNT, JOIN, STATES };

static pthread_mutex_t queue_mu = PTHREAD_MUTEX_INITIALIZER;
static struct {
	char cash[64];
	pthread_mutex_t mu;
} till;
static pthread_spinlock_t door;
static _Atomic long spent[STATES];
static long closing;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

#define TIMED(state, action)                   \
	do {                                   \
		long start = now();            \
		action;                        \
		spent[state] += now() - start; \
	} while (0)

#define PAUSE(ms) nanosleep(&(struct timespec){ .tv_nsec = (ms)*1000000L }, NULL)

static KEPT void work(long ms)
{
	TIMED(WORK, while (now() < start + 1000 * ms) continue);
}

static KEPT void nap(long ms)
{
	TIMED(NAP, PAUSE(ms));
}

static KEPT void refill(void)
{
	TIMED(REFILL, PAUSE(37));
}

static KEPT void count_cash(void)
{
	TIMED(COUNT, while (now() < start + 23000) continue);
}

static KEPT void take(void)
{
	TIMED(ON_QUEUE, pthread_mutex_lock(&queue_mu));
}

static KEPT void pay(void)
{
	TIMED(ON_TILL, pthread_mutex_lock(&till.mu));
}

static KEPT void enter(void)
{
	TIMED(ON_SPINLOCK, pthread_spin_lock(&door));
}

static void *filler(void *unused)
{
	while (now() < closing) {
		take();
		refill();
		pthread_mutex_unlock(&queue_mu);
		nap(7);
	}
	return NULL;
}

static void *taker(void *unused)
{
	while (now() < closing) {
		take();
		pthread_mutex_unlock(&queue_mu);
		work(3);
		nap(11);
	}
	return NULL;
}

static void *cashier(void *unused)
{
	while (now() < closing) {
		pay();
		count_cash();
		pthread_mutex_unlock(&till.mu);
		enter();
		nap(29);
		pthread_spin_unlock(&door);
		nap(19);
	}
	return NULL;
}

static void *customer(void *unused)
{
	while (now() < closing) {
		pay();
		pthread_mutex_unlock(&till.mu);
		nap(13);
		enter();
		pthread_spin_unlock(&door);
		nap(31);
	}
	return NULL;
}

int main(int argc, char *argv[])
{
	static const char *const names[] = { "work",  "nap",	"take",	      "pay",
					     "enter", "refill", "count_cash", "main" };
	void *(*const routines[])(void *) = { filler, taker, cashier, customer };
	pthread_t threads[4];

	closing = now() + 1000 * strtol(argv[argc - 1], NULL, 10);
	pthread_spin_init(&door, 0);
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, routines[i], NULL);
	for (int i = 0; i < 4; i++)
		TIMED(JOIN, pthread_join(threads[i], NULL));
	for (int i = 0; i < STATES; i++)
		printf("%s %ld\n", names[i], (long)spent[i]);
	return 0;
}
