/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking that the options of a parsed command line fit together. */
#ifndef KT_LINE_CHECK_H
#define KT_LINE_CHECK_H

#include "line.h"

int kt_line_check(const struct kt_command_line *line);
/* Checks a name from --session or from the environment. */
int kt_check_session_name(const char *name);

#endif
