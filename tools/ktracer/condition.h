/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Parsing --returns, --when, --stop-when and --snapshot-when. Each use of one of these options is a
 * clause. Each clause but that of --returns is a condition: comparisons that are joined by &&.
 */
#ifndef KT_CONDITION_H
#define KT_CONDITION_H

#include "capture/format.h"
#include "base/base.h"

#define KT_MAX_CLAUSES 32
#define KT_MAX_EXPRESSION 255
/* A field that is given by name, and is resolved separately for each function. */
#define KT_TERM_BY_NAME KT_TERM_OPERANDS

enum kt_clause_kind {
	KT_CLAUSE_RETURNS,
	KT_WATCH_WHEN,
	KT_CLAUSE_STOP_WHEN,
	KT_CLAUSE_SNAPSHOT_WHEN,
	KT_CLAUSE_KINDS,
};

struct kt_comparison {
	char field_name[KT_NAME_LEN];
	char value_name[KT_NAME_LEN]; /* empty unless the value is an enumerator */
	struct kt_type cast;
	u64 value;
	u8 field;
	u8 op;
	bool negative;
	bool bits; /* the value was typed in hex or octal */
};

struct kt_clause {
	enum kt_clause_kind kind;
	char text[KT_MAX_EXPRESSION + 1];
	char glob[KT_MAX_EXPRESSION + 1]; /* empty for all listed functions */
	struct kt_comparison comparisons[KT_MAX_TERMS_EACH];
	u32 nr_comparisons;
	bool inherited; /* from an earlier command */
};

struct kt_clauses {
	KT_VEC(struct kt_clause) all;
	u32 kinds; /* a bit for each kind that was given, even if only as "none" */
};

/* Returns the name of the option, such as "--when". */
const char *kt_clause_option(enum kt_clause_kind kind);
/* Parses and appends a clause. The text "none" instead removes all clauses of @kind. */
int kt_clauses_add(struct kt_clauses *clauses, enum kt_clause_kind kind, const char *text);
/* Adds the clauses in @earlier, except for the kinds that @clauses already has a bit for. */
int kt_clauses_inherit(struct kt_clauses *clauses, const struct kt_watch_text *earlier);
/* Formats the clauses, one on each line, for the module to store. */
int kt_clauses_write(const struct kt_clauses *clauses, struct kt_watch_text *text);

#endif
