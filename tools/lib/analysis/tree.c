// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each strand has a stack of the calls that may still be running. A new call
 * ends those that it cannot lie within; docs/architecture.md has the rules.
 * Where an untraced caller leaves doubts, a second pass settles them by what
 * the first has seen further on. A bound that rests on a guess is marked as such.
 */
#include "analysis/tree.h"
#include "base/large.h"
#include "capture/traps.h"
#include "symbols/object.h"

/* Two stack pointers this far apart are not on one stack. */
#define STACK_SIZE (16 << 10)
#define REGISTER_STACK_SIZE (64 << 10)
/* Arguments on the stack make two calls of one function differ by up to this. */
#define ARGUMENT_BYTES 64
#define MAX_DEPTH 1024
#define MAX_CANDIDATES 8
/* Functions this close are likely from one file. */
#define NEAR (32 << 10)
#define TREE_FIELDS                                                                             \
	(KT_FIELD(TAG) | KT_FIELD(FUNCTION) | KT_FIELD(CALLER) | KT_FIELD(SP) | KT_FIELD(PSR) | \
	 KT_FIELD(IDS) | KT_FIELD(STATE) | KT_FIELD(DURATION))

struct kt_tree_cpu {
	u32 strands[KT_CONTEXTS]; /* plus 1; the task's is that of the last record */
	u64 irq_stack;
};

struct kt_frame {
	u32 node;
	u32 function;
	u32 caller;
	u32 doubted; /* the last untraced caller that was seen below it, plus 1 */
	bool exact;
	bool awaited;
	bool unreturned; /* its return was hooked, and is lost or yet to come */
	bool syscall;
	bool surely_within; /* its parent was surely running when it began */
	bool context_guessed; /* only its stack pointer puts it in this strand */
	u64 return_address; /* 0 if a return hook hides it */
	u64 sp;
	u64 start;
	u64 latest; /* it was still running then, if the tree is right */
	u64 proven; /* it was surely still running then */
	u64 deadline; /* its own return, or its nearest ancestor's */
	u64 inner; /* the time in descendants that have returns */
};

/* Whether a call's end follows from the records, or is only likely. */
enum kt_certainty { KT_GUESSED, KT_PROVEN };

static u64 kt_complete_from(struct kt_tree *tree)
{
	const struct kt_trace *trace = &tree->capture->trace;
	u64 from = kt_capture_returns_from(tree->capture);

	if (from == KT_NEVER || !tree->every_call || trace->probe_misses || trace->late_misses)
		return KT_NEVER;
	return from ? kt_clock_boot_ns(&tree->clock, from) : 0;
}

void kt_tree_init(struct kt_tree *tree, const struct kt_capture *capture)
{
	*tree = (struct kt_tree){
		.capture = capture,
		.arch = kt_arch_of(capture->system.arch),
		.nodes = kt_alloc_large(capture->nr_records, sizeof(*tree->nodes)),
		.last_own_calls = kt_alloc_large(capture->nr_records, sizeof(u32)),
		.clock.capture = capture,
		.cpus = kt_alloc(capture->streams.count, sizeof(*tree->cpus)),
		.every_call = !kt_capture_has_when(capture),
	};
	tree->complete_from = kt_complete_from(tree);
	kt_merge_init(&tree->merge, capture, TREE_FIELDS);
	kt_symbolizer_init(&tree->symbolizer, capture->objects.items, capture->objects.count);
}

void kt_tree_destroy(struct kt_tree *tree)
{
	kt_vec_for_each(strand, &tree->strands) {
		free(strand->frames.items);
		free(strand->lost.items);
	}
	free(tree->strands.items);
	free(tree->functions.items);
	kt_free_large(tree->nodes);
	kt_free_large(tree->last_own_calls);
	kt_map_destroy(&tree->doubts);
	free(tree->cpus);
	kt_merge_destroy(&tree->merge);
	kt_symbolizer_destroy(&tree->symbolizer);
	kt_thread_numbers_destroy(&tree->thread_numbers);
	free(tree->by_thread.items);
	kt_map_destroy(&tree->by_place);
	kt_map_destroy(&tree->by_name);
	*tree = (struct kt_tree){};
}

/* On the way from or to userspace, nothing else is on the stack. */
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

static bool kt_exits(const char *name)
{
	return !strcmp(name, "do_exit") || !strcmp(name, "do_group_exit") ||
	       !strcmp(name, "do_task_dead") || strstr(name, "sys_exit");
}

