// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "report/named_values.h"
#include "report/where.h"
#include "types/relation.h"

#define MAX_CONDITIONS 64

enum kt_test_result { KT_FAILS, KT_UNDECIDED, KT_HOLDS };

struct kt_row_test {
	const struct kt_comparison *comparison;
	struct kt_value_name name;
	bool applied; /* to some row */
	char *failure; /* why the comparison could not be applied to some row, or NULL */
	/* The term for the type that was tested last. */
	struct kt_type type;
	struct kt_term term;
	bool has_type;
	bool has_term;
};

struct kt_row_condition {
	char text[KT_MAX_EXPRESSION + 1];
	char glob[KT_MAX_EXPRESSION + 1];
	struct kt_comparisons comparisons;
	struct kt_row_test tests[KT_MAX_TERMS_EACH];
	bool met_function; /* some row has matched @glob */
};

/* After "FUNC:" a name is that of an argument or a field, unless it has a column's exact spelling. */
static const struct kt_column *kt_column_of(const struct kt_expression *operand, bool has_glob)
{
	const struct kt_column *column = kt_column_named(operand);

	return column && has_glob && strcmp(column->name, operand->text) != 0 ? NULL : column;
}

static u64 kt_column_time_unit(const struct kt_expression *operand, bool has_glob)
{
	const struct kt_column *column = kt_column_of(operand, has_glob);

	if (!column)
		return 0;
	if (column->kind == KT_KIND_MICRO || column == &kt_record_columns[KT_COL_SPAN_USEC])
		return 1000;
	return column->kind == KT_KIND_SECONDS ? NSEC_PER_SEC : 0;
}

static void kt_row_test_init(struct kt_row_test *test, const struct kt_comparison *comparison,
			     bool has_glob)
{
	test->comparison = comparison;
	kt_value_name_init(&test->name, &comparison->operand,
			   kt_column_of(&comparison->operand, has_glob));
}

bool kt_where_uses(const struct kt_where *where, enum kt_timer timer)
{
	kt_vec_for_each(condition, &where->conditions) {
		if (kt_comparisons_use(&(*condition)->comparisons, timer))
			return true;
	}
	return false;
}

bool kt_where_tests_returns(const struct kt_where *where)
{
	kt_vec_for_each(condition, &where->conditions) {
		for (u32 i = 0; i < (*condition)->comparisons.count; i++) {
			u8 field = (*condition)->tests[i].name.field;

			if (field == KT_TERM_RET || field == KT_TERM_DUR)
				return true;
		}
	}
	return false;
}

int kt_where_add(struct kt_where *where, const char *text)
{
	struct kt_row_condition *condition;
	int err;

	if (strlen(text) > KT_MAX_EXPRESSION || where->conditions.count == MAX_CONDITIONS)
		return kt_fail(EINVAL,
			       "--where takes at most %d bytes, at most %d times; use globs",
			       KT_MAX_EXPRESSION, MAX_CONDITIONS);
	condition = kt_alloc(1, sizeof(*condition));
	stpcpy(condition->text, text);
	for (char *at = condition->text; (at = strpbrk(at, "\r\n"));)
		*at = ' ';
	err = kt_parse_condition(condition->text, condition->glob, &condition->comparisons,
				 kt_column_time_unit);
	if (err) {
		free(condition);
		return kt_fail(-err, "in --where '%s': %s", text, kt_error());
	}
	for (u32 i = 0; i < condition->comparisons.count; i++) {
		kt_row_test_init(&condition->tests[i], &condition->comparisons.items[i],
				 *condition->glob);
		where->needs |= kt_value_name_needs(&condition->tests[i].name);
	}
	if (*condition->glob)
		where->needs |= KT_FIELD(FUNCTION);
	kt_vec_push(&where->conditions, condition);
	return 0;
}

void kt_where_destroy(struct kt_where *where)
{
	kt_vec_for_each(condition, &where->conditions) {
		for (u32 i = 0; i < (*condition)->comparisons.count; i++) {
			kt_value_name_destroy(&(*condition)->tests[i].name);
			free((*condition)->tests[i].failure);
		}
		free(*condition);
	}
	free(where->conditions.items);
	*where = (struct kt_where){};
}

