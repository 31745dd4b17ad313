/* SPDX-License-Identifier: GPL-2.0-only */
/* Splitting text into command-line words, and parsing the values of options. */
#ifndef KT_ARGS_H
#define KT_ARGS_H

#include "base/base.h"

#define KT_MIN_DURATION_NS 1000

struct kt_words {
	char *storage;
	KT_VEC(char *) list; /* like argv: the program's name, the words, and an uncounted NULL */
};

/*
 * Splits @text at white space. Quotes and backslashes work as in the shell, but nothing is
 * expanded. If the first word starts with a letter, it gets a leading dash. @origin names the
 * source of the text in error messages.
 */
int kt_words_split(struct kt_words *words, const char *text, const char *origin);
void kt_words_destroy(struct kt_words *words);

/* In the following functions, @what names the option in error messages. */
int kt_parse_number(const char *text, const char *what, u64 min, u64 max, u64 *value);
/* Parses a positive number, with an optional suffix: k for 1024, M for 1024k or G for 1024M. */
int kt_parse_count(const char *text, const char *what, u64 max, u64 *value);
/*
 * Parses a time such as "1.5ms" into nanoseconds, and advances past it. A number without a unit counts
 * in @unit nanoseconds, and is refused if that is 0.
 */
bool kt_accept_time(const char **at, u64 unit, u64 *ns);
/* Parses a time in ns, us, ms or s. If @bare_seconds is set, the unit defaults to seconds. */
int kt_parse_time(const char *text, const char *what, bool bare_seconds, u64 min_ns, u64 *ns);
/* Returns the index of @text in the NULL-terminated @words, ignoring case, or -EINVAL. */
int kt_parse_choice(const char *text, const char *what, const char *const *words);
/*
 * For a text report that goes to @path, which may be NULL. Warns if the name ends as the files of
 * another format do. @formats has the choices of --format, with "text" first.
 */
void kt_warn_of_suffix(const char *path, const char *const *formats);

#endif
