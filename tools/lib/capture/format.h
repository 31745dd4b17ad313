/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a capture file: see docs/capture-format.md. */
#ifndef KT_FORMAT_H
#define KT_FORMAT_H

#include "symbols/prototype.h"

#define KT_FILE_MAGIC "\x89KTR\r\n\x1a\n"
#define KT_FILE_VERSION 1
#define KT_CHUNK_RECORDS 4096
#define KT_MAX_CHUNK_BYTES (128 << 20)
/*
 * Against decompression bombs: the tables may decompress to KT_MAX_TABLE_BYTES, plus
 * KT_MAX_TABLE_RATIO bytes for each byte of the file.
 */
#define KT_MAX_TABLE_BYTES (512 << 20)
#define KT_MAX_TABLE_RATIO 64
#define KT_MAX_CAPTURE_RECORDS 0xffffffffULL

struct kt_file_header {
	__u8 magic[8];
	__u32 version;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_file_header, 16);

/* A new kind also needs an entry in the table of chunk_kinds.c. */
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
	KT_CHUNK_MARK,
	KT_CHUNK_DESCRIPTION,
	KT_CHUNK_INLINED,
	KT_CHUNK_KINDS,
};

#define KT_CHUNK_OPTIONAL 0x1 /* a reader that does not know the kind may skip the chunk */
#define KT_CHUNK_REPLACES 0x2 /* its items replace the earlier ones of its kind */

struct kt_chunk {
	__u32 kind;
	__u32 flags;
	__u32 size; /* of the payload */
	__u32 count; /* of its items; in END, of the chunks before it */
	__u32 cpu; /* @cpu to @last_time are used only in chunks of records */
	__u32 fields; /* a bit for each kt_field_id that is stored */
	__u64 first_seq;
	__u64 first_time;
	__u64 last_time;
	__u64 check; /* kt_hash() of the fields above */
};
KT_ASSERT_SIZE(kt_chunk, 56);

/* The 64-bit fields of a record. A chunk stores each as an array over its records. */
enum kt_field_id {
	KT_FIELD_SEQ, /* SEQ and TIME are stored as differences */
	KT_FIELD_TIME,
	KT_FIELD_TAG,
	KT_FIELD_FUNCTION,
	KT_FIELD_CALLER,
	KT_FIELD_SP,
	KT_FIELD_PSR,
	KT_FIELD_IDS, /* TID in the low half, PID in the high half */
	KT_FIELD_STATE, /* preempt count in the low half, aux in the high half */
	KT_FIELD_ARG,
	KT_FIELD_GLOBAL = KT_FIELD_ARG + KT_MAX_ARGS,
	KT_FIELD_RETVAL = KT_FIELD_GLOBAL + KT_MAX_GLOBALS,
	KT_FIELD_DURATION,
	KT_FIELD_DATA, /* the length of the record's kt_items, which follow all fields in one frame */
	KT_FIELDS,
};

#define KT_RETURN_FIELDS (1U << KT_FIELD_RETVAL | 1U << KT_FIELD_DURATION)
/* The tools add these flags to the tag that a record had in the ring. */
#define KT_TAG_RETURNED 0x100 /* RETVAL and DURATION are valid */
#define KT_TAG_IN_PROGRESS 0x200 /* the call was certainly still running when the trace ended */
/* How many of the last arguments in kt_settings.args were not stored, as the function has fewer. */
#define KT_TAG_TRIMMED 0x1c00
#define KT_TAG_TRIMMED_SHIFT 10

#define KT_ORIGIN_RETURNS 0x1 /* the return of some call was hooked */
#define KT_ORIGIN_UNPAIRED 0x2 /* returns have yet to be joined to their calls */
#define KT_ORIGIN_STREAMED 0x4 /* this file was written during the recording */
#define KT_ORIGIN_UNTERMINATED 0x8 /* no END: the writer was killed, or is still running */
#define KT_ORIGIN_FOLLOWED 0x10 /* the records were read during the recording */
#define KT_ORIGIN_DUMP 0x20
#define KT_ORIGIN_NAMELESS 0x40 /* the dump lacks some tables */

