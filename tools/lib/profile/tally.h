/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile's records, counted by thread and instruction. Each such count is a leaf, and the
 * reports of tprof and traps regroup the leaves. For the measurements that store call paths, the
 * tally resolves the frames and threads instead.
 */
#ifndef KT_TALLY_H
#define KT_TALLY_H

#include "profile/process_table.h"
#include "binary/binary.h"
#include "symbols/symbolizer.h"

struct kt_module {
	char *path;
	const char *name; /* without its folder */
};

/* A function, or a single address that belongs to no function. */
struct kt_tally_function {
	u32 module;
	u64 addr;
	const char *symbol; /* the name before demangling, or NULL */
	char *name; /* the demangled name, cached by kt_func_name() */
	struct kt_binary *binary; /* @binary and @span may be NULL */
	const struct kt_span *span;
};

/* An instruction, as an index in kt_tally.funcs and an offset from that function's start. */
struct kt_site {
	u32 func;
	u32 offset;
};

/* Everything but the instruction by which samples are counted separately. */
struct kt_sample_key {
	u32 thread_index;
	u32 cpu : 24;
	u32 kind : 8; /* the kind of trap */
};

struct kt_leaf {
	struct kt_sample_key key;
	struct kt_site site;
	u64 count;
};

struct kt_tally_options {
	u64 first, last; /* -twin: the range of records to count, from 1; @last is 0 to count all */
	bool by_cpu;
	bool fold_kernel;
	/* Thread labels omit the name and the program, as CSV and JSON have columns for those. */
	bool plain_threads;
	/* One leaf counts a whole function, and keeps the first site that was seen. */
	bool by_function;
};

struct kt_tally {
	const struct kt_capture *capture;
	const struct kt_search *search;
	struct kt_process_table process_table;
	KT_VEC(struct kt_binary) binaries; /* one for each image */
	KT_VEC(struct kt_module) modules;
	KT_VEC(struct kt_tally_function) funcs;
	KT_VEC(struct kt_leaf) leaves;
	struct kt_site *frame_sites; /* for each of the profile's frames */
	/* For each kt_hit of the profile, an index in the process table's threads. */
	u32 *hit_threads;
	u64 total;
	u64 seen; /* the records inside and outside the range of -twin */
	u64 ambiguous; /* samples at an address for which a perf map has several names */
	u64 unmapped;
	u64 nameless_kernel;
	bool plain_threads;
	bool several_processes; /* more than one process has samples */
	bool several_programs; /* the processes with samples have more than one name */

	struct kt_symbolizer kernel;
	struct kt_map by_symbol, by_module;
	struct kt_map jit_sites; /* from kt_site_key() to the address */
	/*
	 * Used only while the records are read. Each sample key has its own map of leaves, because
	 * few threads run at a time, and their small maps stay in the CPU's cache.
	 */
	struct kt_map by_sample_key;
	KT_VEC(struct kt_map) leaves_of;
};

int kt_tally_create(struct kt_tally *tally, const struct kt_capture *capture,
		    const struct kt_search *search, const struct kt_tally_options *options);
void kt_tally_destroy(struct kt_tally *tally);

static inline u64 kt_site_key(struct kt_site site)
{
	return (u64)site.func << 32 | site.offset;
}

/* Returns the function of the frame with ID @frame. */
static inline u32 kt_frame_func(const struct kt_tally *tally, u32 frame)
{
	return tally->frame_sites[frame - 1].func;
}

/* Returns the demangled name, or "*unnamed@0xADDR*". */
const char *kt_func_name(struct kt_tally *tally, u32 index);
/* Whether @wanted, as a user has typed it, is any of the function's names. */
bool kt_func_matches(struct kt_tally *tally, u32 index, const char *wanted);
/* Returns "module::function". The caller frees this label and the next two. */
char *kt_func_label(struct kt_tally *tally, u32 func);
/* Returns "tid@start_routine", with "[name]" before the routine if the thread has been renamed. */
char *kt_thread_label(struct kt_tally *tally, u32 index);
/* Like kt_thread_label(), with " of program" added if the profile has several processes. */
char *kt_thread_full_label(struct kt_tally *tally, u32 index);
const char *kt_thread_comm(const struct kt_tally *tally, u32 index);
const char *kt_thread_program(const struct kt_tally *tally, u32 index);
/*
 * Returns a pseudo-function that is named after the thread's program, to be the root of its paths.
 */
u32 kt_program_func(struct kt_tally *tally, u32 index);
/* Returns the function that is the thread's start routine, or -1. */
long kt_thread_start_routine(struct kt_tally *tally, u32 index);

#endif
