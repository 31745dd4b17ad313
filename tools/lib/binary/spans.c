// SPDX-License-Identifier: GPL-2.0-only
#include "binary/spans.h"

/* The best name of an address comes first. */
static int kt_span_compare(const void *left, const void *right)
{
	const struct kt_span *a = left, *b = right;

	if (a->addr != b->addr)
		return KT_COMPARE(a->addr, b->addr);
	if (a->since != b->since)
		return KT_COMPARE(a->since, b->since);
	if (!a->name || !b->name)
		return KT_COMPARE(!a->name, !b->name);
	if (a->unsized != b->unsized)
		return a->unsized ? 1 : -1;
	if (a->rank != b->rank)
		return KT_COMPARE(b->rank, a->rank);
	if (strcspn(a->name, "@") != strcspn(b->name, "@"))
		return KT_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return strcmp(a->name, b->name);
}

static int kt_span_label_compare(const void *left, const void *right)
{
	const struct kt_span_label *a = left, *b = right;

	return KT_COMPARE(a->addr, b->addr);
}

void kt_spans_destroy(struct kt_spans *spans)
{
	free(spans->all.items);
	free(spans->labels.items);
}

void kt_spans_index_labels(struct kt_spans *spans)
{
	kt_vec_sort(&spans->labels, kt_span_label_compare);
}

const char *kt_spans_label(const struct kt_spans *spans, u64 addr, size_t index)
{
	const struct kt_span_label *labels = spans->labels.items;

	index += kt_bisect(i, spans->labels.count, labels[i].addr < addr);
	if (index >= spans->labels.count || labels[index].addr != addr)
		return NULL;
	return labels[index].name;
}

void kt_spans_index(struct kt_spans *spans)
{
	struct kt_span *last = NULL;
	size_t kept = 0;
	u64 max_end = 0;

	kt_vec_sort(&spans->all, kt_span_compare);
	kt_vec_for_each(span, &spans->all) {
		if (last && span->addr == last->addr && span->since == last->since) {
			if (span->name && last->name && strcmp(span->name, last->name) != 0)
				kt_spans_add_label(spans, span->addr, span->name);
			continue;
		}
		if (last && last->unsized)
			last->size = KT_MIN(last->size, span->addr - last->addr);
		if (last)
			last->max_end = max_end = KT_MAX(max_end, last->addr + last->size);
		/*
		 * Drop an assembly label or a nameless unwinding entry that lies inside a function.
		 */
		if ((span->unsized || !span->name) && span->addr < max_end)
			continue;
		last = &spans->all.items[kept++];
		*last = *span;
	}
	if (last)
		last->max_end = KT_MAX(max_end, last->addr + last->size);
	spans->all.count = kept;
	kt_spans_index_labels(spans);
}

const struct kt_span *kt_spans_find(const struct kt_spans *spans, u64 addr, u64 time,
				    u64 *ambiguous_count)
{
	const struct kt_span *all = spans->all.items, *best = NULL;
	size_t low = kt_bisect(i, spans->all.count, all[i].addr <= addr);
	bool ambiguous = false;

	while (low-- && all[low].max_end > addr) {
		const struct kt_span *span = &all[low];

		if (addr - span->addr >= span->size || span->since > time)
			continue;
		if (best && best->name && span->name && strcmp(best->name, span->name) != 0)
			ambiguous = true;
		if (!best || span->since > best->since)
			best = span;
	}
	if (ambiguous_count && ambiguous)
		++*ambiguous_count;
	return best;
}