/* A function's cold part is still the same call. */
static u32 kt_function_number(struct kt_tree *tree, const struct kt_place *place, u64 addr)
{
	u64 *known = kt_map_at(&tree->by_place, place ? (unsigned long)place->name : addr), *named;
	struct kt_tree_function function = { .addr = addr, .frame = KT_NEVER };

	if (*known)
		return *known - 1;
	if (place) {
		function.name = place->name;
		function.outermost = kt_is_outermost(place->name);
		function.leaves_context = kt_leaves_context(place->name);
		function.exits = kt_exits(place->name);
		function.length = KT_MIN(kt_hot_length(place->name), place->length);
	}
	named = kt_map_at(&tree->by_name, place ? kt_hash(function.name, function.length) : addr);
	if (!*named) {
		kt_vec_push(&tree->functions, function);
		*named = tree->functions.count;
	}
	*known = *named;
	return *known - 1;
}

static struct kt_frame *kt_top(const struct kt_strand *strand)
{
	return strand->frames.count ? &strand->frames.items[strand->frames.count - 1] : NULL;
}

static void kt_set_bounds(struct kt_node *node, const struct kt_frame *frame, u64 by,
			  enum kt_certainty certainty)
{
	if (certainty == KT_GUESSED && by < frame->deadline)
		node->flags |= KT_NODE_MOST_GUESSED;
	by = KT_MAX(KT_MIN(by, frame->deadline), frame->latest);
	node->most = by == KT_NEVER ? KT_NEVER : by - frame->start;
}

/* Ends the top call, which had returned by the time given. */
static void kt_pop(struct kt_tree *tree, struct kt_strand *strand, u64 by,
		   enum kt_certainty certainty)
{
	const struct kt_frame *frame = &strand->frames.items[--strand->frames.count];
	struct kt_node *node = &tree->nodes[frame->node];
	struct kt_frame *parent = kt_top(strand);
	bool timed = node->flags & KT_NODE_SELF;
	u64 end = frame->exact ? frame->deadline : frame->latest;

	node->descendants = strand->count - node->place - 1;
	node->least = end - frame->start;
	if (!frame->exact && frame->proven < frame->latest)
		node->flags |= KT_NODE_LEAST_GUESSED;
	if (timed)
		node->self = node->least - KT_MIN(frame->inner, node->least);
	else
		kt_set_bounds(node, frame, by, certainty);
	if (!parent)
		return;
	parent->latest = KT_MAX(parent->latest, end);
	parent->inner += timed ? node->least : frame->inner;
	if (frame->surely_within)
		parent->proven = KT_MAX(parent->proven, frame->exact ? end : frame->proven);
}

static void kt_pop_all(struct kt_tree *tree, struct kt_strand *strand, u64 by,
		       enum kt_certainty certainty)
{
	while (strand->frames.count)
		kt_pop(tree, strand, by, certainty);
}

static bool kt_is_far(const struct kt_tree *tree, u64 a, u64 b)
{
	return (a > b ? a - b : b - a) >=
	       (tree->arch->frameless_calls ? REGISTER_STACK_SIZE : STACK_SIZE);
}

static bool kt_interrupts_are_on(const struct kt_tree *tree, const struct kt_cursor *record)
{
	const struct kt_symsk_bit *bit = &tree->arch->symsk[KT_SYMSK_INTERRUPTS];

	return bit->mask & (bit->source == KT_BIT_PSR ? kt_field(record, KT_FIELD_PSR) :
							kt_field(record, KT_FIELD_STATE) >> 32);
}

static u32 kt_new_strand(struct kt_tree *tree, enum kt_context context)
{
	kt_vec_push(&tree->strands, (struct kt_strand){ .context = context });
	return tree->strands.count;
}

/*
 * An interrupt's first and last calls count as the interrupted code's, but they are
 * on the CPU's stack for interrupts: far from where their thread last had interrupts
 * on, or if it never had, near where handlers of other threads' interrupts ran.
 */
static enum kt_context kt_true_context(struct kt_tree *tree, const struct kt_cursor *record,
				       struct kt_strand *thread, u64 *irq_stack)
{
	enum kt_context context = kt_context_of(record);
	u64 sp = kt_field(record, KT_FIELD_SP);
	bool away = thread->home && kt_is_far(tree, thread->home, sp);

