/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Converts a module's ELF symbols to a struct kt_object. This has to happen in the kernel, because
 * the init symbols are freed before userspace learns of the module.
 */
#ifndef KT_META_SYMTAB_H
#define KT_META_SYMTAB_H

#include <ktracer/abi.h>

struct module;

/**
 * kt_symtab_size() - measure a module's table
 * @mod: a module that is loading, or that the caller holds a reference to
 *
 * Context: Process context.
 * Return: The size in bytes.
 */
size_t kt_symtab_size(const struct module *mod);

/**
 * kt_symtab_copy() - build a module's table
 * @object: gets the table, with its times left 0; it must have kt_symtab_size() bytes
 * @mod: as for kt_symtab_size()
 *
 * Context: Process context. May sleep.
 */
void kt_symtab_copy(struct kt_object *object, const struct module *mod);

#endif
