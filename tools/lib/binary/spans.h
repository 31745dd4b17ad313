/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address ranges of a binary's functions. Unlike kernel symbols, spans may nest, and a JIT
 * compiler may put several at one address over time.
 */
#ifndef KT_SPANS_H
#define KT_SPANS_H

#include "base/base.h"

struct kt_span {
	u64 addr;
	u64 since; /* when a JIT compiler generated the function, and otherwise 0 */
	u64 max_end; /* the highest end address of this span and all earlier ones */
	const char *name; /* @name and @code may be NULL */
	const u8 *code;
	u32 size;
	u8 rank; /* of several names for one address, the highest rank wins */
	bool unsized; /* @size is only an upper limit: the span ends where the next begins */
};

/* Another name of a function, or the name of the function that a stub or a pointer leads to. */
struct kt_span_label {
	u64 addr;
	const char *name;
};

struct kt_spans {
	KT_VEC(struct kt_span) all;
	KT_VEC(struct kt_span_label) labels;
};

static inline void kt_spans_add(struct kt_spans *spans, struct kt_span span)
{
	if (span.size)
		kt_vec_push(&spans->all, span);
}

static inline void kt_spans_add_label(struct kt_spans *spans, u64 addr, const char *name)
{
	if (name && *name)
		kt_vec_push(&spans->labels, (struct kt_span_label){ addr, name });
}

void kt_spans_destroy(struct kt_spans *spans);
/*
 * Call this after the last span is added. Of the spans at one address, all but the best become
 * labels.
 */
void kt_spans_index(struct kt_spans *spans);
/* Call this after adding labels to spans that are already indexed. */
void kt_spans_index_labels(struct kt_spans *spans);
/* Returns label number @index of @addr, or NULL. */
const char *kt_spans_label(const struct kt_spans *spans, u64 addr, size_t index);
/*
 * Returns the newest span that holds @addr at @time, the innermost if several are equally new, or
 * NULL. Increments *ambiguous_count, if given, when a span of another name holds @addr too.
 */
const struct kt_span *kt_spans_find(const struct kt_spans *spans, u64 addr, u64 time,
				    u64 *ambiguous_count);

#endif
