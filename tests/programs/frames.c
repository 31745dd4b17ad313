// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames MODE: spins under call chains that unwinding tables do not describe.
 *
 *   deep N        N frames of recursion
 *   chain         main, outer, padded, inner and spin
 *   trampoline    twice through generated code that keeps no frame pointer, as Python's does
 *   assembly      through assembly code that has neither tables nor a frame pointer
 *   yield         in a coroutine, after a switch of the main stack to itself
 *   signal        within a signal's handler
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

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
	/* NOLINTNEXTLINE(bugprone-signal-handler): the signal is raised, and interrupts nothing. */
	for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
		spin();
}

static KEPT void padded(void)
{
	volatile unsigned char padding[600];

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

/*
 * Each calls its argument. The frame of "pushes" is left as an earlier, deeper call had it, so it
 * holds stale return addresses. "aligns" has a frame whose size its code does not tell.
 */
void pushes(void (*function)(void));
void aligns(void (*function)(void));
asm(".text\n"
    ".type pushes, @function\n"
    "pushes: push %rbx; sub $96, %rsp; call *%rdi; xor %eax, %eax; add $96, %rsp; pop %rbx; ret\n"
    ".size pushes, . - pushes\n"
    ".type aligns, @function\n"
    "aligns: push %rbx; mov %rsp, %rbx; sub $64, %rsp; and $-32, %rsp; call *%rdi\n"
    "mov %rbx, %rsp; pop %rbx; ret\n"
    ".size aligns, . - aligns\n");

static KEPT void nothing(void)
{
}

static KEPT void earlier(void)
{
	pushes(nothing);
	sink++;
}

static KEPT void by_pointer(void (*code)(void (*)(void)))
{
	code(inner);
	sink++;
}

static KEPT void assembly(void)
{
	void (*volatile indirect)(void (*)(void (*)(void))) = by_pointer;

	earlier();
	pushes(inner);
	indirect(pushes);
	indirect(aligns);
	sink++;
}

/* Saves the stack pointer in *from, and continues on the stack *to. */
void transfer(void **from, void **to);
asm(".text\n"
    ".type transfer, @function\n"
    "transfer: push %rbx; mov %rsp, (%rdi); mov (%rsi), %rsp; pop %rbx; ret\n"
    ".size transfer, . - transfer\n");

static void *main_sp, *other_sp;

static KEPT void coroutine(void)
{
	nothing();
	transfer(&other_sp, &main_sp);
	abort();
}

static KEPT void yield(void)
{
	static void *stack[4096] __attribute__((aligned(16)));

	transfer(&main_sp, &main_sp);
	stack[4090] = coroutine;
	other_sp = &stack[4089];
	transfer(&main_sp, &other_sp);
	earlier();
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
	if (!strcmp(argv[1], "assembly"))
		assembly();
	if (!strcmp(argv[1], "yield"))
		yield();
	if (!strcmp(argv[1], "signal")) {
		signal(SIGUSR1, handler);
		raise(SIGUSR1);
	}
	return 0;
}
