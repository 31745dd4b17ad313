/* SPDX-License-Identifier: GPL-2.0-only */
/* --where: testing the rows of a report with conditions. */
#ifndef KT_REPORT_WHERE_H
#define KT_REPORT_WHERE_H

#include "report/columns.h"
#include "types/condition.h"

/* Initialize to zeros. A row passes if it meets any of the conditions. */
struct kt_where {
	KT_VEC(struct kt_row_condition *) conditions;
	u32 needs; /* as in struct kt_column */
	u64 undecided; /* rows that were left out because a test could not be decided */
};

int kt_where_add(struct kt_where *where, const char *text);
void kt_where_destroy(struct kt_where *where);
bool kt_where_uses(const struct kt_where *where, enum kt_timer timer);
/* Whether some condition tests ret or dur. */
bool kt_where_tests_returns(const struct kt_where *where);
bool kt_where_passes(struct kt_where *where, struct kt_row *row);
/* After all rows: fails if some comparison could not be applied to any row that it was meant for. */
int kt_where_find_mistake(const struct kt_where *where, const struct kt_capture *capture);
/* The same, and also tells the user of rows and conditions that have come to nothing. */
int kt_where_check(const struct kt_where *where, const struct kt_capture *capture);

#endif
