/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's records, counted by thread and instruction. Every report regroups these leaves. */
#ifndef KT_TALLY_H
#define KT_TALLY_H

#include "profile/history.h"
#include "binary/binary.h"
#include "symbols/symbolizer.h"

struct kt_module {
	char *path;
	const char *name; /* without its folder */
};

/* A function, or an address that is in none. */
struct kt_part {
	u32 module;
	u64 addr;
	const char *symbol; /* as the binary has it, or NULL */
	char *name; /* once it has been asked for */
	struct kt_binary *binary; /* these two may be NULL */
	const struct kt_span *span;
};

struct kt_site {
	u32 part;
	u32 offset;
};

struct kt_actor {
	u32 worker;
	u32 cpu : 24;
	u32 kind : 8; /* of trap */
};

struct kt_leaf {
	struct kt_actor actor;
	struct kt_site site;
	u64 count;
};

struct kt_tally_options {
	u64 first, last; /* of the records that count, from 1; 0 for all */
	bool by_cpu;
	bool fold_kernel;
	bool plain_threads; /* a thread's label leaves its name and program to columns of their own */
	bool by_function; /* a leaf has only the first of its function's sites */
};

struct kt_tally {
	const struct kt_capture *capture;
	const struct kt_search *search;
	struct kt_history history;
	KT_VEC(struct kt_binary) binaries; /* one for each image */
	KT_VEC(struct kt_module) modules;
	KT_VEC(struct kt_part) parts;
	KT_VEC(struct kt_leaf) leaves;
	struct kt_site *frame_sites; /* for each of the profile's frames */
	u32 *hit_workers;
	u64 total;
	u64 seen; /* in and outside the window */
	u64 contested; /* at an address that an untimed list gives several names */
	u64 unmapped;
	u64 nameless_kernel;
	bool plain_threads;
	bool several_processes; /* have records or hits */
	bool several_programs; /* and those processes have different names */

	struct kt_symbolizer kernel;
	struct kt_map by_symbol, by_module;
	struct kt_map jit_sites; /* by kt_site_key(), to the address */
	/* While the records are read. Few threads run at a time, so their own maps stay cached. */
	struct kt_map by_actor;
	KT_VEC(struct kt_map) leaves_of;
};

int kt_tally_create(struct kt_tally *tally, const struct kt_capture *capture,
		    const struct kt_search *search, const struct kt_tally_options *options);
void kt_tally_destroy(struct kt_tally *tally);

static inline u64 kt_site_key(struct kt_site site)
{
	return (u64)site.part << 32 | site.offset;
}

/* Of a link to a frame. */
static inline u32 kt_frame_part(const struct kt_tally *tally, u32 frame)
{
	return tally->frame_sites[frame - 1].part;
}

/* Demangled, or *unnamed@0xADDR*. */
const char *kt_part_name(struct kt_tally *tally, u32 index);
/* Whether a user means that part, by any of its names. */
bool kt_part_is(struct kt_tally *tally, u32 index, const char *wanted);
/* The caller frees these. A part is module::function. */
char *kt_part_label(struct kt_tally *tally, u32 part);
/* tid@start_routine, with [name] ahead of the routine if the thread has a name of its own. */
char *kt_thread_label(struct kt_tally *tally, u32 index);
/* The same, and then "of program" if the profile has several processes. */
char *kt_worker_label(struct kt_tally *tally, u32 index);
const char *kt_worker_name(const struct kt_tally *tally, u32 index);
const char *kt_worker_program(const struct kt_tally *tally, u32 index);
/* A part that stands for the worker's program, as the root of its call paths. */
u32 kt_program_part(struct kt_tally *tally, u32 index);
/* The part of the worker's start routine, or -1. */
long kt_worker_start(struct kt_tally *tally, u32 index);

/* In extract.c. Adds to the tables what the tally has needed of the binaries that it has read. */
int kt_extract(struct kt_tally *tally, struct kt_profile_tables *to);

#endif
