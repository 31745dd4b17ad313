/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Call trees. They are built from returns where those were recorded, and otherwise from
 * stack pointers and callers. Each execution context has its own sequence of trees.
 */
#ifndef KT_TREE_H
#define KT_TREE_H

#include "capture/arch.h"
#include "capture/clock.h"
#include "capture/threads.h"
#include "symbols/symbolizer.h"

#define KT_NO_NODE (~0U)
#define KT_TREE_PASSES 2

/* The evidence that a call was made within its parent. */
enum kt_link {
	KT_LINK_NONE,
	KT_LINK_CALLER, /* the parent made the call itself */
	KT_LINK_RETURN, /* the parent returned later, or is still running */
	KT_LINK_LATER, /* the parent made another call later */
	KT_LINK_STACK, /* only a deeper stack pointer: the parent may have returned */
};

#define KT_NODE_EXACT 0x1 /* @min_ns is the exact duration */
/* KT_NODE_SELF: @self_ns is valid, not @max_ns; @self_ns is a lower bound unless EXACT */
#define KT_NODE_SELF 0x2
#define KT_NODE_TIGHT 0x4 /* @max_ns ends where the parent's next call begins */
#define KT_NODE_IN_PROGRESS 0x8 /* the record has KT_TAG_IN_PROGRESS */
#define KT_NODE_OPEN 0x10 /* still running when the trace ended; only likely with MIN_GUESSED */
#define KT_NODE_MIN_GUESSED 0x20 /* the records do not prove @min_ns */
#define KT_NODE_MAX_GUESSED 0x40 /* the records do not prove @max_ns */

/* A record's position in its tree, and the bounds of its duration. */
struct kt_node {
	u64 min_ns;
	union {
		u64 max_ns; /* KT_NEVER if nothing bounds the duration */
		u64 self_ns; /* the duration, less that of the timed calls within */
	};
	u32 parent; /* index in kt_tree.nodes, or KT_NO_NODE */
	u32 function; /* index in kt_tree.functions */
	u32 ctx; /* index of its execution context */

	u32 place; /* position among the nodes of its execution context, in time order */
	u32 descendants;
	__u16 depth;
	u8 link; /* enum kt_link */
	u8 flags;
};

/* The upper bound of a call that is not exact, or KT_NEVER. */
static inline u64 kt_node_max_ns(const struct kt_node *node)
{
	return node->flags & KT_NODE_SELF ? KT_NEVER : node->max_ns;
}

/*
 * An execution context, in which calls nest: a thread, or the softirqs, interrupts or NMIs
 * of one CPU.
 */
struct kt_tree_context {
	enum kt_context context;
	/* @cpu, @thread, @ids and @time describe the context's latest record. */
	u32 cpu;
	const struct kt_thread *thread; /* or NULL */
	u64 ids;
	u64 time;

	u64 task_sp; /* a stack pointer that is certainly on the thread's own stack, or 0 */
	size_t gaps_passed;
	u32 count; /* the number of nodes; 0 for a thread that only ever was interrupted */
	u32 calls; /* the number of nodes that come from call records */
	KT_VEC(struct kt_tree_frame) frames; /* the calls that may still be running */
	KT_VEC(struct kt_tree_frame) lost; /* calls of which only the return was recorded */
	size_t next_lost;
};

struct kt_tree_function {
	const char *name; /* NULL if no symbol holds @addr */
	u32 length;
	u64 addr;
	/* the least stack that the function used when it made a call, or KT_NEVER */
	u64 frame_size;
	u64 calls;
	/* the function is the kernel's entry or exit code, with no kernel function above it */
	bool outermost;
	/* the function is called in an interrupt or softirq, and returns outside */
	bool leaves_context;
	bool exits; /* the function ends its thread */
};

struct kt_tree {
	const struct kt_capture *capture;
	const struct kt_arch_info *arch;
	struct kt_node *nodes; /* by record index */
	KT_VEC(struct kt_tree_context) contexts;
	KT_VEC(struct kt_tree_function) functions;
	u64 done; /* records processed, added up over the passes */

	struct kt_merge merge;
	struct kt_symbolizer symbolizer;
	struct kt_clock clock;
	struct kt_thread_serials thread_serials;
	KT_VEC(u32) by_thread; /* for each thread's serial number, its context's index plus 1 */
	struct kt_map by_place; /* both maps give an index in @functions, plus 1 */
	struct kt_map by_name;
	struct kt_tree_cpu *cpus; /* for each stream */
	u64 last_return_time; /* in ticks; a return can be the last record of a trace */
	size_t gaps_passed;
	u64 complete_from; /* in nanoseconds; no call of a listed function is missing after it */
	bool every_call; /* no condition left calls out */

	/* What the first pass learns for the second. */
	bool needs_second_pass;
	bool second_pass;
	/* For each node, its kt_tree_context.calls at the last call that it made directly. */
	u32 *last_direct_calls;
	/*
	 * For a function and an untraced caller: during how many calls of that function the caller
	 * was seen deeper on the stack.
	 */
	struct kt_map ambiguous_calls;
};

void kt_tree_init(struct kt_tree *tree, const struct kt_capture *capture);
void kt_tree_destroy(struct kt_tree *tree);
/*
 * Processes up to @records records. Returns 1 if more work is left, 0 when the nodes are
 * ready, or a negative errno.
 */
int kt_tree_grow(struct kt_tree *tree, u32 records);
/* Initializes @tree and processes all records. */
int kt_tree_build(struct kt_tree *tree, const struct kt_capture *capture);

#endif
