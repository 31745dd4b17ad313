/* SPDX-License-Identifier: GPL-2.0-only */
/* The BTF of traced modules that have been unloaded, so that their records keep their types. */
#ifndef KT_META_MODULE_BTF_H
#define KT_META_MODULE_BTF_H

#include <ktracer/abi.h>

/**
 * kt_module_btf_keep() - copy a module's BTF before the kernel frees it
 * @object: the symbol table of the module that is being unloaded
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_btf_keep(const struct kt_object *object);

/**
 * kt_module_btf_wipe() - free all copies
 *
 * Context: Process context, with kt_lock held.
 */
void kt_module_btf_wipe(void);

#endif
