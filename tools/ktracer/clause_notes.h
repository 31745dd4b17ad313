/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling the user how well a clause fits the functions and events that it covers. */
#ifndef KT_CLAUSE_NOTES_H
#define KT_CLAUSE_NOTES_H

#include "base/text.h"
#include "selection.h"

enum { FUNCTIONS, EVENTS, SITE_KINDS };

/* For one clause: how many sites it covers, can be compiled for, and has each kind of warning for. */
struct kt_clause_stats {
	u32 covered[SITE_KINDS];
	u32 compiled[SITE_KINDS];
	u32 untyped;
	u32 unsure;
	u32 never_negative;
	bool has_path;
	bool has_star;
	bool fetches_address;
	struct kt_text failure; /* why it could not be compiled for some site */
	bool failure_has_base;
};

/* Fails if @clause can have no effect on @list. Prints a note if it has only some, or a doubtful one. */
int kt_check_clause(const struct kt_clause *clause, const struct kt_clause_stats *stats,
		    const struct kt_function_list *list, const struct kt_selection *selection);

#endif
