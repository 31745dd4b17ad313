/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the trace in a crash dump into a capture. No data in the dump is trusted. */
#ifndef KT_DUMP_H
#define KT_DUMP_H

#include "capture/capture.h"

/* @path is a dump, or a folder that contains one. @session is as for kt_sessions_choose(). */
int kt_dump_read(struct kt_capture *capture, const char *path, const char *session);
/* Returns an error if any part of the trace was missing from the dump. */
int kt_dump_check_complete(const struct kt_capture *capture);

#endif
