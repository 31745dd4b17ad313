// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/tree.h"
#include "base/text.h"
#include "ktraceprof/itrace/calls.h"
#include "ktraceprof/itrace/kernel_calls.h"

#define STACK_BYTES (16 << 10)

/*
 * Writes the records of @entry into @capture as those of one CPU, so that a call tree can be built.
 */
static int kt_entry_to_capture(const struct kt_kernel_entry *entry, struct kt_capture *capture,
			       struct kt_output *out)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block;
	int err = kt_output_open_scratch(out, true);

	kt_block_init(&block, KT_ENTRY_FIELDS, KT_CHUNK_RECORDS);
	for (size_t i = 0; !err && i < entry->records.count; i++) {
		for (u32 field = 0; field < KT_FIELD_ARG; field++)
			block.fields[field][block.count] =
				field == KT_FIELD_SEQ ? i : entry->records.items[i].fields[field];
		if (++block.count < KT_CHUNK_RECORDS && i + 1 < entry->records.count)
			continue;
		kt_block_write(&block, 0, capture, out);
		block.count = 0;
	}
	capture->fd = out->fd;
	if (!err)
		err = kt_output_flush(out);
	if (err)
		return err;
	return kt_capture_index(capture);
}

static u32 kt_add_kernel_call(struct kt_traced_thread *thread, u32 parent, const char *module,
			      const char *name)
{
	struct kt_path_builder *paths = &thread->itrace->tracer->paths;
	struct kt_path_frame frame = { .module = kt_add_text(paths, module) };
	u32 hit;

	frame.name = kt_add_text(paths, name);
	hit = parent ? kt_child_hit(thread, parent, frame, KT_HIT_KERNEL) : 0;
	if (hit)
		paths->to->hits.items[hit - 1].calls++;
	else
		paths->to->run.overflows++;
	if (strcmp(name, KT_KERNEL_FRAME) != 0)
		kt_put_arc(thread, &(struct kt_step_record){ KT_STEP_KERNEL_CALL }, frame);
	return hit;
}

/*
 * Whether a call comes from the kernel's system call exit path. That path is not traced itself and
 * may use more stack than the system call did, so it is recognized by the caller's name.
 */
static bool kt_is_syscall_exit(const struct kt_tree *tree, const u64 *fields)
{
	static const char *const callers[] = { "syscall_exit",	 "syscall_trace_exit",
					       "report_syscall", "do_syscall_64",
					       "el0_svc",	 NULL };
	const struct kt_place *caller = kt_symbolize_return(&tree->symbolizer,
							    fields[KT_FIELD_CALLER],
							    fields[KT_FIELD_TIME]);

	return caller && kt_begins_any(caller->name, callers);
}

static const struct kt_place *kt_callee_of(const struct kt_tree *tree, const u64 *fields)
{
	return kt_symbolize(&tree->symbolizer, fields[KT_FIELD_FUNCTION], fields[KT_FIELD_TIME]);
}

static u32 kt_add_record(struct kt_traced_thread *thread, u32 parent, const struct kt_place *place)
{
	return kt_add_kernel_call(thread, parent, place ? place->object->name : KT_KERNEL_FRAME,
				  place ? place->name : KT_UNKNOWN_FRAME);
}

bool kt_opens_interrupt(const struct kt_kernel_call *call, const char *name)
{
	if (call->context != KT_IN_TASK)
		return false;
	if (kt_begins(name, "irq_enter"))
		return true;
	/*
	 * Before Linux 5.16, arm64 first calls the handler of the interrupt controller, such as
	 * gic_handle_irq().
	 */
	return KT_ON_ARM64 && (strstr(name, "_handle_irq") || strstr(name, "handle_domain_irq"));
}

struct kt_interruption {
	u64 task_sp; /* the stack pointer of the last call before the interrupt */
	/* the stack pointer at the interrupt's entry code, or 0 outside an interrupt */
	u64 entry_sp;
};

static bool kt_is_near(u64 one, u64 other)
{
	return one - other + STACK_BYTES < 2 * STACK_BYTES;
}

/*
 * Whether a call belongs to an interrupt. The first and last calls of an interrupt are recorded in
 * task context, so they are recognized by a stack pointer below the interrupt's entry or on another
 * stack.
 */
static bool kt_is_interruption(struct kt_interruption *state, const struct kt_kernel_call *call,
			       const struct kt_place *place)
{
	u64 sp = call->fields[KT_FIELD_SP];
	bool on_task_stack = kt_is_near(sp, state->task_sp ?: sp);

	if (kt_is_near(sp, state->entry_sp) ? sp > state->entry_sp + sizeof(u64) : on_task_stack)
		state->entry_sp = 0;
	/* A thread calls handlers of interrupts too, as when a driver polls its device. */
	if (!state->entry_sp && place && kt_opens_interrupt(call, place->name) &&
	    (!on_task_stack || kt_begins(place->name, "irq_enter")))
		state->entry_sp = sp;
	if (!state->entry_sp)
		state->task_sp = sp;
	return state->entry_sp;
}

