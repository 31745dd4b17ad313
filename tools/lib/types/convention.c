// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rules are those of "Parameter Passing" in the System V ABI for x86-64, and of "Parameter
 * passing rules" and "Result return" in AAPCS64. Only general registers are recorded.
 */
#include "types/convention.h"

#define WORD 8U
#define X86_REGISTERS 6
#define X86_VECTOR_REGISTERS 8
#define ARM64_REGISTERS 8
#define ARM64_MAX_HOMOGENEOUS 4

/* The part of a layout's mask for one of its words. */
static u8 kt_word_bytes(u64 mask, u32 word)
{
	return mask >> word * WORD;
}

static u32 kt_words(const struct kt_layout *layout)
{
	return (layout->size + WORD - 1) / WORD;
}

/*
 * A word without members is either an unnamed bit field or the padding of an aligned attribute.
 * The conventions treat the two differently, and BTF records neither.
 */
static bool kt_has_blank_word(const struct kt_layout *layout)
{
	for (u32 word = 0; word < kt_words(layout); word++) {
		if (!kt_word_bytes(layout->integer_bytes | layout->float_bytes, word))
			return true;
	}
	return false;
}

/* AAPCS64 passes up to four floating-point members of one type in vector registers. */
static bool kt_is_homogeneous(const struct kt_layout *layout)
{
	return !layout->integer_bytes && __builtin_popcount(layout->float_sizes) == 1 &&
	       (u32)__builtin_popcountll(layout->float_bytes) == layout->size &&
	       layout->size <= ARM64_MAX_HOMOGENEOUS * layout->float_sizes;
}

static bool kt_x86_in_memory(const struct kt_layout *layout)
{
	return layout->size > 2 * WORD || layout->misaligned;
}

/* Returns the type of one word of a value. Trailing padding is left out, as it holds garbage. */
static struct kt_type kt_word_type(const struct kt_layout *layout, struct kt_type type, u32 word)
{
	u32 bytes = kt_word_bytes(layout->integer_bytes | layout->float_bytes, word);

	type.size = KT_MIN(layout->size - word * WORD, WORD);
	while (type.size > 1 && !(type.size & (type.size - 1)) && !(bytes >> type.size / 2))
		type.size /= 2;
	if (word + 1 < kt_words(layout))
		type.flags |= KT_TYPE_CONTINUES;
	return type;
}

static enum kt_type_kind kt_result_kind(u32 arch, const struct kt_layout *layout,
					enum kt_type_kind declared)
{
	if (!layout->size)
		return KT_TYPE_VOID;
	if (arch == KT_ARCH_ARM64) {
		if (kt_is_homogeneous(layout))
			return KT_TYPE_FLOAT;
		return layout->size > 2 * WORD ? KT_TYPE_IN_MEMORY : declared;
	}
	if (arch != KT_ARCH_X86_64)
		return layout->size > WORD || layout->float_bytes ? KT_TYPE_UNKNOWN : declared;
	if (kt_x86_in_memory(layout))
		return KT_TYPE_IN_MEMORY;
	return kt_word_bytes(layout->integer_bytes, 0) ? declared : KT_TYPE_FLOAT;
}

void kt_convention_result(u32 arch, const struct kt_layout *layout, struct kt_type *result)
{
	enum kt_type_kind kind = kt_result_kind(arch, layout, result->kind);

	if (layout->size && kind == result->kind)
		*result = kt_word_type(layout, *result, 0);
	else
		*result = (struct kt_type){ .kind = kind, .size = WORD };
}

static void kt_take_register(struct kt_prototype *prototype, struct kt_type type)
{
	prototype->args[prototype->nr_args++] = type;
}

static void kt_skip_register(struct kt_prototype *prototype)
{
	kt_take_register(prototype, (struct kt_type){ .kind = KT_TYPE_NO_ARGUMENT, .size = WORD });
}

static void kt_take_words(struct kt_prototype *prototype, const struct kt_layout *layout,
			  struct kt_type type)
{
	for (u32 word = 0; word < kt_words(layout); word++)
		kt_take_register(prototype, kt_word_type(layout, type, word));
}

static void kt_add_unrecorded(struct kt_prototype *prototype, struct kt_type type,
			      enum kt_type_kind kind)
{
	struct kt_type unrecorded = { .kind = kind, .position = prototype->nr_args };

