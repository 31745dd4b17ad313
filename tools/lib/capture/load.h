/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a capture file. */
#ifndef KT_CAPTURE_LOAD_H
#define KT_CAPTURE_LOAD_H

#include "capture/capture.h"

/*
 * Initializes @capture from the file, where "-" is standard input. The caller destroys the
 * capture, also after an error.
 */
int kt_capture_load(struct kt_capture *capture, const char *path);

#endif
