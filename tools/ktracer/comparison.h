/* SPDX-License-Identifier: GPL-2.0-only */
/* From one comparison of a condition, and a function's prototype, to the term that tests it. */
#ifndef KT_COMPARISON_H
#define KT_COMPARISON_H

#include "capture/capture.h"
#include "condition.h"

/* Why a term may not do what the user expects. */
struct kt_term_doubts {
	bool untyped;
	bool unsure; /* the result of a clone */
	bool never_negative;
};

/*
 * Completes a term that has its condition and flags, and adds to the doubts. types has the system
 * and the enumerators. Fails with the reason if the function cannot be tested in this way.
 */
int kt_make_term(const struct kt_capture *types, const struct kt_comparison *comparison,
		 const struct kt_prototype *prototype, struct kt_term *term,
		 struct kt_term_doubts *doubts);

#endif
