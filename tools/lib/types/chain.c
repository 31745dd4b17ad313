// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "types/chain.h"
#include "types/notation.h"

static bool kt_is_number(const struct kt_ctype *type)
{
	return kt_ctype_class(type) == KT_CTYPE_SCALAR || kt_ctype_class(type) == KT_CTYPE_POINTER;
}

/* The value is now one of @type, of which @bits are stored if that is not 0. */
static void kt_chain_set_type(struct kt_chain *chain, const struct kt_type_scope *scope,
			      const struct kt_ctype *type, u32 bits)
{
	chain->type = *type;
	chain->is_cast = false;
	chain->fetch.bits = bits ?: KT_MIN(kt_ctype_size(type), sizeof(u64)) * CHAR_BIT;
	chain->is_signed = kt_is_number(type) &&
			   kt_ctype_convert(scope, type).kind == KT_TYPE_SIGNED;
}

struct kt_chain kt_chain_at_base(const struct kt_type_scope *scope, enum kt_fetch_base base,
				 const struct kt_ctype *type)
{
	struct kt_chain chain = { .fetch = { .base = base, .nr_steps = 1 } };

	kt_chain_set_type(&chain, scope, type, 0);
	return chain;
}

struct kt_chain kt_chain_at_field(const struct kt_type_scope *scope, u32 offset,
				  const struct kt_ctype *type)
{
	struct kt_chain chain = kt_chain_at_base(scope, 0, type);

	chain.fetch.offsets[0] = (s32)offset;
	chain.in_memory = true;
	return chain;
}

static int kt_chain_move(struct kt_chain *chain, s64 count, u64 size)
{
	s32 *offset = &chain->fetch.offsets[chain->fetch.nr_steps - 1];
	s64 bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(*offset, bytes, offset))
		return kt_fail(EINVAL, "an offset is beyond 2 GiB; give a smaller index");
	return 0;
}

/* Makes the value, which must be an address, the chain's last address. An array is its own address. */
static int kt_chain_load(struct kt_chain *chain)
{
	if (kt_ctype_class(&chain->type) == KT_CTYPE_COMPOSITE)
		return kt_fail(EINVAL,
			       "%s is a structure, and no pointer; reach its members with .",
			       chain->name);
	if (chain->in_memory && kt_ctype_class(&chain->type) != KT_CTYPE_ARRAY) {
		if (chain->fetch.bits != 64 || chain->fetch.bit_offset)
			return kt_fail(EINVAL, "%s has %u bits, so it holds no address",
				       chain->name, chain->fetch.bits);
		if (chain->fetch.nr_steps == KT_MAX_FETCH_STEPS)
			return kt_fail(
				EINVAL,
				"an expression follows at most %d pointers; trace a function that is nearer to the value",
				KT_MAX_FETCH_STEPS);
		chain->fetch.nr_steps++;
	}
	chain->in_memory = false;
	return 0;
}

static int kt_chain_index(struct kt_chain *chain, const struct kt_type_scope *scope, s64 index)
{
	enum kt_ctype_class class = kt_ctype_class(&chain->type);
	struct kt_ctype target;
	int err;

	if (class == KT_CTYPE_COMPOSITE)
		return kt_chain_load(chain);
	if (class != KT_CTYPE_POINTER && class != KT_CTYPE_ARRAY)
		return kt_fail(
			EINVAL,
			"%s is not known to be a pointer; cast it, as in (struct inode *)arg1->i_ino, (char **)argv[1] or *(u32 *)(arg1+16)",
			chain->name);
	target = kt_ctype_target(scope, &chain->type);
	if (kt_ctype_class(&target) == KT_CTYPE_OPAQUE)
		return kt_fail(
			EINVAL,
			"what %s points to is unknown; cast it, as in ((struct sock *)file->private_data)->sk_mark",
			chain->name);
	err = kt_chain_load(chain);
	if (!err)
		err = kt_chain_move(chain, index, kt_ctype_size(&target));
	chain->in_memory = true;
	kt_chain_set_type(chain, scope, &target, 0);
	return err;
}

