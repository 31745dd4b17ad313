// SPDX-License-Identifier: GPL-2.0-only
#include "base/number.h"
#include "types/value.h"

/* Behind a symbol's name come an offset, for which kt_put_hex() needs 16 digits, and a mark. */
#define MAX_SYMBOL (KT_MAX_VALUE - sizeof("+0x0123456789abcdef?"))

const struct kt_type kt_unknown_type = { .size = sizeof(u64) };

u64 kt_value_of(const struct kt_type *type, u64 bits)
{
	unsigned int unused = (64U - 8U * type->size) % 64;

	bits = type->flags & KT_TYPE_BIG_ENDIAN ? __builtin_bswap64(bits) : bits << unused;
	return type->kind == KT_TYPE_SIGNED ? (u64)((s64)bits >> unused) : bits >> unused;
}

static char *kt_put_octal(char *to, u64 value)
{
	*to++ = '0';
	for (int shift = 63; shift >= 0; shift -= 3) {
		if (value >> shift)
			*to++ = (char)('0' + (value >> shift & 7));
	}
	return to;
}

static char *kt_put_pointer(char *to, const struct kt_value_names *names, u64 addr)
{
	const struct kt_place *place = kt_symbolize(names->symbolizer, addr, names->time);

	if (!place || place->length > MAX_SYMBOL)
		return kt_put_hex(to, addr);
	to = mempcpy(to, place->name, place->length);
	if (!place->offset)
		return to;
	*to++ = '+';
	return kt_put_hex(to, place->offset);
}

char *kt_put_typed(char *to, const struct kt_value_names *names, const struct kt_type *type,
		   u64 bits)
{
	const struct kt_enumerator key = { kt_value_of(type, bits), type->enumeration };
	const struct kt_capture *capture = names->capture;
	const struct kt_enumerator *found = NULL;

	if (type->enumeration && capture->enumerators.count)
		found = bsearch(&key, capture->enumerators.items, capture->enumerators.count,
				sizeof(key), kt_enumerator_compare);
	if (found)
		return mempcpy(to, found->name, strnlen(found->name, sizeof(found->name) - 1));
	if (type->kind == KT_TYPE_SIGNED)
		return kt_put_signed(to, (s64)key.value);
	if (type->kind == KT_TYPE_POINTER)
		return kt_put_pointer(to, names, key.value);
	if (type->kind == KT_TYPE_OCTAL)
		return kt_put_octal(to, key.value);
	if (type->kind == KT_TYPE_BOOL && key.value <= 1)
		return stpcpy(to, key.value ? "true" : "false");
	/* A number that large is an address, or bits. */
	if (type->kind == KT_TYPE_UNSIGNED && key.value < BIT(40))
		return kt_put_decimal(to, key.value);
	return kt_put_hex(to, key.value);
}
