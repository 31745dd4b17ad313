/* SPDX-License-Identifier: GPL-2.0-only */
/* From a thread's registers and a copy of its stack to its callers. */
#ifndef KT_UNWIND_H
#define KT_UNWIND_H

#include "../scene.h"

/* As DWARF numbers them. */
#define KT_REGISTERS 32
#define KT_SP (KT_ON_ARM64 ? 31 : 7)
#define KT_FP (KT_ON_ARM64 ? 29 : 6)
#define KT_RA (KT_ON_ARM64 ? 30 : 16)
/* What a return adds to the stack pointer of a function's entry. */
#define KT_RETURN_BYTES (KT_ON_ARM64 ? 0 : sizeof(u64))

struct kt_registers {
	u64 pc;
	u64 known; /* a bit for each */
	u64 value[KT_REGISTERS];
};

static inline void kt_set_register(struct kt_registers *registers, u32 number, u64 value)
{
	registers->value[number] = value;
	registers->known |= BIT(number);
}

struct kt_stack {
	struct kt_target target;
	struct kt_registers registers;
	struct kt_stack_copy {
		const u8 *ring;
		u64 start; /* of the stack pointer's byte */
		u64 capacity; /* a power of two */
	} copy;
	size_t size;
	bool torn; /* the thread ran on while that was taken */
	bool stopped; /* it does not run, so its memory needs no copy */

	/* The answer, leaf first. Each lies within its call; 0 stands for a frame that is unknown. */
	u64 frames[KT_MAX_FRAME_DEPTH + 1];
	struct kt_frame_state {
		u64 pc, sp;
	} states[KT_MAX_FRAME_DEPTH + 1]; /* for each frame, with which it goes on */
	u32 count;
	u32 copied; /* how many came from the copy; the rest was read later */
	enum kt_stack_end { KT_END_WHOLE, KT_END_DEEPER, KT_END_BROKEN } end;

	/* What was last read beyond the copy. */
	u64 page_addr;
	u8 page[1024];
};

/* What has been learned of the code. */
struct kt_unwinder {
	KT_VEC(struct kt_frame_table *) tables; /* for each image */
	struct kt_map links, floors, setups;
};

void kt_unwind(struct kt_unwinder *unwinder, struct kt_stack *stack, u32 depth);
void kt_unwinder_destroy(struct kt_unwinder *unwinder);
bool kt_stack_word(struct kt_stack *stack, u64 addr, u64 *word);

/* In cfi.c. */
enum kt_ascent {
	KT_UP_CALLER,
	KT_UP_SIGNAL, /* to the code that a signal has interrupted */
	KT_UP_OUTERMOST,
	KT_UP_NO_RULE,
	KT_UP_NO_FRAME, /* the rule needs a register that is unknown */
	KT_UP_NO_RETURN, /* the return address is in one; all else has been done */
	KT_UP_FAILED,
};

/* Turns the registers into the caller's, by the rule for that address. */
enum kt_ascent kt_cfi_step(struct kt_unwinder *unwinder, struct kt_stack *stack, u64 addr,
			   struct kt_registers *registers);
void kt_frame_table_destroy(struct kt_frame_table *table);

/* In links.c. */
enum kt_call_link { KT_LINK_NO = 1, KT_LINK_POSSIBLE, KT_LINK_SURE };

/* Whether a call ends there, and its target behind any stub, or 0 if the code does not tell. */
bool kt_find_callee(const struct kt_target *target, u64 back, u64 *callee);
/* Whether the function at that address can be running for a call that returns to "back". */
enum kt_call_link kt_check_link(struct kt_unwinder *unwinder, const struct kt_target *target,
				u64 back, u64 addr);
/* Where a call returns to that "caller", or what it jumps to, makes to that function. Or 0. */
u64 kt_find_call(struct kt_unwinder *unwinder, const struct kt_target *target, u64 caller,
		 u64 addr);
/* Whether the function at that address has set its frame pointer by then. It must have a symbol. */
bool kt_has_frame_pointer(struct kt_unwinder *unwinder, const struct kt_target *target, u64 addr);
/*
 * Sets *size to the bytes that the function at @addr has put on the stack when it gets there.
 * Returns false if the frame may be larger than that. The function must have a symbol.
 */
bool kt_frame_size(const struct kt_target *target, u64 addr, u64 *size);
/* The least distance from the stack pointer to the frame pointer, and this if it may be more. */
#define KT_FRAME_VARIES 1ULL
u64 kt_frame_floor(struct kt_unwinder *unwinder, const struct kt_target *target, u64 addr);

#endif
