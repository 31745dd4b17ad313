/* SPDX-License-Identifier: GPL-2.0-only */
/* The BTF of traced modules that have been unloaded, so that their records keep their types. */
#ifndef KT_MODULE_BTF_H
#define KT_MODULE_BTF_H

#include <ktracer/abi.h>

/* Called as the module leaves, before the kernel frees its BTF. Both need kt_lock. */
void kt_module_btf_keep(const struct kt_object *object);
void kt_module_btf_wipe(void);

#endif
