// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each execution context has a stack of the calls that may still be running. Records are
 * processed in time order, and a new call ends those that it cannot lie within;
 * docs/architecture.md has the rules. The first pass only learns about the trace. The second
 * makes the nodes, and where an untraced caller makes a parent ambiguous, it decides with what
 * the first pass saw later in the trace. A bound that rests on a guess is marked as such.
 */
#include "analysis/contexts.h"
#include "analysis/frames.h"
#include "analysis/parent.h"
#include "analysis/tree.h"
#include "base/large.h"
#include "capture/pair.h"
#include "capture/traps.h"
#include "symbols/object.h"

#define TREE_FIELDS                                                                             \
	(KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | KT_FIELD(SP) | KT_FIELD(PSR) | \
	 KT_FIELD(IDS) | KT_FIELD(STATE) | KT_FIELD(DURATION))

static u64 kt_complete_from(struct kt_tree *tree)
{
	const struct kt_trace *trace = &tree->capture->trace;
	u64 from = kt_capture_returns_complete_from(tree->capture);

	if (from == KT_NEVER || !tree->every_call)
		return KT_NEVER;
	if (trace->probe_misses || trace->late_misses || trace->flags & KT_TRACE_FPROBES_PAUSED)
		return KT_NEVER;
	return from ? kt_clock_boot_ns(&tree->clock, from) : 0;
}

void kt_tree_init(struct kt_tree *tree, const struct kt_capture *capture, u32 parts)
{
	*tree = (struct kt_tree){
		.capture = capture,
		.arch = kt_arch_of(capture->system.arch),
		.has_runs = parts & KT_TREE_RUNS,
		.clock.capture = capture,
		.cpus = kt_alloc(capture->streams.count, sizeof(*tree->cpus)),
		.every_call = !kt_capture_has_option(capture, "--when"),
	};
	kt_nodes_init(&tree->nodes, capture->nr_records);
	if (parts & KT_TREE_PARENTS)
		tree->parents = kt_alloc_large(capture->nr_records, sizeof(*tree->parents));
	if (parts & KT_TREE_EXTENTS)
		tree->extents = kt_alloc_large(capture->nr_records, sizeof(*tree->extents));
	tree->complete_from = kt_complete_from(tree);
	kt_merge_init(&tree->merge, capture, TREE_FIELDS);
	kt_symbolizer_init(&tree->symbolizer, capture->objects.items, capture->objects.count);
}

void kt_tree_destroy(struct kt_tree *tree)
{
	kt_vec_for_each(ctx, &tree->contexts) {
		free(ctx->frames.items);
		free(ctx->lost.items);
		free(ctx->runs.items);
	}
	free(tree->contexts.items);
	free(tree->functions.items);
	kt_nodes_destroy(&tree->nodes);
	kt_free_large(tree->parents);
	kt_free_large(tree->extents);
	kt_map_destroy(&tree->ambiguous_calls);
	free(tree->cpus);
	kt_merge_destroy(&tree->merge);
	kt_symbolizer_destroy(&tree->symbolizer);
	kt_thread_serials_destroy(&tree->thread_serials);
	free(tree->by_thread.items);
	kt_map_destroy(&tree->by_place);
	kt_map_destroy(&tree->by_name);
	kt_map_destroy(&tree->by_callee);
	kt_map_destroy(&tree->by_return_address);
	*tree = (struct kt_tree){};
}

/* While the kernel's entry or exit code runs, no other function is on the stack. */
static bool kt_is_outermost(const char *name)
{
	return strstr(name, "exit_to_user_mode") ||
	       !strncmp(name, "do_syscall_", strlen("do_syscall_")) ||
	       !strncmp(name, "el0_", strlen("el0_")) || strstr(name, "ret_from_");
}

static bool kt_leaves_context(const char *name)
{
	return strstr(name, "irq_exit") || strstr(name, "bh_enable") ||
	       strstr(name, "softirq_handle_end") || strstr(name, "ksoftirqd_run_end");
}