/* @glob is "[MODULE:]NAME", or "event:SUBSYS:NAME". */
static bool kt_row_matches(const struct kt_row *row, const char *glob)
{
	const struct kt_place *place = kt_row_function(row);

	if (!place)
		return false;
	if (kt_is_event(row->record))
		return kt_accept(&glob, KT_EVENT_PREFIX) && !fnmatch(glob, place->name, 0);
	return kt_glob_covers_in(glob, place->object ? place->object->name : NULL, place->name);
}

static enum kt_test_result kt_refuse(struct kt_row_test *test, const char *what_it_is)
{
	if (!test->failure)
		test->failure = kt_format("%s is %s", test->comparison->operand.text, what_it_is);
	return KT_UNDECIDED;
}

/* @text is only the beginning of a string, so it decides only if no end could change the result. */
static enum kt_test_result kt_match_cut(const char *wanted, bool is_glob, const char *text)
{
	size_t length = strlen(wanted), fixed = is_glob ? strcspn(wanted, "*?[\\") : length;

	if (is_glob && length && wanted[length - 1] == '*' && !fnmatch(wanted, text, 0))
		return KT_HOLDS;
	if (fixed == length && length <= strlen(text))
		return KT_FAILS;
	return strncmp(wanted, text, KT_MIN(fixed, strlen(text))) ? KT_FAILS : KT_UNDECIDED;
}

static enum kt_test_result kt_test_text(struct kt_row_test *test,
					const struct kt_named_value *value)
{
	const struct kt_comparison *comparison = test->comparison;
	const char *wanted = comparison->is_text ? comparison->text : comparison->value_name;
	bool negated = comparison->op == (KT_OP_BELOW | KT_OP_ABOVE);
	KT_AUTO_FREE char *text = NULL;
	enum kt_test_result result;

	if ((!comparison->is_text && !*wanted) || (!negated && comparison->op != KT_OP_EQUAL))
		return kt_refuse(test,
				 "a text; test it with ==, != or ~, and a text in double quotes");
	test->applied = true;
	text = kt_copy(value->text, value->length);
	if (value->is_cut)
		result = kt_match_cut(wanted, comparison->is_glob, text);
	else if (comparison->is_glob)
		result = fnmatch(wanted, text, 0) ? KT_FAILS : KT_HOLDS;
	else
		result = strcmp(wanted, text) ? KT_FAILS : KT_HOLDS;
	if (!negated || result == KT_UNDECIDED)
		return result;
	return result == KT_HOLDS ? KT_FAILS : KT_HOLDS;
}

static void kt_make_row_term(struct kt_row_test *test, const struct kt_named_value *value,
			     const struct kt_row *row)
{
	const struct kt_capture *capture = row->capture;
	const struct kt_value_description *description = value->fetched.description;
	struct kt_term_warnings warnings = {};
	struct kt_capture own_types = { .system.arch = capture->system.arch };

	/* A fetched value brings its own enumerators, and so does an event's field. */
	if (description) {
		own_types.enumerators.items = (struct kt_enumerator *)description->enumerators;
		own_types.enumerators.count = description->nr_enumerators;
		capture = &own_types;
	} else if (kt_is_event(row->record)) {
		own_types.enumerators.items = test->name.symbols.items;
		own_types.enumerators.count = test->name.symbols.count;
		capture = &own_types;
	}
	test->type = value->type;
	test->has_type = true;
	test->term = (struct kt_term){};
	test->has_term = value->type.size && !kt_complete_term(capture, test->comparison,
							       value->type, &test->term, &warnings);
	if (!test->has_term && !test->failure)
		test->failure = kt_format("%s", kt_error());
}

static enum kt_test_result kt_test_number(struct kt_row_test *test,
					  const struct kt_named_value *value,
					  const struct kt_row *row)
{
	if (test->comparison->is_text)
		return kt_refuse(test, "a number; to test a string, record it with --fetch");
	if (!test->has_type || memcmp(&test->type, &value->type, sizeof(test->type)) != 0)
		kt_make_row_term(test, value, row);
	if (!test->has_term)
		return KT_UNDECIDED;
	test->applied = true;
	return kt_term_holds(&test->term, value->bits) ? KT_HOLDS : KT_FAILS;
}

