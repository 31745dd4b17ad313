/* SPDX-License-Identifier: GPL-2.0-only */
/* Simplifying the rules that select modules' functions. */
#ifndef KT_RULES_H
#define KT_RULES_H

#include <ktracer/abi.h>

#include "base/base.h"

/*
 * Removes the rules that have no effect, in place, and returns the new count. Every edit of the
 * list appends rules, so without this their number would only grow.
 */
size_t kt_rules_simplify(struct kt_rule *rules, size_t count);

#endif