static bool kt_resumes_kernel(const char *name)
{
	if (kt_is_outermost(name))
		return false;
	return strstr(name, "irqentry_exit") || strstr(name, "preempt_schedule_irq") ||
	       strstr(name, "el1_interrupt") || strstr(name, "el1_irq");
}

static bool kt_ends_interrupt(const char *name)
{
	static const char *const names[] = { "irq_exit", "irq_exit_rcu", "__irq_exit_rcu",
					     "tick_nohz_irq_exit" };
	size_t length = kt_hot_length(name);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strlen(names[i]) == length && !strncmp(name, names[i], length))
			return true;
	}
	return false;
}

static bool kt_exits(const char *name)
{
	return !strcmp(name, "do_exit") || !strcmp(name, "do_group_exit") ||
	       !strcmp(name, "do_task_dead") || strstr(name, "sys_exit");
}

/* The index in tree->functions for @addr. A function's .cold part counts as the function. */
static u32 kt_function_index(struct kt_tree *tree, const struct kt_place *place, u64 addr)
{
	u64 *known = kt_map_at(&tree->by_place, place ? (unsigned long)place->name : addr), *named;
	struct kt_tree_function function = { .addr = addr, .frame_size = KT_NEVER };
	const char **module;

	if (*known)
		return *known - 1;
	if (place) {
		function.name = place->name;
		function.module = place->object ? place->object->name : NULL;
		function.outermost = kt_is_outermost(place->name);
		function.leaves_context = kt_leaves_context(place->name);
		function.resumes_kernel = kt_resumes_kernel(place->name);
		function.ends_interrupt = kt_ends_interrupt(place->name);
		function.exits = kt_exits(place->name);
		function.length = KT_MIN(kt_hot_length(place->name), place->length);
	}
	named = kt_map_at(&tree->by_name, place ? kt_hash(function.name, function.length) : addr);
	if (!*named) {
		kt_vec_push(&tree->functions, function);
		*named = tree->functions.count;
	}
	module = &tree->functions.items[*named - 1].module;
	if (!*module || !function.module || strcmp(*module, function.module) != 0)
		*module = NULL;
	*known = *named;
	return *known - 1;
}

/* Whether @place is the symbol of its address from now until the end of the trace. */
static bool kt_is_lasting(const struct kt_place *place, u64 addr)
{
	return place && place->addr == addr && place->from + place->span == KT_NEVER;
}

static void kt_set_caller(struct kt_tree *tree, const struct kt_cursor *record,
			  struct kt_tree_frame *call)
{
	u64 addr = kt_field(record, KT_FIELD_CALLER);
	u64 known = kt_map_get(&tree->by_return_address, addr);
	const struct kt_place *place;

	call->return_address = addr;
	if (known) {
		call->caller = known - 1;
		return;
	}
	place = kt_symbolize_return(&tree->symbolizer, addr, record->time);
	call->caller = kt_function_index(tree, place, addr);
	if (place && place->entry == KT_RETURN_DIVERTED)
		call->return_address = 0;
	else if (kt_is_lasting(place, addr))
		*kt_map_at(&tree->by_return_address, addr) = call->caller + 1;
}

static void kt_add_call(struct kt_tree *tree, struct kt_tree_context *ctx,
			const struct kt_cursor *record, struct kt_tree_frame *call)
{
	size_t depth_before = ctx->frames.count;
	struct kt_tree_frame *parent;

	call->link = kt_find_parent(tree, ctx, call);
	if (!tree->second_pass)
		tree->functions.items[call->function].calls++;

	parent = kt_top_frame(ctx);
	call->deadline = parent ? parent->deadline : KT_NEVER;
	if (call->exact) {
		u64 end = record->time + kt_field(record, KT_FIELD_DURATION);

		tree->last_return_time = KT_MAX(tree->last_return_time, end);
		end = kt_clock_boot_ns(&tree->clock, end);
		call->deadline = KT_MIN(call->deadline, KT_MAX(end, call->start));
		call->flags = KT_NODE_EXACT | KT_NODE_SELF;
	} else if (call->in_progress) {
		call->flags = KT_NODE_IN_PROGRESS;
	}
	if (parent && tree->second_pass) {
		call->surely_within = kt_link_is_proven(tree, call->link, parent, call);
		/* parent[1] is the child that this call has just ended. */
		if (depth_before > ctx->frames.count)
			kt_node_add_flags(&tree->nodes, parent[1].node, KT_NODE_TIGHT);
	}
	kt_push_frame(tree, ctx, call);
	ctx->calls++;
}

