/* SPDX-License-Identifier: GPL-2.0-only */
/* Calling conventions: the registers that the x86-64 SysV ABI and AAPCS64 give to each value. */
#ifndef KT_CONVENTION_H
#define KT_CONVENTION_H

#include "symbols/prototype.h"

/* Neither convention looks at the members of a larger value. */
#define KT_MAX_LAYOUT 64

/* What a convention needs to know of a type. The masks have a bit for each byte of the value. */
struct kt_layout {
	u32 size;
	u64 integer_bytes; /* pointers too */
	u64 float_bytes;
	u32 float_sizes; /* the sizes of its floating-point members, ORed together */
	bool has_int128;
	bool misaligned; /* a member is, in a packed structure */
};

/* The state of one call, whose arguments are added from left to right. All zero but for two. */
struct kt_convention {
	u32 arch;
	struct kt_prototype *prototype;
	u32 vector_registers; /* those taken so far */
};

/* Adjusts a result's type to the way in which it is returned. */
void kt_convention_result(u32 arch, const struct kt_layout *layout, struct kt_type *result);
/* Starts the arguments. The prototype must have its result. */
void kt_convention_begin(struct kt_convention *call);
/* Returns false if the place of this argument is not known, nor therefore that of later ones. */
bool kt_convention_add(struct kt_convention *call, const struct kt_layout *layout,
		       struct kt_type type);

#endif
