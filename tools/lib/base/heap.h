/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary min-heap for merging sorted sources. @items[0] is the source to read from next. */
#ifndef KT_HEAP_H
#define KT_HEAP_H

#include "base/base.h"

struct kt_heap {
	void **items;
	size_t count;
};

typedef bool kt_before_fn(const void *a, const void *b);

/* Restores the heap order after the key of items[at] has increased. */
static inline void kt_heap_sift(const struct kt_heap *heap, size_t at, kt_before_fn *before)
{
	void **items = heap->items;

	for (size_t child = 2 * at + 1; child < heap->count; child = 2 * at + 1) {
		void *item = items[at];

		if (child + 1 < heap->count && before(items[child + 1], items[child]))
			child++;
		if (!before(items[child], item))
			break;
		items[at] = items[child];
		items[child] = item;
		at = child;
	}
}

static inline void kt_heap_build(const struct kt_heap *heap, kt_before_fn *before)
{
	for (size_t at = heap->count / 2; at-- > 0;)
		kt_heap_sift(heap, at, before);
}

/* Call this after reading from items[0]. @ended means that this source is exhausted. */
static inline void kt_heap_update(struct kt_heap *heap, bool ended, kt_before_fn *before)
{
	if (ended)
		heap->items[0] = heap->items[--heap->count];
	kt_heap_sift(heap, 0, before);
}

#endif
