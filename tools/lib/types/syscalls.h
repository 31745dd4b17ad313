/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The prototypes of system calls, from a built-in table. BTF describes only their wrappers, which
 * take a pt_regs. tracefs describes only the native calls, and only on a running kernel that was
 * built with system call events.
 */
#ifndef KT_SYSCALLS_H
#define KT_SYSCALLS_H

#include "symbols/prototype.h"

/* The type of a system call's result, unless the table says otherwise. */
extern const struct kt_type kt_syscall_result;

/*
 * If @symbol is the entry point of a system call, fills in @prototype, which must have no types
 * yet, and returns true. Otherwise returns false.
 */
bool kt_syscall_describe(u32 arch_id, const struct kt_object *vmlinux,
			 const struct kt_symbol *symbol, struct kt_prototype *prototype);

#endif