/*
 * Attaches only the system call's own function and its callees. The calls before and after those
 * belong to the ptrace stops.
 */
static void kt_attach_syscall(struct kt_traced_thread *thread, const struct kt_kernel_entry *entry,
			      u32 hit, const struct kt_tree *tree)
{
	KT_AUTO_FREE u32 *hits = kt_alloc(entry->records.count, sizeof(*hits));
	u32 top = 0;
	struct kt_interruption interruption = {};
	u64 top_sp = 0, top_caller = 0;

	for (size_t i = 0; i < entry->records.count; i++) {
		const u64 *fields = entry->records.items[i].fields;
		bool leaves = kt_is_syscall_exit(tree, fields);
		const struct kt_place *place = kt_callee_of(tree, fields);
		u32 parent = tree->parents[i] < i ? hits[tree->parents[i]] : 0;

		if (kt_is_interruption(&interruption, &entry->records.items[i], place))
			continue;
		/* A tail call has the stack pointer and the return address of its caller. */
		if (top_sp && fields[KT_FIELD_SP] == top_sp &&
		    fields[KT_FIELD_CALLER] == top_caller) {
			top = hits[i] = kt_add_record(thread, top, place);
			continue;
		}
		if (top_sp && (leaves || (fields[KT_FIELD_SP] >= top_sp && !parent)))
			break;
		if (!top_sp &&
		    (!place || !kt_begins_any(place->name, tree->arch->syscall_prefixes)))
			continue;
		if (!top_sp)
			parent = kt_add_kernel_call(thread, hit, KT_VMLINUX, KT_KERNEL_FRAME);
		hits[i] = kt_add_record(thread, parent ?: top, place);
		if (!top_sp) {
			top = hits[i];
			top_sp = fields[KT_FIELD_SP];
			top_caller = fields[KT_FIELD_CALLER];
		}
	}
}

/*
 * Attaches the calls of a fault or interrupt up to any signal delivery, which leads to a ptrace
 * stop.
 */
static void kt_attach_trap(struct kt_traced_thread *thread, const struct kt_kernel_entry *entry,
			   u32 hit, const struct kt_tree *tree)
{
	static const char *const ends[] = { "arch_do_signal", "do_signal", "get_signal", NULL };
	KT_AUTO_FREE u32 *hits = kt_alloc(entry->records.count, sizeof(*hits));
	u32 top = kt_add_kernel_call(thread, hit, KT_VMLINUX, KT_KERNEL_FRAME);
	struct kt_interruption interruption = {};

	for (size_t i = 0; i < entry->records.count; i++) {
		const u64 *fields = entry->records.items[i].fields;
		const struct kt_place *place = kt_callee_of(tree, fields);
		u32 parent = tree->parents[i];
		/*
		 * An interrupt switches stacks, so a parent that was inferred from stack depth
		 * alone is unreliable.
		 */
		bool guessed = entry->cause == KT_BY_INTERRUPT &&
			       kt_node_at(&tree->nodes, i).link == KT_LINK_STACK && !parent;

		if (entry->cause == KT_BY_FAULT &&
		    kt_is_interruption(&interruption, &entry->records.items[i], place))
			continue;
		if (place && kt_begins_any(place->name, ends))
			break;
		if (parent < i && !guessed && hits[parent])
			hits[i] = kt_add_record(thread, hits[parent], place);
		else
			hits[i] = kt_add_record(thread, top, place);
	}
}

/* Removes the calls of interrupts that arrived while the thread was already in the kernel. */
static void kt_drop_interrupts(struct kt_kernel_entry *entry)
{
	size_t kept = 0;

	kt_vec_for_each(record, &entry->records) {
		if (record->context == KT_IN_TASK)
			entry->records.items[kept++] = *record;
	}
	entry->records.count = kept;
}

int kt_attach_kernel_calls(struct kt_traced_thread *thread, struct kt_kernel_entry *entry, u32 hit,
			   const struct kt_capture *live)
{
	struct kt_capture capture = { live->system, live->trace, live->origin, .name = live->name };
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	struct kt_tree tree;
	int err;

	capture.pairs = live->pairs;
	capture.objects = live->objects;
	if (entry->cause != KT_BY_INTERRUPT)
		kt_drop_interrupts(entry);
	err = kt_entry_to_capture(entry, &capture, &out);
	if (!err) {
		kt_tree_init(&tree, &capture, KT_TREE_PARENTS);
		while ((err = kt_tree_grow(&tree, KT_CHUNK_RECORDS)) > 0)
			continue;
		if (!err && entry->cause == KT_BY_SYSCALL)
			kt_attach_syscall(thread, entry, hit, &tree);
		else if (!err)
			kt_attach_trap(thread, entry, hit, &tree);
		kt_tree_destroy(&tree);
	}
	free(capture.chunks.items);
	free(capture.streams.items);
	return err;
}