/* A call without a return has only bounds. They decide a test if both do, and neither is a guess. */
static enum kt_test_result kt_test_bounds(const struct kt_row_test *test,
					  const struct kt_node *node)
{
	u64 least = node->flags & KT_NODE_MIN_GUESSED ? 0 : node->min_ns;
	u64 most = node->flags & KT_NODE_MAX_GUESSED ? KT_NEVER : kt_node_max_ns(node);
	u64 limit = test->comparison->value;
	bool holds = kt_term_holds(&test->term, least);

	if (test->comparison->op == KT_OP_SHARES_BITS || holds != kt_term_holds(&test->term, most))
		return KT_UNDECIDED;
	if (limit > least && limit < most)
		return KT_UNDECIDED;
	return holds ? KT_HOLDS : KT_FAILS;
}

static enum kt_test_result kt_test_span(struct kt_row_test *test, struct kt_row *row,
					const struct kt_named_value *value)
{
	enum kt_test_result result = kt_test_number(test, value, row);
	const struct kt_node node = kt_row_node(row);

	return node.flags & KT_NODE_EXACT ? result : kt_test_bounds(test, &node);
}

static enum kt_test_result kt_test_row(struct kt_row_test *test, struct kt_row *row)
{
	struct kt_named_value value;

	if (!kt_find_value(&test->name, row, test->comparison->is_text, &value))
		return KT_FAILS;
	if (value.form == KT_FORM_TEXT)
		return kt_test_text(test, &value);
	if (test->name.column == &kt_record_columns[KT_COL_SPAN_USEC])
		return kt_test_span(test, row, &value);
	if (value.form == KT_FORM_NUMBER)
		return kt_test_number(test, &value, row);
	test->applied = true;
	return KT_UNDECIDED;
}

/* A test runs on every row until it has been applied once, so that kt_where_check() can judge it. */
static enum kt_test_result kt_test_condition(struct kt_row_condition *condition, struct kt_row *row)
{
	enum kt_test_result result = KT_HOLDS;

	if (*condition->glob && !kt_row_matches(row, condition->glob))
		return KT_FAILS;
	condition->met_function = true;
	for (u32 i = 0; i < condition->comparisons.count; i++) {
		enum kt_test_result own;

		if (result == KT_FAILS && condition->tests[i].applied)
			continue;
		own = kt_test_row(&condition->tests[i], row);
		result = KT_MIN(result, own);
	}
	return result;
}

bool kt_where_passes(struct kt_where *where, struct kt_row *row)
{
	enum kt_test_result result = where->conditions.count ? KT_FAILS : KT_HOLDS;

	kt_vec_for_each(condition, &where->conditions) {
		enum kt_test_result own = kt_test_condition(*condition, row);

		result = KT_MAX(result, own);
	}
	if (result == KT_UNDECIDED)
		where->undecided++;
	return result == KT_HOLDS;
}

static int kt_check_condition(const struct kt_row_condition *condition,
			      const struct kt_capture *capture)
{
	for (u32 i = 0; condition->met_function && i < condition->comparisons.count; i++) {
		const struct kt_row_test *test = &condition->tests[i];

		if (test->applied)
			continue;
		if (test->failure)
			return kt_fail(EINVAL, "%s", test->failure);
		return kt_fail_unknown_name(&test->name, capture);
	}
	return 0;
}

int kt_where_find_mistake(const struct kt_where *where, const struct kt_capture *capture)
{
	kt_vec_for_each(condition, &where->conditions) {
		if (kt_check_condition(*condition, capture))
			return kt_fail(EINVAL, "in --where '%s': %s", (*condition)->text,
				       kt_error());
	}
	return 0;
}

int kt_where_check(const struct kt_where *where, const struct kt_capture *capture)
{
	kt_vec_for_each(condition, &where->conditions) {
		if (!(*condition)->met_function && *(*condition)->glob)
			kt_info("--where: the trace has no call that matches '%s'; an event is written event:SUBSYS:NAME",
				(*condition)->glob);
		for (u32 i = 0; i < (*condition)->comparisons.count; i++) {
			const struct kt_value_name *name = &(*condition)->tests[i].name;

			if (name->column)
				kt_warn_of_hidden_name(name->compact, capture);
		}
	}
	if (kt_where_find_mistake(where, capture))
		return -EINVAL;
	if (where->undecided)
		kt_warn("--where left out %llu row%s whose value was cut, unread, of another type, or known only by its bounds",
			where->undecided, kt_plural(where->undecided));
	return 0;
}
