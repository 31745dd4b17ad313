/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning a comparison with a typed number into the range that kt_term_holds() tests. */
#ifndef KT_TYPES_RELATION_H
#define KT_TYPES_RELATION_H

#include "capture/capture.h"
#include "types/condition.h"

/* Which values of an operand are negative. */
enum kt_sign {
	KT_SIGN_NONE,
	KT_SIGN_TOP_BIT,
	KT_SIGN_ERROR_POINTER,
};

struct kt_relation {
	u8 op; /* KT_OP_ flags */
	u8 size; /* of the operand: 1, 2, 4 or 8 */
	enum kt_sign sign;
	bool is_big_endian; /* the operand is, but @value is not */
	bool is_negative; /* @value is negative, and sign-extended */
	u64 value;
};

/*
 * Sets the range of @term, and adds the flags that go with it. The term then compares
 * mathematically, so that -1 is below 0, and both are below any large unsigned value.
 */
void kt_term_set_relation(struct kt_term *term, const struct kt_relation *relation);

/* Reasons why a term may not do what the user expects. */
struct kt_term_warnings {
	bool untyped; /* the field's type is unknown, so its width is a guess */
	bool unsure; /* the term tests a clone's result, which the compiler may have removed */
	bool never_negative; /* the term tests whether an unsigned value is below 0 */
	bool has_path; /* the term compares the last component of a path with a text that has a slash */
	bool has_star; /* the term compares a string for equality with a text that looks like a glob */
};

/*
 * Sets the range of @term for a comparison with an operand of @type, and sets any @warnings that apply.
 * @types supplies the enumerators and the architecture.
 */
int kt_complete_term(const struct kt_capture *types, const struct kt_comparison *comparison,
		     struct kt_type type, struct kt_term *term, struct kt_term_warnings *warnings);

#endif
