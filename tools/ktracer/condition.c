// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <strings.h>

#include "condition.h"
#include "types/value.h"

#define BLANKS " \t"
#define EXAMPLE "as in 'vfs_read:ret<0 && dur>5ms'"

const char *kt_clause_option(enum kt_clause_kind kind)
{
	static const char *const options[] = { "--returns", "--when", "--stop-when",
					       "--snapshot-when" };

	return options[kind];
}

/* Skips blanks. If @word comes next, skips that too and returns true. */
static bool kt_accept(const char **at, const char *word)
{
	*at += strspn(*at, BLANKS);
	if (strncmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

static bool kt_accept_name(const char **at, char name[KT_NAME_LEN])
{
	size_t length = 0;

	*at += strspn(*at, BLANKS);
	while (!isdigit((u8) * *at) && (isalnum((u8)(*at)[length]) || (*at)[length] == '_'))
		length++;
	snprintf(name, KT_NAME_LEN, "%.*s", (int)length, *at);
	*at += length;
	return length;
}

static int kt_parse_cast(struct kt_type *cast, const char **at)
{
	static const struct {
		const char *unsigned_name, *signed_name;
		u8 size;
	} types[] = {
		{ "u8", "s8", 1 },   { "u16", "s16", 2 },      { "u32", "s32", 4 },
		{ "u64", "s64", 8 }, { "unsigned", "int", 4 }, { "ulong", "long", 8 },
	};
	char name[KT_NAME_LEN];

	if (!kt_accept(at, "("))
		return 0;
	kt_accept_name(at, name);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		bool is_signed = !strcmp(name, types[i].signed_name);

		if ((is_signed || !strcmp(name, types[i].unsigned_name)) && kt_accept(at, ")")) {
			cast->kind = is_signed ? KT_TYPE_SIGNED : KT_TYPE_UNSIGNED;
			cast->size = types[i].size;
			return 0;
		}
	}
	return kt_fail(
		EINVAL,
		"parentheses hold only a type: int, unsigned, long, ulong, or s8 and u8 to s64 and u64");
}

static int kt_parse_field(struct kt_comparison *comparison, const char **at)
{
	const char *name = comparison->field_name;

	if (!kt_accept_name(at, comparison->field_name))
		return kt_fail(
			EINVAL,
			"a test begins with arg0 to arg7, an argument's name, ret or dur, " EXAMPLE);
	comparison->field = KT_TERM_BY_NAME;
	if (!strcasecmp(name, "ret") || !strcasecmp(name, "retval"))
		comparison->field = KT_TERM_RET;
	else if (!strcasecmp(name, "dur"))
		comparison->field = KT_TERM_DUR;
	else if (!strncasecmp(name, "arg", 3) && name[3] >= '0' && name[3] < '0' + KT_MAX_ARGS &&
		 !name[4])
		comparison->field = name[3] - '0';
	return 0;
}

static int kt_parse_operator(struct kt_comparison *comparison, const char **at)
{
	static const struct {
		const char *text;
		u8 op;
	} operators[] = {
		{ "&&", 0 }, /* so that it is not mistaken for & */
		{ "==", KT_OP_EQUAL },
		{ "!=", KT_OP_BELOW | KT_OP_ABOVE },
		{ "<=", KT_OP_BELOW | KT_OP_EQUAL },
		{ ">=", KT_OP_ABOVE | KT_OP_EQUAL },
		{ "=", KT_OP_EQUAL },
		{ "<", KT_OP_BELOW },
		{ ">", KT_OP_ABOVE },
		{ "&", KT_OP_SHARES_BITS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (kt_accept(at, operators[i].text)) {
			comparison->op = operators[i].op;
			break;
		}
	}
	if (comparison->op)
		return 0;
	if (kt_accept(at, "->") || kt_accept(at, ".") || kt_accept(at, "["))
		return kt_fail(
			EINVAL,
			"only an argument itself can be tested, not what it points to; trace a function that is passed the value");
	return kt_fail(
		EINVAL,
		"'%s' needs one of == != < <= > >= & and a value; put it all in quotes, or the shell treats < and > as redirections",
		comparison->field_name);
}

static int kt_parse_duration(struct kt_comparison *comparison, const char **at)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },	  { "us", 1e3 }, { "\u00b5s", 1e3 },
		      { "\u03bcs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
	const char *start = *at;
	double amount = strtod(start, (char **)at);
	bool number = *at != start;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (number && amount >= 0 && amount * units[i].ns < 1e18 &&
		    kt_accept(at, units[i].name)) {
			comparison->value = (u64)(amount * units[i].ns + 0.5);
			return 0;
		}
	}
	return kt_fail(EINVAL, "dur takes a time with ns, us, ms or s, such as 1.5ms");
}