/* How and when the trace was read. */
struct kt_origin {
	__u64 read_time;
	__u32 recording; /* tracing was on when the trace was read */
	__u32 pid_level; /* of the reader's PID namespace */
	__u32 flags;
	__u32 reserved;
	char session[KT_SESSION_NAME_LEN]; /* empty for the default session and a one-shot line */
};
KT_ASSERT_SIZE(kt_origin, 56);

/* What became of the records of one CPU. */
struct kt_cpu {
	__u32 cpu;
	__u32 capacity;
	__u64 kept;
	__u64 overwritten;
	__u64 unfinished; /* being written when they were read */
	__u64 dropped[KT_DROP_SLOTS];
	/* @kept minus the rows that are left after returns were paired with calls, modulo 2^64 */
	__u64 joined;
	__u64 missing; /* absent or damaged in a dump */
	__u64 filled; /* how many calls would fill the blocks that the ring has left behind */
};
KT_ASSERT_SIZE(kt_cpu, 96);

/* Records that --follow lost on one CPU, just before @time. */
struct kt_gap {
	__u64 time;
	__u64 count;
	__u32 cpu;
	__u32 reserved;
};
KT_ASSERT_SIZE(kt_gap, 24);

/* The text of the KT_RECORD_MARK that @cpu wrote at @time. */
struct kt_mark {
	__u64 time;
	__u32 cpu;
	__u32 length;
	char text[KT_MAX_MARK + 1];
};
KT_ASSERT_SIZE(kt_mark, 272);

#define KT_DESCRIPTION_UNIT 16

enum kt_description_kind {
	KT_DESCRIBES_VALUE = 1, /* a struct kt_value_description */
	KT_DESCRIBES_EVENT, /* "SUBSYS:NAME" and the event's file "format" of tracefs, each with a NUL */
	KT_DESCRIBES_STRINGS, /* the file "printk_formats" of tracefs, with a NUL */
	KT_DESCRIBES_BUILD, /* a struct kt_build */
};

/* What a key in the records stands for. The payload ends in at least one zero byte. */
struct kt_description {
	__u32 size; /* with the payload; a multiple of KT_DESCRIPTION_UNIT */
	__u32 kind;
	__u32 key;
	__u32 reserved;
	char payload[];
};
KT_ASSERT_SIZE(kt_description, 16);

/* The build ID of one kt_object. */
struct kt_build {
	char name[KT_NAME_LEN];
	__u64 load_time;
	__u32 id_size;
	__u32 reserved;
	__u8 id[32];
};
KT_ASSERT_SIZE(kt_build, 112);

/*
 * The options that come with the function list, one a line, such as "--when arg0>1".
 * Conditions are numbered in this order.
 */
struct kt_watch_text {
	char lines[KT_MAX_CONDITION_TEXT];
};

struct kt_enumerator {
	__u64 value; /* sign-extended */
	__u32 enumeration;
	__u32 alias; /* nonzero if an earlier enumerator has the same value */
	char name[48];
};
KT_ASSERT_SIZE(kt_enumerator, 64);

#define KT_MAX_EXPRESSION 255

/* The value is a name that --fetch auto has chosen. */
#define KT_VALUE_AUTO 0x1

struct kt_value_description {
	struct kt_type type; /* of a number */
	__u8 argument; /* the register, plus 1, in whose place Args shows the value; or 0 */
	__u8 flags;
	__u16 reserved;
	__u32 nr_enumerators;
	char expression[KT_MAX_EXPRESSION + 1];
	struct kt_enumerator enumerators[];
};
KT_ASSERT_SIZE(kt_value_description, 296);

/*
 * Describes the thread that had the TID @id from the time @since on. A thread gets a new entry
 * whenever its name or TID changes.
 */
struct kt_thread {
	__u64 since;
	__u32 id; /* the TID in records, which is that of the root namespace */
	/* @tid and @pid are those of the reader's namespace, or 0 if not visible there */
	__u32 tid;
	__u32 pid;
	/* the previous @id, if execve() has just given the thread its leader's TID */
	__u32 former_id;
	char comm[16];
	/* The remaining fields are 0 if unknown. */
	__u64 born; /* roughly the thread's start time; identifies the thread across its entries */
	__u64 process; /* the same for all threads of one process */
	__u64 until; /* when the thread was renamed, or last seen exiting */
	__u64 stack; /* the thread's kernel stack is [@stack, @stack_end) */
	__u64 stack_end;
};
KT_ASSERT_SIZE(kt_thread, 80);

#endif
