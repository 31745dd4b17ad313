/* SPDX-License-Identifier: GPL-2.0-only */
/* What /lib/modules says about the running kernel's modules. */
#ifndef KT_INSTALLED_H
#define KT_INSTALLED_H

#include <ktracer/abi.h>

#include "base/base.h"

struct kt_module_name {
	char name[KT_NAME_LEN];
};

/* A range of vmlinux's text that belongs to a built-in module. */
struct kt_builtin_range {
	u64 start;
	u64 end;
	struct kt_module_name module;
};

struct kt_installed {
	KT_VEC(struct kt_module_name) loadable;
	KT_VEC(struct kt_module_name) builtin;
	KT_VEC(struct kt_builtin_range) ranges;
};

/* If a file under /lib/modules is missing, the corresponding list stays empty. */
void kt_installed_init(struct kt_installed *installed, const char *release,
		       const struct kt_object *vmlinux);
void kt_installed_destroy(struct kt_installed *installed);

/* Converts a name, a glob or the path of a .ko file to the kernel's spelling, with _ for -. */
struct kt_module_name kt_module_name(const char *text, size_t length);

#endif