static int kt_chain_enter(struct kt_chain *chain, const struct kt_type_scope *scope,
			  const struct kt_member *member)
{
	chain->fetch.bit_offset = member->bit_offset % CHAR_BIT;
	kt_chain_set_type(chain, scope, &member->type, member->bits);
	return kt_chain_move(chain, (s64)(member->bit_offset / CHAR_BIT), 1);
}

static int kt_chain_member(struct kt_chain *chain, const struct kt_type_scope *scope,
			   const char *name)
{
	struct kt_member member;
	int err;

	if (kt_ctype_class(&chain->type) == KT_CTYPE_POINTER)
		return kt_fail(EINVAL, "%s is a pointer; write ->%s", chain->name, name);
	if (kt_ctype_class(&chain->type) != KT_CTYPE_COMPOSITE)
		return kt_fail(EINVAL, "%s has no members; leave out %s, or cast it", chain->name,
			       name);
	if (!chain->in_memory)
		return kt_fail(EINVAL, "%s is passed in a register; use it whole, or with a cast",
			       chain->name);
	err = kt_ctype_member(&chain->type, name, &member);
	if (err)
		return err;
	chain->name = name;
	return kt_chain_enter(chain, scope, &member);
}

/*
 * An offset counts bytes, so that it means the same with and without BTF. Only after a cast to a pointer
 * does it count that pointer's targets, as in C.
 */
static int kt_chain_add(struct kt_chain *chain, const struct kt_type_scope *scope, s64 count)
{
	enum kt_ctype_class class = kt_ctype_class(&chain->type);
	struct kt_ctype target = {};
	int err = kt_chain_load(chain);

	if (err)
		return err;
	if (class == KT_CTYPE_POINTER || class == KT_CTYPE_ARRAY) {
		if (chain->is_cast)
			target = kt_ctype_target(scope, &chain->type);
		else
			kt_ctype_find_plain("void", &target);
		chain->type = target;
		chain->type.pointers++;
		chain->fetch.bits = 64;
	}
	return kt_chain_move(chain, count, kt_ctype_size(&target) ?: 1);
}

/* A wrapper such as atomic_t stands for its content. */
static int kt_chain_unwrap(struct kt_chain *chain, const struct kt_type_scope *scope)
{
	struct kt_member member;
	int err = 0;

	while (!err && chain->in_memory && kt_ctype_only_member(&chain->type, &member))
		err = kt_chain_enter(chain, scope, &member);
	return err;
}

static int kt_chain_cast(struct kt_chain *chain, const struct kt_type_scope *scope,
			 const struct kt_expression_step *cast)
{
	struct kt_ctype type;
	int err = kt_ctype_find(scope, cast->name, &type);

	if (!err)
		err = kt_chain_unwrap(chain, scope);
	if (err)
		return err;
	if (kt_is_number(&chain->type) &&
	    kt_ctype_convert(scope, &chain->type).flags & KT_TYPE_BIG_ENDIAN)
		return kt_fail(EINVAL,
			       "%s is big-endian, and is used in host order; leave out the cast",
			       chain->name);
	type.pointers = cast->number;
	if (!kt_is_number(&type))
		return kt_fail(EINVAL, "a cast gives a number or a pointer; write (%s *)",
			       cast->name);
	if (chain->in_memory && kt_ctype_class(&chain->type) == KT_CTYPE_ARRAY) {
		chain->in_memory = false;
		chain->fetch.bits = 64;
	}
	if (kt_ctype_size(&type) * CHAR_BIT <= chain->fetch.bits)
		kt_chain_set_type(chain, scope, &type, 0);
	chain->type = type;
	chain->is_cast = true;
	return 0;
}

