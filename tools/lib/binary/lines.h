/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the source line of an address in a binary. */
#ifndef KT_BINARY_LINES_H
#define KT_BINARY_LINES_H

#include "binary/binary.h"

/* Returns the source file's name and sets *number, or returns NULL if @addr has no line. */
const char *kt_binary_line(struct kt_binary *binary, u64 addr, u32 *number);
void kt_lines_destroy(struct kt_lines *lines);

#endif
