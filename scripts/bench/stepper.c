// SPDX-License-Identifier: GPL-2.0-only
/*
 * stepper COMMAND...: the plain way to see each instruction of one thread. It prints
 * how many there were. An instruction with a REP prefix counts once.
 */
#include <elf.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define PC 32
#else
#define PC 16
#endif

int main(int argc, char *argv[])
{
	unsigned long registers[34] = {}, last = 0, count = 0;
	pid_t child = fork();
	int status = 0;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(argv[1], argv + 1);
		return 1;
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS,
		       &(struct iovec){ registers, sizeof(registers) });
		count += registers[PC] != last;
		last = registers[PC];
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
	}
	fprintf(stderr, "%lu instructions\n", count);
	return WEXITSTATUS(status);
}
