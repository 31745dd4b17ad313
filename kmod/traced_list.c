// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "area.h"
#include "desc.h"
#include "traced_list.h"

/* Only its functions and rules are set. */
static struct kt_list traced;

static void *kt_duplicate(const void *items, size_t size)
{
	void *copy = kvmalloc(size, KT_GFP);

	if (copy && size)
		memcpy(copy, items, size);
	return copy;
}

static void kt_traced_list_publish(void)
{
	kt_desc_publish(KT_REGION_TRACED_FUNCTIONS, traced.functions,
			traced.nr_functions * sizeof(*traced.functions));
	kt_desc_publish(KT_REGION_TRACED_RULES, traced.rules,
			traced.nr_rules * sizeof(*traced.rules));
}

void kt_traced_list_keep(const struct kt_list *active)
{
	struct kt_trace *trace = &kt_desc->trace;

	lockdep_assert_held(&kt_lock);
	if (!trace->starts || kt_state() == KT_STATE_ON || trace->flags & KT_TRACE_LIST_CHANGED)
		return;
	traced.functions = kt_duplicate(active->functions,
					active->nr_functions * sizeof(*active->functions));
	traced.rules = kt_duplicate(active->rules, active->nr_rules * sizeof(*active->rules));
	if (traced.functions && traced.rules) {
		traced.nr_functions = active->nr_functions;
		traced.nr_rules = active->nr_rules;
	} else {
		trace->flags |= KT_TRACE_LISTS_MIXED;
	}
	kt_traced_list_publish();
	trace->flags |= KT_TRACE_LIST_CHANGED;
}

void kt_traced_list_forget(void)
{
	struct kt_list old = traced;

	lockdep_assert_held(&kt_lock);
	kt_desc->trace.flags &= ~KT_TRACE_LIST_CHANGED;
	traced = (struct kt_list){};
	kt_traced_list_publish();
	kt_list_destroy(&old);
}

void kt_traced_list_compare(const struct kt_list *active)
{
	if (kt_lists_choose_alike(&traced, active))
		kt_traced_list_forget();
}

bool kt_traced_list_covers_module(const struct kt_list *active, const char *name)
{
	u32 flags = kt_desc->trace.flags;

	if (flags & KT_TRACE_LISTS_MIXED)
		return true;
	return kt_list_covers_module(flags & KT_TRACE_LIST_CHANGED ? &traced : active, name);
}
