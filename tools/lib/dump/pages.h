/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where one file of a dump keeps each physical page. libkdumpfile reads zeros where a file has no
 * data, so it is only asked for a page after kt_pages_load() has found that page to be there.
 */
#ifndef KT_PAGES_H
#define KT_PAGES_H

#include "dump/dumpfile.h"
#include "dump/kdump.h"

enum kt_dump_format { KT_DUMP_OTHER, KT_DUMP_ELF, KT_DUMP_KDUMP };

struct kt_pages {
	struct kt_dumpfile file;
	enum kt_dump_format format;
	KT_VEC(struct kt_pages_segment) segments; /* of an ELF dump, by ascending address */
	struct kt_kdump kdump;
	/* For each chunk of this file's range of the bitmap, the set bits in the earlier chunks. */
	KT_VEC(u64) counts;
	u64 skipped; /* the set bits in the first chunk that belong to another part */
};

/* Also finds out whether the file is truncated. The caller destroys @pages, also after an error. */
int kt_pages_open(struct kt_pages *pages, const char *path);
void kt_pages_destroy(struct kt_pages *pages);
/*
 * Loads all that libkdumpfile reads for the page at this physical address. Returns -ENODATA, with
 * no message, if the file does not have the page.
 */
int kt_pages_load(struct kt_pages *pages, u64 addr, u64 page_size);

#endif
