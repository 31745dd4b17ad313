/* SPDX-License-Identifier: GPL-2.0-only */
/* Decompresses a dump that was compressed as a whole, and so allows no random access. */
#ifndef KT_UNPACK_H
#define KT_UNPACK_H

#include "base/file.h"

/* Returns the program that unpacks a file which begins with these bytes, or NULL. */
const char *kt_unpack_program(const void *magic);
/*
 * Runs the program on the file, and leaves its output in a new scratch file. Sets @failed if the
 * program failed at the end of the file, as it does when the file is truncated.
 */
int kt_unpack(const char *program, int fd, const char *name, struct kt_output *out, bool *failed);

#endif
