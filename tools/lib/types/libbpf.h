/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parts of libbpf that differ between its versions, in terms of what every version from 0.3
 * on has. Distributions backport parts of libbpf, so its version number is not a safe guide.
 */
#ifndef KT_LIBBPF_H
#define KT_LIBBPF_H

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/base.h"

/* The format of BTF fixes these numbers. Older headers do not name them. */
#define KT_BTF_KIND_FLOAT 16
#define KT_BTF_KIND_ENUM64 19
#define KT_BTF_MAX_TYPES 0x100000

/* Returns NULL on failure, where libbpf before 1.0 returns an error pointer. */
static inline struct btf *kt_libbpf_parse(const char *path, struct btf *base)
{
	struct btf *parsed;

	libbpf_set_print(NULL);
	parsed = btf__parse_raw_split(path, base);
	return !parsed || libbpf_get_error(parsed) ? NULL : parsed;
}

/* One more than the highest id of a type. */
static inline u32 kt_libbpf_type_count(const struct btf *btf)
{
	return kt_bisect(id, KT_BTF_MAX_TYPES, btf__type_by_id(btf, id));
}

/* Returns "" rather than NULL for a bad offset, which damaged BTF from a dump can have. */
static inline const char *kt_libbpf_name(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static inline bool kt_libbpf_is_enum(const struct btf_type *type)
{
	return btf_is_enum(type) || btf_kind(type) == KT_BTF_KIND_ENUM64;
}

/* Returns the name of an enum's member, and sets its value. */
static inline const char *kt_libbpf_enumerator(const struct btf *btf, const struct btf_type *type,
					       int index, u64 *value)
{
	const struct {
		u32 name_off, low, high;
	} *wide = (const void *)(type + 1);

	if (btf_is_enum(type)) {
		*value = (u64)btf_enum(type)[index].val;
		return kt_libbpf_name(btf, btf_enum(type)[index].name_off);
	}
	*value = (u64)wide[index].high << 32 | wide[index].low;
	return kt_libbpf_name(btf, wide[index].name_off);
}

#endif