static int kt_chain_step(struct kt_chain *chain, const struct kt_type_scope *scope,
			 const struct kt_expression_step *step)
{
	int err;

	switch (step->kind) {
	case KT_EXPR_ARROW:
		err = kt_chain_index(chain, scope, 0);
		if (err)
			return err;
		return kt_chain_member(chain, scope, step->name);
	case KT_EXPR_DOT:
		return kt_chain_member(chain, scope, step->name);
	case KT_EXPR_INDEX:
	case KT_EXPR_STAR:
		return kt_chain_index(chain, scope, step->number);
	case KT_EXPR_ADD:
		return kt_chain_add(chain, scope, step->number);
	default:
		return kt_chain_cast(chain, scope, step);
	}
}

static bool kt_is_string(const struct kt_ctype *type, enum kt_ctype_class class)
{
	struct kt_ctype target;

	if (kt_ctype_class(type) != class)
		return false;
	target = kt_ctype_target(NULL, type);
	/* An array of unsigned char mostly holds binary data, such as an address. */
	if (class == KT_CTYPE_ARRAY && kt_ctype_is_unsigned_char(&target))
		return false;
	return kt_ctype_is_char(&target);
}

static int kt_chain_end_string(struct kt_chain *chain)
{
	u64 size = kt_ctype_class(&chain->type) == KT_CTYPE_ARRAY ? kt_ctype_size(&chain->type) : 0;
	int err = kt_chain_load(chain);

	chain->fetch.flags |= KT_FETCH_STRING;
	chain->fetch.limit = size && size <= KT_MAX_STRING ? size : KT_MAX_STRING + 1;
	chain->fetch.bits = 0;
	return err;
}

static int kt_chain_end_number(struct kt_chain *chain, const struct kt_type_scope *scope,
			       struct kt_type *type)
{
	enum kt_ctype_class class = kt_ctype_class(&chain->type);

	if (class == KT_CTYPE_ARRAY)
		return kt_fail(EINVAL, "%s is an array; choose an element, as in %s[0]",
			       chain->name, chain->name);
	if (class == KT_CTYPE_COMPOSITE && chain->in_memory)
		return kt_fail(EINVAL, "%s is a structure; choose a member: %s", chain->name,
			       kt_ctype_some_members(&chain->type).text);
	if (class == KT_CTYPE_OPAQUE || !chain->fetch.bits ||
	    chain->fetch.bit_offset + chain->fetch.bits > 64)
		return kt_fail(EINVAL, "%s is no number of up to 64 bits; choose another value",
			       chain->name);
	*type = kt_ctype_convert(scope, &chain->type);
	if (chain->type.btf)
		kt_notation_by_argument(type, chain->name);
	if (chain->is_signed)
		chain->fetch.flags |= KT_FETCH_SIGNED;
	if (!chain->in_memory)
		chain->fetch.flags |= KT_FETCH_ADDRESS;
	return 0;
}

int kt_chain_walk(struct kt_chain *chain, const struct kt_type_scope *scope,
		  const struct kt_expression *expression)
{
	int err = 0;

	chain->name = expression->base;
	for (u32 i = 0; !err && i < expression->nr_steps; i++)
		err = kt_chain_step(chain, scope, &expression->steps[i]);
	return err;
}

int kt_chain_compile(struct kt_chain *chain, const struct kt_type_scope *scope,
		     const struct kt_expression *expression, bool as_number, struct kt_type *type)
{
	int err = kt_chain_walk(chain, scope, expression);

	*type = (struct kt_type){};
	if (!err)
		err = kt_chain_unwrap(chain, scope);
	if (err)
		return err;
	if (kt_is_string(&chain->type, KT_CTYPE_ARRAY) ||
	    (!as_number && kt_is_string(&chain->type, KT_CTYPE_POINTER)))
		return kt_chain_end_string(chain);
	return kt_chain_end_number(chain, scope, type);
}
