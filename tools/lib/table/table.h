/* SPDX-License-Identifier: GPL-2.0-only */
/* The table engine: columns, their formats, filters, and text, CSV and JSON. */
#ifndef KT_TABLE_H
#define KT_TABLE_H

#include <regex.h>

#include "base/file.h"
#include "base/text.h"

#define KT_MAX_COLUMNS 64
#define KT_MAX_DEFAULT_WIDTH 48
#define KT_MAX_TEXT 600 /* of a cell, before escapes */
#define KT_MAX_CELL 4096 /* of a cell as printed */

enum kt_style { KT_STYLE_TEXT, KT_STYLE_CSV, KT_STYLE_JSON };

enum kt_kind {
	KT_KIND_UNSIGNED,
	KT_KIND_SIGNED,
	KT_KIND_HEX,
	KT_KIND_MICRO, /* nanoseconds, shown as microseconds */
	KT_KIND_SECONDS, /* nanoseconds, shown as seconds */
	KT_KIND_TEXT,
	KT_KIND_PERCENT, /* hundredths */
	KT_KIND_PHRASE, /* text that keeps its spaces, so for a last column */
};

/* In a text column, a cell without text shows its number in hex. */
struct kt_cell {
	u64 number;
	const char *text;
	u32 length;
	bool plain; /* the text is known to need no escapes or quotes */
	bool ranked; /* the text stands for the number, which is signed */
	char *scratch; /* KT_MAX_TEXT bytes that the text may be put in */
};

static inline bool kt_cell_number(struct kt_cell *cell, u64 number)
{
	cell->number = number;
	return true;
}

static inline bool kt_cell_text(struct kt_cell *cell, const char *text, size_t length, bool plain)
{
	cell->text = text;
	cell->length = length;
	cell->plain = plain;
	return true;
}

static inline bool kt_cell_word(struct kt_cell *cell, const char *word)
{
	return kt_cell_text(cell, word, strlen(word), true);
}

/* False for NULL. What is too long for a cell loses its middle. */
bool kt_cell_phrase(struct kt_cell *cell, const char *text);

/* False if the row has no such value. */
typedef bool kt_get_fn(void *row, u32 param, struct kt_cell *cell);

struct kt_column {
	const char *name;
	const char *meaning;
	enum kt_kind kind;
	int width; /* negative: flush left */
	kt_get_fn *get;
	u32 param;
	u32 needs; /* for the rows' source to interpret */
	bool shown; /* by default */
};

/* One that is always shown, and needs nothing. */
#define KT_COLUMN(getter, name, kind, width, param)                     \
	{                                                               \
		name, "", KT_KIND_##kind, width, getter, param, 0, true \
	}

/* A column as the user has set it up. */
struct kt_slot {
	const struct kt_column *column;
	int width;
	bool shown;
	bool chosen; /* the user has shown or hidden it */
	char conversion; /* 0 unless the user gave a format */
	char format[32]; /* a checked printf format that pads with no spaces */
	char typed[32];
};

struct kt_filter {
	const struct kt_slot *slot;
	regex_t *regex;
	bool invert;
	char *pattern;
	struct kt_verdict *verdicts;
};

struct kt_table {
	struct kt_slot slots[KT_MAX_COLUMNS];
	size_t nr_slots;
	KT_VEC(struct kt_filter) filters;
	enum kt_style style;

	/* Set by kt_table_prepare(). */
	u32 needs;
	const struct kt_slot *shown[KT_MAX_COLUMNS];
	size_t nr_shown;
};

void kt_table_init(struct kt_table *table, const struct kt_column *columns, size_t count);
void kt_table_destroy(struct kt_table *table);

/* By name in any case, or by number from 1. */
int kt_table_find(struct kt_table *table, const char *name, size_t length, struct kt_slot **slot);
/* COL[%FORMAT] */
int kt_table_show(struct kt_table *table, const char *spec);
/* COL, or 0 for all */
int kt_table_hide(struct kt_table *table, const char *spec);
/* COL:FLAGS:REGEX */
int kt_table_add_filter(struct kt_table *table, const char *spec);
void kt_filter_destroy(struct kt_filter *filter);
/* Shows or hides a column that the user has not. */
void kt_table_suggest(struct kt_table *table, size_t column, bool shown);
void kt_table_prepare(struct kt_table *table);

/* False if the cell is empty. Set its scratch first. */
bool kt_slot_cell(const struct kt_slot *slot, void *row, struct kt_cell *cell);
bool kt_table_passes(const struct kt_table *table, void *row);
/* The cell's text without padding, in KT_MAX_CELL bytes. Returns the end. */
char *kt_slot_text(const struct kt_slot *slot, void *row, char *to);
/* Bytes that memcmp() orders as the column's values. Missing ones go last. */
char *kt_slot_key(const struct kt_slot *slot, void *row, char *to);
/* The printf format that describes the slot. The caller frees it. */
char *kt_slot_format(const struct kt_slot *slot);

/* For text that is printable ASCII already. Adds no quotes. */
char *kt_put_json_text(char *to, const char *text);

/* These write a line in up to KT_OUTPUT_RESERVE bytes, and return its end. */
char *kt_table_heading(const struct kt_table *table, char *to);
char *kt_table_row(const struct kt_table *table, void *row, char *to);
void kt_put_heading(struct kt_output *out, const struct kt_table *table);
void kt_put_row(struct kt_output *out, const struct kt_table *table, void *row);
/* Of a folded stack. The name is escaped already. */
void kt_put_frame(struct kt_output *out, struct kt_text name, char after);

#endif
