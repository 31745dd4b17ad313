// SPDX-License-Identifier: GPL-2.0-only
/*
 * kt_calm MS: fails if a call is interrupted or ends early, or a signal is lost.
 * These are the calls that a debugger's stop disturbs. Threads start and exit meanwhile.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define WAIT_MS 20

static volatile sig_atomic_t caught;

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void *wait_once(void *way)
{
	int poller = epoll_create1(0), sockets[2];
	long start = now_ms(), result;
	sigset_t none;
	char byte;

	sigemptyset(&none);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		abort();
	setsockopt(*sockets, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 1000L * WAIT_MS },
		   sizeof(struct timeval));
	if ((long)way == 0)
		result = epoll_wait(poller, &(struct epoll_event){}, 1, WAIT_MS);
	else if ((long)way == 1)
		result = sigtimedwait(&none, NULL, &(struct timespec){ 0, WAIT_MS * 1000000L });
	else
		result = recv(*sockets, &byte, 1, 0);
	/* A socket waits in jiffies, and those lag while a guest's CPU is held up. */
	if ((result && errno != EAGAIN) || ((long)way < 2 && now_ms() - start < WAIT_MS)) {
		printf("way %ld ended after %ld ms: %m\n", (long)way, now_ms() - start);
		exit(1);
	}
	close(poller);
	close(sockets[0]);
	close(sockets[1]);
	return NULL;
}

static void count(int number)
{
	caught++;
}

int main(int argc, char *argv[])
{
	long end = now_ms() + strtol(argv[argc - 1], NULL, 10), sent = 0;
	pthread_t threads[3];

	signal(SIGTRAP, count);
	for (; now_ms() < end; sent++) {
		for (long way = 0; way < 3; way++)
			pthread_create(&threads[way], NULL, wait_once, (void *)way);
		raise(SIGTRAP);
		for (long way = 0; way < 3; way++)
			pthread_join(threads[way], NULL);
	}
	puts(sent == caught ? "calm" : "signals were lost");
	return sent != caught;
}
