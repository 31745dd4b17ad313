// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/text.h"
#include "capture/traps.h"
#include "ktraceprof/collect/module.h"
#include "ktraceprof/itrace/cache.h"
#include "ktraceprof/itrace/calls.h"
#include "ktraceprof/itrace/kernel_entries.h"
#include "source/live.h"

#define MAX_QUEUED_RECORDS (1 << 20)
#define MAX_LEADING_CALLS 32

struct kt_kernel_tracer {
	struct kt_device device;
	struct kt_follower follower;
	struct kt_symbolizer vmlinux;
	u64 lost;
};

static int kt_list_all_functions(struct kt_device *device)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture live;
	const struct kt_rule modules = { .set = KT_FUNC_TRACE };
	struct kt_list_request request = { .rules = (unsigned long)&modules, .nr_rules = 1 };
	KT_VEC(struct kt_function) functions = {};
	int err;

	kt_capture_init(&live, "the live trace");
	err = kt_device_refresh(device);
	if (!err)
		err = kt_live_read_symbols(device, &live);
	for (u32 i = 0; !err && i < live.objects.items[0]->nr_symbols; i++) {
		const struct kt_symbol *symbol = &live.objects.items[0]->symbols[i];

		if ((symbol->flags & (KT_SYM_TRACEABLE | KT_SYM_INIT)) == KT_SYM_TRACEABLE)
			kt_vec_push(&functions,
				    (struct kt_function){ symbol->addr, KT_FUNC_TRACE });
	}
	request.functions = (unsigned long)functions.items;
	request.nr_functions = functions.count;
	if (!err)
		err = kt_device_request(device, KT_IOC_SET_LIST, &request);
	free(functions.items);
	return err;
}

/*
 * Also records each trap's first argument. For a fault that is the address, which shows whether the
 * code cache caused the fault.
 */
static int kt_kernel_tracer_open(struct kt_kernel_tracer *kernel, const struct kt_run *run)
{
	struct kt_configure_request request = { .which = KT_SET_ARGS, .settings.args = 1 };
	struct kt_device *device = &kernel->device;
	int err = kt_module_open(device, 1, 0);

	if (!err)
		err = kt_device_request(device, KT_IOC_CONFIGURE, &request);
	if (!err)
		err = kt_list_all_functions(device);
	if (err)
		return err;
	return kt_module_follow(run, device, &kernel->follower, KT_REQ_INTERRUPTS);
}

void kt_kernel_tracer_start(struct kt_itrace *itrace)
{
	struct kt_run *run = itrace->tracer->run;
	struct kt_kernel_tracer *kernel;

	if (itrace->options->no_kernel || access("/dev/" KT_DEVICE_NAME, F_OK))
		return;
	kernel = kt_alloc(1, sizeof(*kernel));
	if (kt_kernel_tracer_open(kernel, run)) {
		kt_remark(run, "The kernel's calls are left out: %s", kt_error());
		kt_kernel_tracer_destroy(kernel);
		return;
	}
	kt_symbolizer_init(&kernel->vmlinux, kernel->follower.capture.objects.items, 1);
	itrace->kernel = kernel;
	itrace->timed = kernel->follower.capture.trace.settings.clock == KT_CLOCK_COUNTER;
	if (!itrace->timed)
		kt_remark(
			run,
			"Faults and interrupts are left out, as the kernel does not trust the processor's counter");
}

void kt_kernel_tracer_destroy(struct kt_kernel_tracer *kernel)
{
	if (!kernel)
		return;
	kt_symbolizer_destroy(&kernel->vmlinux);
	kt_follower_destroy(&kernel->follower);
	kt_device_close(&kernel->device);
	free(kernel);
}

static void kt_queue_drop(struct kt_entry_queue *queue)
{
	queue->records -= queue->all.items[queue->first].records.count;
	free(queue->all.items[queue->first].records.items);
	if (++queue->first == queue->all.count)
		queue->first = queue->all.count = 0;
}

