// SPDX-License-Identifier: GPL-2.0-only
/*
 * Of a thread that sleeps, the kernel tells only the stack pointer and the address.
 * A frame that needs another register is looked for on the stack. A guess stands
 * if, from there on, each return address follows a call of the frame below it.
 */
#include "moves.h"

#define MAX_SCAN_BYTES (256 << 10)
#define MAX_GUESSES 256
#define NEAR_WORDS 32
#define ENTRY_CODE_BYTES 96

/* A signal's trampoline may have no rule. arm64's is mov x8, #139; svc #0. */
#define A64_SIGRETURN 0xd4000001d2801168ULL
#define SIGNAL_REGISTERS_AT (KT_ON_ARM64 ? 312 : 40)
#define A64_ADDRESS_BITS 48

struct kt_walk {
	struct kt_unwinder *unwinder;
	struct kt_stack *stack;
	u32 depth;
	u32 guesses;
};

/* The frame that is to be added next. */
struct kt_cursor_frame {
	struct kt_registers registers;
	bool exact; /* its address is no return address */
	bool strict;
	bool after_record; /* the last step without a rule was by a frame pointer */
	bool after_unknown; /* the last step has passed over a frame */
};

void kt_unwinder_destroy(struct kt_unwinder *unwinder)
{
	kt_vec_for_each(table, &unwinder->tables)
		kt_frame_table_destroy(*table);
	free(unwinder->tables.items);
	kt_map_destroy(&unwinder->links);
	kt_map_destroy(&unwinder->floors);
	kt_map_destroy(&unwinder->setups);
}

bool kt_stack_word(struct kt_stack *stack, u64 addr, u64 *word)
{
	u64 at = addr - stack->registers.value[KT_SP], page = addr - addr % sizeof(stack->page);

	if (at < stack->size && stack->size - at >= sizeof(*word)) {
		const struct kt_stack_copy *copy = &stack->copy;

		for (size_t i = 0; i < sizeof(*word); i++)
			((u8 *)word)[i] = copy->ring[(copy->start + at + i) & (copy->capacity - 1)];
		return true;
	}
	if (addr % sizeof(*word) || !page)
		return false;
	if (page != stack->page_addr)
		stack->page_addr = kt_read_memory(&stack->target, page, stack->page,
						  sizeof(stack->page)) ?
					   page :
					   0;
	return stack->page_addr && memcpy(word, stack->page + (addr - page), sizeof(*word));
}

/* Without the bits of pointer authentication. */
static u64 kt_bare(u64 addr)
{
	return KT_ON_ARM64 ? addr % BIT(A64_ADDRESS_BITS) : addr;
}

static bool kt_is_sigreturn(struct kt_walk *walk, const struct kt_registers *registers)
{
	const struct kt_location location = kt_locate(&walk->stack->target, registers->pc);
	const u8 *code = location.binary ? kt_elf_bytes(location.binary->file,
							registers->pc - location.bias, 8) :
					   NULL;
	/* x86's is mov $15, %rax; syscall. */
	const u64 wanted = KT_ON_ARM64 ? A64_SIGRETURN : 0x0f0000000fc0c748ULL;

	return code && !memcmp(code, &wanted, sizeof(wanted));
}

/* By the registers that the kernel has saved in the signal's frame. */
static enum kt_ascent kt_step_signal(struct kt_stack *stack, struct kt_registers *registers)
{
	static const u8 on_x86[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7 };
	u64 saved = registers->value[KT_SP] + SIGNAL_REGISTERS_AT, word;

	for (u32 i = 0; i < (KT_ON_ARM64 ? KT_REGISTERS : ARRAY_SIZE(on_x86)); i++) {
		if (!kt_stack_word(stack, saved, &word))
			return KT_UP_FAILED;
		kt_set_register(registers, KT_ON_ARM64 ? i : on_x86[i], word);
		saved += sizeof(u64);
	}
	return kt_stack_word(stack, saved, &registers->pc) ? KT_UP_SIGNAL : KT_UP_FAILED;
}

/* By the record of two words that a frame pointer points to. */
static bool kt_step_record(struct kt_stack *stack, u64 record, struct kt_registers *registers)
{
	u64 next, back;

	if (record < registers->value[KT_SP] || !kt_stack_word(stack, record, &next) ||
	    !kt_stack_word(stack, record + sizeof(u64), &back))
		return false;
	*registers = (struct kt_registers){ .pc = kt_bare(back) };
	kt_set_register(registers, KT_FP, next);
	/* arm64 keeps the record at the bottom of a frame. */
	kt_set_register(registers, KT_SP,
			KT_ON_ARM64 && next > record ? next : record + 2 * sizeof(u64));
	return true;
}

