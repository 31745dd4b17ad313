// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waits in each kind of call that fails with EINTR even if no handler runs, while its children
 * exit. It ends with 0 if each call returned what it does without a tracer, and not too early.
 * With the argument "forever", it waits in epoll_wait() until standard input ends.
 * With "threads", it waits there again and again while another thread's children exit.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WAIT_MS 400
#define CHILDREN 3
#define FORKS 300

static const struct timespec timeout = { .tv_nsec = WAIT_MS * 1000000L };
static int poller, semaphores, sockets[2];

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int on_epoll(void)
{
	struct epoll_event event;

	return epoll_wait(poller, &event, 1, WAIT_MS);
}

static int on_epoll_with_mask(void)
{
	struct epoll_event event;
	sigset_t mask;
	int result;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	result = epoll_pwait(poller, &event, 1, WAIT_MS, &mask);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGUSR2) ? 1 : result;
}

static int on_signal(void)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR2);
	return sigtimedwait(&wanted, NULL, &timeout);
}

static int on_semaphore(void)
{
	return semtimedop(semaphores, &(struct sembuf){ .sem_op = -1 }, 1, &timeout);
}

static int on_socket(void)
{
	char byte;

	return (int)read(sockets[0], &byte, 1);
}

/* The first connection fills the listener's queue, so the second has to wait. */
static int on_connect(void)
{
	const struct timeval patience = { .tv_usec = WAIT_MS * 1000L };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), second = socket(AF_UNIX, SOCK_STREAM, 0);
	struct sockaddr_un address = { AF_UNIX };
	socklen_t size = sizeof(address);

	if (bind(listener, (void *)&address, sizeof(address.sun_family)) || listen(listener, 0) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, size))
		return -1;
	setsockopt(second, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	return connect(second, (void *)&address, size);
}

/* The error is 0 for a call that returns 0. */
static int check(const char *name, int (*wait_once)(void), int wanted_error)
{
	long began, waited;
	int result, error;

	for (int i = 1; i <= CHILDREN; i++) {
		if (!fork()) {
			usleep(i * WAIT_MS * 1000 / (CHILDREN + 1));
			_exit(0);
		}
	}
	began = now_ms();
	result = wait_once();
	error = result < 0 ? errno : result;
	waited = now_ms() - began;
	while (wait(NULL) > 0)
		continue;
	printf("%s %ld\n", name, waited);
	if (error == wanted_error && waited >= WAIT_MS - 20)
		return 0;
	printf("%s: error %d\n", name, error);
	return 1;
}

static void do_nothing(int number)
{
}

/* A signal with a handler must still end the wait, also if an ignored one comes with it. */
static int check_real_signal(void)
{
	struct sigaction action = { .sa_handler = do_nothing };
	struct epoll_event event;
	pid_t parent = getpid(), child;
	int failed;

	sigfillset(&action.sa_mask);
	sigaction(SIGALRM, &action, NULL);
	child = fork();
	while (!child && !usleep(WAIT_MS * 500)) {
		kill(parent, SIGALRM);
		kill(parent, SIGWINCH);
	}
	failed = epoll_wait(poller, &event, 1, 20 * WAIT_MS) != -1 || errno != EINTR;
	kill(child, SIGKILL);
	if (failed)
		puts("a handled signal did not end the wait");
	return failed;
}

static void *fork_children(void *done)
{
	for (int i = 0; i < FORKS; i++) {
		if (!fork())
			_exit(0);
		usleep(i % 4 * 100);
	}
	while (wait(NULL) > 0)
		continue;
	*(atomic_bool *)done = 1;
	return NULL;
}

static int check_threads(void)
{
	struct epoll_event event;
	atomic_bool done = 0;
	pthread_t thread;
	int failures = 0;

	pthread_create(&thread, NULL, fork_children, &done);
	while (!done)
		failures += epoll_wait(poller, &event, 1, 2) != 0;
	pthread_join(thread, NULL);
	printf("%d waits failed\n", failures);
	return failures != 0;
}

int main(int argc, char *argv[])
{
	const struct timeval patience = { .tv_usec = WAIT_MS * 1000L };
	struct epoll_event event = { EPOLLIN };
	int failures = 0;

	poller = epoll_create1(0);
	if (argc > 1 && !strcmp(argv[1], "threads"))
		return check_threads();
	if (argc > 1) {
		epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
		return epoll_wait(poller, &event, 1, -1) != 1;
	}
	semaphores = semget(IPC_PRIVATE, 1, 0600);
	socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	failures += check("epoll_wait", on_epoll, 0);
	failures += check("epoll_pwait", on_epoll_with_mask, 0);
	failures += check("sigtimedwait", on_signal, EAGAIN);
	failures += check("semtimedop", on_semaphore, EAGAIN);
	failures += check("read", on_socket, EAGAIN);
	failures += check("connect", on_connect, EAGAIN);
	semctl(semaphores, 0, IPC_RMID);
	return failures + check_real_signal();
}
