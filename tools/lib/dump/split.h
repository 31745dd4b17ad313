/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that make up a dump: one, or the parts that "makedumpfile --split" wrote. */
#ifndef KT_SPLIT_H
#define KT_SPLIT_H

#include "dump/pages.h"

struct kt_parts {
	struct kt_pages **items; /* sorted by their first frame */
	size_t count, capacity;
	u64 missing_start, missing_end; /* the first physical range whose part was not found */
};

/*
 * If @path is one part of a split dump, finds the other parts in the same folder by their headers,
 * whatever their names. The caller destroys @parts, even after an error.
 */
int kt_parts_open(struct kt_parts *parts, const char *path);
void kt_parts_destroy(struct kt_parts *parts);
/* As kt_pages_load(), from the part that has the address. */
int kt_parts_load(const struct kt_parts *parts, u64 addr, u64 page_size);

#endif