	/* On PREEMPT_RT a softirq runs on the stack of the thread that serves it, and can be preempted. */
	if (context == KT_IN_SOFTIRQ && tree->capture->trace.flags & KT_TRACE_PREEMPT_RT)
		context = KT_IN_TASK;
	if (kt_is_return(record) || kt_is_trap(record))
		return context;
	if (context == KT_IN_IRQ && away && !*irq_stack) {
		*irq_stack = sp;
		tree->doubtful = true;
	}
	if (context != KT_IN_TASK)
		return context;
	if (thread->home ? away && !kt_interrupts_are_on(tree, record) :
			   *irq_stack && !kt_is_far(tree, *irq_stack, sp))
		return KT_IN_IRQ;
	if (kt_interrupts_are_on(tree, record))
		thread->home = sp;
	return context;
}

/* Whether its return, or the want of one, shows that the frame's call is still running. */
static bool kt_is_running(const struct kt_frame *frame)
{
	return frame->exact || frame->awaited;
}

static bool kt_returns_after(const struct kt_strand *strand, u64 time)
{
	kt_vec_for_each(frame, &strand->frames) {
		if (kt_is_running(frame) && frame->deadline > time)
			return true;
	}
	return false;
}

/* The CPU has made a record in a lower context than the strand's. */
static void kt_end_interrupt(struct kt_tree *tree, struct kt_strand *strand,
			     const struct kt_cursor *record, u64 now)
{
	/* A function that lowers the kernel's count keeps interrupts off until it returns. */
	bool left = kt_context_of(record) == KT_IN_TASK && !kt_is_return(record) &&
		    kt_interrupts_are_on(tree, record);
	const struct kt_frame *top;

	while ((top = kt_top(strand))) {
		bool inside = !top->context_guessed &&
			      !tree->functions.items[top->function].leaves_context;

		kt_pop(tree, strand, now,
		       inside || (left && strand->context == KT_IN_IRQ) ? KT_PROVEN : KT_GUESSED);
	}
}

static struct kt_strand *kt_strand_of(struct kt_tree *tree, const struct kt_cursor *record, u64 now,
				      const struct kt_thread **entry)
{
	struct kt_tree_cpu *cpu = &tree->cpus[record->stream - tree->capture->streams.items];
	u32 thread = kt_thread_number(&tree->thread_numbers, record, entry);
	u32 *interrupts = cpu->strands, number;
	enum kt_context context;
	bool same_thread;

	if (thread > tree->by_thread.count)
		kt_vec_push(&tree->by_thread, kt_new_strand(tree, KT_IN_TASK));
	number = tree->by_thread.items[thread - 1];
	same_thread = cpu->strands[KT_IN_TASK] == number;
	cpu->strands[KT_IN_TASK] = number;
	context = kt_true_context(tree, record, &tree->strands.items[number - 1], &cpu->irq_stack);
	/* Within the interrupt's last call, the kernel's count is down already. */
	if (context == KT_IN_TASK && same_thread && interrupts[KT_IN_IRQ] &&
	    kt_returns_after(&tree->strands.items[interrupts[KT_IN_IRQ] - 1], now))
		context = KT_IN_IRQ;
	if (context != KT_IN_TASK) {
		interrupts[context] = interrupts[context] ?: kt_new_strand(tree, context);
		number = interrupts[context];
	}

	/* What interrupted this context is over, but for the edge that runs softirqs. */
	for (u32 above = context + 1; above < KT_CONTEXTS; above++) {
		if (interrupts[above] && !(context == KT_IN_SOFTIRQ && above == KT_IN_IRQ))
			kt_end_interrupt(tree, &tree->strands.items[interrupts[above] - 1], record,
					 now);
	}
	return &tree->strands.items[number - 1];
}

/* Whether the stack pointer proves that the frame's call has returned. */
static bool kt_is_unwound(const struct kt_tree *tree, const struct kt_frame *frame, u64 sp)
{
	return sp > frame->sp || (sp == frame->sp && !tree->arch->frameless_calls) ||
	       kt_is_far(tree, sp, frame->sp);
}

/*
 * How sure it is that the frame's call has returned, once kt_is_unwound() says so.
 * After a tail call it has not, and a call on another stack tells nothing of it.
 */
