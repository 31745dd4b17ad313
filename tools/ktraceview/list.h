/* SPDX-License-Identifier: GPL-2.0-only */
/* Moving through the current tab's list. */
#ifndef KT_LIST_H
#define KT_LIST_H

#include "view.h"

/* Returns the next visible place in @direction (1 or -1), or KT_NOWHERE at the end of the list. */
u64 kt_list_step(const struct kt_view *view, u64 place, int direction);
u64 kt_list_size(const struct kt_view *view);
/* Moves the cursor to @place, and unfolds the nodes above it in the tree. */
void kt_list_go(struct kt_view *view, u64 place);
/* Returns the index of the record at @place, or KT_NO_RECORD. */
u32 kt_list_record(const struct kt_view *view, u64 place);
/* Returns the number of descendants of @place in the tree. They follow it in the list. */
u32 kt_list_descendants(const struct kt_view *view, u64 place);
u64 kt_list_parent(const struct kt_view *view, u64 place);
/* Notes the cursor's record, so that the cursor returns to it after a change of tab or filter. */
void kt_list_remember(struct kt_view *view);
/* Applies any pending move of the cursor, and scrolls to keep the cursor visible. */
void kt_list_update_position(struct kt_view *view);

#endif
