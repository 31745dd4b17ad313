/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a value of a row by its name: a column, an argument, a fetched value or an event's field. */
#ifndef KT_REPORT_NAMED_VALUES_H
#define KT_REPORT_NAMED_VALUES_H

#include "report/data_columns.h"
#include "types/condition.h"

struct kt_value_name {
	char compact[KT_MAX_EXPRESSION + 1]; /* the expression without its blanks */
	char heading[KT_MAX_DEFAULT_WIDTH + 1];
	char base[KT_NAME_LEN]; /* empty if the expression is more than a name and a cast */
	struct kt_type cast; /* before @base; its size is 0 if there is none */
	u8 field; /* see kt_field_of_name() */
	const struct kt_column *column; /* or NULL */
	bool found; /* some row has had the value */
	/* For each event that has been seen: the index in @fields, plus 2; or 1 if it has no such field. */
	struct kt_map by_event;
	kt_event_fields fields;
	kt_event_symbols symbols; /* of all @fields; a field with symbols has its own enumeration */
};

enum kt_value_form { KT_FORM_NUMBER, KT_FORM_TEXT, KT_FORM_UNREAD };

struct kt_named_value {
	enum kt_value_form form;
	struct kt_type type; /* @type and @bits are those of a number */
	u64 bits;
	const char *text; /* not escaped, and not terminated */
	u32 length;
	bool is_cut; /* the text is only the beginning of the string */
	struct kt_fetched_value fetched; /* if the value is a fetched one */
	char scratch[KT_MAX_LONG_TEXT];
};

/* The column that @expression names, or NULL. A name in parentheses is never that of a column. */
const struct kt_column *kt_column_named(const struct kt_expression *expression);
/* Unless @may_be_column, a column's name stands for the argument or field of that name. */
void kt_value_name_init(struct kt_value_name *name, const struct kt_expression *expression,
			bool may_be_column);
void kt_value_name_destroy(struct kt_value_name *name);
/* What the rows need for the value, as in struct kt_column. */
u32 kt_value_name_needs(const struct kt_value_name *name);

/*
 * Returns false if the row has no such value. With @prefers_text, an argument gives way to the string
 * that the column Args shows in its place.
 */
bool kt_find_value(struct kt_value_name *name, struct kt_row *row, bool prefers_text,
		   struct kt_named_value *value);
/* A column that shows the value. It refers to @name, and a row must have that as groupings[@index]. */
struct kt_column kt_named_column(const struct kt_value_name *name, u32 index);
/* Warns if @typed is taken for a column, although it is spelled as some argument or field is. */
void kt_warn_of_hidden_name(const char *typed, const struct kt_capture *capture);
/* Sets the error message for a name that no row has had, and returns -EINVAL. */
int kt_fail_unknown_name(const struct kt_value_name *name, const struct kt_capture *capture);

#endif
