/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel's naming habits say about an integer, beyond its width and sign. */
#ifndef KT_NOTATION_H
#define KT_NOTATION_H

#include "symbols/prototype.h"

/* Returns true if the typedef's name decides, so that the typedefs below it do not matter. */
bool kt_notation_by_typedef(struct kt_type *type, const char *name);
void kt_notation_by_argument(struct kt_type *type, const char *name);
void kt_notation_by_function(struct kt_type *result, const char *name);

#endif