	memcpy(unrecorded.name, type.name, sizeof(unrecorded.name));
	if (prototype->nr_unrecorded < KT_MAX_UNRECORDED)
		prototype->unrecorded[prototype->nr_unrecorded] = unrecorded;
	prototype->nr_unrecorded++;
}

/* On x86-64, the address of a result in memory is a hidden first argument. arm64 uses x8. */
void kt_convention_begin(struct kt_convention *call)
{
	if (call->arch == KT_ARCH_X86_64 && call->prototype->result.kind == KT_TYPE_IN_MEMORY)
		kt_skip_register(call->prototype);
}

/*
 * A value that does not fit in the free registers goes on the stack as a whole. Later arguments can
 * still use those registers.
 */
static bool kt_x86_add(struct kt_convention *call, const struct kt_layout *layout,
		       struct kt_type type)
{
	struct kt_prototype *prototype = call->prototype;
	u32 general = 0, vector = 0;

	/* A float of 16 bytes is a long double. */
	if (kt_x86_in_memory(layout) || layout->float_sizes > WORD) {
		kt_add_unrecorded(prototype, type, KT_TYPE_IN_MEMORY);
		return true;
	}
	if (kt_has_blank_word(layout))
		return false;
	for (u32 word = 0; word < kt_words(layout); word++) {
		if (kt_word_bytes(layout->integer_bytes, word))
			general++;
		else
			vector++;
	}

	if (prototype->nr_args + general > X86_REGISTERS ||
	    call->vector_registers + vector > X86_VECTOR_REGISTERS) {
		kt_add_unrecorded(prototype, type, KT_TYPE_IN_MEMORY);
	} else if (vector) {
		call->vector_registers += vector;
		kt_add_unrecorded(prototype, type, KT_TYPE_FLOAT);
		if (general)
			kt_skip_register(prototype);
	} else {
		kt_take_words(prototype, layout, type);
	}
	return true;
}

/* Once one value does not fit in the free registers, all later ones go on the stack too. */
static bool kt_arm64_add(struct kt_convention *call, const struct kt_layout *layout,
			 struct kt_type type)
{
	static const struct kt_layout pointer = { .size = WORD, .integer_bytes = 0xff };
	struct kt_prototype *prototype = call->prototype;

	if (kt_is_homogeneous(layout)) {
		kt_add_unrecorded(prototype, type, KT_TYPE_FLOAT);
		return true;
	}
	if (layout->size > 2 * WORD) {
		layout = &pointer;
		type.flags |= KT_TYPE_INDIRECT;
	}
	/* A value that is aligned to 16 bytes begins in an even register. */
	if (prototype->nr_args % 2 && kt_has_blank_word(layout))
		return false;
	if (prototype->nr_args % 2 && layout->has_int128)
		kt_skip_register(prototype);

	if (prototype->nr_args + kt_words(layout) <= ARM64_REGISTERS) {
		kt_take_words(prototype, layout, type);
		return true;
	}
	if (prototype->nr_args < ARM64_REGISTERS)
		kt_skip_register(prototype);
	kt_add_unrecorded(prototype, type, KT_TYPE_IN_MEMORY);
	return true;
}

/* On any other architecture, only integers and pointers are known to take a register each. */
static bool kt_scalar_add(struct kt_prototype *prototype, const struct kt_layout *layout,
			  struct kt_type type)
{
	if (layout->size > WORD || layout->float_bytes)
		return false;
	if (prototype->nr_args < KT_MAX_ARGS)
		kt_take_words(prototype, layout, type);
	else
		kt_add_unrecorded(prototype, type, KT_TYPE_IN_MEMORY);
	return true;
}

bool kt_convention_add(struct kt_convention *call, const struct kt_layout *layout,
		       struct kt_type type)
{
	if (!layout->size) {
		kt_add_unrecorded(call->prototype, type, KT_TYPE_EMPTY);
		return true;
	}
	if (call->arch == KT_ARCH_X86_64)
		return kt_x86_add(call, layout, type);
	if (call->arch == KT_ARCH_ARM64)
		return kt_arm64_add(call, layout, type);
	return kt_scalar_add(call->prototype, layout, type);
}
