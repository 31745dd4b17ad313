/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_REPORT_NO_RECORDS_H
#define KT_REPORT_NO_RECORDS_H

#include "capture/capture.h"

/* Says why a capture has no records, and what to do about it. The caller frees the text. */
char *kt_explain_empty(const struct kt_capture *capture);

#endif