static enum kt_certainty kt_unwind_certainty(const struct kt_tree *tree,
					     const struct kt_frame *frame,
					     const struct kt_frame *call)
{
	if (kt_is_far(tree, call->sp, frame->sp))
		return KT_GUESSED;
	if (call->sp > frame->sp || call->function == frame->function)
		return KT_PROVEN;
	if (call->return_address && frame->return_address &&
	    call->return_address != frame->return_address)
		return KT_PROVEN;
	return KT_GUESSED;
}

/* A tail call takes the place of its caller on the stack, but that still waits for its return. */
static bool kt_is_tail_call(const struct kt_frame *frame, const struct kt_frame *call)
{
	return frame->awaited && call->sp == frame->sp && call->caller == frame->caller &&
	       call->function != frame->function;
}

static u64 kt_doubt_key(const struct kt_frame *frame, const struct kt_frame *call)
{
	return (u64)frame->function << 32 | call->caller;
}

static bool kt_is_near(const struct kt_tree *tree, u32 one, u32 other)
{
	const struct kt_tree_function *functions = tree->functions.items;

	return functions[one].addr - functions[other].addr + NEAR < 2 * NEAR;
}

/* An inline function that was compiled after all has no hook, and lies beside its callers. */
static bool kt_has_nearer_ancestor(const struct kt_tree *tree, const struct kt_strand *strand,
				   const struct kt_frame *call)
{
	const struct kt_frame *frame = kt_top(strand);

	for (size_t left = KT_MIN(strand->frames.count, MAX_CANDIDATES); left--; frame--) {
		if (kt_is_near(tree, frame->function, call->caller))
			return frame != kt_top(strand);
		if (kt_is_running(frame) || tree->last_own_calls[frame->node] > strand->calls)
			break;
	}
	return false;
}

/* Of the top frame, for a call whose caller is none of the frames. */
static bool kt_seems_over(const struct kt_tree *tree, const struct kt_strand *strand,
			  const struct kt_frame *call)
{
	const struct kt_frame *frame = kt_top(strand);
	const struct kt_tree_function *function = &tree->functions.items[frame->function];
	u64 below = frame->sp - call->sp;

	/* The caller would be among the frames, had it not begun before them all. */
	if (tree->every_call && tree->functions.items[call->caller].calls)
		return true;
	if (!below || (frame->caller == call->caller && below <= ARGUMENT_BYTES))
		return true;
	if (function->frame != KT_NEVER && below < function->frame + !tree->arch->frameless_calls)
		return true;
	if (!tree->second_pass)
		return false;
	if (kt_has_nearer_ancestor(tree, strand, call))
		return true;
	/* A function that truly leads to that caller mostly does. */
	return 2 * kt_map_get(&tree->doubts, kt_doubt_key(frame, call)) <= function->calls;
}

static void kt_note_doubts(struct kt_tree *tree, const struct kt_strand *strand,
			   const struct kt_frame *call)
{
	struct kt_frame *frame = kt_top(strand);

	for (size_t left = KT_MIN(strand->frames.count, MAX_CANDIDATES); left--; frame--) {
		if (frame->doubted != call->caller + 1)
			++*kt_map_at(&tree->doubts, kt_doubt_key(frame, call));
		frame->doubted = call->caller + 1;
	}
}

static enum kt_link kt_guess_parent(struct kt_tree *tree, struct kt_strand *strand,
				    const struct kt_frame *call)
{
	const struct kt_frame *top;

	while ((top = kt_top(strand))) {
		if (kt_is_running(top))
			return KT_LINK_RETURN;
		if (tree->second_pass && tree->last_own_calls[top->node] > strand->calls)
			return KT_LINK_LATER;
		if (!kt_seems_over(tree, strand, call))
			break;
		kt_pop(tree, strand, call->start, KT_GUESSED);
	}
	if (top && !tree->second_pass)
		kt_note_doubts(tree, strand, call);
	return top ? KT_LINK_STACK : KT_LINK_NONE;
}

/* System calls do not nest, so a new one ends the last, with all that was within it. */
static void kt_pop_earlier_entry(struct kt_tree *tree, struct kt_strand *strand,
				 const struct kt_frame *call)
{
	size_t outside = 0;

	while (outside < strand->frames.count && !strand->frames.items[outside].syscall)
		outside++;
	while (call->syscall && !tree->arch->frameless_calls && strand->frames.count > outside)
		kt_pop(tree, strand, call->start, KT_PROVEN);
	kt_pop_all(tree, strand, call->start, KT_GUESSED);
}

