// SPDX-License-Identifier: GPL-2.0-only
#include "base/number.h"
#include "types/value.h"

const struct kt_type kt_unknown_type = { .size = sizeof(u64) };

u64 kt_value_of(const struct kt_type *type, u64 bits)
{
	unsigned int unused = (64U - 8U * type->size) % 64;

	bits <<= unused;
	return type->kind == KT_TYPE_SIGNED ? (u64)((s64)bits >> unused) : bits >> unused;
}

/* Unsigned longs carry errors too, as addresses do. A narrower unsigned type cannot. */
int kt_value_error(const struct kt_type *type, u64 bits)
{
	u64 negated = -kt_value_of(type, bits);

	if (type->kind == KT_TYPE_VOID || type->enumeration || type->size < sizeof(int))
		return 0;
	return negated <= KT_MAX_ERRNO ? (int)negated : 0;
}

char *kt_put_typed(char *to, const struct kt_capture *capture, const struct kt_type *type, u64 bits)
{
	const struct kt_enumerator key = { kt_value_of(type, bits), type->enumeration };
	const struct kt_enumerator *found = NULL;

	if (type->enumeration && capture->enumerators.count)
		found = bsearch(&key, capture->enumerators.items, capture->enumerators.count,
				sizeof(key), kt_enumerator_compare);
	if (found)
		return mempcpy(to, found->name, strnlen(found->name, sizeof(found->name) - 1));
	if (type->kind == KT_TYPE_SIGNED)
		return kt_put_signed(to, (s64)key.value);
	if (type->kind == KT_TYPE_BOOL && key.value <= 1)
		return stpcpy(to, key.value ? "true" : "false");
	/* A number that large is an address, or bits. */
	if (type->kind == KT_TYPE_UNSIGNED && key.value < BIT(40))
		return kt_put_decimal(to, key.value);
	return kt_put_hex(to, key.value);
}

char *kt_put_result(char *to, const struct kt_capture *capture, const struct kt_type *type,
		    u64 bits)
{
	const char *name = kt_errno_name(kt_value_error(type, bits));

	return name ? stpcpy(stpcpy(to, "-"), name) : kt_put_typed(to, capture, type, bits);
}
