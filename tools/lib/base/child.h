/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A child process that is forked early and runs its command only when the parent releases it. In
 * between, the parent can use the child's PID in a filter or a perf event.
 */
#ifndef KT_CHILD_H
#define KT_CHILD_H

#include "base/signals.h"

/* How long to wait for a child to exit after it has been interrupted. */
#define KT_GRACE_NS (2 * NSEC_PER_SEC)

struct kt_child {
	char *const *command;
	pid_t pid;
	int start_fd; /* a pipe: a byte makes the child exec, and end of file makes it exit */
	int error_fd; /* a pipe that carries the errno of a failed exec to the parent */
};

#define KT_NO_CHILD ((struct kt_child){ .start_fd = -1, .error_fd = -1 })

/*
 * Forks, and returns in both processes. The child sees a @pid of 0 and must call kt_child_exec().
 */
int kt_child_create(struct kt_child *child, char *const *command);
__attribute__((noreturn)) void kt_child_exec(const struct kt_child *child);
/* Lets the child run its command, and waits to learn whether the exec succeeded. */
int kt_child_release(const struct kt_child *child);
void kt_child_destroy(struct kt_child *child);

#endif
