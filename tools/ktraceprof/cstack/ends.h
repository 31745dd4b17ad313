/* SPDX-License-Identifier: GPL-2.0-only */
/* How many of cstack's stacks do not reach their thread's first function, and why. */
#ifndef KT_CSTACK_ENDS_H
#define KT_CSTACK_ENDS_H

#include "../report.h"

/* The header's line of shares. */
void kt_print_stack_ends(struct kt_profile_report *report);
/* A note with the remedy, for each kind that occurs. */
void kt_tell_stack_ends(struct kt_profile_report *report);

#endif
