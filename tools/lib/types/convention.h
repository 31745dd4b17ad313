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
	bool misaligned; /* some member is misaligned, as in a packed structure */
};

/*
 * The state of assigning one function's arguments to registers, from left to right. Set @arch and
 * @prototype, and zero the rest.
 */
struct kt_convention {
	u32 arch;
	struct kt_prototype *prototype;
	u32 vector_registers; /* how many are used so far */
};

/* Adjusts a result's type to the way in which it is returned. */
void kt_convention_result(u32 arch, const struct kt_layout *layout, struct kt_type *result);
/* Call this before the first argument, once the prototype's result is set. */
void kt_convention_begin(struct kt_convention *call);
/* Adds an argument. Returns false if its location is unknown, and so that of all later ones. */
bool kt_convention_add(struct kt_convention *call, const struct kt_layout *layout,
		       struct kt_type type);

#endif
