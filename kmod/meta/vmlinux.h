/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * vmlinux's symbol table. No exported function lists those symbols, so the first command that runs
 * hands them over. The module keeps them for later commands and for crash dumps.
 */
#ifndef KT_META_VMLINUX_H
#define KT_META_VMLINUX_H

#include <ktracer/abi.h>

struct vm_area_struct;

/**
 * kt_vmlinux_set() - take the table from userspace
 * @data: a struct kt_object
 * @size: the size of @data in bytes
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, -EEXIST if there is a table already, or another negative error code.
 */
int kt_vmlinux_set(const void __user *data, u32 size);

/**
 * kt_vmlinux_publish() - tell a session's readers where the table is, if there is one
 * @desc: the session's descriptor
 *
 * Context: Process context, with kt_lock held.
 */
void kt_vmlinux_publish(struct kt_desc *desc);

/**
 * kt_vmlinux_exit() - free the table
 *
 * Context: Module exit.
 */
void kt_vmlinux_exit(void);

/**
 * kt_vmlinux_is_traceable() - test whether a traceable function begins at an address
 * @addr: any address
 *
 * Context: Process context, with kt_lock held.
 * Return: True if a traceable function begins at @addr.
 */
bool kt_vmlinux_is_traceable(unsigned long addr);

/**
 * kt_vmlinux_find_function() - look up a function
 * @name: the function's name
 *
 * Context: Process context, with kt_lock held.
 * Return: The address of the first function of that name, or 0.
 */
unsigned long kt_vmlinux_find_function(const char *name);

/**
 * kt_vmlinux_map() - map the table into userspace
 * @vma: the new mapping
 *
 * Context: mmap(), with mmap_lock held.
 * Return: 0, or a negative error code.
 */
int kt_vmlinux_map(struct vm_area_struct *vma);

#endif
