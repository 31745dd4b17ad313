/* SPDX-License-Identifier: GPL-2.0-only */
/* Collecting the fetches and terms of one function or event, and storing them in a list. */
#ifndef KT_PROGRAM_H
#define KT_PROGRAM_H

#include "comparison.h"
#include "selection.h"
#include "values.h"

/* What the programs of one list share. Set @list and @earlier, and zero the maps. */
struct kt_program_store {
	struct kt_function_list *list;
	const struct kt_descriptions *earlier; /* those that the module has now */
	struct kt_map programs; /* from a hash of a program's content to its KT_FUNC_PROGRAM bits */
	struct kt_map texts; /* from a hash of a text to its offset in the list's strings, plus 1 */
};

/* A program that is being built. Set @store and @site, and zero the rest. */
struct kt_draft {
	struct kt_program_store *store;
	const struct kt_trace_point *site;
	u32 nr_fetches;
	u32 nr_terms;
	u32 late; /* a bit for each fetch that is late, as in struct kt_program */
	struct kt_fetch fetches[KT_MAX_FETCHES_EACH];
	struct kt_term terms[KT_MAX_CONDITIONS * KT_MAX_TERMS_EACH];
};

void kt_program_store_destroy(struct kt_program_store *store);
/* Adds a text to the list's strings, and returns its offset. */
u32 kt_store_text(struct kt_program_store *store, const char *text);

/*
 * The next two functions change nothing if they fail. They then set *@has_base if the site has what
 * the expression begins with, which makes their message the more telling one.
 * kt_draft_add_fetch() sets *@is_address if it records a system call's argument that may be a pointer.
 */
int kt_draft_add_fetch(struct kt_draft *draft, const struct kt_expression *expression,
		       bool *is_address, bool *has_base);
/* @blank has the condition's number and flags. */
int kt_draft_add_condition(struct kt_draft *draft, const struct kt_clause *clause,
			   struct kt_term blank, struct kt_term_warnings *warnings, bool *has_base);
/* Adds a condition that never holds. */
void kt_draft_add_never(struct kt_draft *draft, struct kt_term blank);
/* Adds the values of --fetch auto, as far as there is space. */
void kt_draft_add_names(struct kt_draft *draft);

/* Stores the program, or reuses an equal one. Returns the flags that the function gets for it. */
u32 kt_draft_store(struct kt_draft *draft);

#endif