static enum kt_call_link kt_link_of(struct kt_walk *walk, u64 back, u64 addr)
{
	return kt_check_link(walk->unwinder, &walk->stack->target, kt_bare(back), addr);
}

/* NOLINTBEGIN(misc-no-recursion): each guess goes a frame further, and they are limited. */
static enum kt_stack_end kt_walk_on(struct kt_walk *walk, struct kt_cursor_frame frame, u32 count);

/* Puts a frame that is unknown above that one. */
static enum kt_stack_end kt_add_doubt(struct kt_walk *walk, u32 count, enum kt_stack_end end)
{
	struct kt_stack *stack = walk->stack;

	memmove(stack->frames + count + 2, stack->frames + count + 1,
		(stack->count - count - 1) * sizeof(u64));
	memmove(stack->states + count + 2, stack->states + count + 1,
		(stack->count - count - 1) * sizeof(*stack->states));
	stack->frames[count + 1] = 0;
	stack->copied += stack->copied > count;
	if (stack->count == walk->depth)
		return KT_END_DEEPER;
	stack->count++;
	return end;
}

/*
 * Tries each return address above the frame's least size as the one beside its record.
 * The room of alloca() may hold those of earlier calls, and where several fit, no
 * more is certain than the outermost. Nor is a call through a pointer.
 */
static enum kt_stack_end kt_guess_frame(struct kt_walk *walk, struct kt_cursor_frame frame,
					u32 count)
{
	struct kt_stack *stack = walk->stack;
	u64 addr = stack->frames[count], back, found = 0, fits = 0;
	u64 size = kt_frame_floor(walk->unwinder, &stack->target, addr);
	u64 floor = frame.registers.value[KT_SP] + (size & ~KT_FRAME_VARIES);
	struct kt_cursor_frame trial = frame;
	bool doubtful = false;
	enum kt_stack_end end;

	trial.strict = true;
	/* x86's prologue may include a word of padding that goes with a call's arguments. */
	for (u64 at = floor - (size >= sizeof(u64) && !KT_ON_ARM64 ? sizeof(u64) : 0);
	     at < floor + MAX_SCAN_BYTES && walk->guesses < MAX_GUESSES &&
	     kt_stack_word(stack, at + sizeof(u64), &back);
	     at += sizeof(u64)) {
		enum kt_call_link link = kt_link_of(walk, back, addr);

		if (link < (fits ? KT_LINK_SURE : KT_LINK_POSSIBLE))
			continue;
		if (at <= floor && !(size & KT_FRAME_VARIES)) {
			found = at;
			break;
		}
		walk->guesses++;
		kt_set_register(&trial.registers, KT_FP, at);
		if (kt_walk_on(walk, trial, count) == KT_END_BROKEN)
			continue;
		found = at;
		doubtful = fits || link != KT_LINK_SURE;
		if (!fits++ && !(size & KT_FRAME_VARIES))
			break;
	}
	stack->count = count + 1;
	if (!found)
		return KT_END_BROKEN;
	kt_set_register(&frame.registers, KT_FP, found);
	end = kt_walk_on(walk, frame, count);
	return doubtful ? kt_add_doubt(walk, count, end) : end;
}

/* A leaf on arm64 keeps its return address in a register. Its caller's own tells who that is. */
static enum kt_stack_end kt_guess_return(struct kt_walk *walk, struct kt_cursor_frame frame,
					 u32 count)
{
	struct kt_stack *stack = walk->stack;
	u64 sp = frame.registers.value[KT_SP], word, caller;
	enum kt_stack_end end;

	frame.exact = false;
	frame.strict = true;
	for (u64 i = 0; i < NEAR_WORDS && kt_stack_word(stack, sp + i * sizeof(u64), &word); i++) {
		if (!kt_find_callee(&stack->target, kt_bare(word), &caller) || !caller)
			continue;
		frame.registers.pc = kt_find_call(walk->unwinder, &stack->target, caller,
						  stack->frames[count - 1]);
		end = frame.registers.pc ? kt_walk_on(walk, frame, count) : KT_END_BROKEN;
		if (end != KT_END_BROKEN)
			return end;
	}
	stack->count = count;
	if (count >= walk->depth)
		return KT_END_DEEPER;
	if (!kt_step_record(stack, sp, &frame.registers) ||
	    !kt_find_callee(&stack->target, frame.registers.pc, &caller))
		return KT_END_BROKEN;
	stack->frames[count] = 0;
	end = kt_walk_on(walk, frame, count + 1);
	stack->count = end == KT_END_BROKEN ? count : stack->count;
	return end;
}

