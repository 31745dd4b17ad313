/* SPDX-License-Identifier: GPL-2.0-only */
/* Random access to a capture's records by index, through a cache of unpacked chunks. */
#ifndef KT_STORE_H
#define KT_STORE_H

#include "capture/cursor.h"

struct kt_store {
	const struct kt_capture *capture;
	struct kt_stored_chunk *chunks;
	struct kt_cached_block *cache;
	u32 cache_size;
	u32 next_victim;
	struct kt_cursor record;
};

void kt_store_init(struct kt_store *store, const struct kt_capture *capture);
void kt_store_destroy(struct kt_store *store);
/* Points store->record at the record, with all its fields. That cursor cannot be advanced. */
int kt_store_fetch(struct kt_store *store, u32 index);

#endif
