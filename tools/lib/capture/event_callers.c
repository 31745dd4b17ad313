// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "capture/event_callers.h"
#include "symbols/object.h"

u64 kt_restorable_stub(const struct kt_capture *capture)
{
	if (!kt_describes(&capture->descriptions, KT_DESCRIBES_EVENT))
		return 0;
	if (capture->trace.settings.args < capture->system.max_args)
		return 0;
	/* A call that fails its condition at the return has run through the stub, but has no record. */
	if (capture->trace.flags & (KT_TRACE_OTHERS_WRAPPED | KT_TRACE_LISTS_MIXED) ||
	    kt_capture_has_option(capture, "--when"))
		return 0;
	kt_vec_for_each(object, &capture->objects) {
		if (!strcmp((*object)->name, KT_STUBS_MODULE))
			return kt_object_address(*object, "kt_stub_return");
	}
	return 0;
}

bool kt_delivers_to_perf(const char *name)
{
	static const char *const prefixes[] = {
		"__traceiter_",	       "perf_trace_",		"perf_syscall_",
		"perf_event_raw_",     "perf_tp_event",		"perf_swevent_",
		"perf_event_overflow", "__perf_event_overflow", NULL
	};

	return kt_begins_any(name, prefixes);
}

bool kt_call_may_pass_on(const struct kt_cursor *call, u64 stub)
{
	for (u32 n = 0; n < KT_MAX_ARGS; n++) {
		if (kt_field(call, KT_FIELD_ARG + n) == stub)
			return true;
	}
	return false;
}

void kt_restore_event_caller(kt_data_heap *heap, u64 reference, u64 stub, u64 caller)
{
	struct kt_item_list items = kt_data_at(heap, reference);
	const struct kt_item *item;
	bool reports_caller = false;

	while ((item = kt_next_item(&items))) {
		u64 *words = (u64 *)(heap->items + ((const u8 *)item->payload - heap->items));

		if (item->kind != KT_ITEM_ENTRY && item->kind != KT_ITEM_NUMBER)
			continue;
		/*
		 * The entry is the first item. A fetched value can hold the stub although the entry
		 * does not. An earlier call has then stored it, and that call's caller is unknown.
		 */
		if (item->kind == KT_ITEM_NUMBER && !reports_caller)
			return;
		for (size_t i = 0; i < item->length / sizeof(*words); i++) {
			if (words[i] != stub)
				continue;
			words[i] = caller;
			reports_caller = true;
		}
	}
}
