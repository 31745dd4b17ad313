/* SPDX-License-Identifier: GPL-2.0-only */
/* The function list that the records were made with, once the active list has changed. */
#ifndef KT_TRACED_LIST_H
#define KT_TRACED_LIST_H

#include "list.h"

/* All of these need kt_lock. */

/* Called just before @active changes. Keeps a copy if it is the list of a finished recording. */
void kt_traced_list_keep(const struct kt_list *active);
/* Called after @active has changed, in case it is now as it was traced. */
void kt_traced_list_compare(const struct kt_list *active);
/* Called at a start or a wipe, after which the active list is the traced one. */
void kt_traced_list_forget(void);
/* Whether the records may include functions of that module. */
bool kt_traced_list_covers_module(const struct kt_list *active, const char *name);

#endif
