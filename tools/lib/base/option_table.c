// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/option_table.h"
#include "base/suggest.h"

#define HELP_COLUMN 26
/* completion.bash relies on this gap to find where an option's description starts. */
#define MIN_HELP_GAP 2

/* Rejects the UTF-8 characters that PDFs and word processors put in place of ASCII ones. */
static int kt_check_pasted(const char *word)
{
	static const char *const dashes[] = {
		"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2015", "\u2212",
	};
	static const char *const quotes[] = { "\u2018", "\u2019", "\u201c", "\u201d" };

	for (size_t i = 0; i < ARRAY_SIZE(dashes); i++) {
		if (!strncmp(word, dashes[i], strlen(dashes[i])))
			return kt_fail(
				EINVAL,
				"the dash in '%s' is not a hyphen, as happens in text pasted from a PDF; type '-%s'",
				word, word + strlen(dashes[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++) {
		if (!strncmp(word, quotes[i], strlen(quotes[i])))
			return kt_fail(
				EINVAL,
				"the quote in %s is a typographic one, which the shell does not recognize; type it again as '",
				word);
	}
	if (word[0] == '-' && strstr(word, "\u00a0"))
		return kt_fail(EINVAL, "'%s' contains a no-break space; type the space again",
			       word);
	return 0;
}

static int kt_refuse_option(const struct kt_option_table *table, const char *word,
			    const char *command)
{
	const char *start = word + strspn(word, "-");
	KT_AUTO_FREE char *typed_name = kt_format("%.*s", (int)strcspn(start, "="), start);
	struct kt_suggestions best = kt_suggestions_for(typed_name);

	for (size_t i = 0; i < table->count; i++) {
		if (table->options[i].name)
			kt_suggestions_consider(&best, table->options[i].name);
	}
	if (best.count == 1 && strcmp(best.names[0], typed_name) != 0)
		return kt_fail(EINVAL, "unknown option '%s'; see '%s --help'. Did you mean --%s?",
			       word, command, best.names[0]);
	return kt_fail(EINVAL, "unknown, ambiguous or misused option '%s'; see '%s --help'", word,
		       command);
}

/* @found is what getopt returned for the word @typed: ':' or '?'. */
static int kt_bad_option(const struct kt_option_table *table, int found, const char *typed)
{
	const char *name = table->command ?: program_invocation_short_name, *word = typed;
	char letter[] = { '-', (char)optopt, 0 };

	if (!table->long_only && strncmp(word, "--", 2) != 0 && isgraph((u8)letter[1]))
		word = letter;
	if (found == ':')
		return kt_fail(EINVAL, "%s needs a value; see '%s --help'", word, name);
	if (word == letter && strlen(typed) > 2)
		return kt_fail(
			EINVAL,
			"unknown option '%s' in '%s'; long options take two dashes, see '%s --help'",
			word, typed, name);
	return kt_refuse_option(table, word, name);
}

/* Returns the has_arg of getopt's struct option. */
static int kt_option_has_arg(const struct kt_option *option)
{
	if (option->choices)
		return required_argument;
	if (!option->value)
		return no_argument;
	if (option->value[0] != '[')
		return required_argument;
	return option->value[1] == '=' ? optional_argument : no_argument;
}

/* Fills in getopt's two descriptions of the options. Both buffers must be zeroed. */
static void kt_make_getopt_tables(const struct kt_option_table *table, char *letters,
				  struct option *names)
{
	/* Return operands in order, and report a missing value as ':'. */
	letters = stpcpy(letters, "-:");
	for (size_t i = 0; i < table->count; i++) {
		const struct kt_option *option = &table->options[i];
		int has_arg = kt_option_has_arg(option);

		if (!option->name)
			continue;
		*names++ = (struct option){ option->name, has_arg, NULL, option->id };
		if (kt_option_has_letter(option->id) && option->id != KT_OPT_HELP) {
			*letters++ = (char)option->id;
			/* One colon for a required value, and two for an optional one. */
			letters = mempcpy(letters, "::", has_arg);
		}
	}
}

int kt_next_option(const struct kt_option_table *table, int argc, char *const argv[])
{
	KT_AUTO_FREE char *letters = kt_alloc(table->count + 1, sizeof("x::"));
	KT_AUTO_FREE struct option *names = kt_alloc(table->count + 1, sizeof(*names));
	const char *word = argv[optind ?: 1];
	int found, index = -1, err;

	if (!word)
		return 0;
	err = kt_check_pasted(word);
	if (err)
		return err;

	kt_make_getopt_tables(table, letters, names);
	opterr = 0;
	optopt = 0;
	if (table->long_only)
		found = getopt_long_only(argc, argv, letters, names, &index);
	else
		found = getopt_long(argc, argv, letters, names, &index);

	/* getopt returns '?' for -? and --help, but also for an unknown option. */
	if (found == '?' && (optopt == '?' || index >= 0 || !strcmp(word, "-?")))
		return KT_OPT_HELP;
	if (found == '?' || found == ':')
		return kt_bad_option(table, found, word);
	if (found < 0) {
		if (optind < argc && !table->takes_command)
			return kt_fail(
				EINVAL,
				"nothing may follow '--'; to trace a command, use 'ktracer OPTIONS -- COMMAND'");
		return 0;
	}
	if (optarg) {
		err = kt_check_pasted(optarg);
		if (err)
			return err;
	}
	return found;
}

bool kt_is_long_option(const struct kt_option_table *table, const char *word)
{
	if (strncmp(word, "--", 2) != 0)
		return false;
	for (size_t i = 0; i < table->count; i++) {
		if (table->options[i].name && !strcmp(word + 2, table->options[i].name))
			return true;
	}
	return false;
}

/* Prints, for example, "  -o, --output FILE". Returns the number of characters. */
static int kt_print_syntax(const struct kt_option *option)
{
	int width;

	if (kt_option_has_letter(option->id))
		width = printf("  -%c, --%s", option->id, option->name);
	else
		width = printf("      %s%s", option->show_one_dash ? "-" : "--", option->name);

	if (kt_option_has_arg(option) == optional_argument)
		width += printf("%s", option->value);
	else if (option->value)
		width += printf(" %s", option->value);
	for (size_t i = 0; option->choices && option->choices[i]; i++)
		width += printf("%c%s", i ? '|' : ' ', option->choices[i]);
	return width;
}

static void kt_print_option(const struct kt_option *option)
{
	const char *line = option->help;
	int column = kt_print_syntax(option);

	if (column + MIN_HELP_GAP > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	for (;;) {
		const char *end = strchrnul(line, '\n');

		printf("%*s%.*s\n", HELP_COLUMN - column, "", (int)(end - line), line);
		if (!*end)
			return;
		line = end + 1;
		column = 0;
	}
}

void kt_print_help(const struct kt_option_table *table)
{
	fputs(table->synopsis, stdout);
	for (size_t i = 0; i < table->count; i++) {
		const struct kt_option *option = &table->options[i];

		if (option->name)
			kt_print_option(option);
		else
			printf("\n%s:\n", option->help);
	}
}