/* Returns 0 if @name is not the name of an error. */
static int kt_errno_by_name(const char *name)
{
	/* kt_errno_name() does not return these three aliases. */
	if (!strcmp(name, "EWOULDBLOCK"))
		return EAGAIN;
	if (!strcmp(name, "EDEADLOCK"))
		return EDEADLK;
	if (!strcmp(name, "ENOTSUP"))
		return EOPNOTSUPP;
	for (int error = 1; *name && error <= KT_MAX_ERRNO; error++) {
		if (!strcmp(name, kt_errno_name(error) ?: ""))
			return error;
	}
	return 0;
}

static int kt_parse_value(struct kt_comparison *comparison, const char **at)
{
	char *name = comparison->value_name;
	int error;

	comparison->negative = kt_accept(at, "-");
	if (isdigit((u8) * *at)) {
		comparison->bits = **at == '0';
		errno = 0;
		comparison->value = strtoull(*at, (char **)at, 0);
		if (errno || (comparison->negative && comparison->value > BIT(63)))
			return kt_fail(EINVAL, "a value has more than 64 bits; give a smaller one");
	} else if (!kt_accept_name(at, name)) {
		return kt_fail(EINVAL,
			       "a value is a number, an error such as -ENOENT, or an enum's name");
	}

	error = kt_errno_by_name(name);
	if (error) {
		if (comparison->field == KT_TERM_RET && !comparison->negative)
			return kt_fail(EINVAL, "the kernel returns errors negated; write -%s",
				       kt_errno_name(error));
		comparison->value = error;
		*name = 0;
	}
	if (!strcmp(name, "true") || !strcmp(name, "false") || !strcmp(name, "NULL")) {
		comparison->value = strcmp(name, "true") == 0 ? 1 : 0;
		*name = 0;
	}
	if (*name && comparison->negative)
		return kt_fail(EINVAL, "%s is not the name of an error; see errno(3)", name);
	if (!comparison->value)
		comparison->negative = false;
	if (comparison->negative)
		comparison->value = -comparison->value;
	return 0;
}

/* Parses an optional "FUNC:". The first comparison sets the glob; later ones may only repeat it. */
static int kt_parse_glob(struct kt_clause *clause, const char **at)
{
	const char *start = *at + strspn(*at, BLANKS),
		   *end = strstr(start, "&&") ?: strchr(start, 0);
	const char *colon = memrchr(start, ':', end - start);
	char glob[sizeof(clause->glob)];

	if (!colon)
		return 0;
	*at = colon + 1;
	snprintf(glob, sizeof(glob), "%.*s",
		 (int)KT_MIN(strcspn(start, BLANKS), (size_t)(colon - start)), start);
	if (start + strlen(glob) + strspn(start + strlen(glob), BLANKS) != colon)
		return kt_fail(
			EINVAL,
			"one name or glob goes before the colon; give the option once for each");
	if (!clause->nr_comparisons && *glob)
		stpcpy(clause->glob, glob);
	else if (!*glob || strcmp(glob, clause->glob) != 0)
		return kt_fail(EINVAL,
			       "a condition tests one call; name its functions once, at the start");
	return 0;
}

static int kt_parse_comparison(struct kt_comparison *comparison, const char **at)
{
	int err = kt_parse_cast(&comparison->cast, at);

	if (!err)
		err = kt_parse_field(comparison, at);
	if (!err)
		err = kt_parse_operator(comparison, at);
	if (err)
		return err;
	if (comparison->field == KT_TERM_DUR)
		return kt_parse_duration(comparison, at);
	return kt_parse_value(comparison, at);
}

