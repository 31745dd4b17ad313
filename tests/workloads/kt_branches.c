// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each argument names a way to branch, for itrace to follow. It prints a sum of
 * all results, which tracing must not change. "exec" continues with the arguments after it.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sum, ticks;
static unsigned long shared;
static sigjmp_buf escape;
static char *volatile guarded;

static KEPT long fib(long n)
{
	volatile long kept = n < 2 ? n : fib(n - 1) + fib(n - 2);

	return kept;
}

static KEPT long odd(long n);

static KEPT long even(long n)
{
	return n ? odd(n - 1) : 1;
}

static KEPT long odd(long n)
{
	return n ? even(n - 1) : 0;
}

static KEPT int compare(const void *left, const void *right)
{
	return *(const char *)left - *(const char *)right;
}

static KEPT void plain(void)
{
	char text[] = "the quick brown fox";

	qsort(text, sizeof(text) - 1, 1, compare);
	sum += fib(15) + even(1001) + text[5];
}

static KEPT void after(void)
{
	sum++;
}

static KEPT void sink(int depth)
{
	if (depth)
		sink(depth - 1);
	else if (sum != 1UL << 63)
		siglongjmp(escape, 1);
	sum++;
}

static KEPT void leap(void)
{
	if (!sigsetjmp(escape, 0))
		sink(3);
	after();
	sum++;
}

static KEPT void handler(int number, siginfo_t *info, void *context)
{
	ticks++;
	if (number == SIGSEGV)
		mprotect(guarded, 1, PROT_READ | PROT_WRITE);
	if (number == SIGILL)
		siglongjmp(escape, info->si_addr == guarded ? 2 : 1);
}

static void handle(int number)
{
	sigaction(number,
		  &(struct sigaction){ .sa_sigaction = handler,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART },
		  NULL);
}

static KEPT void signals(void)
{
	static char stack[1 << 16];
	int outcome;

	sigaltstack(&(stack_t){ stack, 0, sizeof(stack) }, NULL);
	handle(SIGTRAP);
	handle(SIGSEGV);
	handle(SIGILL);
	raise(SIGTRAP);
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*(volatile char *)guarded = 7;
	sum += *guarded;

	/* An illegal instruction on both x86-64 and arm64. */
	memcpy(guarded, "\x0f\x0b\0", 4);
	mprotect(guarded, 1, PROT_READ | PROT_EXEC);
	outcome = sigsetjmp(escape, 1);
	if (!outcome)
		((void (*)(void))guarded)();
	after();
	sum += outcome + ticks;
}

/* Sooner or later, a signal interrupts each instruction of itrace's copies of the code. */
static KEPT void storm(void)
{
	handle(SIGALRM);
	for (int i = 0; i < 500; i++) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 20 + i * i / 50 } },
			  NULL);
		plain();
	}
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

static KEPT void *add(void *unused)
{
	for (int i = 0; i < 1000; i++) {
#ifdef __aarch64__
		__asm__ volatile(
			"1: ldxr x9, %0; cbnz xzr, 2f; add x9, x9, #1; stxr w10, x9, %0; cbnz w10, 1b\n"
			"ldxr x9, %0; cbz xzr, 2f; stxr w10, xzr, %0; 2: clrex\n"
			"3: ldxr x9, %0; cbz xzr, 4f; nop; 4: stxr w10, x9, %0; cbnz w10, 3b"
			: "+Q"(shared)
			:
			: "x9", "x10");
#else
		__atomic_fetch_add(&shared, 1, __ATOMIC_RELAXED);
#endif
	}
	return unused;
}

static KEPT void threads(void)
{
	pthread_t all[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&all[i], NULL, add, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(all[i], NULL);
	sum += shared;
}

static KEPT void children(void)
{
	int status;

	if (!fork())
		_exit((int)fib(7));
	wait(&status);
	sum += WEXITSTATUS(status) + system("exit 3"); /* NOLINT(cert-env33-c) */
}

/* Code that is written anew, as a JIT compiler's is. */
static KEPT void rewrite(void)
{
	char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	for (unsigned int i = 0; i < 10; i++) {
#ifdef __aarch64__
		const unsigned int returns_i[] = { 0x52800000 | i << 5, 0xd65f03c0 };
#else
		const unsigned int returns_i[] = { 0xb8 | i << 8, 0xc300 };
#endif
		memcpy(code, returns_i, sizeof(returns_i));
		__builtin___clear_cache(code, code + sizeof(returns_i));
		sum = sum * 3 + ((int (*)(void))code)();
	}
}

static void *read_all(void *done)
{
	while (getchar() != EOF)
		continue;
	*(volatile int *)done = 1;
	return NULL;
}

/* Computes until standard input ends. The number of results varies, so it checks them itself. */
static KEPT void linger(void)
{
	volatile int done = 0;
	pthread_t reader;

	pthread_create(&reader, NULL, read_all, (void *)&done);
	while (!done) {
		if (fib(20) != 6765 || getppid() < 0)
			abort();
	}
	pthread_join(reader, NULL);
}

static ucontext_t scheduler, players[2];

static KEPT void resumed(void)
{
	sum++;
}

/* Both coroutines switch here, with the same return address. */
static KEPT void yield_turn(int player)
{
	swapcontext(&players[player], &players[!player]);
	resumed();
	sum++;
}

static KEPT void ping(void)
{
	for (int i = 0; i < 5; i++)
		yield_turn(0);
	swapcontext(&players[0], &players[1]);
	sum++;
}

static KEPT void pong(void)
{
	for (int i = 0; i < 5; i++)
		yield_turn(1);
	sum++;
}

static KEPT void create_player(int player, void (*function)(void))
{
	static char stacks[2][32 << 10];
	ucontext_t *context = &players[player];

	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = stacks[player], .ss_size = sizeof(stacks[player]) };
	context->uc_link = &scheduler;
	makecontext(context, function, 0);
}

static KEPT void coroutines(void)
{
	create_player(0, ping);
	create_player(1, pong);
	swapcontext(&scheduler, &players[0]);
	sum++;
}

int main(int argc, char *argv[])
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = { { "plain", plain },     { "leap", leap },	     { "signals", signals },
		     { "storm", storm },     { "threads", threads }, { "children", children },
		     { "rewrite", rewrite }, { "linger", linger },   { "coroutines", coroutines } };

	for (int at = 1; at < argc; at++) {
		if (!strcmp(argv[at], "exec"))
			execv("/proc/self/exe", argv + at);
		if (argv[at][0] <= '9')
			sum += fib(strtol(argv[at], NULL, 10));
		for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
			if (!strcmp(argv[at], ways[i].name))
				ways[i].run();
		}
	}
	printf("%lu\n", sum);
	return 0;
}
