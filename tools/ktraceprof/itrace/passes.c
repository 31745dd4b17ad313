// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each thread's passes into the kernel, from the module. A system call stops the thread.
 * A fault or an interrupt finds its block in the log by the time, from the same counter.
 */
#include <unistd.h>

#include "../trapper.h"
#include "base/text.h"
#include "capture/traps.h"
#include "itrace.h"
#include "source/live.h"

#define MAX_QUEUED_RECORDS (1 << 20)
#define MAX_PRELUDE 32

struct kt_passes {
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
	err = kt_device_refresh(device) ?: kt_live_read_symbols(device, &live);
	for (u32 i = 0; !err && i < live.objects.items[0]->nr_symbols; i++) {
		const struct kt_symbol *symbol = &live.objects.items[0]->symbols[i];

		if ((symbol->flags & (KT_SYM_TRACEABLE | KT_SYM_INIT)) == KT_SYM_TRACEABLE)
			kt_vec_push(&functions,
				    (struct kt_function){ symbol->addr, KT_FUNC_TRACE });
	}
	request.functions = (unsigned long)functions.items;
	request.nr_functions = functions.count;
	err = err ?: kt_device_request(device, KT_IOC_SET_LIST, &request);
	free(functions.items);
	return err;
}

/* With each trap's first value, which tells our own faults from the program's. */
static int kt_passes_open(struct kt_passes *passes, const struct kt_run *run)
{
	struct kt_configure_request request = { .which = KT_SET_ARGS, .settings.args = 1 };
	struct kt_device *device = &passes->device;
	int err = kt_trapper_claim(device, 1, 0) ?:
			  kt_device_request(device, KT_IOC_CONFIGURE, &request);

	return err				     ?:
		       kt_list_all_functions(device) ?:
		       kt_trapper_follow(run, device, &passes->follower);
}

int kt_passes_start(struct kt_itrace *itrace)
{
	struct kt_run *run = itrace->tracer->run;
	struct kt_passes *passes;

	if (run->options->no_kernel || access("/dev/" KT_DEVICE_NAME, F_OK))
		return 0;
	passes = kt_alloc(1, sizeof(*passes));
	if (kt_passes_open(passes, run)) {
		kt_remark(run, "The kernel's calls are left out: %s", kt_error());
		kt_passes_destroy(passes);
		return 0;
	}
	kt_symbolizer_init(&passes->vmlinux, passes->follower.capture.objects.items, 1);
	itrace->passes = passes;
	itrace->timed = passes->follower.capture.trace.settings.clock == KT_CLOCK_COUNTER;
	if (!itrace->timed)
		kt_remark(
			run,
			"Faults and interrupts are left out, as the kernel does not trust the processor's counter");
	return 0;
}

void kt_passes_destroy(struct kt_passes *passes)
{
	if (!passes)
		return;
	kt_symbolizer_destroy(&passes->vmlinux);
	kt_follower_destroy(&passes->follower);
	kt_device_close(&passes->device);
	free(passes);
}

static void kt_queue_drop(struct kt_pass_queue *queue)
{
	queue->records -= queue->all.items[queue->first].records.count;
	free(queue->all.items[queue->first].records.items);
	if (++queue->first == queue->all.count)
		queue->first = queue->all.count = 0;
}

static void kt_queue_empty(struct kt_pass_queue *queue)
{
	while (queue->all.count)
		kt_queue_drop(queue);
}

static bool kt_is_kind(const struct kt_pass *pass, const char *name)
{
	return !strcmp(kt_trap_kinds(kt_own_arch())[pass->kind].name ?: "", name);
}

static bool kt_begins_pass(const struct kt_passes *passes, const struct kt_pass_call *record,
			   const struct kt_pass *pass)
{
	static const char *const notifying[] = { "exc_", "do_int3", "notify_d", "atomic_notifier",
						 NULL };
	const u64 *fields = record->fields;
	const struct kt_place *place = kt_symbolize(&passes->vmlinux, fields[KT_FIELD_FUNCTION],
						    fields[KT_FIELD_TIME]);
	const char *name = place ? place->name : "", *caller;

	if (pass->cause == KT_BY_INTERRUPT)
		return !strcmp(name, KT_INTERRUPT_ENTRY);
	place = kt_symbolize_return(&passes->vmlinux, fields[KT_FIELD_CALLER],
				    fields[KT_FIELD_TIME]);
	caller = place ? place->name : "";
	if (KT_ON_ARM64)
		return kt_begins(caller, "el0_") && kt_begins(name, "do_") &&
		       !strstr(name, "notify_resume");
	return !kt_is_kind(pass, "PGFLT") && strcmp(caller, "exc_page_fault") != 0 &&
	       kt_begins_any(caller, notifying);
}

