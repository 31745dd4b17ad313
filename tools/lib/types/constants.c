// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>

#include "capture/arch.h"
#include "types/constants.h"

/* clang-format off */
#define SAME(name) { #name, name, name }

/*
 * x86-64 and ia64 have the kernel's generic values, and arm64 differs in a few. O_RDONLY, O_SYNC and
 * O_TMPFILE are left out: they are not single bits, so a test with & would mislead.
 */
static const struct {
	const char *name;
	u32 generic;
	u32 arm64;
} constants[] = {
	SAME(SIGHUP), SAME(SIGINT), SAME(SIGQUIT), SAME(SIGILL), SAME(SIGTRAP), SAME(SIGABRT),
	SAME(SIGBUS), SAME(SIGFPE), SAME(SIGKILL), SAME(SIGUSR1), SAME(SIGSEGV), SAME(SIGUSR2),
	SAME(SIGPIPE), SAME(SIGALRM), SAME(SIGTERM), SAME(SIGSTKFLT), SAME(SIGCHLD), SAME(SIGCONT),
	SAME(SIGSTOP), SAME(SIGTSTP), SAME(SIGTTIN), SAME(SIGTTOU), SAME(SIGURG), SAME(SIGXCPU),
	SAME(SIGXFSZ), SAME(SIGVTALRM), SAME(SIGPROF), SAME(SIGWINCH), SAME(SIGIO), SAME(SIGPWR),
	SAME(SIGSYS),

	SAME(O_WRONLY), SAME(O_RDWR), SAME(O_CREAT), SAME(O_EXCL), SAME(O_NOCTTY), SAME(O_TRUNC),
	SAME(O_APPEND), SAME(O_NONBLOCK), SAME(O_DSYNC), SAME(O_NOATIME), SAME(O_CLOEXEC),
	SAME(O_PATH),
	{ "O_DIRECT", 040000, 0200000 },
	{ "O_DIRECTORY", 0200000, 040000 },
	{ "O_NOFOLLOW", 0400000, 0100000 },
};
/* clang-format on */

u32 kt_constant_by_name(const char *name, u32 arch)
{
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		if (!strcmp(name, constants[i].name))
			return arch == KT_ARCH_ARM64 ? constants[i].arm64 : constants[i].generic;
	}
	return 0;
}
