/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a capture file: see docs/capture-format.md. */
#ifndef KT_FORMAT_H
#define KT_FORMAT_H

#include "symbols/prototype.h"

#define KT_FILE_MAGIC "\x89KTR\r\n\x1a\n"
#define KT_FILE_VERSION 1
#define KT_CHUNK_RECORDS 4096
#define KT_MAX_CHUNK_BYTES (128 << 20)
/* The tables may unpack to this much, plus this many bytes for each byte of the file. */
#define KT_MAX_TABLE_BYTES (512 << 20)
#define KT_MAX_TABLE_RATIO 64
#define KT_MAX_CAPTURE_RECORDS 0xffffffffULL

struct kt_file_header {
	__u8 magic[8];
	__u32 version;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_file_header, 16);

enum kt_chunk_kind {
	KT_CHUNK_END = 1,
	KT_CHUNK_RECORD,
	KT_CHUNK_OBJECT,
	KT_CHUNK_SYSTEM,
	KT_CHUNK_TRACE,
	KT_CHUNK_ORIGIN,
	KT_CHUNK_CPU,
	KT_CHUNK_CLOCK,
	KT_CHUNK_THREAD,
	KT_CHUNK_FUNCTION,
	KT_CHUNK_RULE,
	KT_CHUNK_WATCH,
	KT_CHUNK_PROTOTYPE,
	KT_CHUNK_ENUMERATOR,
	KT_CHUNK_GAP,
	KT_CHUNK_PROFILE,
	KT_CHUNK_CHANGE,
	KT_CHUNK_IMAGE,
	KT_CHUNK_ROUTINE,
	KT_CHUNK_LINE,
	KT_CHUNK_POOL,
	KT_CHUNK_FRAME,
	KT_CHUNK_HIT,
	KT_CHUNK_PRIMITIVE,
	KT_CHUNK_HOLD,
	KT_CHUNK_COUNTER,
	KT_CHUNK_KINDS,
};

#define KT_CHUNK_OPTIONAL 0x1 /* a reader that does not know it may skip it */
#define KT_CHUNK_REPLACES 0x2 /* the earlier items of its kind */

struct kt_chunk {
	__u32 kind;
	__u32 flags;
	__u32 size; /* of the payload */
	__u32 count; /* of its items; in END, of the chunks before */
	__u32 cpu; /* this and the next four are for records */
	__u32 fields;
	__u64 first_seq;
	__u64 first_time;
	__u64 last_time;
	__u64 check; /* kt_hash() of the fields above */
};
KT_ASSERT_SIZE(kt_chunk, 56);

/* A field is one 64-bit field of all the records in a chunk. */
enum kt_field_id {
	KT_FIELD_SEQ, /* this and the time are stored as differences */
	KT_FIELD_TIME,
	KT_FIELD_TAG,
	KT_FIELD_FUNCTION,
	KT_FIELD_CALLER,
	KT_FIELD_SP,
	KT_FIELD_PSR,
	KT_FIELD_IDS, /* tid, and pid above it */
	KT_FIELD_STATE, /* preempt, and aux above it */
	KT_FIELD_ARG,
	KT_FIELD_GLOBAL = KT_FIELD_ARG + KT_MAX_ARGS,
	KT_FIELD_RETVAL = KT_FIELD_GLOBAL + KT_MAX_GLOBALS,
	KT_FIELD_DURATION,
	KT_FIELDS,
};

#define KT_RETURN_FIELDS (1U << KT_FIELD_RETVAL | 1U << KT_FIELD_DURATION)
/* Beside a record's own tag: those two fields hold. */
#define KT_TAG_RETURNED 0x100
#define KT_TAG_AWAITED 0x200 /* it has not returned: that would have been recorded */

#define KT_ORIGIN_RETURNS 0x1 /* the return of some call was hooked */
#define KT_ORIGIN_UNPAIRED 0x2 /* returns have yet to be joined to their calls */
#define KT_ORIGIN_STREAMED 0x4 /* this very file was written while it was recorded */
#define KT_ORIGIN_CUT 0x8 /* its writer was killed, or is still at work */
#define KT_ORIGIN_FOLLOWED 0x10 /* the records were read while it was recorded */
#define KT_ORIGIN_DUMP 0x20
#define KT_ORIGIN_NAMELESS 0x40 /* the dump lacks some tables */

struct kt_origin {
	__u64 read_time;
	__u32 recording; /* it was on when the trace was read */
	__u32 pid_level; /* of the reader's PID namespace */
	__u32 flags;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_origin, 24);

struct kt_cpu {
	__u32 cpu;
	__u32 capacity;
	__u64 kept;
	__u64 overwritten;
	__u64 unfinished; /* being written when they were read */
	__u64 dropped[KT_DROP_SLOTS];
	__s64 joined; /* kept records less rows */
	__u64 missing; /* from a dump */
};
KT_ASSERT_SIZE(kt_cpu, 88);

/* Records that a follower lost, just before this time. */
struct kt_gap {
	__u64 time;
	__u64 count;
	__u32 cpu;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_gap, 24);

/* Lines such as "--when arg0>1". Conditions are numbered in this order. */
struct kt_watch_text {
	char lines[KT_MAX_WATCH_TEXT];
};

struct kt_enumerator {
	__u64 value; /* extended by its sign */
	__u32 enumeration;
	__u32 alias; /* not 0 for a later name of the value */
	char name[48];
};
KT_ASSERT_SIZE(kt_enumerator, 64);

struct kt_thread {
	__u64 since;
	__u32 id; /* a record's tid */
	__u32 tid; /* these two are the reader's; 0 outside its namespace */
	__u32 pid;
	__u32 former_id; /* if an execve() has just given it its leader's number */
	char comm[16];
	/* The rest is 0 where it is not known. */
	__u64 born; /* about when the thread began; the same in all of its entries, and in no other */
	__u64 process; /* the same for all threads of one process */
	__u64 until; /* it was renamed, or last seen exiting, at this time */
	__u64 stack; /* its kernel stack begins here, and ends before stack_end */
	__u64 stack_end;
};
KT_ASSERT_SIZE(kt_thread, 80);

#endif
