/* SPDX-License-Identifier: GPL-2.0-only */
/* The heap behind every merge: items[0] is the source that goes first. */
#ifndef KT_HEAP_H
#define KT_HEAP_H

#include "base/base.h"

struct kt_heap {
	void **items;
	size_t count;
};

typedef bool kt_before_fn(const void *a, const void *b);

/* Restores the order after items[at] has moved on. */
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

/* To be called when the first source has moved on, or has ended. */
static inline void kt_heap_update(struct kt_heap *heap, bool ended, kt_before_fn *before)
{
	if (ended)
		heap->items[0] = heap->items[--heap->count];
	kt_heap_sift(heap, 0, before);
}

#endif
