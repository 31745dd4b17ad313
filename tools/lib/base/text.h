/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Formatting of times, sizes and untrusted strings. The kt_put_*() functions return the end of what
 * they wrote, and add no NUL.
 */
#ifndef KT_TEXT_H
#define KT_TEXT_H

#include "base/number.h"

/* Escaping turns one byte into at most this many. */
#define KT_ESCAPE_GROWTH 4

char *kt_put_utc(char *to, u64 ns);

/* Spaces, backslashes and bytes that are not printable ASCII become \xNN. */
char *kt_put_escaped(char *to, const char *text, size_t length);
/* Like kt_put_escaped(), but spaces stay as they are. */
char *kt_put_phrase(char *to, const char *text, size_t length);
char *kt_put_byte_escape(char *to, u8 byte);
/* Whether @text can be printed without escapes or quotes in every output format. */
bool kt_is_plain(const char *text, size_t length);

static inline bool kt_begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* @prefixes is a NULL-terminated array. */
bool kt_begins_any(const char *text, const char *const *prefixes);

/*
 * Returns the next line of *@text that is not blank, trimmed and NUL-terminated in place, and
 * advances *@text past it. Returns NULL at the end.
 */
char *kt_next_line(char **text);

/* A string returned by value, for use within one expression: kt_escaped(name, size).text */
struct kt_text {
	char text[640];
};

struct kt_text kt_escaped(const char *text, size_t size);
struct kt_text kt_phrase(const char *text, size_t size);
struct kt_text kt_utc(u64 ns);
struct kt_text kt_bytes(u64 size);

#endif
