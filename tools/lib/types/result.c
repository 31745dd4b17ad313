// SPDX-License-Identifier: GPL-2.0-only
/* A function's result: whether it is an error, and how it shows. */
#include "base/number.h"
#include "types/value.h"

static bool kt_in_errno_range(u64 value)
{
	return value >= (u64)-KT_MAX_ERRNO;
}

u64 kt_result_value(const struct kt_type *type, u64 bits)
{
	u64 as_int = (u64)(s32)bits;

	/* A function that returns an int usually leaves the register's upper half zero. */
	if (type->kind == KT_TYPE_UNKNOWN && bits == (u32)bits && kt_in_errno_range(as_int))
		return as_int;
	return kt_value_of(type, bits);
}

/* Unsigned longs carry errors too, as addresses do. A narrower unsigned value never gets here. */
static bool kt_shows_as_negative(const struct kt_type *type, u64 value)
{
	if (!kt_in_errno_range(value) || type->enumeration)
		return false;
	return type->kind == KT_TYPE_SIGNED || type->kind == KT_TYPE_UNSIGNED ||
	       type->kind == KT_TYPE_POINTER || type->kind == KT_TYPE_UNKNOWN;
}

/* Whether the value is an errno, if the type is right. A plain -1 often means "none" or "less". */
static bool kt_reads_as_errno(const struct kt_type *type, u64 value)
{
	if (!kt_shows_as_negative(type, value))
		return false;
	if (type->kind == KT_TYPE_POINTER || type->flags & KT_TYPE_ERRNO)
		return true;
	return type->size >= sizeof(int) && !(type->flags & KT_TYPE_QUANTITY) &&
	       value != (u64)-EPERM && kt_errno_name((int)-value);
}

bool kt_result_is_error(const struct kt_type *type, u64 bits)
{
	if (type->kind == KT_TYPE_UNKNOWN || type->flags & KT_TYPE_UNSURE)
		return false;
	return kt_reads_as_errno(type, kt_value_of(type, bits));
}

bool kt_result_looks_like_error(const struct kt_type *type, u64 bits)
{
	return kt_reads_as_errno(type, kt_result_value(type, bits));
}

bool kt_result_may_be_error(const struct kt_type *type, u64 bits)
{
	u64 value = kt_result_value(type, bits);

	switch (type->kind) {
	case KT_TYPE_SIGNED:
		/* Some subsystems have errors beyond MAX_ERRNO, such as -NFS4ERR_DELAY. */
		return type->size < sizeof(u64) ? (s64)value < 0 : kt_in_errno_range(value);
	case KT_TYPE_UNSIGNED:
	case KT_TYPE_BITS:
		/* C lets a function return -EINVAL as an unsigned int, or as an enum. */
		return kt_in_errno_range(type->size == sizeof(int) ? (u64)(s32)value : value);
	case KT_TYPE_POINTER:
	case KT_TYPE_UNKNOWN:
		return kt_in_errno_range(value);
	default:
		return false;
	}
}

/* Only the first register of a result is recorded. */
static char *kt_put_first_half(char *to, u64 value)
{
	*to++ = '{';
	return stpcpy(kt_put_hex(to, value), ",?}");
}

char *kt_put_result(char *to, const struct kt_value_names *names, const struct kt_type *type,
		    u64 bits)
{
	u64 value = kt_result_value(type, bits);
	bool negative = kt_shows_as_negative(type, value);
	const char *error = kt_reads_as_errno(type, value) ? kt_errno_name((int)-value) : NULL;

	if (type->kind == KT_TYPE_IN_MEMORY || type->kind == KT_TYPE_FLOAT)
		return stpcpy(to, "?");
	if (type->flags & KT_TYPE_CONTINUES)
		to = kt_put_first_half(to, value);
	else if (error)
		to = stpcpy(stpcpy(to, "-"), error);
	else if (negative)
		to = kt_put_signed(to, (s64)value);
	else
		to = kt_put_typed(to, names, type, bits);
	/* Without a type, hex is just the register, but a negative number is a guess. */
	if (type->flags & KT_TYPE_UNSURE || (type->kind == KT_TYPE_UNKNOWN && negative))
		*to++ = '?';
	return to;
}
