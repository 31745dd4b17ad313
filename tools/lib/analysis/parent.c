// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/parent.h"

/* Arguments on the stack can make the stack pointers of a function's calls differ by this much. */
#define ARGUMENT_BYTES 64
#define MAX_DEPTH 1024
/* How many of the innermost frames are considered as the parent of an ambiguous call. */
#define MAX_CANDIDATES 8
/* Functions this close to each other are likely to come from the same source file. */
#define NEAR_BYTES (32 << 10)

/* Whether a new call at @sp shows that the frame is no longer on the stack. */
static bool kt_is_unwound(const struct kt_tree *tree, const struct kt_tree_frame *frame, u64 sp)
{
	return sp > frame->sp || (sp == frame->sp && !tree->arch->frameless_calls) ||
	       kt_on_different_stacks(tree, sp, frame->sp);
}

/*
 * How certain it is that the frame's call has returned, given that kt_is_unwound() is
 * true. It has not returned if the new call is its tail call, and a call on another stack
 * tells nothing.
 */
static enum kt_certainty kt_unwind_certainty(const struct kt_tree *tree,
					     const struct kt_tree_frame *frame,
					     const struct kt_tree_frame *call)
{
	if (kt_on_different_stacks(tree, call->sp, frame->sp))
		return KT_GUESSED;
	if (call->sp > frame->sp || call->function == frame->function)
		return KT_PROVEN;
	if (call->return_address && frame->return_address &&
	    call->return_address != frame->return_address)
		return KT_PROVEN;
	return KT_GUESSED;
}

/*
 * A tail call replaces its caller's frame on the stack, but the caller's hooked return is
 * still to come.
 */
static bool kt_is_tail_call(const struct kt_tree_frame *frame, const struct kt_tree_frame *call)
{
	return frame->in_progress && call->sp == frame->sp && call->caller == frame->caller &&
	       call->function != frame->function;
}

static u64 kt_ambiguity_key(const struct kt_tree_frame *frame, const struct kt_tree_frame *call)
{
	return (u64)frame->function << 32 | call->caller;
}

static bool kt_is_near(const struct kt_tree *tree, u32 one, u32 other)
{
	const struct kt_tree_function *functions = tree->functions.items;

	return functions[one].addr - functions[other].addr + NEAR_BYTES < 2 * NEAR_BYTES;
}

/*
 * Whether the untraced caller lies beside the code of an ancestor, and not beside that of
 * the top frame. A function that is declared inline but compiled out of line has no hook,
 * and the compiler places it in the object file of its callers.
 */
static bool kt_has_nearer_ancestor(const struct kt_tree *tree, const struct kt_tree_context *ctx,
				   const struct kt_tree_frame *call)
{
	const struct kt_tree_frame *frame = kt_top_frame(ctx);

	for (size_t left = KT_MIN(ctx->frames.count, MAX_CANDIDATES); left--; frame--) {
		if (kt_is_near(tree, frame->function, call->caller))
			return frame != kt_top_frame(ctx);
		if (kt_is_running(frame) || kt_last_direct_call(tree, frame) > ctx->calls)
			break;
	}
	return false;
}

/* Guesses whether the top frame's call has returned, when the caller of @call is in no frame. */
static bool kt_seems_returned(const struct kt_tree *tree, const struct kt_tree_context *ctx,
			      const struct kt_tree_frame *call)
{
	const struct kt_tree_frame *frame = kt_top_frame(ctx);
	const struct kt_tree_function *function = &tree->functions.items[frame->function];
	u64 growth = frame->sp - call->sp;
	/* The least stack that the untraced caller adds to that of the top frame. */
	u64 caller_bytes = tree->arch->frameless_calls ? 0 : 1;

	/* A traced caller without a frame began before all frames, so they are over. */
	if (tree->every_call && tree->functions.items[call->caller].calls)
		return true;
	if (!growth || (frame->caller == call->caller && growth <= ARGUMENT_BYTES))
		return true;
	if (function->frame_size != KT_NEVER && growth < function->frame_size + caller_bytes)
		return true;
	if (!tree->second_pass)
		return false;
	if (kt_has_nearer_ancestor(tree, ctx, call))
		return true;
	/* If the function really leads to this caller, it does so in most of its calls. */
	return 2 * kt_map_get(&tree->ambiguous_calls, kt_ambiguity_key(frame, call)) <=
	       function->calls;
}

static void kt_count_ambiguous_call(struct kt_tree *tree, const struct kt_tree_context *ctx,
				    const struct kt_tree_frame *call)
{
	struct kt_tree_frame *frame = kt_top_frame(ctx);

	for (size_t left = KT_MIN(ctx->frames.count, MAX_CANDIDATES); left--; frame--) {
		if (frame->counted_caller != call->caller + 1)
			++*kt_map_at(&tree->ambiguous_calls, kt_ambiguity_key(frame, call));
		frame->counted_caller = call->caller + 1;
	}
}

