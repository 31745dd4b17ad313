// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dump/unpack.h"

static const struct {
	const char *program;
	const char *magic;
} compressors[] = {
	{ "gzip", "\x1f\x8b" },		{ "bzip2", "BZh" },
	{ "xz", "\xfd\x37zXZ" },	{ "lz4", "\x04\x22\x4d\x18" },
	{ "zstd", "\x28\xb5\x2f\xfd" },
};

const char *kt_unpack_program(const void *magic)
{
	for (size_t i = 0; i < ARRAY_SIZE(compressors); i++) {
		if (!memcmp(magic, compressors[i].magic, strlen(compressors[i].magic)))
			return compressors[i].program;
	}
	return NULL;
}

/* Returns a positive errno, as posix_spawnp() does. */
static int kt_unpack_start(const char *program, int input, int output, pid_t *pid)
{
	const char *command[] = { program, "-dc", NULL };
	posix_spawn_file_actions_t actions;
	int code;

	/* If SIGCHLD is inherited as ignored, the kernel discards the child's exit status. */
	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	code = posix_spawnp(pid, program, &actions, NULL, (char *const *)command, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

/* The decompressor shares the file offset of @input with us, so that offset shows its progress. */
static int kt_unpack_collect(int from, int input, u64 input_size, struct kt_output *out)
{
	while (!out->err) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(from, kt_output_cursor(out), KT_OUTPUT_RESERVE));

		if (got < 0)
			return kt_fail_errno("cannot read the unpacked dump");
		if (!got)
			break;
		kt_output_advance(out, kt_output_cursor(out) + got);
		kt_progress("unpacking the dump", lseek(input, 0, SEEK_CUR), input_size);
	}
	return kt_output_flush(out);
}

int kt_unpack(const char *program, int fd, const char *name, struct kt_output *out, bool *failed)
{
	int ends[2], code, status, err;
	struct stat input;
	pid_t pid;

	err = kt_output_open_scratch(out, false);
	if (err)
		return err;
	if (fstat(fd, &input) || pipe2(ends, O_CLOEXEC))
		return kt_fail_errno("cannot unpack %s", name);
	code = kt_unpack_start(program, fd, ends[1], &pid);
	close(ends[1]);
	if (code) {
		close(ends[0]);
		return kt_fail(code,
			       "%s is compressed with %s, which cannot be run (%s); install it",
			       name, program, strerror(code));
	}

	err = kt_unpack_collect(ends[0], fd, input.st_size, out);
	kt_progress_end();
	close(ends[0]);
	if (err)
		kill(pid, SIGKILL);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return kt_fail_errno("cannot wait for %s", program);
	if (err)
		return err;

	*failed = status != 0;
	if (*failed && (!WIFEXITED(status) || lseek(fd, 0, SEEK_CUR) < input.st_size))
		return kt_fail(EINVAL, "%s could not unpack %s; if it is damaged, copy it again",
			       program, name);
	return 0;
}
