/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbol tables of modules: one struct kt_object for each load that the trace may refer to. The
 * tables lie in one buffer, so adding or removing a table invalidates all pointers to the others.
 */
#ifndef KT_META_MODULE_SYMBOLS_H
#define KT_META_MODULE_SYMBOLS_H

#include <ktracer/abi.h>

struct kt_clock;
struct module;

/**
 * struct kt_module_symbols - a session's symbol tables of modules
 * @desc: where the tables are published
 * @clock: the session's clock
 * @base: the buffer
 * @used: the bytes in use
 * @capacity: the size of the buffer
 * @evicted: how many tables were evicted since the last wipe
 */
struct kt_module_symbols {
	struct kt_desc *desc;
	struct kt_clock *clock;
	void *base;
	size_t used;
	size_t capacity;
	u32 evicted;
};

#define kt_for_each_module(object, tables)                          \
	for (object = kt_module_symbols_next(tables, NULL); object; \
	     object = kt_module_symbols_next(tables, object))

/**
 * kt_module_symbols_next() - iterate over the tables
 * @tables: the tables
 * @object: the current table, or NULL to get the first
 *
 * Context: Process context, with kt_lock held.
 * Return: The next table, or NULL.
 */
struct kt_object *kt_module_symbols_next(const struct kt_module_symbols *tables,
					 const struct kt_object *object);

/**
 * kt_module_symbols_find() - find the table of a module that is loaded
 * @tables: the tables
 * @name: the module's name
 *
 * Context: Process context, with kt_lock held.
 * Return: The table, or NULL.
 */
struct kt_object *kt_module_symbols_find(const struct kt_module_symbols *tables, const char *name);

/**
 * kt_module_symbols_add() - copy a module's symbols
 * @tables: the tables
 * @mod: a module that is loading or live
 *
 * Context: Process context, with kt_lock held.
 * Return: The new table, or NULL if memory is short.
 */
struct kt_object *kt_module_symbols_add(struct kt_module_symbols *tables, struct module *mod);

/**
 * kt_module_symbols_retire() - note that a module has been unloaded
 * @tables: the tables
 * @object: the module's table
 * @keep: whether records may refer to the module; otherwise the table is removed
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_symbols_retire(struct kt_module_symbols *tables, struct kt_object *object,
			      bool keep);

/**
 * kt_module_symbols_wipe() - remove the tables of unloaded modules, for a new trace
 * @tables: the tables
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_symbols_wipe(struct kt_module_symbols *tables);

/**
 * kt_module_symbols_copy() - give a new session the tables of the loaded modules
 * @tables: the new session's empty tables; kt_module_symbols_wipe() must follow
 * @from: another session's tables
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -ENOMEM.
 */
int kt_module_symbols_copy(struct kt_module_symbols *tables, const struct kt_module_symbols *from);

/**
 * kt_module_symbols_exit() - free all tables
 * @tables: the tables
 *
 * Context: Process context. May sleep.
 */
void kt_module_symbols_exit(struct kt_module_symbols *tables);

#endif
