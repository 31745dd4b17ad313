// SPDX-License-Identifier: GPL-2.0-only
/* hazards MODE: does something that itrace could break. Exits with 0 if it ran undisturbed. */
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

static sigjmp_buf escape;
static volatile int caught;

__asm__(".section .text.own, \"ax\"; .balign 4096; answer: mov $1, %eax; ret; .balign 4096; .text");
int answer(void);

static void handler(int number)
{
	caught++;
	if (number == SIGSEGV)
		siglongjmp(escape, 1);
}

static int block_sigtrap(void)
{
	sigset_t trap;

	sigemptyset(&trap);
	sigaddset(&trap, SIGTRAP);
	sigprocmask(SIG_BLOCK, &trap, NULL);
	raise(SIGTRAP);
	if (caught)
		return 1;
	sigprocmask(SIG_UNBLOCK, &trap, NULL);
	return caught != 1;
}

static int patch(void)
{
	int sum = answer();

	mprotect(answer, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
	for (char value = 2; value < 5; value++) {
		((volatile char *)answer)[1] = value;
		sum += answer();
	}
	if (sum != 10)
		return 1;
	mprotect(answer, 1, PROT_READ);
	return sigsetjmp(escape, 1) ? 0 : answer();
}

static void arm_restartable_sequence(void)
{
	static const unsigned int signed_abort[] = { RSEQ_SIG, 0 };
	static struct rseq_cs sequence = { .start_ip = 1,
					   .abort_ip = (unsigned long)&signed_abort[1] };

	((volatile struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset))->rseq_cs =
		(unsigned long)&sequence;
}

int main(int argc, char *argv[])
{
	signal(SIGSEGV, handler);
	signal(SIGTRAP, strcmp(argv[1], "ignore") ? handler : SIG_IGN);
	if (!strcmp(argv[1], "rseq"))
		arm_restartable_sequence();
	if (!strcmp(argv[1], "seccomp") && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
		syscall(SYS_exit, 0);
	if (!strcmp(argv[1], "patch"))
		return patch();
	return strcmp(argv[1], "hold") ? raise(SIGTRAP) : block_sigtrap();
}
