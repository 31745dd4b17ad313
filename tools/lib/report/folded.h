/* SPDX-License-Identifier: GPL-2.0-only */
/* --format folded: stacks for flame graphs, as lines of "thread;outer;inner WEIGHT". */
#ifndef KT_REPORT_FOLDED_H
#define KT_REPORT_FOLDED_H

#include "report/printer.h"

int kt_print_folded(struct kt_printer *printer);

#endif
