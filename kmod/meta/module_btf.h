/* SPDX-License-Identifier: GPL-2.0-only */
/* The BTF of traced modules that have been unloaded, so that their records keep their types. */
#ifndef KT_META_MODULE_BTF_H
#define KT_META_MODULE_BTF_H

#include "meta/module_symbols.h"

/* A session's copies: one struct kt_module_btf after another. */
struct kt_btf_copies {
	struct kt_desc *desc;
	void *base;
	size_t used;
};

/**
 * kt_module_btf_keep() - copy a module's BTF before the kernel frees it
 * @items: the session's copies
 * @tables: the session's symbol tables
 * @object: the symbol table of the module that is being unloaded
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_btf_keep(struct kt_btf_copies *items, const struct kt_module_symbols *tables,
			const struct kt_object *object);

/**
 * kt_module_btf_wipe() - free all copies
 * @items: the session's copies
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_btf_wipe(struct kt_btf_copies *items);

#endif
