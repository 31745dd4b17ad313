// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guess from a name affects only the base in which a number is shown, or whether a negative
 * result is taken for an errno. Facts such as byte order come only from exact typedef names.
 */
#include <fnmatch.h>

#include "types/notation.h"

/* clang-format off */
static const char *const big_endian_types[] = { "__be16", "__be32", "__be64", NULL };
static const char *const octal_types[] = { "umode_t", "mode_t", "compat_mode_t", NULL };
static const char *const hex_types[] = {
	"*flags_t", "*mask_t", "*addr_t", "*_address", "*features_t", "p??val_t", "pgprotval_t",
	"gfp_t", "fmode_t", "blk_mode_t", "blk_opf_t", "__poll_t", "vm_fault_t", "rwf_t", "fgf_t",
	"resource_size_t", "compat_uptr_t", "uintptr_t", "key_perm_t", "__wsum", "__sum16", NULL,
};

static const char *const hex_arguments[] = {
	"*flag", "*flags", "*flags[0-9]", "flags_*", "*flg", "*mask", "*mask[0-9]", "*gfp", "gfp_*",
	"*addr", "*addr[0-9]", "*address", "*prot", "attrs", "*features", NULL,
};

/* Arguments with these names are taken for addresses only if they are unsigned and 64 bits wide. */
static const char *const hex_long_arguments[] = {
	"ip", "*_ip", "pc", "sp", "call_site", "callsite", "caller", "start", "end", "base", "brk",
	"va", "pa", "virt", "phys", "iova", "*pfn", "ptr", "addr_start", "addr_end", NULL,
};

/* Functions that return a comparison or a priority, where a negative value is not an error. */
static const char *const quantity_functions[] = {
	"*cmp", "cmp_*", "*_cmp_*", "*compare", "*compare_*", "*_nice", "*_prio", NULL,
};

/* The bodies of system calls, where the compiler has not inlined them into the wrappers. */
static const char *const syscall_bodies[] = { "__do_*sys_*", "__se_*sys_*", NULL };
/* clang-format on */

static bool kt_matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++) {
		if (!fnmatch(*globs, name, 0))
			return true;
	}
	return false;
}

bool kt_notation_by_typedef(struct kt_type *type, const char *name)
{
	if (kt_matches_any(name, big_endian_types)) {
		type->flags |= KT_TYPE_BIG_ENDIAN;
		/* Most __be16 are ports, and most wider ones are addresses or keys. */
		if (type->size > sizeof(__be16))
			type->kind = KT_TYPE_BITS;
	} else if (kt_matches_any(name, octal_types)) {
		type->kind = KT_TYPE_OCTAL;
	} else if (kt_matches_any(name, hex_types)) {
		type->kind = KT_TYPE_BITS;
	} else if (!strcmp(name, "ssize_t")) {
		type->flags |= KT_TYPE_ERRNO;
	} else if (!strcmp(name, "s64") || !strcmp(name, "u64") || !strcmp(name, "time64_t")) {
		/* Times and differences have these types far more often than errors do. */
		type->flags |= KT_TYPE_QUANTITY;
	} else {
		return false;
	}
	return true;
}

void kt_notation_by_argument(struct kt_type *type, const char *name)
{
	bool is_long = type->kind == KT_TYPE_UNSIGNED && type->size == sizeof(u64);

	if (type->enumeration || (type->kind != KT_TYPE_SIGNED && type->kind != KT_TYPE_UNSIGNED))
		return;
	/* An int protocol is a number such as 6, and a __be16 one an EtherType such as 0x800. */
	if (strstr(name, "proto")) {
		if (type->flags & KT_TYPE_BIG_ENDIAN)
			type->kind = KT_TYPE_BITS;
	} else if (kt_matches_any(name, hex_arguments) ||
		   (is_long && kt_matches_any(name, hex_long_arguments))) {
		type->kind = KT_TYPE_BITS;
	}
}

void kt_notation_by_function(struct kt_type *result, const char *name)
{
	if (result->kind != KT_TYPE_SIGNED)
		return;
	if (kt_matches_any(name, syscall_bodies))
		result->flags |= KT_TYPE_ERRNO;
	else if (kt_matches_any(name, quantity_functions))
		result->flags |= KT_TYPE_QUANTITY;
}
