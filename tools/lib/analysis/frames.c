// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/frames.h"

static void kt_set_upper_bound(struct kt_node *node, const struct kt_tree_frame *frame, u64 by,
			       enum kt_certainty certainty)
{
	if (certainty == KT_GUESSED && by < frame->deadline)
		node->flags |= KT_NODE_MAX_GUESSED;
	by = KT_MAX(KT_MIN(by, frame->deadline), frame->latest);
	node->max_ns = by == KT_NEVER ? KT_NEVER : by - frame->start;
}

void kt_pop_frame(struct kt_tree *tree, struct kt_tree_context *ctx, u64 by,
		  enum kt_certainty certainty)
{
	const struct kt_tree_frame *frame = &ctx->frames.items[--ctx->frames.count];
	struct kt_node *node = &tree->nodes[frame->node];
	struct kt_tree_frame *parent = kt_top_frame(ctx);
	bool timed = node->flags & KT_NODE_SELF;
	u64 end = frame->exact ? frame->deadline : frame->latest;

	node->descendants = ctx->count - node->place - 1;
	node->min_ns = end - frame->start;
	if (!frame->exact && frame->proven < frame->latest)
		node->flags |= KT_NODE_MIN_GUESSED;
	if (timed)
		node->self_ns = node->min_ns - KT_MIN(frame->inner, node->min_ns);
	else
		kt_set_upper_bound(node, frame, by, certainty);
	if (!parent)
		return;
	parent->latest = KT_MAX(parent->latest, end);
	parent->inner += timed ? node->min_ns : frame->inner;
	if (frame->surely_within)
		parent->proven = KT_MAX(parent->proven, frame->exact ? end : frame->proven);
}

void kt_pop_all_frames(struct kt_tree *tree, struct kt_tree_context *ctx, u64 by,
		       enum kt_certainty certainty)
{
	while (ctx->frames.count)
		kt_pop_frame(tree, ctx, by, certainty);
}
