/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds a function's conditions from the address that a hook reports. A function has an entry in
 * the table if it has conditions, or if its returns are recorded.
 */
#ifndef KT_RECORD_CONDITION_TABLE_H
#define KT_RECORD_CONDITION_TABLE_H

#include <linux/hashtable.h>

#include <ktracer/abi.h>

/**
 * struct kt_conditions - the conditions of one function
 * @node: links the structure into the hash table
 * @next_removed: the next in a list of table entries that are about to be freed
 * @entry: the function's address
 * @terms: the function's first term, or NULL
 * @record_mask: the call is recorded only if one of these conditions holds; 0 records every call
 * @stop_mask: each of these conditions freezes the trace
 * @snapshot_mask: these conditions of @stop_mask note an incident instead
 * @exit_mask: these conditions cannot be decided until the call returns
 * @tag: the type of the function's records
 */
struct kt_conditions {
	struct hlist_node node;
	struct kt_conditions *next_removed;
	unsigned long entry;
	const struct kt_term *terms;
	u8 record_mask;
	u8 stop_mask;
	u8 snapshot_mask;
	u8 exit_mask;
	u8 tag;
};

struct kt_condition_table {
	DECLARE_HASHTABLE(buckets, 13);
};

/**
 * kt_terms_are_valid() - check terms from userspace
 * @terms: the terms of all functions
 * @count: the length of @terms
 *
 * Context: Any context, including NMI.
 * Return: True if the terms are safe to evaluate.
 */
bool kt_terms_are_valid(const struct kt_term *terms, u32 count);

/**
 * kt_condition_table_add() - add functions to the table, before they are hooked
 * @table: the session's table
 * @functions: the functions; any that needs no table entry is skipped
 * @count: the length of @functions
 * @terms: the terms of the function list, which must outlast the table entries
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or -ENOMEM with some entries added.
 */
int kt_condition_table_add(struct kt_condition_table *table, const struct kt_function *functions,
			   u32 count, const struct kt_term *terms);

/**
 * kt_condition_table_remove() - remove functions from the table, after they are unhooked
 * @table: the session's table
 * @functions: the functions
 * @count: the length of @functions
 *
 * Context: Process context, with kt_lock held.
 */
void kt_condition_table_remove(struct kt_condition_table *table,
			       const struct kt_function *functions, u32 count);

/**
 * kt_condition_table_clear() - empty the table, after all hooks are gone
 * @table: the session's table
 *
 * Context: Process context, with kt_lock held.
 */
void kt_condition_table_clear(struct kt_condition_table *table);

/**
 * kt_condition_table_find() - look up a function's conditions
 * @table: the session's table
 * @ip: the function's address, or its patch site
 *
 * Context: kt_lock held, or any context with interrupts masked.
 * Return: The conditions, or NULL if the function is not in the table.
 */
const struct kt_conditions *kt_condition_table_find(const struct kt_condition_table *table,
						    unsigned long ip);

#endif
