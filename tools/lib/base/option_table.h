/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each command describes its options in one table, from which both the parser and --help are
 * generated. packaging/completion.bash and tests/host/options.py read the output of --help, so
 * a new option needs only a table entry, its handler, and a paragraph in the man page.
 */
#ifndef KT_OPTION_TABLE_H
#define KT_OPTION_TABLE_H

#include <getopt.h>

#include "base/base.h"

/* The ID of an option is its letter, or a number from KT_FIRST_LONG_ONLY up if it has none. */
enum {
	KT_OPERAND = 1, /* a word that is not an option */
	KT_OPT_HELP = '?',
	KT_OPT_VERSION = 128,
	KT_FIRST_LONG_ONLY,
};

/*
 * An option, or a heading in --help if it has no name.
 *
 * @value is the placeholder that --help shows, and it also determines the syntax:
 *
 *	NULL		no value, unless there are @choices
 *	"FILE"		a required value
 *	"[=FILE]"	an optional value
 *	"[FILE]..."	no value, but the option gives a meaning to the command's operands
 *
 * The shell completes @choices, and the placeholders that packaging/completion.bash names.
 */
struct kt_option {
	const char *name;
	int id;
	const char *value;
	const char *help; /* may have several lines */
	u32 modes; /* for the command's own use: the subcommands that accept the option */
	bool show_one_dash; /* --help shows -name instead of --name */
	const char *const *choices; /* the possible values, terminated by NULL */
};

struct kt_option_table {
	const char *synopsis; /* the start of --help */
	const struct kt_option *options;
	size_t count;
	bool long_only; /* long options may have a single dash */
	bool takes_command; /* "--" may introduce a command to run, which begins at optind */
	const char *command; /* the program whose --help lists these options; NULL for this one */
};

/* clang-format off */
#define KT_HEADING_ROW(text) { .help = (text) }
#define KT_HELP_AND_VERSION_ROWS				\
	{ "help", KT_OPT_HELP, NULL, "print this help" },	\
	{ "version", KT_OPT_VERSION, NULL, "print the version" }
/* clang-format on */

/*
 * Returns the ID of the next option or KT_OPERAND, in the order typed, with the value in optarg.
 * Returns 0 at the end, and a negative errno for bad usage. Set optind to 0 before the first call.
 */
int kt_next_option(const struct kt_option_table *table, int argc, char *const argv[]);
/* Whether @word is "--" followed by the full name of an option in @table. */
bool kt_is_long_option(const struct kt_option_table *table, const char *word);
/* Prints the synopsis and the options to standard output. */
void kt_print_help(const struct kt_option_table *table);

static inline bool kt_option_has_letter(int id)
{
	return id < KT_OPT_VERSION;
}

#endif