static void kt_queue_empty(struct kt_entry_queue *queue)
{
	while (queue->all.count)
		kt_queue_drop(queue);
}

static bool kt_is_kind(const struct kt_kernel_entry *entry, const char *name)
{
	return !strcmp(kt_trap_kinds(kt_own_arch())[entry->kind].name ?: "", name);
}

static bool kt_begins_entry(const struct kt_kernel_tracer *kernel,
			    const struct kt_kernel_call *record,
			    const struct kt_kernel_entry *entry)
{
	static const char *const notifying[] = { "exc_", "do_int3", "notify_d", "atomic_notifier",
						 NULL };
	const u64 *fields = record->fields;
	const struct kt_place *place = kt_symbolize(&kernel->vmlinux, fields[KT_FIELD_FUNCTION],
						    fields[KT_FIELD_TIME]);
	const char *name = place ? place->name : "", *caller;

	if (entry->cause == KT_BY_INTERRUPT)
		return kt_opens_interrupt(record, name);
	place = kt_symbolize_return(&kernel->vmlinux, fields[KT_FIELD_CALLER],
				    fields[KT_FIELD_TIME]);
	caller = place ? place->name : "";
	if (KT_ON_ARM64)
		return kt_begins(caller, "el0_") && kt_begins(name, "do_") &&
		       !strstr(name, "notify_resume");
	return !kt_is_kind(entry, "PGFLT") && strcmp(caller, "exc_page_fault") != 0 &&
	       kt_begins_any(caller, notifying);
}

/*
 * The module records a trap only after the kernel's entry code has made a few calls. Returns how
 * many of the final calls of @last really belong to @next.
 */
static size_t kt_count_leading_calls(const struct kt_kernel_tracer *kernel,
				     const struct kt_kernel_entry *last,
				     const struct kt_kernel_entry *next)
{
	size_t most = KT_MIN(last->records.count - KT_MIN(last->records.count, last->nr_certain),
			     MAX_LEADING_CALLS);
	size_t leading = 0;

	/*
	 * The first calls of an interrupt follow each other directly. A fault begins with one call
	 * on arm64, and on x86 with notifiers that make other calls in between.
	 */
	for (size_t count = 1; count <= most; count++) {
		if (kt_begins_entry(kernel, &last->records.items[last->records.count - count],
				    next))
			leading = count;
		else if (leading && next->cause == KT_BY_INTERRUPT)
			break;
		if (leading && KT_ON_ARM64 && next->cause == KT_BY_FAULT)
			break;
	}
	return leading;
}

static void kt_take_trap(const struct kt_kernel_tracer *kernel, struct kt_entry_queue *queue,
			 const struct kt_cursor *record)
{
	struct kt_kernel_entry *last = &queue->all.items[queue->all.count - 1];
	struct kt_kernel_entry entry = {
		.cause = kt_context_of(record) == KT_IN_TASK ? KT_BY_FAULT : KT_BY_INTERRUPT,
		.time = record->time,
		.addr = kt_field(record, KT_FIELD_CALLER),
		.detail = kt_field(record, KT_FIELD_ARG),
		.kind = kt_field(record, KT_FIELD_FUNCTION) % KT_TRAP_KINDS,
	};
	size_t leading = kt_count_leading_calls(kernel, last, &entry);

	/* The program's own system calls are handled at their stops, so this one was injected. */
	if (entry.kind == KT_TRAP_SYSCALL)
		entry.cause = KT_BY_TRACER;
	entry.nr_certain = leading + 1;
	last->records.count -= leading;
	for (size_t i = 0; i < leading; i++)
		kt_vec_push(&entry.records, last->records.items[last->records.count + i]);
	kt_vec_push(&queue->all, entry);
}

/*
 * Adds a kernel function call to the thread's latest entry into the kernel. If the tracer caused
 * that kernel entry, only its last calls are kept, as those may belong to the next kernel entry.
 */
