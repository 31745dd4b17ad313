// SPDX-License-Identifier: GPL-2.0-only
/* Lines of an option's number and its value. A later command must read the same from the module. */
#include "fuzz.h"
#include "ktracer/condition.h"

static void check_inherited(const struct kt_watches *typed)
{
	struct kt_watches inherited = {};
	struct kt_watch_text text = {};

	if (kt_watches_write(typed, &text))
		return;
	assert(!kt_watches_inherit(&inherited, &text));
	assert(inherited.all.count == typed->all.count);
	for (size_t i = 0; i < typed->all.count; i++) {
		const struct kt_watch *a = &typed->all.items[i], *b = &inherited.all.items[i];

		assert(a->kind == b->kind && !strcmp(a->glob, b->glob));
		assert(a->nr_comparisons == b->nr_comparisons);
		for (u32 term = 0; term < a->nr_comparisons; term++) {
			const struct kt_comparison *x = &a->comparisons[term];
			const struct kt_comparison *y = &b->comparisons[term];

			assert(x->field == y->field && x->op == y->op && x->value == y->value);
			assert(x->field <= KT_TERM_BY_NAME && x->op && x->op <= KT_OP_ALL);
		}
	}
	free(inherited.all.items);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	KT_AUTO_FREE char *text = kt_copy(data, size);
	struct kt_watches watches = {};
	char *rest = text, *line;

	while ((line = strtok_r(rest, "\n", &rest)))
		kt_watches_add(&watches, (u8)*line % KT_WATCH_KINDS, line + 1);
	check_inherited(&watches);
	free(watches.all.items);
	return 0;
}
