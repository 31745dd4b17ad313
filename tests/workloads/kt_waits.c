// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads for cstack to look at. Each mode prints "ready", and ends with its input.
 *
 *   all [BLOCK-DEVICE]   one thread on each primitive, named on_TYPE
 *   ring                 three threads in a deadlock, and one that waits for them
 *   shapes               stacks that are hard to unwind
 *   crowd N              of N threads, a quarter sleep in one function and the rest in another
 */
#include <alloca.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
/* The return statement keeps the action from being a tail call. */
#define THREAD(name, ...)                      \
	static KEPT void *name(void *argument) \
	{                                      \
		__VA_ARGS__;                   \
		return argument;               \
	}

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, forks[3], inherited, again;
static struct {
	long padding[5];
	pthread_mutex_t lock;
} shelf;
static pthread_mutex_t *on_the_heap, beside;
static pthread_cond_t bell, woken;
static pthread_rwlock_t book;
static pthread_spinlock_t door;
static pthread_barrier_t table;
static sem_t tickets;
static int word, semaphores, queue, pipes[2], sockets[2], poller;
static struct pollfd polled;
static volatile int forever = 1;

static void start(void *(*routine)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 512 << 10);
	if (pthread_create(&thread, &attributes, routine, argument))
		abort();
}

static void lock_file(const char *path)
{
	flock(open(path, O_RDONLY), LOCK_SH);
	flock(open(path, O_RDONLY), LOCK_EX);
}

/* The caller sleeps uninterruptibly for as long as its vfork() child lives. */
static void wait_in_vfork(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	if (!vfork())
		_exit(syscall(SYS_read, 0, &word, 1) < 0); /* NOLINT(clang-analyzer-unix.Vfork) */
}

THREAD(keeper, pthread_mutex_lock(&plain); pthread_mutex_lock(&shelf.lock);
       pthread_mutex_lock(on_the_heap); pthread_mutex_lock(&inherited);
       pthread_rwlock_wrlock(&book); pthread_spin_lock(&door); pthread_barrier_wait(&table);
       pause())
THREAD(on_mutex, pthread_mutex_lock(argument))
THREAD(on_cond, pthread_mutex_lock(&beside); pthread_cond_wait(&bell, &beside))
THREAD(on_return, pthread_mutex_lock(&again); pthread_barrier_wait(&table);
       pthread_cond_wait(&woken, &again))
THREAD(on_reading, pthread_rwlock_rdlock(&book))
THREAD(on_writing, pthread_rwlock_wrlock(&book))
THREAD(on_spinlock, pthread_spin_lock(&door))
THREAD(on_sem, sem_wait(&tickets))
THREAD(on_futex, syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL))
THREAD(on_sem_id, semop(semaphores, &(struct sembuf){ 0, -1 }, 1))
THREAD(on_msgq_id, long message[2]; msgrcv(queue, message, sizeof(long), 0, 0))
THREAD(on_pipe, forever = read(pipes[0], &word, 1) > 0)
THREAD(on_socket, recv(sockets[0], &word, 1, 0))
THREAD(on_file, lock_file(argument))
THREAD(on_poll, poll(&polled, 1, -1))
THREAD(on_epoll, epoll_wait(poller, &(struct epoll_event){}, 1, -1))
THREAD(on_kernel, wait_in_vfork())
THREAD(on_nothing, sleep(1000))

static void wait_on_all(char *program, char *block_device)
{
	pthread_mutexattr_t attributes;

	on_the_heap = calloc(1, sizeof(pthread_mutex_t));
	semaphores = semget(IPC_PRIVATE, 1, 0600);
	queue = msgget(IPC_PRIVATE, 0600);
	poller = epoll_create1(0);
	if (pipe(pipes) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		abort();
	polled = (struct pollfd){ pipes[0], POLLIN };
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inherited, &attributes);
	pthread_spin_init(&door, 0);
	sem_init(&tickets, 0, 0);
	pthread_barrier_init(&table, NULL, 3);
	start(keeper, NULL);
	start(on_return, NULL);
	pthread_barrier_wait(&table);
	pthread_mutex_lock(&again);
	pthread_cond_signal(&woken);

	for (void **lock = (void *[]){ &plain, &shelf.lock, on_the_heap, &inherited, NULL }; *lock;
	     lock++)
		start(on_mutex, *lock);
	for (char **path = (char *[]){ program, (char[]){ "/dev/full" }, block_device, NULL };
	     *path; path++)
		start(on_file, strdup(*path));
	for (void *(**routine)(void *) =
		     (void *(*[])(void *)){ on_cond, on_reading, on_writing, on_spinlock, on_sem,
					    on_futex, on_sem_id, on_msgq_id, on_pipe, on_socket,
					    on_poll, on_epoll, on_kernel, on_nothing, NULL };
	     *routine; routine++)
		start(*routine, NULL);
	printf("%p %d %d %d %d %d\n", (void *)on_the_heap, semaphores, queue, pipes[0], sockets[0],
	       poller);
}

THREAD(diner, long seat = (long)argument; pthread_mutex_lock(&forks[seat]);
       pthread_barrier_wait(&table); pthread_mutex_lock(&forks[(seat + 1) % 3]))

static KEPT void rest(void *kept, long busy)
{
	while (busy && forever)
		continue;
	while (forever)
		pause();
}

/* Its alloca() area is full of stale return addresses from earlier, recursive calls. */
static KEPT int stretch(size_t size, int earlier, long busy)
{
	if (earlier >= 0)
		return earlier ? stretch(size, earlier - 1, busy) + forever : 0;
	rest(alloca(size), busy);
	return forever;
}

static KEPT int descend(int depth, long busy)
{
	char padding[1000];

	if (depth)
		return descend(depth - 1, busy) + forever;
	rest(padding, busy);
	return 0;
}

static KEPT long with_many(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	return a + i;
}

static KEPT void handler(int number)
{
	char padding[100];

	/* Its first call has arguments on the stack, which are no part of its frame. */
	with_many(1, 2, 3, 4, 5, 6, 7, 8, 9);
	rest(padding, number == SIGUSR2);
	forever++;
}

THREAD(with_alloca, stretch(0, 40, 0); stretch(3000, -1, (long)argument))
THREAD(with_depth, descend(100, (long)argument))
THREAD(with_signal, raise(argument ? SIGUSR2 : SIGUSR1))
THREAD(few, while (forever) usleep(300000))
THREAD(many, while (forever) usleep(700000))

int main(int argc, char *argv[])
{
	const char *mode = argc > 1 ? argv[1] : "";

	signal(SIGUSR1, handler);
	signal(SIGUSR2, handler);
	if (!strcmp(mode, "all"))
		wait_on_all(argv[0], argv[2]);
	if (!strcmp(mode, "ring")) {
		pthread_barrier_init(&table, NULL, 4);
		for (long seat = 0; seat < 3; seat++)
			start(diner, (void *)seat);
		pthread_barrier_wait(&table);
		start(on_mutex, forks);
	}
	for (long busy = 0; !strcmp(mode, "shapes") && busy < 2; busy++) {
		start(with_alloca, (void *)busy);
		start(with_depth, (void *)busy);
		start(with_signal, (void *)busy);
	}
	for (long i = 0; !strcmp(mode, "crowd") && i < strtol(argv[2], NULL, 10); i++)
		start(i % 4 ? many : few, NULL);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	if (on_the_heap) {
		semctl(semaphores, 0, IPC_RMID);
		msgctl(queue, IPC_RMID, NULL);
	}
	_exit(0);
}
