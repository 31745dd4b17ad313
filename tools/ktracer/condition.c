// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <strings.h>

#include "condition.h"
#include "types/value.h"

#define BLANKS " \t"
#define EXAMPLE "as in 'vfs_read:ret<0 && dur>5ms'"

const char *kt_watch_option(enum kt_watch_kind kind)
{
	static const char *const options[] = { "--returns", "--when", "--stop-when" };

	return options[kind];
}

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
	static const char *const names[] = { "u8",  "s8",  "u16",      "s16", "u32",   "s32",
					     "u64", "s64", "unsigned", "int", "ulong", "long" };
	char name[KT_NAME_LEN];

	if (!kt_accept(at, "("))
		return 0;
	kt_accept_name(at, name);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]) && kt_accept(at, ")")) {
			cast->kind = i % 2 ? KT_TYPE_SIGNED : KT_TYPE_UNSIGNED;
			cast->size = 1 << (i < 8 ? i / 2 : i / 2 - 2);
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
		{ "&&", 0 },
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
		"'%s' needs one of == != < <= > >= & and a value; put it all in quotes, or the shell takes < and > for itself",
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

static int kt_parse_value(struct kt_comparison *comparison, const char **at)
{
	char *name = comparison->value_name;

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

	if (!strcmp(name, "EWOULDBLOCK") || !strcmp(name, "EDEADLOCK") || !strcmp(name, "ENOTSUP"))
		stpcpy(name, kt_errno_name(name[1] == 'W' ? EAGAIN :
					   name[1] == 'D' ? EDEADLK :
							    EOPNOTSUPP));
	for (int error = 1; *name && error <= KT_MAX_ERRNO; error++) {
		if (!strcmp(name, kt_errno_name(error) ?: "")) {
			if (comparison->field == KT_TERM_RET && !comparison->negative)
				return kt_fail(EINVAL,
					       "the kernel returns errors negated; write -%s",
					       name);
			comparison->value = error;
			*name = 0;
		}
	}
	if (!strcmp(name, "true") || !strcmp(name, "false") || !strcmp(name, "NULL")) {
		comparison->value = *name == 't';
		*name = 0;
	}
	if (*name && comparison->negative)
		return kt_fail(EINVAL, "%s is no error's name; see errno(3)", name);
	comparison->negative &= !!comparison->value;
	comparison->value = comparison->negative ? -comparison->value : comparison->value;
	return 0;
}

/* Only the first comparison needs the glob, but the others may repeat it. */
static int kt_parse_glob(struct kt_watch *watch, const char **at)
{
	const char *start = *at + strspn(*at, BLANKS),
		   *end = strstr(start, "&&") ?: strchr(start, 0);
	const char *colon = memrchr(start, ':', end - start);
	char glob[sizeof(watch->glob)];

	if (!colon)
		return 0;
	*at = colon + 1;
	snprintf(glob, sizeof(glob), "%.*s",
		 (int)KT_MIN(strcspn(start, BLANKS), (size_t)(colon - start)), start);
	if (start + strlen(glob) + strspn(start + strlen(glob), BLANKS) != colon)
		return kt_fail(
			EINVAL,
			"one name or glob goes before the colon; give the option once for each");
	if (!watch->nr_comparisons && *glob)
		stpcpy(watch->glob, glob);
	else if (!*glob || strcmp(glob, watch->glob) != 0)
		return kt_fail(EINVAL,
			       "a condition tests one call; name its functions once, at the start");
	return 0;
}

static int kt_parse_condition(struct kt_watch *watch)
{
	const char *at = watch->text;

	do {
		struct kt_comparison *comparison = &watch->comparisons[watch->nr_comparisons];
		int err;

		if (watch->nr_comparisons == KT_MAX_TERMS_EACH)
			return kt_fail(EINVAL, "&& joins at most %d tests; leave some out",
				       KT_MAX_TERMS_EACH);
		err = kt_parse_glob(watch, &at) ?: kt_parse_cast(&comparison->cast, &at);
		err = err ?: kt_parse_field(comparison, &at) ?: kt_parse_operator(comparison, &at);
		if (!err && comparison->field == KT_TERM_DUR)
			err = kt_parse_duration(comparison, &at);
		else if (!err)
			err = kt_parse_value(comparison, &at);
		if (err)
			return err;
		watch->nr_comparisons++;
	} while (kt_accept(&at, "&&"));

	if (*at == '|')
		return kt_fail(EINVAL, "there is no ||; give the option once for each case");
	return *at ? kt_fail(EINVAL, "'%s' makes no sense there; join tests with &&, " EXAMPLE,
			     at) :
		     0;
}

static void kt_watches_remove(struct kt_watches *watches, enum kt_watch_kind kind)
{
	size_t kept = 0;

	kt_vec_for_each(watch, &watches->all) {
		if (watch->kind != kind)
			watches->all.items[kept++] = *watch;
	}
	watches->all.count = kept;
}

int kt_watches_add(struct kt_watches *watches, enum kt_watch_kind kind, const char *text)
{
	struct kt_watch watch = { .kind = kind };
	size_t length = 0, conditions = kind != KT_WATCH_RETURNS;
	int err = 0;

	watches->kinds |= BIT(kind);
	if (strlen(text) > KT_MAX_EXPRESSION)
		return kt_fail(EINVAL, "%s takes at most %d bytes; shorten it",
			       kt_watch_option(kind), KT_MAX_EXPRESSION);
	for (text += strspn(text, BLANKS "\r\n\v\f"); *text; text++)
		watch.text[length++] = (char)(isspace((u8)*text) ? ' ' : *text);
	while (length && watch.text[length - 1] == ' ')
		watch.text[--length] = 0;
	if (!strcmp(watch.text, "none")) {
		kt_watches_remove(watches, kind);
		return 0;
	}

	if (kind == KT_WATCH_RETURNS)
		stpcpy(watch.glob, watch.text);
	else
		err = kt_parse_condition(&watch);
	if (err)
		return kt_fail(-err, "in %s '%s': %s", kt_watch_option(kind), watch.text,
			       kt_error());
	kt_vec_for_each(other, &watches->all)
		conditions += other->kind != KT_WATCH_RETURNS;
	if (conditions > KT_MAX_CONDITIONS || watches->all.count == KT_MAX_WATCHES)
		return kt_fail(
			EINVAL,
			"there can be %d conditions, and %d options with those of --returns; use globs",
			KT_MAX_CONDITIONS, KT_MAX_WATCHES);
	kt_vec_push(&watches->all, watch);
	return 0;
}

int kt_watches_inherit(struct kt_watches *watches, const struct kt_watch_text *earlier)
{
	KT_AUTO_FREE char *copy = kt_copy(earlier->lines, sizeof(earlier->lines));
	u32 given = watches->kinds;
	char *rest = copy, *line;

	while ((line = strtok_r(rest, "\n", &rest))) {
		for (u32 kind = 0; kind < KT_WATCH_KINDS; kind++) {
			size_t length = strlen(kt_watch_option(kind)), count = watches->all.count;
			int err;

			if (given & BIT(kind) || strncmp(line, kt_watch_option(kind), length) != 0)
				continue;
			err = kt_watches_add(watches, kind, line + length + !!line[length]);
			if (err)
				return kt_fail(
					-err,
					"%s; an earlier command gave that, and '%s=none' clears it",
					kt_error(), kt_watch_option(kind));
			if (watches->all.count > count)
				watches->all.items[count].inherited = true;
		}
	}
	return 0;
}

int kt_watches_write(const struct kt_watches *watches, struct kt_watch_text *text)
{
	size_t used = 0;

	kt_vec_for_each(watch, &watches->all) {
		used += snprintf(text->lines + used, sizeof(text->lines) - used, "%s%s%s\n",
				 kt_watch_option(watch->kind),
				 watch->kind != KT_WATCH_RETURNS ? " " :
				 *watch->text			 ? "=" :
								   "",
				 watch->text);
		if (used >= sizeof(text->lines))
			return kt_fail(
				EINVAL,
				"--returns and the conditions pass %zu bytes in all; use globs",
				sizeof(text->lines));
	}
	return 0;
}