/* How many of its last calls belong to the next pass, whose trap is recorded a little late. */
static size_t kt_count_prelude(const struct kt_passes *passes, const struct kt_pass *last,
			       const struct kt_pass *next)
{
	size_t most = KT_MIN(last->records.count - KT_MIN(last->records.count, last->opening),
			     MAX_PRELUDE);
	size_t prelude = 0;

	/* Only x86's notifiers take several calls from the entry code. */
	for (size_t count = 1;
	     count <= most && (!prelude || (!KT_ON_ARM64 && next->cause == KT_BY_FAULT)); count++) {
		if (kt_begins_pass(passes, &last->records.items[last->records.count - count], next))
			prelude = count;
	}
	return prelude;
}

static void kt_take_trap(const struct kt_passes *passes, struct kt_pass_queue *queue,
			 const struct kt_cursor *record)
{
	struct kt_pass *last = &queue->all.items[queue->all.count - 1];
	struct kt_pass pass = {
		.cause = kt_context_of(record) == KT_IN_TASK ? KT_BY_FAULT : KT_BY_INTERRUPT,
		.time = record->time,
		.addr = kt_field(record, KT_FIELD_CALLER),
		.detail = kt_field(record, KT_FIELD_ARG),
		.kind = kt_field(record, KT_FIELD_FUNCTION) % KT_TRAP_KINDS,
	};
	size_t prelude = kt_count_prelude(passes, last, &pass);

	/* Those of the program have stopped it, so this one is ours. */
	if (pass.kind == KT_TRAP_SYSCALL)
		pass.cause = KT_BY_TRACER;
	pass.opening = prelude + 1;
	last->records.count -= prelude;
	for (size_t i = 0; i < prelude; i++)
		kt_vec_push(&pass.records, last->records.items[last->records.count + i]);
	kt_vec_push(&queue->all, pass);
}

/* Of what is not the program's, only the end may be needed. */
static void kt_take_call(struct kt_pass_queue *queue, const struct kt_cursor *record)
{
	struct kt_pass *pass = &queue->all.items[queue->all.count - 1];
	struct kt_pass_call copy = { .context = kt_context_of(record) };

	if (pass->cause == KT_BY_TRACER && pass->records.count == 2 * MAX_PRELUDE) {
		memcpy(pass->records.items, pass->records.items + MAX_PRELUDE,
		       MAX_PRELUDE * sizeof(copy));
		pass->records.count -= MAX_PRELUDE;
		pass->opening = 0;
		queue->records -= MAX_PRELUDE;
	}
	for (u32 field = 0; field < KT_FIELD_ARG; field++)
		copy.fields[field] = kt_field(record, field);
	kt_vec_push(&pass->records, copy);
	queue->records++;
}

static void kt_take_record(struct kt_itrace *itrace, const struct kt_cursor *record)
{
	const struct kt_tracee *tracee;
	struct kt_traced *thread;
	struct kt_pass_queue *queue;
	u32 tid, pid;

	kt_translate_ids(record->capture, kt_field(record, KT_FIELD_IDS), record->time, &tid, &pid);
	tracee = (const void *)(unsigned long)kt_map_get(&itrace->tracer->by_tid, tid);
	thread = tracee ? tracee->own : NULL;
	if (!thread || !(thread->timed || thread->passes.caller))
		return;
	queue = &thread->passes;
	if (!queue->all.count)
		kt_vec_push(&queue->all, (struct kt_pass){ KT_BY_TRACER });
	if (queue->records >= MAX_QUEUED_RECORDS)
		itrace->passes->lost++;
	else if (!kt_is_trap(record))
		kt_take_call(queue, record);
	else if (kt_field(record, KT_FIELD_FUNCTION) & KT_TRAP_USER && !queue->caller)
		kt_take_trap(itrace->passes, queue, record);
}

static void kt_passes_read(struct kt_itrace *itrace)
{
	struct kt_follower *follower = &itrace->passes->follower;
	KT_CLEANUP(kt_merge_destroy) struct kt_merge merge = {};
	const struct kt_cursor *record;

	if (kt_follower_read(follower) <= 0) {
		itrace->passes->lost++;
		return;
	}
	kt_vec_for_each(gap, &follower->capture.gaps)
		itrace->passes->lost += gap->count;
	/* The list of objects moves as modules come. */
	itrace->passes->vmlinux.objects = follower->capture.objects.items;
	kt_merge_init(&merge, &follower->capture, KT_PASS_FIELDS | KT_FIELD(ARG));
	while (kt_merge_next(&merge, &record) > 0)
		kt_take_record(itrace, record);
}

void kt_passes_poll(struct kt_itrace *itrace)
{
	if (itrace->passes && kt_follower_is_due(&itrace->passes->follower))
		kt_passes_read(itrace);
}

