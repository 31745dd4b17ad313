/* SPDX-License-Identifier: GPL-2.0-only */
/* Handling key presses. */
#ifndef KT_KEYS_H
#define KT_KEYS_H

#include "view.h"

int kt_handle_key(struct kt_view *view, int key);

#endif
