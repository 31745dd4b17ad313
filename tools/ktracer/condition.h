/* SPDX-License-Identifier: GPL-2.0-only */
/* The options --returns, --when and --stop-when, as typed. */
#ifndef KT_CONDITION_H
#define KT_CONDITION_H

#include "capture/format.h"
#include "base/base.h"

#define KT_MAX_WATCHES 32
#define KT_MAX_EXPRESSION 255
#define KT_TERM_BY_NAME KT_TERM_OPERANDS

enum kt_watch_kind { KT_WATCH_RETURNS, KT_WATCH_WHEN, KT_WATCH_STOP_WHEN, KT_WATCH_KINDS };

struct kt_comparison {
	char field_name[KT_NAME_LEN];
	char value_name[KT_NAME_LEN]; /* an enumerator; else empty */
	struct kt_type cast;
	u64 value;
	u8 field;
	u8 op;
	bool negative;
	bool bits; /* typed in hex or octal */
};

struct kt_watch {
	enum kt_watch_kind kind;
	char text[KT_MAX_EXPRESSION + 1];
	char glob[KT_MAX_EXPRESSION + 1]; /* empty: every listed function */
	struct kt_comparison comparisons[KT_MAX_TERMS_EACH];
	u32 nr_comparisons;
	bool inherited; /* from an earlier command */
};

struct kt_watches {
	KT_VEC(struct kt_watch) all;
	u32 kinds; /* a bit for each that was given, if only as "none" */
};

/* With its dashes. */
const char *kt_watch_option(enum kt_watch_kind kind);
int kt_watches_add(struct kt_watches *watches, enum kt_watch_kind kind, const char *text);
/* Adds the earlier options of the kinds that were not given. */
int kt_watches_inherit(struct kt_watches *watches, const struct kt_watch_text *earlier);
int kt_watches_write(const struct kt_watches *watches, struct kt_watch_text *text);

#endif
