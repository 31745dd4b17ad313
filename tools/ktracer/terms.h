/* SPDX-License-Identifier: GPL-2.0-only */
/* Compiling the clauses into each listed function's flags and terms. */
#ifndef KT_TERMS_H
#define KT_TERMS_H

#include "selection.h"

/*
 * Applies @clauses to @list, which kt_selection_export() has made from @selection. @max_returns is
 * the number of functions whose returns the module can hook.
 */
int kt_compile_clauses(struct kt_function_list *list, struct kt_selection *selection,
		       const struct kt_clauses *clauses, u32 max_returns);
/* Whether @clause is --returns='MODULE:*', which also applies when the module loads later. */
bool kt_clause_covers_module(const struct kt_clause *clause, const struct kt_pattern *pattern);

#endif
