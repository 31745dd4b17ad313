/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maps a kernel address to a symbol. A lookup also takes a time, because modules load and unload,
 * and so one address can belong to different symbols during a trace.
 */
#ifndef KT_SYMBOLIZER_H
#define KT_SYMBOLIZER_H

#include "base/map.h"
#include "symbols/object.h"
#include "symbols/prototype.h"

#define KT_MAX_SYMBOL_LENGTH 512
#define KT_PLACE_BITS 13
/* A lookup at this time finds only the modules that have not been unloaded. */
#define KT_NOW (KT_NEVER - 1)

/* Why a symbol's first instruction can appear as a return address. */
enum kt_return {
	KT_RETURN_NONE, /* no special reason: the call was the end of the previous function */
	KT_RETURN_SYNTHETIC, /* the kernel builds a frame that returns here, as for ret_from_fork */
	KT_RETURN_DIVERTED, /* a return probe has replaced the real address with this trampoline */
};

/* The result of a lookup, which is also an entry of the cache. */

struct kt_place {
	u64 addr;
	u64 from; /* the result is valid from this time on */
	u64 span; /* how long the result stays valid; 0 in an unused cache entry */
	const struct kt_object *object; /* NULL if no symbol contains the address */
	const char *name;
	const struct kt_prototype *prototype; /* or NULL */
	u32 offset; /* of the address within the symbol */
	u32 length; /* of the name */
	bool plain; /* the name needs no escapes; see kt_is_plain() */
	bool text; /* the symbol is code */
	enum kt_return entry;
};

struct kt_symbolizer {
	struct kt_object *const *objects;
	size_t nr_objects;
	const struct kt_prototype *prototypes; /* optional; sorted by kt_prototype_compare() */
	size_t nr_prototypes;
	u64 lowest;
	struct kt_place *cache;
};

void kt_symbolizer_init(struct kt_symbolizer *symbolizer, struct kt_object *const *objects,
			size_t count);
void kt_symbolizer_destroy(struct kt_symbolizer *symbolizer);
/* The slow path of kt_symbolize(), for a cache miss. */
void kt_symbolizer_fill(const struct kt_symbolizer *symbolizer, struct kt_place *place, u64 addr,
			u64 time);

/* Returns NULL if no symbol contains @addr. The result is valid until the next lookup. */
static inline const struct kt_place *kt_symbolize(const struct kt_symbolizer *symbolizer, u64 addr,
						  u64 time)
{
	struct kt_place *place;

	if (addr < symbolizer->lowest)
		return NULL;
	place = &symbolizer->cache[kt_spread(addr, KT_PLACE_BITS)];
	if (place->addr != addr || time - place->from >= place->span)
		kt_symbolizer_fill(symbolizer, place, addr, time);
	return place->object ? place : NULL;
}

/* Returns the function or trampoline that the return address @addr belongs to, or NULL. */
const struct kt_place *kt_symbolize_return(const struct kt_symbolizer *symbolizer, u64 addr,
					   u64 time);

#endif
