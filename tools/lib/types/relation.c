// SPDX-License-Identifier: GPL-2.0-only
#include "types/constants.h"
#include "types/relation.h"
#include "types/value.h"

static u64 kt_width_mask(const struct kt_relation *relation)
{
	return ~0ULL >> (64 - 8 * relation->size);
}

static u64 kt_top_bit(const struct kt_relation *relation)
{
	return 1ULL << (8 * relation->size - 1);
}

/* In a signed operand, each bit above its width equals its top bit. */
static void kt_set_shared_bits(struct kt_term *term, const struct kt_relation *relation)
{
	term->mask = relation->value & kt_width_mask(relation);
	if (relation->sign == KT_SIGN_TOP_BIT && term->mask != relation->value)
		term->mask |= kt_top_bit(relation);
	term->flags |= KT_TERM_NEGATED;
}

/* The lowest value of the operand's type. */
static __int128 kt_lowest(const struct kt_relation *relation)
{
	if (relation->sign == KT_SIGN_TOP_BIT)
		return -(__int128)kt_top_bit(relation);
	if (relation->sign != KT_SIGN_ERROR_POINTER || relation->size < sizeof(u64))
		return 0;
	/* An error pointer or their lower bound, if written as an address, is compared as one. */
	if (!relation->is_negative && relation->value >= (u64)-KT_MAX_ERRNO - 1)
		return 0;
	return -KT_MAX_ERRNO;
}

static void kt_set_interval(struct kt_term *term, const struct kt_relation *relation)
{
	__int128 value = relation->value, first = kt_lowest(relation);
	__int128 last = first + kt_width_mask(relation);
	bool negated = relation->op == (KT_OP_BELOW | KT_OP_ABOVE);
	u8 op = negated ? KT_OP_EQUAL : relation->op;

	if (relation->is_negative)
		value = (s64)relation->value;
	/* Two pointers with the same bits are equal, whichever sign the user has written. */
	if (op == KT_OP_EQUAL && relation->sign == KT_SIGN_ERROR_POINTER && value < first)
		value = relation->value;

	if (!(op & KT_OP_BELOW))
		first = KT_MAX(first, op & KT_OP_EQUAL ? value : value + 1);
	if (!(op & KT_OP_ABOVE))
		last = KT_MIN(last, op & KT_OP_EQUAL ? value : value - 1);
	if (first <= last) {
		term->low = (u64)first;
		term->span = (u64)(last - first);
		term->mask = kt_width_mask(relation);
	} else {
		/* With a mask of 0 every number is in the range, so its negation is empty. */
		negated = !negated;
	}
	if (negated)
		term->flags |= KT_TERM_NEGATED;
}

void kt_term_set_relation(struct kt_term *term, const struct kt_relation *relation)
{
	u32 unused_bits = 64 - 8 * relation->size;

	term->low = 0;
	term->mask = 0;
	term->span = 0;
	if (relation->op == KT_OP_SHARES_BITS)
		kt_set_shared_bits(term, relation);
	else
		kt_set_interval(term, relation);
	if (!relation->is_big_endian)
		return;
	/* The module reverses all 8 bytes, which leaves the operand in the high ones. */
	term->flags |= KT_TERM_BIG_ENDIAN;
	term->low <<= unused_bits;
	term->mask <<= unused_bits;
	term->span <<= unused_bits;
}

static int kt_find_named_number(const struct kt_capture *types,
				const struct kt_comparison *comparison, const struct kt_type *type,
				u64 *value)
{
	u32 size = comparison->cast.kind ? comparison->cast.size : type->size;

	kt_vec_for_each(item, &types->enumerators) {
		if (item->enumeration == type->enumeration &&
		    !strcmp(item->name, comparison->value_name)) {
			*value = item->value;
			return 0;
		}
	}
	*value = kt_constant_by_name(comparison->value_name, types->system.arch);
	if (*value && type->kind != KT_TYPE_POINTER && !type->enumeration) {
		if (size >= sizeof(u32) || *value < BIT(8 * size))
			return 0;
		return kt_fail(EINVAL, "%s does not fit into %u bits; test a wider operand",
			       comparison->value_name, 8 * size);
	}
	if (type->kind == KT_TYPE_UNKNOWN)
		return kt_fail(EINVAL, "the type of %s is unknown, so give the number of %s",
			       comparison->operand.text, comparison->value_name);
	if (type->kind == KT_TYPE_POINTER)
		return kt_fail(EINVAL,
			       "%s is a pointer; to compare a string, write \"%s\" in quotes",
			       comparison->operand.text, comparison->value_name);
	return kt_fail(EINVAL, "%s is no known name of a value of %s; give the number",
		       comparison->value_name, comparison->operand.text);
}