/*
 * On x86 the return address is just above the function's frame. If the frame's size is uncertain,
 * the nearest word above its least size that follows a direct call of the function will do. The
 * frame itself is never searched, as it can hold the return addresses of earlier calls.
 */
static bool kt_step_by_search(struct kt_walk *walk, u64 addr, struct kt_registers *registers)
{
	u64 size, top, word;
	bool exact;

	if (KT_ON_ARM64)
		return false;
	exact = kt_frame_size(&walk->stack->target, addr, &size);
	top = registers->value[KT_SP] + size;
	for (u64 at = top; at - top < NEAR_WORDS * sizeof(u64); at += sizeof(u64)) {
		enum kt_call_link needed = exact && at == top ? KT_LINK_POSSIBLE : KT_LINK_SURE;

		if (!kt_stack_word(walk->stack, at, &word))
			break;
		if (kt_link_of(walk, word, addr) < needed)
			continue;
		/* The frame pointer is most likely intact. Each later step by it is checked. */
		registers->known &= BIT(KT_FP);
		registers->pc = word;
		kt_set_register(registers, KT_SP, at + sizeof(u64));
		return true;
	}
	return false;
}

/* A function that was interrupted before it pushed anything has its return address at hand. */
static bool kt_step_from_leaf(struct kt_walk *walk, struct kt_registers *registers)
{
	u64 sp = registers->value[KT_SP];

	registers->pc = registers->value[KT_RA];
	kt_set_register(registers, KT_SP, sp + KT_RETURN_BYTES);
	if (KT_ON_ARM64)
		return registers->known & BIT(KT_RA);
	return kt_stack_word(walk->stack, sp, &registers->pc);
}

/* Accepts @caller as the caller of the code at @addr, unless the code contradicts that. */
static bool kt_accept_caller(struct kt_walk *walk, u64 addr, const struct kt_registers *caller,
			     struct kt_registers *registers)
{
	if (kt_link_of(walk, caller->pc, addr) == KT_LINK_NO)
		return false;
	*registers = *caller;
	return true;
}

/* The dynamic linker's entry code is a program's first, but has no rule that says so. */
static bool kt_is_entry_code(const struct kt_location *location, u64 addr)
{
	GElf_Ehdr header;

	if (!location->binary || !gelf_getehdr(location->binary->file, &header) || !header.e_entry)
		return false;
	if (location->span && !location->span->unsized)
		return location->span->addr == header.e_entry;
	return addr - location->bias - header.e_entry < ENTRY_CODE_BYTES;
}

/* For code without unwinding tables: generated code, assembly, and builds that left them out. */
static enum kt_ascent kt_step_without_rule(struct kt_walk *walk, u64 addr,
					   struct kt_cursor_frame *frame)
{
	const struct kt_location location = kt_locate(&walk->stack->target, addr);
	struct kt_registers *registers = &frame->registers, caller = *registers;
	bool frameless = location.span &&
			 !kt_has_frame_pointer(walk->unwinder, &walk->stack->target, addr);
	bool after_record = frame->after_record;
	u64 callee;

	frame->after_record = false;
	if (kt_is_entry_code(&location, addr))
		return KT_UP_OUTERMOST;
	if (kt_step_by_code(walk->stack, frame->exact, &caller) &&
	    kt_accept_caller(walk, addr, &caller, registers))
		return KT_UP_CALLER;
	if (frameless && kt_step_by_search(walk, addr, registers))
		return KT_UP_CALLER;
	caller = *registers;
	if (frameless && frame->exact && kt_step_from_leaf(walk, &caller) &&
	    kt_locate(&walk->stack->target, kt_bare(caller.pc)).binary &&
	    kt_accept_caller(walk, addr, &caller, registers))
		return KT_UP_CALLER;
	if (!(registers->known & BIT(KT_FP)))
		return frameless ? KT_UP_FAILED : KT_UP_NO_FRAME;
	/* A thread's first function clears the frame pointer. */
	if (!registers->value[KT_FP] && after_record && location.binary)
		return KT_UP_OUTERMOST;
	caller = *registers;
	if (kt_step_record(walk->stack, registers->value[KT_FP], &caller)) {
		/* This function has made no record, so the record is that of a caller. */
		if (frameless && kt_link_of(walk, caller.pc, addr) != KT_LINK_SURE &&
		    kt_find_callee(&walk->stack->target, caller.pc, &callee)) {
			frame->after_record = true;
			frame->after_unknown = true;
			*registers = caller;
			return KT_UP_CALLER;
		}
		frame->after_record = kt_accept_caller(walk, addr, &caller, registers);
		if (frame->after_record)
			return KT_UP_CALLER;
		/* A goroutine's first function returns to code that has not called it. */
		if (after_record && !caller.value[KT_FP] &&
		    kt_locate(&walk->stack->target, caller.pc).binary)
			return KT_UP_OUTERMOST;
	}
	if (location.span && !frameless && kt_step_by_search(walk, addr, registers))
		return KT_UP_CALLER;
	return KT_UP_FAILED;
}