/* Single steps are ours, and so are the breakpoints, counter readings and pages of the cache. */
static void kt_pass_locate(const struct kt_traced *thread, struct kt_pass *pass)
{
	bool cached = kt_cache_locate(thread->cache, pass->addr, &pass->point);

	pass->located = true;
	if (!cached && (pass->addr != thread->step.start || thread->step.flow == KT_FLOW_SYSCALL))
		pass->cause = KT_BY_TRACER;
	if (pass->cause == KT_BY_FAULT &&
	    (kt_is_kind(pass, "DEBUG") ||
	     (pass->point.done == KT_WHOLE && kt_is_kind(pass, "SYSREG")) ||
	     (cached && (kt_is_kind(pass, "BREAK") || kt_cache_maps(thread->cache, pass->detail)))))
		pass->cause = KT_BY_TRACER;
}

const struct kt_pass *kt_pass_due(struct kt_traced *thread, u64 from, u64 until)
{
	struct kt_pass_queue *queue = &thread->passes;

	if (!thread->itrace->passes || !thread->timed)
		return NULL;
	if (!kt_calls_hit(thread)) {
		queue->blind = true;
		return NULL;
	}
	if (!queue->gathered) {
		kt_passes_read(thread->itrace);
		for (size_t i = queue->first; i < queue->all.count; i++) {
			if (!queue->all.items[i].located)
				kt_pass_locate(thread, &queue->all.items[i]);
		}
		queue->gathered = true;
	}
	while (queue->all.count && (queue->all.items[queue->first].cause == KT_BY_TRACER ||
				    (queue->blind && queue->all.items[queue->first].time < from)))
		kt_queue_drop(queue);
	queue->blind = false;
	return queue->all.count && queue->all.items[queue->first].time < until ?
		       &queue->all.items[queue->first] :
		       NULL;
}

static void kt_pass_add(struct kt_traced *thread, u32 hit)
{
	struct kt_pass_queue *queue = &thread->passes;
	struct kt_pass *pass = &queue->all.items[queue->first];
	struct kt_passes *passes = thread->itrace->passes;
	size_t count = pass->records.count;

	if (kt_graft(thread, pass, hit, &passes->follower.capture))
		passes->lost += count;
	queue->records -= count - pass->records.count;
	kt_queue_drop(queue);
}

void kt_pass_take(struct kt_traced *thread, u64 back)
{
	struct kt_pass_queue *queue = &thread->passes;
	struct kt_pass *pass = &queue->all.items[queue->first];

	/* The thread may have entered the kernel again in a way that the module cannot observe. */
	for (; pass->records.count &&
	       pass->records.items[pass->records.count - 1].fields[KT_FIELD_TIME] >= back;
	     queue->records--)
		pass->records.count--;
	kt_calls_pause(thread);
	kt_pass_add(thread, kt_calls_hit(thread));
}

void kt_passes_take_all(struct kt_traced *thread)
{
	while (kt_pass_due(thread, KT_NEVER, KT_NEVER))
		kt_pass_take(thread, KT_NEVER);
}

void kt_passes_resume(struct kt_traced *thread)
{
	thread->passes.gathered = false;
	if (thread->passes.blind && !thread->passes.caller)
		kt_queue_empty(&thread->passes);
}

void kt_syscall_begin(struct kt_traced *thread)
{
	struct kt_pass_queue *queue = &thread->passes;

	if (!thread->itrace->passes || !kt_calls_hit(thread))
		return;
	kt_passes_read(thread->itrace);
	kt_queue_empty(queue);
	kt_vec_push(&queue->all, (struct kt_pass){ KT_BY_SYSCALL });
	queue->caller = kt_calls_hit(thread);
	queue->blind = false;
}

void kt_syscall_end(struct kt_traced *thread)
{
	if (!thread->passes.caller)
		return;
	kt_passes_read(thread->itrace);
	kt_pass_add(thread, thread->passes.caller);
	thread->passes.caller = 0;
}

void kt_pass_queue_destroy(struct kt_pass_queue *queue)
{
	kt_queue_empty(queue);
	free(queue->all.items);
}

void kt_passes_finish(struct kt_itrace *itrace)
{
	if (itrace->untimed)
		kt_remark(
			itrace->tracer->run,
			"Faults and interrupts are left out where a thread has forbidden itself the processor's counter");
	if (itrace->passes && itrace->passes->lost)
		kt_remark(
			itrace->tracer->run,
			"Up to %llu of the kernel's calls were lost, as they came too fast, or more than %d between two stops",
			itrace->passes->lost, MAX_QUEUED_RECORDS);
	kt_passes_destroy(itrace->passes);
	itrace->passes = NULL;
}
