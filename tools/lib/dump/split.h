/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that make up a dump: one, or the parts that "makedumpfile --split" wrote. */
#ifndef KT_SPLIT_H
#define KT_SPLIT_H

#include "dump/pages.h"

struct kt_parts {
	struct kt_pages **items; /* by ascending frames */
	size_t count, capacity;
	u64 missing_start, missing_end; /* the first physical range whose part was not found */
};

/*
 * If the file is one part, the others are found beside it by their headers, under any names.
 * The caller destroys @parts, also after an error.
 */
int kt_parts_open(struct kt_parts *parts, const char *path);
void kt_parts_destroy(struct kt_parts *parts);
/* As kt_pages_load(), from the part that has the address. */
int kt_parts_load(const struct kt_parts *parts, u64 addr, u64 page_size);

#endif
