/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Evaluating the terms of conditions. This is pure logic, which the unit tests compile in userspace.
 * A set of conditions is a mask with a bit for each condition's number.
 */
#ifndef KT_RECORD_TERMS_H
#define KT_RECORD_TERMS_H

#include <linux/bits.h>
#include <linux/err.h>
#include <linux/swab.h>

#include <ktracer/abi.h>

/* Compares mathematically, so that -1 is below 0, and both are below any large unsigned value. */
static inline bool kt_term_holds(const struct kt_term *term, u64 operand)
{
	unsigned int unused_bits = 64 - term->size * 8;
	bool value_is_negative = term->flags & KT_TERM_NEGATIVE;
	bool negative;

	if (term->flags & KT_TERM_BIG_ENDIAN)
		operand = swab64(operand) >> unused_bits;
	if (term->flags & KT_TERM_INT_ERRNO && operand >= (u32)-MAX_ERRNO && operand <= (u32)-1)
		operand = (s32)operand;
	if (term->flags & KT_TERM_SIGNED) {
		operand = (s64)(operand << unused_bits) >> unused_bits;
		negative = (s64)operand < 0;
	} else {
		operand = operand << unused_bits >> unused_bits;
		negative = term->flags & KT_TERM_POINTER && operand >= (u64)-MAX_ERRNO;
	}
	if (term->op & KT_OP_SHARES_BITS && operand & term->value)
		return true;
	if (operand == term->value &&
	    (term->flags & KT_TERM_POINTER || negative == value_is_negative))
		return term->op & KT_OP_EQUAL;
	if (negative != value_is_negative)
		return term->op & (negative ? KT_OP_BELOW : KT_OP_ABOVE);
	return term->op & (operand < term->value ? KT_OP_BELOW : KT_OP_ABOVE);
}

/**
 * kt_terms_test() - evaluate the terms whose operands are known
 * @term: a function's first term
 * @pending: the conditions that have not failed yet
 * @operands: the known values
 * @first: the number of @operands[0], as in &kt_term.field
 * @count: the length of @operands
 *
 * Context: Any context, including NMI.
 * Return: @pending without the conditions of which a term fails.
 */
static inline u8 kt_terms_test(const struct kt_term *term, u8 pending, const u64 *operands,
			       u32 first, u32 count)
{
	do {
		u32 index = term->field - first;

		if (index < count && !kt_term_holds(term, operands[index]))
			pending &= ~BIT(term->condition);
	} while (pending && !(term++->flags & KT_TERM_LAST));
	return pending;
}

#endif