/* Leaves the call's parent on top, and tells why it is taken for that. */
static enum kt_link kt_find_parent(struct kt_tree *tree, struct kt_strand *strand,
				   const struct kt_frame *call)
{
	struct kt_frame *top;
	size_t at;

	while ((top = kt_top(strand)) &&
	       (call->start > top->deadline || strand->frames.count == MAX_DEPTH ||
		((!top->exact || call->start == top->deadline) &&
		 kt_is_unwound(tree, top, call->sp) && !kt_is_tail_call(top, call))))
		kt_pop(tree, strand, call->start,
		       kt_is_unwound(tree, top, call->sp) ? kt_unwind_certainty(tree, top, call) :
							    KT_GUESSED);

	for (at = strand->frames.count; at; at--) {
		const struct kt_frame *frame = &strand->frames.items[at - 1];

		if (frame->function == call->caller || kt_is_running(frame))
			break;
	}
	if (at && strand->frames.items[at - 1].function == call->caller) {
		u64 *own = &tree->functions.items[call->caller].frame;

		while (strand->frames.count > at)
			kt_pop(tree, strand, call->start, KT_GUESSED);
		if (kt_top(strand)->sp >= call->sp)
			*own = KT_MIN(*own, kt_top(strand)->sp - call->sp);
		if (!tree->second_pass)
			tree->last_own_calls[kt_top(strand)->node] = strand->calls;
		return KT_LINK_CALLER;
	}

	/* Each entry to the kernel may shift the stack, so that a new root lies deeper. */
	if (!at && strand->frames.count &&
	    (call->syscall || tree->functions.items[call->caller].outermost ||
	     strand->frames.items[0].caller == call->caller))
		kt_pop_earlier_entry(tree, strand, call);
	return kt_guess_parent(tree, strand, call);
}

/*
 * A caller's name proves the link only if no later call of that function can be
 * missing, and if the stack is as deep as that function makes it.
 */
static bool kt_link_is_proven(const struct kt_tree *tree, enum kt_link link,
			      const struct kt_frame *parent, const struct kt_frame *call)
{
	u64 own = tree->functions.items[parent->function].frame;

	if (kt_is_running(parent))
		return true;
	if (link != KT_LINK_CALLER || parent->start < tree->complete_from)
		return false;
	return parent->sp >= call->sp && parent->sp - call->sp <= own + ARGUMENT_BYTES;
}

static void kt_add_call(struct kt_tree *tree, struct kt_strand *strand,
			const struct kt_cursor *record, struct kt_frame call)
{
	u64 caller = kt_field(record, KT_FIELD_CALLER);
	struct kt_node *node = &tree->nodes[call.node];
	size_t before = strand->frames.count;
	const struct kt_place *place = kt_symbolize_return(&tree->symbolizer, caller, record->time);
	struct kt_frame *parent;

	call.sp = kt_field(record, KT_FIELD_SP);
	call.caller = kt_function_number(tree, place, caller);
	if (!place || place->entry != KT_RETURN_DIVERTED)
		call.return_address = caller;
	node->link = kt_find_parent(tree, strand, &call);
	node->depth = strand->frames.count;
	tree->functions.items[call.function].calls += !tree->second_pass;

	parent = kt_top(strand);
	call.deadline = parent ? parent->deadline : KT_NEVER;
	if (call.exact) {
		u64 end = record->time + kt_field(record, KT_FIELD_DURATION);

		end = kt_clock_boot_ns(&tree->clock, end);
		call.deadline = KT_MIN(call.deadline, KT_MAX(end, call.start));
		node->flags = KT_NODE_EXACT | KT_NODE_SELF;
	} else if (call.awaited) {
		node->flags = KT_NODE_AWAITED;
	}
	if (parent) {
		node->parent = parent->node;
		call.surely_within = kt_link_is_proven(tree, node->link, parent, &call);
		if (before > strand->frames.count)
			tree->nodes[parent[1].node].flags |= KT_NODE_TIGHT;
	}
	kt_vec_push(&strand->frames, call);
}

