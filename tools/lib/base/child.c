// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "base/child.h"

#define NOT_RUN_STATUS 127

int kt_child_create(struct kt_child *child, char *const *command)
{
	int start[2], error[2];

	/* If SIGCHLD is inherited as ignored, the kernel discards the child's exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(start, O_CLOEXEC) || pipe2(error, O_CLOEXEC) || (child->pid = fork()) < 0)
		return kt_fail_errno("cannot run %s", *command);
	child->command = command;
	if (child->pid) {
		child->start_fd = start[1];
		child->error_fd = error[0];
		close(start[0]);
		close(error[1]);
	} else {
		child->start_fd = start[0];
		child->error_fd = error[1];
		close(start[1]);
		close(error[0]);
	}
	return 0;
}

void kt_child_exec(const struct kt_child *child)
{
	char go;

	/* kt_output_open() makes the parent ignore SIGXFSZ. The command must not inherit that. */
	signal(SIGXFSZ, SIG_DFL);
	if (read(child->start_fd, &go, 1) == 1)
		execvp(*child->command, child->command);
	if (write(child->error_fd, &errno, sizeof(errno)) < 0)
		_exit(NOT_RUN_STATUS + 1);
	_exit(NOT_RUN_STATUS);
}

int kt_child_release(const struct kt_child *child)
{
	int code = 0;

	if (write(child->start_fd, "", 1) == 1 && read(child->error_fd, &code, sizeof(code)) == 0)
		return 0;
	errno = code ?: errno;
	return kt_fail_errno("cannot run %s", *child->command);
}

void kt_child_destroy(struct kt_child *child)
{
	kt_close_pointer(&child->start_fd);
	kt_close_pointer(&child->error_fd);
	child->start_fd = child->error_fd = -1;
}
