/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of a function's arguments and result, in the layout that capture files store. */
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
	KT_TYPE_NO_ARGUMENT, /* a register that is skipped, or points to memory for the result */
	/* Values of the kinds below are not in a general register, so they are never recorded. */
	KT_TYPE_IN_MEMORY,
	KT_TYPE_FLOAT,
	KT_TYPE_EMPTY,
};

#define KT_TYPE_BIG_ENDIAN 0x01
#define KT_TYPE_CONTINUES 0x02 /* the value's upper half is in the next register */
#define KT_TYPE_INDIRECT 0x04 /* the register points to a copy of the structure */
/* The flags below apply only to results. */
#define KT_TYPE_ERRNO 0x08 /* a small negative value is always an error, even -1 */
#define KT_TYPE_QUANTITY 0x10 /* a small negative value is often not an error */
#define KT_TYPE_UNSURE 0x20 /* the result may be optimized out, leaving garbage */

struct kt_type {
	char name[24]; /* the argument's name */
	__u32 enumeration; /* matches kt_enumerator.enumeration; 0 if the type is not an enum */
	__u8 kind;
	__u8 size;
	__u8 flags;
	__u8 position; /* for an unrecorded argument: how many registers the earlier ones use */
};
KT_ASSERT_SIZE(kt_type, 32);

#define KT_PROTOTYPE_MORE 0x01 /* registers past @nr_args may hold arguments too */
#define KT_PROTOTYPE_SYSCALL 0x02 /* the arguments are the system call's, not its wrapper's */
/* The flags below give the reason for KT_PROTOTYPE_MORE. With none, the function is variadic. */
#define KT_PROTOTYPE_NO_BTF 0x04 /* the function's object has no BTF */
#define KT_PROTOTYPE_UNLISTED 0x08 /* the BTF, or the table of system calls, lacks the function */
#define KT_PROTOTYPE_SHARED_NAME 0x10 /* several functions have this name */
#define KT_PROTOTYPE_CLONE 0x20 /* a copy made by the compiler, such as NAME.isra.0 */
#define KT_PROTOTYPE_UNPLACED 0x40 /* BTF does not tell which registers an argument takes */

#define KT_MAX_UNRECORDED 8

struct kt_prototype {
	__u64 addr;
	__u64 load_time; /* the load time of the function's kt_object */
	__u32 nr_args; /* how many registers the arguments use */
	__u32 flags;
	struct kt_type result;
	struct kt_type args[KT_MAX_ARGS]; /* one for each register */
	/* The arguments that are not in general registers. The count may exceed the array. */
	__u32 nr_unrecorded;
	__u32 reserved;
	struct kt_type unrecorded[KT_MAX_UNRECORDED];
};
KT_ASSERT_SIZE(kt_prototype, 576);

static inline int kt_prototype_compare(const void *left, const void *right)
{
	const struct kt_prototype *a = left, *b = right;

	if (a->addr != b->addr)
		return KT_COMPARE(a->addr, b->addr);
	return KT_COMPARE(a->load_time, b->load_time);
}

#endif
