/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the parent of a call among the calls that may still be running. */
#ifndef KT_ANALYSIS_PARENT_H
#define KT_ANALYSIS_PARENT_H

#include "analysis/frames.h"

/*
 * Ends the calls that @call cannot lie within, which leaves its parent, if it has one, on
 * top of the context's stack. Returns the evidence for that parent.
 */
enum kt_link kt_find_parent(struct kt_tree *tree, struct kt_tree_context *ctx,
			    const struct kt_tree_frame *call);
/* Whether @parent was certainly still running when @call began. */
bool kt_link_is_proven(const struct kt_tree *tree, enum kt_link link,
		       const struct kt_tree_frame *parent, const struct kt_tree_frame *call);

#endif
