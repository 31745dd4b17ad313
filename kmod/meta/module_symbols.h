/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbol tables of modules: one struct kt_object for each load that the trace may refer to. The
 * tables lie in one buffer, so adding or removing a table invalidates all pointers to the others.
 */
#ifndef KT_META_MODULE_SYMBOLS_H
#define KT_META_MODULE_SYMBOLS_H

#include <ktracer/abi.h>

struct module;

#define kt_for_each_module(object) \
	for (object = kt_module_symbols_next(NULL); object; object = kt_module_symbols_next(object))

/**
 * kt_module_symbols_next() - iterate over the tables
 * @object: the current table, or NULL to get the first
 *
 * Context: Process context, with kt_lock held.
 * Return: The next table, or NULL.
 */
struct kt_object *kt_module_symbols_next(const struct kt_object *object);

/**
 * kt_module_symbols_find() - find the table of a module that is loaded
 * @name: the module's name
 *
 * Context: Process context, with kt_lock held.
 * Return: The table, or NULL.
 */
struct kt_object *kt_module_symbols_find(const char *name);

/**
 * kt_module_symbols_add() - copy a module's symbols
 * @mod: a module that is loading or live
 *
 * Context: Process context, with kt_lock held.
 * Return: The new table, or NULL if memory is short.
 */
struct kt_object *kt_module_symbols_add(struct module *mod);

/**
 * kt_module_symbols_retire() - note that a module has been unloaded
 * @object: the module's table
 * @keep: whether records may refer to the module; otherwise the table is removed
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_symbols_retire(struct kt_object *object, bool keep);

/**
 * kt_module_symbols_wipe() - remove the tables of unloaded modules, for a new trace
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_symbols_wipe(void);

/**
 * kt_module_symbols_evicted() - count the tables that were evicted since the last wipe
 *
 * Context: Process context, with kt_lock held.
 * Return: The number of evicted tables.
 */
u32 kt_module_symbols_evicted(void);

/**
 * kt_module_symbols_exit() - free all tables
 *
 * Context: Module exit.
 */
void kt_module_symbols_exit(void);

#endif
