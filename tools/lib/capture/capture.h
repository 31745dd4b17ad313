/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture: what every source yields and every report reads. Records stay
 * compressed in a file, and cursors decode them a chunk at a time.
 */
#ifndef KT_CAPTURE_H
#define KT_CAPTURE_H

#include <ktracer/abi.h>

#include "base/map.h"
#include "capture/format.h"
#include "capture/profile.h"

struct kt_chunk_ref {
	struct kt_chunk header;
	u64 offset; /* of the payload */
};

/* A CPU's part of the capture's chunks. */
struct kt_stream {
	u32 cpu;
	const struct kt_chunk_ref *chunks;
	size_t nr_chunks;
	u64 first_index; /* of its records, counting through the CPUs */
	u64 count;
	u64 time_before; /* of the CPU's last record in a follower's earlier rounds */
};

struct kt_capture {
	struct kt_system system;
	struct kt_trace trace;
	struct kt_origin origin;
	KT_VEC(struct kt_cpu) cpus;
	KT_VEC(struct kt_clock_pair) pairs;
	KT_VEC(struct kt_thread) threads;
	KT_VEC(struct kt_function) functions;
	KT_VEC(struct kt_rule) rules;
	/* The running kernel's list, if it is no longer the one that was traced. Never saved. */
	KT_VEC(struct kt_function) selected;
	bool has_selected;
	KT_VEC(struct kt_prototype) prototypes;
	KT_VEC(struct kt_enumerator) enumerators;
	KT_VEC(u8) module_btf; /* the region KT_REGION_MODULE_BTF; never saved */
	KT_VEC(struct kt_gap) gaps;
	struct kt_watch_text watch;
	struct kt_profile_tables profile;
	KT_VEC(struct kt_object *) objects; /* live: vmlinux first */
	KT_VEC(struct kt_chunk_ref) chunks;
	size_t mapped; /* if not 0, the first object is a mapping of this size */
	int fd;
	bool fast_compression; /* packing takes time from what is measured, so it is done lightly */
	char *name;
	char *damage; /* why records are missing, if the source was cut short */

	/* Set by kt_capture_index(). */
	KT_VEC(struct kt_stream) streams;
	u64 nr_records;
	/* Both lead to an index in threads, plus 1. See capture/threads.h. */
	struct kt_map last_entries; /* from a thread's "born" */
	struct kt_map swapped_entries; /* from an index */
};

void kt_capture_init(struct kt_capture *capture, const char *name);
void kt_capture_destroy(struct kt_capture *capture);
struct kt_output;
/* That becomes the file of its chunks. */
int kt_capture_adopt(struct kt_capture *capture, struct kt_output *out);
/* An error if it holds a profile's samples. */
int kt_capture_need_calls(const struct kt_capture *capture);
/* What a command ends with, after showing it: an error if it was cut short. */
int kt_capture_check_complete(const struct kt_capture *capture);

int kt_enumerator_compare(const void *left, const void *right);
void kt_types_sort(struct kt_capture *capture);

/* Checks and copies each kt_object in data. A newer state replaces an older. */
int kt_capture_add_objects(struct kt_capture *capture, const void *data, size_t size);
/* Takes a mapping over as the first object, which spares copying vmlinux's. */
int kt_capture_map_object(struct kt_capture *capture, const void *mapping, size_t size);
/* A source's last step: checks and orders what it has put in. */
int kt_capture_index(struct kt_capture *capture);
/* Keeps the tables, for other records to be put in. */
void kt_capture_drop_records(struct kt_capture *capture);
int kt_capture_damaged(const struct kt_capture *capture, const char *what);

/* The sum over all CPUs, but with the highest capacity. */
struct kt_cpu kt_capture_totals(const struct kt_capture *capture);
u64 kt_cpu_dropped(const struct kt_cpu *cpu);
/* Whether conditions have left some calls out. */
bool kt_capture_has_when(const struct kt_capture *capture);
bool kt_capture_has_module(const struct kt_capture *capture, const char *name);
/* The entry that had the number at that time, or NULL. */
const struct kt_thread *kt_capture_thread(const struct kt_capture *capture, u32 tid, u64 time);
/* The reader's numbers for a record's two. False outside its namespace. */
bool kt_translate_ids(const struct kt_capture *capture, u64 ids, u64 time, u32 *tid, u32 *pid);
/* Adds the CPU if it is new. */
struct kt_cpu *kt_capture_cpu(struct kt_capture *capture, u32 cpu);

/* In pair.c. Joins returns to their calls, in a capture that has its index. */
int kt_capture_pair(struct kt_capture *capture);
/* From when on no return can have been lost, or KT_NEVER. */
u64 kt_capture_returns_from(const struct kt_capture *capture);

/* "-" is standard input or output. */
int kt_capture_load(struct kt_capture *capture, const char *path);
int kt_capture_save(const struct kt_capture *capture, const char *path);

#endif
