/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FILE_H
#define KT_FILE_H

#include "base/base.h"

/* The most that may be written at kt_output_cursor(). */
#define KT_OUTPUT_RESERVE (512 << 10)
#define KT_OUTPUT_BATCH (64 << 10)

/*
 * Buffered output whose first error sticks. A regular file is replaced only by
 * kt_output_commit(), and has mode 0600 because it holds kernel addresses.
 */
struct kt_output {
	int fd;
	int err;
	bool terminal;
	bool movable; /* a scratch file in memory, which moves to disk if it grows too large */
	bool takes_memory; /* it may be on a file system without a disk */
	char *name;
	char *target;
	char *temporary;
	char *buffer;
	size_t used;
	u64 flushed;
};

/* NULL and "-" are standard output. */
int kt_output_open(struct kt_output *out, const char *path);
int kt_output_open_standard_error(struct kt_output *out);
/* A nameless file in $TMPDIR, or in memory for as long as that can be spared. */
int kt_output_open_scratch(struct kt_output *out, bool in_memory);
/* Makes a new scratch file this long, with zeros that have their space already. */
int kt_output_allocate(struct kt_output *out, u64 size);
/* Appends the first bytes of another file. */
int kt_output_copy(struct kt_output *out, int fd, u64 size, const char *name);
int kt_output_flush(struct kt_output *out);
int kt_output_commit(struct kt_output *out);
void kt_output_destroy(struct kt_output *out);

void kt_output_write(struct kt_output *out, const void *data, size_t size);
void kt_output_printf(struct kt_output *out, const char *format, ...) KT_PRINTF(2);

static inline char *kt_output_cursor(const struct kt_output *out)
{
	return out->buffer + out->used;
}

static inline void kt_output_advance(struct kt_output *out, const char *end)
{
	out->used = end - out->buffer;
	if (out->used >= KT_OUTPUT_BATCH)
		kt_output_flush(out);
}

static inline u64 kt_output_offset(const struct kt_output *out)
{
	return out->flushed + out->used;
}

/* Opens the standard descriptors that are closed, so that no file of ours gets their numbers. */
void kt_hold_standard_descriptors(void);
/* If standard output is an empty regular file, only its owner may read it from now on. */
void kt_protect_standard_output(void);
/* The same for standard error. */
void kt_protect_standard_error(void);
/* Whether the output of that name is a pipe or a socket, whose reader may drop what it gets. */
bool kt_is_pipe(const char *path);

/* Whether it could be created. NULL passes. */
int kt_check_file(const char *path);
/* Of files that need not exist yet. */
bool kt_same_name(const char *one, const char *other);

int kt_read_at(int fd, void *to, size_t size, u64 offset, const char *name);
/* To its end, and with a NUL behind. The caller frees the data, also after an error. */
int kt_read_all(int fd, const char *name, u64 limit, char **data, size_t *size);
/* The same for a file that must be text. */
int kt_read_text(const char *path, u64 limit, char **text);

#endif
