/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of a binary. Unlike the kernel's, they may nest, and follow each other in time. */
#ifndef KT_SPANS_H
#define KT_SPANS_H

#include "base/base.h"

struct kt_span {
	u64 addr;
	u64 since;
	u64 reach; /* the highest end of this one and those before it */
	const char *name; /* this and the code may be NULL */
	const u8 *code;
	u32 size;
	u8 rank; /* the highest of an address names it */
	bool unsized; /* it ends where the next one begins, at the latest */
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
/* After the last is added. Of the spans at one address, all but the best become labels. */
void kt_spans_index(struct kt_spans *spans);
/* After labels have been added to spans that are indexed already. */
void kt_spans_index_labels(struct kt_spans *spans);
/* The label with that index among those of the address, or NULL. */
const char *kt_spans_label(const struct kt_spans *spans, u64 addr, size_t index);
/* The latest and then innermost, or NULL. Counts in "rivals" if others were there before. */
const struct kt_span *kt_spans_find(const struct kt_spans *spans, u64 addr, u64 time, u64 *rivals);

#endif
