// SPDX-License-Identifier: GPL-2.0-only
/* From the records of a pass into the kernel to rows of the tree, and arcs. */
#include "analysis/tree.h"
#include "base/text.h"
#include "itrace.h"

#define STACK_BYTES (16 << 10)

/* The records as a capture of one CPU, which borrows its tables from the live one. */
static int kt_pass_capture(const struct kt_pass *pass, struct kt_capture *capture,
			   struct kt_output *out)
{
	KT_CLEANUP(kt_block_destroy) struct kt_block block;
	int err = kt_output_open_scratch(out, true);

	kt_block_init(&block, KT_PASS_FIELDS, KT_CHUNK_RECORDS);
	for (size_t i = 0; !err && i < pass->records.count; i++) {
		for (u32 field = 0; field < KT_FIELD_ARG; field++)
			block.fields[field][block.count] =
				field == KT_FIELD_SEQ ? i : pass->records.items[i].fields[field];
		if (++block.count < KT_CHUNK_RECORDS && i + 1 < pass->records.count)
			continue;
		kt_block_write(&block, 0, capture, out);
		block.count = 0;
	}
	capture->fd = out->fd;
	return err ?: kt_output_flush(out) ?: kt_capture_index(capture);
}

static u32 kt_add_kernel_call(struct kt_traced *thread, u32 parent, const char *module,
			      const char *name)
{
	struct kt_path_builder *paths = &thread->itrace->tracer->paths;
	struct kt_path_frame frame = { .module = kt_add_text(paths, module) };
	u32 hit;

	frame.name = kt_add_text(paths, name);
	hit = parent ? kt_child_hit(thread, parent, frame, KT_HIT_KERNEL) : 0;
	*(hit ? &paths->to->hits.items[hit - 1].calls : &paths->to->run.overflows) += 1;
	if (strcmp(name, KT_PASS) != 0)
		kt_put_arc(thread, &(struct kt_step){ KT_STEP_KERNEL_CALL }, frame);
	return hit;
}

/* The kernel's way out is not traced itself, and may lie deeper than the system call did. */
static bool kt_is_way_out(const struct kt_tree *tree, const u64 *fields)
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

static u32 kt_add_record(struct kt_traced *thread, u32 parent, const struct kt_place *place)
{
	return kt_add_kernel_call(thread, parent, place ? place->object->name : KT_PASS,
				  place ? place->name : KT_SKIPPED);
}

struct kt_interruption {
	u64 task_sp; /* of the last call before it */
	u64 entry_sp; /* 0 once it is over */
};

static bool kt_is_near(u64 one, u64 other)
{
	return one - other + STACK_BYTES < 2 * STACK_BYTES;
}

/* An interrupt's first and last calls count as the task's. They lie below its entry, or on another stack. */
static bool kt_is_interruption(struct kt_interruption *state, const struct kt_place *place, u64 sp)
{
	if (kt_is_near(sp, state->entry_sp) ? sp > state->entry_sp + sizeof(u64) :
					      kt_is_near(sp, state->task_sp ?: sp))
		state->entry_sp = 0;
	if (!state->entry_sp && place && !strcmp(place->name, KT_INTERRUPT_ENTRY))
		state->entry_sp = sp;
	if (!state->entry_sp)
		state->task_sp = sp;
	return state->entry_sp;
}

/* Ahead of the system call's own function, and behind it, lie the stops for us. */
static void kt_graft_syscall(struct kt_traced *thread, const struct kt_pass *pass, u32 hit,
			     const struct kt_tree *tree)
{
	KT_AUTO_FREE u32 *hits = kt_alloc(pass->records.count, sizeof(*hits));
	u32 top = 0;
	struct kt_interruption interruption = {};
	u64 top_sp = 0, top_caller = 0;

	for (size_t i = 0; i < pass->records.count; i++) {
		const u64 *fields = pass->records.items[i].fields;
		bool leaves = kt_is_way_out(tree, fields);
		const struct kt_place *place = kt_callee_of(tree, fields);
		u32 parent = tree->nodes[i].parent < i ? hits[tree->nodes[i].parent] : 0;

		if (kt_is_interruption(&interruption, place, fields[KT_FIELD_SP]))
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
			parent = kt_add_kernel_call(thread, hit, KT_VMLINUX, KT_PASS);
		hits[i] = kt_add_record(thread, parent ?: top, place);
		if (!top_sp) {
			top = hits[i];
			top_sp = fields[KT_FIELD_SP];
			top_caller = fields[KT_FIELD_CALLER];
		}
	}
}

/* Where it goes on to deliver a signal, it stops for us. */
static void kt_graft_trap(struct kt_traced *thread, const struct kt_pass *pass, u32 hit,
			  const struct kt_tree *tree)
{
	static const char *const ends[] = { "arch_do_signal", "do_signal", "get_signal", NULL };
	KT_AUTO_FREE u32 *hits = kt_alloc(pass->records.count, sizeof(*hits));
	u32 top = kt_add_kernel_call(thread, hit, KT_VMLINUX, KT_PASS);
	struct kt_interruption interruption = {};

	for (size_t i = 0; i < pass->records.count; i++) {
		const u64 *fields = pass->records.items[i].fields;
		const struct kt_place *place = kt_callee_of(tree, fields);
		const struct kt_node *node = &tree->nodes[i];
		/* An interrupt changes stacks, whose depths then tell nothing. */
		bool guessed = pass->cause == KT_BY_INTERRUPT && node->link == KT_LINK_STACK &&
			       !node->parent;

		if (pass->cause == KT_BY_FAULT &&
		    kt_is_interruption(&interruption, place, fields[KT_FIELD_SP]))
			continue;
		if (place && kt_begins_any(place->name, ends))
			break;
		hits[i] = kt_add_record(thread,
					(node->parent < i && !guessed ? hits[node->parent] : 0) ?:
												  top,
					place);
	}
}

/* An interrupt that lands on the kernel is no pass of the program's. */
static void kt_drop_interrupts(struct kt_pass *pass)
{
	size_t kept = 0;

	kt_vec_for_each(record, &pass->records) {
		if (record->context == KT_IN_TASK)
			pass->records.items[kept++] = *record;
	}
	pass->records.count = kept;
}

int kt_graft(struct kt_traced *thread, struct kt_pass *pass, u32 hit, const struct kt_capture *live)
{
	struct kt_capture capture = { live->system, live->trace, live->origin, .name = live->name };
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	struct kt_tree tree;
	int err;

	capture.pairs = live->pairs;
	capture.objects = live->objects;
	if (pass->cause != KT_BY_INTERRUPT)
		kt_drop_interrupts(pass);
	err = kt_pass_capture(pass, &capture, &out);
	if (!err) {
		kt_tree_init(&tree, &capture);
		while ((err = kt_tree_grow(&tree, KT_CHUNK_RECORDS)) > 0)
			continue;
		if (!err && pass->cause == KT_BY_SYSCALL)
			kt_graft_syscall(thread, pass, hit, &tree);
		else if (!err)
			kt_graft_trap(thread, pass, hit, &tree);
		kt_tree_destroy(&tree);
	}
	free(capture.chunks.items);
	free(capture.streams.items);
	return err;
}
