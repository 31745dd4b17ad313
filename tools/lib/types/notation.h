/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses how to show an integer, from the kernel's naming conventions. */
#ifndef KT_NOTATION_H
#define KT_NOTATION_H

#include "symbols/prototype.h"

/* Returns true if the typedef @name is recognized, so that its underlying typedefs are ignored. */
bool kt_notation_by_typedef(struct kt_type *type, const char *name);
void kt_notation_by_argument(struct kt_type *type, const char *name);
void kt_notation_by_function(struct kt_type *result, const char *name);

#endif
