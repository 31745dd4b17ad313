/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Generating the copy of a block. A thread can stop at any instruction of a copy, so state points
 * record how to recover the registers that the original code would have there.
 */
#ifndef KT_EMIT_H
#define KT_EMIT_H

#include "code/decode.h"

/* The layout of a code cache. It starts with the log, and is aligned to the log's size. */
#define KT_LOG_BYTES 0x10000
#define KT_SLOTS_AT KT_LOG_BYTES
#define KT_TABLE_AT 0x20000
#define KT_TABLE_ENTRIES 0x10000
#define KT_TIMES_AT 0x120000 /* the distance from each log entry to its timestamp */
#define KT_CODE_AT 0x200000
#define KT_CACHE_BYTES 0x1000000

/*
 * Generated code saves each register that it borrows in the slot of that register's number. On
 * arm64 those slots begin KT_A64_SLOTS_BELOW bytes below the stack pointer.
 */
#define KT_A64_SLOTS_BELOW 256
enum { KT_SLOT_LOG = 12, KT_SLOT_JUMP, KT_SLOT_TARGET, KT_SLOTS = 18 };

struct kt_log_entry {
	u32 block, unused;
	u64 sp;
};

struct kt_log_time {
	u64 ticks, unused;
};

#define KT_LOG_ENTRIES (KT_LOG_BYTES / sizeof(struct kt_log_entry))

/*
 * An entry of the hash table for indirect branches. It stores the negated destination, because the
 * lookup must preserve the flags, and so can only add and test for 0.
 */
struct kt_table_entry {
	u64 negated, copy;
};

/* In kt_state_point.done: the whole block has run. */
#define KT_BLOCK_DONE (~0U)
/* In kt_state_point.pc: the address is in the slot KT_SLOT_TARGET. */
#define KT_IN_SLOT (~0ULL)

struct kt_state_point {
	u32 at; /* the point applies from this offset in the cache up to the next point */
	u32 done; /* how many instructions of the last logged block have run */
	u64 pc;
	u32 borrowed; /* a bit for each register that must be restored from its slot */
	enum { KT_WITHIN, KT_EXIT, KT_SIDE_EXIT, KT_LOOKUP } kind;
};

struct kt_emitter {
	u64 base;
	u32 start; /* the offset in the cache at which @bytes will be written */
	KT_VEC(u8) bytes;
	KT_VEC(struct kt_state_point) points;
	u32 done;
	bool timed;
};

struct kt_backend {
	void (*lookup)(struct kt_emitter *emitter);
	void (*prologue)(struct kt_emitter *emitter, u32 block, u64 addr);
	/*
	 * Copies an instruction whose flow is at most KT_FLOW_RETURN. Returns false, with nothing
	 * emitted, if the instruction must run at its original address.
	 */
	bool (*copy)(struct kt_emitter *emitter, const struct kt_instruction *insn, const u8 *code);
	/* Copies a conditional branch whose fall-through path continues in the same block. */
	void (*side_exit)(struct kt_emitter *emitter, const struct kt_instruction *insn);
	/*
	 * Emits a breakpoint, which chaining later overwrites with a jump to the copy of the
	 * destination.
	 */
	void (*exit)(struct kt_emitter *emitter, u64 target);
	void (*jump)(struct kt_emitter *emitter, u32 to);
	u32 indirect_entry; /* the offset in a copy at which an indirect branch enters */
	u32 index_shift; /* an address is shifted right by this to index the table */
};

static inline u32 kt_here(const struct kt_emitter *emitter)
{
	return emitter->start + emitter->bytes.count;
}

static inline void kt_emit(struct kt_emitter *emitter, const void *bytes, size_t size)
{
	kt_vec_reserve(&emitter->bytes, emitter->bytes.count + size);
	memcpy(emitter->bytes.items + emitter->bytes.count, bytes, size);
	emitter->bytes.count += size;
}

static inline void kt_emit32(struct kt_emitter *emitter, u32 word)
{
	kt_emit(emitter, &word, sizeof(word));
}

#define kt_state_point(emitter, ...) \
	kt_vec_push(&(emitter)->points, (struct kt_state_point){ kt_here(emitter), __VA_ARGS__ })

#endif