/*
 * Adds a trap, an event or a record of an unknown type, as a leaf. A trap has the stack pointer of
 * the interrupted thread, which tells nothing about the calls of an interrupt.
 */
static void kt_add_leaf(struct kt_tree *tree, struct kt_tree_context *ctx,
			const struct kt_cursor *record, const struct kt_tree_frame *leaf)
{
	bool use_sp = ctx->context == KT_IN_TASK && kt_has_field(record, KT_FIELD_SP);
	u64 sp = kt_field(record, KT_FIELD_SP);
	const struct kt_tree_frame *top;

	while ((top = kt_top_frame(ctx)) &&
	       (leaf->start > top->deadline ||
		(use_sp && !top->exact &&
		 (sp > top->sp || kt_on_different_stacks(tree, sp, top->sp)))))
		kt_pop_frame(tree, ctx, leaf->start,
			     kt_on_different_stacks(tree, sp, top->sp) ? KT_GUESSED : KT_PROVEN);
	kt_add_leaf_node(tree, ctx, leaf->node, leaf->function);
}

/*
 * A return whose call was lost still tells when the call began. The first pass collects
 * such calls, and the second inserts each here at its start time.
 */
static void kt_add_lost_calls(struct kt_tree *tree, struct kt_tree_context *ctx, u64 now)
{
	while (ctx->next_lost < ctx->lost.count && ctx->lost.items[ctx->next_lost].start <= now) {
		const struct kt_lost_call *lost = &ctx->lost.items[ctx->next_lost++];
		struct kt_tree_frame call = {
			.node = lost->node,
			.function = lost->function,
			.flags = KT_NODE_EXACT | KT_NODE_SELF,
			.exact = true,
			.start = lost->start,
			.deadline = lost->end,
		};
		const struct kt_tree_frame *top;

		while ((top = kt_top_frame(ctx)) && (!top->exact || top->deadline < lost->end))
			kt_pop_frame(tree, ctx, KT_NEVER, KT_PROVEN);
		call.link = top ? KT_LINK_RETURN : KT_LINK_NONE;
		kt_push_frame(tree, ctx, &call);
	}
}

/*
 * After a gap in the records, a call without a return may have ended and been made again,
 * so it is ended without an upper bound.
 */
static void kt_pass_gaps(struct kt_tree *tree, struct kt_tree_context *ctx, u64 time)
{
	const struct kt_capture *capture = tree->capture;

	while (tree->gaps_passed < capture->gaps.count &&
	       capture->gaps.items[tree->gaps_passed].time <= time)
		tree->gaps_passed++;
	while (ctx->gaps_passed != tree->gaps_passed && ctx->frames.count &&
	       !kt_top_frame(ctx)->exact)
		kt_pop_frame(tree, ctx, KT_NEVER, KT_PROVEN);
	ctx->gaps_passed = tree->gaps_passed;
}

static u32 kt_function_at(struct kt_tree *tree, u64 addr, u64 time)
{
	u64 known = kt_map_get(&tree->by_callee, addr);
	const struct kt_place *place;
	u32 index;

	if (known)
		return known - 1;
	place = kt_symbolize(&tree->symbolizer, addr, time);
	index = kt_function_index(tree, place, addr);
	if (kt_is_lasting(place, addr))
		*kt_map_at(&tree->by_callee, addr) = index + 1;
	return index;
}

static u32 kt_function_of_record(struct kt_tree *tree, const struct kt_cursor *record)
{
	u64 addr = kt_field(record, KT_FIELD_FUNCTION);

	if (!kt_has_field(record, KT_FIELD_FUNCTION))
		return kt_function_index(tree, NULL, 0);
	if (kt_is_event(record))
		return kt_function_index(tree,
					 kt_described_event(&tree->capture->descriptions, addr),
					 addr);
	if (kt_is_trap(record))
		return kt_function_index(tree, kt_trap_place(tree->capture->system.arch, addr),
					 addr);
	return kt_function_at(tree, addr, record->time);
}

