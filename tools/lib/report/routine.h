/* SPDX-License-Identifier: GPL-2.0-only */
/* The errors that nearly every program gets, and expects, while it starts. */
#ifndef KT_REPORT_ROUTINE_H
#define KT_REPORT_ROUTINE_H

#include "report/columns.h"

/* Says what the program was doing if the row's system call has failed as a routine, or returns NULL. */
const char *kt_routine_failure(struct kt_row *row, const char *syscall, u32 error);

/* Hashes of the last part of a command's path, and of the whole path. */
struct kt_command_path {
	u64 name;
	u64 whole;
};

/* The path, if the row's system call has looked for a command in vain; otherwise zeros. */
struct kt_command_path kt_missing_command(const struct kt_row *row, const char *syscall, u32 error);

/* Copies the first string that the row has fetched, or else "". */
void kt_row_first_string(const struct kt_row *row, char text[KT_MAX_STRING + 1]);

#endif