static int kt_parse_condition(struct kt_clause *clause)
{
	const char *at = clause->text;

	do {
		struct kt_comparison *comparison = &clause->comparisons[clause->nr_comparisons];
		int err;

		if (clause->nr_comparisons == KT_MAX_TERMS_EACH)
			return kt_fail(EINVAL, "&& joins at most %d tests; leave some out",
				       KT_MAX_TERMS_EACH);
		err = kt_parse_glob(clause, &at);
		if (!err)
			err = kt_parse_comparison(comparison, &at);
		if (err)
			return err;
		clause->nr_comparisons++;
	} while (kt_accept(&at, "&&"));

	if (*at == '|')
		return kt_fail(EINVAL, "there is no ||; give the option once for each case");
	if (*at)
		return kt_fail(EINVAL, "'%s' makes no sense there; join tests with &&, " EXAMPLE,
			       at);
	return 0;
}

static void kt_clauses_remove(struct kt_clauses *clauses, enum kt_clause_kind kind)
{
	size_t kept = 0;

	kt_vec_for_each(clause, &clauses->all) {
		if (clause->kind != kind)
			clauses->all.items[kept++] = *clause;
	}
	clauses->all.count = kept;
}

int kt_clauses_add(struct kt_clauses *clauses, enum kt_clause_kind kind, const char *text)
{
	struct kt_clause clause = { .kind = kind };
	size_t length = 0, conditions = kind == KT_CLAUSE_RETURNS ? 0 : 1;
	int err = 0;

	clauses->kinds |= BIT(kind);
	if (strlen(text) > KT_MAX_EXPRESSION)
		return kt_fail(EINVAL, "%s takes at most %d bytes; shorten it",
			       kt_clause_option(kind), KT_MAX_EXPRESSION);
	for (text += strspn(text, BLANKS "\r\n\v\f"); *text; text++)
		clause.text[length++] = (char)(isspace((u8)*text) ? ' ' : *text);
	while (length && clause.text[length - 1] == ' ')
		clause.text[--length] = 0;
	if (!strcmp(clause.text, "none")) {
		kt_clauses_remove(clauses, kind);
		return 0;
	}

	if (kind == KT_CLAUSE_RETURNS)
		stpcpy(clause.glob, clause.text);
	else
		err = kt_parse_condition(&clause);
	if (err)
		return kt_fail(-err, "in %s '%s': %s", kt_clause_option(kind), clause.text,
			       kt_error());
	kt_vec_for_each(other, &clauses->all) {
		if (other->kind != KT_CLAUSE_RETURNS)
			conditions++;
	}
	if (conditions > KT_MAX_CONDITIONS || clauses->all.count == KT_MAX_CLAUSES)
		return kt_fail(
			EINVAL,
			"there can be %d conditions, and %d options with those of --returns; use globs",
			KT_MAX_CONDITIONS, KT_MAX_CLAUSES);
	kt_vec_push(&clauses->all, clause);
	return 0;
}

int kt_clauses_inherit(struct kt_clauses *clauses, const struct kt_watch_text *earlier)
{
	KT_AUTO_FREE char *copy = kt_copy(earlier->lines, sizeof(earlier->lines));
	u32 given = clauses->kinds;
	char *rest = copy, *line;

	while ((line = strtok_r(rest, "\n", &rest))) {
		for (u32 kind = 0; kind < KT_CLAUSE_KINDS; kind++) {
			size_t length = strlen(kt_clause_option(kind)), count = clauses->all.count;
			int err;

			if (given & BIT(kind) || strncmp(line, kt_clause_option(kind), length) != 0)
				continue;
			/* Skip the space or "=" before the value. */
			if (line[length])
				length++;
			err = kt_clauses_add(clauses, kind, line + length);
			if (err)
				return kt_fail(
					-err,
					"%s; an earlier command gave that, and '%s=none' clears it",
					kt_error(), kt_clause_option(kind));
			if (clauses->all.count > count)
				clauses->all.items[count].inherited = true;
		}
	}
	return 0;
}

int kt_clauses_write(const struct kt_clauses *clauses, struct kt_watch_text *text)
{
	size_t used = 0;

	kt_vec_for_each(clause, &clauses->all) {
		const char *separator = " ";

		if (clause->kind == KT_CLAUSE_RETURNS)
			separator = *clause->text ? "=" : "";
		used += snprintf(text->lines + used, sizeof(text->lines) - used, "%s%s%s\n",
				 kt_clause_option(clause->kind), separator, clause->text);
		if (used >= sizeof(text->lines))
			return kt_fail(
				EINVAL,
				"--returns and the conditions exceed %zu bytes in all; use globs",
				sizeof(text->lines));
	}
	return 0;
}