/* makecontext() has a coroutine's first function return to the start of another function. */
static bool kt_is_planted(const struct kt_stack *stack, u64 back)
{
	const struct kt_location location = kt_locate(&stack->target, back);
	u64 callee;

	return kt_function_start(&location) == back && location.span &&
	       !kt_find_callee(&stack->target, back, &callee);
}

static bool kt_is_copied(const struct kt_stack *stack, const struct kt_cursor_frame *frame)
{
	return stack->stopped ||
	       frame->registers.value[KT_SP] - stack->registers.value[KT_SP] <= stack->size;
}

static bool kt_is_doubtful(const struct kt_stack *stack, const struct kt_cursor_frame *frame)
{
	return frame->strict || stack->torn || !kt_is_copied(stack, frame);
}

static enum kt_stack_end kt_walk_on(struct kt_walk *walk, struct kt_cursor_frame frame, u32 count)
{
	struct kt_stack *stack = walk->stack;

	for (;; count++) {
		const struct kt_cursor_frame own = frame;
		bool signal = (KT_ON_ARM64 || !own.exact) && kt_is_sigreturn(walk, &own.registers);
		bool planted = !own.exact && !signal && kt_is_planted(stack, own.registers.pc);
		u64 addr = own.registers.pc - !(own.exact || signal || planted);
		enum kt_ascent step;

		stack->count = count;
		if (count && addr != own.registers.pc && stack->frames[count - 1] &&
		    (kt_is_doubtful(stack, &own) ?
			     kt_link_of(walk, own.registers.pc, stack->frames[count - 1]) ==
				     KT_LINK_NO :
			     !kt_locate(&stack->target, addr).image))
			return KT_END_BROKEN;
		if (count == walk->depth)
			return KT_END_DEEPER;
		stack->states[count] = (struct kt_frame_state){ own.registers.pc,
								own.registers.value[KT_SP] };
		stack->frames[stack->count++] = addr;
		stack->copied = kt_is_copied(stack, &own) ? stack->count :
							    KT_MIN(stack->copied, count);
		if (planted)
			return KT_END_WHOLE;
		step = signal ? kt_step_signal(stack, &frame.registers) :
				kt_cfi_step(walk->unwinder, stack, addr, &frame.registers);
		if (step == KT_UP_NO_RULE)
			step = kt_step_without_rule(walk, addr, &frame);
		if (step == KT_UP_NO_FRAME && !(own.registers.known & BIT(KT_FP)))
			return kt_guess_frame(walk, own, count);
		if (step == KT_UP_NO_RETURN && KT_ON_ARM64 && !count)
			return kt_guess_return(walk, frame, 1);
		frame.registers.pc = kt_bare(frame.registers.pc);
		if (step == KT_UP_OUTERMOST ||
		    (step == KT_UP_CALLER && !frame.registers.pc && !kt_is_doubtful(stack, &frame)))
			return KT_END_WHOLE;
		if (step > KT_UP_SIGNAL ||
		    (step == KT_UP_CALLER &&
		     frame.registers.value[KT_SP] < own.registers.value[KT_SP] + !own.exact))
			return KT_END_BROKEN;
		frame.exact = step == KT_UP_SIGNAL;
		if (!frame.exact || !KT_ON_ARM64)
			frame.registers.known &= ~BIT(KT_RA);
		if (frame.after_unknown) {
			if (++count == walk->depth)
				return KT_END_DEEPER;
			stack->frames[count] = 0;
			frame.after_unknown = false;
		}
	}
}
/* NOLINTEND(misc-no-recursion) */

void kt_unwind(struct kt_unwinder *unwinder, struct kt_stack *stack, u32 depth)
{
	struct kt_walk walk = { unwinder, stack, depth };

	stack->page_addr = 0;
	stack->end = kt_walk_on(&walk, (struct kt_cursor_frame){ stack->registers, true }, 0);
}
