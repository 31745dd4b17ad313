/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a capture file. */
#ifndef KT_CAPTURE_SAVE_H
#define KT_CAPTURE_SAVE_H

#include "capture/capture.h"

/* Saves only the symbols and threads that the records refer to. "-" is standard output. */
int kt_capture_save(const struct kt_capture *capture, const char *path);
/* The same, but renames an existing file to NAME.old, once the new one is complete. */
int kt_capture_save_with_backup(const struct kt_capture *capture, const char *name);

#endif
