/* SPDX-License-Identifier: GPL-2.0-only */
/* Call trees, from returns where there are some, else from stack pointers and callers. */
#ifndef KT_TREE_H
#define KT_TREE_H

#include "capture/arch.h"
#include "capture/clock.h"
#include "capture/threads.h"
#include "symbols/symbolizer.h"

#define KT_NO_NODE (~0U)
#define KT_TREE_PASSES 2

/* What shows that a call was made within its parent. */
enum kt_link {
	KT_LINK_NONE,
	KT_LINK_CALLER, /* the parent made the call itself */
	KT_LINK_RETURN, /* the parent returned later, or has yet to */
	KT_LINK_LATER, /* the parent made another call later */
	KT_LINK_STACK, /* only that the stack was deeper: the parent may have returned */
};

#define KT_NODE_EXACT 0x1 /* least is its duration */
#define KT_NODE_SELF 0x2 /* self stands in for most; unless exact, it is a lower bound too */
#define KT_NODE_TIGHT 0x4 /* most ends at its parent's next call */
#define KT_NODE_AWAITED 0x8 /* as KT_TAG_AWAITED */
#define KT_NODE_OPEN 0x10 /* it was still running when the trace ended, unless least is a guess */
#define KT_NODE_LEAST_GUESSED 0x20 /* these two mark a bound that the records do not prove */
#define KT_NODE_MOST_GUESSED 0x40

/* One for each record. Times are nanoseconds. */
struct kt_node {
	u64 least;
	union {
		u64 most; /* KT_NEVER if nothing bounds it */
		u64 self;
	};
	u32 parent;
	u32 function;
	u32 strand;
	u32 place; /* in its strand */
	u32 descendants;
	__u16 depth;
	u8 link;
	u8 flags;
};

/* The upper bound of a call that is not exact, or KT_NEVER. */
static inline u64 kt_node_most(const struct kt_node *node)
{
	return node->flags & KT_NODE_SELF ? KT_NEVER : node->most;
}

/* A thread, or a CPU's interrupts of one kind. */
struct kt_strand {
	enum kt_context context;
	u32 cpu; /* this and the next three as of its last record */
	const struct kt_thread *thread; /* or NULL */
	u64 ids;
	u64 time;
	u64 home; /* a stack pointer that is surely the thread's own */
	size_t gaps; /* that it has passed */
	u32 count; /* 0 for a thread that only interrupts landed on */
	u32 calls; /* that count, less the lost ones */
	KT_VEC(struct kt_frame) frames;
	KT_VEC(struct kt_frame) lost; /* calls of which there is only the return */
	size_t next_lost;
};

struct kt_tree_function {
	const char *name; /* NULL if no symbol holds it */
	u32 length;
	u64 addr;
	u64 frame; /* the least stack that it used at a call of its own */
	u64 calls;
	bool outermost;
	bool leaves_context; /* it is called in an interrupt or softirq, and returns outside of it */
	bool exits; /* it ends its thread */
};

struct kt_tree {
	const struct kt_capture *capture;
	const struct kt_arch_info *arch;
	struct kt_node *nodes; /* by a record's index */
	KT_VEC(struct kt_strand) strands;
	KT_VEC(struct kt_tree_function) functions;
	u64 done; /* records, over up to KT_TREE_PASSES */

	struct kt_merge merge;
	struct kt_symbolizer symbolizer;
	struct kt_clock clock;
	struct kt_thread_numbers thread_numbers;
	KT_VEC(u32) by_thread; /* from those numbers to the strands' */
	struct kt_map by_place;
	struct kt_map by_name;
	struct kt_tree_cpu *cpus; /* for each stream */
	size_t gaps;
	bool doubtful;
	u32 *last_own_calls; /* for each node, the place of the last call that it made itself */
	struct kt_map doubts; /* how often a function had an untraced caller below it */
	bool second_pass;
	u64 complete_from; /* in nanoseconds; no call of a listed function is missing after it */
	bool every_call; /* no condition left calls out */
};

void kt_tree_init(struct kt_tree *tree, const struct kt_capture *capture);
void kt_tree_destroy(struct kt_tree *tree);
/* Takes in some records. 1 if there are more; 0 once the nodes can be used. */
int kt_tree_grow(struct kt_tree *tree, u32 records);
int kt_tree_build(struct kt_tree *tree, const struct kt_capture *capture);

#endif
