/* SPDX-License-Identifier: GPL-2.0-only */
/* The errors that nearly every program gets, and expects, while it starts. */
#ifndef KT_REPORT_ROUTINE_H
#define KT_REPORT_ROUTINE_H

#include "report/columns.h"

/* Says what the program was doing if the row's system call has failed as a routine, or returns NULL. */
const char *kt_routine_failure(struct kt_row *row, const char *syscall, u32 error);

#define KT_ANY_THREAD 0

struct kt_missed_command {
	u64 program; /* kt_program_key() of the last part of the path */
	u64 path; /* a hash */
	u64 time;
	u32 tid; /* the thread that would run the command, or KT_ANY_THREAD */
};

/* A key that is the same for a command and for the threads that run it. */
u64 kt_program_key(const char *name);
/* Returns zeros, unless the row's system call has looked for a command in vain. */
struct kt_missed_command kt_missed_command(const struct kt_row *row, const char *syscall,
					   u32 error);

/* Copies the first string that the row has fetched, or else "". */
void kt_row_first_string(const struct kt_row *row, char text[KT_MAX_STRING + 1]);

#endif