/* @frame belongs to a return that pairing found no call for. */
static void kt_collect_lost_call(struct kt_tree *tree, struct kt_tree_context *ctx,
				 const struct kt_cursor *record, const struct kt_tree_frame *frame)
{
	u64 duration = kt_clock_between(&tree->clock, kt_return_call_time(record), record->time);
	const struct kt_lost_call call = {
		.start = frame->start - duration,
		.end = frame->start,
		.node = frame->node,
		.function = frame->function,
	};

	kt_vec_push(&ctx->lost, call);
}

static void kt_add_record(struct kt_tree *tree, const struct kt_cursor *record)
{
	u64 now = kt_clock_boot_ns(&tree->clock, record->time);
	u64 tag = kt_field(record, KT_FIELD_TAG);
	const struct kt_thread *thread;
	struct kt_tree_context *ctx;
	struct kt_tree_frame call = {
		.node = record->index,
		.function = kt_function_of_record(tree, record),
		.exact = tag & KT_TAG_RETURNED,
		.in_progress = tag & KT_TAG_IN_PROGRESS,
		.unreturned = (tag & (KT_TAG_OPEN | KT_TAG_DEFERRED)) == KT_TAG_OPEN,
		.syscall = kt_record_info(record)->syscall,
		.start = now,
		.latest = now,
		.proven = now,
	};

	if (kt_is_call(record)) {
		call.sp = kt_field(record, KT_FIELD_SP);
		kt_set_caller(tree, record, &call);
	}
	ctx = kt_tree_enter_context(tree, record, &call, &thread);
	call.context_guessed = ctx->context > kt_context_of(record);
	ctx->cpu = record->stream->cpu;
	ctx->time = record->time;
	ctx->thread = thread;
	/*
	 * When execve() kills a leader, the leader's last calls have the caller's old TID. Keep
	 * the TID that the leader had before.
	 */
	if (!ctx->ids || !thread || thread->id == (u32)kt_field(record, KT_FIELD_IDS))
		ctx->ids = kt_field(record, KT_FIELD_IDS);
	kt_pass_gaps(tree, ctx, record->time);
	if (tree->second_pass)
		kt_add_lost_calls(tree, ctx, now);

	switch (kt_record_info(record)->role) {
	case KT_ROLE_CALL:
		kt_add_call(tree, ctx, record, &call);
		break;
	case KT_ROLE_RETURN:
		if (!tree->second_pass)
			kt_collect_lost_call(tree, ctx, record, &call);
		break;
	case KT_ROLE_TRAP:
	case KT_ROLE_EVENT:
	case KT_ROLE_OTHER:
		kt_add_leaf(tree, ctx, record, &call);
		break;
	}
}

static int kt_lost_call_compare(const void *left, const void *right)
{
	const struct kt_lost_call *a = left, *b = right;

	if (a->start != b->start)
		return KT_COMPARE(a->start, b->start);
	return KT_COMPARE(b->end, a->end);
}

static void kt_tree_rewind(struct kt_tree *tree)
{
	kt_vec_for_each(ctx, &tree->contexts) {
		kt_vec_sort(&ctx->lost, kt_lost_call_compare);
		ctx->frames.count = 0;
		ctx->count = 0;
		ctx->calls = 0;
		ctx->gaps_passed = 0;
	}
	kt_merge_destroy(&tree->merge);
	kt_merge_init(&tree->merge, tree->capture, TREE_FIELDS);
	/*
	 * The second pass gives each thread the same serial number, so tree->by_thread stays valid.
	 */
	kt_thread_serials_destroy(&tree->thread_serials);
	kt_map_destroy(&tree->by_callee);
	kt_map_destroy(&tree->by_return_address);
	tree->gaps_passed = 0;
	tree->second_pass = true;
}