/*
 * As in C, converts the value to the field's type if it is an enumerator, a negative number for a
 * field that is not signed, or a hex or octal number that fits the field's width.
 */
static void kt_relation_set_value(struct kt_relation *relation,
				  const struct kt_comparison *comparison,
				  const struct kt_type *type, u64 value)
{
	const struct kt_type host_order = { .kind = type->kind, .size = type->size };
	bool negative = comparison->negative;

	if (*comparison->value_name || (negative && type->kind != KT_TYPE_SIGNED) ||
	    (comparison->bits && !negative && !(value >> (8 * type->size - 1) >> 1))) {
		value = kt_value_of(&host_order, value);
		negative = (s64)value < 0 &&
			   (relation->sign == KT_SIGN_TOP_BIT ||
			    (negative && relation->sign == KT_SIGN_ERROR_POINTER));
	}
	relation->value = value;
	relation->is_negative = negative;
}

static bool kt_tests_plain_result(const struct kt_comparison *comparison)
{
	return comparison->field == KT_TERM_RET && !comparison->operand.nr_steps;
}

/* A condition treats a value as negative exactly when a report does. */
static enum kt_sign kt_sign_of(const struct kt_comparison *comparison, const struct kt_type *type)
{
	bool plain_result = kt_tests_plain_result(comparison);

	if (type->kind == KT_TYPE_SIGNED)
		return KT_SIGN_TOP_BIT;
	if (type->kind == KT_TYPE_UNKNOWN)
		return plain_result ? KT_SIGN_ERROR_POINTER : KT_SIGN_TOP_BIT;
	if (type->kind == KT_TYPE_POINTER)
		return KT_SIGN_ERROR_POINTER;
	if (plain_result && type->kind == KT_TYPE_UNSIGNED && type->size == sizeof(u64) &&
	    !type->enumeration)
		return KT_SIGN_ERROR_POINTER;
	return KT_SIGN_NONE;
}

int kt_complete_term(const struct kt_capture *types, const struct kt_comparison *comparison,
		     struct kt_type type, struct kt_term *term, struct kt_term_warnings *warnings)
{
	struct kt_relation relation = { .op = comparison->op };
	u64 value = comparison->value;

	if (*comparison->value_name) {
		int err = kt_find_named_number(types, comparison, &type, &value);

		if (err)
			return err;
	}
	if (type.flags & KT_TYPE_UNSURE)
		warnings->unsure = true;
	if (comparison->cast.kind && type.flags & KT_TYPE_BIG_ENDIAN)
		return kt_fail(EINVAL,
			       "%s is big-endian, and is tested in host order; leave out the cast",
			       comparison->operand.text);
	if (comparison->cast.kind)
		type = comparison->cast;
	if (type.size & (type.size - 1) || type.size > sizeof(u64))
		return kt_fail(
			EINVAL,
			"%s is a structure of %u bytes; write (u8), (u16) or (u32) before it",
			comparison->operand.text, type.size);

	relation.size = type.size;
	relation.sign = kt_sign_of(comparison, &type);
	relation.is_big_endian = type.flags & KT_TYPE_BIG_ENDIAN;
	if (type.kind == KT_TYPE_UNKNOWN)
		warnings->untyped = true;
	if (type.kind == KT_TYPE_UNKNOWN && kt_tests_plain_result(comparison))
		term->flags |= KT_TERM_INT_ERRNO;
	if (relation.sign == KT_SIGN_NONE && relation.op == KT_OP_BELOW && !value)
		warnings->never_negative = true;
	kt_relation_set_value(&relation, comparison, &type, value);
	kt_term_set_relation(term, &relation);
	return 0;
}
