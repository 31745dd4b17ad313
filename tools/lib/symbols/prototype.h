/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's types, as a capture file has them. */
#ifndef KT_PROTOTYPE_H
#define KT_PROTOTYPE_H

#include <ktracer/abi.h>

#include "base/base.h"

enum kt_type_kind {
	KT_TYPE_UNKNOWN,
	KT_TYPE_VOID,
	KT_TYPE_SIGNED,
	KT_TYPE_UNSIGNED,
	KT_TYPE_BITS, /* unsigned, and shown in hex */
	KT_TYPE_BOOL,
	KT_TYPE_POINTER,
	KT_TYPE_OCTAL,
	KT_TYPE_STRUCT, /* the bytes of a structure or union */
	KT_TYPE_NO_ARGUMENT, /* a register that is skipped, or has the address for the result */
	/* A value of these kinds is in no general register, so no record has it. */
	KT_TYPE_IN_MEMORY,
	KT_TYPE_FLOAT,
	KT_TYPE_EMPTY,
};

#define KT_TYPE_BIG_ENDIAN 0x01
#define KT_TYPE_CONTINUES 0x02 /* the value's upper half is in the next register */
#define KT_TYPE_INDIRECT 0x04 /* the register points to a copy of the structure */
/* These three are for results. */
#define KT_TYPE_ERRNO 0x08 /* a small negative value is always an error, even -1 */
#define KT_TYPE_QUANTITY 0x10 /* a small negative value may well be no error */
#define KT_TYPE_UNSURE 0x20 /* the function may leave anything in the register */

struct kt_type {
	char name[24]; /* the argument's */
	__u32 enumeration; /* 0 unless it is an enum */
	__u8 kind;
	__u8 size;
	__u8 flags;
	__u8 position; /* of an unrecorded argument: the registers that the earlier ones take */
};
KT_ASSERT_SIZE(kt_type, 32);

#define KT_PROTOTYPE_MORE 0x01 /* registers past nr_args may hold arguments too */
#define KT_PROTOTYPE_SYSCALL 0x02 /* the arguments are the system call's, not its wrapper's */
/* With KT_PROTOTYPE_MORE, these say why. A variadic function has none of them. */
#define KT_PROTOTYPE_NO_BTF 0x04 /* the function's object has no BTF */
#define KT_PROTOTYPE_UNLISTED 0x08 /* the BTF, or the table of system calls, lacks the function */
#define KT_PROTOTYPE_SHARED_NAME 0x10
#define KT_PROTOTYPE_CLONE 0x20
#define KT_PROTOTYPE_UNPLACED 0x40 /* BTF does not tell which registers an argument takes */

#define KT_MAX_UNRECORDED 8

struct kt_prototype {
	__u64 addr;
	__u64 came; /* as its kt_object has it */
	__u32 nr_args; /* the registers that the arguments take */
	__u32 flags;
	struct kt_type result;
	struct kt_type args[KT_MAX_ARGS]; /* one for each register */
	/* The arguments that are in no such register. The count includes those that do not fit. */
	__u32 nr_unrecorded;
	__u32 reserved;
	struct kt_type unrecorded[KT_MAX_UNRECORDED];
};
KT_ASSERT_SIZE(kt_prototype, 576);

static inline int kt_prototype_compare(const void *left, const void *right)
{
	const struct kt_prototype *a = left, *b = right;

	return KT_COMPARE(a->addr, b->addr) ?: KT_COMPARE(a->came, b->came);
}

#endif