static enum kt_link kt_guess_parent(struct kt_tree *tree, struct kt_tree_context *ctx,
				    const struct kt_tree_frame *call)
{
	const struct kt_tree_frame *top;

	while ((top = kt_top_frame(ctx))) {
		if (kt_is_running(top))
			return KT_LINK_RETURN;
		if (tree->second_pass && kt_last_direct_call(tree, top) > ctx->calls)
			return KT_LINK_LATER;
		if (!kt_seems_returned(tree, ctx, call))
			break;
		kt_pop_frame(tree, ctx, call->start, KT_GUESSED);
	}
	if (top && !tree->second_pass)
		kt_count_ambiguous_call(tree, ctx, call);
	return top ? KT_LINK_STACK : KT_LINK_NONE;
}

/*
 * The kernel may randomize the stack offset on each entry into the kernel, so a new root can lie
 * deeper than the frames of the previous kernel entry. It has the same caller as the previous root,
 * but so have the last calls of two interrupts, which can come at any depth.
 */
static bool kt_begins_new_entry(const struct kt_tree *tree, const struct kt_tree_context *ctx,
				const struct kt_tree_frame *call)
{
	const struct kt_tree_function *caller = &tree->functions.items[call->caller];

	if (call->syscall || caller->outermost)
		return true;
	return ctx->frames.items[0].caller == call->caller && !caller->resumes_kernel;
}

/*
 * Ends all frames, because @call belongs to a new entry into the kernel. System calls do
 * not nest, so a new one proves the end of the previous one and of the calls within it.
 */
static void kt_pop_earlier_entry(struct kt_tree *tree, struct kt_tree_context *ctx,
				 const struct kt_tree_frame *call)
{
	size_t outside = 0;

	while (outside < ctx->frames.count && !ctx->frames.items[outside].syscall)
		outside++;
	while (call->syscall && !tree->arch->frameless_calls && ctx->frames.count > outside)
		kt_pop_frame(tree, ctx, call->start, KT_PROVEN);
	kt_pop_all_frames(tree, ctx, call->start, KT_GUESSED);
}

/* Ends the calls whose return has passed, or whose frame is no longer on the stack. */
static void kt_pop_returned(struct kt_tree *tree, struct kt_tree_context *ctx,
			    const struct kt_tree_frame *call)
{
	const struct kt_tree_frame *top;

	while ((top = kt_top_frame(ctx))) {
		bool unwound = kt_is_unwound(tree, top, call->sp);
		bool returns_later = top->exact && call->start < top->deadline;
		bool ended = call->start > top->deadline ||
			     (unwound && !returns_later && !kt_is_tail_call(top, call));

		if (!ended && ctx->frames.count < MAX_DEPTH)
			return;
		kt_pop_frame(tree, ctx, call->start,
			     unwound ? kt_unwind_certainty(tree, top, call) : KT_GUESSED);
	}
}

enum kt_link kt_find_parent(struct kt_tree *tree, struct kt_tree_context *ctx,
			    const struct kt_tree_frame *call)
{
	size_t at;

	kt_pop_returned(tree, ctx, call);
	for (at = ctx->frames.count; at; at--) {
		const struct kt_tree_frame *frame = &ctx->frames.items[at - 1];

		if (frame->function == call->caller || kt_is_running(frame))
			break;
	}
	if (at && ctx->frames.items[at - 1].function == call->caller) {
		u64 *frame_size = &tree->functions.items[call->caller].frame_size;

		while (ctx->frames.count > at)
			kt_pop_frame(tree, ctx, call->start, KT_GUESSED);
		if (kt_top_frame(ctx)->sp >= call->sp)
			*frame_size = KT_MIN(*frame_size, kt_top_frame(ctx)->sp - call->sp);
		if (!tree->second_pass)
			kt_note_direct_call(tree, ctx);
		return KT_LINK_CALLER;
	}

	if (!at && ctx->frames.count && kt_begins_new_entry(tree, ctx, call))
		kt_pop_earlier_entry(tree, ctx, call);
	return kt_guess_parent(tree, ctx, call);
}

/*
 * The caller's name proves the link only if no later call of that function can be missing
 * from the trace, and if the stack has grown by no more than that function's frame.
 */
bool kt_link_is_proven(const struct kt_tree *tree, enum kt_link link,
		       const struct kt_tree_frame *parent, const struct kt_tree_frame *call)
{
	u64 frame_size = tree->functions.items[parent->function].frame_size;

	if (kt_is_running(parent))
		return true;
	if (link != KT_LINK_CALLER || parent->start < tree->complete_from)
		return false;
	return parent->sp >= call->sp && parent->sp - call->sp <= frame_size + ARGUMENT_BYTES;
}
