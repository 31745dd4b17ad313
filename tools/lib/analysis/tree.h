/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Call trees. They are built from returns where those were recorded, and otherwise from
 * stack pointers and callers. Each execution context has its own sequence of trees.
 */
#ifndef KT_TREE_H
#define KT_TREE_H

#include "analysis/nodes.h"
#include "capture/arch.h"
#include "capture/clock.h"
#include "capture/threads.h"
#include "symbols/symbolizer.h"

#define KT_TREE_PASSES 2

/* The optional parts of a tree. Each takes more memory. */
#define KT_TREE_PARENTS 0x1
#define KT_TREE_EXTENTS 0x2
#define KT_TREE_RUNS 0x4

/* Where a node and its descendants lie among the nodes of their execution context, in time order. */
struct kt_extent {
	u32 place;
	u32 descendants;
};

/* Nodes that follow each other both in their context and in the capture. The next run ends it. */
struct kt_node_run {
	u32 first; /* the index of the first node */
	u32 place;
};

/* A call of which only the return was recorded. Times are nanoseconds. */
struct kt_lost_call {
	u64 start;
	u64 end;
	u32 node;
	u32 function;
};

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
	u32 last_node; /* valid unless @count is 0 */
	KT_VEC(struct kt_tree_frame) frames; /* the calls that may still be running */
	KT_VEC(struct kt_lost_call) lost; /* after the first pass, in the order of the tree */
	size_t next_lost;
	u64 open_ns; /* for how long the outermost call with KT_NODE_OPEN has been running */
	bool open_is_guess; /* the return of that call may have been lost */
	KT_VEC(struct kt_node_run) runs; /* if kt_tree.has_runs */
};

struct kt_tree_function {
	const char *name; /* NULL if no symbol holds @addr */
	const char *module; /* NULL if there is no name, or if it occurs in several modules */
	u32 length;
	u64 addr;
	/* the least stack that the function used when it made a call, or KT_NEVER */
	u64 frame_size;
	u64 calls;
	/* the function is the kernel's entry or exit code, with no kernel function above it */
	bool outermost;
	/* the function is called in an interrupt or softirq, and returns outside */
	bool leaves_context;
	/* the function returns from an interrupt to kernel code, on top of whatever that had open */
	bool resumes_kernel;
	bool ends_interrupt; /* only an interrupt's exit code calls the function */
	bool exits; /* the function ends its thread */
};

struct kt_tree {
	const struct kt_capture *capture;
	const struct kt_arch_info *arch;
	struct kt_nodes nodes;
	u32 *parents; /* with KT_TREE_PARENTS: for each node, its parent or KT_NO_NODE */
	struct kt_extent *extents; /* with KT_TREE_EXTENTS: for each node */
	bool has_runs; /* with KT_TREE_RUNS, unless the contexts alternate too often */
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
	/* The same for addresses whose symbol is never unloaded, to save looking the symbol up. */
	struct kt_map by_callee;
	struct kt_map by_return_address;
	u32 nr_runs;
	u32 chunk_changes; /* runs that lie in another chunk than their context's previous node */
	struct kt_tree_cpu *cpus; /* for each stream */
	u64 last_return_time; /* in ticks; a return can be the last record of a trace */
	size_t gaps_passed;
	u64 complete_from; /* in nanoseconds; no call of a listed function is missing after it */
	bool every_call; /* no condition left calls out */

	bool second_pass;
	/*
	 * For a function and an untraced caller: during how many calls of that function the caller
	 * was seen deeper on the stack in the first pass.
	 */
	struct kt_map ambiguous_calls;
};

/* @parts is a mask of KT_TREE_PARENTS and the like. */
void kt_tree_init(struct kt_tree *tree, const struct kt_capture *capture, u32 parts);
void kt_tree_destroy(struct kt_tree *tree);
/*
 * Processes up to @records records. Returns 1 if more work is left, 0 when the nodes are
 * ready, or a negative errno.
 */
int kt_tree_grow(struct kt_tree *tree, u32 records);
/* Initializes @tree and processes all records. */
int kt_tree_build(struct kt_tree *tree, const struct kt_capture *capture, u32 parts);

/* The index in @tree->functions of the function that made the call. The cursor must decode the caller. */
u32 kt_tree_caller_of(struct kt_tree *tree, const struct kt_cursor *record);
/* Whether the node @inner is @outer or lies within it. The tree must have its parents. */
bool kt_tree_contains(const struct kt_tree *tree, u32 outer, u32 inner);

#endif
