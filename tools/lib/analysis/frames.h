/* SPDX-License-Identifier: GPL-2.0-only */
/* The stack of calls that may still be running in an execution context. Times are nanoseconds. */
#ifndef KT_ANALYSIS_FRAMES_H
#define KT_ANALYSIS_FRAMES_H

#include "analysis/tree.h"

/* Two stack pointers this far apart are on different stacks. */
#define KT_TREE_STACK_SIZE (16 << 10)
#define KT_TREE_REGISTER_STACK_SIZE (64 << 10)

struct kt_tree_frame {
	u32 node;
	u32 function; /* @function and @caller are indexes in kt_tree.functions */
	u32 caller;
	/* the last caller counted for this call in kt_tree.ambiguous_calls, plus 1 */
	u32 counted_caller;
	bool exact; /* the call's return was recorded */
	bool in_progress; /* the record has KT_TAG_IN_PROGRESS */
	bool unreturned; /* the call's return was hooked, but is lost or yet to come */
	bool syscall;
	bool surely_within; /* the call's parent was certainly running when the call began */
	bool context_guessed; /* the preempt count alone would put the call in another context */
	u64 return_address; /* 0 if a return hook had replaced the address */
	u64 sp;
	u64 start;
	u64 latest; /* the call was still running then, if the tree is right */
	u64 proven; /* the call was certainly still running then */
	/* the time of the call's return, or of the nearest ancestor's that has one, or KT_NEVER */
	u64 deadline;
	u64 inner; /* the time spent in descendants that have returns */
};

/* Whether a call's end follows from the records, or is only likely. */
enum kt_certainty { KT_GUESSED, KT_PROVEN };

/* The innermost frame, or NULL. */
static inline struct kt_tree_frame *kt_top_frame(const struct kt_tree_context *ctx)
{
	return ctx->frames.count ? &ctx->frames.items[ctx->frames.count - 1] : NULL;
}

/* Whether a later return, or the proven lack of one, shows that the call is still running. */
static inline bool kt_is_running(const struct kt_tree_frame *frame)
{
	return frame->exact || frame->in_progress;
}

static inline bool kt_on_different_stacks(const struct kt_tree *tree, u64 sp, u64 other)
{
	u64 distance = sp > other ? sp - other : other - sp;

	if (tree->arch->frameless_calls)
		return distance >= KT_TREE_REGISTER_STACK_SIZE;
	return distance >= KT_TREE_STACK_SIZE;
}

/*
 * Ends the innermost call, which had returned by the time @by, and completes its node. @by
 * is KT_NEVER if no such time is known.
 */
void kt_pop_frame(struct kt_tree *tree, struct kt_tree_context *ctx, u64 by,
		  enum kt_certainty certainty);
void kt_pop_all_frames(struct kt_tree *tree, struct kt_tree_context *ctx, u64 by,
		       enum kt_certainty certainty);

#endif