/* The latest time, in ticks, at which a call without a return is known to have been running. */
static u64 kt_last_open_time(const struct kt_tree *tree)
{
	const struct kt_capture *capture = tree->capture;
	u64 last = KT_MAX(capture->trace.last_open_time, tree->last_return_time);

	if (capture->origin.recording)
		return capture->origin.read_time;
	kt_vec_for_each(ctx, &tree->contexts)
		last = KT_MAX(last, ctx->time);
	return last;
}

/* Until when the context's thread is known to have lived, in ticks, or KT_NEVER. */
static u64 kt_context_end_time(const struct kt_tree *tree, const struct kt_tree_context *ctx)
{
	if (ctx->context != KT_IN_TASK)
		return KT_NEVER;
	if (ctx->thread && ctx->thread->born)
		return KT_MAX(kt_thread_end(tree->capture, ctx->thread), ctx->time);
	/* The thread table has no lifetime for it, so look for an open call that exits. */
	kt_vec_for_each(frame, &ctx->frames) {
		if (tree->functions.items[frame->function].exits)
			return ctx->time;
	}
	return KT_NEVER;
}

/*
 * Ends the calls that are open after the last record. A call that is in progress ran until
 * the trace ended, or until its thread did. If a ring may have lost the return, the call
 * is only likely to have run that long, because its thread made no later call. That guess
 * is not made for an idle task, which may abandon its stack, or for an interrupt, which is
 * short.
 */
static void kt_end_context(struct kt_tree *tree, struct kt_tree_context *ctx, u64 last)
{
	u64 end = kt_context_end_time(tree, ctx);
	u64 until = kt_clock_boot_ns(&tree->clock, KT_MIN(end, last));
	bool may_hang = ctx->context == KT_IN_TASK && ctx->ids && end >= last;

	/* The second pass may have put a return into another context than the first did. */
	kt_add_lost_calls(tree, ctx, KT_NEVER);
	kt_vec_for_each(frame, &ctx->frames) {
		if (frame->deadline != KT_NEVER ||
		    !(frame->in_progress || (frame->unreturned && may_hang)))
			continue;
		frame->latest = KT_MAX(frame->latest, until);
		if (frame->in_progress)
			frame->proven = frame->latest;
		if (end < last)
			continue;
		frame->flags |= KT_NODE_OPEN | KT_NODE_SELF;
		if (frame->latest - frame->start > ctx->open_ns) {
			ctx->open_ns = frame->latest - frame->start;
			ctx->open_is_guess = !frame->in_progress;
		}
	}
	kt_pop_all_frames(tree, ctx, KT_NEVER, KT_PROVEN);
}

static void kt_tree_end(struct kt_tree *tree)
{
	u64 last = kt_last_open_time(tree);

	kt_vec_for_each(ctx, &tree->contexts)
		kt_end_context(tree, ctx, last);
}

int kt_tree_grow(struct kt_tree *tree, u32 records)
{
	const struct kt_cursor *record;
	int more = 1;

	while (records-- && (more = kt_merge_next(&tree->merge, &record)) > 0) {
		kt_add_record(tree, record);
		tree->done++;
	}
	if (more)
		return more;
	if (tree->second_pass) {
		kt_tree_end(tree);
		return 0;
	}
	kt_tree_rewind(tree);
	return 1;
}

int kt_tree_build(struct kt_tree *tree, const struct kt_capture *capture, u32 parts)
{
	int more;

	kt_tree_init(tree, capture, parts);
	while ((more = kt_tree_grow(tree, KT_CHUNK_RECORDS)) > 0)
		kt_progress("finding the trees", tree->done, KT_TREE_PASSES * capture->nr_records);
	return more;
}

u32 kt_tree_caller_of(struct kt_tree *tree, const struct kt_cursor *record)
{
	u64 addr = kt_field(record, KT_FIELD_CALLER);

	return kt_function_index(tree, kt_symbolize_return(&tree->symbolizer, addr, record->time),
				 addr);
}

bool kt_tree_contains(const struct kt_tree *tree, u32 outer, u32 inner)
{
	while (inner != outer && inner != KT_NO_NODE)
		inner = tree->parents[inner];
	return inner == outer;
}
