/* SPDX-License-Identifier: GPL-2.0-only */
/* The names and types of each system call's arguments. */
#ifndef KT_TYPES_SYSCALL_TABLE_H
#define KT_TYPES_SYSCALL_TABLE_H

/*
 * One line of text for each system call, in the format that syscall_table.c describes. Ends with
 * NULL.
 */
extern const char *const kt_syscall_table[];

#endif