static struct kt_node *kt_new_node(struct kt_tree *tree, struct kt_strand *strand,
				   const struct kt_frame *call)
{
	tree->nodes[call->node] = (struct kt_node){
		.parent = KT_NO_NODE,
		.function = call->function,
		.strand = strand - tree->strands.items,
		.place = strand->count,
	};
	return &tree->nodes[call->node];
}

/* It is a leaf. Its stack pointer is that of the thread, and so says nothing within an interrupt. */
static void kt_add_trap(struct kt_tree *tree, struct kt_strand *strand,
			const struct kt_cursor *record, const struct kt_frame *trap)
{
	bool own = strand->context == KT_IN_TASK;
	u64 sp = kt_field(record, KT_FIELD_SP);
	const struct kt_frame *top;
	struct kt_node *node;

	while ((top = kt_top(strand)) &&
	       (trap->start > top->deadline ||
		(own && !top->exact && (sp > top->sp || kt_is_far(tree, sp, top->sp)))))
		kt_pop(tree, strand, trap->start,
		       kt_is_far(tree, sp, top->sp) ? KT_GUESSED : KT_PROVEN);
	node = kt_new_node(tree, strand, trap);
	node->depth = strand->frames.count;
	if (top) {
		node->parent = top->node;
		node->link = kt_is_running(top) ? KT_LINK_RETURN : KT_LINK_STACK;
	}
	strand->count++;
}

/* A return whose call was lost tells when that began, and the second pass puts it there. */
static void kt_add_lost_calls(struct kt_tree *tree, struct kt_strand *strand, u64 now)
{
	while (strand->next_lost < strand->lost.count &&
	       strand->lost.items[strand->next_lost].start <= now) {
		struct kt_frame call = strand->lost.items[strand->next_lost++];
		const struct kt_frame *top;
		struct kt_node *node;

		while ((top = kt_top(strand)) && (!top->exact || top->deadline < call.deadline))
			kt_pop(tree, strand, KT_NEVER, KT_PROVEN);
		node = kt_new_node(tree, strand, &call);
		node->flags = KT_NODE_EXACT | KT_NODE_SELF;
		node->depth = strand->frames.count;
		node->parent = top ? top->node : KT_NO_NODE;
		node->link = top ? KT_LINK_RETURN : KT_LINK_NONE;
		kt_vec_push(&strand->frames, call);
		strand->count++;
	}
}

/* In a gap, any call without a return may have ended and been made again. */
static void kt_pass_gaps(struct kt_tree *tree, struct kt_strand *strand, u64 time)
{
	const struct kt_capture *capture = tree->capture;

	while (tree->gaps < capture->gaps.count && capture->gaps.items[tree->gaps].time <= time)
		tree->gaps++;
	while (strand->gaps != tree->gaps && strand->frames.count && !kt_top(strand)->exact)
		kt_pop(tree, strand, KT_NEVER, KT_PROVEN);
	strand->gaps = tree->gaps;
}

static void kt_add_record(struct kt_tree *tree, const struct kt_cursor *record)
{
	u64 now = kt_clock_boot_ns(&tree->clock, record->time),
	    tag = kt_field(record, KT_FIELD_TAG);
	u64 addr = kt_field(record, KT_FIELD_FUNCTION);
	const struct kt_thread *thread;
	struct kt_strand *strand = kt_strand_of(tree, record, now, &thread);
	const struct kt_place *place = kt_is_trap(record) ?
					       kt_trap_place(tree->capture->system.arch, addr) :
					       kt_symbolize(&tree->symbolizer, addr, record->time);
	struct kt_frame call = {
		.node = record->index,
		.function = kt_function_number(tree, place, addr),
		.exact = tag & KT_TAG_RETURNED,
		.awaited = tag & KT_TAG_AWAITED,
		.unreturned = (tag & (KT_TAG_OPEN | KT_TAG_HELD)) == KT_TAG_OPEN,
		.syscall = (tag & KT_TAG_TYPE) == KT_RECORD_SYSCALL,
		.context_guessed = strand->context > kt_context_of(record),
		.start = now,
		.latest = now,
		.proven = now,
	};

	strand->cpu = record->stream->cpu;
	strand->time = record->time;
	strand->thread = thread;
	/* The leader's last calls bear the number of the thread whose execve() killed it. */
	if (!strand->ids || !thread || thread->id == (u32)kt_field(record, KT_FIELD_IDS))
		strand->ids = kt_field(record, KT_FIELD_IDS);
	kt_pass_gaps(tree, strand, record->time);
	if (tree->second_pass)
		kt_add_lost_calls(tree, strand, now);

	if (kt_is_trap(record)) {
		kt_add_trap(tree, strand, record, &call);
	} else if (!kt_is_return(record)) {
		kt_new_node(tree, strand, &call);
		kt_add_call(tree, strand, record, call);
		strand->count++;
		strand->calls++;
	} else if (!tree->second_pass) {
		call.exact = true;
		call.deadline = now;
		call.start -= kt_clock_between(&tree->clock, kt_field(record, KT_FIELD_SP),
					       record->time);
		kt_vec_push(&strand->lost, call);
		tree->doubtful = true;
	}
}

