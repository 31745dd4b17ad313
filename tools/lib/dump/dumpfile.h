/* SPDX-License-Identifier: GPL-2.0-only */
/* One file of a dump. A flattened or compressed file is presented as an ordinary, seekable one. */
#ifndef KT_DUMPFILE_H
#define KT_DUMPFILE_H

#include "dump/flat.h"

struct kt_dumpfile {
	char *name;
	int fd; /* the ordinary dump; only its loaded ranges may be read */
	u64 length;
	bool truncated;

	int stored; /* the descriptor of the file as it is stored on disk */
	struct kt_output unpacked;
	bool unpacking_failed;
	bool flattened;
	struct kt_flat flat;
};

/* The caller destroys the file, also after an error. */
int kt_dumpfile_open(struct kt_dumpfile *file, const char *path);
void kt_dumpfile_destroy(struct kt_dumpfile *file);

/*
 * kt_dumpfile_load() makes a range readable through @file->fd, and kt_dumpfile_read() also reads
 * it. Both return -ENODATA, with no message, if the file lacks any byte of the range.
 */
int kt_dumpfile_load(struct kt_dumpfile *file, u64 offset, u64 size);
int kt_dumpfile_read(struct kt_dumpfile *file, void *to, size_t size, u64 offset);
/* Loads the first @size bytes, and keeps them loaded. Fails if the file is shorter. */
int kt_dumpfile_load_headers(struct kt_dumpfile *file, u64 size);

static inline int kt_dumpfile_fail_truncated(const struct kt_dumpfile *file)
{
	return kt_fail(ENODATA, "%s is truncated, and lacks its headers; copy it again",
		       file->name);
}

static inline int kt_dumpfile_fail_damaged(const struct kt_dumpfile *file)
{
	return kt_fail(EINVAL, "%s has a damaged header; copy it again", file->name);
}

#endif
