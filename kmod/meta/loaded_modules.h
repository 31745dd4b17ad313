/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the modules that are loaded. The kernel's list is not exported, but /sys/module mirrors it. */
#ifndef KT_META_LOADED_MODULES_H
#define KT_META_LOADED_MODULES_H

#include <linux/types.h>

struct module;

/**
 * kt_module_get_at() - find the live module that contains an address
 * @addr: an address outside the module's init sections
 *
 * Context: Process context.
 * Return: A reference to the module, or NULL.
 */
struct module *kt_module_get_at(unsigned long addr);

/**
 * kt_modules_get_all() - list the live modules
 * @count: gets the number of modules
 *
 * Context: Process context. May sleep.
 * Return: An array of references, which the caller puts and kvfree()s; or NULL.
 */
struct module **kt_modules_get_all(size_t *count);

#endif
