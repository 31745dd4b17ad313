/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * makedumpfile's flattened form, which it writes to a pipe: a series of records, each of which says
 * where its bytes belong in the ordinary dump.
 *
 * libkdumpfile needs that ordinary dump. It gets a sparse scratch file of the full length, in which
 * only the headers and the few blocks that were loaded last are filled in.
 */
#ifndef KT_FLAT_H
#define KT_FLAT_H

#include "base/file.h"

#define KT_FLAT_MAGIC "makedumpfile"

struct kt_flat {
	int fd; /* of the flattened file; the caller closes it */
	const char *name;
	u64 file_size;
	u64 length; /* of the ordinary dump, as far as the records reach */
	bool truncated; /* the record that marks the end is missing */
	KT_VEC(struct kt_flat_section) sections;

	struct kt_output scratch;
	u64 pinned; /* blocks that begin below this offset are never evicted */
	struct kt_flat_block *blocks;
	u64 uses;
};

/* Reads the header of every record once. */
int kt_flat_open(struct kt_flat *flat, int fd, const char *name);
void kt_flat_destroy(struct kt_flat *flat);
/*
 * Fills in a range of the scratch file. The range stays there until 2 MiB of other blocks have been
 * loaded. Returns -ENODATA, with no message, if the records do not cover all of it.
 */
int kt_flat_load(struct kt_flat *flat, u64 offset, u64 size);
/* Loads the first @size bytes, which are then never evicted. Bytes in no record read as zeros. */
int kt_flat_pin(struct kt_flat *flat, u64 size);

#endif