static void kt_take_call(struct kt_entry_queue *queue, const struct kt_cursor *record)
{
	struct kt_kernel_entry *entry = &queue->all.items[queue->all.count - 1];
	struct kt_kernel_call copy = { .context = kt_context_of(record) };

	if (entry->cause == KT_BY_TRACER && entry->records.count == 2 * MAX_LEADING_CALLS) {
		memcpy(entry->records.items, entry->records.items + MAX_LEADING_CALLS,
		       MAX_LEADING_CALLS * sizeof(copy));
		entry->records.count -= MAX_LEADING_CALLS;
		entry->nr_certain = 0;
		queue->records -= MAX_LEADING_CALLS;
	}
	for (u32 field = 0; field < KT_FIELD_ARG; field++)
		copy.fields[field] = kt_field(record, field);
	kt_vec_push(&entry->records, copy);
	queue->records++;
}

static void kt_take_record(struct kt_itrace *itrace, const struct kt_cursor *record)
{
	const struct kt_tracee *tracee;
	struct kt_traced_thread *thread;
	struct kt_entry_queue *queue;
	u32 tid, pid;

	kt_translate_ids(record->capture, kt_field(record, KT_FIELD_IDS), record->time, &tid, &pid);
	tracee = (const void *)(unsigned long)kt_map_get(&itrace->tracer->by_tid, tid);
	thread = tracee ? tracee->priv : NULL;
	if (!thread || !(thread->timed || thread->entries.caller))
		return;
	queue = &thread->entries;
	if (!queue->all.count)
		kt_vec_push(&queue->all, (struct kt_kernel_entry){ KT_BY_TRACER });
	if (queue->records >= MAX_QUEUED_RECORDS)
		itrace->kernel->lost++;
	else if (!kt_is_trap(record))
		kt_take_call(queue, record);
	else if (kt_field(record, KT_FIELD_FUNCTION) & KT_TRAP_USER && !queue->caller)
		kt_take_trap(itrace->kernel, queue, record);
}

static void kt_kernel_tracer_read(struct kt_itrace *itrace)
{
	struct kt_follower *follower = &itrace->kernel->follower;
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;

	if (kt_follower_read(follower) <= 0) {
		itrace->kernel->lost++;
		return;
	}
	kt_vec_for_each(gap, &follower->capture.gaps)
		itrace->kernel->lost += gap->count;
	/* The array of objects is reallocated when a module is loaded. */
	itrace->kernel->vmlinux.objects = follower->capture.objects.items;
	kt_merge_init(&merge, &follower->capture, KT_ENTRY_FIELDS | KT_FIELD(ARG));
	while (kt_merge_next(&merge, &record) > 0)
		kt_take_record(itrace, record);
}

void kt_kernel_tracer_poll(struct kt_itrace *itrace)
{
	if (itrace->kernel && kt_follower_is_due(&itrace->kernel->follower))
		kt_kernel_tracer_read(itrace);
}

/*
 * Finds the state point of a trap, and sets KT_BY_TRACER for the traps that tracing itself has
 * caused: single steps, and the code cache's breakpoints, counter reads and page faults.
 */
static void kt_classify_entry(const struct kt_traced_thread *thread, struct kt_kernel_entry *entry)
{
	bool cached = kt_cache_locate(thread->cache, entry->addr, &entry->point);

	entry->classified = true;
	if (!cached &&
	    (entry->addr != thread->stepped.start || thread->stepped.flow == KT_FLOW_SYSCALL))
		entry->cause = KT_BY_TRACER;
	if (entry->cause == KT_BY_FAULT &&
	    (kt_is_kind(entry, "DEBUG") ||
	     (entry->point.done == KT_BLOCK_DONE && kt_is_kind(entry, "SYSREG")) ||
	     (cached &&
	      (kt_is_kind(entry, "BREAK") || kt_cache_maps(thread->cache, entry->detail)))))
		entry->cause = KT_BY_TRACER;
}

