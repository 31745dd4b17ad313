/* SPDX-License-Identifier: GPL-2.0-only */
/* --format chrome: the Trace Event Format, which Perfetto and speedscope read. */
#ifndef KT_REPORT_CHROME_H
#define KT_REPORT_CHROME_H

#include "report/printer.h"

int kt_print_chrome(struct kt_printer *printer);

#endif
