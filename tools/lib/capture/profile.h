/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables that a profile adds to a capture. Their times are nanoseconds of
 * CLOCK_MONOTONIC, and their strings and code are offsets in the pool.
 */
#ifndef KT_PROFILE_FORMAT_H
#define KT_PROFILE_FORMAT_H

#include <ktracer/abi.h>

#include "base/base.h"

#define KT_MAX_CHANGES 4000000
#define KT_MAX_HITS 4000000 /* and as many frames, primitives and holds */
#define KT_MAX_COUNTERS KT_MAX_ARGS
#define KT_MAX_POOL_BYTES (100 << 20)
#define KT_MAX_SEGMENTS 4
#define KT_POOL_UNIT 16

enum kt_measurement {
	KT_MEASURE_NONE,
	KT_MEASURE_TPROF,
	KT_MEASURE_TRAPS,
	KT_MEASURE_CSTACK,
	KT_MEASURE_PMU_TRACE,
	KT_MEASURE_ITRACE,
	KT_MEASUREMENTS,
};

#define KT_PROFILE_USER_ONLY 0x1
#define KT_PROFILE_POLLED 0x2 /* mappings were looked up now and then */
#define KT_PROFILE_SYSTEM 0x4 /* not just some processes */
#define KT_PROFILE_GATHERED 0x8 /* by genmsi, for another capture */
#define KT_PROFILE_ONCE 0x10 /* a single round of cstack */
#define KT_PROFILE_REGIONS 0x20 /* itrace of a function, or between marks */

struct kt_profile {
	__u32 measurement;
	__u32 flags;
	__u64 period; /* events to a tick */
	__u64 interval; /* nanoseconds to a tick; 0 unless that is what was asked for */
	__u64 slept; /* boot time less monotonic time */
	__u64 begin; /* earlier records are of the setting up */
	__u64 lost;
	__u64 lost_changes;
	__u64 throttles;
	__u32 left_out; /* descendants of -p */
	__u32 reserved;
	char event[32];
	char target[256];
	__u64 rounds; /* of cstack, of the "periods" that were due */
	__u64 periods; /* for pmu_trace, those that ended without a sample */
	__u64 overflows; /* what a full table had no room for */
	__u64 arcs; /* of itrace, kept or not */
	__u32 remarks; /* in the pool: what the run has to tell, one a line */
	__u32 depth;
};
KT_ASSERT_SIZE(kt_profile, 400);

enum kt_change_kind {
	KT_CHANGE_FORK =
		1, /* unless start is 0, that JIT image takes over from the one in offset */
	KT_CHANGE_EXEC, /* or the first that is seen of a process */
	KT_CHANGE_NAME,
	KT_CHANGE_MAP,
	KT_CHANGE_START, /* start is the thread's start routine */
};

/* Something that happened to a thread, or to the code of its process. */
struct kt_change {
	__u64 time;
	__u32 kind;
	__u32 pid;
	__u32 tid;
	__u32 source; /* the thread that forked, or the image that was mapped */
	__u64 start;
	__u64 length;
	__u64 offset;
	char comm[16];
};
KT_ASSERT_SIZE(kt_change, 64);

struct kt_segment {
	__u64 offset;
	__u64 size;
	__u64 addr;
};

#define KT_IMAGE_HASHED 0x1 /* it has no build ID, so id is a hash of the file */
#define KT_IMAGE_EXTRACTED 0x2 /* its routines are in this capture */
#define KT_IMAGE_JIT 0x4 /* path names the compiler's list */
#define KT_KERNEL_IMAGE 0 /* the first */

/* A file with code in it. */
struct kt_image {
	__u32 path;
	__u32 flags;
	__u32 pid; /* of a JIT compiler, as it knows itself */
	__u32 id_size; /* 0 if the file could not be read */
	__u8 id[32];
	struct kt_segment segments[KT_MAX_SEGMENTS]; /* of code */
};
KT_ASSERT_SIZE(kt_image, 144);

struct kt_routine {
	__u64 addr;
	__u64 since; /* a JIT compiler made it then */
	__u32 size; /* 0 for a label: an alias, or the name of what a call to addr leads to */
	__u32 image;
	__u32 name; /* this and the next are 0 for none */
	__u32 code;
};
KT_ASSERT_SIZE(kt_routine, 32);

/* It holds up to the next one's address. */
struct kt_source_line {
	__u64 addr;
	__u32 image;
	__u32 file; /* 0 for none */
	__u32 number;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_source_line, 24);