static int kt_frame_compare(const void *left, const void *right)
{
	const struct kt_frame *a = left, *b = right;

	return KT_COMPARE(a->start, b->start) ?: KT_COMPARE(b->deadline, a->deadline);
}

static void kt_tree_rewind(struct kt_tree *tree)
{
	kt_vec_for_each(strand, &tree->strands) {
		kt_vec_sort(&strand->lost, kt_frame_compare);
		strand->count = 0;
		strand->calls = 0;
		strand->gaps = 0;
	}
	kt_merge_destroy(&tree->merge);
	kt_merge_init(&tree->merge, tree->capture, TREE_FIELDS);
	/* The same records get the same numbers again, so by_thread stays valid. */
	kt_thread_numbers_destroy(&tree->thread_numbers);
	tree->gaps = 0;
	tree->second_pass = true;
}

/* The latest time, in ticks, at which a call without a return is known to have been running. */
static u64 kt_last_open_time(const struct kt_tree *tree)
{
	const struct kt_capture *capture = tree->capture;
	u64 last = capture->trace.last_open_time;

	if (capture->origin.recording)
		return capture->origin.read_time;
	kt_vec_for_each(strand, &tree->strands)
		last = KT_MAX(last, strand->time);
	return last;
}

/* Until when the strand's thread is known to have lived, in ticks, or KT_NEVER. */
static u64 kt_strand_end(const struct kt_tree *tree, const struct kt_strand *strand)
{
	if (strand->context != KT_IN_TASK)
		return KT_NEVER;
	if (strand->thread && strand->thread->born)
		return KT_MAX(kt_thread_end(tree->capture, strand->thread), strand->time);
	/* Where the table does not tell, the functions do. */
	kt_vec_for_each(frame, &strand->frames) {
		if (tree->functions.items[frame->function].exits)
			return strand->time;
	}
	return KT_NEVER;
}

/*
 * An awaited call ran until the trace ended, or until its thread did. Where a ring
 * may have lost the return, that is only likely: the thread has made no later call.
 * An idle task may drop its stack, and an interrupt does not last.
 */
static void kt_end_strand(struct kt_tree *tree, struct kt_strand *strand, u64 last)
{
	u64 end = kt_strand_end(tree, strand);
	u64 until = kt_clock_boot_ns(&tree->clock, KT_MIN(end, last));
	bool may_hang = strand->context == KT_IN_TASK && strand->ids && end >= last;

	kt_vec_for_each(frame, &strand->frames) {
		if (frame->deadline != KT_NEVER ||
		    !(frame->awaited || (frame->unreturned && may_hang)))
			continue;
		frame->latest = KT_MAX(frame->latest, until);
		if (frame->awaited)
			frame->proven = frame->latest;
		if (end >= last)
			tree->nodes[frame->node].flags |= KT_NODE_OPEN | KT_NODE_SELF;
	}
	kt_pop_all(tree, strand, KT_NEVER, KT_PROVEN);
}

static void kt_tree_end(struct kt_tree *tree)
{
	u64 last = kt_last_open_time(tree);

	kt_vec_for_each(strand, &tree->strands)
		kt_end_strand(tree, strand, last);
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
	kt_tree_end(tree);
	if (tree->second_pass || !(tree->doubts.count || tree->doubtful))
		return 0;
	kt_tree_rewind(tree);
	return 1;
}

int kt_tree_build(struct kt_tree *tree, const struct kt_capture *capture)
{
	int more;

	kt_tree_init(tree, capture);
	while ((more = kt_tree_grow(tree, KT_CHUNK_RECORDS)) > 0)
		kt_progress("finding the trees", tree->done, KT_TREE_PASSES * capture->nr_records);
	return more;
}
