// SPDX-License-Identifier: GPL-2.0-only
/* A JIT compiler's list of either kind, and a System.map. */
#include "fuzz.h"
#include "binary/lists.h"

static void look_up(struct kt_spans *spans)
{
	kt_spans_index(spans);
	kt_vec_for_each(span, &spans->all) {
		const struct kt_span *found = kt_spans_find(spans, span->addr, KT_NEVER, NULL);

		assert(!found || span->addr - found->addr < found->size);
		if (span->code)
			free(kt_copy(span->code, span->size));
		if (span->name)
			free(kt_format("%s", span->name));
	}
	kt_spans_destroy(spans);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	KT_AUTO_FREE char *jit = kt_copy(data, size), *map = kt_copy(data, size);
	struct kt_spans compiled = {}, mapped = {};

	kt_jit_add_symbols(jit, size, &compiled);
	look_up(&compiled);
	kt_system_map_add_symbols(map, &mapped);
	look_up(&mapped);
	return 0;
}
