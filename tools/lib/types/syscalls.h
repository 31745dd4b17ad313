/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The prototypes of system calls. BTF has only their wrappers, which take a pt_regs. tracefs has
 * only the native calls of a running kernel that was built with them. So there is a table.
 */
#ifndef KT_SYSCALLS_H
#define KT_SYSCALLS_H

#include "symbols/prototype.h"

/* In syscall_table.c, which explains the lines. It ends with NULL. */
extern const char *const kt_syscall_table[];
/* A system call's result, unless the table says otherwise. */
extern const struct kt_type kt_syscall_result;

/*
 * Returns false unless the symbol of vmlinux is a system call's entry. Otherwise it adds what is
 * known to a prototype that knows nothing yet.
 */
bool kt_syscall_describe(u32 arch_id, const struct kt_object *vmlinux,
			 const struct kt_symbol *symbol, struct kt_prototype *prototype);

#endif
