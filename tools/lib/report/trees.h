/* SPDX-License-Identifier: GPL-2.0-only */
/* --tree: the call trees of each thread, and then those of interrupts. */
#ifndef KT_REPORT_TREES_H
#define KT_REPORT_TREES_H

#include "report/printer.h"

int kt_print_trees(struct kt_printer *printer);

#endif