/* A function at the end of a call path. Links to this and the next three count from 1. */
struct kt_path_frame {
	__u64 offset; /* in the image's file; the address itself for JIT code, and without a name */
	__u32 image; /* KT_KERNEL_IMAGE for all that is in no file, which the last two then name */
	__u32 caller; /* an earlier frame, or 0 */
	__u32 name;
	__u32 module;
};
KT_ASSERT_SIZE(kt_path_frame, 24);

#define KT_HIT_BLOCKED 0x1
#define KT_HIT_KERNEL 0x2 /* of itrace: it has calls, but no count */

/* How often a thread was seen on a path, or how many instructions it ran there. */
struct kt_hit {
	__u64 count;
	__u64 calls;
	__u64 time; /* at which the ids were that thread's */
	__u32 pid;
	__u32 tid;
	__u32 frame;
	__u32 flags;
	__u32 primitive; /* that holds it up, or 0 */
	__u32 channel; /* in the pool: where it waits in the kernel */
};
KT_ASSERT_SIZE(kt_hit, 48);

enum kt_primitive_type {
	KT_ON_FUTEX,
	KT_ON_MUTEX,
	KT_ON_CONDITION,
	KT_ON_RWLOCK,
	KT_ON_SPINLOCK,
	KT_ON_SEMAPHORE,
	KT_ON_SEMAPHORE_ID,
	KT_ON_QUEUE_ID,
	KT_ON_PIPE,
	KT_ON_SOCKET,
	KT_ON_FILE,
	KT_ON_CHARACTER_DEVICE,
	KT_ON_BLOCK_DEVICE,
	KT_ON_MANY_FILES,
	KT_ON_KERNEL,
	KT_PRIMITIVE_TYPES,
};

#define KT_PRIMITIVE_ADDRESS 0x1 /* else its value is a descriptor or an id */
#define KT_PRIMITIVE_OPAQUE 0x2 /* a lock of a C library whose holders are not known */

struct kt_primitive {
	__u64 value;
	__u64 offset; /* from its symbol */
	__u32 symbol; /* in the pool, or 0 */
	__u32 pid;
	__u32 type;
	__u32 flags;
};
KT_ASSERT_SIZE(kt_primitive, 32);

/* How often a primitive was held, on a path, while others waited. */
struct kt_hold {
	__u64 count;
	__u32 primitive;
	__u32 hit; /* 0 if the holder is none of the measured threads */
	__u32 tid;
	__u32 deadlock; /* the same for all that form one; else 0 */
};
KT_ASSERT_SIZE(kt_hold, 24);

#define KT_COUNTER_NET 0x1 /* a mark's cost is the same each time, and is taken off */

/* Of pmu_trace. The n-th has the n-th field of arguments. */
struct kt_counter {
	char name[24];
	__u64 cost; /* the least of one mark */
	__u32 flags;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_counter, 40);

/* The records of pmu_trace and itrace have one of these in the function's field: see steps.h. */
enum kt_step_kind {
	KT_STEP_MARK,
	KT_STEP_PERIOD,
	KT_STEP_GAP,
	KT_STEP_CALL,
	KT_STEP_RETURN,
	KT_STEP_JUMP,
	KT_STEP_INTERRUPT,
	KT_STEP_END,
	KT_STEP_KERNEL_CALL,
	KT_STEP_KINDS,
};

struct kt_profile_tables {
	struct kt_profile run;
	KT_VEC(struct kt_change) changes;
	KT_VEC(struct kt_image) images;
	KT_VEC(struct kt_routine) routines;
	KT_VEC(struct kt_source_line) lines;
	KT_VEC(struct kt_path_frame) frames;
	KT_VEC(struct kt_hit) hits;
	KT_VEC(struct kt_primitive) primitives;
	KT_VEC(struct kt_hold) holds;
	KT_VEC(struct kt_counter) counters;
	KT_VEC(char) pool;
};

void kt_profile_destroy(struct kt_profile_tables *profile);
/* Orders the tables. False if they point outside each other. */
bool kt_profile_index(struct kt_profile_tables *profile);

/* These move the pool. They return 0 for NULL, and once it is full. */
u32 kt_pool_add(struct kt_profile_tables *profile, const void *data, size_t size);
u32 kt_pool_add_text(struct kt_profile_tables *profile, const char *text);

static inline const char *kt_pooled(const struct kt_profile_tables *profile, u32 offset)
{
	return offset ? profile->pool.items + offset : NULL;
}

int kt_change_compare(const void *left, const void *right);
void kt_profile_add_change(struct kt_profile_tables *profile, const struct kt_change *change);

#endif