const struct kt_kernel_entry *kt_next_entry(struct kt_traced_thread *thread, u64 from, u64 until)
{
	struct kt_entry_queue *queue = &thread->entries;

	if (!thread->itrace->kernel || !thread->timed)
		return NULL;
	if (!kt_calls_hit(thread)) {
		queue->has_untraced = true;
		return NULL;
	}
	if (!queue->up_to_date) {
		kt_kernel_tracer_read(thread->itrace);
		for (size_t i = queue->first; i < queue->all.count; i++) {
			if (!queue->all.items[i].classified)
				kt_classify_entry(thread, &queue->all.items[i]);
		}
		queue->up_to_date = true;
	}
	while (queue->all.count &&
	       (queue->all.items[queue->first].cause == KT_BY_TRACER ||
		(queue->has_untraced && queue->all.items[queue->first].time < from)))
		kt_queue_drop(queue);
	queue->has_untraced = false;
	return queue->all.count && queue->all.items[queue->first].time < until ?
		       &queue->all.items[queue->first] :
		       NULL;
}

static void kt_attach_and_drop(struct kt_traced_thread *thread, u32 hit)
{
	struct kt_entry_queue *queue = &thread->entries;
	struct kt_kernel_entry *entry = &queue->all.items[queue->first];
	struct kt_kernel_tracer *kernel = thread->itrace->kernel;
	size_t count = entry->records.count;

	if (kt_attach_kernel_calls(thread, entry, hit, &kernel->follower.capture))
		kernel->lost += count;
	queue->records -= count - entry->records.count;
	kt_queue_drop(queue);
}

void kt_attach_next_entry(struct kt_traced_thread *thread, u64 resumed)
{
	struct kt_entry_queue *queue = &thread->entries;
	struct kt_kernel_entry *entry = &queue->all.items[queue->first];

	/*
	 * Drop later calls. They belong to another kernel entry, of a kind that the module cannot
	 * observe.
	 */
	for (; entry->records.count &&
	       entry->records.items[entry->records.count - 1].fields[KT_FIELD_TIME] >= resumed;
	     queue->records--)
		entry->records.count--;
	kt_calls_pause(thread);
	kt_attach_and_drop(thread, kt_calls_hit(thread));
}

void kt_attach_all_entries(struct kt_traced_thread *thread)
{
	while (kt_next_entry(thread, KT_NEVER, KT_NEVER))
		kt_attach_next_entry(thread, KT_NEVER);
}

void kt_entries_resume(struct kt_traced_thread *thread)
{
	thread->entries.up_to_date = false;
	if (thread->entries.has_untraced && !thread->entries.caller)
		kt_queue_empty(&thread->entries);
}

void kt_syscall_begin(struct kt_traced_thread *thread)
{
	struct kt_entry_queue *queue = &thread->entries;

	if (!thread->itrace->kernel || !kt_calls_hit(thread))
		return;
	kt_kernel_tracer_read(thread->itrace);
	kt_queue_empty(queue);
	kt_vec_push(&queue->all, (struct kt_kernel_entry){ KT_BY_SYSCALL });
	queue->caller = kt_calls_hit(thread);
	queue->has_untraced = false;
}

void kt_syscall_end(struct kt_traced_thread *thread)
{
	if (!thread->entries.caller)
		return;
	kt_kernel_tracer_read(thread->itrace);
	kt_attach_and_drop(thread, thread->entries.caller);
	thread->entries.caller = 0;
}

void kt_entry_queue_destroy(struct kt_entry_queue *queue)
{
	kt_queue_empty(queue);
	free(queue->all.items);
}

void kt_kernel_tracer_finish(struct kt_itrace *itrace)
{
	if (itrace->untimed)
		kt_remark(
			itrace->tracer->run,
			"Faults and interrupts are left out where a thread has forbidden itself the processor's counter");
	if (itrace->kernel && itrace->kernel->lost)
		kt_remark(
			itrace->tracer->run,
			"Up to %llu of the kernel's calls were lost, as they came too fast, or more than %d between two stops",
			itrace->kernel->lost, MAX_QUEUED_RECORDS);
	kt_kernel_tracer_destroy(itrace->kernel);
	itrace->kernel = NULL;
}
